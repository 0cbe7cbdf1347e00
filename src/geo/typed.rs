//! Places and angles as people type them.

use std::str::FromStr;

use super::LatLon;

/// Reads text such as `46.55, 7.98`.
pub fn typed_numbers<const N: usize>(text: &str) -> Option<[f64; N]> {
    let parts = text.split([',', ';', ' ']).filter(|part| !part.is_empty());
    let number = |part: &str| {
        part.trim_end_matches('°').parse().ok().filter(|number: &f64| number.is_finite())
    };
    parts.map(number).collect::<Option<Vec<f64>>>()?.try_into().ok()
}

impl FromStr for LatLon {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let place = typed_numbers(text).and_then(|[lat, lon]| LatLon::checked(lat, lon));
        place.ok_or("give latitude, then longitude, in degrees, such as 46.842,-91.994")
    }
}
