//! The TIFF photos that the `image` crate fails on: those in tiles, or in JPEG's own colours.

use std::io::{Read, Seek};

use anyhow::{Context, Result};
use image::{DynamicImage, ImageBuffer};
use tiff::ColorType;
use tiff::decoder::{ChunkType, DecodingResult};

use crate::imaging::check_size;
use crate::input::tiff_samples::{open_tiff, read_samples, rgb_of};

/// Gives the picture with any damage, or `None` for a TIFF of another kind.
pub fn decode(
    file: impl Read + Seek,
    most_bytes: u64,
) -> Result<Option<(DynamicImage, Option<String>)>> {
    use ColorType::{Gray, RGB, RGBA, YCbCr};
    let Ok(mut tiff) = open_tiff(file, most_bytes) else { return Ok(None) };
    let (Ok(kind), Ok(layout)) = (tiff.colortype(), tiff.image_buffer_layout()) else {
        return Ok(None);
    };
    let is_tiled = tiff.get_chunk_type() == ChunkType::Tile
        && matches!(kind, Gray(8 | 16) | RGB(8 | 16) | RGBA(8));
    if layout.planes > 1 || !is_tiled && kind != YCbCr(8) {
        return Ok(None);
    }
    let (width, height) = tiff.dimensions()?;
    check_size(width.into(), height.into())?;
    let (samples, damage) = read_samples(&mut tiff)?;
    let picture = match (kind, samples) {
        (Gray(_), DecodingResult::U8(all)) => {
            ImageBuffer::from_raw(width, height, all).map(DynamicImage::ImageLuma8)
        }
        (Gray(_), DecodingResult::U16(all)) => {
            ImageBuffer::from_raw(width, height, all).map(DynamicImage::ImageLuma16)
        }
        (RGB(_), DecodingResult::U16(all)) => {
            ImageBuffer::from_raw(width, height, all).map(DynamicImage::ImageRgb16)
        }
        (RGBA(_), DecodingResult::U8(all)) => {
            ImageBuffer::from_raw(width, height, all).map(DynamicImage::ImageRgba8)
        }
        (_, DecodingResult::U8(mut all)) => {
            // What did not decode stays black.
            let pixels = all
                .as_chunks_mut()
                .0
                .iter_mut()
                .filter(|pixel| kind == YCbCr(8) && **pixel != [0; 3]);
            pixels.for_each(|pixel| *pixel = rgb_of(*pixel));
            ImageBuffer::from_raw(width, height, all).map(DynamicImage::ImageRgb8)
        }
        _ => None,
    };
    let picture =
        picture.context("its samples are not those of a picture; save it again as a JPEG")?;
    Ok(Some((picture, damage.map(|error| error.to_string()))))
}
