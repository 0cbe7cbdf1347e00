//! The manifest's keys for the two-stage detector.

use std::ops::RangeInclusive;

use serde::Deserialize;

use super::head::Head;

#[derive(Clone, Debug)]
pub struct Settings {
    pub label: String,
    pub first_pass: FirstPass,
    pub second_look: SecondLook,
    pub head: Head,
}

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
    /// Whether the picture is searched again at half the scale, for people too large to fit a crop.
    #[serde(default)]
    pub again_at_half_scale: bool,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SecondLook {
    pub file: String,
    pub crop_px: u32,
    /// A look that scores at least this shows that the scene may hold more.
    pub hit_score: f64,
    /// Looking stops after this many misses in a row, for each megapixel of the photo.
    pub misses_per_megapixel: f64,
}

impl Settings {
    /// Each number's key, its value, and what it may be.
    pub fn ranges(&self) -> Vec<(&'static str, f64, RangeInclusive<f64>)> {
        let Settings { first_pass: first, second_look: second, head, .. } = self;
        let least_tile_px = 4.0 * (f64::from(first.margin_px) + f64::from(first.stride_px));
        vec![
            ("first_pass.stride_px", first.stride_px.into(), 1.0..=64.0),
            ("first_pass.margin_px", first.margin_px.into(), 0.0..=512.0),
            ("first_pass.max_tile_px", first.max_tile_px.into(), least_tile_px.max(64.0)..=4096.0),
            ("first_pass.least_logit", first.least_logit, -100.0..=100.0),
            ("second_look.crop_px", second.crop_px.into(), 8.0..=512.0),
            ("second_look.hit_score", second.hit_score, 0.0..=1.0),
            ("second_look.misses_per_megapixel", second.misses_per_megapixel, 0.0..=1000.0),
            ("head.offset_unit_px", head.offset_unit_px, 0.0..=512.0),
            ("head.size_base_px", head.size_base_px, 1.0..=512.0),
            ("head.size_unit", head.size_unit, 0.0..=10.0),
            ("head.first_weight", head.first_weight, 0.0..=100.0),
            ("head.second_weight", head.second_weight, 0.0..=100.0),
            ("head.rarity_weight", head.rarity_weight, 0.0..=100.0),
            ("head.first_box_share", head.first_box_share, 0.0..=1.0),
            ("head.bias", head.bias, -100.0..=100.0),
        ]
    }
}
