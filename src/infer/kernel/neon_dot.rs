//! NEON with the dot product extension (Pi 5, Jetson Orin): 4 pixels by 16 channels of `sdot`. One
//! load brings a pixel's bytes for up to four groups.

use std::arch::aarch64::*;
use std::arch::asm;
use std::array::from_fn;

use super::neon::requantize;
use super::{Strip, cover_strip};
use crate::infer::packing::{BLOCK_CHANNELS, Group};

/// # Safety
/// The CPU has `dotprod` and the strip is in bounds.
#[target_feature(enable = "dotprod")]
pub(super) unsafe fn convolve(strip: &mut Strip) {
    for block in 0..strip.conv.blocks.len() {
        // SAFETY: the caller's contract.
        unsafe {
            match strip.conv.adjacent_groups() {
                4 => cover_strip!(tile::<4>, strip, block, [4, 1]),
                3 => cover_strip!(tile::<3>, strip, block, [4, 1]),
                _ => cover_strip!(tile::<1>, strip, block, [4, 1]),
            }
        }
    }
}

#[inline]
#[target_feature(enable = "dotprod")]
unsafe fn tile<const PIXELS: usize, const ADJACENT: usize>(
    strip: &mut Strip,
    block_index: usize,
    first: usize,
) {
    let conv = strip.conv;
    let block = &conv.blocks[block_index];
    let (windows, targets) = (&strip.windows[first..][..PIXELS], &strip.targets[first..][..PIXELS]);
    // SAFETY: window + tap + 16 and target + channels are in bounds by the caller's contract; the
    // other loads cover whole arrays.
    unsafe {
        let windows: [*const u8; PIXELS] = from_fn(|p| strip.input.as_ptr().add(windows[p]));
        let bias: [int32x4_t; 4] = from_fn(|quad| vld1q_s32(block.bias.as_ptr().add(4 * quad)));
        let mut sums = [bias; PIXELS];
        let taps = strip.taps.as_chunks::<ADJACENT>().0;
        for (taps, groups) in taps.iter().zip(block.groups.as_chunks::<ADJACENT>().0) {
            let inputs = windows.map(|window| vld1q_u8(window.add(taps[0])));
            add_group::<PIXELS, 0>(&mut sums, groups, inputs);
            add_group::<PIXELS, 1>(&mut sums, groups, inputs);
            add_group::<PIXELS, 2>(&mut sums, groups, inputs);
            add_group::<PIXELS, 3>(&mut sums, groups, inputs);
        }

        let output = strip.output.as_mut_ptr().add(block_index * BLOCK_CHANNELS);
        for (bytes, &target) in requantize(sums, block, conv.output).into_iter().zip(targets) {
            vst1q_u8(output.add(target), bytes);
        }
    }
}

#[inline]
#[target_feature(enable = "dotprod")]
fn add_group<const PIXELS: usize, const LANE: usize>(
    sums: &mut [[int32x4_t; 4]; PIXELS],
    groups: &[Group],
    inputs: [uint8x16_t; PIXELS],
) {
    let Some(group) = groups.get(LANE) else { return };
    for (quad, weights) in group.0.as_chunks::<4>().0.iter().enumerate() {
        for (sums, input) in sums.iter_mut().zip(inputs) {
            // SAFETY: the load covers four channels' weights. The `sdot` intrinsic is unstable, hence
            // the assembly, which touches only its operands.
            unsafe {
                asm!(
                    "sdot {sum:v}.4s, {weights:v}.16b, {input:v}.4b[{LANE}]",
                    sum = inout(vreg) sums[quad],
                    weights = in(vreg) vld1q_s8(weights.as_ptr().cast()),
                    input = in(vreg) input,
                    LANE = const LANE,
                    options(pure, nomem, nostack, preserves_flags),
                );
            }
        }
    }
}
