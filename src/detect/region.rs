//! Cuts a network's input out of the photo, scaling as it goes, so no scaled copy is ever made.

use std::sync::Arc;

use image::RgbImage;

use crate::infer::{RGB_CHANNELS, Shape};

/// A picture as the networks see it.
#[derive(Clone)]
pub struct View {
    pub picture: Arc<RgbImage>,
    /// The picture's pixels for each of the networks': 1, 2, 4 or 8.
    pub shrink: u32,
    /// How many of a pixel's top bits the networks take.
    pub bits: u32,
}

impl View {
    pub fn size(&self) -> [u32; 2] {
        [self.picture.width(), self.picture.height()].map(|length| length / self.shrink)
    }
}

/// A rectangle of the scaled picture. It overlaps the picture, and may reach past its edges.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub left: i64,
    pub top: i64,
    pub width: usize,
    pub height: usize,
}

impl Region {
    pub fn shape(self) -> Shape {
        [1, self.height, self.width, RGB_CHANNELS]
    }
}

/// Buffers that one thread keeps from cut to cut.
#[derive(Default)]
pub struct Cutter {
    column_sums: Vec<u16>,
    means: Vec<u8>,
    pixels: Vec<u8>,
}

impl Cutter {
    /// Each pixel is the mean of a square of the photo's. Past an edge, the edge repeats.
    pub fn cut(&mut self, view: &View, region: Region) -> &[u8] {
        let [width, height] = view.size().map(i64::from);
        let (picture, shrink) = (&view.picture, view.shrink as usize);
        let (first, end) = (region.left.max(0), (region.left + region.width as i64).min(width));
        let (before, inside) = ((first - region.left) as usize, (end - first) as usize);
        let (row_bytes, block_bytes) =
            (picture.width() as usize * RGB_CHANNELS, shrink * RGB_CHANNELS);
        self.pixels.resize(region.width * region.height * RGB_CHANNELS, 0);
        for (row, output) in (region.top..).zip(self.pixels.chunks_mut(region.width * RGB_CHANNELS))
        {
            let start = row.clamp(0, height - 1) as usize * shrink * row_bytes
                + first as usize * block_bytes;
            let photo_rows = picture.as_raw()[start..].chunks(row_bytes).take(shrink);
            sum_columns(photo_rows, inside * block_bytes, &mut self.column_sums);
            let output = output.as_chunks_mut::<RGB_CHANNELS>().0;
            let average = match shrink {
                1 => average::<1>,
                2 => average::<2>,
                4 => average::<4>,
                _ => average::<8>,
            };
            average(&self.column_sums, view.bits, &mut self.means, &mut output[before..]);
            let (left_edge, right_edge) = (output[before], output[before + inside - 1]);
            output[..before].fill(left_edge);
            output[before + inside..].fill(right_edge);
        }
        &self.pixels
    }
}

fn sum_columns<'a>(rows: impl Iterator<Item = &'a [u8]>, bytes: usize, sums: &mut Vec<u16>) {
    sums.clear();
    sums.resize(bytes, 0);
    for row in rows {
        sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += u16::from(byte));
    }
}

fn average<const SHRINK: usize>(
    sums: &[u16],
    bits: u32,
    means: &mut Vec<u8>,
    output: &mut [[u8; RGB_CHANNELS]],
) {
    let area = (SHRINK * SHRINK) as u16;
    let shift = area.ilog2() + 8 - bits;
    let mean = |total: u16| ((total + area / 2) >> shift) as u8;
    if SHRINK == 2 {
        // At every offset, and then half are kept, because that form vectorises.
        means.resize(sums.len() - RGB_CHANNELS, 0);
        for ((own, left), right) in means.iter_mut().zip(sums).zip(&sums[RGB_CHANNELS..]) {
            *own = mean(left + right);
        }
        let kept = means.chunks(2 * RGB_CHANNELS).filter_map(<[u8]>::first_chunk);
        output.iter_mut().zip(kept).for_each(|(pixel, &own)| *pixel = own);
        return;
    }
    let blocks = sums.as_chunks::<RGB_CHANNELS>().0.as_chunks::<SHRINK>().0;
    for (pixel, block) in output.iter_mut().zip(blocks) {
        for (channel, byte) in pixel.iter_mut().enumerate() {
            *byte = mean(block.iter().map(|column| column[channel]).sum());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_equals_block_means_with_repeated_edges() {
        let mut cutter = Cutter::default();
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let picture = RgbImage::from_fn(rng.u32(8..60), rng.u32(8..60), |_, _| {
                [rng.u8(..), rng.u8(..), 255].into()
            });
            let (shrink, bits) = (1 << rng.u32(..4), rng.u32(7..=8));
            let view = View { picture: Arc::new(picture.clone()), shrink, bits };
            let [width, height] = view.size().map(i64::from);
            let region = Region {
                left: rng.i64(-9..width),
                top: rng.i64(-9..height),
                width: rng.usize(10..50),
                height: rng.usize(10..50),
            };
            for (index, &byte) in cutter.cut(&view, region).iter().enumerate() {
                let x =
                    (region.left + (index / 3 % region.width) as i64).clamp(0, width - 1) as u32;
                let y =
                    (region.top + (index / 3 / region.width) as i64).clamp(0, height - 1) as u32;
                let block = (0..shrink * shrink).map(|at| {
                    picture[(x * shrink + at % shrink, y * shrink + at / shrink)][index % 3]
                });
                let mean =
                    (block.map(f64::from).sum::<f64>() / f64::from(shrink * shrink)).round() as u8;
                assert_eq!(byte, mean >> (8 - bits), "seed {seed}");
            }
        }
    }
}
