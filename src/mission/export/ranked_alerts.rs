//! The alerts of all a mission's flights together, as the review page and every export show them.

use std::collections::btree_map::{BTreeMap, Entry};

use anyhow::Result;
use serde::Serialize;

use super::twins::Twins;
use crate::domain::{Alert, Label, clock_text};
use crate::geo::{Basis, HeightSource, LatLon, Position};
use crate::imaging::BBox;
use crate::mission::store::{
    AlertRow, FieldState, FlightRecord, Judgement, Kind, LAST_DETECTED_ID, Reason, Verdict,
};

/// An alert, flat, with its words ready.
#[derive(Serialize)]
pub struct RankedAlert {
    pub id: usize,
    /// Ranks count from 1, over all the flights.
    pub rank: usize,
    pub title: String,
    /// It is confirmed for as long as anyone holds it so.
    pub verdict: Verdict,
    pub lat: Option<f64>,
    pub lon: Option<f64>,
    pub radius_m: Option<f64>,
    pub mgrs: Option<String>,
    pub peak: f64,
    pub sightings: usize,
    pub note: String,
    pub label: Label,
    pub basis: Option<Basis>,
    pub height_source: Option<HeightSource>,
    /// How the position came about, or why there is none.
    pub position_note: String,
    /// This is the name of its flight's folder.
    pub mission: String,
    /// Of the best sighting, as are the next three.
    pub frame: String,
    pub video_time_s: Option<f64>,
    /// On the camera's clock.
    pub taken: Option<String>,
    /// No other alert of the mission has the same.
    #[serde(skip)]
    pub pin: String,
    /// These are the best sighting's box, and the part of the frame that its crop shows.
    #[serde(skip)]
    pub boxes: Option<[BBox; 2]>,
    #[serde(skip)]
    pub encounters: u32,
    #[serde(skip)]
    pub is_reopened: bool,
    #[serde(skip)]
    pub has_colour: bool,
    #[serde(skip)]
    pub warmest_c: Option<f64>,
    #[serde(skip)]
    pub is_near_launch: bool,
    /// This says who disagrees with whom.
    #[serde(skip)]
    pub dispute: Option<String>,
    /// It was dismissed for this reason.
    #[serde(skip)]
    pub reason: Option<Reason>,
    #[serde(skip)]
    pub field_state: FieldState,
    /// This is the state on the ground, in words.
    #[serde(skip)]
    pub field_remark: Option<String>,
    /// An earlier flight searched its ground, and raised nothing there.
    #[serde(skip)]
    pub is_new: bool,
    /// The flight's latest scan found it, and no run before that did.
    #[serde(skip)]
    pub is_from_rescan: bool,
    /// Its best picture comes over the radio.
    #[serde(skip)]
    pub is_radioed: bool,
    #[serde(skip)]
    pub dismissed_before: Option<Dismissed>,
    #[serde(skip)]
    pub sighting_id: usize,
    #[serde(skip)]
    pub frame_id: usize,
    #[serde(skip)]
    pub flight_index: usize,
    #[serde(skip)]
    strength: f64,
}

/// A dismissed alert of an earlier flight.
#[derive(Clone)]
pub struct Dismissed {
    pub title: String,
    pub note: String,
    pub flight_index: usize,
    pub sighting_id: usize,
}

/// The strongest comes first.
pub fn by_strength(flights: &[FlightRecord]) -> Result<Vec<RankedAlert>> {
    let twins = Twins::among(flights)?;
    let (mut judgements, mut rows) = (twins.judgements(flights)?, BTreeMap::new());
    for (index, flight) in flights.iter().enumerate() {
        for row in flight.alerts_with_added()? {
            match rows.entry(twins.first((index, row.alert.id))) {
                Entry::Vacant(entry) => _ = entry.insert(row),
                Entry::Occupied(first) => add_twin(&mut first.into_mut().alert, row.alert),
            }
        }
    }
    let ranked = |((index, id), row)| {
        let judgement = judgements.remove(&(index, id)).unwrap_or_default();
        RankedAlert::new(row, judgement, &flights[index], index)
    };
    let mut alerts: Vec<_> = rows.into_iter().map(ranked).collect();
    alerts.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    alerts.iter_mut().zip(1..).for_each(|(alert, rank)| alert.rank = rank);
    Ok(alerts)
}

/// A GPS unit or a map's label may show nothing but this.
pub fn title_of(alert: &Alert, pin: &str) -> String {
    let is_cameras = alert.position.is_some_and(|position| position.basis == Basis::Camera);
    let of_camera = if is_cameras { " (camera's position)" } else { "" };
    let at_launch = if alert.is_near_launch { " (near launch)" } else { "" };
    format!("{} #{pin}{of_camera}{at_launch}", alert.best.label.as_str().to_uppercase())
}

/// The alert keeps its name and its picture, and takes the better pin.
fn add_twin(alert: &mut Alert, twin: Alert) {
    let doubt = |position: &Position| (position.basis != Basis::Terrain, position.radius_m);
    let positions = [alert.position, twin.position].into_iter().flatten();
    alert.position =
        positions.reduce(|first, other| if doubt(&other) < doubt(&first) { other } else { first });
    (alert.sightings, alert.has_colour) =
        (alert.sightings.max(twin.sightings), alert.has_colour || twin.has_colour);
    alert.best.peak = alert.best.peak.max(twin.best.peak);
}

impl RankedAlert {
    fn new(
        AlertRow { alert, best, is_new }: AlertRow,
        judgement: Judgement,
        flight: &FlightRecord,
        flight_index: usize,
    ) -> Self {
        let (dispute, field_remark) =
            (judgement.dispute_in_words(), judgement.field_state_in_words());
        let Judgement { verdict, note, is_reopened, reason, field_state, .. } = judgement;
        let (letter, position) = (flight.alert_prefix(), alert.position);
        let camera = alert
            .best
            .camera
            .map(|camera| format!(" The aircraft was at {:.5}, {:.5}.", camera.lat, camera.lon));
        let missing = || {
            format!(
                "No position: {}.{}",
                best.sighting.position.clone().err().unwrap_or_default(),
                camera.unwrap_or_default()
            )
        };
        let of_mission =
            flight.other_mission.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
        let pin = match alert.id.saturating_sub(LAST_DETECTED_ID) {
            0 => format!("{letter}{}", alert.id),
            number => format!("{letter}R{number}"),
        };
        RankedAlert {
            id: alert.id,
            rank: 0,
            title: title_of(&alert, &pin) + &of_mission,
            pin,
            boxes: best.crop_box.map(|view| [alert.best.bbox, view]),
            verdict,
            lat: position.map(|position| position.place.lat),
            lon: position.map(|position| position.place.lon),
            radius_m: position.map(|position| position.radius_m),
            mgrs: position.and_then(|position| position.place.mgrs()),
            peak: alert.best.peak,
            sightings: alert.sightings,
            note,
            basis: position.map(|position| position.basis),
            height_source: position.map(|position| position.height_source),
            position_note: position.map_or_else(missing, |position| position.describe()),
            mission: flight.name.clone(),
            video_time_s: best.video_time_s,
            taken: best.taken_s.map(clock_text),
            encounters: alert.encounters,
            is_reopened,
            has_colour: alert.has_colour,
            warmest_c: alert.best.warmest_c,
            is_near_launch: alert.is_near_launch,
            dispute,
            reason,
            field_state,
            field_remark,
            is_new: false,
            is_from_rescan: is_new,
            is_radioed: best.run_kind == Kind::Received,
            dismissed_before: None,
            sighting_id: best.id,
            frame_id: best.frame_id,
            flight_index,
            strength: alert.strength(),
            label: alert.best.label,
            frame: alert.best.frame,
        }
    }

    pub fn is_marked_new(&self) -> bool {
        self.is_new || self.is_from_rescan
    }

    pub fn is_added(&self) -> bool {
        self.id > LAST_DETECTED_ID
    }

    /// No model has scored what a reviewer added.
    pub fn score_in_words(&self) -> String {
        if self.is_added() { "no score".to_owned() } else { format!("{:.0}%", 100.0 * self.peak) }
    }

    pub fn place(&self) -> Option<LatLon> {
        Some(LatLon { lat: self.lat?, lon: self.lon? })
    }

    /// This is the radius wherever people read it.
    pub fn within_m(&self) -> Option<u32> {
        self.radius_m.map(|radius_m| radius_m.ceil() as u32)
    }

    /// Says what else is known that bears on it, in whole sentences.
    pub fn remarks(&self) -> String {
        let remarks = [
            self.is_near_launch
                .then(|| "It was seen only near the launch point, and may be the crew.".to_owned()),
            (self.label == Label::Colour).then(|| {
                "This is a patch of a colour that is searched for, and need not be a person."
                    .to_owned()
            }),
            (self.label == Label::Heat).then(|| {
                "This is a warm spot without a person's shape. It may be someone who is curled up or half hidden.".to_owned()
            }),
            self.warmest_c.map(|warmest_c| format!("Its warmest point is about {} °C.", warmest_c.round() as i32)),
            self.is_added().then(|| "A reviewer added this alert.".to_owned()),
            self.has_colour.then(|| "It shows the colour that is searched for.".to_owned()),
            self.is_from_rescan.then(|| "NEW: only the latest scan of this flight found it.".to_owned()),
            self.is_new
                .then(|| "NEW: this ground was searched before, with no alert here.".to_owned()),
            self.dismissed_before
                .as_ref()
                .map(|earlier| format!("{} was dismissed at this spot before.", earlier.title)),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Gives those with what the reviewers said, which the review page shows live instead.
    pub fn exported_remarks(&self) -> String {
        let reason =
            self.reason.map(|reason| format!("It was dismissed as {}.", reason.in_words()));
        let all =
            [self.field_remark.clone(), self.dispute.clone().or(reason), Some(self.remarks())];
        all.into_iter().flatten().collect::<Vec<_>>().join(" ").trim().to_owned()
    }

    /// For a map's pop-up or a GPS unit.
    pub fn description(&self) -> String {
        let within = self.within_m().map(|within_m| {
            format!("Within {within_m} m of {}. ", self.mgrs.as_deref().unwrap_or("here"))
        });
        let seen = format!(
            "Rank {}, {}, sightings: {}, best in {}.",
            self.rank,
            self.score_in_words(),
            self.sightings,
            self.frame
        );
        format!(
            "{:?}. {}{} {seen} {}",
            self.verdict,
            within.unwrap_or_default(),
            self.position_note,
            format!("{} {}", self.exported_remarks(), self.note).trim_start()
        )
        .trim_end()
        .to_owned()
    }

    /// As the review page has them. Each reads against both forest and snow.
    pub fn colour(&self) -> &'static str {
        match self.verdict {
            Verdict::Unreviewed => "FFB000",
            Verdict::Confirmed => "E00000",
            Verdict::Dismissed => "808080",
        }
    }
}
