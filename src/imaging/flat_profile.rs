//! Gives a video that was recorded in a flat profile, such as D-Log or HLG, ordinary colours.
//!
//! The detector evens out contrast by itself, but it misses people whose clothes have turned grey.
//! D-Log leaves no mark in the file, so a flat frame is known by its narrow range.

use super::grey_grid::luma;

const SAMPLES: usize = 20_000;
/// This share of the pixels, at each end, lies outside the range.
const OUTLYING_SHARE: f32 = 0.005;
/// Daylight in an ordinary profile spans about this many levels, about this middle.
const USUAL_RANGE: f32 = 230.0;
const USUAL_MIDDLE: f32 = 125.0;
const MOST_GAIN: f32 = 2.5;
/// A frame that needs this gain gets the whole of the added saturation.
const FLAT_GAIN: f32 = 1.2;
const ADDED_SATURATION: f32 = 0.3;
/// Darkness and a covered lens stay as they are, so that they are not taken for searched ground.
const LEAST_HIGHLIGHT: f32 = 100.0;
const LEAST_RANGE: f32 = 50.0;

pub fn restore_colours(pixels: &mut [[u8; 3]]) {
    let step = (pixels.len() / SAMPLES) | 1;
    let mut levels: Vec<f32> = pixels.iter().step_by(step).map(|&pixel| luma(pixel)).collect();
    levels.sort_unstable_by(f32::total_cmp);
    let outlying = (levels.len() as f32 * OUTLYING_SHARE) as usize;
    let (Some(low), Some(high)) = (levels.get(outlying), levels.iter().nth_back(outlying)) else {
        return;
    };
    if *high < LEAST_HIGHLIGHT || !(LEAST_RANGE..USUAL_RANGE).contains(&(high - low)) {
        return;
    }
    let gain = (USUAL_RANGE / (high - low)).min(MOST_GAIN);
    let saturation = 1.0 + ADDED_SATURATION * ((gain - 1.0) / (FLAT_GAIN - 1.0)).min(1.0);
    let offset = USUAL_MIDDLE + 0.5 - gain * (low + high) / 2.0;
    for pixel in pixels {
        let grey = luma(*pixel);
        *pixel = pixel
            .map(|byte| (gain * (grey + saturation * (f32::from(byte) - grey)) + offset) as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ramp(from: u8, to: u8) -> Vec<[u8; 3]> {
        (from..=to).cycle().take(50_000).map(|level| [level; 3]).collect()
    }

    #[test]
    fn a_faded_jacket_in_a_flat_frame_is_red_again() {
        let mut pixels = ramp(25, 150);
        pixels[1] = [120, 80, 80];
        restore_colours(&mut pixels);
        assert!(pixels[1][0] - pixels[1][1] > 85, "{:?}", pixels[1]);
        assert!(pixels[0][0] < 15 && pixels[125][0] > 235);
    }

    #[test]
    fn daylight_darkness_and_a_covered_lens_stay_as_they_are() {
        for before in [ramp(5, 250), ramp(20, 90), ramp(110, 130), Vec::new()] {
            let mut pixels = before.clone();
            restore_colours(&mut pixels);
            assert_eq!(pixels, before);
        }
    }
}
