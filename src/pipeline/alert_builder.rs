//! Takes searched frames in order, and gives each back with its footprint, sightings and alerts.

use serde::{Deserialize, Serialize};

use super::frame_facts::{FrameDetails, FrameFacts, Outcome, Unplaced};
use super::heading::{Checked, Heading, HeadingCheck, HeadingState};
use super::searched_frame::{Alerting, LIVE_CAMERA, SearchedFrame};
use super::track::{Followed, Joined, Step, Tracker};
use crate::domain::{Alert, Detection, Sighting};
use crate::geo::{KeptView, NoPosition, View};
use crate::imaging::{Crop, Features, encode_overview};

/// All that one frame adds to a mission.
pub struct LocatedFrame {
    pub facts: FrameFacts,
    pub details: FrameDetails,
    pub overview_jpeg: Option<Vec<u8>>,
    /// The weak ones are here too.
    pub detections: Vec<Detection>,
    /// These are in the order of their detections.
    pub sightings: Vec<TrackedSighting>,
    pub resume_state: ResumeState,
}

/// What a scan needs, beside its sightings, to go on after a frame as if it had never stopped.
#[derive(Default, Serialize, Deserialize)]
pub struct ResumeState {
    pub headings: HeadingState,
    followed: Vec<Followed>,
}

/// A sighting, and the alert that it has joined or begun.
pub struct TrackedSighting {
    pub detection_index: usize,
    pub sighting: Sighting,
    pub crop: Option<Crop>,
    /// The alert counts this sighting already.
    pub alert: Alert,
    pub starts_encounter: bool,
}

impl TrackedSighting {
    pub fn is_first(&self) -> bool {
        self.alert.sightings == 1
    }

    pub fn is_best(&self) -> bool {
        self.alert.best == self.sighting
    }

    /// Says whether a reviewer needs its picture, when not all can be kept.
    pub fn is_telling(&self) -> bool {
        self.is_best() || self.starts_encounter
    }
}

pub struct AlertBuilder {
    headings: HeadingCheck<SearchedFrame>,
    tracker: Tracker,
    /// This holds the source and time of the frame before, if it was a video's.
    last_in_video: Option<(usize, f64)>,
    has_had_frame: bool,
}

impl AlertBuilder {
    /// `tracker` holds any earlier alerts, and `state` is from the frame that was stored last.
    pub fn new(mut tracker: Tracker, state: ResumeState) -> Self {
        tracker.restore_followed(state.followed);
        AlertBuilder {
            headings: HeadingCheck::new(state.headings),
            tracker,
            last_in_video: None,
            has_had_frame: false,
        }
    }

    /// Takes a frame, and gives back those before it whose heading is now settled.
    pub fn push(&mut self, frame: SearchedFrame) -> Vec<LocatedFrame> {
        let overview = frame.overview.as_ref().filter(|_| frame.can_be_followed());
        let features = overview.map(|overview| Features::of(overview, frame.size_px()));
        let is_first = !std::mem::replace(&mut self.has_had_frame, true);
        if frame.is_stored {
            let located = self.finish();
            self.headings.go_on_from(frame.view.ok(), features, is_first);
            self.tracker.followed.retain(|_| is_first);
            self.last_in_video = frame.in_video;
            return located;
        }
        let (view, is_video) = (frame.view.clone(), frame.in_video.is_some());
        let checked = self.headings.push(frame, view, features, is_video);
        checked.into_iter().map(|own| self.locate(own)).collect()
    }

    /// Gives back the last frames without waiting for more.
    pub fn finish(&mut self) -> Vec<LocatedFrame> {
        self.headings.finish().into_iter().map(|own| self.locate(own)).collect()
    }

    fn locate(
        &mut self,
        Checked { frame, view, heading, turned_deg, motion, state }: Checked<SearchedFrame>,
    ) -> LocatedFrame {
        let size_px = frame.size_px();
        let SearchedFrame { mut facts, mut details, detections, alerting, in_video, .. } = frame;
        let both = std::mem::replace(&mut self.last_in_video, in_video).zip(in_video);
        let video_gap_s = both
            .filter(|(earlier, later)| earlier.0 == later.0)
            .map(|(earlier, later)| (later.1 - earlier.1).abs());
        (facts.heading, details.view) = (heading, view.as_ref().ok().map(KeptView::of));
        details.heading_turned_deg = (heading == Heading::Corrected).then_some(turned_deg);
        if facts.camera.is_none() && in_video.is_some_and(|own| own.0 == LIVE_CAMERA) {
            let (middle, rounded) = (size_px / 2.0, |value: f64| (1e4 * value).round() / 1e4);
            let shift =
                motion.as_ref().map(|own| own.overall.apply(middle).distance(middle) / size_px.x);
            details.unplaced = Some(Unplaced {
                coarsest_cm_per_px: rounded(frame.coarsest_cm_per_px),
                best_chance: rounded(frame.best_chance),
                shift_per_s: shift.zip(video_gap_s).map(|(shift, gap_s)| rounded(shift / gap_s)),
                is_thermal: details.is_thermal,
                still_for_s: details.still_for_s.map(rounded),
            });
        }
        // Nothing says which part of a damaged picture is sound.
        let sound_view = view.as_ref().ok().filter(|_| facts.outcome == Outcome::Searched);
        facts.footprint =
            sound_view.and_then(|view| view.footprint(frame.coarsest_cm_per_px, frame.best_chance));

        let sightings: Vec<Sighting> = alerting
            .iter()
            .map(|own| sighting(&detections[own.detection_index], own, &facts, &view))
            .collect();
        let alerts = self.tracker.add_frame(
            &sightings,
            Step { motion: motion.as_ref(), video_gap_s, taken_s: facts.taken_s },
        );
        let tracked = |(
            Alerting { detection_index, crop, .. },
            (sighting, Joined { alert, starts_encounter }),
        )| TrackedSighting {
            detection_index,
            sighting,
            crop,
            alert,
            starts_encounter,
        };
        let sightings: Vec<_> =
            alerting.into_iter().zip(sightings.into_iter().zip(alerts)).map(tracked).collect();
        let overview =
            frame.overview.filter(|_| facts.footprint.is_some() || !sightings.is_empty());
        let overview_jpeg = overview.and_then(|overview| encode_overview(&overview).ok());
        let resume_state = ResumeState { headings: state, followed: self.tracker.followed.clone() };
        LocatedFrame { facts, details, overview_jpeg, detections, sightings, resume_state }
    }
}

fn sighting(
    detection: &Detection,
    &Alerting { appearance, has_colour, warmest_c, .. }: &Alerting,
    facts: &FrameFacts,
    view: &Result<View, NoPosition>,
) -> Sighting {
    let position = view
        .clone()
        .and_then(|view| view.locate_box(detection.bbox))
        .map_err(|reason| reason.to_string());
    Sighting {
        frame: facts.name.clone(),
        label: detection.label.clone(),
        bbox: detection.bbox,
        peak: detection.peak,
        appearance,
        has_colour,
        warmest_c,
        camera: facts.camera,
        position,
    }
}
