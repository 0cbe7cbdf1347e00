//! What is known of a frame, apart from its pixels and its detections.

use serde::{Deserialize, Serialize};

use super::heading::Heading;
use super::measured::{Measured, Unplaced};
use crate::domain::VideoMoment;
use crate::geo::{Footprint, KeptView, LatLon};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Searched,
    /// It was searched, but is black or burnt out, so its ground does not count.
    Blank,
    /// It was searched by a model for the other kind of camera, so its ground does not count.
    Unsuited,
    Damaged,
    NotSearched,
}

/// What the map and the summaries need of each frame.
#[derive(Clone)]
pub struct FrameFacts {
    /// This is the place of its file among the mission's sources.
    pub source: usize,
    pub name: String,
    pub moment: Option<VideoMoment>,
    pub taken_s: Option<f64>,
    pub outcome: Outcome,
    /// This names the model that searched it. Schema 2 did not keep it.
    pub model: Option<String>,
    pub camera: Option<LatLon>,
    pub heading: Heading,
    /// This is true if people in the middle of it were too small to find.
    pub is_coarse: bool,
    pub footprint: Option<Footprint>,
}

impl FrameFacts {
    /// Gives a frame that was searched, and of which nothing else is known yet.
    pub fn named(name: String) -> Self {
        FrameFacts {
            source: 0,
            name,
            moment: None,
            taken_s: None,
            outcome: Outcome::Searched,
            model: None,
            camera: None,
            heading: Heading::Absent,
            is_coarse: false,
            footprint: None,
        }
    }
}

/// The rest of what is written down about a frame.
#[derive(Clone, Default)]
pub struct FrameDetails {
    /// This is `None` if the frame could not be decoded.
    pub size_px: Option<[u32; 2]>,
    pub cm_per_px: Option<f64>,
    pub view: Option<KeptView>,
    /// This was added to a recorded heading that proved wrong.
    pub heading_turned_deg: Option<f64>,
    /// This says why the frame was not searched, or was searched only in part.
    pub error: Option<String>,
    /// A flight records the frame at this path in its mission folder.
    pub recording: Option<String>,
    /// This is the size of a photo that stood in for a flight's camera.
    pub photo_bytes: Option<u64>,
    /// The camera looks more ahead than down.
    pub is_shallow: bool,
    pub is_thermal: bool,
    /// A live picture had not changed for this long.
    pub still_for_s: Option<f64>,
    pub unplaced: Option<Unplaced>,
    /// This is `None` if the frame could not be decoded.
    pub measured: Option<Measured>,
    /// This is the stored frame that an earlier try at the same file left.
    pub replaces: Option<usize>,
}
