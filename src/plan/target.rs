//! The ground that a plan is for: areas, a strip along some lines, or a circle round a point.

use std::ops::RangeInclusive;

use anyhow::{Context, Result};
use geo::{Buffer, Coord, LineString, MultiLineString, MultiPolygon, Point, Simplify};

use crate::geo::{LatLon, Plane, SearchArea};

/// A walked track wobbles by this much, which is not worth a waypoint.
const WOBBLE_M: f64 = 1.0;

pub struct Target {
    pub areas: Vec<SearchArea>,
    /// The route keeps out of the holes in these.
    pub(super) with_holes: Vec<SearchArea>,
    pub(super) guide: Option<Guide>,
}

/// The lanes follow this, out to `within_m` on every side. A line of one place is a point.
pub struct Guide {
    pub lines: Vec<Vec<LatLon>>,
    pub within_m: f64,
}

impl Guide {
    pub const WITHIN_M: RangeInclusive<f64> = 5.0..=5000.0;
    const USUAL_BESIDE_LINE_M: f64 = 50.0;
    const USUAL_ROUND_POINT_M: f64 = 300.0;

    pub fn along(lines: Vec<Vec<LatLon>>, within_m: Option<f64>) -> Self {
        Guide { lines, within_m: within_m.unwrap_or(Self::USUAL_BESIDE_LINE_M) }
    }

    pub fn round(place: LatLon, within_m: Option<f64>) -> Self {
        Guide { lines: vec![vec![place]], within_m: within_m.unwrap_or(Self::USUAL_ROUND_POINT_M) }
    }

    pub(super) fn point(&self, plane: Plane) -> Option<Coord> {
        let mut places = self.lines.iter().flatten();
        places
            .next()
            .filter(|&first| places.all(|place| place == first))
            .map(|&place| plane.point(place))
    }

    pub(super) fn paths(&self, plane: Plane) -> MultiLineString {
        let path = |places: &Vec<LatLon>| {
            places.iter().map(|&place| plane.point(place)).collect::<LineString>()
        };
        self.lines.iter().map(path).collect::<MultiLineString>().simplify(WOBBLE_M)
    }

    pub(super) fn ground_within(&self, plane: Plane, reach_m: f64) -> MultiPolygon {
        self.point(plane)
            .map_or_else(|| self.paths(plane).buffer(reach_m), |point| Point(point).buffer(reach_m))
    }
}

impl Target {
    pub fn over(areas: Vec<SearchArea>) -> Self {
        Target { with_holes: areas.clone(), areas, guide: None }
    }

    /// `known` are the mission's areas, whose holes still count.
    pub fn near(guide: Guide, cover_factor: Option<f64>, known: Vec<SearchArea>) -> Result<Self> {
        let plane = Plane {
            origin: *guide.lines.iter().flatten().next().context("the line has no corners")?,
        };
        let polygons = plane.polygons(&guide.ground_within(plane, guide.within_m));
        let area =
            SearchArea { name: format!("within {} m", guide.within_m), polygons, cover_factor };
        Ok(Target { areas: vec![area], with_holes: known, guide: Some(guide) })
    }
}
