//! What the user has said about the camera.

use std::str::FromStr;

use anyhow::{Context, Result};

use super::pixels::{Layout, PixelFormat};

/// Any camera and any board can manage this.
pub const USUAL_SIZE_PX: [u32; 2] = [1920, 1080];

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FrameSize(pub [u32; 2]);

impl FromStr for FrameSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sides = text.split(['x', 'X', '×', ',', ' ']).filter(|side| !side.is_empty());
        let sides: Option<Vec<u32>> =
            sides.map(|side| side.parse().ok().filter(|px| (16..=16_384).contains(px))).collect();
        let size = sides.and_then(|sides| sides.try_into().ok());
        size.map(FrameSize)
            .ok_or("give width and height, each from 16 to 16384, such as 1920x1080".into())
    }
}

pub struct CameraSettings {
    pub source: String,
    /// The program and its arguments, for the source `command`.
    pub command: Vec<String>,
    pub fps: Option<f64>,
    pub size_px: Option<[u32; 2]>,
    pub format: Option<PixelFormat>,
    pub stride_bytes: Option<u32>,
    pub delay_s: Option<f64>,
    pub speed_m_per_s: Option<f64>,
}

impl CameraSettings {
    pub fn is_stream(&self) -> bool {
        self.source.contains("://")
    }

    /// In this long, the ground moves by three pixels of 2 cm.
    pub(super) fn longest_exposure_us(&self) -> u32 {
        const MOST_BLUR_M: f64 = 0.06;
        const USUAL_SPEED_M_PER_S: f64 = 10.0;
        (1e6 * MOST_BLUR_M / self.speed_m_per_s.unwrap_or(USUAL_SPEED_M_PER_S)).round() as u32
    }

    /// Gives `None` for MJPEG, whose frames describe themselves.
    pub(super) fn raw_layout(&self) -> Result<Option<Layout>> {
        let Some(format) = self.format.filter(|&format| format != PixelFormat::Mjpeg) else {
            return Ok(None);
        };
        let size_px =
            self.size_px.context("raw frames do not say how large they are; give --size")?;
        Layout::new(format, size_px, self.stride_bytes).map(Some)
    }
}
