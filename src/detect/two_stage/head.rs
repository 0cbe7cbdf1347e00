//! Turns the networks' numbers into scores.

use serde::Deserialize;

use crate::detect::cell::BoxUnits;
use crate::domain::{rounded_score, sigmoid};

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
    pub fn units(&self) -> BoxUnits {
        let Head { offset_unit_px, size_base_px, size_unit, .. } = *self;
        BoxUnits { offset_unit_px, size_base_px, size_unit }
    }

    pub fn score(&self, first_logit: f64, second_logit: f64, rarity_nats: f64) -> f64 {
        let logit = self.first_weight * first_logit + self.second_weight * second_logit + self.bias;
        rounded_score(sigmoid(logit + self.rarity_weight * rarity_nats))
    }
}
