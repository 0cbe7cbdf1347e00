//! Crops and scaled copies of a frame.

use anyhow::Result;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};
use image::{GenericImageView, RgbImage};
use turbojpeg::{Image, PixelFormat, Subsamp};

use crate::bbox::BBox;

/// Five people on scrub, drawn by the training package's generator.
pub const SCENE: &[u8] = include_bytes!("../models/demo/synthetic-scene.jpg");

/// Ground to show on each side of an alert's box: about 2 m at the usual resolution.
const CONTEXT_PX: f64 = 96.0;
const LEAST_VIEW_PX: f64 = 64.0;
const OVERVIEW_PX: f64 = 512.0;

#[derive(Clone)]
pub struct Crop {
    /// The part of the frame that it shows.
    pub view: BBox,
    pub jpeg: Vec<u8>,
}

/// The box and its surroundings, at the photo's own resolution and with nothing drawn over them.
pub fn alert_crop(picture: &RgbImage, bbox: BBox) -> Result<Crop> {
    let wanted = BBox::around(bbox.centre(), bbox.size().map(|length| length + 2.0 * CONTEXT_PX));
    let (pixels, view) = crop(picture, wanted);
    Ok(Crop { view, jpeg: encode_jpeg(&pixels)? })
}

/// The whole pixels of `wanted` that lie in the picture, and which those are.
pub fn crop(picture: &RgbImage, wanted: BBox) -> (RgbImage, BBox) {
    let inside = wanted.clipped([picture.width(), picture.height()].map(f64::from));
    let edges @ [left, top, right, bottom] = <[f64; 4]>::from(inside).map(|edge| edge as u32);
    let pixels = picture.view(left, top, right - left, bottom - top).to_image();
    let [left, top, right, bottom] = edges.map(f64::from);
    (pixels, BBox { left, top, right, bottom })
}

/// Colour is kept at full resolution: a jacket may be a few pixels wide.
pub fn encode_jpeg(picture: &RgbImage) -> Result<Vec<u8>> {
    encode(picture, 90, Subsamp::None)
}

/// Smaller, since a mission keeps one for every frame.
pub fn encode_overview(picture: &RgbImage) -> Result<Vec<u8>> {
    encode(picture, 70, Subsamp::Sub2x2)
}

/// For a frame that did not come as a JPEG. A scan of it should find what the flight did.
pub fn encode_recording(picture: &RgbImage) -> Result<Vec<u8>> {
    encode(picture, 95, Subsamp::Sub2x2)
}

/// The middle of `crop` round `person`, as fine as fits `most_bytes`. `context` is how many of the
/// person's lengths it spans at most.
pub fn shrink(crop: &Crop, person: BBox, context: f64, most_bytes: usize) -> Result<Crop> {
    let whole: RgbImage = image::load_from_memory(&crop.jpeg)?.into_rgb8();
    let ([x, y], [width, height]) = (person.centre(), person.size());
    let middle = [x - crop.view.left, y - crop.view.top];
    let (pixels, part) = self::crop(
        &whole,
        BBox::around(middle, [(context * width.max(height)).max(LEAST_VIEW_PX); 2]),
    );
    let [x, y] = part.centre();
    let view = BBox::around([x + crop.view.left, y + crop.view.top], part.size());
    // Below a quality of 40, fewer pixels look better than coarser ones.
    for step in 0..16 {
        let picture = scaled(&pixels, 0.8_f64.powi(step))?;
        for quality in [90, 80, 70, 60, 50, 40] {
            let mut compressor = turbojpeg::Compressor::new()?;
            compressor.set_quality(quality)?;
            compressor.set_subsamp(Subsamp::Sub2x2)?;
            compressor.set_optimize(true)?;
            let jpeg = compressor.compress_to_vec(as_image(&picture))?;
            if jpeg.len() <= most_bytes {
                return Ok(Crop { view, jpeg });
            }
        }
    }
    anyhow::bail!("the picture does not fit {most_bytes} bytes")
}

fn encode(picture: &RgbImage, quality: i32, colour: Subsamp) -> Result<Vec<u8>> {
    Ok(turbojpeg::compress(as_image(picture), quality, colour)?.to_vec())
}

fn as_image(picture: &RgbImage) -> Image<&[u8]> {
    let (width, height, format) =
        (picture.width() as usize, picture.height() as usize, PixelFormat::RGB);
    Image { pixels: &picture.as_raw()[..], width, pitch: width * format.size(), height, format }
}

/// A small copy of a whole frame, for the map and for seeing how the picture moves.
pub fn overview(picture: &RgbImage) -> Result<RgbImage> {
    let factor = OVERVIEW_PX / f64::from(picture.width().max(picture.height()));
    resize(picture, factor.min(1.0), ResizeAlg::SuperSampling(FilterType::Box, 2))
}

pub fn scaled(picture: &RgbImage, factor: f64) -> Result<RgbImage> {
    let filter = if factor > 1.0 { FilterType::Bilinear } else { FilterType::Hamming };
    resize(picture, factor, ResizeAlg::Convolution(filter))
}

fn resize(picture: &RgbImage, factor: f64, how: ResizeAlg) -> Result<RgbImage> {
    let [width, height] = [picture.width(), picture.height()]
        .map(|length| (f64::from(length) * factor).round().max(1.0) as u32);
    let mut result = RgbImage::new(width, height);
    let from = TypedImageRef::<U8x3>::from_buffer(picture.width(), picture.height(), picture)?;
    let mut to = TypedImage::from_buffer(width, height, &mut result)?;
    Resizer::new().resize_typed(&from, &mut to, &ResizeOptions::new().resize_alg(how))?;
    Ok(result)
}
