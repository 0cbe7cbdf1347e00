//! Tells from a sample of its pixels whether a picture could show anyone at all.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::domain::Fault;
use crate::imaging::Picture;

const SAMPLES: u32 = 16_384;
const BLACK_LEVEL: u8 = 24;
const WHITE_LEVEL: u8 = 248;
/// Less than this is a hot pixel or a caption.
const SEEING_SHARE: f64 = 0.005;
/// Shadows or water may well fill the rest.
const LIT_SHARE: f64 = 0.2;
/// Snow may well fill the rest.
const UNCLIPPED_SHARE: f64 = 0.1;
/// Behind a lens cap a camera turns its gain up, and its noise then averages up to this level.
const CAPPED_LEVEL: f64 = 48.0;
/// Even dark ground differs by more levels than this between one patch and another.
const LEAST_PATCH_SPREAD: f64 = 4.0;
const PATCH_SAMPLES: u32 = 16;

#[derive(Clone, Copy)]
pub struct PixelSample {
    /// A sensor's noise never gives the same one twice.
    pub fingerprint: u64,
    pub fault: Option<Fault>,
    /// At night a few lights may show, and no ground.
    pub is_mostly_dark: bool,
}

impl PixelSample {
    pub fn at(picture: &Picture) -> Self {
        let pixels = picture.width() * picture.height();
        // The step is odd, so that the sample does not keep to one place in a JPEG's blocks.
        let lattice = picture.lattice(picture.whole(), (pixels / SAMPLES).isqrt() | 1);
        let sample = lattice.as_chunks::<3>().0;
        let share = |test: fn(&u8) -> bool| {
            sample.iter().filter(|pixel| pixel.iter().any(test)).count() as f64
                / sample.len() as f64
        };
        let is_black =
            share(|&level| level > BLACK_LEVEL) < SEEING_SHARE || is_only_noise(&lattice);
        let blown =
            (share(|&level| level < WHITE_LEVEL) < UNCLIPPED_SHARE).then_some(Fault::BlownOut);
        let mut hasher = DefaultHasher::new();
        sample.hash(&mut hasher);
        PixelSample {
            fingerprint: hasher.finish(),
            fault: is_black.then_some(Fault::Black).or(blown),
            is_mostly_dark: share(|&level| level > BLACK_LEVEL) < LIT_SHARE,
        }
    }
}

/// Noise averages out over a patch, and ground does not.
fn is_only_noise(sample: &image::RgbImage) -> bool {
    let [across, down] = [sample.width(), sample.height()].map(|length| length / PATCH_SAMPLES);
    let (mut darkest, mut brightest) = (f64::INFINITY, 0.0_f64);
    for patch in 0..across * down {
        let [left, top] = [patch % across, patch / across].map(|at| at * PATCH_SAMPLES);
        let levels = (0..PATCH_SAMPLES.pow(2))
            .flat_map(|at| sample[(left + at % PATCH_SAMPLES, top + at / PATCH_SAMPLES)].0);
        let mean =
            f64::from(levels.map(u32::from).sum::<u32>()) / f64::from(3 * PATCH_SAMPLES.pow(2));
        (darkest, brightest) = (darkest.min(mean), brightest.max(mean));
    }
    across * down > 1 && brightest < CAPPED_LEVEL && brightest - darkest < LEAST_PATCH_SPREAD
}
