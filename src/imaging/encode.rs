//! Pictures as JPEGs, for people to look at.

use std::io::Cursor;
use std::ops::Deref;

use anyhow::Result;
use image::{ImageBuffer, ImageFormat, Rgb, RgbImage, RgbaImage};
use turbojpeg::{Image, PixelFormat, Subsamp};

use super::bbox::BBox;
use super::picture::Picture;
use super::scale::scaled;

/// Ground to show on each side of an alert's box: about 2 m at the usual resolution.
const CONTEXT_PX: f64 = 96.0;
const LEAST_VIEW_PX: f64 = 64.0;

#[derive(Clone)]
pub struct Crop {
    /// The part of the frame that it shows.
    pub view: BBox,
    pub jpeg: Vec<u8>,
}

/// The box and its surroundings, at the photo's own resolution and with nothing drawn over them.
pub fn alert_crop(picture: &Picture, bbox: BBox) -> Result<Crop> {
    let wanted = BBox::around(bbox.centre(), bbox.size().map(|length| length + 2.0 * CONTEXT_PX));
    let (pixels, view) = picture.crop(wanted);
    Ok(Crop { view, jpeg: encode_jpeg(&pixels)? })
}

/// Colour is kept at full resolution: a jacket may be a few pixels wide.
pub fn encode_jpeg(picture: &RgbImage) -> Result<Vec<u8>> {
    encode(picture, 90, Subsamp::None)
}

/// Smaller, since a mission keeps one for every frame.
pub fn encode_overview(picture: &RgbImage) -> Result<Vec<u8>> {
    encode(picture, 70, Subsamp::Sub2x2)
}

/// This is for a layer of a map, through which others show.
pub fn encode_png(picture: &RgbaImage) -> Result<Vec<u8>> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, ImageFormat::Png)?;
    Ok(bytes.into_inner())
}

/// For a frame that did not come as a JPEG. A scan of it should find what the flight did.
pub fn encode_recording(picture: &Picture) -> Result<Vec<u8>> {
    picture.with_rgb(|all| encode(all, 95, Subsamp::Sub2x2))
}

/// The middle of `crop` round `person`, as fine as fits `most_bytes`. `context` is how many of the
/// person's lengths it spans at most. The JPEG is progressive, so that its start gives a preview.
pub fn shrink(crop: &Crop, person: BBox, context: f64, most_bytes: usize) -> Result<Crop> {
    let whole = Picture::from(image::load_from_memory(&crop.jpeg)?.into_rgb8());
    let [x, y] = person.centre();
    let middle = [x - crop.view.left, y - crop.view.top];
    let (pixels, part) =
        whole.crop(BBox::around(middle, [(context * person.longer_side()).max(LEAST_VIEW_PX); 2]));
    Ok(Crop {
        view: part.shifted([crop.view.left, crop.view.top]),
        jpeg: encode_within(&pixels, most_bytes)?,
    })
}

/// Gives a progressive JPEG that is as fine as fits.
pub fn encode_within(pixels: &RgbImage, most_bytes: usize) -> Result<Vec<u8>> {
    // Below a quality of 40, fewer pixels look better than coarser ones.
    for step in 0..16 {
        let picture = scaled(pixels, 0.8_f64.powi(step))?;
        for quality in [90, 80, 70, 60, 50, 40] {
            let mut compressor = turbojpeg::Compressor::new()?;
            compressor.set_quality(quality)?;
            compressor.set_subsamp(Subsamp::Sub2x2)?;
            compressor.set_progressive(true)?;
            let jpeg = compressor.compress_to_vec(as_image(&picture))?;
            if jpeg.len() <= most_bytes {
                return Ok(jpeg);
            }
        }
    }
    anyhow::bail!("the picture does not fit {most_bytes} bytes")
}

fn encode(
    picture: &ImageBuffer<Rgb<u8>, impl Deref<Target = [u8]>>,
    quality: i32,
    colour: Subsamp,
) -> Result<Vec<u8>> {
    Ok(turbojpeg::compress(as_image(picture), quality, colour)?.to_vec())
}

fn as_image(picture: &ImageBuffer<Rgb<u8>, impl Deref<Target = [u8]>>) -> Image<&[u8]> {
    let (width, height, format) =
        (picture.width() as usize, picture.height() as usize, PixelFormat::RGB);
    Image { pixels: &picture.as_raw()[..], width, pitch: width * format.size(), height, format }
}
