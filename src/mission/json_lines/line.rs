//! A searched frame's line of detections.jsonl.

use serde::{Deserialize, Serialize};

use crate::domain::Label;
use crate::geo::{Footprint, LatLon, Position};
use crate::imaging::BBox;
use crate::pipeline::{Heading, LocatedFrame, Outcome, Placement, Unplaced, chance_in_middle};

/// docs/formats.md explains the keys. Their order is part of the format.
#[derive(Serialize, Deserialize)]
struct Line {
    frame: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    height: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    time_s: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    camera: Option<LatLon>,
    #[serde(skip_serializing_if = "Option::is_none")]
    ground_cm_per_px: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    photo_bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    recording: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<Heading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heading_turned_deg: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    blank: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unplaced: Option<Unplaced>,
    detections: Vec<ListedDetection>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct ListedDetection {
    label: Label,
    #[serde(rename = "box")]
    bbox: BBox,
    score: f64,
    peak: f64,
    members: u64,
    alert: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    alert_id: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    position: Option<Position>,
    #[serde(skip_serializing_if = "Option::is_none")]
    no_position: Option<String>,
}

fn hundredths(value: f64) -> f64 {
    (100.0 * value).round() / 100.0
}

fn pod_of(footprint: Option<&Footprint>) -> Option<f64> {
    Some(hundredths(chance_in_middle(&footprint?.sightlines?)))
}

pub fn line_of(frame: &LocatedFrame) -> serde_json::Result<String> {
    let LocatedFrame { facts, details, .. } = frame;
    let detections = frame.detections.iter().enumerate().map(|(index, detection)| {
        let tracked = frame.sighting_of(index);
        let position = tracked.map(|tracked| tracked.sighting.position.clone());
        ListedDetection {
            label: detection.label.clone(),
            bbox: detection.bbox,
            score: detection.score,
            peak: detection.peak,
            members: detection.members,
            alert: tracked.is_some(),
            alert_id: tracked.map(|tracked| tracked.alert.id),
            position: position.clone().and_then(Result::ok),
            no_position: position.and_then(Result::err),
        }
    });
    serde_json::to_string(&Line {
        frame: facts.name.clone(),
        width: details.size_px.map(|[width, _]| width),
        height: details.size_px.map(|[_, height]| height),
        time_s: facts.moment.map(|moment| moment.time_s),
        camera: facts.camera,
        ground_cm_per_px: details.cm_per_px.map(hundredths),
        photo_bytes: details.photo_bytes,
        recording: details.recording.clone(),
        heading: Some(facts.heading).filter(|&heading| heading != Heading::Absent),
        heading_turned_deg: details.heading_turned_deg.map(f64::round),
        blank: facts.outcome == Outcome::Blank,
        model: facts.model.clone(),
        pod: pod_of(facts.footprint.as_ref()),
        unplaced: details.unplaced,
        detections: detections.collect(),
        error: details.error.clone(),
    })
}

/// Gives a stored line with the positions that its frame has now.
pub fn placed_line(line: &str, placement: &Placement) -> serde_json::Result<String> {
    let mut line: Line = serde_json::from_str(line)?;
    (line.camera, line.pod) = (placement.camera, pod_of(placement.footprint.as_ref()));
    line.ground_cm_per_px = placement.cm_per_px.map(hundredths).or(line.ground_cm_per_px);
    line.heading = Some(placement.heading).filter(|&heading| heading != Heading::Absent);
    let turned_deg =
        Some(placement.turned_deg.round()).filter(|&deg| deg != 0.0).or(line.heading_turned_deg);
    line.heading_turned_deg = turned_deg.filter(|_| placement.heading == Heading::Corrected);
    for detection in line.detections.iter_mut().filter(|detection| detection.alert) {
        let position = placement.position_of(detection.bbox);
        (detection.position, detection.no_position) = (position.clone().ok(), position.err());
    }
    serde_json::to_string(&line)
}
