//! Undoes the thermal palette that is grey, with the warmest things in red.
//!
//! A JPEG smears colour and keeps brightness, and red is dark. So a small person would look like a
//! cold spot with a warm rim, unless darkness is read as warmth wherever there is some red.

use super::grey_grid::GreyGrid;

const RED_LUMA: f32 = 76.0;
const RED_CHROMA: f32 = 127.0;
/// Less red than this is a JPEG's noise.
const NOISE_CHROMA: f32 = 4.0;
const LEAST_TINT_CHROMA: f32 = 20.0;
/// Full red counts as this many levels above the warmest grey.
const RED_LEVELS: f32 = 110.0;

/// A tint with an edge leaves a smaller share of its pixels half way to red than this.
const MOST_HALF_RED_SHARE: f32 = 0.25;
/// Such red says only that its edge was passed. Ground that is nearly as warm barely passes it, so
/// there red counts as these few levels, and as so many more for each that the ground is cooler.
const EDGE_LEVELS: f32 = 25.0;
const LEVELS_A_COOLER_LEVEL: f32 = 2.0;
const SURROUND_RADIUS_PX: usize = 15;

/// Each pixel is a luma and a red chroma.
type Pixel = [f32; 2];

struct Tint {
    warmest_grey: f32,
}

impl Tint {
    /// Both say how far the pixel is along the way from the warmest grey to full red.
    fn by_luma_and_chroma(&self, [luma, red]: Pixel) -> [f32; 2] {
        [(self.warmest_grey - luma) / (self.warmest_grey - RED_LUMA), red / RED_CHROMA]
            .map(|share| share.clamp(0.0, 1.0))
    }

    /// Says, from 0 to 1, whether the pixel is dark because it is red.
    fn belief(&self, pixel: Pixel) -> f32 {
        let expected = RED_CHROMA * self.by_luma_and_chroma(pixel)[0].max(0.15);
        ((pixel[1] - NOISE_CHROMA) / (0.5 * expected)).clamp(0.0, 1.0).powi(2)
    }

    /// Gives the pixel's level if red were no warmer than the warmest grey.
    fn capped(&self, pixel: Pixel) -> f32 {
        pixel[0] + self.belief(pixel) * (self.warmest_grey - pixel[0]).max(0.0)
    }

    fn has_edge(&self, pixels: &[Pixel]) -> bool {
        let tinted = pixels.iter().filter(|[_, red]| *red > LEAST_TINT_CHROMA);
        let shares = tinted.map(|&pixel| self.by_luma_and_chroma(pixel)[0]);
        let past = |least: f32| shares.clone().filter(|&share| share > least).count() as f32;
        past(0.6) > (1.0 - MOST_HALF_RED_SHARE) * past(0.25)
    }

    fn faded_warmth(&self, pixel @ [luma, red]: Pixel) -> f32 {
        let [by_luma, by_chroma] = self.by_luma_and_chroma(pixel);
        let over = self.belief(pixel) * RED_LEVELS * (0.7 * by_luma + 0.3 * by_chroma);
        // The first is sharp, and the second is right even where the tint is faint.
        f32::midpoint(self.capped(pixel) + over, luma + 2.9 * red.max(0.0))
    }

    fn warmth_past_edge(&self, pixels: &[Pixel], width: usize) -> Vec<f32> {
        let levels = pixels.iter().map(|&pixel| self.capped(pixel)).collect();
        let surround = GreyGrid { width, levels }.box_mean(SURROUND_RADIUS_PX);
        let warmth = |(&pixel, surround): (&Pixel, f32)| {
            let cooler = (self.warmest_grey - surround).max(0.0);
            let full = (EDGE_LEVELS + LEVELS_A_COOLER_LEVEL * cooler).min(RED_LEVELS);
            let [by_luma, by_chroma] = self.by_luma_and_chroma(pixel);
            let sharp = self.belief(pixel) * (by_luma / 0.75).min(1.0);
            self.capped(pixel) + full * f32::midpoint(sharp, (1.15 * by_chroma).min(1.0))
        };
        pixels.iter().zip(surround.levels).map(warmth).collect()
    }
}

/// Gives each pixel's grey level, or `None` if nothing is red.
pub fn without_red_tint(pixels: &[Pixel], width: usize) -> Option<Vec<u8>> {
    pixels.iter().find(|[_, red]| *red > LEAST_TINT_CHROMA)?;
    let mut greys: Vec<f32> =
        pixels.iter().filter(|[_, red]| *red < NOISE_CHROMA).map(|[luma, _]| *luma).collect();
    let at = greys.len().checked_sub(1)? * 998 / 1000;
    let warmest_grey = greys.select_nth_unstable_by(at, f32::total_cmp).1.max(2.0 * RED_LUMA);
    let tint = Tint { warmest_grey };
    let levels = if tint.has_edge(pixels) {
        tint.warmth_past_edge(pixels, width)
    } else {
        pixels.iter().map(|&pixel| tint.faded_warmth(pixel)).collect()
    };
    let warmest = levels.iter().copied().fold(255.0, f32::max);
    Some(levels.iter().map(|level| (255.0 * level / warmest).round() as u8).collect())
}
