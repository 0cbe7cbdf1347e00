//! A searched frame's line of detections.jsonl.

use serde::Serialize;

use crate::detect::is_worn;
use crate::geo::{LatLon, Position};
use crate::imaging::BBox;
use crate::pipeline::{Heading, LocatedFrame, Outcome, Unplaced, chance_in_middle};

/// docs/formats.md explains the keys. Their order is part of the format.
#[derive(Serialize)]
struct Line<'a> {
    frame: &'a str,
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
    recording: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heading: Option<Heading>,
    #[serde(skip_serializing_if = "Option::is_none")]
    heading_turned_deg: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    blank: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    model: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pod: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    unplaced: Option<Unplaced>,
    detections: Vec<ListedDetection<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
}

#[derive(Serialize)]
struct ListedDetection<'a> {
    label: &'a str,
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
    no_position: Option<&'a str>,
}

pub fn line_of(frame: &LocatedFrame) -> serde_json::Result<String> {
    let LocatedFrame { facts, details, .. } = frame;
    let mut sightings = frame.sightings.iter().peekable();
    let detections = frame.detections.iter().enumerate().map(|(index, detection)| {
        let wearer = || {
            frame
                .sightings
                .iter()
                .find(|own| is_worn(detection, &frame.detections[own.detection_index]))
        };
        let tracked = sightings.next_if(|tracked| tracked.detection_index == index).or_else(wearer);
        let position = tracked.map(|tracked| tracked.sighting.position.as_ref());
        ListedDetection {
            label: &detection.label,
            bbox: detection.bbox,
            score: detection.score,
            peak: detection.peak,
            members: detection.members,
            alert: tracked.is_some(),
            alert_id: tracked.map(|tracked| tracked.alert.id),
            position: position.and_then(Result::ok).copied(),
            no_position: position.and_then(Result::err).map(String::as_str),
        }
    });
    serde_json::to_string(&Line {
        frame: &facts.name,
        width: details.size_px.map(|[width, _]| width),
        height: details.size_px.map(|[_, height]| height),
        time_s: facts.moment.map(|moment| moment.time_s),
        camera: facts.camera,
        ground_cm_per_px: details.cm_per_px.map(|cm_per_px| (cm_per_px * 100.0).round() / 100.0),
        photo_bytes: details.photo_bytes,
        recording: details.recording.as_deref(),
        heading: Some(facts.heading).filter(|&heading| heading != Heading::Absent),
        heading_turned_deg: details.heading_turned_deg.map(f64::round),
        blank: facts.outcome == Outcome::Blank,
        model: facts.model.as_deref(),
        pod: facts
            .footprint
            .as_ref()
            .and_then(|own| Some((100.0 * chance_in_middle(&own.sightlines?)).round() / 100.0)),
        unplaced: details.unplaced,
        detections: detections.collect(),
        error: details.error.as_deref(),
    })
}
