//! Every searched frame, the candidates that raised no alert, and reviewers' own alerts.

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Review;
use crate::domain::Sighting;
use crate::imaging::{BBox, Crop, alert_crop};
use crate::mission::store::{Change, FlightRecord, Kind, Verdict};
use crate::pipeline::Outcome;

const MAX_CANDIDATES: u32 = 500;
const NO_VIEW: &str = "its picture has no position, or was searched by an earlier release";

/// This is a box in a frame, in pixels.
#[derive(Clone, Copy, Deserialize)]
pub struct Spot {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

/// They come by time. The ground has none, since whole frames stay on the aircraft.
pub fn frames(missions: &[FlightRecord]) -> Result<Value> {
    let mut all = Vec::new();
    for mission in missions.iter().filter(|own| own.kind != Kind::Received) {
        let (looks, mut last_s) = (mission.looks()?, mission.flown_s()?);
        let (mut frames, unrecorded) = (mission.frames()?, mission.unrecorded_frames()?);
        frames.retain(|id, own| own.outcome != Outcome::NotSearched && !unrecorded.contains(id));
        for (id, frame) in frames {
            last_s = frame.taken_s.unwrap_or(last_s);
            let listed = json!({
                "uid": mission.uid, "id": id, "name": frame.name, "taken_s": frame.taken_s,
                "seen": frame.footprint.map(|own| own.seen), "looked_through_by": looks.get(&id),
            });
            all.push((last_s, listed));
        }
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(all.into_iter().map(|(_, listed)| listed).collect())
}

pub fn candidates(missions: &[FlightRecord], least_peak: f64) -> Result<Value> {
    let mut all = Vec::new();
    for mission in missions {
        all.extend(
            mission
                .candidates(least_peak, MAX_CANDIDATES + 1)?
                .into_iter()
                .map(|own| (&mission.uid, own)),
        );
    }
    all.sort_by(|a, b| b.1.peak.total_cmp(&a.1.peak));
    let listed = all.iter().take(MAX_CANDIDATES as usize).map(|(uid, own)| json!({ "uid": uid, "frame_id": own.frame_id, "box": own.bbox, "peak": own.peak }));
    Ok(
        json!({ "candidates": listed.collect::<Vec<_>>(), "has_more": all.len() > MAX_CANDIDATES as usize }),
    )
}

/// Also gives the part of the box that is inside the frame.
pub fn crop(
    review: &Review,
    mission: &FlightRecord,
    frame_id: usize,
    spot: Spot,
) -> Result<Option<(BBox, Crop)>> {
    let Spot { left, top, right, bottom } = spot;
    ensure!(
        [left, top, right, bottom].iter().all(|own| own.is_finite()),
        "the box is not four numbers"
    );
    review.originals.with_picture(mission, frame_id, |picture| {
        let bbox = BBox { left, top, right, bottom }
            .clipped([picture.width(), picture.height()].map(f64::from));
        ensure!(bbox.size().iter().all(|&side| side >= 1.0), "the box is outside the picture");
        Ok((bbox, alert_crop(picture, bbox)?))
    })
}

/// It starts as confirmed, by whoever adds it.
pub fn add_alert(
    review: &Review,
    mission: &mut FlightRecord,
    frame_id: usize,
    spot: Spot,
    change: Change,
) -> Result<Option<usize>> {
    let Some(((bbox, crop), (frame, _))) =
        crop(review, mission, frame_id, spot)?.zip(mission.frame(frame_id)?)
    else {
        return Ok(None);
    };
    let view = mission.view(frame_id)?.ok_or(NO_VIEW.to_owned());
    let sighting = Sighting {
        frame: frame.name,
        label: "person".to_owned(),
        bbox,
        peak: 1.0,
        appearance: None,
        has_colour: false,
        warmest_c: None,
        camera: frame.camera,
        position: view.and_then(|view| view.locate_box(bbox).map_err(|reason| reason.to_string())),
    };
    mission
        .add_alert(
            frame_id,
            sighting,
            &crop,
            &Change { verdict: Some(Verdict::Confirmed), ..change },
        )
        .map(Some)
}
