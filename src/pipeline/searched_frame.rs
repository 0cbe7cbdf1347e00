//! All that is kept of one frame once it is searched, so that its pixels can be freed.

use anyhow::Result;
use glam::DVec2;
use image::RgbImage;

use super::frame_facts::{FrameDetails, FrameFacts, Outcome};
use super::locator::{Located, Locator};
use super::measured::Measured;
use super::pixel_sample::PixelSample;
use super::recall::left_by;
use super::search::Search;
use crate::detect::{Cleared, Pace, is_worn};
use crate::domain::{Detection, Frame, Label};
use crate::geo::{Band, NoPosition, View};
use crate::imaging::{Appearance, Crop, alert_crop, overview};
use crate::input::footage::{FootageFrame, Trouble};

/// A live search's frames count as one video under this number, however many files they are recorded in.
pub(super) const LIVE_CAMERA: usize = usize::MAX;

/// A detection that reaches the alert threshold.
pub struct Alerting {
    pub detection_index: usize,
    pub crop: Option<Crop>,
    pub appearance: Option<Appearance>,
    pub has_colour: bool,
    pub warmest_c: Option<f64>,
}

/// What a live search has made of a picture before it is searched.
#[derive(Default)]
pub struct LookedOver<'a> {
    pub sample: Option<PixelSample>,
    pub overview: Option<RgbImage>,
    pub cleared: Option<&'a mut Cleared>,
}

pub struct SearchedFrame {
    /// Its heading and footprint are still to come.
    pub facts: FrameFacts,
    pub details: FrameDetails,
    pub view: Result<View, NoPosition>,
    /// This says which video or camera it is from, and its time there.
    pub in_video: Option<(usize, f64)>,
    pub overview: Option<RgbImage>,
    pub detections: Vec<Detection>,
    pub alerting: Vec<Alerting>,
    pub coarsest_cm_per_px: f64,
    /// This is the model's recall, less what the frame's light and blur cost.
    pub best_chance: f64,
    /// A resumed scan reads its last stored frame again, only to compare the next one with it.
    pub is_stored: bool,
}

impl SearchedFrame {
    pub fn new(
        footage: FootageFrame,
        search: &Search,
        locator: &Locator,
        pace: Pace,
        is_stored: bool,
    ) -> Self {
        Self::after_look(footage, search, locator, pace, is_stored, LookedOver::default())
    }

    pub fn after_look(
        FootageFrame { source, name, moment, is_of_stream, still_for_s, frame }: FootageFrame,
        search: &Search,
        locator: &Locator,
        pace: Pace,
        is_stored: bool,
        LookedOver { sample, overview, cleared }: LookedOver,
    ) -> Self {
        let mut searched = SearchedFrame {
            facts: FrameFacts { source, moment, ..FrameFacts::named(name) },
            details: FrameDetails { still_for_s, ..FrameDetails::default() },
            view: Err(NoPosition::NoPose(String::new())),
            in_video: moment.filter(|_| !is_of_stream).map(|moment| (source, moment.time_s)),
            overview,
            detections: Vec::new(),
            alerting: Vec::new(),
            coarsest_cm_per_px: 0.0,
            best_chance: 0.0,
            is_stored,
        };
        let damage = match frame {
            Ok(frame) => searched
                .search(&frame, sample, search, locator, pace, cleared)
                .map(|()| frame.damage),
            Err(Trouble::DamagedVideo(damage)) => Ok(Some(damage)),
            Err(Trouble::Unreadable(error)) => Err(error),
        };
        (searched.facts.outcome, searched.details.error) = match damage {
            Ok(None) => (searched.facts.outcome, None),
            Ok(Some(damage)) => (
                Outcome::Damaged,
                Some(format!(
                    "damaged, and searched only as far as it decodes ({damage}); copy it from the card again"
                )),
            ),
            Err(error) => (Outcome::NotSearched, Some(format!("not searched: {error:#}"))),
        };
        if let Some(error) = &searched.details.error {
            tracing::warn!("{error}");
        }
        searched
    }

    fn search(
        &mut self,
        frame: &Frame,
        sample: Option<PixelSample>,
        search: &Search,
        locator: &Locator,
        pace: Pace,
        cleared: Option<&mut Cleared>,
    ) -> Result<()> {
        let (picture, Located { pose, lens, camera, view, resolution }) =
            (&frame.picture, locator.locate(frame));
        (self.facts.camera, self.facts.taken_s, self.view) = (camera, frame.capture.taken_s, view);
        let sample = sample.unwrap_or_else(|| PixelSample::at(picture));
        // Cold ground is dark in a thermal picture, and still shows a person.
        if sample.fault.is_some() || sample.is_mostly_dark && !search.is_thermal {
            self.facts.outcome = Outcome::Blank;
        } else if frame.capture.band.is_some_and(|band| {
            band != if search.is_thermal { Band::Thermal } else { Band::Visible }
        }) {
            self.facts.outcome = Outcome::Unsuited;
        }
        self.details.is_thermal = search.is_thermal;
        self.details.size_px = Some([picture.width(), picture.height()]);
        self.details.cm_per_px = resolution.map(|resolution| resolution.cm_per_px);
        self.in_video =
            self.in_video.or(frame.capture.stream_s.map(|time_s| (LIVE_CAMERA, time_s)));
        if !self.is_stored {
            let result = search.search_at(
                pace,
                cleared.unwrap_or(&mut Cleared::default()),
                frame,
                resolution,
            )?;
            self.facts.model = Some(search.model_name.clone());
            self.coarsest_cm_per_px = result.coarsest_cm_per_px;
            self.facts.is_coarse = self.details.cm_per_px > Some(result.coarsest_cm_per_px);
            self.details.is_shallow = self.view.as_ref().is_ok_and(View::is_shallow);
            // A frame that has a time may be placed later, by a log.
            if camera.is_some() || frame.capture.taken_s.is_some() {
                self.best_chance = search.recall * left_by(frame, search.is_thermal);
            }
            let mut measured = Measured::of(&frame.capture, pose, lens);
            (measured.coarsest_cm_per_px, measured.best_chance) =
                (self.coarsest_cm_per_px, self.best_chance);
            measured.set_height_m = locator.surface.height_m;
            self.details.measured = Some(measured);
            self.detections =
                [&result.detections[..], &result.colours.detections, &result.heat].concat();
            let people = || result.detections.iter().filter(|detection| search.is_alert(detection));
            self.alerting = (self.detections.iter().enumerate())
                .filter(|(_, detection)| {
                    search.is_alert(detection) && !people().any(|person| is_worn(detection, person))
                })
                .map(|(detection_index, detection)| Alerting {
                    detection_index,
                    has_colour: detection.label != Label::Colour
                        && result.colours.is_on(detection.bbox),
                    warmest_c: (frame.temperatures.as_ref()).and_then(|temperatures| {
                        temperatures.warmest_c(detection.bbox, picture.width())
                    }),
                    crop: alert_crop(picture, detection.bbox).ok(),
                    // A palette's colours say nothing of what someone wears.
                    appearance: Appearance::of(picture, detection.bbox)
                        .filter(|_| !search.is_thermal),
                })
                .collect();
        }
        if self.overview.is_none() && (self.can_be_followed() || !self.alerting.is_empty()) {
            self.overview = overview(picture).ok();
        }
        Ok(())
    }

    pub fn size_px(&self) -> DVec2 {
        self.details.size_px.unwrap_or_default().map(f64::from).into()
    }

    /// Says whether its motion from the frame before can mean anything.
    pub fn can_be_followed(&self) -> bool {
        self.view.is_ok() || self.in_video.is_some()
    }
}
