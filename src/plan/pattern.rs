//! The height, spacing and speed at which a camera and a model search best.

use anyhow::{Result, ensure};
use glam::{dvec2, dvec3};

use super::camera::Camera;
use super::wishes::Wishes;
use crate::detect::Model;
use crate::geo::{LatLon, Sightlines};
use crate::pipeline::{chance_at, reach_of, recall_of};

/// Each spot is in this many frames, and so is seen from as many angles.
const LOOKS_A_SPOT: f64 = 3.0;
const DJI_SPEEDS_M_PER_S: [f64; 2] = [1.0, 15.0];
/// A route stays this far from the ground, unless the user sets a lower limit to its height.
pub const TREETOPS_M: f64 = 25.0;
/// Between waypoints, the height above the ground may stray by this share.
pub const HEIGHT_TOLERANCE: f64 = 0.08;

#[derive(Clone, Copy)]
pub struct Pattern {
    pub height_m: f64,
    pub cm_per_px: f64,
    /// These are a frame's size on the ground, across and along the track.
    pub width_m: f64,
    pub length_m: f64,
    pub spacing_m: f64,
    pub speed_m_per_s: f64,
    pub photo_step_m: f64,
    /// This is the gimbal's, which is -90 for straight down.
    pub pitch_deg: f64,
    /// The middle of the picture is this far ahead of the aircraft.
    pub ahead_m: f64,
    /// This is the probability of detection on the ground that it flies over.
    pub chance: f64,
    pub is_thermal: bool,
    /// The user's limit is on the height above the ground.
    pub most_height_m: f64,
    lowest_m: f64,
}

impl Pattern {
    /// `is_for_dji` keeps the speed to what DJI's apps take.
    pub fn new(
        camera: Camera,
        model: &Model,
        wishes: Wishes,
        follows_terrain: bool,
        is_for_dji: bool,
    ) -> Result<Self> {
        let [width_px, height_px] = camera.size_px.map(f64::from);
        let focal_px = width_px / 2.0 / (camera.fov_deg / 2.0).to_radians().tan();
        let (slant_rad, [finest, coarsest]) =
            (wishes.slant_deg.to_radians(), model.manifest.input.ground_cm_per_px);
        let (sin, cos) = slant_rad.sin_cos();
        // For each centimetre that a pixel in the middle spans, the aircraft is this much higher.
        let m_per_cm = cos * focal_px / 100.0;
        let ceiling_m =
            wishes.most_height_m / if follows_terrain { 1.0 + HEIGHT_TOLERANCE } else { 1.0 };
        let height_for =
            |cm_per_px: f64| (cm_per_px * m_per_cm).max(TREETOPS_M).min(ceiling_m).floor().max(1.0);
        let height_m = height_for((finest * coarsest).sqrt());
        let cm_per_px = height_m / m_per_cm;
        ensure!(
            cm_per_px <= coarsest,
            "from {height_m} m this camera shows {cm_per_px:.1} cm a pixel, and the model needs {coarsest} or finer; \
             choose the thermal model for a thermal camera, or more pixels, or a height limit of {:.0} m if nothing there stands that high",
            (0.9 * coarsest * m_per_cm).floor()
        );
        // At a slant the picture is narrowest at its near edge, and may be too coarse before its far one.
        let half_rad = (height_px / 2.0 / focal_px).atan();
        let [near_m, far_m] =
            [-half_rad, half_rad].map(|off_rad| height_m * (slant_rad + off_rad).min(1.5).tan());
        let length_m = far_m.min((coarsest * focal_px / 100.0 - height_m * cos) / sin) - near_m;
        let width_m = (near_m * sin + height_m * cos) * width_px / focal_px;
        let (spacing_m, ahead_m) =
            ((1.0 - wishes.overlap_percent / 100.0) * width_m, height_m * slant_rad.tan());
        let lines = Sightlines {
            camera: LatLon { lat: 0.0, lon: 0.0 },
            drop_m: height_m,
            axis: dvec3(sin, 0.0, cos),
            reach_m: reach_of(model) * focal_px / 100.0,
            best_chance: recall_of(model, 0.0, None),
        };
        let (speed_m_per_s, photo_step_m) =
            speed_and_photo_step(camera, wishes, length_m, is_for_dji)?;
        Ok(Pattern {
            height_m,
            cm_per_px,
            width_m,
            length_m,
            spacing_m,
            speed_m_per_s,
            photo_step_m,
            pitch_deg: wishes.slant_deg - 90.0,
            ahead_m,
            chance: chance_at(&lines, dvec2(ahead_m, spacing_m / 4.0)),
            is_thermal: model.is_thermal(),
            most_height_m: wishes.most_height_m,
            lowest_m: height_for(1.15 * finest),
        })
    }

    /// A lane is sure to see a strip that is this wide.
    pub fn swath_m(self) -> f64 {
        (0.9 * self.width_m).max(self.spacing_m)
    }

    pub fn clearance_m(self) -> f64 {
        self.height_m.min(TREETOPS_M)
    }

    /// It is as low as still keeps the whole circle in one frame.
    pub fn close_height_m(self, radius_m: f64) -> f64 {
        (self.height_m * 2.0 * radius_m / self.width_m.min(self.length_m))
            .clamp(self.lowest_m, self.height_m)
            .round()
    }

    pub fn in_words(self, is_video: bool) -> String {
        let low = if self.height_m < TREETOPS_M { " THAT IS BELOW MANY TREETOPS." } else { "" };
        let pictures = if is_video {
            "4K video".to_owned()
        } else {
            format!("a photo every {} m", self.photo_step_m)
        };
        let slant = if self.ahead_m > 0.0 {
            format!(" The gimbal's pitch is {}°.", self.pitch_deg)
        } else {
            String::new()
        };
        format!(
            "Fly {} m above the ground ({:.1} cm a pixel) at {} m/s, with lanes {:.0} m apart and {pictures}.{slant}{low}",
            self.height_m, self.cm_per_px, self.speed_m_per_s, self.spacing_m,
        )
    }
}

/// `length_m` is a frame's, along the track.
fn speed_and_photo_step(
    camera: Camera,
    wishes: Wishes,
    length_m: f64,
    is_for_dji: bool,
) -> Result<(f64, f64)> {
    let [least, most] = if is_for_dji { DJI_SPEEDS_M_PER_S } else { [0.1, f64::MAX] };
    let in_tenths = |number: f64| (10.0 * number).floor().max(1.0) / 10.0;
    let speed_m_per_s = in_tenths(length_m / LOOKS_A_SPOT * camera.fps)
        .min(wishes.most_speed_m_per_s)
        .clamp(least, most);
    // An aircraft that may not fly as slowly as that takes its photos further apart.
    let step_m = in_tenths((length_m / LOOKS_A_SPOT).max(speed_m_per_s / camera.fps));
    ensure!(
        speed_m_per_s <= wishes.most_speed_m_per_s && step_m < length_m,
        "a route is flown at {least} m/s or more, which is too fast for this speed limit or frame rate; raise those"
    );
    Ok((speed_m_per_s, step_m))
}
