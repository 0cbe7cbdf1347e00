//! What was measured of a frame, before any terrain. A mission keeps it, to place the frame again.

use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::heading::Heading;
use crate::geo::{
    Band, Capture, Facing, Footprint, Height, HeightSource, KeptView, LatLon, Lens, Pose,
};
use crate::imaging::Motion;

/// These many, spread over the picture, give its motion nearly as well as all do.
const KEPT_TIES: usize = 40;

/// A pose, with the parts that a recorded frame leaves out.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct KeptPose {
    pose: Pose,
    /// This is the heading and its error, in degrees.
    facing: Option<[f64; 2]>,
    looks_down: bool,
}

impl From<Pose> for KeptPose {
    fn from(pose: Pose) -> Self {
        let facing = pose.facing.map(|facing| [facing.heading_deg, facing.error_deg]);
        KeptPose { pose, facing, looks_down: pose.looks_down }
    }
}

impl From<KeptPose> for Pose {
    fn from(KeptPose { pose, facing, looks_down }: KeptPose) -> Self {
        let facing = facing.map(|[heading_deg, error_deg]| Facing { heading_deg, error_deg });
        Pose { facing, looks_down, ..pose }
    }
}

/// This says how much of its pose a frame brought along.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Recorded {
    Whole,
    /// It lacks the camera's angles, which a log may give.
    Partly(Box<KeptPose>),
    Not,
}

/// A live frame without a pose has this in its line of detections.jsonl.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Unplaced {
    pub coarsest_cm_per_px: f64,
    pub best_chance: f64,
    /// The middle of the picture moved by this share of its width in a second.
    pub shift_per_s: Option<f64>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_thermal: bool,
    /// The picture had not changed for this long, so it was frozen if the aircraft moved meanwhile.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub still_for_s: Option<f64>,
}

/// Missions hold it as JSON, so the names here must stay.
#[derive(Clone, Serialize, Deserialize)]
pub struct Measured {
    recorded: Recorded,
    /// This is with any log and settings, or else says why there is none.
    pose: Result<KeptPose, String>,
    pub lens: Option<Lens>,
    /// This names the aircraft, if the frame did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    aircraft: Option<String>,
    /// The user gave this height above the ground.
    pub set_height_m: Option<f64>,
    /// It is not of a video or a live camera.
    pub is_still: bool,
    pub is_thermal: bool,
    pub coarsest_cm_per_px: f64,
    /// This is the model's recall, less what the frame's light and blur cost.
    pub best_chance: f64,
    /// Its pose rests on clocks that nothing has tied together, so its ground does not count.
    pub is_doubtful: bool,
    /// This names the frame before it.
    pub follows: Option<String>,
    /// Each is a spot's x and y in that frame, and then in this one, in tenths of a pixel.
    ties: Vec<[i32; 4]>,
    /// A frame from before schema 5 has no ties. Its pose is as the check of its heading left it.
    pub checked: Option<(Heading, Height)>,
}

impl Measured {
    /// `pose` and `lens` are what the locator made of the `capture`.
    pub fn of(capture: &Capture, pose: Result<Pose, String>, lens: Option<Lens>) -> Self {
        Measured {
            recorded: match capture.pose {
                Ok(Pose { attitude: Some(_), .. }) => Recorded::Whole,
                Ok(pose) => Recorded::Partly(Box::new(pose.into())),
                Err(_) => Recorded::Not,
            },
            pose: pose.map(KeptPose::from),
            lens,
            aircraft: capture.aircraft.map(|aircraft| aircraft.name.clone()),
            set_height_m: None,
            is_still: capture.stream_s.is_none(),
            is_thermal: capture.band == Some(Band::Thermal),
            coarsest_cm_per_px: 0.0,
            best_chance: 0.0,
            is_doubtful: false,
            follows: None,
            ties: Vec::new(),
            checked: None,
        }
    }

    /// Gives as much as a frame from before schema 5 shows.
    pub fn salvaged(
        view: Option<KeptView>,
        heading: Heading,
        footprint: Option<Footprint>,
        unplaced: Option<Unplaced>,
    ) -> Option<Self> {
        let mut capture = Capture::without_pose("it was searched without a pose");
        let (mut measured, sightlines) = match view.map(KeptView::into_parts) {
            Some((pose, height, size_px, lens)) => {
                capture.pose = if unplaced.is_some() { capture.pose } else { Ok(pose) };
                let mut measured = Measured::of(&capture, Ok(pose), lens);
                let is_set = height.source == HeightSource::Setting;
                measured.set_height_m = is_set.then_some(height.above_ground_m);
                measured.checked = Some((heading, height));
                let focal_px = lens.map(|lens| lens.focal * size_px.max_element());
                (measured, footprint.and_then(|footprint| footprint.sightlines).zip(focal_px))
            }
            None => (unplaced.map(|_| Measured::of(&capture, capture.pose.clone(), None))?, None),
        };
        // Without a footprint, nothing says how well it was searched.
        measured.is_doubtful = measured.checked.is_some() && sightlines.is_none();
        (measured.coarsest_cm_per_px, measured.best_chance) = match (unplaced, sightlines) {
            (Some(unplaced), _) => (unplaced.coarsest_cm_per_px, unplaced.best_chance),
            (_, Some((lines, focal_px))) => (100.0 * lines.reach_m / focal_px, lines.best_chance),
            _ => (f64::MAX, 0.0),
        };
        if let Some(unplaced) = unplaced {
            (measured.is_still, measured.is_thermal) = (false, unplaced.is_thermal);
        }
        Some(measured)
    }

    pub fn pose(&self) -> Result<Pose, String> {
        self.pose.clone().map(Pose::from)
    }

    pub fn camera(&self) -> Option<LatLon> {
        self.pose.as_ref().ok().map(|kept| kept.pose.place.rounded())
    }

    /// A height that the user gave does not count from the launch point.
    pub fn pose_for_launch(&self) -> Option<Pose> {
        self.pose().ok().filter(|_| self.set_height_m.is_none())
    }

    /// Gives what the frame itself recorded, unless a log could add nothing to it.
    pub fn capture_for_log(&self, taken_s: f64) -> Option<Capture> {
        let mut capture = Capture {
            lens: self.lens,
            taken_s: Some(taken_s),
            stream_s: (!self.is_still).then_some(0.0),
            band: self.is_thermal.then_some(Band::Thermal),
            ..Capture::without_pose("")
        };
        match &self.recorded {
            Recorded::Whole => return None,
            Recorded::Partly(kept) => capture.pose = Ok(Pose::from(**kept)),
            Recorded::Not => {}
        }
        Some(capture)
    }

    /// Takes what a log that came later has made of the frame.
    pub fn relocate(&mut self, pose: Result<Pose, String>, lens: Option<Lens>) {
        (self.pose, self.lens, self.checked) = (pose.map(KeptPose::from), lens, None);
    }

    pub fn keep_motion(&mut self, motion: Option<&Motion>) {
        let ties =
            motion.filter(|motion| motion.is_widespread).map_or(&[][..], |motion| &motion.ties);
        let tenths = |[from, to]: &[DVec2; 2]| {
            [from.x, from.y, to.x, to.y].map(|px| (10.0 * px).round() as i32)
        };
        self.ties =
            ties.iter().step_by(ties.len().div_ceil(KEPT_TIES).max(1)).map(tenths).collect();
    }

    /// This is from the frame that it `follows`.
    pub fn motion(&self, size_px: DVec2) -> Option<Motion> {
        let pixels = |&[a, b, c, d]: &[i32; 4]| {
            [[a, b], [c, d]].map(|spot| DVec2::from(spot.map(f64::from)) / 10.0)
        };
        Motion::of_ties(self.ties.iter().map(pixels).collect(), size_px)
    }
}
