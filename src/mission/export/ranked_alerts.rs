//! The alerts of one or several missions together, as the review page and every export show them.

use anyhow::Result;
use serde::Serialize;

use crate::detect::COLOUR_LABEL;
use crate::domain::{HEAT_LABEL, clock_text};
use crate::geo::{Basis, HeightSource, LatLon};
use crate::imaging::BBox;
use crate::mission::store::{AlertRow, FlightRecord, Judgement, LAST_DETECTED_ID, Reason, Verdict};

/// An alert, flat, with its words ready.
#[derive(Serialize)]
pub struct RankedAlert {
    pub id: usize,
    /// Ranks count from 1, over all the missions.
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
    pub label: String,
    pub basis: Option<Basis>,
    pub height_source: Option<HeightSource>,
    /// How the position came about, or why there is none.
    pub position_note: String,
    pub mission: String,
    /// Of the best sighting, as are the next three.
    pub frame: String,
    pub video_time_s: Option<f64>,
    /// On the camera's clock.
    pub taken: Option<String>,
    /// No other alert of the missions that are open has the same.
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
    /// An earlier mission searched its ground, and raised nothing there.
    #[serde(skip)]
    pub is_new: bool,
    #[serde(skip)]
    pub dismissed_before: Option<Dismissed>,
    #[serde(skip)]
    pub sighting_id: usize,
    #[serde(skip)]
    pub mission_index: usize,
    #[serde(skip)]
    strength: f64,
}

/// A dismissed alert of an earlier mission.
#[derive(Clone)]
pub struct Dismissed {
    pub title: String,
    pub note: String,
    pub mission_index: usize,
    pub sighting_id: usize,
}

/// Letters go by age, so that a new flight changes no earlier one's. R is for reviewers' own alerts.
fn letters(missions: &[FlightRecord]) -> Result<Vec<String>> {
    const LETTERS: &[u8] = b"ABCDEFGHJKLMNPQSTUVWXYZ";
    let age =
        |own: &FlightRecord| Ok((!own.is_check).then_some((own.started_s()?, own.uid.clone())));
    let ages = missions.iter().map(age).collect::<Result<Vec<_>>>()?;
    let searches = || ages.iter().flatten();
    let letter = |age: &(f64, String)| {
        let older = searches().filter(|other| *other < age).count();
        let times = if searches().count() > 1 { older / LETTERS.len() + 1 } else { 0 };
        char::from(LETTERS[older % LETTERS.len()]).to_string().repeat(times)
    };
    Ok(ages.iter().map(|own| own.as_ref().map(letter).unwrap_or_default()).collect())
}

fn dispute_in_words(judgement: &Judgement) -> Option<String> {
    let [confirmed, dismissed] = [&judgement.confirmed_by, &judgement.dismissed_by].map(|names| {
        let named = names.iter().map(|own| if own.is_empty() { "someone" } else { own });
        named.collect::<Vec<_>>().join(" and ")
    });
    let words = || format!("DISPUTED: confirmed by {confirmed}, and dismissed by {dismissed}.");
    judgement.is_disputed().then(words)
}

/// The strongest comes first.
pub fn by_strength(missions: &[FlightRecord]) -> Result<Vec<RankedAlert>> {
    let (mut alerts, letters) = (Vec::new(), letters(missions)?);
    for (index, mission) in missions.iter().enumerate() {
        let mut judgements = mission.judgements()?;
        for row in mission.alerts_with_added()? {
            let judgement = judgements.remove(&row.alert.id).unwrap_or_default();
            alerts.push(RankedAlert::new(row, judgement, missions, index, &letters[index]));
        }
    }
    alerts.sort_by(|a, b| b.strength.total_cmp(&a.strength));
    alerts.iter_mut().zip(1..).for_each(|(alert, rank)| alert.rank = rank);
    Ok(alerts)
}

impl RankedAlert {
    fn new(
        AlertRow { alert, best }: AlertRow,
        judgement: Judgement,
        missions: &[FlightRecord],
        mission_index: usize,
        letter: &str,
    ) -> Self {
        let (verdict, dispute) = (judgement.safest_verdict(), dispute_in_words(&judgement));
        let Judgement { note, is_reopened, reason, .. } = judgement;
        let (mission, position) = (missions[mission_index].name.clone(), alert.position);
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
        // A GPS unit or a map's label may show nothing but the title.
        let is_cameras = position.is_some_and(|own| own.basis == Basis::Camera);
        let of_camera = if is_cameras { " (camera's position)" } else { "" };
        let at_launch = if alert.is_near_launch { " (near launch)" } else { "" };
        let of_mission = if letter.is_empty() { String::new() } else { format!(" ({mission})") };
        let pin = match alert.id.saturating_sub(LAST_DETECTED_ID) {
            0 => format!("{letter}{}", alert.id),
            number => format!("{letter}R{number}"),
        };
        RankedAlert {
            id: alert.id,
            rank: 0,
            title: format!(
                "{} #{pin}{of_camera}{at_launch}{of_mission}",
                alert.best.label.to_uppercase()
            ),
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
            mission,
            video_time_s: best.video_time_s,
            taken: best.taken_s.map(clock_text),
            encounters: alert.encounters,
            is_reopened,
            has_colour: alert.has_colour,
            warmest_c: alert.best.warmest_c,
            is_near_launch: alert.is_near_launch,
            dispute,
            reason: reason.filter(|_| verdict == Verdict::Dismissed),
            is_new: false,
            dismissed_before: None,
            sighting_id: best.id,
            mission_index,
            strength: alert.strength(),
            label: alert.best.label,
            frame: alert.best.frame,
        }
    }

    pub fn place(&self) -> Option<LatLon> {
        Some(LatLon { lat: self.lat?, lon: self.lon? })
    }

    /// This is the radius wherever people read it.
    pub fn within_m(&self) -> Option<u32> {
        self.radius_m.map(|own| own.ceil() as u32)
    }

    /// Says what else is known that bears on it, in whole sentences.
    pub fn remarks(&self) -> String {
        let remarks = [
            self.is_near_launch
                .then(|| "It was seen only near the launch point, and may be the crew.".to_owned()),
            (self.label == COLOUR_LABEL).then(|| {
                "This is a patch of a colour that is searched for, and need not be a person."
                    .to_owned()
            }),
            (self.label == HEAT_LABEL).then(|| {
                "This is a warm spot without a person's shape. It may be someone who is curled up or half hidden.".to_owned()
            }),
            self.warmest_c.map(|own| format!("Its warmest point is about {} °C.", own.round() as i32)),
            (self.id > LAST_DETECTED_ID).then(|| "A reviewer added this alert.".to_owned()),
            self.has_colour.then(|| "It shows the colour that is searched for.".to_owned()),
            self.is_new
                .then(|| "NEW: this ground was searched before, with no alert here.".to_owned()),
            self.dismissed_before
                .as_ref()
                .map(|own| format!("{} was dismissed at this spot before.", own.title)),
        ];
        remarks.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }

    /// Gives those with what the reviewers said, which the review page shows live instead.
    pub fn exported_remarks(&self) -> String {
        let reason = self.reason.map(|own| format!("It was dismissed as {}.", own.in_words()));
        let said = self.dispute.clone().or(reason).unwrap_or_default();
        format!("{said} {}", self.remarks()).trim().to_owned()
    }

    /// For a map's pop-up or a GPS unit.
    pub fn description(&self) -> String {
        let within = self.within_m().map(|within_m| {
            format!("Within {within_m} m of {}. ", self.mgrs.as_deref().unwrap_or("here"))
        });
        let seen = format!(
            "Rank {}, {:.0}%, sightings: {}, best in {}.",
            self.rank,
            100.0 * self.peak,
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
