//! Evens out brightness and contrast, so that dusk, haze or a flat colour profile looks like noon.

use multiversion::multiversion;

use crate::imaging::Picture;
use crate::infer::RGB_CHANNELS;

type Pixel = [u8; RGB_CHANNELS];

/// In levels of a byte. The training package evens its close-ups by the same figures.
const MEAN_LEVEL: f64 = 116.0;
const CLOSE_UP_SPREAD: f64 = 60.0;
/// Added to a close-up's own spread, so that bare ground is not stretched into noise.
const LEAST_SPREAD: f64 = 16.0;
/// A frame with less spread than this is stretched towards it.
const FRAME_SPREAD: f64 = 45.0;
const MOST_FRAME_GAIN: f64 = 2.0;
const FRAME_SAMPLES: f64 = 20_000.0;
const FRACTION_BITS: u32 = 5;
/// A whole number of pixels and of vectors.
const RUN_BYTES: usize = 96;

/// A byte becomes `byte * gain + offset`, in fixed point.
#[derive(Clone, Copy, Debug)]
pub struct Levels {
    gain: i16,
    offsets: [i16; RGB_CHANNELS],
}

/// Each channel's mean, and the root of their mean variance.
fn means_and_spread(pixels: &[Pixel]) -> ([f64; RGB_CHANNELS], f64) {
    let (mut sums, mut squares) = ([0_u64; RGB_CHANNELS], 0_u64);
    for pixel in pixels {
        for (sum, &byte) in sums.iter_mut().zip(pixel) {
            *sum += u64::from(byte);
            squares += u64::from(byte).pow(2);
        }
    }
    let count = pixels.len().max(1) as f64;
    let means = sums.map(|sum| sum as f64 / count);
    let variances = squares as f64 / count - means.iter().map(|mean| mean * mean).sum::<f64>();
    (means, (variances.max(0.0) / RGB_CHANNELS as f64).sqrt())
}

impl Levels {
    /// Each channel is stretched about its own mean, or a green field would turn lurid.
    fn new(means: [f64; RGB_CHANNELS], gain: f64, wanted_mean: f64) -> Self {
        let one = f64::from(1 << FRACTION_BITS);
        let (gain, lift) = ((gain * one).round(), wanted_mean - mean_of(means));
        let offsets = means.map(|mean| ((mean + lift + 0.5) * one - gain * mean).round() as i16);
        Levels { gain: gain as i16, offsets }
    }

    pub fn for_close_up(pixels: &[Pixel]) -> Self {
        let (means, spread) = means_and_spread(pixels);
        Levels::new(means, CLOSE_UP_SPREAD / (spread + LEAST_SPREAD), MEAN_LEVEL)
    }

    /// `None` if the frame has contrast enough.
    pub fn for_frame(picture: &Picture) -> Option<Self> {
        let pixels = f64::from(picture.width()) * f64::from(picture.height());
        let step_px = (pixels / FRAME_SAMPLES).sqrt().ceil().max(1.0) as u32;
        let (means, spread) =
            means_and_spread(picture.lattice(picture.whole(), step_px).as_chunks().0);
        let (gain, mean) = ((FRAME_SPREAD / spread).min(MOST_FRAME_GAIN), mean_of(means));
        (gain > 1.0).then(|| Levels::new(means, gain, (gain * mean).min(mean.max(MEAN_LEVEL))))
    }

    /// From whole bytes to their top `bits`.
    pub fn apply(self, bits: u32, bytes: &mut [u8]) {
        let offsets = std::array::from_fn(|at| self.offsets[at % RGB_CHANNELS]);
        apply(self.gain, &offsets, u8::BITS - bits, bytes);
    }
}

fn mean_of(means: [f64; RGB_CHANNELS]) -> f64 {
    means.iter().sum::<f64>() / RGB_CHANNELS as f64
}

/// No gain reaches 4, so a product fits 16 bits.
#[multiversion(targets("x86_64+avx2"))]
#[expect(clippy::manual_clamp, reason = "clamp's branches do not vectorise")]
fn apply(gain: i16, offsets: &[i16; RUN_BYTES], dropped_bits: u32, bytes: &mut [u8]) {
    let level = |byte: u8, offset: i16| {
        let level = (i16::from(byte) * gain).saturating_add(offset) >> FRACTION_BITS;
        (level.max(0).min(255) >> dropped_bits) as u8
    };
    let (runs, rest) = bytes.as_chunks_mut::<RUN_BYTES>();
    for run in runs {
        for (byte, &offset) in run.iter_mut().zip(offsets) {
            *byte = level(*byte, offset);
        }
    }
    rest.iter_mut().zip(offsets).for_each(|(byte, &offset)| *byte = level(*byte, offset));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_close_up_gets_the_brightness_and_contrast_that_training_gives_it() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let darkest = rng.u8(..200);
            let levels = darkest..=rng.u8(darkest..);
            let mut pixels: Vec<Pixel> =
                (0..999).map(|_| [(); 3].map(|()| rng.u8(levels.clone()))).collect();
            let (_, before) = means_and_spread(&pixels);
            Levels::for_close_up(&pixels).apply(8, pixels.as_flattened_mut());
            let (means, spread) = means_and_spread(&pixels);
            assert!((mean_of(means) - 116.0).abs() < 1.0, "seed {seed}");
            assert!((spread - 60.0 * before / (before + 16.0)).abs() < 1.5, "seed {seed}");
        }
    }
}
