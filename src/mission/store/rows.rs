//! What goes into a flight's record, and what comes out of it.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::domain::{Alert, Sighting};
use crate::imaging::BBox;

/// Alerts that reviewers add are numbered on from this, so that a running scan's never meet them.
pub const LAST_DETECTED_ID: usize = 1_000_000;

/// This says how a run came about. A flight has the kind of its first run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Scan,
    /// `fly` or `watch` searched the frames as they came.
    #[serde(rename = "flight")]
    Live,
    /// This is what the ground heard of a live search, or of a scan.
    Received,
}

/// A photo or a video of a flight.
#[derive(Clone)]
pub struct SourceRow {
    pub name: String,
    /// The file was here during the latest scan.
    pub path: PathBuf,
    pub bytes: i64,
    /// A file that could not be read has none, nor has one from before schema 5.
    pub fingerprint: Option<String>,
}

pub struct SightingRow {
    pub id: usize,
    pub alert_id: usize,
    /// This is the same for a picture in every run.
    pub frame_id: usize,
    pub sighting: Sighting,
    pub encounter: u32,
    pub taken_s: Option<f64>,
    pub video_time_s: Option<f64>,
    /// Its crop shows this part of the frame.
    pub crop_box: Option<BBox>,
    pub run_kind: Kind,
}

pub struct AlertRow {
    pub alert: Alert,
    pub best: SightingRow,
    /// The flight's latest scan found it, and no run before that did.
    pub is_new: bool,
}
