//! The samples of a TIFF, for photos, maps and elevation models alike.

use std::io::{Read, Seek};

use tiff::decoder::{ChunkType, Decoder, DecodingResult, Limits};
use tiff::{TiffError, TiffResult};

pub fn open_tiff<R: Read + Seek>(file: R, most_bytes: u64) -> TiffResult<Decoder<R>> {
    let (mut limits, most_bytes) = (Limits::default(), most_bytes.try_into().unwrap_or(usize::MAX));
    (limits.decoding_buffer_size, limits.intermediate_buffer_size) = (most_bytes, most_bytes);
    Ok(Decoder::new(file)?.with_limits(limits))
}

pub fn read_all_samples(tiff: &mut Decoder<impl Read + Seek>) -> TiffResult<DecodingResult> {
    let (samples, damage) = read_samples(tiff)?;
    damage.map_or(Ok(samples), Err)
}

/// Gives the first plane, with the error at which it stopped if it did. The caller has checked its size.
pub fn read_samples(
    tiff: &mut Decoder<impl Read + Seek>,
) -> TiffResult<(DecodingResult, Option<TiffError>)> {
    let (mut layout, mut samples) = (tiff.image_buffer_layout()?, DecodingResult::U8(Vec::new()));
    layout.complete_len = layout.len;
    samples.resize_to(&layout, &Limits::unlimited())?;
    let mut buffer = samples.as_buffer(0);
    let outcome = if tiff.get_chunk_type() == ChunkType::Tile && tiff.colortype()?.bit_depth() >= 8
    {
        read_tiles(tiff, buffer.as_bytes_mut())
    } else {
        tiff.read_image_bytes(buffer.as_bytes_mut())
    };
    Ok((samples, outcome.err()))
}

/// Each tile is decoded whole, with its padding. Asked for a row at a time, the library's LZW
/// decoder takes a pause for the end of the data (image-tiff issue 395).
fn read_tiles(tiff: &mut Decoder<impl Read + Seek>, bytes: &mut [u8]) -> TiffResult<()> {
    let sides_px =
        |(width, height): (u32, u32)| [width, height].map(|side_px| side_px.max(1) as usize);
    let ([width, height], [tile_width, tile_height]) =
        (sides_px(tiff.dimensions()?), sides_px(tiff.chunk_dimensions()));
    let pixel_bytes = (bytes.len() / width / height).max(1);
    let [row_bytes, tile_row_bytes] =
        [width, tile_width].map(|pixels| pixels.saturating_mul(pixel_bytes));
    let (mut tile, mut index) = (DecodingResult::U8(Vec::new()), 0);
    for band in bytes.chunks_mut(row_bytes.saturating_mul(tile_height)) {
        for left in (0..row_bytes).step_by(tile_row_bytes) {
            tiff.read_chunk_to_buffer(&mut tile, index, tile_row_bytes)?;
            let decoded = tile.as_buffer(0);
            for (row, part) in band
                .chunks_exact_mut(row_bytes)
                .zip(decoded.as_bytes().chunks_exact(tile_row_bytes))
            {
                let length = tile_row_bytes.min(row_bytes - left);
                row[left..left + length].copy_from_slice(&part[..length]);
            }
            index += 1;
        }
    }
    Ok(())
}

/// The library leaves JPEG tiles in their own colours.
pub fn rgb_of(ycc: [u8; 3]) -> [u8; 3] {
    let [luma, blue, red] = ycc.map(f32::from);
    let [blue, red] = [blue - 128.0, red - 128.0];
    [1.402 * red, -0.344 * blue - 0.714 * red, 1.772 * blue]
        .map(|shift| (luma + shift).round() as u8)
}
