//! The manifest's keys for the two-stage detector.

use serde::Deserialize;

use super::head::Head;
use crate::detect::common_keys::Range;
use crate::detect::first_pass::FirstPass;

#[derive(Clone, Debug)]
pub struct Settings {
    pub label: String,
    pub first_pass: FirstPass,
    pub second_look: SecondLook,
    pub head: Head,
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
    pub fn ranges(&self) -> Vec<Range> {
        let Settings { second_look: second, head, .. } = self;
        let of_looks = vec![
            ("second_look.crop_px", second.crop_px.into(), 8.0..=512.0),
            ("second_look.hit_score", second.hit_score, 0.0..=1.0),
            ("second_look.misses_per_megapixel", second.misses_per_megapixel, 0.0..=1000.0),
            ("head.first_weight", head.first_weight, 0.0..=100.0),
            ("head.second_weight", head.second_weight, 0.0..=100.0),
            ("head.rarity_weight", head.rarity_weight, 0.0..=100.0),
            ("head.first_box_share", head.first_box_share, 0.0..=1.0),
            ("head.bias", head.bias, -100.0..=100.0),
        ];
        [self.first_pass.ranges(), head.units().ranges(), of_looks].concat()
    }
}
