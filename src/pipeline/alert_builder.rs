//! Searched frames in; footprints, positions and one alert a place out.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::json;

use super::heading::{Checked, Heading, HeadingCheck};
use super::searched_frame::{Found, SearchedFrame};
use super::track::{Step, Tracker};
use crate::domain::{Alert, Sighting};
use crate::geo::{NoPosition, View};
use crate::imaging::{Features, encode_overview};
use crate::mission::json_lines::BoxRecord;
use crate::mission::store::{FrameFacts, LocatedFrame, Mission, Outcome, TrackedSighting};

pub struct AlertBuilder {
    headings: HeadingCheck<SearchedFrame>,
    tracker: Tracker,
    /// The source and time of the frame before, if it was a video's.
    last_in_video: Option<(usize, f64)>,
}

impl AlertBuilder {
    /// For a flight. Nothing says how long ago the earlier alerts were, so none is taken up again.
    pub fn after(earlier_alerts: usize) -> Self {
        AlertBuilder {
            headings: HeadingCheck::new(false),
            tracker: Tracker::after(earlier_alerts),
            last_in_video: None,
        }
    }

    /// Goes on from what the mission holds, which are `frames`.
    pub fn resume(mission: &Mission, frames: &BTreeMap<usize, FrameFacts>) -> Result<Self> {
        let mut tracker = Tracker::default();
        for row in mission.sightings()? {
            tracker.restore(
                row.alert_id,
                &row.sighting,
                frames.keys().next_back() == Some(&row.frame_id),
            );
        }
        let is_suspect = frames.values().any(|frame| frame.heading == Heading::Corrected);
        Ok(AlertBuilder { headings: HeadingCheck::new(is_suspect), tracker, last_in_video: None })
    }

    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.tracker.alerts()
    }

    /// Takes a frame, and gives back the one before it.
    pub fn push(&mut self, report: SearchedFrame) -> Option<LocatedFrame> {
        let overview = report.overview.as_ref().filter(|_| report.can_be_followed());
        let (view, features) = (
            report.view.clone(),
            overview.map(|overview| Features::of(overview, report.size_px.into())),
        );
        let checked = self.headings.push(report, view, features)?;
        self.place(checked)
    }

    /// Gives back the last frame without waiting for the next.
    pub fn finish(&mut self) -> Option<LocatedFrame> {
        let checked = self.headings.finish()?;
        self.place(checked)
    }

    fn place(
        &mut self,
        Checked { frame: report, view, heading, turned_deg, motion }: Checked<SearchedFrame>,
    ) -> Option<LocatedFrame> {
        let SearchedFrame { mut frame, mut record, overview, found, in_video, .. } = report;
        let both = std::mem::replace(&mut self.last_in_video, in_video).zip(in_video);
        let video_gap_s = both
            .filter(|(earlier, later)| earlier.0 == later.0)
            .map(|(earlier, later)| (later.1 - earlier.1).abs());
        if report.is_stored {
            return None;
        }
        frame.heading = heading;
        // Nothing says which part of a damaged picture is sound.
        frame.footprint = view
            .as_ref()
            .ok()
            .filter(|_| frame.outcome == Outcome::Searched)
            .and_then(|view| view.footprint(report.coarsest_cm_per_px));
        record
            .other
            .extend((heading != Heading::Absent).then(|| ("heading".to_owned(), json!(heading))));
        record.other.extend(
            (heading == Heading::Corrected)
                .then(|| ("heading_turned_deg".to_owned(), json!(turned_deg.round()))),
        );

        let sightings: Vec<Sighting> = found
            .iter()
            .filter(|found| found.is_alert)
            .map(|found| sighting(found, &frame, &view))
            .collect();
        let alerts =
            self.tracker.add_frame(&sightings, Step { motion: motion.as_ref(), video_gap_s });
        let (mut tracked, mut seen) = (sightings.into_iter().zip(alerts), Vec::new());
        for Found { detection, is_alert, crop } in found {
            let mut listed = BoxRecord::new(detection, Some(is_alert));
            if let Some((sighting, alert)) = is_alert.then(|| tracked.next()).flatten() {
                let (key, position) = sighting.position.as_ref().map_or_else(
                    |reason| ("no_position", json!(reason)),
                    |position| ("position", json!(position)),
                );
                listed
                    .other
                    .extend([("alert_id".to_owned(), json!(alert.id)), (key.to_owned(), position)]);
                seen.push(TrackedSighting { sighting, crop, alert });
            }
            record.detections.get_or_insert_default().push(listed);
        }
        let overview = overview.filter(|_| frame.footprint.is_some() || !seen.is_empty());
        Some(LocatedFrame {
            frame,
            record,
            overview_jpeg: overview.and_then(|overview| encode_overview(&overview).ok()),
            seen,
        })
    }
}

fn sighting(
    Found { detection, .. }: &Found,
    frame: &FrameFacts,
    view: &Result<View, NoPosition>,
) -> Sighting {
    let position = view
        .clone()
        .and_then(|view| view.locate_box(detection.bbox))
        .map_err(|reason| reason.to_string());
    Sighting {
        frame: frame.name.clone(),
        label: detection.label.clone(),
        bbox: detection.bbox,
        peak: detection.peak,
        camera: frame.camera,
        position,
    }
}
