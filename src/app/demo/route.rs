//! Where the aircraft is: a moment over the launch point, and then two lanes.

use glam::{DVec2, dvec2};

use crate::geo::LatLon;

const SPEED_M_PER_S: f64 = 5.0;
const HOVER_S: f64 = 3.0;
/// North and east of the launch point.
const CORNERS_M: [DVec2; 4] = [DVec2::ZERO, dvec2(85.0, 0.0), dvec2(85.0, 20.0), dvec2(35.0, 20.0)];

#[derive(Clone, Copy)]
pub struct Route {
    /// On the clock of `uptime_s`.
    pub start_s: f64,
}

impl Route {
    pub const LAUNCH: LatLon = LatLon { lat: 46.55, lon: 7.98 };
    pub const HEIGHT_M: f64 = 35.0;

    pub fn spot_m(self, now_s: f64) -> DVec2 {
        let mut left_m = SPEED_M_PER_S * (now_s - self.start_s - HOVER_S).max(0.0);
        CORNERS_M.into_iter().fold(DVec2::ZERO, |spot, corner| {
            let moved = spot.move_towards(corner, left_m);
            left_m = (left_m - spot.distance(corner)).max(0.0);
            moved
        })
    }

    pub fn end_s(self) -> f64 {
        let length_m: f64 = CORNERS_M.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
        self.start_s + HOVER_S + length_m / SPEED_M_PER_S
    }
}
