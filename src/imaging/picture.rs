//! A frame's pixels, as they were decoded, and crops and scaled copies of them.

use std::ops::Range;
use std::sync::OnceLock;

use image::{ImageBuffer, Rgb, RgbImage};

use super::bbox::BBox;
use super::buffer::Buffer;
use super::square_sums::SquareSums;
use super::ycc::Ycc;

/// Above any drone camera. A picture at the limit takes 480 MB once decoded.
pub const MAX_MEGAPIXELS: u64 = 160;

pub fn check_size(width_px: u64, height_px: u64) -> anyhow::Result<()> {
    anyhow::ensure!(
        width_px.saturating_mul(height_px) <= MAX_MEGAPIXELS * 1_000_000,
        "it is {width_px} x {height_px} pixels, over the limit of {MAX_MEGAPIXELS} megapixels; cut it into smaller pictures"
    );
    Ok(())
}

/// A camera's JPEG stays in its planes, and only the pixels that are looked at are turned into RGB.
pub struct Picture {
    size_px: [u32; 2],
    bytes: Buffer,
    /// For planes, how many rows share one of colour.
    rows_per_colour: Option<usize>,
    square_sums: OnceLock<SquareSums>,
}

impl From<RgbImage> for Picture {
    fn from(image: RgbImage) -> Self {
        Picture::from_rgb([image.width(), image.height()], image.into_raw().into())
    }
}

impl Picture {
    /// `bytes` has three for each pixel.
    pub fn from_rgb(size_px: [u32; 2], bytes: Buffer) -> Self {
        Picture { size_px, bytes, rows_per_colour: None, square_sums: OnceLock::new() }
    }

    /// `bytes` is laid out as `Ycc` says.
    pub fn from_planes(size_px: [u32; 2], rows_per_colour: usize, bytes: Buffer) -> Self {
        Picture { rows_per_colour: Some(rows_per_colour), ..Picture::from_rgb(size_px, bytes) }
    }

    pub fn width(&self) -> u32 {
        self.size_px[0]
    }

    pub fn height(&self) -> u32 {
        self.size_px[1]
    }

    #[inline]
    pub fn planes(&self) -> Option<Ycc<'_>> {
        Some(Ycc::new(self.size_px, self.rows_per_colour?, &self.bytes))
    }

    /// They are made once, since converting planes costs more than adding them up. RGB has none.
    pub fn square_sums(&self) -> Option<&SquareSums> {
        let planes = self.planes()?;
        Some(self.square_sums.get_or_init(|| SquareSums::of(planes, self.size_px)))
    }

    /// Fills `output` from row `y`, with the pixels at `first` and at every `step` on.
    fn sample(&self, y: usize, first: usize, step: usize, output: &mut [[u8; 3]]) {
        match self.planes() {
            Some(planes) => planes.row(y).convert(first, step, output),
            None if step == 1 => output.copy_from_slice(&self.rgb_row(y)[first..][..output.len()]),
            None => {
                let row = self.rgb_row(y).iter().skip(first).step_by(step);
                output.iter_mut().zip(row).for_each(|(pixel, &source)| *pixel = source);
            }
        }
    }

    #[cfg(test)]
    pub fn pixel(&self, x: u32, y: u32) -> [u8; 3] {
        let mut pixel = [[0; 3]];
        self.sample(y as usize, x as usize, 1, &mut pixel);
        pixel[0]
    }

    /// Part of a row, as RGB. `scratch` holds it if it had to be converted.
    pub fn row<'a>(&'a self, y: usize, xs: Range<usize>, scratch: &'a mut Vec<u8>) -> &'a [u8] {
        if self.rows_per_colour.is_none() {
            return self.rgb_row(y)[xs].as_flattened();
        }
        scratch.resize(3 * xs.len(), 0);
        self.sample(y, xs.start, 1, scratch.as_chunks_mut().0);
        scratch
    }

    fn rgb_row(&self, y: usize) -> &[[u8; 3]] {
        let width = self.width() as usize;
        &self.bytes.as_chunks().0[y * width..][..width]
    }

    /// The pixels within `spans`, across and down, at every multiple of `step_px`.
    pub fn lattice(&self, spans: [Range<u32>; 2], step_px: u32) -> RgbImage {
        let step = step_px as usize;
        let [xs, ys] = spans.map(|span| span.start.next_multiple_of(step_px)..span.end);
        let [width, height] = [&xs, &ys].map(|span| span.len().div_ceil(step));
        let mut image = RgbImage::new(width as u32, height as u32);
        for (y, row) in ys.step_by(step).zip(image.as_chunks_mut().0.chunks_mut(width.max(1))) {
            self.sample(y as usize, xs.start as usize, step, row);
        }
        image
    }

    /// The whole pixels of `wanted` that lie in the picture, and which those are.
    pub fn crop(&self, wanted: BBox) -> (RgbImage, BBox) {
        let inside = wanted.clipped(self.size_px.map(f64::from));
        let edges @ [left, top, right, bottom] = <[f64; 4]>::from(inside).map(|edge| edge as u32);
        let pixels = self.lattice([left..right, top..bottom], 1);
        let [left, top, right, bottom] = edges.map(f64::from);
        (pixels, BBox { left, top, right, bottom })
    }

    pub fn whole(&self) -> [Range<u32>; 2] {
        self.size_px.map(|length| 0..length)
    }

    pub fn to_rgb(&self) -> RgbImage {
        self.lattice(self.whole(), 1)
    }

    /// All of it as RGB, without a copy if it is that already.
    pub fn with_rgb<T>(&self, read: impl FnOnce(&ImageBuffer<Rgb<u8>, &[u8]>) -> T) -> T {
        let converted = self.rows_per_colour.map(|_| self.to_rgb());
        let bytes = converted.as_deref().unwrap_or(&self.bytes);
        let image = ImageBuffer::from_raw(self.width(), self.height(), bytes);
        read(&image.expect("a picture has three bytes for each pixel"))
    }
}
