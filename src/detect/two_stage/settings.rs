//! The manifest's keys for the two-stage detector.

use serde::Deserialize;

use super::head::Head;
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
