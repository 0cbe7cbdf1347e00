//! All that is kept of one frame once it is searched, so that its pixels can be freed.

use anyhow::Result;
use image::RgbImage;
use serde_json::json;

use super::heading::Heading;
use super::locator::{Located, Locator};
use super::search::Search;
use crate::domain::{Detection, Frame};
use crate::geo::{NoPosition, View};
use crate::imaging::{Crop, alert_crop, overview};
use crate::input::footage::{FootageFrame, Trouble};
use crate::mission::json_lines::FrameRecord;
use crate::mission::store::{FrameFacts, Outcome};

/// In place of a source: a recording is one file for each frame.
const LIVE_CAMERA: usize = usize::MAX;

pub struct SearchedFrame {
    /// Still without its heading and footprint.
    pub frame: FrameFacts,
    /// Still without its boxes.
    pub record: FrameRecord,
    pub view: Result<View, NoPosition>,
    pub size_px: [f64; 2],
    /// Which video or camera it is from, and its time there.
    pub in_video: Option<(usize, f64)>,
    pub overview: Option<RgbImage>,
    pub found: Vec<Found>,
    pub coarsest_cm_per_px: f64,
    /// A resumed scan reads its last stored frame again, only to compare the next one with it.
    pub is_stored: bool,
}

pub struct Found {
    pub detection: Detection,
    pub is_alert: bool,
    pub crop: Option<Crop>,
}

impl SearchedFrame {
    pub fn new(
        FootageFrame { source, name, moment, frame }: FootageFrame,
        search: &Search,
        locator: &Locator,
        is_stored: bool,
    ) -> Self {
        let (outcome, heading) = (Outcome::Searched, Heading::Absent);
        let mut report = SearchedFrame {
            record: FrameRecord {
                frame: name.clone(),
                detections: Some(Vec::new()),
                ..FrameRecord::default()
            },
            frame: FrameFacts {
                source,
                name,
                moment,
                taken_s: None,
                outcome,
                camera: None,
                heading,
                is_coarse: false,
                footprint: None,
            },
            view: Err(NoPosition::NoPose(String::new())),
            size_px: [0.0; 2],
            in_video: moment.map(|moment| (source, moment.time_s)),
            overview: None,
            found: Vec::new(),
            coarsest_cm_per_px: 0.0,
            is_stored,
        };
        let damage = match frame {
            Ok(frame) => report.search(&frame, search, locator).map(|()| frame.damage),
            Err(Trouble::DamagedVideo(damage)) => Ok(Some(damage)),
            Err(Trouble::Unreadable(error)) => Err(error),
        };
        (report.frame.outcome, report.record.error) = match damage {
            Ok(None) => (Outcome::Searched, None),
            Ok(Some(damage)) => (
                Outcome::Damaged,
                Some(format!(
                    "damaged, and searched only as far as it decodes ({damage}); copy it from the card again"
                )),
            ),
            Err(error) => (Outcome::NotSearched, Some(format!("not searched: {error:#}"))),
        };
        if let Some(error) = &report.record.error {
            tracing::warn!("{error}");
        }
        report
    }

    fn search(&mut self, frame: &Frame, search: &Search, locator: &Locator) -> Result<()> {
        let (picture, Located { camera, view, resolution }) =
            (&frame.picture, locator.locate(frame));
        (self.frame.camera, self.frame.taken_s, self.view, self.size_px) =
            (camera, frame.capture.taken_s, view, frame.size_px().into());
        self.in_video =
            self.in_video.or(frame.capture.stream_s.map(|time_s| (LIVE_CAMERA, time_s)));
        let facts = [
            ("width", json!(picture.width())),
            ("height", json!(picture.height())),
            ("time_s", json!(self.frame.moment.map(|moment| moment.time_s))),
            ("camera", json!(camera)),
            (
                "ground_cm_per_px",
                json!(resolution.map(|resolution| (resolution.cm_per_px * 100.0).round() / 100.0)),
            ),
        ];
        self.record.other = facts
            .into_iter()
            .filter(|(_, value)| !value.is_null())
            .map(|(key, value)| (key.to_owned(), value))
            .collect();
        if !self.is_stored {
            let result = search.search(frame, resolution)?;
            self.coarsest_cm_per_px = result.coarsest_cm_per_px;
            self.frame.is_coarse = resolution
                .is_some_and(|resolution| resolution.cm_per_px > result.coarsest_cm_per_px);
            for detection in result.detections {
                let is_alert = search.is_alert(&detection);
                let crop = is_alert.then(|| alert_crop(picture, detection.bbox).ok()).flatten();
                self.found.push(Found { detection, is_alert, crop });
            }
        }
        if self.can_be_followed() || self.found.iter().any(|found| found.is_alert) {
            self.overview = overview(picture).ok();
        }
        Ok(())
    }

    /// Whether its motion from the frame before says anything.
    pub fn can_be_followed(&self) -> bool {
        self.view.is_ok() || self.in_video.is_some()
    }
}
