//! What was recorded about the camera at the moment of a frame. Errors are bounds of about 95%.

use glam::{DQuat, EulerRot};
use serde::{Deserialize, Serialize};

use super::{Aircraft, LatLon, Lens};

/// Of a drone's ordinary receiver under open sky.
pub const GPS_ERROR_M: f64 = 5.0;
const TILT_ERROR_DEG: f64 = 2.0;
const HEADING_ERROR_DEG: f64 = 5.0;

#[derive(Clone, Debug)]
pub struct Capture {
    /// Or why there is none.
    pub pose: Result<Pose, String>,
    pub lens: Option<Lens>,
    /// On the camera's clock.
    pub taken_s: Option<f64>,
    /// On a video's or a live camera's own clock. A still has none.
    pub stream_s: Option<f64>,
    /// This is `None` unless the file says.
    pub band: Option<Band>,
    /// A thermal picture may be saved larger than its sensor.
    pub sensor_side_px: Option<u32>,
    pub aircraft: Option<&'static Aircraft>,
}

/// What a camera sees by.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Band {
    Visible,
    Thermal,
    /// This is one band of a multispectral camera, which no model has been measured on.
    Other,
}

/// Recorded frames hold it as JSON, so the names here and in its parts must stay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Pose {
    pub place: LatLon,
    pub place_error_m: f64,
    pub heights: Heights,
    pub attitude: Option<Attitude>,
    pub launch: Option<LatLon>,
    /// Without an attitude, this may still say which way the aircraft faced.
    #[serde(skip)]
    pub facing: Option<Facing>,
    /// Without an attitude, the camera may still be known to look down.
    #[serde(skip)]
    pub looks_down: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Facing {
    pub heading_deg: f64,
    pub error_deg: f64,
}

impl Facing {
    /// A gimbal lags behind the nose in a turn.
    pub fn by_compass(heading_deg: f64) -> Self {
        Facing { heading_deg, error_deg: 15.0 }
    }

    /// A multicopter may fly sideways or backwards, so its track is only the best guess.
    pub fn by_track(heading_deg: f64) -> Self {
        Facing { heading_deg, error_deg: 180.0 }
    }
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

impl Capture {
    pub fn without_pose(reason: &str) -> Self {
        Capture {
            pose: Err(reason.to_owned()),
            lens: None,
            taken_s: None,
            stream_s: None,
            band: None,
            sensor_side_px: None,
            aircraft: None,
        }
    }
}

impl Heights {
    /// Gives these, with `other`'s for any that they lack.
    pub fn or(self, other: Heights) -> Self {
        let (above_launch_m, above_sea_m) =
            (self.above_launch_m.or(other.above_launch_m), self.above_sea_m.or(other.above_sea_m));
        Heights { above_launch_m, above_sea_m, ..self }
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
            facing: None,
            looks_down: false,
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

    /// Takes the roll out of a gimbal's angles where the camera was put on its side for a portrait,
    /// which it has saved upright.
    pub fn upright_deg([yaw, pitch, roll]: [f64; 3], is_portrait: bool) -> [f64; 3] {
        let is_on_side = is_portrait && (roll.abs() - 90.0).abs() < 20.0;
        [yaw, pitch, if is_on_side { roll - 90_f64.copysign(roll) } else { roll }]
    }

    /// For a camera whose `angles_deg` are against a level airframe.
    pub fn on_airframe(facing: Option<Facing>, angles_deg: [f64; 3]) -> Option<Self> {
        let Facing { heading_deg, error_deg } = facing.unwrap_or(Facing::by_track(0.0));
        let rotation = rotation_of([heading_deg, 0.0, 0.0]) * rotation_of(angles_deg);
        Some(Attitude { heading_error_deg: error_deg, ..Self::checked(rotation)? })
    }

    pub fn without_heading(self) -> Self {
        Attitude { heading_error_deg: 180.0, ..self }
    }

    pub fn angles_deg(self) -> [f64; 3] {
        <[f64; 3]>::from(self.rotation.to_euler(EulerRot::ZYX)).map(f64::to_degrees)
    }
}
