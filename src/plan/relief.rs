//! The ground's height above the launch point, and the heights that stay clear of it.

use anyhow::{Context, Result, bail};
use geo::{ConvexHull, Coord, LineString};
use glam::DVec2;

use super::pattern::TREETOPS_M;
use crate::geo::{LatLon, METRES_A_DEGREE, Plane, Terrain, for_each_run};

/// The ground is sampled this finely.
pub const STEP_M: f64 = 5.0;
/// The ground beside the aircraft is sampled on rings, at these shares of the clearance.
/// Each comes with the ring inside it, since a cliff may begin anywhere between the two.
const RINGS: [[f64; 2]; 4] = [[0.0, 0.35], [0.35, 0.65], [0.65, 0.87], [0.87, 1.0]];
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
    pub fn surface_and_clear_m(&self, point: Coord, clearance_m: f64) -> Result<[f64; 2]> {
        let place = self.plane.place(point);
        let surface_m =
            self.rise_m(place).with_context(|| not_covered(place, "which the route crosses"))?;
        let degrees = DVec2::new(1.0, 1.0 / place.lat.to_radians().cos()) / METRES_A_DEGREE;
        let over = |[inner, outer]: [f64; 2], direction: DVec2| {
            let step = direction * outer * clearance_m * degrees;
            let beside = LatLon { lat: place.lat + step.x, lon: place.lon + step.y };
            Some(self.rise_m(beside)? + clearance_m * (1.0 - inner * inner).sqrt())
        };
        let around =
            directions().flat_map(|direction| RINGS.map(|ring| over(ring, direction))).flatten();
        Ok([surface_m, around.fold(surface_m + clearance_m, f64::max)])
    }

    /// Gives a height at which a level flight home, from anywhere on the route, clears the ground.
    pub fn return_height_m(&self, route: &[Coord]) -> Result<f64> {
        if let Some(gap) = self.ways_home(route, 0.0).find(|&place| self.rise_m(place).is_none()) {
            bail!(not_covered(gap, "which a straight way home crosses"));
        }
        let beside = self.ways_home(route, TREETOPS_M + STEP_M).chain([self.launch]);
        let tops_m =
            beside.filter_map(|place| Some(self.rise_m(place)? + self.terrain.error_m(place)));
        Ok(tops_m.fold(0.0, f64::max) + TREETOPS_M)
    }

    /// Samples the ground within `margin_m` of any straight line from the route to the launch point.
    ///
    /// The legs' fans are joined row by row. Their edges nearly coincide, so a union of polygons takes minutes.
    fn ways_home(&self, route: &[Coord], margin_m: f64) -> impl Iterator<Item = LatLon> {
        let (home, mut runs) = (self.plane.point(self.launch), Vec::new());
        let around = |corner: Coord| {
            directions()
                .map(move |direction| corner + Coord::from((direction * margin_m).to_array()))
        };
        for leg in route.windows(2) {
            let corners: LineString = [home, leg[0], leg[1]].into_iter().flat_map(around).collect();
            for_each_run(&corners.convex_hull().into(), STEP_M, |row, columns| {
                runs.push((row, columns))
            });
        }
        runs.sort_unstable_by_key(|(row, columns)| (*row, columns.start));
        runs.dedup_by(|(row, later), (earlier_row, earlier)| {
            let is_joined = row == earlier_row && later.start <= earlier.end;
            earlier.end = if is_joined { earlier.end.max(later.end) } else { earlier.end };
            is_joined
        });
        let cells =
            runs.into_iter().flat_map(|(row, columns)| columns.map(move |column| [column, row]));
        cells.map(|cell| self.plane.place(cell.map(|index| (index as f64 + 0.5) * STEP_M).into()))
    }
}
