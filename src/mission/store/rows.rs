//! What goes into a mission and what comes out.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::domain::{Alert, Sighting, VideoMoment};
use crate::geo::{Footprint, LatLon};
use crate::imaging::{BBox, Crop};
use crate::mission::json_lines::FrameRecord;
use crate::pipeline::Heading;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Searched,
    Damaged,
    NotSearched,
}

#[derive(Clone)]
pub struct FrameFacts {
    /// Its file's place among the sources.
    pub source: usize,
    pub name: String,
    pub moment: Option<VideoMoment>,
    pub taken_s: Option<f64>,
    pub outcome: Outcome,
    pub camera: Option<LatLon>,
    pub heading: Heading,
    /// Whether people in the middle of it were too small to find.
    pub is_coarse: bool,
    pub footprint: Option<Footprint>,
}

pub struct SourceRow {
    pub name: String,
    /// Where it was during the scan.
    pub path: PathBuf,
    pub bytes: i64,
}

/// All that one frame adds.
pub struct LocatedFrame {
    pub frame: FrameFacts,
    pub record: FrameRecord,
    pub overview_jpeg: Option<Vec<u8>>,
    pub seen: Vec<TrackedSighting>,
}

pub struct TrackedSighting {
    pub sighting: Sighting,
    pub crop: Option<Crop>,
    /// With this sighting in it.
    pub alert: Alert,
}

impl TrackedSighting {
    pub fn is_best(&self) -> bool {
        self.alert.best == self.sighting
    }
}

pub struct SightingRow {
    pub id: usize,
    pub alert_id: usize,
    pub frame_id: usize,
    pub sighting: Sighting,
    pub taken_s: Option<f64>,
    pub video_time_s: Option<f64>,
    /// The part of the frame that its crop shows.
    pub crop_box: Option<BBox>,
}

pub struct AlertRow {
    pub alert: Alert,
    pub best: SightingRow,
}
