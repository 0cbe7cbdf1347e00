//! Which ground was searched, which was seen too coarsely, and which was not seen at all.

use geo::{
    Area, BooleanOps, BoundingRect, ConvexHull, Coord, Distance, Euclidean, MultiPolygon, Polygon,
    Simplify,
};
use serde::Serialize;

use super::chance_map::{BAND_TOPS, ChanceMap, SearchedPatch};
use crate::geo::{Footprint, LatLon, LineIndex, Plane, Polygons, SearchArea};

/// Without an area, the ground between two missions is a gap unless they are further apart than this.
const ONE_SEARCH_M: f64 = 1000.0;
/// Smaller pieces are slivers from rounding.
const LEAST_AREA_M2: f64 = 1.0;
/// Stored corners are rounded to a centimetre, so a smaller bend in an edge means nothing.
const STRAIGHT_WITHIN_M: f64 = 0.02;

#[derive(Default, Serialize)]
pub struct Coverage {
    pub searched: Region,
    /// In view, but with people too small to find.
    pub coarse: Region,
    /// In no frame, inside the search areas. Without any, inside the outline round the flights.
    pub gaps: Region,
}

#[derive(Default, Serialize)]
pub struct Region {
    pub area_m2: f64,
    pub polygons: Polygons,
}

/// How well one area was searched.
#[derive(Serialize)]
pub struct AreaCoverage {
    pub name: String,
    pub area_ha: f64,
    pub searched_ha: f64,
    /// This includes the ground that was seen too coarsely.
    pub unsearched_ha: f64,
    /// This is the chance that a person lying in the open, anywhere in the area, raised an alert.
    pub pod: f64,
    pub cover_factor: Option<f64>,
    pub pod_with_cover: Option<f64>,
    #[serde(skip)]
    pub polygons: Polygons,
}

/// Searched ground whose probability of detection is above `low` and at most `high`.
#[derive(Serialize)]
pub struct ChanceBand {
    pub low: f64,
    pub high: f64,
    pub polygons: Polygons,
}

/// The flights' footprints on one flat map.
pub struct CoverageMap {
    pub plane: Plane,
    seen: Vec<MultiPolygon>,
    pub searched: MultiPolygon,
    searched_rings: LineIndex<Coord>,
    pub chances: ChanceMap,
}

impl CoverageMap {
    /// One flight's gap counts as searched where another flight searched it.
    pub fn of(flights: &[Vec<&Footprint>], areas: &[SearchArea]) -> Self {
        let places = flights.iter().flatten().flat_map(|footprint| footprint.seen.iter().copied());
        let origin = places.chain(areas.iter().flat_map(SearchArea::places)).next();
        let plane = Plane { origin: origin.unwrap_or(LatLon { lat: 0.0, lon: 0.0 }) };
        let in_view = |footprint: &Footprint, outline: &[LatLon]| {
            let whole = MultiPolygon::from(plane.outline(outline));
            let hidden: Vec<Polygon> =
                footprint.hidden.iter().map(|part| plane.outline(part)).collect();
            if hidden.is_empty() { whole } else { whole.difference(&geo::unary_union(&hidden)) }
        };
        let seen = |flight: &Vec<&Footprint>| {
            union(
                &flight
                    .iter()
                    .map(|footprint| in_view(footprint, &footprint.seen))
                    .collect::<Vec<_>>(),
            )
        };
        let searched = |footprint: &&Footprint| SearchedPatch {
            shape: in_view(footprint, &footprint.searched),
            from: footprint.sightlines.map(|lines| (plane.point(lines.camera), lines)),
        };
        let patches: Vec<SearchedPatch> = flights.iter().flatten().map(searched).collect();
        let chances = ChanceMap::of(&patches);
        let searched = union(&patches.into_iter().map(|patch| patch.shape).collect::<Vec<_>>());
        let rings = searched
            .iter()
            .flat_map(|polygon| [polygon.exterior()].into_iter().chain(polygon.interiors()));
        CoverageMap {
            plane,
            seen: flights.iter().map(seen).collect(),
            searched_rings: LineIndex::of(rings.map(|ring| ring.0.clone()), |point| point),
            searched,
            chances,
        }
    }

    pub fn unsearched_in(&self, shape: &MultiPolygon) -> MultiPolygon {
        shape.difference(&self.searched_near(shape))
    }

    /// This stands in for `searched` within the shape's bounds, so that a small area costs little
    /// however much was flown. Each ring is a polygon, which the even-odd rule makes a hole again.
    fn searched_near(&self, shape: &MultiPolygon) -> MultiPolygon {
        let rings = shape.bounding_rect().map(|bounds| self.searched_rings.near(bounds));
        rings.into_iter().flatten().map(|ring| Polygon::new(ring.into(), Vec::new())).collect()
    }

    /// Gives the outline round each group of flights that are near each other.
    fn outlines(&self) -> Vec<MultiPolygon> {
        let mut hulls: Vec<Polygon> = Vec::new();
        for mut hull in
            self.seen.iter().filter(|seen| !seen.0.is_empty()).map(ConvexHull::convex_hull)
        {
            while let Some(near) =
                hulls.iter().position(|other| Euclidean.distance(other, &hull) <= ONE_SEARCH_M)
            {
                hull = MultiPolygon(vec![hulls.swap_remove(near), hull]).convex_hull();
            }
            hulls.push(hull);
        }
        hulls.into_iter().map(MultiPolygon::from).collect()
    }

    pub fn coverage(&self, areas: &[SearchArea]) -> Coverage {
        let shapes = || areas.iter().map(|area| self.plane.shape(&area.polygons)).collect();
        let (seen, wanted) =
            (union(&self.seen), union(&if areas.is_empty() { self.outlines() } else { shapes() }));
        let [searched, coarse, gaps] =
            [self.searched.clone(), seen.difference(&self.searched), wanted.difference(&seen)]
                .map(|shape| Region::of(shape, self.plane));
        Coverage { searched, coarse, gaps }
    }

    /// Without any areas, the outline round the flights stands in for one.
    pub fn by_area(&self, areas: &[SearchArea]) -> Vec<AreaCoverage> {
        let outline = || {
            let polygons = self.plane.polygons(&union(&self.outlines()));
            (!polygons.is_empty()).then(|| SearchArea {
                name: "The outline round the flights".into(),
                polygons,
                cover_factor: None,
            })
        };
        let outline = areas.is_empty().then(outline).flatten();
        let measure = |area: &SearchArea| {
            let shape = self.plane.shape(&area.polygons);
            let share = shape.intersection(&self.searched_near(&shape)).unsigned_area()
                / shape.unsigned_area().max(1.0);
            // The flights' map would stretch an area that is far from them.
            let local_plane = area.places().next().map_or(self.plane, |origin| Plane { origin });
            let whole_m2 = local_plane.shape(&area.polygons).unsigned_area();
            let [area_m2, searched_m2] = [whole_m2, share * whole_m2].map(f64::round);
            // The map's cells must not credit more ground than was searched.
            let pod = self.chances.mean_over(&shape).min(share);
            let rounded = |chance: f64| (1e3 * chance).floor() / 1e3;
            AreaCoverage {
                name: area.name.clone(),
                area_ha: area_m2 / 1e4,
                searched_ha: searched_m2 / 1e4,
                unsearched_ha: (area_m2 - searched_m2).max(0.0) / 1e4,
                pod: rounded(pod),
                cover_factor: area.cover_factor,
                pod_with_cover: area.cover_factor.map(|factor| rounded(factor * pod)),
                polygons: area.polygons.clone(),
            }
        };
        areas.iter().chain(&outline).map(measure).collect()
    }

    pub fn bands(&self) -> Vec<ChanceBand> {
        let band = |(low, high)| {
            let shape = self.chances.between(low, high).simplify(STRAIGHT_WITHIN_M);
            ChanceBand { low, high, polygons: self.plane.polygons(&shape) }
        };
        [0.0].into_iter().chain(BAND_TOPS).zip(BAND_TOPS).map(band).collect()
    }
}

impl AreaCoverage {
    pub fn in_words(&self) -> String {
        let with_cover = self.cover_factor.zip(self.pod_with_cover).map(|(factor, pod)| {
            format!(", or {:.0}% with the team's cover factor of {factor}", 100.0 * pod)
        });
        format!(
            "{}: {:.2} of {:.2} ha searched. Probability of detection {:.0}% for a person in the open{}.",
            self.name,
            self.searched_ha,
            self.area_ha,
            100.0 * self.pod,
            with_cover.unwrap_or_default()
        )
    }
}

/// Two at a time, straightening as it goes. In a hover or a straight lane, hundreds of edges nearly
/// coincide, and cutting them all against each other at once takes minutes and gigabytes.
pub fn union(shapes: &[MultiPolygon]) -> MultiPolygon {
    match shapes {
        [] => MultiPolygon::empty(),
        [shape] => shape.simplify(STRAIGHT_WITHIN_M),
        _ => {
            let (earlier, later) = shapes.split_at(shapes.len() / 2);
            union(earlier).union(&union(later)).simplify(STRAIGHT_WITHIN_M)
        }
    }
}

impl Region {
    fn of(mut shape: MultiPolygon, plane: Plane) -> Self {
        shape.0.retain(|polygon| polygon.unsigned_area() >= LEAST_AREA_M2);
        Region { area_m2: shape.unsigned_area().round().abs(), polygons: plane.polygons(&shape) }
    }

    pub fn hectares(&self) -> f64 {
        self.area_m2 / 1e4
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;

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
            ..Footprint::default()
        }
    }

    fn areas_m2(flights: &[Vec<&Footprint>]) -> [f64; 3] {
        let Coverage { searched, coarse, gaps } = CoverageMap::of(flights, &[]).coverage(&[]);
        [searched.area_m2, coarse.area_m2, gaps.area_m2]
    }

    #[test]
    fn overlap_counts_once_and_a_second_flight_closes_a_gap_even_on_the_date_line() {
        let (lanes, between) =
            ([lane(0.0, 100.0), lane(30.0, 100.0), lane(90.0, 75.0)], lane(60.0, 100.0));
        assert_eq!(areas_m2(&[lanes.iter().collect()]), [10_000.0, 1_000.0, 2_000.0]);
        assert_eq!(areas_m2(&[lanes.iter().collect(), vec![&between]]), [12_250.0, 750.0, 0.0]);
        assert_eq!(areas_m2(&[Vec::new()]), [0.0; 3]);
        // The ground between two missions is a gap, unless they are different searches.
        assert_eq!(areas_m2(&[vec![&lanes[0]], vec![&between]])[2], 2000.0);
        assert_eq!(areas_m2(&[vec![&lanes[0]], vec![&lane(5000.0, 100.0)]])[2], 0.0);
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
            let Coverage { searched, coarse, gaps } =
                CoverageMap::of(&[footprints.iter().collect()], &[]).coverage(&[]);
            let expected_m2 = 100.0 * (40.0 + 3000.0 * step_m);
            assert!((searched.area_m2 / expected_m2 - 1.0).abs() < 0.002, "{}", searched.area_m2);
            assert_eq!([coarse.area_m2, gaps.area_m2], [0.0; 2]);
            let points = searched.polygons.iter().flatten().flatten().count();
            assert!(points < 30, "{points}");
        }
    }
}
