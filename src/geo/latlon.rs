//! Places on the Earth.

use std::sync::LazyLock;

use geographiclib_rs::{DirectGeodesic, Geodesic, InverseGeodesic};
use glam::DVec2;
use serde::{Deserialize, Serialize};

/// This is near enough for the spacing of a grid, or the rounding of a written coordinate.
pub const METRES_A_DEGREE: f64 = 111_000.0;

static WGS84: LazyLock<Geodesic> = LazyLock::new(Geodesic::wgs84);

/// WGS 84 degrees.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct LatLon {
    pub lat: f64,
    pub lon: f64,
}

impl LatLon {
    /// `None` off the globe, and at 0,0, which is what a receiver without a fix reports.
    pub fn checked(lat: f64, lon: f64) -> Option<Self> {
        (lat.abs() <= 90.0 && lon.abs() <= 180.0 && (lat, lon) != (0.0, 0.0))
            .then_some(LatLon { lat, lon })
    }

    /// `offset_m` is north and east.
    pub fn moved(self, offset_m: DVec2) -> LatLon {
        if offset_m == DVec2::ZERO {
            return self;
        }
        let (lat, lon) =
            WGS84.direct(self.lat, self.lon, offset_m.to_angle().to_degrees(), offset_m.length());
        LatLon { lat, lon }
    }

    /// Metres north and east, the short way round.
    pub fn offset_to(self, other: LatLon) -> DVec2 {
        let (length_m, bearing_deg, _, _): (f64, f64, f64, f64) =
            WGS84.inverse(self.lat, self.lon, other.lat, other.lon);
        length_m * DVec2::from_angle(bearing_deg.to_radians())
    }

    pub fn distance_m(self, other: LatLon) -> f64 {
        self.offset_to(other).length()
    }

    /// The longitude, counted on past 180 if that keeps it beside `other`'s.
    pub fn lon_near(self, other: LatLon) -> f64 {
        self.lon + 360.0 * ((other.lon - self.lon) / 360.0).round()
    }

    /// To about a centimetre, which keeps files short.
    pub fn rounded(self) -> LatLon {
        let [lat, lon] = [self.lat, self.lon].map(|degrees| (degrees * 1e7).round() / 1e7);
        LatLon { lat, lon }
    }
}
