//! sarspot's own detector: a cheap first pass over every pixel, then a second look at its peaks.

mod first_pass;
mod head;
mod rarity;
mod second_look;
mod settings;
mod tiles;
mod twins;

use anyhow::{Result, ensure};

use super::Effort;
use super::region::View;
use super::workers::Workers;
use crate::detection::Detection;
use crate::infer::{Network, RGB_CHANNELS, Shape};
use crate::time::timed;
pub use head::Head;
use head::{CELL_VALUES, cells};
use rarity::Palette;
pub use settings::{FirstPass, SecondLook, Settings};

/// The networks' places among the workers'.
const FIRST_PASS: usize = 0;
const SECOND_LOOK: usize = 1;
const LEAST_MISSES: usize = 16;
/// Enough to prove a network at start, without the time of a whole tile.
const TRIAL_CELLS: u32 = 12;

/// Boxes in the pixels of the view's picture. `scale` is the manifest's.
pub fn detect(
    settings: &Settings,
    scale: f64,
    workers: &Workers,
    view: &View,
    effort: &mut Effort,
) -> Result<Vec<Detection>> {
    let palette = (settings.head.rarity_weight > 0.0).then(|| Palette::of(&view.picture));
    let megapixels = view.size().map(f64::from).iter().product::<f64>() / scale.powi(2) / 1e6;
    let misses =
        LEAST_MISSES.max((settings.second_look.misses_per_megapixel * megapixels) as usize);
    let mut search = |view: &View, allowed_misses: usize| {
        let (candidates, time) = timed(|| first_pass::candidates(settings, workers, view, effort));
        effort.first_pass += time;
        let looks = second_look::Looks { settings, workers, view, palette: palette.as_ref() };
        let (found, time) = timed(|| looks.at(candidates?, allowed_misses, effort));
        effort.second_look += time;
        found
    };
    let fine = search(view, misses)?;
    if !settings.first_pass.again_at_half_scale {
        return Ok(fine);
    }
    let coarse = search(&View { shrink: 2 * view.shrink, ..view.clone() }, misses / 2)?;
    Ok(twins::without_twins([fine, coarse].concat()))
}

/// Tries the network at `index`, and gives the largest input that it will get.
pub fn prove(settings: &Settings, index: usize, network: &Network) -> Result<Shape> {
    let FirstPass { stride_px, max_tile_px, .. } = settings.first_pass;
    let (cell_px, side_cells) = match index {
        FIRST_PASS => (stride_px, max_tile_px / stride_px),
        _ => (settings.second_look.crop_px, 1),
    };
    let square =
        |cells: u32| [1, (cells * cell_px) as usize, (cells * cell_px) as usize, RGB_CHANNELS];
    let trial_cells = side_cells.min(TRIAL_CELLS);
    let (trial, wanted) =
        (square(trial_cells), [1, trial_cells as usize, trial_cells as usize, CELL_VALUES]);
    let (mut session, mut logits) = (network.session(), Vec::new());
    for most in [0, 30, 127] {
        let mut rng = fastrand::Rng::with_seed(0);
        let noise: Vec<u8> = (0..trial.iter().product()).map(|_: usize| rng.u8(..=most)).collect();
        let outputs = session.run(trial, &noise)?;
        let shape = &outputs[0].shape;
        ensure!(
            shape[..] == wanted,
            "it turns {trial:?} into {shape:?}, where its manifest implies {wanted:?}"
        );
        logits.extend(cells(&outputs)?.iter().map(|cell| cell[0]));
    }
    ensure!(
        logits.iter().any(|&logit| logit != logits[0]),
        "it gives every picture the same score, so it would find nobody; train or export it again"
    );
    Ok(square(side_cells))
}
