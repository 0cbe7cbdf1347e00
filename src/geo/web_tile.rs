//! The square tiles of Web Mercator, in which base maps come and the page draws.

use std::f64::consts::TAU;

use glam::{DVec2, dvec2};

use super::LatLon;

const EQUATOR_M: f64 = 40_075_017.0;

/// Rows count from the north.
#[derive(Clone, Copy)]
pub struct WebTile {
    pub zoom: u8,
    pub column: u32,
    pub row: u32,
}

impl WebTile {
    pub const SIDE_PX: u32 = 256;
    pub const MOST_ZOOM: u8 = 24;

    pub fn holding(place: LatLon, zoom: u8) -> Self {
        let share = dvec2(place.lon / 360.0, -place.lat.to_radians().tan().asinh() / TAU) + 0.5;
        let count = 2_f64.powi(zoom.into());
        let [column, row] =
            (share * count).min(DVec2::splat(count - 1.0)).to_array().map(|at| at as u32);
        WebTile { zoom, column, row }
    }

    /// The pixel counts from the tile's top left corner, and may lie outside the tile.
    pub fn place(self, pixel: DVec2) -> LatLon {
        let corner = dvec2(self.column.into(), self.row.into());
        let share =
            (corner + pixel / f64::from(Self::SIDE_PX)) / 2_f64.powi(self.zoom.into()) - 0.5;
        LatLon { lat: (-TAU * share.y).sinh().atan().to_degrees(), lon: 360.0 * share.x }
    }

    pub fn m_per_px(self) -> f64 {
        let across_m = EQUATOR_M * self.place(DVec2::ZERO).lat.to_radians().cos();
        across_m / f64::from(Self::SIDE_PX) / 2_f64.powi(self.zoom.into())
    }
}
