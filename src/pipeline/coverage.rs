//! Which ground was searched, which was seen too coarsely, and which was not seen at all.

use geo::orient::{Direction, Orient};
use geo::{Area, BooleanOps, ConvexHull, Coord, LineString, MultiPolygon, Polygon, Simplify};
use glam::dvec2;
use serde::Serialize;

use crate::geo::{Footprint, LatLon};

/// Smaller pieces are slivers from rounding.
const LEAST_AREA_M2: f64 = 1.0;
/// Stored corners are rounded to a centimetre, so a smaller bend in an edge means nothing.
const STRAIGHT_WITHIN_M: f64 = 0.02;

#[derive(Default, Serialize)]
pub struct Coverage {
    pub searched: GroundRegion,
    /// In view, but with people too small to find.
    pub coarse: GroundRegion,
    /// In no frame, inside the outline round one flight's footprints.
    pub gaps: GroundRegion,
}

#[derive(Default, Serialize)]
pub struct GroundRegion {
    pub area_m2: f64,
    /// Each is closed rings: its outline, anticlockwise, and then its holes.
    pub polygons: Vec<Vec<Vec<LatLon>>>,
}

impl Coverage {
    /// One flight's gap counts as searched where another flight searched it.
    pub fn of(flights: &[Vec<&Footprint>]) -> Self {
        let Some(&origin) = flights.iter().flatten().find_map(|footprint| footprint.seen.first())
        else {
            return Coverage::default();
        };
        let shape = |outline: &[LatLon]| {
            let ring = outline
                .iter()
                .map(|&place| origin.offset_to(place))
                .map(|offset_m| Coord { x: offset_m.y, y: offset_m.x });
            MultiPolygon::from(Polygon::new(ring.collect(), Vec::new()).orient(Direction::Default))
        };
        let by_flight = |part: fn(&Footprint) -> &[LatLon]| -> Vec<MultiPolygon> {
            let shapes = |flight: &[&Footprint]| -> Vec<_> {
                flight.iter().map(|footprint| shape(part(footprint))).collect()
            };
            flights.iter().map(|flight| union(&shapes(flight))).collect()
        };
        let seen = by_flight(|footprint| &footprint.seen);
        let outlines: Vec<_> = seen.iter().map(|seen| seen.convex_hull().into()).collect();
        let (seen, searched) = (union(&seen), union(&by_flight(|footprint| &footprint.searched)));
        let [coarse, gaps] = [seen.difference(&searched), union(&outlines).difference(&seen)]
            .map(|shape| GroundRegion::of(shape, origin));
        Coverage { searched: GroundRegion::of(searched, origin), coarse, gaps }
    }
}

/// Two at a time, straightening as it goes. In a hover or a straight lane, hundreds of edges nearly
/// coincide, and cutting them all against each other at once takes minutes and gigabytes.
fn union(shapes: &[MultiPolygon]) -> MultiPolygon {
    match shapes {
        [] => MultiPolygon::empty(),
        [shape] => shape.simplify(STRAIGHT_WITHIN_M),
        _ => {
            let (earlier, later) = shapes.split_at(shapes.len() / 2);
            union(earlier).union(&union(later)).simplify(STRAIGHT_WITHIN_M)
        }
    }
}

impl GroundRegion {
    fn of(mut shape: MultiPolygon, origin: LatLon) -> Self {
        shape.0.retain(|polygon| polygon.unsigned_area() >= LEAST_AREA_M2);
        let ring = |ring: &LineString| {
            ring.coords().map(|point| origin.moved(dvec2(point.y, point.x)).rounded()).collect()
        };
        let rings = |polygon: &Polygon| {
            [polygon.exterior()].into_iter().chain(polygon.interiors()).map(ring).collect()
        };
        GroundRegion {
            area_m2: shape.unsigned_area().round().abs(),
            polygons: shape.orient(Direction::Default).iter().map(rings).collect(),
        }
    }

    pub fn hectares(&self) -> f64 {
        self.area_m2 / 1e4
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// 100 m from south to north, of which `searched_m` are fine enough, and 40 m wide.
    fn lane(west_m: f64, searched_m: f64) -> Footprint {
        let corners = |north_m: f64| [[0.0, 0.0], [north_m, 0.0], [north_m, 40.0], [0.0, 40.0]];
        let place = |[north_m, east_m]: [f64; 2]| {
            LatLon { lat: -16.8, lon: 179.9995 }.moved(dvec2(north_m, west_m + east_m))
        };
        Footprint {
            seen: corners(100.0).map(place).to_vec(),
            searched: corners(searched_m).map(place).to_vec(),
            corners: None,
        }
    }

    fn areas_m2(flights: &[Vec<&Footprint>]) -> [f64; 3] {
        let Coverage { searched, coarse, gaps } = Coverage::of(flights);
        [searched.area_m2, coarse.area_m2, gaps.area_m2]
    }

    #[test]
    fn overlap_counts_once_and_a_second_flight_closes_a_gap_even_on_the_date_line() {
        let (lanes, between) =
            ([lane(0.0, 100.0), lane(30.0, 100.0), lane(90.0, 75.0)], lane(60.0, 100.0));
        assert_eq!(areas_m2(&[lanes.iter().collect()]), [10_000.0, 1_000.0, 2_000.0]);
        assert_eq!(areas_m2(&[lanes.iter().collect(), vec![&between]]), [12_250.0, 750.0, 0.0]);
        assert_eq!(areas_m2(&[Vec::new()]), [0.0; 3]);
    }

    #[test]
    fn a_long_straight_lane_or_a_hover_stays_one_simple_shape() {
        let mut random = fastrand::Rng::with_seed(4);
        for (step_m, drift_m) in [(2.0, 0.0), (0.0, 0.01)] {
            let footprint = |frame: u32| {
                let by_m = dvec2(random.f64() * drift_m, random.f64() * drift_m);
                let mut footprint = lane(step_m * f64::from(frame), 100.0);
                footprint.seen.iter_mut().for_each(|place| *place = place.moved(by_m).rounded());
                Footprint { searched: footprint.seen.clone(), ..footprint }
            };
            let footprints: Vec<_> = (0..=3000).map(footprint).collect();
            let Coverage { searched, coarse, gaps } = Coverage::of(&[footprints.iter().collect()]);
            let expected_m2 = 100.0 * (40.0 + 3000.0 * step_m);
            assert!((searched.area_m2 / expected_m2 - 1.0).abs() < 0.002, "{}", searched.area_m2);
            assert_eq!([coarse.area_m2, gaps.area_m2], [0.0; 2]);
            let points = searched.polygons.iter().flatten().flatten().count();
            assert!(points < 30, "{points}");
        }
    }
}
