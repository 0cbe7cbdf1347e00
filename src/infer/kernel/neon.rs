//! Plain NEON (Pi 4, Zero 2, Jetson Nano): 3 pixels by 16 channels of `smlal`, summed in 16 bits
//! for as long as the weights allow.

use std::arch::aarch64::*;

use super::{Strip, cover_strip};
use crate::infer::packing::{BLOCK_CHANNELS, Block};
use crate::infer::quantized::OutputRange;

/// # Safety
/// The strip is in bounds.
pub(super) unsafe fn convolve(strip: &mut Strip) {
    for block in 0..strip.conv.blocks.len() {
        // SAFETY: the caller's contract.
        unsafe { cover_strip!(tile, strip, block, [3, 1]) }
    }
}

#[inline]
unsafe fn tile<const PIXELS: usize>(strip: &mut Strip, block_index: usize, first: usize) {
    let conv = strip.conv;
    let block = &conv.blocks[block_index];
    let (windows, targets) = (&strip.windows[first..][..PIXELS], &strip.targets[first..][..PIXELS]);
    // SAFETY: NEON is part of aarch64; window + tap + 4 and target + channels are in bounds by the
    // caller's contract, and a block has one group for each tap; the other loads cover whole arrays.
    unsafe {
        let windows: [*const u8; PIXELS] =
            std::array::from_fn(|p| strip.input.as_ptr().add(windows[p]));
        // Each vector holds two channels: as four partial sums each when narrow, two when wide.
        let mut sums = [[vdupq_n_s32(0); 8]; PIXELS];
        let (mut taps, mut group) = (strip.taps, block.groups.as_ptr());
        for &length in &block.runs {
            let Some(run) = taps.split_off(..length.max(1)) else { break };
            let mut narrow = [[vdupq_n_s16(0); 8]; PIXELS];
            for &tap in run {
                let inputs = windows.map(|window| {
                    vreinterpretq_s8_u32(vdupq_n_u32(
                        window.add(tap).cast::<u32>().read_unaligned(),
                    ))
                });
                for quad in 0..4 {
                    let weights = vld1q_s8(group.cast::<i8>().add(16 * quad));
                    for (narrow, input) in narrow.iter_mut().zip(inputs) {
                        narrow[2 * quad] =
                            vmlal_s8(narrow[2 * quad], vget_low_s8(weights), vget_low_s8(input));
                        narrow[2 * quad + 1] = vmlal_high_s8(narrow[2 * quad + 1], weights, input);
                    }
                }
                group = group.add(1);
            }
            // Volatile keeps the wide sums in memory, and the registers for the loop above.
            for (sum, &narrow) in sums.as_flattened_mut().iter_mut().zip(narrow.as_flattened()) {
                let sum = &raw mut *sum;
                sum.write_volatile(vpadalq_s16(sum.read_volatile(), narrow));
            }
        }

        let totals = sums.map(|sums| {
            std::array::from_fn(|quad| {
                let bias = vld1q_s32(block.bias.as_ptr().add(4 * quad));
                vaddq_s32(vpaddq_s32(sums[2 * quad], sums[2 * quad + 1]), bias)
            })
        });
        let output = strip.output.as_mut_ptr().add(block_index * BLOCK_CHANNELS);
        for (bytes, &target) in requantize(totals, block, conv.output).into_iter().zip(targets) {
            vst1q_u8(output.add(target), bytes);
        }
    }
}

/// Each pixel's 16 sums, bias included, as output bytes. All come before any store, which would
/// make the compiler load the constants again.
#[inline(always)]
pub fn requantize<const PIXELS: usize>(
    sums: [[int32x4_t; 4]; PIXELS],
    block: &Block,
    range: OutputRange,
) -> [uint8x16_t; PIXELS] {
    // SAFETY: NEON is part of aarch64, and the loads stay inside the 16 multipliers.
    unsafe {
        let mut all = [vdupq_n_u8(0); PIXELS];
        for (own, sums) in all.iter_mut().zip(sums) {
            let scaled = |quad: usize| {
                let multipliers = vld1q_f32(block.multipliers.as_ptr().add(4 * quad));
                vcvtnq_s32_f32(vmulq_f32(vcvtq_f32_s32(sums[quad]), multipliers))
            };
            let words = |quad: usize| {
                let words = vqmovn_high_s32(vqmovn_s32(scaled(quad)), scaled(quad + 1));
                vqaddq_s16(words, vdupq_n_s16(range.zero.into()))
            };
            let bytes = vqmovun_high_s16(vqmovun_s16(words(0)), words(2));
            *own = vminq_u8(vmaxq_u8(bytes, vdupq_n_u8(range.low)), vdupq_n_u8(range.high));
        }
        all
    }
}
