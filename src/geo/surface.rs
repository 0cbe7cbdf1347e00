//! Decides how high the camera was, from the heights recorded and what is known of the ground.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Heights, LatLon, NoPosition, Pose, Terrain};

/// Any lower, and level ground is either useless or untrue.
const LEAST_HEIGHT_M: f64 = 5.0;
/// Drones' altitudes mix the geoid, the ellipsoid and the day's air pressure.
const ALTITUDE_ERROR_M: f64 = 30.0;
const BAROMETER_ERROR_M: f64 = 3.0;
/// The usual legal ceiling.
const CEILING_M: f64 = 120.0;
const TALLEST_TREES_M: f64 = 40.0;

/// What the user has said about the ground.
#[derive(Clone, Default)]
pub struct Surface {
    pub terrain: Option<Arc<Terrain>>,
    pub launch: Option<LatLon>,
    /// Overrides every recorded height.
    pub height_m: Option<f64>,
}

/// Their order is part of the radio format, so a new one goes last.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum HeightSource {
    Setting,
    AboveGround,
    AboveLaunch,
    AboveSea,
    PictureMotion,
    Assumed,
}

/// Missions hold it as JSON, so the names here must stay.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Height {
    /// Above the ground straight below.
    pub above_ground_m: f64,
    pub error_m: f64,
    pub source: HeightSource,
    /// In the elevation model's datum, if one is in use here.
    pub altitude_m: Option<f64>,
}

impl HeightSource {
    pub fn describe(self) -> &'static str {
        match self {
            HeightSource::Setting => "the height that was set",
            HeightSource::AboveGround => "the recorded height above ground",
            HeightSource::AboveLaunch => "the height above the launch point",
            HeightSource::AboveSea => "the altitude above sea level",
            HeightSource::PictureMotion => "a height measured from the pictures' motion",
            HeightSource::Assumed => "an assumed height of up to 120 m",
        }
    }
}

impl Height {
    /// Whether it follows the ground below, and not some other level.
    pub fn is_trusted(&self) -> bool {
        match self.source {
            HeightSource::Setting => true,
            HeightSource::AboveGround => {
                let usual = Height::over_level_ground(self.above_ground_m, self.source);
                self.altitude_m.is_some() || self.error_m <= usual.error_m
            }
            HeightSource::AboveLaunch => self.altitude_m.is_some(),
            _ => false,
        }
    }

    /// For ground taken as level, which it seldom quite is.
    pub fn over_level_ground(above_ground_m: f64, source: HeightSource) -> Self {
        let error_m = match source {
            HeightSource::Setting | HeightSource::AboveGround => {
                BAROMETER_ERROR_M + 0.1 * above_ground_m
            }
            HeightSource::Assumed => above_ground_m,
            _ => BAROMETER_ERROR_M + 0.25 * above_ground_m,
        };
        Height { above_ground_m, error_m, source, altitude_m: None }
    }
}

impl Surface {
    pub fn height(&self, pose: &Pose) -> Result<Height, NoPosition> {
        let heights = pose.heights;
        let set = self.height_m.map(|height_m| (height_m, HeightSource::Setting));
        let sensed = heights.above_ground_m.map(|height_m| (height_m, HeightSource::AboveGround));
        if let Some(height) = self.over_terrain(pose, set, sensed) {
            return if height.above_ground_m >= 1.0 {
                Ok(height)
            } else {
                Err(NoPosition::BelowTerrain)
            };
        }
        if let Some(height) = under_treetops(heights).filter(|_| set.is_none()) {
            return Ok(height);
        }
        let above_launch =
            heights.above_launch_m.map(|height_m| (height_m, HeightSource::AboveLaunch));
        let (height_m, source) =
            set.or(sensed).or(above_launch).unwrap_or((CEILING_M / 2.0, HeightSource::Assumed));
        if height_m < LEAST_HEIGHT_M && source == HeightSource::AboveLaunch || height_m < 1.0 {
            return Err(NoPosition::TooLow(height_m));
        }
        Ok(Height::over_level_ground(height_m, source))
    }

    /// The launch point comes before sea level because its height involves no datum.
    fn over_terrain(
        &self,
        pose: &Pose,
        set: Option<(f64, HeightSource)>,
        sensed: Option<(f64, HeightSource)>,
    ) -> Option<Height> {
        let terrain = self.terrain.as_ref()?;
        let below_m = terrain.elevation_m(pose.place)?;
        let from_below = |(height_m, source): (f64, HeightSource)| (below_m + height_m, source);
        let from_launch = || {
            let launch_m = terrain.elevation_m(self.launch.or(pose.launch)?)?;
            Some((launch_m + pose.heights.above_launch_m?, HeightSource::AboveLaunch))
        };
        // Its datum may be far out, so it is used only if there is no other height and it could be right.
        let above_sea_m = (pose.heights.above_sea_m).filter(|&height_m| {
            pose.heights.above_launch_m.is_none() && height_m >= below_m + LEAST_HEIGHT_M
        });
        let from_sea = above_sea_m.map(|altitude_m| (altitude_m, HeightSource::AboveSea));
        let (altitude_m, source) =
            set.map(from_below).or_else(from_launch).or(sensed.map(from_below)).or(from_sea)?;
        let height_error_m =
            if source == HeightSource::AboveSea { ALTITUDE_ERROR_M } else { BAROMETER_ERROR_M };
        let error_m = height_error_m.hypot(terrain.error_m(pose.place));
        Some(Height {
            above_ground_m: altitude_m - below_m,
            error_m,
            source,
            altitude_m: Some(altitude_m),
        })
    }
}

/// A rangefinder that reads less than the height above launch is over either rising ground or
/// trees. The height is then put half way, with an error that reaches both.
fn under_treetops(heights: Heights) -> Option<Height> {
    let range_m = heights.above_ground_m.filter(|_| heights.is_by_rangefinder)?;
    let doubt_m = (heights.above_launch_m? - range_m).min(TALLEST_TREES_M);
    let height = Height::over_level_ground(range_m + doubt_m / 2.0, HeightSource::AboveGround);
    (doubt_m > BAROMETER_ERROR_M)
        .then_some(Height { error_m: height.error_m + doubt_m / 2.0, ..height })
}
