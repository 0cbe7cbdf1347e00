//! Chooses the frames to record: all the ground that was seen, from several angles, and no view twice.

use std::cell::OnceCell;
use std::collections::VecDeque;

use geo::{Contains, Point};
use glam::DVec2;
use image::RgbImage;

use super::frame_condition::FrameCondition;
use crate::domain::{Frame, Timer};
use crate::geo::{LatLon, Plane};
use crate::imaging::{Features, Motion, Patches};

/// A view is new once it has moved by this share of its shorter side. Each spot is then in six frames or so.
const NEW_VIEW_SHARE: f64 = 0.15;
/// Ground within this share of the way from a footprint's edge to its middle is within the pose's error.
const EDGE_SHARE: f64 = 0.03;
const REMEMBERED_FOOTPRINTS: usize = 16;
/// New ground is not kept waiting for longer, since the power may go.
const LONGEST_WAIT_S: f64 = 5.0;
/// On ground without features, a person changes a patch of this size by more than these levels.
const PATCH_PX: u32 = 2;
const NOISE_LEVELS: f32 = 20.0;

/// A frame with its file's name, and with its bytes if it came as a JPEG.
pub type Recordable = (String, Frame, Option<Vec<u8>>);

#[derive(Default)]
pub struct RecordingChooser {
    /// With this above zero, a video has the ground, and frames are kept only to be looked through.
    least_period_s: f64,
    recorded: Timer,
    last: Option<LastRecorded>,
    recent: VecDeque<Vec<LatLon>>,
    /// This frame shows ground that no recorded one does. The next may show that too.
    passed_over: Option<(Vec<LatLon>, Recordable)>,
}

struct LastRecorded {
    outline: Option<Vec<LatLon>>,
    overview: RgbImage,
    size_px: DVec2,
    features: OnceCell<Features>,
}

pub struct Choice {
    pub is_new_view: bool,
    /// This is the frame before, which has turned out to be the only one of some ground.
    pub earlier: Option<Recordable>,
}

impl RecordingChooser {
    pub fn new(least_period_s: f64) -> Self {
        RecordingChooser { least_period_s, ..RecordingChooser::default() }
    }

    /// Takes each searched frame. It keeps a copy of one that may yet be wanted.
    pub fn choose(
        &mut self,
        condition: &FrameCondition,
        picture: Option<(&RgbImage, DVec2)>,
        frame: &Recordable,
    ) -> Choice {
        let (now_s, footprint) = (condition.captured_s, condition.footprint.as_ref());
        let outline =
            footprint.map(|footprint| &footprint.seen).filter(|_| self.least_period_s == 0.0);
        let earlier =
            self.passed_over.take().filter(|(passed, _)| self.adds_ground(passed, outline));
        let earlier = earlier.map(|(passed, frame)| {
            self.remember(passed);
            frame
        });
        if condition.is_landed || self.recorded.is_within(now_s, self.least_period_s) {
            return Choice { is_new_view: false, earlier };
        }
        let new_ground = outline.filter(|outline| self.adds_ground(outline, None));
        let is_overdue = new_ground.is_some() && !self.recorded.is_within(now_s, LONGEST_WAIT_S);
        let is_new_view = is_overdue
            || self.last.as_ref().zip(picture).is_none_or(|(last, (overview, size_px))| {
                last.outline.as_ref().zip(outline).is_some_and(|(then, now)| has_moved(then, now))
                    || !last.looks_like(overview, size_px)
            });
        if is_new_view {
            self.recorded.start(now_s);
            outline.into_iter().for_each(|outline| self.remember(outline.clone()));
            self.last = picture.map(|(overview, size_px)| LastRecorded {
                outline: outline.cloned(),
                overview: overview.clone(),
                size_px,
                features: OnceCell::new(),
            });
        } else {
            self.passed_over = new_ground.map(|outline| (outline.clone(), frame.clone()));
        }
        Choice { is_new_view, earlier }
    }

    /// Gives the last frame, if it shows ground that is not recorded.
    pub fn finish(&mut self) -> Option<Recordable> {
        self.passed_over.take().map(|(_, frame)| frame)
    }

    fn remember(&mut self, outline: Vec<LatLon>) {
        self.recent.truncate(REMEMBERED_FOOTPRINTS - 1);
        self.recent.push_front(outline);
    }

    /// Says whether `outline` reaches beyond the recent recordings and `other`.
    fn adds_ground(&self, outline: &[LatLon], other: Option<&Vec<LatLon>>) -> bool {
        let Some(plane) = outline.first().map(|&origin| Plane { origin }) else { return false };
        let mut points: Vec<Point> =
            outline.iter().map(|&place| plane.point(place).into()).collect();
        let middle =
            points.iter().fold(Point::default(), |sum, &point| sum + point) / points.len() as f64;
        points.iter_mut().for_each(|point| *point += (middle - *point) * EDGE_SHARE);
        for known in other.into_iter().chain(&self.recent).map(|known| plane.outline(known)) {
            points.retain(|point| !known.contains(point));
        }
        !points.is_empty()
    }
}

/// Both outlines go round the picture from the same corner, with as many points on each side.
fn has_moved(then: &[LatLon], now: &[LatLon]) -> bool {
    let corners: Vec<LatLon> = now.iter().copied().step_by((now.len() / 4).max(1)).collect();
    let side_m =
        corners.windows(2).map(|side| side[0].distance_m(side[1])).fold(f64::MAX, f64::min);
    then.iter().zip(now).any(|(then, now)| then.distance_m(*now) >= NEW_VIEW_SHARE * side_m)
}

impl LastRecorded {
    fn looks_like(&self, overview: &RgbImage, size_px: DVec2) -> bool {
        if size_px != self.size_px {
            return false;
        }
        let features = self.features.get_or_init(|| Features::of(&self.overview, self.size_px));
        match Motion::between(features, &Features::of(overview, size_px))
            .filter(|motion| motion.is_widespread)
        {
            Some(motion) => motion.is_within(NEW_VIEW_SHARE, size_px),
            None => {
                let [then, now] =
                    [&self.overview, overview].map(|picture| Patches::of(picture, PATCH_PX));
                then.are_within(NOISE_LEVELS, &now)
            }
        }
    }
}
