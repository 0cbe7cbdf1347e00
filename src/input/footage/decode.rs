//! Turns a photo's file into an upright frame, keeping as much of a damaged one as decodes.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Cursor, Read, Seek};
use std::panic::UnwindSafe;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, anyhow, bail, ensure};
use image::metadata::Orientation;
use image::{
    ColorType, DynamicImage, ImageDecoder, ImageFormat, ImageReader, ImageResult, Limits, RgbImage,
};

use super::radiometric::{SensorPicture, sensor_picture};
use super::{Decoded, jpeg, refuse_blank, tiled_tiff};
use crate::domain::Frame;
use crate::geo::Band;
use crate::imaging::{Buffer, Temperatures, check_size, scaled, stretched};
use crate::input::pose;

const MAX_FILE_GIB: u64 = 2;

/// The content decides the format, whatever the file's name says.
pub fn read_photo(path: &Path) -> Result<Frame> {
    let file = File::open(path)?;
    let file_bytes = file.metadata()?.len();
    read_guarded(BufReader::with_capacity(1 << 16, file), file_bytes)
}

pub fn read_picture(bytes: &[u8]) -> Result<Frame> {
    read_guarded(Cursor::new(bytes), bytes.len() as u64)
}

/// A decoder's panic on one strange file must not end a scan or a flight.
fn read_guarded(file: impl BufRead + Seek + UnwindSafe, file_bytes: u64) -> Result<Frame> {
    std::panic::catch_unwind(|| read(file, file_bytes))
        .unwrap_or_else(|_| Err(anyhow!("its decoder failed; save it again as a JPEG")))
}

/// The width and height of the upright picture, without decoding it.
pub fn photo_size(path: &Path) -> Result<[f64; 2]> {
    use Orientation::*;
    let (width, height) = ImageReader::open(path)?.with_guessed_format()?.into_dimensions()?;
    let orientation = pose::read_metadata(&mut BufReader::new(File::open(path)?)).orientation();
    let is_sideways =
        matches!(orientation, Some(Rotate90 | Rotate270 | Rotate90FlipH | Rotate270FlipH));
    Ok(if is_sideways { [height, width] } else { [width, height] }.map(f64::from))
}

fn read(mut file: impl BufRead + Seek, file_bytes: u64) -> Result<Frame> {
    ensure!(file_bytes > 0, "the file is empty; copy it from the card again");
    ensure!(
        file_bytes <= MAX_FILE_GIB << 30,
        "the file is over the limit of {MAX_FILE_GIB} GiB; cut it into smaller pictures"
    );
    let ((mut picture, damage), sensor) = match image::guess_format(file.fill_buf()?) {
        Ok(ImageFormat::Jpeg) => decode_jpeg(&mut file, file_bytes)?,
        Ok(ImageFormat::Tiff) => match tiled_tiff::decode(&mut file, MAX_FILE_GIB << 30)? {
            Some((picture, damage)) => to_eight_bits(picture, damage)?,
            None => {
                file.rewind()?;
                decode_with_image(&mut file, ImageFormat::Tiff)?
            }
        },
        Ok(format) if format.reading_enabled() => decode_with_image(&mut file, format)?,
        _ => bail!(
            "it is not a JPEG, PNG, TIFF or WebP picture; convert it, or copy it from the card again"
        ),
    };
    let sensor_side_px = sensor.as_ref().map(|sensor| sensor.side_px);
    let mut temperatures = sensor.and_then(|sensor| sensor.temperatures);
    file.rewind()?;
    let metadata = pose::read_metadata(&mut file);
    if let Some(turn) = metadata.orientation().filter(|&turn| turn != Orientation::NoTransforms) {
        let mut turned = DynamicImage::from(picture.to_rgb());
        drop(picture);
        turned.apply_orientation(turn);
        picture = turned.into_rgb8().into();
        temperatures = temperatures.map(|temperatures| temperatures.turned(turn));
    }
    let mut capture = metadata.capture([picture.width(), picture.height()].map(f64::from));
    if sensor_side_px.is_some() && capture.band != Some(Band::Other) {
        (capture.band, capture.sensor_side_px) = (Some(Band::Thermal), sensor_side_px);
    }
    Ok(Frame {
        picture: Arc::new(picture),
        capture,
        damage,
        temperatures: temperatures.map(Arc::new),
    })
}

/// A picture that was made from a thermal sensor's counts comes with this.
struct Sensor {
    /// This is the longer side.
    side_px: u32,
    temperatures: Option<Temperatures>,
}

type WithSensor = (Decoded, Option<Sensor>);

fn decode_jpeg(file: &mut impl Read, file_bytes: u64) -> Result<WithSensor> {
    let mut bytes = Buffer::stale(file_bytes as usize);
    let mut filled = Cursor::new(&mut bytes[..]);
    // A failing card may still have given the top of the picture.
    let read_error =
        io::copy(&mut file.take(file_bytes), &mut filled).err().map(|error| error.to_string());
    let length = filled.position() as usize;
    bytes.truncate(length);
    match jpeg::read_header(&bytes) {
        Ok(header) => {
            let size_px = [header.width as u32, header.height as u32];
            if let Some(SensorPicture { grey, temperatures }) = sensor_picture(&bytes, size_px) {
                let sensor = Sensor { side_px: grey.width().max(grey.height()), temperatures };
                return Ok(((enlarged(&grey, size_px)?.into(), None), Some(sensor)));
            }
            jpeg::decode(&bytes, header)
                .map(|(picture, damage)| ((picture, read_error.or(damage)), None))
        }
        // libjpeg-turbo's interface stops at a mere warning in the header, which this decoder skips.
        Err(damage) => Ok((
            (decode_with_image(Cursor::new(&*bytes), ImageFormat::Jpeg)?.0.0, Some(damage)),
            None,
        )),
    }
}

/// Boxes are in the pixels of the picture that other programs show, if that has the sensor's shape.
fn enlarged(sensor: &RgbImage, [width, height]: [u32; 2]) -> Result<RgbImage> {
    check_size(width.into(), height.into())?;
    let is_same_shape = u64::from(width) * u64::from(sensor.height())
        == u64::from(height) * u64::from(sensor.width());
    scaled(sensor, if is_same_shape { f64::from(width) / f64::from(sensor.width()) } else { 1.0 })
}

fn decode_with_image(file: impl BufRead + Seek, format: ImageFormat) -> Result<WithSensor> {
    let mut reader = ImageReader::with_format(file, format);
    let mut limits = Limits::no_limits();
    limits.max_alloc = Some(MAX_FILE_GIB << 30);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(|error| {
        anyhow!("its header is damaged or unsupported ({error}); copy it from the card again")
    })?;
    let (width_px, height_px) = decoder.dimensions();
    check_size(width_px.into(), height_px.into())?;
    let mut damage = None;
    let picture = DynamicImage::from_decoder(KeepPartial { decoder, damage: &mut damage })?;
    to_eight_bits(picture, damage)
}

/// Deeper grey is a sensor's counts, of which only a narrow range is in use.
fn to_eight_bits(picture: DynamicImage, damage: Option<String>) -> Result<WithSensor> {
    let (width_px, height_px) = (picture.width(), picture.height());
    let (picture, sensor) = match picture.color() {
        ColorType::L16 | ColorType::La16 => (
            stretched([width_px, height_px], &picture.into_luma16()),
            Some(Sensor { side_px: width_px.max(height_px), temperatures: None }),
        ),
        _ => (picture.into_rgb8(), None),
    };
    if let Some(damage) = &damage {
        refuse_blank(&picture, damage)?;
    }
    Ok(((picture.into(), damage), sensor))
}

/// Notes a decoding error instead of returning it, so that the rows before it survive.
struct KeepPartial<'a, D> {
    decoder: D,
    damage: &'a mut Option<String>,
}

impl<D: ImageDecoder> ImageDecoder for KeepPartial<'_, D> {
    fn dimensions(&self) -> (u32, u32) {
        self.decoder.dimensions()
    }

    fn color_type(&self) -> ColorType {
        self.decoder.color_type()
    }

    fn read_image(self, pixels: &mut [u8]) -> ImageResult<()> {
        *self.damage = self.decoder.read_image(pixels).err().map(|error| error.to_string());
        Ok(())
    }

    fn read_image_boxed(self: Box<Self>, pixels: &mut [u8]) -> ImageResult<()> {
        self.read_image(pixels)
    }
}
