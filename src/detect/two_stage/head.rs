//! Turns the networks' numbers into scores and boxes.

use anyhow::{Context, Result};
use serde::Deserialize;

use crate::bbox::BBox;
use crate::detection::{rounded_score, sigmoid};
use crate::infer::Output;

pub const CELL_VALUES: usize = 5;

/// A logit, the centre's offset in x and y, and the logs of the width and height.
pub type Cell = [f32; CELL_VALUES];

/// Row by row.
pub fn cells(outputs: &[Output]) -> Result<Vec<Cell>> {
    Ok(outputs.first().context("the network has no output")?.values.as_chunks().0.to_vec())
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Kind {
    CentreBox,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Head {
    #[serde(rename = "kind")]
    _kind: Kind,
    pub offset_unit_px: f64,
    pub size_base_px: f64,
    pub size_unit: f64,
    pub first_weight: f64,
    pub second_weight: f64,
    #[serde(default)]
    pub rarity_weight: f64,
    pub bias: f64,
    /// How far the second look's box is moved towards the first pass's.
    #[serde(default)]
    pub first_box_share: f64,
}

impl Head {
    /// In the networks' pixels, for a cell that is centred on `anchor`.
    pub fn bbox(&self, [_, right, down, width, height]: Cell, [x, y]: [f64; 2]) -> BBox {
        const MAX_LOG_SIZE: f64 = 5.0;
        let centre =
            [x + f64::from(right) * self.offset_unit_px, y + f64::from(down) * self.offset_unit_px];
        let length = |log: f32| {
            self.size_base_px * (f64::from(log) * self.size_unit).min(MAX_LOG_SIZE).exp()
        };
        BBox::around(centre, [length(width), length(height)])
    }

    pub fn score(&self, first_logit: f64, second_logit: f64, rarity_nats: f64) -> f64 {
        let logit = self.first_weight * first_logit + self.second_weight * second_logit + self.bias;
        rounded_score(sigmoid(logit + self.rarity_weight * rarity_nats))
    }
}
