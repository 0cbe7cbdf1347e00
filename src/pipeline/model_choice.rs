//! Chooses the daylight or the thermal model for each frame.

use std::sync::OnceLock;

use anyhow::{Result, anyhow};

use super::pixel_sample::PixelSample;
use super::search::Search;
use crate::domain::Frame;
use crate::geo::Band;
use crate::imaging::Palette;

/// Thermal cameras save pictures of these sizes, with the longer side first.
const THERMAL_SIZES_PX: [[u32; 2]; 10] = [
    [160, 120],
    [256, 192],
    [320, 240],
    [320, 256],
    [336, 256],
    [384, 288],
    [640, 480],
    [640, 512],
    [1280, 960],
    [1280, 1024],
];
/// A thermal video, or one of the pilot's screen, may be scaled to any size up to this.
const MOST_VIDEO_PX: u32 = 1920;

/// It is given the daylight search, which it is to be like.
pub type StartThermal = Box<dyn Fn(&Search) -> Result<Search> + Send + Sync>;

pub struct ModelChoice {
    pub usual: Search,
    /// This is `None` if the user chose the model.
    start_thermal: Option<StartThermal>,
    thermal: OnceLock<Result<Search>>,
}

impl ModelChoice {
    /// The thermal model is started only when a frame needs it.
    pub fn new(usual: Search, start_thermal: Option<StartThermal>) -> Self {
        ModelChoice { usual, start_thermal, thermal: OnceLock::new() }
    }

    /// Notes the band of a frame that could be read, and gives the search for it.
    ///
    /// The user's own model is given even if it does not suit. A frame whose model cannot start
    /// becomes that error.
    pub fn choose<E: From<anyhow::Error>>(&self, read: &mut Result<Frame, E>) -> &Search {
        let Ok(frame) = read else { return &self.usual };
        frame.capture.band = frame.capture.band.or_else(|| band_by_pixels(frame));
        let is_thermal = frame.capture.band == Some(Band::Thermal);
        let Some(start) = self.start_thermal.as_ref().filter(|_| is_thermal) else {
            return &self.usual;
        };
        self.thermal.get_or_init(|| start(&self.usual)).as_ref().unwrap_or_else(|error| {
            *read = Err(anyhow!("{error:#}").into());
            &self.usual
        })
    }
}

/// It gives `None` for a picture that may be either: one that is blank, or grey at another size, as
/// a large photo in black and white is.
fn band_by_pixels(Frame { picture, capture, .. }: &Frame) -> Option<Band> {
    if !Palette::of(picture).is_unnatural {
        return Some(Band::Visible);
    }
    let size_px = [picture.width().max(picture.height()), picture.width().min(picture.height())];
    let may_be = THERMAL_SIZES_PX.contains(&size_px)
        || capture.stream_s.is_some()
            && size_px[0] <= MOST_VIDEO_PX
            && PixelSample::at(picture).fault.is_none();
    may_be.then_some(Band::Thermal)
}
