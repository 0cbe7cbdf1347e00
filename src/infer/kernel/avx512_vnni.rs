//! AVX-512 VNNI: 6 pixels by 64 channels of `vpdpbusd`, or 8 by 48, 32 or 16.

use std::arch::x86_64::*;
use std::array::from_fn;

use super::{Strip, cover_strip};
use crate::infer::packing::{BLOCK_CHANNELS, GROUP_BYTES};

const MOST_WIDE_GROUPS: usize = 144;

/// # Safety
/// The CPU has AVX-512 BW and VNNI, and the strip is in bounds.
#[target_feature(enable = "avx512bw,avx512vnni")]
pub(super) unsafe fn convolve(strip: &mut Strip) {
    // SAFETY: the caller's contract.
    unsafe {
        match (strip.conv.adjacent_groups(), !strip.next_blocks.is_empty()) {
            (4, true) => cover::<4, true>(strip),
            (4, false) => cover::<4, false>(strip),
            (3, _) => cover::<3, false>(strip),
            _ => cover::<1, false>(strip),
        }
    }
}

#[target_feature(enable = "avx512bw,avx512vnni")]
unsafe fn cover<const ADJACENT: usize, const COLD: bool>(strip: &mut Strip) {
    let (mut block, blocks) = (0, strip.conv.blocks.len());
    // Four blocks take the fewest loads, if they stay in the L1 cache.
    let widest = if strip.taps.len() <= MOST_WIDE_GROUPS { 4 } else { 2 };
    while block < blocks {
        // A block on its own needs a load for every product, so none is left over.
        let count = match blocks - block {
            rest @ ..=3 => rest,
            5 => 2,
            _ => widest,
        };
        // SAFETY: the caller's contract.
        unsafe {
            match count {
                4 => cover_strip!(tile::<4, ADJACENT, COLD>, strip, block, [6, 4, 1]),
                3 => cover_strip!(tile::<3, ADJACENT, COLD>, strip, block, [8, 4, 1]),
                2 => cover_strip!(tile::<2, ADJACENT, COLD>, strip, block, [8, 4, 1]),
                _ => cover_strip!(tile::<1, ADJACENT, false>, strip, block, [8, 1]),
            }
        }
        block += count;
    }
}

#[inline]
#[target_feature(enable = "avx512bw,avx512vnni")]
unsafe fn tile<
    const PIXELS: usize,
    const BLOCKS: usize,
    const ADJACENT: usize,
    const COLD: bool,
>(
    strip: &mut Strip,
    first_block: usize,
    first: usize,
) {
    let conv = strip.conv;
    let blocks = &conv.blocks[first_block..][..BLOCKS];
    let (windows, targets) = (&strip.windows[first..][..PIXELS], &strip.targets[first..][..PIXELS]);
    // SAFETY: window + tap + 4 and target + channels are in bounds by the caller's contract, and a
    // block has one group for each tap; the other loads cover whole arrays.
    unsafe {
        let windows: [*const u8; PIXELS] = from_fn(|p| strip.input.as_ptr().add(windows[p]));
        let groups: [_; BLOCKS] = from_fn(|b| blocks[b].groups.as_ptr());
        let mut sums = [[_mm512_setzero_si512(); BLOCKS]; PIXELS];
        for b in 0..BLOCKS {
            let bias = _mm512_loadu_si512(blocks[b].bias.as_ptr().cast());
            sums.iter_mut().for_each(|sums| sums[b] = bias);
        }
        // The first tiles each fetch one block of those that come next.
        let coming = strip.conv.blocks[first_block + BLOCKS..]
            .iter()
            .chain(strip.next_blocks)
            .nth(first.div_ceil(PIXELS));
        let coming = coming.map_or(groups[0], |block| block.groups.as_ptr());
        for (index, taps) in strip.taps.as_chunks::<ADJACENT>().0.iter().enumerate() {
            for step in 0..ADJACENT {
                if COLD {
                    _mm_prefetch::<_MM_HINT_T1>(
                        coming.wrapping_add(index * ADJACENT + step).cast(),
                    );
                }
                let mut weights = [_mm512_setzero_si512(); BLOCKS];
                for (weights, groups) in weights.iter_mut().zip(groups) {
                    *weights = _mm512_load_si512(groups.add(index * ADJACENT + step).cast());
                }
                for (sums, window) in sums.iter_mut().zip(windows) {
                    let bytes = window.add(taps[0] + step * GROUP_BYTES).cast::<i32>();
                    let input = _mm512_set1_epi32(bytes.read_unaligned());
                    for (sum, weights) in sums.iter_mut().zip(weights) {
                        *sum = _mm512_dpbusd_epi32(*sum, input, weights);
                    }
                }
            }
        }

        for b in 0..BLOCKS {
            let multipliers = _mm512_loadu_ps(blocks[b].multipliers.as_ptr());
            for sums in &mut sums {
                sums[b] =
                    _mm512_cvtps_epi32(_mm512_mul_ps(_mm512_cvtepi32_ps(sums[b]), multipliers));
            }
        }
        let zero = _mm512_set1_epi16(conv.output.zero.into());
        let (low, high) =
            (_mm512_set1_epi8(conv.output.low as i8), _mm512_set1_epi8(conv.output.high as i8));
        // Packing works within quarters, and leaves a part of each of its four inputs in each.
        let order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
        let output = strip.output.as_mut_ptr().add(first_block * BLOCK_CHANNELS);
        let room = BLOCKS.next_power_of_two();
        for start in (0..PIXELS).step_by(4 / room) {
            let sum = |at: usize| sums[(start + at / room).min(PIXELS - 1)][at % room % BLOCKS];
            let first = _mm512_adds_epi16(_mm512_packs_epi32(sum(0), sum(1)), zero);
            let second = _mm512_adds_epi16(_mm512_packs_epi32(sum(2), sum(3)), zero);
            let bytes = _mm512_permutexvar_epi32(order, _mm512_packus_epi16(first, second));
            let bytes: [[u8; BLOCK_CHANNELS]; 4] =
                std::mem::transmute(_mm512_min_epu8(_mm512_max_epu8(bytes, low), high));
            for (pixel, &target) in targets[start..].iter().take(4 / room).enumerate() {
                let source = bytes[pixel * room..].as_ptr().cast::<u8>();
                source.copy_to_nonoverlapping(output.add(target), BLOCKS * BLOCK_CHANNELS);
            }
        }
    }
}
