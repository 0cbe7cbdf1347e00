//! What was recorded about the camera at the moment of a frame. Errors are bounds of about 95%.

use glam::{DQuat, EulerRot};
use serde::{Deserialize, Serialize};

use super::LatLon;

/// Of a drone's ordinary receiver under open sky.
pub const GPS_ERROR_M: f64 = 5.0;
const TILT_ERROR_DEG: f64 = 2.0;
const HEADING_ERROR_DEG: f64 = 5.0;
const FULL_FRAME_DIAGONAL_MM: f64 = 43.267;

#[derive(Clone, Debug)]
pub struct Capture {
    /// Or why there is none.
    pub pose: Result<Pose, String>,
    pub lens: Option<Lens>,
    /// On the camera's clock.
    pub taken_s: Option<f64>,
    /// On a live camera's own clock. Frames that have it follow one another as a video's do.
    pub stream_s: Option<f64>,
}

/// Recorded frames hold it as JSON, so the names here and in its parts must stay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pose {
    pub place: LatLon,
    pub place_error_m: f64,
    pub heights: Heights,
    pub attitude: Option<Attitude>,
    pub launch: Option<LatLon>,
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Heights {
    pub above_ground_m: Option<f64>,
    /// Negative when the aircraft has flown down a hillside.
    pub above_launch_m: Option<f64>,
    pub above_sea_m: Option<f64>,
    /// If so, `above_ground_m` may be only to the treetops.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_by_rangefinder: bool,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Attitude {
    /// From the upright picture's axes to the world's.
    pub rotation: DQuat,
    pub tilt_error_deg: f64,
    /// 180 when the heading is unknown.
    pub heading_error_deg: f64,
}

/// A pinhole at the middle of the picture.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Lens {
    /// The focal length, in lengths of the picture's longer side.
    pub focal: f64,
    /// As a share of `focal`. It also stands for distortion.
    pub error: f64,
}

impl Capture {
    pub fn without_pose(reason: &str) -> Self {
        Capture { pose: Err(reason.to_owned()), lens: None, taken_s: None, stream_s: None }
    }
}

impl Pose {
    pub fn at(place: LatLon) -> Self {
        Pose {
            place,
            place_error_m: GPS_ERROR_M,
            heights: Heights::default(),
            attitude: None,
            launch: None,
        }
    }
}

/// Yaw clockwise from north, then pitch up from level, then roll to the right.
pub fn rotation_of(angles_deg: [f64; 3]) -> DQuat {
    let [yaw, pitch, roll] = angles_deg.map(f64::to_radians);
    DQuat::from_euler(EulerRot::ZYX, yaw, pitch, roll)
}

impl Attitude {
    pub fn checked(rotation: DQuat) -> Option<Self> {
        let attitude = Attitude {
            rotation: rotation.normalize(),
            tilt_error_deg: TILT_ERROR_DEG,
            heading_error_deg: HEADING_ERROR_DEG,
        };
        attitude.rotation.is_finite().then_some(attitude)
    }

    /// From a gimbal's yaw, pitch and roll, in the convention of `rotation_of`.
    ///
    /// A roll of 180° is harmless when looking straight down. Otherwise the camera may have tipped
    /// over backwards, or yaw and roll may both be reported half a turn out, so the heading is open.
    pub fn of_gimbal(angles_deg @ [_, pitch, roll]: [f64; 3]) -> Option<Self> {
        let attitude = Self::checked(rotation_of(angles_deg))?;
        let is_ambiguous = roll.to_radians().cos() < -0.7 && pitch > -85.0;
        Some(if is_ambiguous { attitude.without_heading() } else { attitude })
    }

    pub fn without_heading(self) -> Self {
        Attitude { heading_error_deg: 180.0, ..self }
    }

    pub fn angles_deg(self) -> [f64; 3] {
        <[f64; 3]>::from(self.rotation.to_euler(EulerRot::ZYX)).map(f64::to_degrees)
    }
}

impl Lens {
    pub const USUAL_ERROR: f64 = 0.04;

    pub fn checked(focal: f64, error: f64) -> Option<Self> {
        (0.05..200.0).contains(&focal).then_some(Lens { focal, error })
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
        Lens { focal: self.focal * zoom, error: self.error + zoom - 1.0 }
    }
}
