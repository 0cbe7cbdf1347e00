//! JPEG through libjpeg-turbo, which carries on past damage and reports it.

use anyhow::Result;
use turbojpeg::{
    Colorspace, DecompressHeader, Decompressor, Image, PixelFormat, Subsamp, YuvImage,
};

use super::{Decoded, refuse_blank};
use crate::imaging::{Buffer, Picture, check_size};

/// Encoders write about ten. Thousands would take minutes to decode.
const MAX_PROGRESSIVE_SCANS: u32 = 500;

pub fn read_header(jpeg: &[u8]) -> Result<DecompressHeader, String> {
    turbojpeg::read_header(jpeg).map_err(cause)
}

/// Of an MPO file, the first picture.
pub fn decode(jpeg: &[u8], header: DecompressHeader) -> Result<Decoded> {
    let DecompressHeader { width, height, .. } = header;
    check_size(width as u64, height as u64)?;
    let mut decompressor = Decompressor::new()?;
    decompressor.set_scan_limit(MAX_PROGRESSIVE_SCANS)?;
    // Smoothing colour between pixels is wasted on a picture that is about to be halved.
    decompressor.set_fast_upsample(true)?;
    if let Some(decoded) = decode_planes(&mut decompressor, jpeg, header) {
        return Ok(decoded);
    }
    let is_print = matches!(header.colorspace, Colorspace::CMYK | Colorspace::YCCK);
    let format = if is_print { PixelFormat::CMYK } else { PixelFormat::RGB };
    let pitch = width * format.size();
    let mut pixels = vec![0; pitch * height];
    let damage = decompressor
        .decompress(jpeg, Image { pixels: &mut pixels[..], width, pitch, height, format })
        .err()
        .map(cause);
    if is_print {
        // JPEG stores inks inverted, so 255 is none.
        let light = |inks: &[u8]| {
            [0, 1, 2].map(|ink| (u16::from(inks[ink]) * u16::from(inks[3]) / 255) as u8)
        };
        pixels = pixels.chunks_exact(4).flat_map(light).collect();
    }
    if let Some(damage) = &damage {
        refuse_blank(&pixels, damage)?;
    }
    Ok((Picture::from_rgb([width as u32, height as u32], pixels.into()), damage))
}

/// For what cameras write. `None` if it may have stopped short, which would leave an earlier
/// frame's pixels in the rest.
fn decode_planes(
    decompressor: &mut Decompressor,
    jpeg: &[u8],
    DecompressHeader { width, height, subsamp, colorspace, .. }: DecompressHeader,
) -> Option<Decoded> {
    let rows_per_colour = match (colorspace, subsamp) {
        (Colorspace::YCbCr, Subsamp::Sub2x1) => 1,
        (Colorspace::YCbCr, Subsamp::Sub2x2) => 2,
        _ => return None,
    };
    let mut bytes = Buffer::stale(turbojpeg::yuv_pixels_len(width, 1, height, subsamp).ok()?);
    let planes = YuvImage { pixels: &mut bytes[..], width, align: 1, height, subsamp };
    let damage = decompressor.decompress_to_yuv(jpeg, planes).err().map(cause);
    // An error that stops the decoder replaces this warning.
    damage.as_ref().is_none_or(|damage| is_padding(damage)).then(|| {
        (Picture::from_planes([width as u32, height as u32], rows_per_colour, bytes), damage)
    })
}

/// Whether the damage is only bytes between segments, which many webcams put in every frame.
pub fn is_padding(damage: &str) -> bool {
    damage.contains("extraneous bytes")
}

fn cause(error: turbojpeg::Error) -> String {
    match error {
        turbojpeg::Error::TurboJpegError(message) => message,
        other => other.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn noise(rng: &mut fastrand::Rng, [width, height]: [usize; 2], colour: Subsamp) -> Vec<u8> {
        let pixels: Vec<u8> = (0..3 * width * height).map(|_| rng.u8(..)).collect();
        let format = PixelFormat::RGB;
        let image = Image { pixels: &pixels[..], width, pitch: 3 * width, height, format };
        turbojpeg::compress(image, 95, colour).unwrap().to_vec()
    }

    fn decoded(jpeg: &[u8]) -> Result<Decoded> {
        decode(jpeg, read_header(jpeg).unwrap())
    }

    #[test]
    fn planes_give_the_rgb_that_libjpeg_turbo_does() {
        for seed in 0..100 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let size @ [width, height] = [rng.usize(1..150), rng.usize(1..40)];
            let jpeg = noise(&mut rng, size, [Subsamp::Sub2x1, Subsamp::Sub2x2][seed as usize % 2]);
            let (mut theirs, mut peer) =
                (vec![0; 3 * width * height], Decompressor::new().unwrap());
            let format = PixelFormat::RGB;
            let image = Image { pixels: &mut theirs[..], width, pitch: 3 * width, height, format };
            peer.set_fast_upsample(true).unwrap();
            peer.decompress(&jpeg, image).unwrap();

            let picture = decoded(&jpeg).unwrap().0;
            assert!(picture.planes().is_some() && *picture.to_rgb() == theirs, "seed {seed}");
            let (x, y) = (rng.usize(..width), rng.usize(..height));
            let rest = &theirs[3 * (y * width + x)..3 * (y + 1) * width];
            assert_eq!(picture.row(y, x..width, &mut Vec::new()), rest, "seed {seed}");
            assert_eq!(picture.pixel(x as u32, y as u32), rest[..3], "seed {seed}");
        }
    }

    #[test]
    fn a_damaged_frame_never_shows_the_one_before() {
        let mut rng = fastrand::Rng::with_seed(0);
        let [earlier @ .., last] = [(); 3].map(|()| noise(&mut rng, [90, 70], Subsamp::Sub2x2));
        for _ in 0..200 {
            let (mut jpeg, at) = (last.clone(), rng.usize(700..last.len() - 2));
            jpeg[at..at + 2].copy_from_slice(&[0xFF, rng.u8(0xC0..)]);
            jpeg.truncate(rng.usize(at..2 * last.len()));
            let [first, second] = earlier.each_ref().map(|earlier| {
                drop(decoded(earlier));
                decoded(&jpeg).ok().map(|(picture, _)| picture.to_rgb())
            });
            assert!(first == second);
        }
    }
}
