//! The raw sensor counts that DJI's and FLIR's thermal cameras keep in a JPEG, beside the picture.

use std::ops::RangeInclusive;

use image::{ImageFormat, RgbImage};
use img_parts::jpeg::markers::{APP1, APP3, APP5, SOS};

use crate::imaging::{Temperatures, ZERO_CELSIUS_K, stretched};

/// The largest sensors have about a megapixel.
const MOST_PIXELS: usize = 4 << 20;

/// A reading that puts the ground outside this is a wrong reading.
const GROUND_C: RangeInclusive<f64> = -50.0..=70.0;
const FLIR_COUNTS: usize = 1;
const FLIR_CAMERA: usize = 0x20;

/// Both are of the sensor's own size.
pub struct SensorPicture {
    pub grey: RgbImage,
    pub temperatures: Option<Temperatures>,
}

/// It gives `None` if the JPEG has no counts.
pub fn sensor_picture(jpeg: &[u8], size_px: [u32; 2]) -> Option<SensorPicture> {
    let joined = |wanted: u8| {
        let parts = segments(jpeg).filter(|&(marker, _)| marker == wanted);
        parts.map(|(_, contents)| contents).collect::<Vec<_>>().concat()
    };
    let of_flir = segments(jpeg)
        .filter(|&(marker, contents)| marker == APP1 && contents.starts_with(b"FLIR\0"));
    let of_flir =
        of_flir.filter_map(|(_, contents)| contents.get(8..)).collect::<Vec<_>>().concat();
    let of_dji = dji(&joined(APP3), size_px);
    let is_dji = of_dji.is_some();
    let (size_px, counts) = of_dji.or_else(|| flir(&of_flir))?;
    let read = |kelvin: &dyn Fn(u16) -> f64| {
        Temperatures::new(size_px, &counts, kelvin)
            .filter(|temperatures| GROUND_C.contains(&temperatures.usual_c()))
    };
    // DJI publishes no formula. Most of its cameras count 64 a kelvin, and the M30T has a table.
    let temperatures = match is_dji {
        true => read(&|count| f64::from(count) / 64.0).or_else(|| read(&dji_table(&joined(APP5)))),
        false => flir_curve(&of_flir).and_then(|curve| read(&curve)),
    };
    Some(SensorPicture { grey: stretched(size_px, &counts), temperatures })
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

/// The table has tenths of a degree Celsius for each count. It gives kelvins.
fn dji_table(bytes: &[u8]) -> impl Fn(u16) -> f64 + use<> {
    let table = little_endian(bytes);
    let kelvin = |&tenths: &u16| f64::from(tenths as i16) / 10.0 + ZERO_CELSIUS_K;
    move |count| table.get(usize::from(count)).map_or(0.0, kelvin)
}

fn number(bytes: &[u8], at: usize, length: usize, is_big: bool) -> Option<usize> {
    let digits = bytes.get(at..at.checked_add(length)?)?;
    let add = |sum: usize, byte: &u8| sum << 8 | usize::from(*byte);
    Some(if is_big { digits.iter().fold(0, add) } else { digits.iter().rev().fold(0, add) })
}

/// FLIR's FFF file has a directory of records. Each comes with whether it is big-endian.
fn flir_record(file: &[u8], kind: usize) -> Option<(&[u8], bool)> {
    // The version, which is near 100, shows the order of the bytes.
    let is_big = number(file, 20, 4, true)? < 200;
    let entries =
        file.get(number(file, 24, 4, is_big)?..)?.chunks(32).take(number(file, 28, 4, is_big)?);
    let entry = entries.into_iter().find(|entry| number(entry, 0, 2, is_big) == Some(kind))?;
    let record = file.get(number(entry, 12, 4, is_big)?..)?.get(..number(entry, 16, 4, is_big)?)?;
    Some((record, number(record, 0, 2, true)? == 2))
}

/// Gives kelvins by Planck's law with the camera's constants, as for a black body close by.
fn flir_curve(file: &[u8]) -> Option<impl Fn(u16) -> f64 + use<>> {
    let (record, is_big) = flir_record(file, FLIR_CAMERA)?;
    let bits = |at| number(record, at, 4, is_big).map(|number| number as u32);
    let float = |at| bits(at).map(|bits| f64::from(f32::from_bits(bits)));
    let (r1, b, f, r2) = (float(0x58)?, float(0x5c)?, float(0x60)?, float(0x30c)?);
    let offset = f64::from(bits(0x308)? as i32);
    Some(move |count| b / (r1 / (r2 * (f64::from(count) + offset)) + f).ln())
}

/// The counts are bare, or in a PNG.
fn flir(file: &[u8]) -> Option<([u32; 2], Vec<u16>)> {
    let (record, is_big) = flir_record(file, FLIR_COUNTS)?;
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
