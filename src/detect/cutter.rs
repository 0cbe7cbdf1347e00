//! Cuts a network's input out of the photo, converting and scaling as it goes, so no copy is made.

use anyhow::Result;
use multiversion::multiversion;

use super::region::{Region, ScaledPicture};
use crate::imaging::SquareSums;
use crate::infer::{RGB_CHANNELS, Shape};

/// A part of a view that a network can be given.
pub trait Cut: Copy + Send + 'static {
    fn shape(self) -> Shape;
    fn fill(self, cutter: &mut Cutter, view: &ScaledPicture, pixels: &mut [u8]) -> Result<()>;
}

impl Cut for Region {
    fn shape(self) -> Shape {
        [1, self.height, self.width, RGB_CHANNELS]
    }

    fn fill(self, cutter: &mut Cutter, view: &ScaledPicture, pixels: &mut [u8]) -> Result<()> {
        match view.levels {
            Some(levels) => {
                cutter.cut(&ScaledPicture { bits: u8::BITS, ..view.clone() }, self, pixels);
                levels.apply(view.bits, pixels);
            }
            None => cutter.cut(view, self, pixels),
        }
        Ok(())
    }
}

/// Buffers that one thread keeps from cut to cut.
#[derive(Default)]
pub struct Cutter {
    converted: Vec<u8>,
    column_sums: Vec<u16>,
    channel_sums: [Vec<u16>; RGB_CHANNELS],
    means: Vec<u8>,
}

type Pixel = [u8; RGB_CHANNELS];

impl Cutter {
    /// Each pixel is the mean of a square of the photo's. Past an edge, the edge repeats.
    pub fn cut(&mut self, view: &ScaledPicture, region: Region, pixels: &mut [u8]) {
        let [width, height] = view.size().map(i64::from);
        let (first, end) = (region.left.max(0), (region.left + region.width as i64).min(width));
        let (before, inside) = ((first - region.left) as usize, (end - first) as usize);
        let cut_row = match view.shrink {
            1 => Self::cut_row::<1>,
            2 => Self::cut_row::<2>,
            4 => Self::cut_row::<4>,
            8 => Self::cut_row::<8>,
            _ => Self::cut_row::<16>,
        };
        for (row, output) in (region.top..).zip(pixels.as_chunks_mut().0.chunks_mut(region.width)) {
            let corner = [first as usize, row.clamp(0, height - 1) as usize];
            cut_row(self, view, corner, &mut output[before..][..inside]);
            let (left_edge, right_edge) = (output[before], output[before + inside - 1]);
            output[..before].fill(left_edge);
            output[before + inside..].fill(right_edge);
        }
    }

    fn cut_row<const SHRINK: usize>(
        &mut self,
        view: &ScaledPicture,
        [x, y]: [usize; 2],
        output: &mut [Pixel],
    ) {
        let (xs, ys) = (x * SHRINK..(x + output.len()) * SHRINK, y * SHRINK..(y + 1) * SHRINK);
        let zero = |sums: &mut Vec<u16>, length: usize| {
            sums.clear();
            sums.resize(length, 0);
        };
        if SHRINK == 1 {
            let row = view.picture.row(y, xs, &mut self.converted);
            keep_top_bits(row, view.bits, output.as_flattened_mut());
        } else if SHRINK >= SquareSums::SIDE_PX
            && let Some(squares) = view.picture.square_sums()
        {
            let [columns, rows] = [xs, ys]
                .map(|span| span.start / SquareSums::SIDE_PX..span.end / SquareSums::SIDE_PX);
            self.channel_sums.iter_mut().for_each(|sums| zero(sums, columns.len()));
            rows.for_each(|row| squares.add_row(row, columns.clone(), &mut self.channel_sums));
            let [reds, greens, blues] = &self.channel_sums;
            match SHRINK {
                4 => average_runs::<1, 4>(reds, greens, blues, view.bits, output),
                8 => average_runs::<2, 8>(reds, greens, blues, view.bits, output),
                _ => average_runs::<4, 16>(reds, greens, blues, view.bits, output),
            }
        } else if let Some(planes) = view.picture.planes() {
            self.channel_sums.iter_mut().for_each(|sums| zero(sums, output.len()));
            ys.for_each(|y| planes.row(y).add_pairs(x, &mut self.channel_sums));
            let [reds, greens, blues] = &self.channel_sums;
            average_runs::<1, 2>(reds, greens, blues, view.bits, output);
        } else {
            zero(&mut self.column_sums, xs.len() * RGB_CHANNELS);
            for y in ys {
                let row = view.picture.row(y, xs.clone(), &mut self.converted);
                add_row(row, &mut self.column_sums);
            }
            average_columns::<SHRINK>(&self.column_sums, view.bits, &mut self.means, output);
        }
    }
}

/// The top `bits` of the rounded mean of a square of `side` pixels.
#[inline(always)]
fn mean(total: u16, side: usize, bits: u32) -> u8 {
    let area = (side * side) as u16;
    ((total + area / 2) >> (area.ilog2() + u8::BITS - bits)) as u8
}

/// `RUN` sums side by side make up a square of `SIDE` pixels.
///
/// Plain loops, here and below: iterators' adapters are not always inlined, and then none vectorises.
#[multiversion(targets("x86_64+avx2"))]
fn average_runs<const RUN: usize, const SIDE: usize>(
    reds: &[u16],
    greens: &[u16],
    blues: &[u16],
    bits: u32,
    output: &mut [Pixel],
) {
    let [reds, greens, blues] = [reds, greens, blues].map(|sums| sums.as_chunks::<RUN>().0);
    for (((pixel, red), green), blue) in output.iter_mut().zip(reds).zip(greens).zip(blues) {
        let mut totals = [0; RGB_CHANNELS];
        for at in 0..RUN {
            totals = [totals[0] + red[at], totals[1] + green[at], totals[2] + blue[at]];
        }
        for (byte, total) in pixel.iter_mut().zip(totals) {
            *byte = mean(total, SIDE, bits);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn keep_top_bits(row: &[u8], bits: u32, output: &mut [u8]) {
    output.iter_mut().zip(row).for_each(|(level, &byte)| *level = byte >> (u8::BITS - bits));
}

#[multiversion(targets("x86_64+avx2"))]
fn add_row(row: &[u8], sums: &mut [u16]) {
    sums.iter_mut().zip(row).for_each(|(sum, &byte)| *sum += u16::from(byte));
}

/// At every offset, and then one pixel in `SHRINK` is kept, because that form vectorises.
#[multiversion(targets("x86_64+avx2"))]
fn average_columns<const SHRINK: usize>(
    sums: &[u16],
    bits: u32,
    means: &mut Vec<u8>,
    output: &mut [Pixel],
) {
    let length = sums.len() - (SHRINK - 1) * RGB_CHANNELS;
    let columns: [_; SHRINK] = std::array::from_fn(|x| &sums[x * RGB_CHANNELS..][..length]);
    means.resize(length, 0);
    for (at, level) in means[..length].iter_mut().enumerate() {
        let mut total = 0;
        for column in &columns {
            total += column[at];
        }
        *level = mean(total, SHRINK, bits);
    }
    let kept = means.chunks(SHRINK * RGB_CHANNELS).filter_map(<[u8]>::first_chunk);
    output.iter_mut().zip(kept).for_each(|(pixel, &averaged)| *pixel = averaged);
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::imaging::Picture;

    #[test]
    fn a_cut_equals_block_means_with_repeated_edges() {
        let mut cutter = Cutter::default();
        for seed in 0..300 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let size_px = [rng.u32(16..200), rng.u32(16..56)];
            let bytes = (0..3 * size_px[0] * size_px[1])
                .map(|at| rng.u8(..) | [0, 0, 255][at as usize % 3]);
            let bytes = bytes.collect::<Vec<u8>>().into();
            let picture = Arc::new(match rng.usize(..3) {
                0 => Picture::from_rgb(size_px, bytes),
                rows_per_colour => Picture::from_planes(size_px, rows_per_colour, bytes),
            });
            let (shrink, bits) = (1 << rng.u32(..5), rng.u32(1..=8));
            let view = ScaledPicture { picture: picture.clone(), shrink, bits, levels: None };
            let [width, height] = view.size().map(i64::from);
            let region = Region {
                left: rng.i64(-9..width),
                top: rng.i64(-9..height),
                width: rng.usize(10..150),
                height: rng.usize(10..20),
            };
            let mut pixels = vec![0; region.shape().iter().product()];
            cutter.cut(&view, region, &mut pixels);
            for (index, byte) in pixels.into_iter().enumerate() {
                let x =
                    (region.left + (index / 3 % region.width) as i64).clamp(0, width - 1) as u32;
                let y =
                    (region.top + (index / 3 / region.width) as i64).clamp(0, height - 1) as u32;
                let block = (0..shrink * shrink).map(|at| {
                    picture.pixel(x * shrink + at % shrink, y * shrink + at / shrink)[index % 3]
                });
                let mean =
                    (block.map(f64::from).sum::<f64>() / f64::from(shrink * shrink)).round() as u8;
                assert_eq!(byte, mean >> (8 - bits), "seed {seed}");
            }
        }
    }
}
