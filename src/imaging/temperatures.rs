//! What a radiometric camera measured at each of its pixels.

use image::metadata::Orientation;
use image::{DynamicImage, ImageBuffer, Luma};

use super::bbox::BBox;

pub const ZERO_CELSIUS_K: f64 = 273.15;
const STEPS_A_KELVIN: f64 = 64.0;
const USUAL_OF_EVERY: usize = 37;

pub struct Temperatures(ImageBuffer<Luma<u16>, Vec<u16>>);

fn celsius(steps: u16) -> f64 {
    f64::from(steps) / STEPS_A_KELVIN - ZERO_CELSIUS_K
}

impl Temperatures {
    /// `counts` are in rows of `width`.
    pub fn new(
        [width, height]: [u32; 2],
        counts: &[u16],
        kelvin: impl Fn(u16) -> f64,
    ) -> Option<Self> {
        let steps = counts.iter().map(|&count| (kelvin(count) * STEPS_A_KELVIN).round() as u16);
        ImageBuffer::from_raw(width, height, steps.collect()).map(Temperatures)
    }

    pub fn turned(self, turn: Orientation) -> Self {
        let mut grid = DynamicImage::from(self.0);
        grid.apply_orientation(turn);
        Temperatures(grid.into_luma16())
    }

    /// This is the median, which is the ground's.
    pub fn usual_c(&self) -> f64 {
        let mut sample: Vec<u16> = self.0.iter().step_by(USUAL_OF_EVERY).copied().collect();
        sample.sort_unstable();
        celsius(sample.get(sample.len() / 2).copied().unwrap_or_default())
    }

    /// `bbox` is in a picture of the same view that is `width_px` wide.
    pub fn warmest_c(&self, bbox: BBox, width_px: u32) -> Option<f64> {
        let (width, height) = self.0.dimensions();
        let scaled = bbox.scaled(f64::from(width) / f64::from(width_px));
        let span = |from: f64, to: f64, length: u32| from as u32..(to.ceil() as u32).min(length);
        let pixels = span(scaled.top, scaled.bottom, height)
            .flat_map(|y| span(scaled.left, scaled.right, width).map(move |x| (x, y)));
        pixels.map(|at| self.0[at][0]).max().map(celsius)
    }
}
