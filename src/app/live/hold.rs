//! Tells what happens at the launch point, where the crew stands, from the search itself.

use crate::domain::Sighting;
use crate::geo::Pose;

/// Further away, the launch point's level says nothing about the ground: there may be a valley below.
const AT_LAUNCH_M: f64 = 60.0;
/// A parked aircraft's barometer drifts by up to this.
const LANDED_M: f64 = 3.0;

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
    /// By this, an aircraft is low only if it is on the ground.
    pub const LANDED: Hold = Hold { below_m: LANDED_M, launch_radius_m: 0.0 };

    /// Says whether the aircraft is plainly taking off or landing at its launch point.
    ///
    /// Every height that is known must be low, since a rangefinder alone may be over treetops.
    /// `over_terrain_m` is by an elevation model.
    pub fn is_low(&self, pose: &Pose, over_terrain_m: Option<f64>) -> bool {
        let is_low = |height_m: f64| height_m.abs() < self.below_m;
        pose.launch.is_some_and(|launch| launch.distance_m(pose.place) < AT_LAUNCH_M)
            && pose.heights.above_launch_m.is_some_and(is_low)
            && [pose.heights.above_ground_m, over_terrain_m].into_iter().flatten().all(is_low)
    }

    /// A vague pin is not held back: the person may be well outside the circle.
    pub fn is_at_launch(&self, pose: &Pose, sighting: &Sighting) -> bool {
        pose.launch.zip(sighting.position.as_ref().ok()).is_some_and(|(launch, pin)| {
            launch.distance_m(pin.place) < self.launch_radius_m
                && pin.radius_m < 2.0 * self.launch_radius_m
        })
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

    use super::*;
    use crate::geo::{Heights, LatLon};

    #[test]
    fn a_valley_a_ridge_or_treetops_are_not_taken_for_landing() {
        let launch = LatLon { lat: 46.55, lon: 7.98 };
        let is_low = |away_m: f64, above_launch_m: f64, above_ground_m: Option<f64>| {
            let heights = Heights {
                above_launch_m: Some(above_launch_m),
                above_ground_m,
                ..Heights::default()
            };
            Hold::default().is_low(
                &Pose {
                    heights,
                    launch: Some(launch),
                    ..Pose::at(launch.moved(dvec2(away_m, 0.0)))
                },
                None,
            )
        };
        assert!(is_low(5.0, 3.0, None) && is_low(5.0, -1.0, None) && is_low(5.0, 3.0, Some(2.0)));
        assert!(!is_low(5.0, 11.0, None) && !is_low(900.0, 3.0, None));
        assert!(!is_low(100.0, -40.0, None) && !is_low(50.0, 3.0, Some(50.0)));
        assert!(
            !is_low(900.0, 200.0, Some(4.0))
                && !is_low(5.0, 35.0, Some(4.0))
                && !is_low(100.0, 3.0, None)
        );
    }
}
