//! Chooses the daylight or the thermal model for each frame of a scan.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Result, anyhow};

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

pub struct ModelChoice<'a> {
    usual: &'a Search,
    /// This is `None` if the user chose the model.
    start_thermal: Option<&'a (dyn Fn() -> Result<Search> + Sync)>,
    thermal: OnceLock<Result<Search>>,
    has_warned: AtomicBool,
}

impl<'a> ModelChoice<'a> {
    /// The thermal model is started only when a frame needs it.
    pub fn new(
        usual: &'a Search,
        start_thermal: Option<&'a (dyn Fn() -> Result<Search> + Sync)>,
    ) -> Self {
        ModelChoice {
            usual,
            start_thermal,
            thermal: OnceLock::new(),
            has_warned: AtomicBool::new(false),
        }
    }

    pub fn usual(&self) -> &Search {
        self.usual
    }

    /// It also notes the frame's band in the frame.
    pub fn choose(&self, frame: &mut Frame) -> Result<&Search> {
        let band = frame.capture.band.unwrap_or_else(|| band_by_pixels(frame));
        frame.capture.band = Some(band);
        if (band == Band::Thermal) == self.usual.is_thermal {
            return Ok(self.usual);
        }
        if let Some(start) = self.start_thermal {
            return self.thermal.get_or_init(start).as_ref().map_err(|error| anyhow!("{error:#}"));
        }
        if !self.has_warned.swap(true, Ordering::Relaxed) {
            let kind = if band == Band::Thermal { "thermal" } else { "daylight" };
            tracing::warn!(
                "this looks like a {kind} picture, which the model {} does not suit; leave out --model to have one chosen for each picture",
                self.usual.model_name
            );
        }
        Ok(self.usual)
    }
}

/// Grey alone is not enough, since a large photo in black and white is not thermal.
fn band_by_pixels(Frame { picture, capture, .. }: &Frame) -> Band {
    let size_px = [picture.width().max(picture.height()), picture.width().min(picture.height())];
    let may_be = THERMAL_SIZES_PX.contains(&size_px)
        || capture.stream_s.is_some() && size_px[0] <= MOST_VIDEO_PX;
    if may_be && Palette::of(picture).is_unnatural { Band::Thermal } else { Band::Visible }
}
