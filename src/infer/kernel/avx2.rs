//! AVX2: 6 pixels by 16 channels, summed in 16 bits for as long as the weights allow.

use std::arch::x86_64::*;

use super::{Strip, cover_strip};
use crate::infer::packing::BLOCK_CHANNELS;

/// The hardware's own prefetching stops at the end of each page.
pub(super) const FETCHED_AHEAD_GROUPS: usize = 32;

/// # Safety
/// The CPU has AVX2 and the strip is in bounds.
#[target_feature(enable = "avx2")]
pub(super) unsafe fn convolve(strip: &mut Strip) {
    for block in 0..strip.conv.blocks.len() {
        // SAFETY: the caller's contract.
        unsafe { cover_strip!(tile, strip, block, [6, 4, 1]) }
    }
}

#[inline]
#[target_feature(enable = "avx2")]
unsafe fn tile<const PIXELS: usize>(strip: &mut Strip, block_index: usize, first: usize) {
    let (block, windows) = (&strip.conv.blocks[block_index], &strip.windows[first..][..PIXELS]);
    // SAFETY: window + tap + 4 and target + channels are in bounds by the caller's contract, and a
    // block has one group for each tap; the other loads cover whole arrays.
    unsafe {
        let windows: [*const u8; PIXELS] =
            std::array::from_fn(|p| strip.input.as_ptr().add(windows[p]));
        let bias = block.bias.as_ptr().cast::<__m256i>();
        let mut sums = [[_mm256_loadu_si256(bias), _mm256_loadu_si256(bias.add(1))]; PIXELS];
        let (mut taps, mut group) = (strip.taps, block.groups.as_ptr());
        for &length in &block.runs {
            let Some([first_tap, other_taps @ ..]) = taps.split_off(..length) else { break };
            let mut narrow = [[_mm256_setzero_si256(); 2]; PIXELS];
            let mut add_group = |tap: usize| {
                _mm_prefetch::<_MM_HINT_T0>(group.wrapping_add(FETCHED_AHEAD_GROUPS).cast());
                let weights = group.cast::<__m256i>();
                let weights = [_mm256_load_si256(weights), _mm256_load_si256(weights.add(1))];
                for (narrow, window) in narrow.iter_mut().zip(windows) {
                    let input = _mm256_set1_epi32(window.add(tap).cast::<i32>().read_unaligned());
                    for (narrow, weights) in narrow.iter_mut().zip(weights) {
                        *narrow = _mm256_add_epi16(*narrow, _mm256_maddubs_epi16(input, weights));
                    }
                }
                group = group.add(1);
            };
            // On its own, so that its additions to zero are left out. Runs are only a few long.
            add_group(*first_tap);
            for &tap in other_taps {
                add_group(tap);
            }
            // Volatile keeps the wide sums in memory, and all 16 registers for the loop above.
            for (sum, &narrow) in sums.as_flattened_mut().iter_mut().zip(narrow.as_flattened()) {
                let sum = &raw mut *sum;
                sum.write_volatile(_mm256_add_epi32(
                    sum.read_volatile(),
                    _mm256_madd_epi16(narrow, _mm256_set1_epi16(1)),
                ));
            }
        }
        store(strip, block_index, first, &sums);
    }
}

/// Requantizes a tile's sums into the output.
///
/// # Safety
/// The strip is in bounds.
#[inline]
#[target_feature(enable = "avx2")]
pub(super) unsafe fn store<const PIXELS: usize>(
    strip: &mut Strip,
    block_index: usize,
    first: usize,
    sums: &[[__m256i; 2]; PIXELS],
) {
    let (conv, targets) = (strip.conv, &strip.targets[first..][..PIXELS]);
    // SAFETY: target + channels is in bounds by the caller's contract, and the loads cover a whole array.
    unsafe {
        let multipliers = conv.blocks[block_index].multipliers.as_ptr();
        let multipliers = [_mm256_loadu_ps(multipliers), _mm256_loadu_ps(multipliers.add(8))];
        let zero = _mm256_set1_epi16(conv.output.zero.into());
        let (low, high) =
            (_mm256_set1_epi8(conv.output.low as i8), _mm256_set1_epi8(conv.output.high as i8));
        let words = |pixel: usize| {
            let scaled = |half: usize| {
                let sum = _mm256_cvtepi32_ps(sums[pixel.min(PIXELS - 1)][half]);
                _mm256_cvtps_epi32(_mm256_mul_ps(sum, multipliers[half]))
            };
            _mm256_adds_epi16(_mm256_packs_epi32(scaled(0), scaled(1)), zero)
        };
        // Packing works within halves, and leaves a part of each of its inputs in each.
        let order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
        let output = strip.output.as_mut_ptr().add(block_index * BLOCK_CHANNELS);
        for (pair, targets) in targets.chunks(2).enumerate() {
            let bytes = _mm256_packus_epi16(words(2 * pair), words(2 * pair + 1));
            let bytes = _mm256_permutevar8x32_epi32(bytes, order);
            let bytes: [__m128i; 2] =
                std::mem::transmute(_mm256_min_epu8(_mm256_max_epu8(bytes, low), high));
            for (bytes, &target) in bytes.into_iter().zip(targets) {
                _mm_storeu_si128(output.add(target).cast(), bytes);
            }
        }
    }
}
