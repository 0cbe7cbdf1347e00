//! Every searched frame, the weak detections, and reviewers' own alerts.

use anyhow::{Result, ensure};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::review::Review;
use crate::domain::Sighting;
use crate::geo::LatLon;
use crate::imaging::{BBox, Crop, Picture, TurnedSquare, alert_crop, encode_jpeg};
use crate::mission::store::{Change, FlightRecord, Verdict};
use crate::pipeline::Outcome;

const MAX_WEAK_DETECTIONS: u32 = 500;
/// A view shows this much on each side of its box.
const VIEW_CONTEXT_PX: f64 = 64.0;
const VIEW_SIDE_PX: f64 = 320.0;
const NO_VIEW: &str = "its picture has no position, or was searched by an earlier release";

/// This is a box in a frame, in pixels.
#[derive(Clone, Copy, Deserialize)]
pub struct Spot {
    left: f64,
    top: f64,
    right: f64,
    bottom: f64,
}

#[derive(Serialize)]
pub struct ListedFrame {
    uid: String,
    id: usize,
    name: String,
    taken_s: Option<f64>,
    seen: Option<Vec<LatLon>>,
    looked_through_by: Option<String>,
}

/// They come by time. The ground has none, since whole frames stay on the aircraft.
pub fn frames(flights: &[FlightRecord]) -> Result<Vec<ListedFrame>> {
    let mut all = Vec::new();
    for flight in flights {
        let (mut looks, mut last_s) = (flight.looks()?, flight.flown_s()?);
        let (mut frames, unrecorded) = (flight.frames()?, flight.unrecorded_frames()?);
        frames
            .retain(|id, frame| frame.outcome != Outcome::NotSearched && !unrecorded.contains(id));
        for (id, frame) in frames {
            last_s = frame.taken_s.unwrap_or(last_s);
            let listed = ListedFrame {
                uid: flight.uid.clone(),
                id,
                name: frame.name,
                taken_s: frame.taken_s,
                seen: frame.footprint.map(|footprint| footprint.seen),
                looked_through_by: looks.remove(&id),
            };
            all.push((last_s, listed));
        }
    }
    all.sort_by(|a, b| a.0.total_cmp(&b.0));
    Ok(all.into_iter().map(|(_, listed)| listed).collect())
}

#[derive(Serialize)]
pub struct WeakDetections {
    detections: Vec<WeakDetection>,
    has_more: bool,
}

#[derive(Serialize)]
struct WeakDetection {
    uid: String,
    frame_id: usize,
    #[serde(rename = "box")]
    bbox: BBox,
    peak: f64,
}

/// The strongest comes first.
pub fn weak_detections(flights: &[FlightRecord], least_peak: f64) -> Result<WeakDetections> {
    let mut detections = Vec::new();
    for flight in flights {
        let boxes = flight.weak_detections(least_peak, MAX_WEAK_DETECTIONS + 1)?;
        detections.extend(boxes.into_iter().map(|detection| WeakDetection {
            uid: flight.uid.clone(),
            frame_id: detection.frame_id,
            bbox: detection.bbox,
            peak: detection.peak,
        }));
    }
    detections.sort_by(|a, b| b.peak.total_cmp(&a.peak));
    let has_more = detections.len() > MAX_WEAK_DETECTIONS as usize;
    detections.truncate(MAX_WEAK_DETECTIONS as usize);
    Ok(WeakDetections { detections, has_more })
}

impl Spot {
    fn within(self, picture: &Picture) -> Result<BBox> {
        let Spot { left, top, right, bottom } = self;
        ensure!(
            [left, top, right, bottom].iter().all(|edge| edge.is_finite()),
            "the box is not four numbers"
        );
        let bbox = BBox { left, top, right, bottom }
            .clipped([picture.width(), picture.height()].map(f64::from));
        ensure!(bbox.size().iter().all(|&side| side >= 1.0), "the box is outside the picture");
        Ok(bbox)
    }
}

/// Gives a JPEG that has the spot in its middle, and the way `up` at its top.
pub fn turned_view(
    review: &Review,
    flight: &FlightRecord,
    frame_id: usize,
    spot: Spot,
    up: DVec2,
) -> Result<Option<Vec<u8>>> {
    review.originals.with_picture(flight, frame_id, |picture| {
        let (bbox, up) = (spot.within(picture)?, up.try_normalize().unwrap_or(DVec2::NEG_Y));
        let square = TurnedSquare {
            middle: bbox.centre().into(),
            side_px: bbox.longer_side() + 2.0 * VIEW_CONTEXT_PX,
            up,
        };
        encode_jpeg(&square.cut_from(picture, VIEW_SIDE_PX)?)
    })
}

/// Also gives the part of the box that is inside the frame.
pub fn crop(
    review: &Review,
    flight: &FlightRecord,
    frame_id: usize,
    spot: Spot,
) -> Result<Option<(BBox, Crop)>> {
    review.originals.with_picture(flight, frame_id, |picture| {
        let bbox = spot.within(picture)?;
        Ok((bbox, alert_crop(picture, bbox)?))
    })
}

/// It starts as confirmed, by whoever adds it.
pub fn add_alert(
    review: &Review,
    flight: &mut FlightRecord,
    frame_id: usize,
    spot: Spot,
    change: Change,
) -> Result<Option<usize>> {
    let Some(((bbox, crop), frame)) =
        crop(review, flight, frame_id, spot)?.zip(flight.frame(frame_id)?)
    else {
        return Ok(None);
    };
    let view = flight.view(frame_id)?.ok_or(NO_VIEW.to_owned());
    let sighting = Sighting {
        frame: frame.name,
        label: "person".into(),
        bbox,
        peak: 1.0,
        appearance: None,
        has_colour: false,
        warmest_c: None,
        camera: frame.camera,
        position: view.and_then(|view| view.locate_box(bbox).map_err(|reason| reason.to_string())),
    };
    // Adding the same box again must not erase its note.
    let note = change.note.clone().filter(|note| !note.is_empty());
    flight
        .add_alert(
            frame_id,
            sighting,
            &crop,
            &Change { verdict: Some(Verdict::Confirmed), note, ..change },
        )
        .map(Some)
}
