//! What sarspot's own networks say about one place: a logit and a box.

use anyhow::{Context, Result, ensure};

use crate::imaging::BBox;
use crate::infer::{Network, Output, Shape};

pub const CELL_VALUES: usize = 5;

/// A logit, the centre's offset in x and y, and the logs of the width and height.
pub type Cell = [f32; CELL_VALUES];

/// Row by row.
pub fn cells(outputs: &[Output]) -> Result<Vec<Cell>> {
    Ok(outputs.first().context("the network has no output")?.values.as_chunks().0.to_vec())
}

#[derive(Clone, Copy, Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
pub struct BoxUnits {
    pub offset_unit_px: f64,
    pub size_base_px: f64,
    pub size_unit: f64,
}

impl BoxUnits {
    /// In the network's pixels, for a cell that is centred on `anchor`.
    pub fn bbox(self, [_, right, down, width, height]: Cell, [x, y]: [f64; 2]) -> BBox {
        const MAX_LOG_SIZE: f64 = 5.0;
        let centre =
            [x + f64::from(right) * self.offset_unit_px, y + f64::from(down) * self.offset_unit_px];
        let length = |log: f32| {
            self.size_base_px * (f64::from(log) * self.size_unit).min(MAX_LOG_SIZE).exp()
        };
        BBox::around(centre, [length(width), length(height)])
    }

    pub fn ranges(self) -> Vec<super::common_keys::Range> {
        vec![
            ("head.offset_unit_px", self.offset_unit_px, 0.0..=512.0),
            ("head.size_base_px", self.size_base_px, 1.0..=512.0),
            ("head.size_unit", self.size_unit, 0.0..=10.0),
        ]
    }
}

/// Tries a network on noise. It must give `side_cells` squared cells, each of as many values as
/// `fits` allows, and not one score for everything.
pub fn prove(
    network: &Network,
    trial: Shape,
    side_cells: usize,
    fits: impl Fn(usize) -> bool,
) -> Result<()> {
    let (mut session, mut logits) = (network.session(), Vec::new());
    for most in [0, 30, 127] {
        let mut rng = fastrand::Rng::with_seed(0);
        let noise: Vec<u8> = (0..trial.iter().product()).map(|_: usize| rng.u8(..=most)).collect();
        let Output { shape, values, .. } = session.run(trial, &noise)?.swap_remove(0);
        let least = || (CELL_VALUES..).find(|&count| fits(count));
        let count = shape.last().copied().filter(|&count| fits(count));
        let count = count.or_else(least).unwrap_or_default();
        let wanted = [1, side_cells, side_cells, count];
        ensure!(
            shape == wanted,
            "it turns {trial:?} into {shape:?}, where its manifest implies {wanted:?}"
        );
        logits.extend(values.into_iter().step_by(count));
        if logits.iter().any(|&logit| logit != logits[0]) {
            return Ok(());
        }
    }
    anyhow::bail!(
        "it gives every picture the same score, so it would find nobody; train or export it again"
    )
}
