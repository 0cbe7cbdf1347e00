//! From a pixel to the ground, with a radius that follows from what could be wrong.

use std::sync::Arc;

use glam::{DQuat, DVec2, DVec3};
use serde::{Deserialize, Serialize};

use super::{Attitude, Height, HeightSource, LatLon, Lens, Pose, Surface, Terrain};
use crate::imaging::BBox;

/// Nearer the horizon, a degree of error moves the spot by more than the aircraft's height.
const LEAST_DEPRESSION_DEG: f64 = 8.0;
const MAX_RANGE_M: f64 = 3000.0;
const MAX_RADIUS_M: f64 = 1000.0;
/// How steeply ground that is taken as level may really slope.
const UNKNOWN_SLOPE: f64 = 0.1;
/// As wide as drone cameras go: about 100° across.
const WIDEST_LENS: Lens = Lens { focal: 0.42, error: 0.0, distortion: None };
/// Few cameras that leave their lens unrecorded are narrower than this, which is 45° across.
const NARROWEST_LENS: Lens = Lens { focal: 1.2, error: 0.0, distortion: None };
/// A box round a person or a small group is no wider and no longer than this.
const LARGEST_BOX_M: [f64; 2] = [2.5, 4.5];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Position {
    #[serde(flatten)]
    pub place: LatLon,
    pub radius_m: f64,
    pub basis: Basis,
    pub height_source: HeightSource,
}

/// Their order is part of the radio format, so a new one goes last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Basis {
    Terrain,
    LevelGround,
    /// The camera's own place, since its attitude is unknown.
    Camera,
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum NoPosition {
    #[error("{0}")]
    NoPose(String),
    #[error("the camera was frozen")]
    Frozen,
    #[error("the focal length is not recorded; give --focal-35mm or --fov")]
    NoLens,
    #[error("this pixel looks too near the horizon to be placed on the ground")]
    NearHorizon,
    #[error(
        "this pixel looks above the horizon; point the camera further down, or check its recorded pitch"
    )]
    AboveHorizon,
    #[error(
        "the camera's angles are not recorded, and this may be over 1 km away; give --gimbal-pitch"
    )]
    NoAttitude,
    #[error(
        "the recorded height is {0:.1} m, so the ground's level is unknown; give --terrain and --launch, or --height"
    )]
    TooLow(f64),
    #[error("the recorded height puts the camera below the elevation model; check --launch")]
    BelowTerrain,
    #[error("this pixel looks past the edge of the elevation model, or into a void in it")]
    OffTerrain,
}

/// One frame's camera over the ground.
#[derive(Clone)]
pub struct View {
    pub pose: Pose,
    pub height: Height,
    pub size_px: DVec2,
    pub(super) lens: Option<Lens>,
    pub(super) terrain: Option<Arc<Terrain>>,
}

impl Position {
    pub fn describe(&self) -> String {
        let basis = match self.basis {
            Basis::Terrain => "On the elevation model",
            Basis::LevelGround => "On ground taken as level",
            Basis::Camera => {
                "The camera's own position, for want of its attitude, and not the person's"
            }
        };
        format!("{basis}, from {}.", self.height_source.describe())
    }

    pub fn rounded(self) -> Self {
        Position {
            place: self.place.rounded(),
            radius_m: (self.radius_m * 10.0 - 0.01).ceil() / 10.0,
            ..self
        }
    }
}

impl View {
    pub fn new(
        pose: Pose,
        lens: Option<Lens>,
        size_px: DVec2,
        surface: &Surface,
    ) -> Result<Self, NoPosition> {
        Ok(View {
            height: surface.height(&pose)?,
            pose,
            size_px,
            lens,
            terrain: surface.terrain.clone(),
        })
    }

    pub fn locate(&self, pixel: DVec2) -> Result<Position, NoPosition> {
        let Some(attitude) = self.pose.attitude else { return Ok(self.under_camera()) };
        match self.along_ray(pixel, attitude) {
            Err(NoPosition::OffTerrain) => {
                let level = Height::over_level_ground(
                    self.height.above_ground_m,
                    HeightSource::AboveLaunch,
                );
                let height = Height {
                    error_m: level.error_m.max(self.height.error_m),
                    altitude_m: None,
                    ..self.height
                };
                View { height, ..self.clone() }.along_ray(pixel, attitude)
            }
            outcome => outcome,
        }
    }

    /// The box's middle. One box may stand round a group, so the radius reaches its corners.
    pub fn locate_box(&self, bbox: BBox) -> Result<Position, NoPosition> {
        let middle = bbox.centre().into();
        if self.pose.attitude.is_none() && !self.pose.looks_down {
            return self.around_camera(bbox);
        }
        let to_corner_m =
            DVec2::from(bbox.size()).length() / 2.0 * self.cm_per_px(middle).unwrap_or(0.0) / 100.0;
        self.locate(middle).map(|position| {
            Position { radius_m: position.radius_m.hypot(to_corner_m), ..position }.rounded()
        })
    }

    /// From the camera to the ground at `pixel`, in metres.
    pub fn sight_line(&self, pixel: DVec2) -> Result<DVec3, NoPosition> {
        let (attitude, lens) = self.pose.attitude.zip(self.lens).ok_or(NoPosition::NoLens)?;
        let direction = attitude.rotation * self.in_camera(pixel, lens, 1.0);
        if self.height.altitude_m.is_none() && direction.z < LEAST_DEPRESSION_DEG.to_radians().sin()
        {
            return Err(if direction.z < 0.0 {
                NoPosition::AboveHorizon
            } else {
                NoPosition::NearHorizon
            });
        }
        self.meet_surface(direction, 0.0)
    }

    /// What one pixel spans, square to the camera's axis. Without an attitude, as if it looked down.
    pub fn cm_per_px(&self, pixel: DVec2) -> Option<f64> {
        let depth_m = match self.pose.attitude {
            Some(attitude) => self.sight_line(pixel).ok()?.dot(attitude.rotation * DVec3::X),
            None => self.height.above_ground_m,
        };
        let cm_per_px = 100.0 * depth_m / (self.lens?.focal * self.size_px.max_element());
        (self.height.source != HeightSource::Assumed).then_some(cm_per_px)
    }

    fn in_camera(&self, pixel: DVec2, lens: Lens, stretch: f64) -> DVec3 {
        lens.direction((pixel - self.size_px / 2.0) / self.size_px.max_element(), stretch)
    }

    /// The camera may look any way, so only the box's size limits how far off its person is.
    fn around_camera(&self, bbox: BBox) -> Result<Position, NoPosition> {
        let (lens, size_px) = (self.lens.unwrap_or(NARROWEST_LENS), DVec2::from(bbox.size()));
        let m_per_px = f64::min(
            LARGEST_BOX_M[0] / size_px.min_element(),
            LARGEST_BOX_M[1] / size_px.max_element(),
        );
        let depth_m = m_per_px * lens.focal * (1.0 + lens.error) * self.size_px.max_element();
        let range_m = depth_m / self.in_camera(bbox.centre().into(), lens, 1.0).x;
        let least_height_m = (self.height.above_ground_m - self.height.error_m).max(0.0);
        let reach_m = (range_m.powi(2) - least_height_m.powi(2)).max(0.0).sqrt();
        let under = self.under_camera();
        let radius_m = under.radius_m.max(reach_m + self.pose.place_error_m);
        (radius_m <= MAX_RADIUS_M)
            .then(|| Position { radius_m, ..under }.rounded())
            .ok_or(NoPosition::NoAttitude)
    }

    fn under_camera(&self) -> Position {
        let lens = self.lens.unwrap_or(WIDEST_LENS);
        let to_corner = self.in_camera(DVec2::ZERO, lens, (1.0 + lens.error).recip());
        let reach_m = (self.height.above_ground_m + self.height.error_m)
            * to_corner.y.hypot(to_corner.z)
            / to_corner.x;
        let radius_m = reach_m + self.pose.place_error_m;
        Position {
            place: self.pose.place,
            radius_m,
            basis: Basis::Camera,
            height_source: self.height.source,
        }
        .rounded()
    }

    /// Casts the ray again with each error at each of its bounds, and adds the shifts in quadrature.
    fn along_ray(&self, pixel: DVec2, attitude: Attitude) -> Result<Position, NoPosition> {
        let (offset_m, lens) =
            (self.sight_line(pixel)?.truncate(), self.lens.ok_or(NoPosition::NoLens)?);
        let is_level = self.height.altitude_m.is_none();
        let height_error_m = self.height.error_m.hypot(if is_level {
            UNKNOWN_SLOPE * offset_m.length()
        } else {
            0.0
        });
        let [tilt, turn] =
            [attitude.tilt_error_deg.min(90.0), attitude.heading_error_deg.min(180.0)]
                .map(f64::to_radians);
        let toward = |stretch: f64| attitude.rotation * self.in_camera(pixel, lens, stretch);
        let direction = toward(1.0);
        let sideways = direction.cross(DVec3::Z).normalize_or(DVec3::Y);
        let mut squares = [0.0_f64; 5];
        for sign in [-1.0, 1.0] {
            let rays = [
                (DQuat::from_axis_angle(sideways, sign * tilt) * direction, 0.0),
                (DQuat::from_axis_angle(sideways.cross(direction), sign * tilt) * direction, 0.0),
                (DQuat::from_rotation_z(sign * turn) * direction, 0.0),
                (toward((1.0 + lens.error).powf(sign)), 0.0),
                (direction, sign * height_error_m),
            ];
            for (square, (direction, raise_m)) in squares.iter_mut().zip(rays) {
                *square = square.max(
                    self.meet_surface(direction, raise_m)?.truncate().distance_squared(offset_m),
                );
            }
        }
        let radius_m = self.pose.place_error_m.hypot(squares.iter().sum::<f64>().sqrt());
        let basis = if is_level { Basis::LevelGround } else { Basis::Terrain };
        let position = Position {
            place: self.pose.place.moved(offset_m),
            radius_m,
            basis,
            height_source: self.height.source,
        };
        (radius_m <= MAX_RADIUS_M).then(|| position.rounded()).ok_or(NoPosition::NearHorizon)
    }

    /// Says whether the camera looks more ahead than down.
    pub fn is_shallow(&self) -> bool {
        self.pose.attitude.is_some_and(|attitude| (attitude.rotation * DVec3::X).z < 0.5)
    }

    /// For a unit `direction`, with the camera `raise_m` higher than recorded.
    fn meet_surface(&self, direction: DVec3, raise_m: f64) -> Result<DVec3, NoPosition> {
        let Some((terrain, altitude_m)) = self.terrain.as_ref().zip(self.height.altitude_m) else {
            let range_m = (self.height.above_ground_m + raise_m).max(0.0) / direction.z;
            return (direction.z > 0.0 && range_m <= MAX_RANGE_M)
                .then_some(range_m * direction)
                .ok_or(NoPosition::NearHorizon);
        };
        let clearance_m = |range_m: f64| {
            let elevation_m =
                terrain.elevation_m(self.pose.place.moved(range_m * direction.truncate()));
            Ok(altitude_m + raise_m
                - range_m * direction.z
                - elevation_m.ok_or(NoPosition::OffTerrain)?)
        };
        // Steps of a quarter of the clearance cannot pass through a slope of under 70°.
        let (mut above, mut below) = (0.0, 0.0);
        while let clear_m @ 0.0.. = clearance_m(below)? {
            (above, below) = (below, below + (clear_m / 4.0).max(0.5));
            if below > MAX_RANGE_M {
                return Err(NoPosition::NearHorizon);
            }
        }
        while below - above > 0.001 {
            let middle = f64::midpoint(above, below);
            *(if clearance_m(middle)? >= 0.0 { &mut above } else { &mut below }) = middle;
        }
        Ok(below * direction)
    }
}
