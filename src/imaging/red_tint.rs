//! Undoes the thermal palette that is grey, with the warmest things in red.
//!
//! A JPEG smears colour and keeps brightness, and red is dark. So a small person would look like a
//! cold spot with a warm rim, unless darkness is read as warmth wherever there is some red.

const RED_LUMA: f32 = 76.0;
const RED_CHROMA: f32 = 127.0;
/// Less red than this is a JPEG's noise.
const NOISE_CHROMA: f32 = 4.0;
const LEAST_TINT_CHROMA: f32 = 20.0;
/// Full red counts as this many levels above the warmest grey.
const RED_LEVELS: f32 = 110.0;

/// Takes each pixel's luma and red chroma, and gives its grey level. It gives `None` if nothing is red.
pub fn without_red_tint(pixels: &[[f32; 2]]) -> Option<Vec<u8>> {
    pixels.iter().find(|[_, red]| *red > LEAST_TINT_CHROMA)?;
    let mut greys: Vec<f32> =
        pixels.iter().filter(|[_, red]| *red < NOISE_CHROMA).map(|[luma, _]| *luma).collect();
    let at = greys.len().checked_sub(1)? * 998 / 1000;
    let warmest_grey = greys.select_nth_unstable_by(at, f32::total_cmp).1.max(2.0 * RED_LUMA);
    let warmth = |&[luma, red]: &[f32; 2]| {
        // Both say how far the pixel is along the way from the warmest grey to full red.
        let by_luma = ((warmest_grey - luma) / (warmest_grey - RED_LUMA)).clamp(0.0, 1.0);
        let by_chroma = (red / RED_CHROMA).clamp(0.0, 1.0);
        let if_red = luma.max(warmest_grey) + RED_LEVELS * (0.7 * by_luma + 0.3 * by_chroma);
        let belief =
            ((red - NOISE_CHROMA) / (0.5 * RED_CHROMA * by_luma.max(0.15))).clamp(0.0, 1.0).powi(2);
        // The first suits a tint that sets in at a threshold, and the second one that fades in.
        f32::midpoint(luma + belief * (if_red - luma), luma + 2.9 * red.max(0.0))
    };
    let warmest = pixels.iter().map(warmth).fold(255.0, f32::max);
    Some(pixels.iter().map(|own| (255.0 * warmth(own) / warmest).round() as u8).collect())
}
