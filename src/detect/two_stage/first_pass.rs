//! Runs the first network over every tile, and picks the peaks of the stitched heat map.

use anyhow::{Result, ensure};

use super::head::{CELL_VALUES, Cell, cells};
use super::tiles::{Span, grid};
use super::{FIRST_PASS, FirstPass, Settings};
use crate::bbox::BBox;
use crate::detect::Effort;
use crate::detect::region::{Region, View};
use crate::detect::workers::Workers;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Candidate {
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
pub fn candidates(
    settings: &Settings,
    workers: &Workers,
    view: &View,
    effort: &mut Effort,
) -> Result<Vec<Candidate>> {
    let size = view.size();
    if size.contains(&0) {
        return Ok(Vec::new());
    }
    let map = heat_map(&settings.first_pass, workers, view, effort)?;
    let mut candidates = Vec::new();
    for (index, &cell) in map.cells.iter().enumerate() {
        let (logit, place) = (f64::from(cell[0]), [index % map.columns, index / map.columns]);
        if logit >= settings.first_pass.least_logit && map.is_peak(place) {
            let anchor = place.map(|cells| cells as f64 * f64::from(settings.first_pass.stride_px));
            let bbox = settings.head.bbox(cell, anchor);
            let centre = bbox.centre();
            let centre = [0, 1]
                .map(|axis| (centre[axis].round() as i64).clamp(0, i64::from(size[axis]) - 1));
            candidates.push(Candidate { centre, bbox, logit });
        }
    }
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
    Ok(candidates)
}

fn heat_map(
    settings: &FirstPass,
    workers: &Workers,
    view: &View,
    effort: &mut Effort,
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
    effort.multiply_adds += workers.multiply_adds(FIRST_PASS, &regions);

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
        let own = row * self.columns + column;
        let near = |at: usize, length: usize| at.saturating_sub(1)..(at + 2).min(length);
        near(row, self.rows)
            .flat_map(|row| {
                near(column, self.columns).map(move |column| row * self.columns + column)
            })
            .all(|other| {
                let (logit, rival) = (self.cells[own][0], self.cells[other][0]);
                logit > rival || logit == rival && own <= other
            })
    }
}

#[cfg(test)]
mod tests {
    use std::path::Path;
    use std::sync::Arc;

    use image::RgbImage;

    use super::*;
    use crate::detect::manifest::Design;
    use crate::detect::{DEFAULT_MODEL, Detector, Model};
    use crate::infer::Kernel;

    #[test]
    fn the_stitched_heat_map_equals_the_whole_pictures() {
        let model = Model::load(Path::new(DEFAULT_MODEL), Kernel::fastest()).unwrap();
        let workers = Detector::new(&model, 1.try_into().unwrap()).unwrap().workers;
        let mut rng = fastrand::Rng::with_seed(1);
        let picture = Arc::new(RgbImage::from_fn(541, 403, |_, _| [rng.u8(..); 3].into()).into());
        let view = View { picture, shrink: 2, bits: 7 };
        let Design::TwoStage(Settings { mut first_pass, .. }) = model.manifest.design else {
            panic!()
        };
        let map = |settings: &FirstPass| {
            heat_map(settings, &workers, &view, &mut Effort::default()).unwrap().cells
        };
        let whole = map(&first_pass);
        first_pass.max_tile_px = 80;
        assert!(map(&first_pass) == whole);
        first_pass.margin_px = 8;
        assert!(map(&first_pass) != whole);
    }
}
