//! The JSON lines form of frames and their boxes, shared by detections and truth files.

mod line;
mod reader;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::domain::{Detection, Label};
use crate::imaging::BBox;
pub use line::{line_of, placed_line};
pub use reader::{explain, read_frames};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(expecting = "one frame a line, as an object with `frame` and `detections`")]
pub struct FrameRecord {
    pub frame: String,
    /// `width`, `height`, `camera`, and whatever else another tool wrote, in its order.
    #[serde(flatten)]
    pub other: Map<String, Value>,
    /// Only a frame with an `error` may leave this out.
    pub detections: Option<Vec<BoxRecord>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(expecting = "a detection, as an object with `label`, `box` and `score`")]
pub struct BoxRecord {
    #[serde(default = "person")]
    pub label: Label,
    #[serde(rename = "box")]
    pub bbox: BBox,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub score: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub peak: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub members: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub alert: Option<bool>,
    #[serde(flatten)]
    pub other: Map<String, Value>,
}

fn person() -> Label {
    "person".into()
}

impl FrameRecord {
    pub fn boxes(&self) -> &[BoxRecord] {
        self.detections.as_deref().unwrap_or_default()
    }

    /// Its boxes, which must all have scores.
    pub fn scored(&self) -> anyhow::Result<Vec<Detection>> {
        let scored = |record: &BoxRecord| {
            let Some(score) = record.score else {
                anyhow::bail!(
                    "a box in frame {:?} has no `score`; give a detector's output here, not a truth file",
                    self.frame
                );
            };
            let (peak, members) = (record.peak.unwrap_or(score), record.members.unwrap_or(1));
            Ok(Detection { label: record.label.clone(), bbox: record.bbox, score, peak, members })
        };
        self.boxes().iter().map(scored).collect()
    }
}

impl BoxRecord {
    pub fn new(detection: Detection, alert: Option<bool>) -> Self {
        let Detection { label, bbox, score, peak, members } = detection;
        BoxRecord {
            label,
            bbox,
            score: Some(score),
            peak: Some(peak),
            members: Some(members),
            alert,
            other: Map::new(),
        }
    }
}
