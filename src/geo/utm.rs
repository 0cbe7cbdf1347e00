//! The Universal Transverse Mercator grid, and the military references that are made from it.

use glam::DVec2;
use proj4rs::Proj;
use proj4rs::adaptors::transform_xy;

use super::LatLon;

/// I and O are left out, since they look like digits.
const LETTERS: &[u8; 24] = b"ABCDEFGHJKLMNPQRSTUVWXYZ";
const SQUARE_M: usize = 100_000;

pub struct UtmZone {
    number: usize,
    band: char,
    degrees: Proj,
    metres: Proj,
}

impl UtmZone {
    /// Gives `None` beyond 80° south and 84° north, where UTM ends.
    pub fn of(place: LatLon) -> Option<Self> {
        let LatLon { lat, lon } = Some(place).filter(|place| (-80.0..84.0).contains(&place.lat))?;
        let band = char::from(LETTERS[2 + (((lat + 80.0) / 8.0) as usize).min(19)]);
        let number = match (band, lon) {
            // South-west Norway and Svalbard each have zones of their own.
            ('V', 3.0..12.0) => 32,
            ('X', 0.0..42.0) => 31 + 2 * ((lon + 3.0) / 12.0) as usize,
            _ => 1 + ((lon + 180.0) / 6.0) as usize % 60,
        };
        let south = if lat < 0.0 { " +south" } else { "" };
        let utm = format!("+proj=utm +datum=WGS84 +zone={number}{south}");
        let [degrees, metres] =
            ["+proj=longlat +datum=WGS84", &utm].map(|name| Proj::from_proj_string(name).ok());
        Some(UtmZone { number, band, degrees: degrees?, metres: metres? })
    }

    /// Gives a name such as `15T`.
    pub fn name(&self) -> String {
        format!("{:02}{}", self.number, self.band)
    }

    /// Gives the easting and the northing.
    pub fn point_m(&self, LatLon { lat, lon }: LatLon) -> Option<DVec2> {
        let point_m = transform_xy(&self.degrees, &self.metres, lon.to_radians(), lat.to_radians());
        point_m.ok().map(DVec2::from)
    }

    pub fn place(&self, point_m: DVec2) -> Option<LatLon> {
        let (lon, lat) = transform_xy(&self.metres, &self.degrees, point_m.x, point_m.y).ok()?;
        LatLon::checked(lat.to_degrees(), lon.to_degrees())
    }
}

impl LatLon {
    /// It is to the metre, such as `15T 0576701 5188112`.
    pub fn utm(self) -> Option<String> {
        let zone = UtmZone::of(self)?;
        let [east_m, north_m] = zone.point_m(self)?.to_array().map(|length_m| length_m as usize);
        Some(format!("{} {east_m:07} {north_m:07}", zone.name()))
    }

    /// It is to the metre, and spaced for reading aloud, such as `15T WM 76701 88112`.
    pub fn mgrs(self) -> Option<String> {
        let zone = UtmZone::of(self)?;
        let [east_m, north_m] = zone.point_m(self)?.to_array().map(|length_m| length_m as usize);
        let column = (zone.number - 1) % 3 * 8 + (east_m / SQUARE_M).checked_sub(1)?;
        let row = (north_m / SQUARE_M + (zone.number - 1) % 2 * 5) % 20;
        let [column, row] = [*LETTERS.get(column)?, LETTERS[row]].map(char::from);
        let [east_m, north_m] = [east_m % SQUARE_M, north_m % SQUARE_M];
        Some(format!("{} {column}{row} {east_m:05} {north_m:05}", zone.name()))
    }
}
