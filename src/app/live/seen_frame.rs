//! What one searched frame shows of the camera and its settings, for a check before a flight.

use glam::DVec2;
use image::RgbImage;

use crate::geo::Lens;

#[derive(Clone, Default)]
pub struct SeenFrame {
    pub size_px: DVec2,
    pub overview: Option<RgbImage>,
    /// This says why it could not be searched in full.
    pub error: Option<String>,
    pub lens: Option<Lens>,
    pub is_lens_measured: bool,
    pub measured_delay_s: Option<f64>,
    pub model_name: String,
    pub is_thermal: bool,
    /// These are the finest and the coarsest ground that the model expects.
    pub cm_per_px: [f64; 2],
    /// A recording of such a frame in flight takes about this much.
    pub recording_bytes: u64,
}
