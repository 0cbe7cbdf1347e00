//! Keeps the crew off the radio. What is held back is still stored.

use crate::domain::Sighting;
use crate::geo::Pose;

/// Further away, the launch point's level says nothing about the ground: there may be a valley below.
const LAUNCH_LEVEL_HOLDS_M: f64 = 150.0;

#[derive(Clone, Copy)]
pub struct Hold {
    pub below_m: f64,
    pub launch_radius_m: f64,
}

impl Default for Hold {
    fn default() -> Self {
        Hold { below_m: 10.0, launch_radius_m: 30.0 }
    }
}

impl Hold {
    /// `over_terrain_m` is by an elevation model.
    pub fn is_low(&self, pose: &Pose, over_terrain_m: Option<f64>) -> bool {
        let is_near =
            pose.launch.is_none_or(|launch| launch.distance_m(pose.place) < LAUNCH_LEVEL_HOLDS_M);
        let over_launch_m = pose.heights.above_launch_m.filter(|_| is_near);
        pose.heights
            .above_ground_m
            .or(over_terrain_m)
            .or(over_launch_m)
            .is_some_and(|height_m| height_m.abs() < self.below_m)
    }

    /// A vague pin is not held back: the person may be well outside the circle.
    pub fn is_at_launch(&self, pose: &Pose, sighting: &Sighting) -> bool {
        pose.launch.zip(sighting.position.as_ref().ok()).is_some_and(|(launch, own)| {
            launch.distance_m(own.place) < self.launch_radius_m
                && own.radius_m < 2.0 * self.launch_radius_m
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;
    use crate::geo::{Heights, LatLon};

    #[test]
    fn flying_down_a_valley_is_not_taken_for_landing() {
        let launch = LatLon { lat: 46.55, lon: 7.98 };
        let is_low = |away_m: f64, above_launch_m: f64, above_ground_m: Option<f64>| {
            let heights =
                Heights { above_launch_m: Some(above_launch_m), above_ground_m, above_sea_m: None };
            Hold::default().is_low(
                &Pose {
                    heights,
                    launch: Some(launch),
                    ..Pose::at(launch.moved(dvec2(away_m, 0.0)))
                },
                None,
            )
        };
        assert!(
            is_low(5.0, 3.0, None) && is_low(5.0, -1.0, None) && is_low(900.0, 200.0, Some(4.0))
        );
        assert!(!is_low(5.0, 11.0, None) && !is_low(900.0, 3.0, None));
        assert!(!is_low(100.0, -40.0, None) && !is_low(100.0, 3.0, Some(50.0)));
    }
}
