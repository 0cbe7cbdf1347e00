//! The raw sensor counts that DJI's and FLIR's thermal cameras keep in a JPEG, beside the picture.

use image::{ImageFormat, RgbImage};
use img_parts::jpeg::markers::{APP1, APP3, SOS};

use crate::imaging::stretched;

/// The largest sensors have about a megapixel.
const MOST_PIXELS: usize = 4 << 20;

/// Gives the counts as a grey picture of the sensor's own size, if the JPEG has them.
pub fn sensor_picture(jpeg: &[u8], size_px: [u32; 2]) -> Option<RgbImage> {
    let of_dji: Vec<&[u8]> =
        segments(jpeg).filter(|&(marker, _)| marker == APP3).map(|(_, own)| own).collect();
    let of_flir =
        segments(jpeg).filter(|&(marker, own)| marker == APP1 && own.starts_with(b"FLIR\0"));
    let of_flir: Vec<&[u8]> = of_flir.filter_map(|(_, own)| own.get(8..)).collect();
    let (size_px, counts) = dji(&of_dji.concat(), size_px).or_else(|| flir(&of_flir.concat()))?;
    Some(stretched(size_px, &counts))
}

/// Gives each segment's marker and contents, up to the pixels. It copies nothing.
fn segments(jpeg: &[u8]) -> impl Iterator<Item = (u8, &[u8])> {
    let mut rest = jpeg.get(2..).unwrap_or_default();
    std::iter::from_fn(move || {
        let [0xff, marker, high, low, ..] = *rest else { return None };
        let segment;
        (segment, rest) =
            rest.split_at_checked(2 + usize::from(u16::from_be_bytes([high, low])))?;
        (marker != SOS).then_some((marker, segment.get(4..)?))
    })
}

fn little_endian(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect()
}

/// DJI does not give the size, which is the picture's or half of it.
fn dji(bytes: &[u8], size_px: [u32; 2]) -> Option<([u32; 2], Vec<u16>)> {
    let fits = |[width, height]: &[u32; 2]| 2 * *width as usize * *height as usize == bytes.len();
    let size_px = [size_px, size_px.map(|side| side / 2)]
        .into_iter()
        .find(fits)
        .filter(|_| !bytes.is_empty())?;
    Some((size_px, little_endian(bytes)))
}

/// FLIR's FFF file has a directory of records. The first kind holds the counts, bare or as a PNG.
fn flir(file: &[u8]) -> Option<([u32; 2], Vec<u16>)> {
    let number = |bytes: &[u8], at: usize, length: usize, is_big: bool| {
        let own = bytes.get(at..at.checked_add(length)?)?;
        let add = |sum: usize, byte: &u8| sum << 8 | usize::from(*byte);
        Some(if is_big { own.iter().fold(0, add) } else { own.iter().rev().fold(0, add) })
    };
    // The version, which is near 100, shows the order of the bytes.
    let is_big = number(file, 20, 4, true)? < 200;
    let entries =
        file.get(number(file, 24, 4, is_big)?..)?.chunks(32).take(number(file, 28, 4, is_big)?);
    let entry = entries.into_iter().find(|entry| number(entry, 0, 2, is_big) == Some(1))?;
    let record = file.get(number(entry, 12, 4, is_big)?..)?.get(..number(entry, 16, 4, is_big)?)?;
    let is_big = number(record, 0, 2, true)? == 2;
    let (width, height, data) =
        (number(record, 2, 2, is_big)?, number(record, 4, 2, is_big)?, record.get(32..)?);
    (1..=MOST_PIXELS).contains(&(width * height)).then_some(())?;
    let mut counts = match data.starts_with(b"\x89PNG") {
        true => image::load_from_memory_with_format(data, ImageFormat::Png)
            .ok()?
            .into_luma16()
            .into_raw(),
        false => little_endian(data.get(..2 * width * height)?),
    };
    // Most cameras swap the bytes of their PNG, and some do not. The true order is the smoother.
    let roughness = |read: fn(u16) -> u16| {
        counts.windows(2).map(|pair| u64::from(read(pair[0]).abs_diff(read(pair[1])))).sum::<u64>()
    };
    if roughness(u16::swap_bytes) < roughness(|count| count) {
        counts.iter_mut().for_each(|count| *count = count.swap_bytes());
    }
    (counts.len() == width * height).then_some(([width as u32, height as u32], counts))
}
