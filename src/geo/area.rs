//! The ground that a team was given to search, and the flat map on which shapes are worked with.

use std::collections::{HashMap, HashSet};

use geo::orient::{Direction, Orient};
use geo::{Coord, LineString, MultiPolygon, Polygon};
use glam::dvec2;
use serde::{Deserialize, Serialize};

use super::LatLon;

/// Each polygon is closed rings: its outline, and then its holes.
pub type Polygons = Vec<Vec<Vec<LatLon>>>;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SearchArea {
    pub name: String,
    pub polygons: Polygons,
    /// The team thinks that this share of people would be in the open enough to be seen from above.
    pub cover_factor: Option<f64>,
}

/// A place that the team has named, such as where the person was last seen.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Marker {
    pub name: String,
    #[serde(flatten)]
    pub place: LatLon,
}

impl SearchArea {
    /// Gives each that has the name of an earlier one a number after it.
    pub fn tell_namesakes_apart(areas: &mut [SearchArea]) {
        let (mut taken, mut numbers) = (HashSet::new(), HashMap::new());
        for area in areas {
            let name = area.name.clone();
            while !taken.insert(area.name.clone()) {
                let number =
                    numbers.entry(name.clone()).and_modify(|number| *number += 1).or_insert(2);
                area.name = format!("{name} ({number})");
            }
        }
    }

    pub fn places(&self) -> impl Iterator<Item = LatLon> + Clone {
        self.polygons.iter().flatten().flatten().copied()
    }
}

/// Its x is metres east of the origin and its y metres north, so the date line is nothing special.
#[derive(Clone, Copy)]
pub struct Plane {
    pub origin: LatLon,
}

impl Plane {
    pub fn point(self, place: LatLon) -> Coord {
        let offset_m = self.origin.offset_to(place);
        Coord { x: offset_m.y, y: offset_m.x }
    }

    pub fn place(self, point: Coord) -> LatLon {
        self.origin.moved(dvec2(point.y, point.x)).rounded()
    }

    fn ring(self, places: &[LatLon]) -> LineString {
        places.iter().map(|&place| self.point(place)).collect()
    }

    pub fn outline(self, places: &[LatLon]) -> Polygon {
        Polygon::new(self.ring(places), Vec::new()).orient(Direction::Default)
    }

    pub fn shape(self, polygons: &Polygons) -> MultiPolygon {
        let polygon = |rings: &Vec<Vec<LatLon>>| {
            let (outline, holes) = rings.split_first()?;
            Some(Polygon::new(
                self.ring(outline),
                holes.iter().map(|hole| self.ring(hole)).collect(),
            ))
        };
        polygons.iter().filter_map(polygon).collect::<MultiPolygon>().orient(Direction::Default)
    }

    /// Outlines run anticlockwise.
    pub fn polygons(self, shape: &MultiPolygon) -> Polygons {
        let ring = |ring: &LineString| ring.coords().map(|&point| self.place(point)).collect();
        let rings = |polygon: &Polygon| {
            [polygon.exterior()].into_iter().chain(polygon.interiors()).map(ring).collect()
        };
        shape.orient(Direction::Default).iter().map(rings).collect()
    }
}
