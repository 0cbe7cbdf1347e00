//! The interface that every way of finding people has.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::cleared::Cleared;
use super::pace::Pace;
use crate::domain::Detection;
use crate::imaging::Picture;

/// Several threads may search with one detector at once.
pub trait Detector: Send + Sync {
    /// Gives the unmerged boxes that score `least_score` or more, in the photo's own pixels.
    ///
    /// The photo is searched as if it were `zoom` times as large, and the cost is added to `work`.
    /// A detector may spare its looks at what is `cleared`, and add to that.
    fn detect(
        &self,
        photo: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        pace: Pace,
        cleared: &mut Cleared,
        work: &mut Work,
    ) -> Result<Vec<Detection>>;
}

/// A one-stage network's time counts as the first pass, and every closer look as a second look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub first_pass: Duration,
    pub second_look: Duration,
    pub second_looks: usize,
    /// Only networks on the int8 path are counted.
    pub multiply_adds: u64,
}

/// Brings boxes from the picture that was `searched` into the photo, and drops the weak ones.
pub fn in_photo(
    mut detections: Vec<Detection>,
    searched: &Picture,
    photo: &Picture,
    least_score: f64,
) -> Vec<Detection> {
    let size_px = [photo.width(), photo.height()].map(f64::from);
    let factor = size_px[0] / f64::from(searched.width());
    detections.retain_mut(|Detection { bbox, score, .. }| {
        *bbox = bbox.scaled(factor).clipped(size_px).rounded();
        *score >= least_score && bbox.area() > 0.0
    });
    detections
}
