//! Turns a thermal camera's 16-bit counts into a picture.
//!
//! A whole night scene may span a few hundred counts, so the top eight bits alone would be flat.

use image::{Rgb, RgbImage};

/// At each end. Dead and stuck pixels are fewer.
const CLIPPED_SHARE: f64 = 1e-4;
/// At each end, of what is not the ordinary ground.
const OUTLYING_SHARE: f64 = 0.01;
/// In spans of the ordinary ground. A fire or the sky must not flatten everything else.
const MOST_REACH: f64 = 2.0;

/// `counts` are in rows of `width`.
pub fn stretched([width, height]: [u32; 2], counts: &[u16]) -> RgbImage {
    let mut histogram = vec![0_u64; 1 << u16::BITS];
    counts.iter().for_each(|&count| histogram[usize::from(count)] += 1);
    // Zero is what a mosaic has outside its data, and what a damaged file has where it ends.
    let mut below = 0;
    for pixels in &mut histogram[1..] {
        below += *pixels;
        *pixels = below;
    }
    let quantile = |share: f64| {
        (1 + histogram[1..].partition_point(|&so_far| (so_far as f64) < share * below as f64))
            as f64
    };
    let [cool, warm] = [OUTLYING_SHARE, 1.0 - OUTLYING_SHARE].map(quantile);
    let reach = MOST_REACH * (warm - cool).max(1.0);
    let black = quantile(CLIPPED_SHARE).max(cool - reach);
    let white = quantile(1.0 - CLIPPED_SHARE).min(warm + reach).max(black + 1.0);
    RgbImage::from_fn(width, height, |x, y| {
        let count = f64::from(counts[y as usize * width as usize + x as usize]);
        Rgb([(255.0 * (count - black) / (white - black)).round() as u8; 3])
    })
}

/// From little-endian rows that start `stride_bytes` apart.
pub fn stretched_bytes(size @ [width, _]: [u32; 2], stride_bytes: usize, bytes: &[u8]) -> RgbImage {
    let pairs = bytes.chunks(stride_bytes).flat_map(|row| &row.as_chunks().0[..width as usize]);
    stretched(size, &pairs.map(|&pair| u16::from_le_bytes(pair)).collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The grey levels between a ground of 100 counts' span and a person 60 counts warmer.
    fn contrast(spoil: impl Fn(&mut [u16])) -> u8 {
        let mut counts: Vec<u16> = (0..100_000).map(|at| 29_000 + (at % 101) as u16).collect();
        counts[50_500..50_600].fill(29_160);
        spoil(&mut counts);
        let picture = stretched([1000, 100], &counts);
        picture[(550, 50)][0] - picture[(95, 60)][0]
    }

    #[test]
    fn a_narrow_range_is_spread_whatever_else_is_in_the_frame() {
        assert!(contrast(|_| {}) >= 90);
        assert!(contrast(|counts| counts[..3].copy_from_slice(&[1, 65_535, 65_535])) >= 90);
        assert!(contrast(|counts| counts[..40_000].fill(0)) >= 90);
        assert!(contrast(|counts| counts[..500].fill(60_000)) >= 45);
    }

    #[test]
    fn a_flat_frame_stays_flat() {
        for level in [0, 7, u16::MAX] {
            assert!(stretched([3, 2], &[level; 6]).iter().all(|&byte| byte == 0));
        }
    }
}
