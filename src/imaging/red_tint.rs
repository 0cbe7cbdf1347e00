//! Undoes the thermal palette that is grey, with the warmest things in red.

use image::{Rgb, RgbImage};

/// Redness is the red level less the green. Less than this may be a JPEG's noise.
const LEAST_REDNESS: f32 = 40.0;
/// Each level of redness counts as this many levels of warmth.
const REDNESS_WEIGHT: f32 = 0.7;
/// A tint sets in at a threshold if most of its even patches are nearly as red as the reddest.
const SUDDEN_SHARE: f32 = 0.7;
/// The red of a sudden tint is given at least this many levels above the warmest grey.
const LEAST_RED_LEVELS: f32 = 60.0;

fn redness(&Rgb([red, green, _]): &Rgb<u8>) -> f32 {
    f32::from(red.saturating_sub(green))
}

fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    let at = (share * values.len().checked_sub(1)? as f32) as usize;
    Some(*values.select_nth_unstable_by(at, f32::total_cmp).1)
}

/// Gives `None` if nothing is red.
pub fn without_red_tint(mut pixels: RgbImage) -> Option<RgbImage> {
    let reddest = pixels.pixels().map(redness).fold(0.0, f32::max);
    (reddest > LEAST_REDNESS).then_some(())?;
    // A JPEG smears red over the edges, so only the middle of an even run shows the palette's own.
    let all: Vec<f32> = pixels.pixels().map(redness).collect();
    let is_even = |run: &&[f32]| {
        run[2] > LEAST_REDNESS && run.iter().all(|own| (own - run[2]).abs() < 0.1 * reddest)
    };
    let even = all.windows(5).filter(is_even).map(|run| run[2]).collect();
    let is_sudden = quantile(even, 0.3).is_some_and(|own| own > SUDDEN_SHARE * reddest);

    let greys =
        pixels.pixels().filter(|own| redness(own) < 8.0).map(|own| f32::from(own[1])).collect();
    let warmest_grey = quantile(greys, 0.998).filter(|_| is_sudden);
    let warmth = |pixel: &Rgb<u8>| {
        let warmth = f32::from(pixel[0]) + REDNESS_WEIGHT * redness(pixel);
        // Otherwise ground that is just over the threshold would look far warmer than it is.
        let most = |grey: f32| {
            grey.max(pixel[1].into())
                + LEAST_RED_LEVELS.max(255.0 - grey) * redness(pixel) / reddest
        };
        warmest_grey.map_or(warmth, |grey| warmth.min(most(grey)))
    };
    let warmest = pixels.pixels().map(warmth).fold(255.0, f32::max);
    pixels
        .pixels_mut()
        .for_each(|pixel| *pixel = Rgb([(255.0 * warmth(pixel) / warmest).round() as u8; 3]));
    Some(pixels)
}
