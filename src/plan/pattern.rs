//! The height, spacing and speed at which a camera and a model search best.

use anyhow::{Result, ensure};
use glam::{DVec2, DVec3};

use crate::detect::Model;
use crate::geo::{LatLon, Sightlines};
use crate::pipeline::{chance_at, reach_of};

/// Neighbouring lanes share this much, for wind, for the tilt of a fixed camera and for GPS.
const SIDE_OVERLAP: f64 = 0.3;
/// Each spot is in this many frames, and so is seen from as many angles.
const LOOKS_A_SPOT: f64 = 3.0;
/// A route stays this far from the ground, unless the user sets a lower limit to its height.
pub const TREETOPS_M: f64 = 25.0;
/// Between waypoints, the height above the ground may stray by this share.
pub const HEIGHT_TOLERANCE: f64 = 0.08;

#[derive(Clone, Copy)]
pub struct Camera {
    /// This is across the picture's width, which lies across the track.
    pub fov_deg: f64,
    pub size_px: [u32; 2],
    /// The camera takes, and the computer searches, this many frames in a second.
    pub fps: f64,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub height_m: f64,
    pub speed_m_per_s: f64,
}

#[derive(Clone, Copy)]
pub struct Pattern {
    pub height_m: f64,
    pub cm_per_px: f64,
    /// These are a frame's size on the ground, across and along the track.
    pub width_m: f64,
    pub length_m: f64,
    pub spacing_m: f64,
    pub speed_m_per_s: f64,
    /// This is the probability of detection on the ground that it flies over.
    pub chance: f64,
    pub is_thermal: bool,
    /// The user's limit is on the height above the ground.
    pub most_height_m: f64,
    lowest_m: f64,
}

impl Camera {
    pub const USUAL_FPS: f64 = 0.5;
}

impl Limits {
    pub const USUAL: Limits = Limits { height_m: 120.0, speed_m_per_s: 10.0 };
}

impl Pattern {
    pub fn new(
        camera: Camera,
        model: &Model,
        recall: f64,
        limits: Limits,
        follows_terrain: bool,
    ) -> Result<Self> {
        let [width_px, height_px] = camera.size_px.map(f64::from);
        let m_per_cm = width_px / 2.0 / (camera.fov_deg / 2.0).to_radians().tan() / 100.0;
        let [finest, coarsest] = model.manifest.input.ground_cm_per_px;
        let ceiling_m =
            limits.height_m / if follows_terrain { 1.0 + HEIGHT_TOLERANCE } else { 1.0 };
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
        let [width_m, length_m] = [width_px, height_px].map(|side_px| side_px * cm_per_px / 100.0);
        let (spacing_m, reach_m) = ((1.0 - SIDE_OVERLAP) * width_m, reach_of(model) * m_per_cm);
        let lines = Sightlines {
            camera: LatLon { lat: 0.0, lon: 0.0 },
            drop_m: height_m,
            axis: DVec3::Z,
            reach_m,
            best_chance: recall,
        };
        Ok(Pattern {
            height_m,
            cm_per_px,
            width_m,
            length_m,
            spacing_m,
            speed_m_per_s: ((10.0 * length_m / LOOKS_A_SPOT * camera.fps).floor() / 10.0)
                .clamp(0.1, limits.speed_m_per_s),
            chance: chance_at(&lines, DVec2::X * spacing_m / 4.0),
            is_thermal: model.is_thermal(),
            most_height_m: limits.height_m,
            lowest_m: height_for(1.15 * finest),
        })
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

    pub fn photo_step_m(self) -> f64 {
        (10.0 * self.length_m / LOOKS_A_SPOT).floor().max(1.0) / 10.0
    }

    pub fn in_words(self) -> String {
        let low = if self.height_m < TREETOPS_M { " THAT IS BELOW MANY TREETOPS." } else { "" };
        format!(
            "Fly {} m above the ground ({:.1} cm a pixel) at {} m/s, with lanes {:.0} m apart and a photo every {} m.{low}",
            self.height_m,
            self.cm_per_px,
            self.speed_m_per_s,
            self.spacing_m,
            self.photo_step_m()
        )
    }
}
