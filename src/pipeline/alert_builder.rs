//! Takes searched frames in order, and gives each back with its footprint, sightings and alerts.

use std::collections::HashMap;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::frame_facts::{FrameDetails, FrameFacts, Outcome};
use super::heading::{Checked, Heading, HeadingCheck, HeadingState};
use super::measured::Unplaced;
use super::searched_frame::{Alerting, LIVE_CAMERA, SearchedFrame};
use super::track::{Followed, Joined, Overview, Step, Tracker};
use crate::detect::is_worn;
use crate::domain::{Alert, Detection, Sighting};
use crate::geo::{KeptView, NoPosition, View};
use crate::imaging::{BBox, Crop, Features, encode_overview};

/// Nobody is followed, and no heading is handed on, for more frames than this.
pub const FRAMES_THAT_BEAR: usize = 32;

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

/// What a mission holds of a frame.
pub struct StoredFrame {
    pub facts: FrameFacts,
    pub view: Option<KeptView>,
    /// Each comes with its alert's id.
    pub sightings: Vec<(usize, Sighting)>,
}

/// A sighting, and the alert that it has joined or begun.
pub struct TrackedSighting {
    pub detection_index: usize,
    pub sighting: Sighting,
    pub crop: Option<Crop>,
    /// The alert counts this sighting already.
    pub alert: Alert,
    pub starts_encounter: bool,
    /// This alert of the present run has proved to be the same thing. Its sightings are now this
    /// alert's, in its latest encounter, and its id is never used again.
    pub absorbed: Option<usize>,
}

impl LocatedFrame {
    /// Gives the sighting of the detection at this index, or of the person who wears that patch of colour.
    pub fn sighting_of(&self, index: usize) -> Option<&TrackedSighting> {
        let is_wearer = |tracked: &&TrackedSighting| {
            is_worn(&self.detections[index], &self.detections[tracked.detection_index])
        };
        let found = self.sightings.binary_search_by_key(&index, |tracked| tracked.detection_index);
        found
            .ok()
            .map(|found| &self.sightings[found])
            .or_else(|| self.sightings.iter().find(is_wearer))
    }
}

impl TrackedSighting {
    pub fn is_first(&self) -> bool {
        self.alert.sightings == 1 && self.starts_encounter
    }

    pub fn is_best(&self) -> bool {
        self.alert.best == self.sighting
    }

    /// Says whether a reviewer needs its picture, when not all can be kept.
    pub fn is_telling(&self) -> bool {
        self.is_best() || self.starts_encounter
    }
}

/// Gives the ids and boxes of earlier runs' alerts in a frame of this size.
type Known = dyn Fn(&FrameFacts, DVec2) -> Vec<(usize, BBox)> + Send;

/// A frame may wait for the next, so whatever its caller knows of it travels with it as a `T`.
pub struct AlertBuilder<T> {
    headings: HeadingCheck<(SearchedFrame, T)>,
    tracker: Tracker,
    known: Box<Known>,
    /// This holds the source and time of the frame before, if it was a video's.
    last_in_video: Option<(usize, f64)>,
    last_source: Option<usize>,
    last_name: Option<String>,
    stored: HashMap<usize, StoredFrame>,
    /// This is the first source in which a heading proved wrong.
    first_corrected: Option<usize>,
    /// A video's frames are stored in their order, so once one is stored again, so are the rest.
    was_given_back: bool,
}

impl<T> AlertBuilder<T> {
    /// `tracker` holds any earlier alerts, and `state` is from the frame that was stored last.
    pub fn new(mut tracker: Tracker, state: ResumeState) -> Self {
        tracker.restore_followed(state.followed);
        AlertBuilder {
            headings: HeadingCheck::new(state.headings),
            tracker,
            known: Box::new(|_, _| Vec::new()),
            last_in_video: None,
            last_source: None,
            last_name: None,
            stored: HashMap::new(),
            first_corrected: None,
            was_given_back: false,
        }
    }

    /// `known` gives the ids and boxes that earlier runs' alerts have in a frame, at the size that it
    /// has now. A sighting on such a box joins that alert, if the tracker has it restored.
    pub fn knowing(
        self,
        known: impl Fn(&FrameFacts, DVec2) -> Vec<(usize, BBox)> + Send + 'static,
    ) -> Self {
        AlertBuilder { known: Box::new(known), ..self }
    }

    /// Takes note of a stored frame, with its overview and size, so that its alerts are known again
    /// by their ground and the frame can be replaced. Frames must come in their first order.
    pub fn recall(&mut self, id: usize, frame: StoredFrame, overview: Option<(Vec<u8>, DVec2)>) {
        if let Some((jpeg, size_px)) = overview {
            let boxes = frame.sightings.iter().map(|(_, sighting)| sighting.bbox).collect();
            let video_s = frame.facts.moment.map(|moment| moment.time_s);
            let overview = Overview::new(jpeg, size_px, frame.facts.source, video_s, boxes);
            for (alert_id, sighting) in &frame.sightings {
                self.tracker.restore_spot(*alert_id, sighting.bbox, &overview);
            }
        }
        self.note_heading(&frame.facts);
        self.stored.insert(id, frame);
    }

    /// Takes a frame, and gives back those before it whose heading is now settled.
    ///
    /// A frame that `replaces` a stored one is given back only if it was searched again, and is
    /// now read or placed otherwise. Either way, it leads up to the next as it did the first time.
    pub fn push(&mut self, mut frame: SearchedFrame, with: T) -> Vec<(LocatedFrame, T)> {
        let follows = self.last_name.replace(frame.facts.name.clone());
        frame
            .details
            .measured
            .iter_mut()
            .for_each(|measured| measured.follows.clone_from(&follows));
        let overview = frame.overview.as_ref().filter(|_| frame.can_be_followed());
        let features = overview.map(|overview| Features::of(overview, frame.size_px()));
        let (source, mut located) = (frame.facts.source, Vec::new());
        let step = self.last_source.replace(source).and_then(|last| source.checked_sub(last));
        if frame.details.replaces.is_some() && !matches!(step, Some(0 | 1)) {
            located = self.finish();
            self.headings.start_afresh(self.first_corrected.is_some_and(|first| first < source));
            self.tracker.followed.clear();
        } else if frame.details.replaces.is_none() && frame.is_stored {
            located = self.finish();
            self.headings.go_on_from(frame.view.ok(), features);
            self.last_in_video = frame.in_video;
            return located;
        }
        let (view, is_video) = (frame.view.clone(), frame.in_video.is_some());
        let checked = self.headings.push((frame, with), view, features, is_video);
        located.extend(checked.into_iter().filter_map(|checked| self.locate(checked)));
        located
    }

    /// Gives back the last frames without waiting for more.
    pub fn finish(&mut self) -> Vec<(LocatedFrame, T)> {
        self.headings.finish().into_iter().filter_map(|checked| self.locate(checked)).collect()
    }

    fn note_heading(&mut self, facts: &FrameFacts) {
        if facts.heading == Heading::Corrected {
            let first = self.first_corrected.get_or_insert(facts.source);
            *first = facts.source.min(*first);
        }
    }

    fn locate(&mut self, checked: Checked<(SearchedFrame, T)>) -> Option<(LocatedFrame, T)> {
        let Checked { frame: (frame, with), view, heading, turned_deg, motion, state } = checked;
        let size_px = frame.size_px();
        let SearchedFrame { mut facts, mut details, detections, alerting, in_video, .. } = frame;
        let both = std::mem::replace(&mut self.last_in_video, in_video).zip(in_video);
        let video_gap_s = both
            .filter(|(earlier, later)| earlier.0 == later.0)
            .map(|(earlier, later)| (later.1 - earlier.1).abs());
        (facts.heading, details.view) = (heading, view.as_ref().ok().map(KeptView::of));
        details.heading_turned_deg = (heading == Heading::Corrected).then_some(turned_deg);
        if facts.camera.is_none() && in_video.is_some_and(|(source, _)| source == LIVE_CAMERA) {
            let (middle, rounded) = (size_px / 2.0, |value: f64| (1e4 * value).round() / 1e4);
            let shift = motion
                .as_ref()
                .map(|motion| motion.overall.apply(middle).distance(middle) / size_px.x);
            details.unplaced = Some(Unplaced {
                coarsest_cm_per_px: rounded(frame.coarsest_cm_per_px),
                best_chance: rounded(frame.best_chance),
                shift_per_s: shift.zip(video_gap_s).map(|(shift, gap_s)| rounded(shift / gap_s)),
                is_thermal: details.is_thermal,
                still_for_s: details.still_for_s.map(rounded),
            });
        }
        details.measured.iter_mut().for_each(|measured| measured.keep_motion(motion.as_ref()));
        // Nothing says which part of a damaged picture is sound.
        let sound_view = view.as_ref().ok().filter(|_| facts.outcome == Outcome::Searched);
        facts.footprint =
            sound_view.and_then(|view| view.footprint(frame.coarsest_cm_per_px, frame.best_chance));

        let stored = details.replaces.and_then(|id| self.stored.remove(&id));
        let is_unchanged = stored.as_ref().is_some_and(|stored| {
            let views = stored.view.as_ref().zip(details.view.as_ref());
            stored.facts.outcome == facts.outcome
                && views.is_some_and(|(then, now)| then.is_same_as(now))
                && !(self.was_given_back && video_gap_s.is_some())
        });
        let replaced = &stored.map(|stored| stored.sightings).unwrap_or_default();
        let mut known = (self.known)(&facts, size_px);
        known.extend(replaced.iter().map(|(alert_id, sighting)| (*alert_id, sighting.bbox)));
        let (motion, taken_s, known) = (motion.as_ref(), facts.taken_s, &known);
        let step = Step { motion, video_gap_s, taken_s, known, replaced, overview: None };
        self.was_given_back = !frame.is_stored && !is_unchanged;
        if !self.was_given_back {
            self.tracker.add_frame(&[], step);
            return None;
        }
        self.note_heading(&facts);

        let sightings: Vec<Sighting> = alerting
            .iter()
            .map(|alerting| {
                sighting(&detections[alerting.detection_index], alerting, &facts, &view)
            })
            .collect();
        // A photo that cannot be placed may still be matched with one that shows an alert.
        let is_of_use = in_video.is_none() || facts.footprint.is_some() || !sightings.is_empty();
        let overview = frame.overview.filter(|_| is_of_use);
        let overview_jpeg = overview.and_then(|overview| encode_overview(&overview).ok());
        let overview = overview_jpeg.as_ref().filter(|_| !sightings.is_empty()).map(|jpeg| {
            let boxes = sightings.iter().map(|sighting| sighting.bbox).collect();
            let video_s = in_video.map(|(_, time_s)| time_s);
            Overview::new(jpeg.clone(), size_px, facts.source, video_s, boxes)
        });
        let joined =
            self.tracker.add_frame(&sightings, Step { overview: overview.as_ref(), ..step });
        let tracked = |(
            Alerting { detection_index, crop, .. },
            (sighting, Joined { alert, starts_encounter, absorbed }),
        )| TrackedSighting {
            detection_index,
            sighting,
            crop,
            alert,
            starts_encounter,
            absorbed,
        };
        let sightings: Vec<_> =
            alerting.into_iter().zip(sightings.into_iter().zip(joined)).map(tracked).collect();
        let resume_state = ResumeState { headings: state, followed: self.tracker.followed.clone() };
        Some((
            LocatedFrame { facts, details, overview_jpeg, detections, sightings, resume_state },
            with,
        ))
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
