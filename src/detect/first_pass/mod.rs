//! Runs the first network over every tile, and picks the peaks of the stitched heat map.

mod tiles;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::Work;
use super::cell::{self, BoxUnits, CELL_VALUES, Cell, cells};
use super::common_keys::Range;
use super::region::{Region, ScaledPicture};
use super::workers::Workers;
use crate::imaging::BBox;
use crate::infer::{Network, RGB_CHANNELS, Shape};
use tiles::{Span, grid};

/// The network's place among the workers'.
pub const FIRST_PASS: usize = 0;
/// Enough to prove a network at start, without the time of a whole tile.
const TRIAL_CELLS: u32 = 12;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FirstPass {
    pub file: String,
    /// Cell `i` of the heat map is centred on pixel `i * stride_px`.
    pub stride_px: u32,
    /// How far a cell sees to each side. Tiles overlap by twice this.
    pub margin_px: u32,
    pub max_tile_px: u32,
    /// Weaker peaks get no second look.
    pub least_logit: f64,
    /// Whether a two-stage model searches again at half the scale, for people too large for a crop.
    #[serde(default)]
    pub again_at_half_scale: bool,
}

impl FirstPass {
    pub fn ranges(&self) -> Vec<Range> {
        let least_tile_px = 4.0 * (f64::from(self.margin_px) + f64::from(self.stride_px));
        vec![
            ("first_pass.stride_px", self.stride_px.into(), 1.0..=64.0),
            ("first_pass.margin_px", self.margin_px.into(), 0.0..=512.0),
            ("first_pass.max_tile_px", self.max_tile_px.into(), least_tile_px.max(64.0)..=4096.0),
            ("first_pass.least_logit", self.least_logit, -100.0..=100.0),
        ]
    }

    /// Tries the network, and gives the largest input that it will get.
    pub fn prove(&self, network: &Network) -> Result<Shape> {
        let square = |cells: u32| {
            let side_px = (cells * self.stride_px) as usize;
            [1, side_px, side_px, RGB_CHANNELS]
        };
        let side_cells = self.max_tile_px / self.stride_px;
        let trial_cells = side_cells.min(TRIAL_CELLS);
        cell::prove(network, square(trial_cells), trial_cells as usize, |values| {
            values == CELL_VALUES
        })?;
        Ok(square(side_cells))
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    /// In the networks' pixels, inside the picture.
    pub centre: [i64; 2],
    pub bbox: BBox,
    pub logit: f64,
}

struct HeatMap {
    columns: usize,
    rows: usize,
    cells: Vec<Cell>,
}

/// Places worth a second look, best first.
pub fn peaks(
    settings: &FirstPass,
    units: BoxUnits,
    workers: &Workers,
    view: &ScaledPicture,
    work: &mut Work,
) -> Result<Vec<Peak>> {
    let size = view.size();
    if size.contains(&0) {
        return Ok(Vec::new());
    }
    let map = heat_map(settings, workers, view, work)?;
    let mut peaks = Vec::new();
    for (index, &cell) in map.cells.iter().enumerate() {
        let (logit, place) = (f64::from(cell[0]), [index % map.columns, index / map.columns]);
        if logit >= settings.least_logit && map.is_peak(place) {
            let anchor = place.map(|cells| cells as f64 * f64::from(settings.stride_px));
            let bbox = units.bbox(cell, anchor);
            let centre = bbox.centre();
            let centre = [0, 1]
                .map(|axis| (centre[axis].round() as i64).clamp(0, i64::from(size[axis]) - 1));
            peaks.push(Peak { centre, bbox, logit });
        }
    }
    peaks.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    Ok(peaks)
}

fn heat_map(
    settings: &FirstPass,
    workers: &Workers,
    view: &ScaledPicture,
    work: &mut Work,
) -> Result<HeatMap> {
    let stride_px = settings.stride_px as usize;
    let [columns, rows] = view.size().map(|length| (length as usize).div_ceil(stride_px));
    let most_px = settings.max_tile_px * if workers.runs_in_bands(FIRST_PASS) { 2 } else { 1 };
    let (max_cells, margin) =
        (most_px as usize / stride_px, (settings.margin_px as usize).div_ceil(stride_px));
    let [across, down] = grid([columns, rows], max_cells, margin, workers.count());
    let tiles: Vec<(&Span, &Span)> =
        down.iter().flat_map(|y| across.iter().map(move |x| (x, y))).collect();
    let region = |(x, y): &(&Span, &Span)| Region {
        left: (x.covers.start * stride_px) as i64,
        top: (y.covers.start * stride_px) as i64,
        width: x.covers.len() * stride_px,
        height: y.covers.len() * stride_px,
    };
    let regions: Vec<Region> = tiles.iter().map(region).collect();
    let answers = workers.run(FIRST_PASS, view, &regions, |outputs, _| cells(outputs))?;
    work.multiply_adds += workers.multiply_adds(FIRST_PASS, &regions);

    let mut cells = vec![[0.0; CELL_VALUES]; columns * rows];
    for ((x, y), answer) in tiles.into_iter().zip(answers) {
        ensure!(
            answer.len() == x.covers.len() * y.covers.len(),
            "the first pass does not have the manifest's stride"
        );
        for row in y.owns.clone() {
            let start = (row - y.covers.start) * x.covers.len() + x.owns.start - x.covers.start;
            cells[row * columns..][x.owns.clone()]
                .copy_from_slice(&answer[start..][..x.owns.len()]);
        }
    }
    Ok(HeatMap { columns, rows, cells })
}

impl HeatMap {
    /// The highest of its 3x3 neighbourhood. Int8 logits often tie; then the earliest cell wins.
    fn is_peak(&self, [column, row]: [usize; 2]) -> bool {
        let here = row * self.columns + column;
        let near = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
        near(row, self.rows)
            .flat_map(|row| {
                near(column, self.columns).map(move |column| row * self.columns + column)
            })
            .all(|other| {
                let (logit, rival) = (self.cells[here][0], self.cells[other][0]);
                logit > rival || logit == rival && here <= other
            })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use image::RgbImage;

    use super::*;
    use crate::detect::{DEFAULT_MODEL, Effort, Model};
    use crate::infer::Kernel;

    #[test]
    fn the_stitched_heat_map_equals_the_whole_pictures() {
        let model =
            Model::load(Path::new(DEFAULT_MODEL), Effort::Quick, Kernel::fastest()).unwrap();
        let workers = Workers::start(
            vec![model.networks[FIRST_PASS].network.clone()],
            1.try_into().unwrap(),
            Default::default(),
        )
        .unwrap();
        let mut rng = fastrand::Rng::with_seed(1);
        let picture = Arc::new(RgbImage::from_fn(541, 403, |_, _| [rng.u8(..); 3].into()).into());
        let view = ScaledPicture { picture, shrink: 2, bits: 7, levels: None };
        let manifest: toml::Table = toml::from_str(&model.manifest.text).unwrap();
        let mut first_pass: FirstPass = manifest["first_pass"].clone().try_into().unwrap();
        let map = |settings: &FirstPass| {
            heat_map(settings, &workers, &view, &mut Work::default()).unwrap().cells
        };
        let whole = map(&first_pass);
        first_pass.max_tile_px = 80;
        assert!(map(&first_pass) == whole);
        first_pass.margin_px = 8;
        assert!(map(&first_pass) != whole);
    }
}
