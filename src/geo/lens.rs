//! Which direction each pixel of a camera looks in.

use std::ops::RangeInclusive;

use glam::{DVec2, DVec3, dvec2, dvec3};
use serde::{Deserialize, Serialize};

/// A field of view that a user gives must lie within this.
pub const FOV_RANGE_DEG: RangeInclusive<f64> = 1.0..=150.0;

const FULL_FRAME_DIAGONAL_MM: f64 = 43.267;
/// Each step leaves about half of the error in the corner of a wide lens.
const UNDISTORTING_STEPS: u32 = 30;

/// Recorded frames hold it as JSON, so the names here must stay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lens {
    /// The focal length, in lengths of the picture's longer side.
    pub focal: f64,
    /// As a share of `focal`. It also stands for any distortion that is not known.
    pub error: f64,
    /// Without this, the lens is a pinhole at the middle of the picture.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub distortion: Option<Distortion>,
}

/// Brown's model, with the coefficients that OpenCV calls k1 to k3, p1 and p2.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Distortion {
    /// The lens's axis lies this far from the picture's middle, in lengths of its longer side.
    pub centre: DVec2,
    pub radial: [f64; 3],
    pub tangential: [f64; 2],
}

impl Distortion {
    /// Both points are in focal lengths from the axis.
    fn undone(self, seen: DVec2) -> DVec2 {
        let ([k1, k2, k3], [p1, p2]) = (self.radial, self.tangential);
        (0..UNDISTORTING_STEPS).fold(seen, |point @ DVec2 { x, y }, _| {
            let square = point.length_squared();
            let sideways = dvec2(
                2.0 * p1 * x * y + p2 * (square + 2.0 * x * x),
                p1 * (square + 2.0 * y * y) + 2.0 * p2 * x * y,
            );
            // A calibration may run wild just outside the picture.
            (seen - sideways) / (1.0 + square * (k1 + square * (k2 + square * k3))).clamp(0.5, 2.0)
        })
    }

    /// Says whether a real lens could have these figures.
    pub fn is_sane(self) -> bool {
        let small = self.tangential.into_iter().chain(self.centre.to_array());
        self.radial.iter().all(|term| term.abs() < 10.0)
            && small.map(f64::abs).all(|term| term < 0.1)
    }
}

impl Lens {
    pub const USUAL_ERROR: f64 = 0.04;

    pub fn checked(focal: f64, error: f64) -> Option<Self> {
        (0.05..200.0).contains(&focal).then_some(Lens { focal, error, distortion: None })
    }

    /// Gives its angle along the picture's longer side.
    pub fn field_of_view_deg(self) -> f64 {
        2.0 * (0.5 / self.focal).atan().to_degrees()
    }

    /// The equivalence is by the sensor's diagonal, and a wide picture is a crop of a 4:3 sensor.
    pub fn of_35mm_equivalent(
        focal_mm: f64,
        [width, height]: [f64; 2],
        error: f64,
    ) -> Option<Self> {
        let aspect = (width / height).max(height / width);
        let sensor_aspect = if aspect > 1.6 { 4.0 / 3.0 } else { aspect };
        Self::checked(focal_mm / FULL_FRAME_DIAGONAL_MM * sensor_aspect.recip().hypot(1.0), error)
    }

    /// Makers differ on whether the focal length already includes digital zoom; the error covers both.
    pub fn zoomed(self, digital_zoom: Option<f64>) -> Self {
        let zoom = digital_zoom.filter(|zoom| (1.0..100.0).contains(zoom)).unwrap_or(1.0);
        Lens { focal: self.focal * zoom, error: self.error + zoom - 1.0, ..self }
    }

    /// Gives the unit vector, in the camera's axes, for a point that is `from_middle` of the
    /// picture in lengths of its longer side. The focal length is taken `stretch` times as long.
    pub fn direction(self, from_middle: DVec2, stretch: f64) -> DVec3 {
        let undone = |distortion: Distortion| {
            distortion.undone((from_middle - distortion.centre) / self.focal)
        };
        let point = self.distortion.map_or(from_middle / self.focal, undone);
        dvec3(stretch, point.x, point.y).normalize()
    }
}
