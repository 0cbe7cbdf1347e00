//! What comes out of a mission.

use std::path::PathBuf;

use crate::domain::{Alert, Sighting};
use crate::imaging::BBox;

/// Alerts that reviewers add are numbered on from this, so that a running scan's never meet them.
pub const LAST_DETECTED_ID: usize = 1_000_000;

pub struct SourceRow {
    pub name: String,
    /// The file was here during the scan.
    pub path: PathBuf,
    pub bytes: i64,
}

pub struct SightingRow {
    pub id: usize,
    pub alert_id: usize,
    pub frame_id: usize,
    pub sighting: Sighting,
    pub encounter: u32,
    pub taken_s: Option<f64>,
    pub video_time_s: Option<f64>,
    /// Its crop shows this part of the frame.
    pub crop_box: Option<BBox>,
}

pub struct AlertRow {
    pub alert: Alert,
    pub best: SightingRow,
}
