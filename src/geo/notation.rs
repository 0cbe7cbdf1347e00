//! The ways in which teams write a place, and the grid that goes with each on a map.

use glam::{DVec2, dvec2};
use serde::{Deserialize, Serialize};

use super::LatLon;
use super::utm::UtmZone;

/// A map has at most about this many lines each way.
const MOST_LINES: f64 = 8.0;
const CORNERS_A_LINE: u32 = 5;
/// A wider map would cross several zones.
const MOST_REACH_M: f64 = 200_000.0;
/// Half a minute and ten minutes are round numbers too, where minutes are counted.
const STEPS_MINUTES: [f64; 12] = [0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1., 2., 5., 10., 30., 60.];

/// Missions hold it as JSON, so the names here must stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Notation {
    #[default]
    Degrees,
    /// These are degrees and decimal minutes.
    Minutes,
    Utm,
    Mgrs,
}

#[derive(Serialize)]
pub struct GridLine {
    pub label: String,
    /// It runs from south to north if so, and otherwise from west to east.
    pub is_upright: bool,
    pub places: Vec<LatLon>,
}

/// `hemispheres` has the letter for a positive angle first.
fn in_minutes(angle_deg: f64, hemispheres: [char; 2], decimals: usize) -> String {
    // Rounding comes first, or 59.9999' would be written as 60'.
    let parts = 10_f64.powi(decimals as i32);
    let minutes = (60.0 * angle_deg.abs() * parts).round() / parts;
    let (letter, width) = (hemispheres[usize::from(angle_deg < 0.0)], decimals + 3);
    format!("{letter} {}° {:0width$.decimals$}'", (minutes / 60.0).floor(), minutes % 60.0)
}

/// Gives the least of 1, 2, 5, 10 and so on, at any power of ten, that is no less than `least`.
pub fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0]
        .map(|step| step * power)
        .into_iter()
        .find(|&step| step >= least)
        .unwrap_or(10.0 * power)
}

impl Notation {
    /// It is good to about a metre. Near the poles, where UTM ends, it is in degrees.
    pub fn write(self, place: LatLon) -> String {
        let LatLon { lat, lon } = place;
        let written = match self {
            Notation::Degrees => None,
            Notation::Minutes => Some(format!(
                "{}, {}",
                in_minutes(lat, ['N', 'S'], 3),
                in_minutes(lon, ['E', 'W'], 3)
            )),
            Notation::Utm => place.utm(),
            Notation::Mgrs => place.mgrs(),
        };
        written.unwrap_or_else(|| format!("{lat:.5}, {lon:.5}"))
    }

    /// Gives the lines that pass within `reach_m` of `middle`, along either axis.
    pub fn grid(self, middle: LatLon, reach_m: f64) -> Vec<GridLine> {
        if !(1.0..=MOST_REACH_M).contains(&reach_m) || middle.lat.abs() > 85.0 {
            return Vec::new();
        }
        let is_metric = matches!(self, Notation::Utm | Notation::Mgrs);
        let zone = is_metric.then(|| UtmZone::of(middle)).flatten();
        if let Some((zone, middle_m)) =
            zone.and_then(|zone| zone.point_m(middle).map(|at| (zone, at)))
        {
            let label = |axis: usize, at_m: f64| match self {
                Notation::Mgrs => format!("{:05.0}", at_m.rem_euclid(1e5)),
                _ => format!("{at_m:.0} {}", ["E", "N"][axis]),
            };
            let step_m = DVec2::splat(round_step(2.0 * reach_m / MOST_LINES).max(1.0));
            // The grid is turned against the map by up to a few degrees.
            return lines(middle_m, DVec2::splat(1.1 * reach_m), step_m, label, |at| {
                zone.place(at)
            });
        }
        let corner = middle.moved(DVec2::splat(reach_m));
        let reach = dvec2(corner.lon_near(middle) - middle.lon, corner.lat - middle.lat);
        let step = (2.0 * reach / MOST_LINES).map(|least| match self {
            Notation::Minutes => {
                STEPS_MINUTES.into_iter().find(|step| step / 60.0 >= least).unwrap_or(60.0) / 60.0
            }
            _ => round_step(least),
        });
        let wrapped = |lon: f64| (lon + 540.0) % 360.0 - 180.0;
        let label = |axis: usize, at: f64| match self {
            Notation::Minutes => in_minutes(wrapped(at), [['E', 'W'], ['N', 'S']][axis], 2),
            _ => format!(
                "{:.*}°",
                (-step[axis].log10() - 1e-9).ceil().max(0.0) as usize,
                wrapped(at)
            ),
        };
        lines(dvec2(middle.lon, middle.lat), reach, step, label, |at| {
            LatLon::checked(at.y, wrapped(at.x))
        })
    }
}

/// The first axis runs east, and the second north.
fn lines(
    middle: DVec2,
    reach: DVec2,
    step: DVec2,
    label: impl Fn(usize, f64) -> String,
    place: impl Fn(DVec2) -> Option<LatLon>,
) -> Vec<GridLine> {
    let (low, high) = (middle - reach, middle + reach);
    let line = |(axis, at): (usize, f64)| {
        let corner = |index: u32| {
            let mut point = low.lerp(high, f64::from(index) / f64::from(CORNERS_A_LINE - 1));
            point[axis] = at;
            place(point)
        };
        let places = (0..CORNERS_A_LINE).filter_map(corner).collect();
        GridLine { label: label(axis, at), is_upright: axis == 0, places }
    };
    let along = |axis: usize| {
        let numbers = (low / step).ceil()[axis] as i64..=(high / step).floor()[axis] as i64;
        numbers.map(move |number| (axis, number as f64 * step[axis]))
    };
    along(0).chain(along(1)).map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn minutes_carry_into_the_degree_and_name_their_hemisphere() {
        let written = |lat, lon| Notation::Minutes.write(LatLon { lat, lon });
        assert_eq!(written(46.55, -7.1), "N 46° 33.000', W 7° 06.000'");
        assert_eq!(written(-33.999_999_9, 151.0), "S 34° 00.000', E 151° 00.000'");
    }

    #[test]
    fn each_grid_line_lies_where_its_label_says_anywhere_on_earth() {
        let mut random = fastrand::Rng::with_seed(3);
        for _ in 0..100 {
            let middle =
                LatLon { lat: 150.0 * random.f64() - 75.0, lon: 360.0 * random.f64() - 180.0 };
            let reach_m = 20.0 * 1000_f64.powf(random.f64());
            let zone = UtmZone::of(middle).unwrap();
            for notation in [Notation::Degrees, Notation::Utm] {
                let lines = notation.grid(middle, reach_m);
                assert!((6..=20).contains(&lines.len()), "{middle:?} {reach_m} {}", lines.len());
                for GridLine { label, is_upright, places } in lines {
                    let said: f64 = label.trim_end_matches([' ', 'E', 'N', '°']).parse().unwrap();
                    let (at, most) = match notation {
                        Notation::Utm => (zone.point_m(places[0]).unwrap(), 0.01),
                        _ => (dvec2(places[0].lon, places[0].lat), 1e-8),
                    };
                    assert!((at[usize::from(!is_upright)] - said).abs() < most, "{label} {at}");
                }
            }
        }
    }
}
