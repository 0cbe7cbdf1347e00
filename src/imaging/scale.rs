//! Scaled copies of a picture.

use std::ops::Deref;

use anyhow::Result;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::{ImageBuffer, Rgb, RgbImage};

use super::picture::Picture;

const OVERVIEW_PX: f64 = 512.0;
/// Each of an overview's pixels is the mean of about this many of the frame's each way.
const OVERVIEW_SAMPLES: f64 = 2.0;

/// A small copy of a whole frame, for the map and for seeing how the picture moves.
pub fn overview(picture: &Picture) -> Result<RgbImage> {
    let size_px = [picture.width(), picture.height()];
    let factor = (OVERVIEW_PX / f64::from(size_px[0].max(size_px[1]))).min(1.0);
    let step_px = ((factor * OVERVIEW_SAMPLES).recip().round() as u32)
        .clamp(1, size_px[0].min(size_px[1]).max(1));
    let samples = picture.lattice(picture.whole(), step_px);
    resize(&samples, times(size_px, factor), FilterType::Box)
}

pub fn scaled(
    picture: &ImageBuffer<Rgb<u8>, impl Deref<Target = [u8]>>,
    factor: f64,
) -> Result<RgbImage> {
    let filter = if factor > 1.0 { FilterType::Bilinear } else { FilterType::Hamming };
    resize(picture, times([picture.width(), picture.height()], factor), filter)
}

fn times(size_px: [u32; 2], factor: f64) -> [u32; 2] {
    size_px.map(|length| (f64::from(length) * factor).round().max(1.0) as u32)
}

fn resize(
    picture: &ImageBuffer<Rgb<u8>, impl Deref<Target = [u8]>>,
    [width, height]: [u32; 2],
    filter: FilterType,
) -> Result<RgbImage> {
    let mut result = RgbImage::new(width, height);
    let from = TypedImageRef::<U8x3>::from_buffer(picture.width(), picture.height(), picture)?;
    let mut to = TypedImage::from_buffer(width, height, &mut result)?;
    let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter));
    Resizer::new().resize_typed(&from, &mut to, &options)?;
    Ok(result)
}
