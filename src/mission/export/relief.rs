//! Hill shading and contours, as a picture to lay under a map on the screen or on paper.

use glam::{DVec2, DVec3, dvec2};
use image::{Rgba, RgbaImage};
use serde::Serialize;

use crate::geo::{LatLon, Terrain, round_step};

/// The terrain is sampled this far apart, and is taken as even in between.
const CELL_PX: u32 = 4;
/// Contours on a slope of 45° are at least this far apart.
const LEAST_CONTOUR_GAP_PX: f64 = 4.0;
/// Each such contour is heavier, and may have its height beside it.
const HEAVY_EVERY: f64 = 5.0;
/// Each square of this many cells a side has at most one height written in it.
const CELLS_A_LABEL: u32 = 64;
const CONTOUR_COLOUR: DVec3 = DVec3::new(176.0, 112.0, 52.0);
/// The light comes from high in the north-west, as on every map. These are north, east and up.
const TO_LIGHT: DVec3 = DVec3::new(0.5, -0.5, std::f64::consts::FRAC_1_SQRT_2);

#[derive(Serialize)]
pub struct Relief {
    #[serde(skip)]
    pub picture: RgbaImage,
    pub interval_m: f64,
    pub labels: Vec<HeightLabel>,
}

#[derive(Serialize)]
pub struct HeightLabel {
    pub pixel: [u32; 2],
    pub height_m: i32,
}

/// Gives the height, and the rise for each metre north and east.
fn surface_at(terrain: &Terrain, place: LatLon, step_m: f64) -> Option<DVec3> {
    let height_m = terrain.elevation_m(place)?;
    let rise = |toward: DVec2| {
        let [before, after] = [-step_m, step_m]
            .map(|by_m| terrain.elevation_m(place.moved(by_m * toward)).unwrap_or(height_m));
        (after - before) / (2.0 * step_m)
    };
    Some(DVec3::new(height_m, rise(DVec2::X), rise(DVec2::Y)))
}

fn colour_of(surface: DVec3, interval_m: f64, m_per_px: f64) -> Rgba<u8> {
    let (level, slope) = (surface.x / interval_m, dvec2(surface.y, surface.z));
    let lit = (-slope).extend(1.0).normalize().dot(TO_LIGHT) - TO_LIGHT.z;
    let (shade, shade_share) = if lit < 0.0 { (0.0, -0.5 * lit) } else { (255.0, 0.7 * lit) };
    // Level ground has no contour, even if it lies at a contour's height.
    let away_px = ((level - level.round()).abs() * interval_m + 1e-3) / (slope.length() * m_per_px);
    let reach_px = if level.round() % HEAVY_EVERY == 0.0 { 1.4 } else { 0.85 };
    let line_share = 0.9 * (reach_px - away_px).clamp(0.0, 1.0);
    let share = line_share + (1.0 - line_share) * shade_share.min(0.5);
    let colour = DVec3::splat(shade).lerp(CONTOUR_COLOUR, line_share / share.max(1e-9));
    Rgba([colour.x, colour.y, colour.z, 255.0 * share].map(|level| level as u8))
}

impl Relief {
    /// Gives `None` if the terrain shows none of it. `place_of` takes a pixel, with north up.
    pub fn of(
        terrain: &Terrain,
        size_px: [u32; 2],
        m_per_px: f64,
        place_of: impl Fn(DVec2) -> LatLon,
    ) -> Option<Self> {
        let [columns, rows] = size_px.map(|side_px| side_px.div_ceil(CELL_PX) + 1);
        let corners = || (0..rows).flat_map(|row| (0..columns).map(move |column| [column, row]));
        let place = |corner: [u32; 2]| place_of(corner.map(|at| f64::from(at * CELL_PX)).into());
        let spacing_m = corners().find_map(|corner| terrain.spacing_m(place(corner)))?;
        // Contours that are much closer than the model's own error would only draw its noise.
        let interval_m =
            round_step((LEAST_CONTOUR_GAP_PX * m_per_px).max(spacing_m / 4.0).max(1.0));
        let step_m = (spacing_m / 2.0).max(f64::from(CELL_PX) * m_per_px);
        let lattice: Vec<_> =
            corners().map(|corner| surface_at(terrain, place(corner), step_m)).collect();
        let at = |column: u32, row: u32| lattice[(row * columns + column) as usize];
        let picture = RgbaImage::from_fn(size_px[0], size_px[1], |x, y| {
            let [column, row] = [x / CELL_PX, y / CELL_PX];
            let share =
                (dvec2((x % CELL_PX).into(), (y % CELL_PX).into()) + 0.5) / f64::from(CELL_PX);
            let along = |row: u32| Some(at(column, row)?.lerp(at(column + 1, row)?, share.x));
            let surface =
                along(row).zip(along(row + 1)).map(|(upper, lower)| upper.lerp(lower, share.y));
            surface.map_or(Rgba([0; 4]), |surface| colour_of(surface, interval_m, m_per_px))
        });

        let heavy_m = HEAVY_EVERY * interval_m;
        let crossing = |[column, row]: [u32; 2]| {
            let [here, next] = [at(column, row)?, at(column + 1, row + 1)?]
                .map(|surface| (surface.x / heavy_m).floor());
            let label = HeightLabel {
                pixel: [column, row].map(|at| at * CELL_PX + CELL_PX / 2),
                height_m: (here.max(next) * heavy_m) as i32,
            };
            (here != next).then_some(label)
        };
        let label_in = |square: [u32; 2]| {
            let cells = corners().filter(|&[column, row]| {
                column + 1 < columns
                    && row + 1 < rows
                    && [column, row].map(|at| at / CELLS_A_LABEL) == square
            });
            let from_middle = |cell: &[u32; 2]| {
                cell.map(|at| (at % CELLS_A_LABEL).abs_diff(CELLS_A_LABEL / 2).pow(2))
                    .iter()
                    .sum::<u32>()
            };
            crossing(cells.filter(|&cell| crossing(cell).is_some()).min_by_key(from_middle)?)
        };
        let squares = corners().filter(|corner| corner.iter().all(|at| at % CELLS_A_LABEL == 0));
        let labels =
            squares.filter_map(|corner| label_in(corner.map(|at| at / CELLS_A_LABEL))).collect();
        Some(Relief { picture, interval_m, labels })
    }
}

#[cfg(test)]
mod tests {
    use glam::DAffine2;

    use super::*;
    use crate::geo::{Georeference, Grid, METRES_A_DEGREE};

    /// The picture has 1 m a pixel, and the ground rises by `rise` for each metre east of 1000 m at its left edge.
    fn relief(rise: f32) -> Relief {
        let to_sample = DAffine2::from_translation(DVec2::splat(20.0))
            * DAffine2::from_scale(DVec2::splat(METRES_A_DEGREE / 30.0));
        let elevations_m =
            (0..1600).map(|index| 1000.0 + rise * 30.0 * ((index % 40) as f32 - 20.0)).collect();
        let georeference = Georeference { to_sample, projection: None, spacing_m: 30.0 };
        let terrain = Terrain::new(vec![Grid { columns: 40, elevations_m, georeference }]);
        let place_of = |pixel: DVec2| LatLon {
            lat: -pixel.y / METRES_A_DEGREE,
            lon: pixel.x / METRES_A_DEGREE,
        };
        Relief::of(&terrain, [256; 2], 1.0, place_of).unwrap()
    }

    #[test]
    fn contours_lie_at_their_heights_and_a_slope_that_faces_east_is_in_shadow() {
        let Relief { picture, interval_m, labels } = relief(-0.25);
        let is_contour = |x: &u32| picture[(*x, 100)][0] > 100;
        let off_px = |x: u32| ((f64::from(x) + 20.5) % 40.0 - 20.0).abs();
        assert!(interval_m == 10.0 && (0..256).filter(is_contour).all(|x| off_px(x) < 1.5));
        assert!((1..7).all(|number| is_contour(&(40 * number))));
        assert!(picture[(20, 100)][0] == 0 && picture[(20, 100)][3] > 10);
        assert!(labels[0].height_m == 950 && labels[0].pixel[0].abs_diff(200) <= CELL_PX);
        assert!(relief(0.0).picture.pixels().all(|pixel| pixel[3] == 0));
    }
}
