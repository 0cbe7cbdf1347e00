//! Places and boxes, in the whole numbers that go on the air.

use serde::{Deserialize, Serialize};

use crate::geo::LatLon;
use crate::imaging::BBox;

/// Latitude and longitude in units of 1e-7 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Point(i32, i32);

impl Point {
    pub fn of(place: LatLon) -> Self {
        Point((place.lat * 1e7).round() as i32, (place.lon * 1e7).round() as i32)
    }

    pub fn place(self) -> Option<LatLon> {
        LatLon::checked(f64::from(self.0) / 1e7, f64::from(self.1) / 1e7)
    }
}

pub fn pixels(bbox: BBox) -> [u16; 4] {
    <[f64; 4]>::from(bbox).map(|edge| edge.round() as u16)
}

pub fn bbox(edges_px: [u16; 4]) -> BBox {
    let [left, top, right, bottom] = edges_px.map(f64::from);
    BBox { left, top, right: right.max(left), bottom: bottom.max(top) }
}
