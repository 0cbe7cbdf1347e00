//! What a run says about itself.

use serde::Serialize;

use crate::detect::merge::Method;

#[derive(Clone, Default)]
pub struct RunSetup {
    pub model: String,
    pub model_sha256: String,
    pub settings: RunSettings,
}

/// This is all else that shapes a run's detections. A scan goes on only with the same.
#[derive(Clone, Default, Serialize)]
pub struct RunSettings {
    pub threshold: f64,
    pub merge: Option<Method>,
    pub every: Option<u64>,
    pub video_fps: Option<f64>,
    pub video_start_s: Option<f64>,
    /// This is the config's `[flight]` table, as the command line left it.
    #[serde(rename = "flight")]
    pub positions: toml::Table,
    pub effort: Option<&'static str>,
    pub thermal_threshold: Option<f64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub colours: Vec<String>,
}
