//! The frame that `sarspot watch` searched last, with its boxes.

use std::sync::{Arc, OnceLock};

use serde_json::{Value, json};

use crate::domain::Frame;
use crate::imaging::{Picture, encode_overview};
use crate::pipeline::{OVERLAY_LABEL, SearchedFrame};

/// The boxes travel in a header, which has to stay short.
const MOST_BOXES: usize = 60;
const MOST_SIDE_PX: u32 = 1920;

pub struct LivePicture {
    picture: Arc<Picture>,
    /// Their edges are shares of the picture's sides.
    pub boxes: Vec<Value>,
    /// Its search ended this long after the frame was due here.
    pub behind_s: f64,
    jpeg: OnceLock<Option<Vec<u8>>>,
}

impl LivePicture {
    pub fn new(frame: &Frame, searched: &SearchedFrame, behind_s: f64) -> Self {
        let alerts = searched.alerting.iter().map(|own| &searched.detections[own.detection_index]);
        let on_screen = searched.detections.iter().filter(|own| own.label == OVERLAY_LABEL);
        let boxes = alerts.chain(on_screen).take(MOST_BOXES).map(|own| {
            let edges = <[f64; 4]>::from(own.bbox);
            let shares =
                [0, 1, 2, 3].map(|at| (1e4 * edges[at] / frame.size_px()[at % 2]).round() / 1e4);
            json!({ "box": shares, "peak": own.peak, "is_alert": own.label != OVERLAY_LABEL })
        });
        LivePicture {
            picture: frame.picture.clone(),
            boxes: boxes.collect(),
            behind_s,
            jpeg: OnceLock::new(),
        }
    }

    /// It is encoded once, and only if some page asks for it.
    pub fn jpeg(&self) -> Option<Vec<u8>> {
        let picture = &self.picture;
        let step_px = picture.width().max(picture.height()).div_ceil(MOST_SIDE_PX);
        self.jpeg
            .get_or_init(|| encode_overview(&picture.lattice(picture.whole(), step_px)).ok())
            .clone()
    }
}
