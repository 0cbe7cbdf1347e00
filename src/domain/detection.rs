//! A detection is a box in a frame, before or after merging.

use unicode_normalization::UnicodeNormalization;

use super::label::Label;
use crate::imaging::BBox;

#[derive(Clone, Debug, PartialEq)]
pub struct Detection {
    pub label: Label,
    pub bbox: BBox,
    /// After MOB, the mean over its members.
    pub score: f64,
    /// The best member's score. Alerts go by this, since a mean can hide a person.
    pub peak: f64,
    /// How many of the detector's boxes it stands for.
    pub members: u64,
}

impl Detection {
    pub fn new(label: impl Into<Label>, bbox: BBox, score: f64) -> Self {
        Detection { label: label.into(), bbox, score, peak: score, members: 1 }
    }
}

pub fn sigmoid(logit: f64) -> f64 {
    (1.0 + (-logit).exp()).recip()
}

/// At most 1, and to six decimals.
pub fn rounded_score(score: f64) -> f64 {
    (1e6 * score.min(1.0)).round() / 1e6
}

/// The class that a label names: `Person` and `person ` are one.
pub fn class_of(label: &str) -> String {
    folded(label.trim())
}

/// Without letter case, and with accents spelled one way; macOS spells them apart from their letters.
pub fn folded(name: &str) -> String {
    if name.is_ascii() {
        name.to_ascii_lowercase()
    } else {
        name.nfkc().collect::<String>().to_lowercase()
    }
}
