//! AVX-VNNI, which laptops have where servers have AVX-512: 6 pixels by 16 channels of `vpdpbusd`.

use std::arch::x86_64::*;

use super::avx2::{FETCHED_AHEAD_GROUPS, store};
use super::{Strip, cover_strip};
use crate::infer::packing::GROUP_BYTES;

/// # Safety
/// The CPU has AVX2 and AVX-VNNI, and the strip is in bounds.
#[target_feature(enable = "avx2,avxvnni")]
pub(super) unsafe fn convolve(strip: &mut Strip) {
    for block in 0..strip.conv.blocks.len() {
        // SAFETY: the caller's contract.
        unsafe {
            match strip.conv.adjacent_groups() {
                4 => cover_strip!(tile::<4>, strip, block, [6, 4, 1]),
                3 => cover_strip!(tile::<3>, strip, block, [6, 4, 1]),
                _ => cover_strip!(tile::<1>, strip, block, [6, 4, 1]),
            }
        }
    }
}

#[inline]
#[target_feature(enable = "avx2,avxvnni")]
unsafe fn tile<const PIXELS: usize, const ADJACENT: usize>(
    strip: &mut Strip,
    block_index: usize,
    first: usize,
) {
    let (block, windows) = (&strip.conv.blocks[block_index], &strip.windows[first..][..PIXELS]);
    // SAFETY: window + tap + 4 is in bounds by the caller's contract, and the other loads cover whole arrays.
    unsafe {
        let windows: [*const u8; PIXELS] =
            std::array::from_fn(|p| strip.input.as_ptr().add(windows[p]));
        let bias = block.bias.as_ptr().cast::<__m256i>();
        let mut sums = [[_mm256_loadu_si256(bias), _mm256_loadu_si256(bias.add(1))]; PIXELS];
        let taps = strip.taps.as_chunks::<ADJACENT>().0;
        for (taps, groups) in taps.iter().zip(block.groups.as_chunks::<ADJACENT>().0) {
            for step in 0..ADJACENT {
                let group = groups.as_ptr().add(step);
                _mm_prefetch::<_MM_HINT_T0>(group.wrapping_add(FETCHED_AHEAD_GROUPS).cast());
                let weights = [
                    _mm256_load_si256(group.cast()),
                    _mm256_load_si256(group.cast::<__m256i>().add(1)),
                ];
                for pixel in 0..PIXELS {
                    let bytes = windows[pixel].add(taps[0] + step * GROUP_BYTES).cast::<i32>();
                    let (input, [low, high]) =
                        (_mm256_set1_epi32(bytes.read_unaligned()), sums[pixel]);
                    sums[pixel] = [
                        _mm256_dpbusd_avx_epi32(low, input, weights[0]),
                        _mm256_dpbusd_avx_epi32(high, input, weights[1]),
                    ];
                }
            }
        }
        store(strip, block_index, first, &sums);
    }
}
