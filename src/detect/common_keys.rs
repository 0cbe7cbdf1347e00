//! What the manifests of every kind of network have in common.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::Result;
use image::RgbImage;
use image::buffer::ConvertBuffer;
use serde::Deserialize;

use super::region::ScaledPicture;
use crate::imaging::Picture;

/// This holds a number's key, its value, and what it may be.
pub type Range = (&'static str, f64, RangeInclusive<f64>);

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Input {
    /// Network pixels for each pixel of the photo.
    pub scale: f64,
    /// How many of a pixel's top bits the networks take.
    #[serde(default = "whole_bytes")]
    pub bits: u32,
    /// Whether colour is dropped first, as from a thermal camera's palette.
    #[serde(default)]
    pub grey: bool,
    /// The finest and coarsest ground resolution of the photo that the model expects.
    pub ground_cm_per_px: [f64; 2],
}

fn whole_bytes() -> u32 {
    u8::BITS
}

impl Input {
    /// Gives the photo without its colour, if the networks expect that.
    pub fn coloured(self, photo: &Arc<Picture>) -> Arc<Picture> {
        if !self.grey {
            return photo.clone();
        }
        let grey: RgbImage = photo.with_rgb(|all| image::imageops::grayscale(all)).convert();
        Arc::new(grey.into())
    }

    /// Gives the photo as the networks see it, if it is searched as if `zoom` times as large.
    pub fn scaled(self, photo: &Arc<Picture>, zoom: f64) -> Result<ScaledPicture> {
        ScaledPicture::at(&self.coloured(photo), zoom * self.scale, self.bits, 4)
    }
}
