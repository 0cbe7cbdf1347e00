//! Where the samples of a raster lie on the earth.

use glam::{DAffine2, DVec2, dvec2};
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::LatLon;

/// A place this far west of the first sample is just before it, and not a whole turn after.
const SLACK_DEG: f64 = 10.0;

pub struct Georeference {
    /// This leads from map coordinates to a column and row, which are whole at each sample.
    pub to_sample: DAffine2,
    /// This leads from WGS 84 to the map. Without it, map coordinates are longitude and latitude.
    pub projection: Option<[Proj; 2]>,
    pub spacing_m: f64,
}

impl Georeference {
    pub fn sample_at(&self, place: LatLon) -> Option<DVec2> {
        let on_map = match &self.projection {
            Some([wgs84, map]) => {
                transform_xy(wgs84, map, place.lon.to_radians(), place.lat.to_radians())
                    .ok()?
                    .into()
            }
            // A raster across the date line counts on past 180, and a world's may start at 0.
            None => {
                let first_lon = self.to_sample.inverse().translation.x - SLACK_DEG;
                dvec2(first_lon + (place.lon - first_lon).rem_euclid(360.0), place.lat)
            }
        };
        Some(self.to_sample.transform_point2(on_map))
    }

    pub fn place_of(&self, sample: DVec2) -> Option<LatLon> {
        let on_map = self.to_sample.inverse().transform_point2(sample);
        let [lon, lat] = match &self.projection {
            Some([wgs84, map]) => {
                <[f64; 2]>::from(transform_xy(map, wgs84, on_map.x, on_map.y).ok()?)
                    .map(f64::to_degrees)
            }
            None => on_map.to_array(),
        };
        LatLon::checked(lat, (lon + 540.0) % 360.0 - 180.0)
    }
}
