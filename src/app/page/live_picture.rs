//! The frame that `sarspot watch` searched last, with its boxes.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::domain::{Frame, Label};
use crate::imaging::{Picture, encode_overview};
use crate::pipeline::SearchedFrame;

/// The boxes travel in a header, which has to stay short.
const MOST_BOXES: usize = 60;
const MOST_SIDE_PX: u32 = 1920;

#[derive(Clone, Serialize, Deserialize)]
pub struct LiveBox {
    /// Its edges are shares of the picture's sides.
    #[serde(rename = "box")]
    shares: [f64; 4],
    peak: f64,
    is_alert: bool,
}

pub struct LivePicture {
    /// One that another process searched comes only as a JPEG.
    picture: Option<Arc<Picture>>,
    pub boxes: Vec<LiveBox>,
    /// Its search ended this long after the frame was due here.
    pub behind_s: f64,
    jpeg: OnceLock<Option<Vec<u8>>>,
}

impl LivePicture {
    pub fn new(frame: &Frame, searched: &SearchedFrame, behind_s: f64) -> Self {
        let alerts =
            searched.alerting.iter().map(|alerting| &searched.detections[alerting.detection_index]);
        let on_screen =
            searched.detections.iter().filter(|detection| detection.label == Label::Overlay);
        let boxes = alerts.chain(on_screen).take(MOST_BOXES).map(|detection| {
            let edges = <[f64; 4]>::from(detection.bbox);
            let shares =
                [0, 1, 2, 3].map(|at| (1e4 * edges[at] / frame.size_px()[at % 2]).round() / 1e4);
            LiveBox { shares, peak: detection.peak, is_alert: detection.label != Label::Overlay }
        });
        LivePicture {
            picture: Some(frame.picture.clone()),
            boxes: boxes.collect(),
            behind_s,
            jpeg: OnceLock::new(),
        }
    }

    pub(super) fn of_jpeg(jpeg: Vec<u8>, boxes: Vec<LiveBox>) -> Self {
        LivePicture { picture: None, boxes, behind_s: 0.0, jpeg: Some(jpeg).into() }
    }

    /// It is encoded once, and only if some page asks for it.
    pub fn jpeg(&self) -> Option<Vec<u8>> {
        let encode = || {
            let picture = self.picture.as_ref()?;
            let step_px = picture.width().max(picture.height()).div_ceil(MOST_SIDE_PX);
            encode_overview(&picture.lattice(picture.whole(), step_px)).ok()
        };
        self.jpeg.get_or_init(encode).clone()
    }
}
