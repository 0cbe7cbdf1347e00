//! Elevation models: the height of the ground at any place that they cover.

use glam::{DVec2, dvec2};

use super::{Georeference, LatLon};

pub struct Grid {
    pub columns: usize,
    /// Row by row. NaN marks a void.
    pub elevations_m: Vec<f32>,
    pub georeference: Georeference,
}

/// Where grids overlap, the finest counts.
pub struct Terrain(Vec<Grid>);

impl Terrain {
    pub fn new(mut grids: Vec<Grid>) -> Self {
        grids.sort_by(|a, b| a.georeference.spacing_m.total_cmp(&b.georeference.spacing_m));
        Terrain(grids)
    }

    pub fn elevation_m(&self, place: LatLon) -> Option<f64> {
        self.0.iter().find_map(|grid| grid.elevation_m(place))
    }

    /// Coarse models smooth over more; 30 m SRTM is good to about 7 m against its neighbourhood.
    pub fn error_m(&self, place: LatLon) -> f64 {
        self.spacing_m(place).map_or(0.0, |spacing_m| 1.0 + spacing_m / 5.0)
    }

    pub fn spacing_m(&self, place: LatLon) -> Option<f64> {
        let grid = self.0.iter().find(|grid| grid.elevation_m(place).is_some())?;
        Some(grid.georeference.spacing_m)
    }
}

impl Grid {
    /// Bilinear, and level over the outer half of the edge cells, so that neighbouring grids meet.
    fn elevation_m(&self, place: LatLon) -> Option<f64> {
        let last =
            dvec2(self.columns as f64, (self.elevations_m.len() / self.columns) as f64) - 1.0;
        let wanted = self.georeference.sample_at(place)?;
        let at = wanted.max(DVec2::ZERO).min(last);
        let (low, high, share) = (at.floor(), at.ceil(), at.fract());
        let sample =
            |x: f64, y: f64| f64::from(self.elevations_m[y as usize * self.columns + x as usize]);
        let along = |y: f64| sample(low.x, y) * (1.0 - share.x) + sample(high.x, y) * share.x;
        let elevation_m = along(low.y) * (1.0 - share.y) + along(high.y) * share.y;
        (at.abs_diff_eq(wanted, 0.5) && elevation_m.is_finite()).then_some(elevation_m)
    }
}
