//! The ground's height above the launch point, and the heights that stay clear of it.

use anyhow::{Context, Result};
use geo::{ConvexHull, Coord, LineString, MultiPolygon};
use glam::DVec2;

use super::pattern::TREETOPS_M;
use crate::geo::{LatLon, METRES_A_DEGREE, Plane, Terrain, for_each_run};
use crate::pipeline::union;

/// The ground is sampled this finely.
pub const STEP_M: f64 = 5.0;
/// The ground beside the aircraft is sampled on rings, at these shares of the clearance.
const RINGS: [f64; 4] = [0.4, 0.68, 0.88, 1.0];
const DIRECTIONS: u32 = 12;

pub struct Relief<'a> {
    terrain: &'a Terrain,
    plane: Plane,
    launch: LatLon,
    launch_m: f64,
}

fn not_covered(place: LatLon, what: &str) -> String {
    format!(
        "the elevation model does not cover {:.5}, {:.5}, {what}; give --terrain with one that does",
        place.lat, place.lon
    )
}

fn directions() -> impl Iterator<Item = DVec2> {
    let turn_rad = std::f64::consts::TAU / f64::from(DIRECTIONS);
    (0..DIRECTIONS).map(move |step| DVec2::from_angle(turn_rad * f64::from(step)))
}

impl<'a> Relief<'a> {
    pub fn new(terrain: &'a Terrain, plane: Plane, launch: LatLon) -> Result<Self> {
        let launch_m =
            terrain.elevation_m(launch).with_context(|| not_covered(launch, "the launch point"))?;
        Ok(Relief { terrain, plane, launch, launch_m })
    }

    fn rise_m(&self, place: LatLon) -> Option<f64> {
        Some(self.terrain.elevation_m(place)? - self.launch_m)
    }

    /// Gives the ground's height at the point, and the least height there that is `clearance_m`
    /// from the ground in every direction. Beside a cliff, that is far more than their sum.
    pub fn ground_and_clear_m(&self, point: Coord, clearance_m: f64) -> Result<[f64; 2]> {
        let place = self.plane.place(point);
        let ground_m =
            self.rise_m(place).with_context(|| not_covered(place, "which the route crosses"))?;
        let degrees = DVec2::new(1.0, 1.0 / place.lat.to_radians().cos()) / METRES_A_DEGREE;
        let over = |share: f64, direction: DVec2| {
            let step = direction * share * clearance_m * degrees;
            let beside = LatLon { lat: place.lat + step.x, lon: place.lon + step.y };
            Some(self.rise_m(beside)? + clearance_m * (1.0 - share * share).sqrt())
        };
        let around = directions().flat_map(|own| RINGS.map(|share| over(share, own))).flatten();
        Ok([ground_m, around.fold(ground_m + clearance_m, f64::max)])
    }

    /// Gives a height at which a level flight home, from anywhere on the route, clears the ground.
    pub fn return_height_m(&self, route: &[Coord]) -> Result<f64> {
        let (mut highest_m, mut gap) = (self.terrain.error_m(self.launch), None);
        self.for_each_place(&self.ways_home(route, 0.0), |place| {
            gap = gap.or(self.rise_m(place).is_none().then_some(place));
        });
        if let Some(place) = gap {
            anyhow::bail!(not_covered(place, "which a straight way home crosses"));
        }
        self.for_each_place(&self.ways_home(route, TREETOPS_M + STEP_M), |place| {
            let most_m = self.rise_m(place).map(|rise_m| rise_m + self.terrain.error_m(place));
            highest_m = highest_m.max(most_m.unwrap_or(0.0));
        });
        Ok(highest_m + TREETOPS_M)
    }

    /// Gives the ground within `margin_m` of any straight line from the route to the launch point.
    fn ways_home(&self, route: &[Coord], margin_m: f64) -> MultiPolygon {
        let home = self.plane.point(self.launch);
        let fan = |leg: &[Coord]| {
            let around = |corner: Coord| {
                directions().map(move |own| corner + Coord::from((own * margin_m).to_array()))
            };
            let corners: LineString = [home, leg[0], leg[1]].into_iter().flat_map(around).collect();
            MultiPolygon::from(corners.convex_hull())
        };
        union(&route.windows(2).map(fan).collect::<Vec<_>>())
    }

    fn for_each_place(&self, shape: &MultiPolygon, mut take: impl FnMut(LatLon)) {
        for_each_run(shape, STEP_M, |row, columns| {
            for column in columns {
                let middle = [column, row].map(|own| (own as f64 + 0.5) * STEP_M);
                take(self.plane.place(middle.into()));
            }
        });
    }
}
