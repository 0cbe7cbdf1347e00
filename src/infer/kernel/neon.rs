//! Plain NEON (Pi 4, Zero 2, Jetson Nano): 3 pixels by 16 channels of `smlal`, summed in 16 bits
//! for as long as the weights allow.

use std::arch::aarch64::*;
use std::arch::asm;

use super::{Strip, cover_strip};
use crate::infer::packing::{BLOCK_CHANNELS, Block, Group};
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
            group = add_run(&mut sums, windows, run, group);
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

/// One pixel's part in one group: its four bytes, in every lane of `v$input`, times `v0` to `v3`.
macro_rules! multiply {
    ($op:literal, $input:literal, $($weights:literal => $low:literal $high:literal),+) => {
        concat!(
            $(
                $op, " v", $low, ".8h, v", $weights, ".8b, v", $input, ".8b\n",
                $op, "2 v", $high, ".8h, v", $weights, ".16b, v", $input, ".16b\n",
            )+
        )
    };
}

/// A Cortex-A53 waits for each result in turn, so no address is used right after it is made.
macro_rules! one_group {
    ($op:literal) => {
        concat!(
            "ldr {tap}, [{taps}], #8\n",
            "ldp q0, q1, [{group}], #64\n",
            ".if {PIXELS} == 3\n",
            "add {at_second}, {second}, {tap}\nadd {at_third}, {third}, {tap}\n",
            ".endif\n",
            "add {tap}, {first}, {tap}\n",
            "ldp q2, q3, [{group}, #-32]\n",
            "ld1r {{v4.4s}}, [{tap}]\n",
            ".if {PIXELS} == 3\n",
            "ld1r {{v5.4s}}, [{at_second}]\nld1r {{v6.4s}}, [{at_third}]\n",
            ".endif\n",
            "cmp {taps}, {end}\n",
            multiply!($op, 4, 0 => 8 9, 1 => 10 11, 2 => 12 13, 3 => 14 15),
            ".if {PIXELS} == 3\n",
            multiply!($op, 5, 0 => 16 17, 1 => 18 19, 2 => 20 21, 3 => 22 23),
            multiply!($op, 6, 0 => 24 25, 1 => 26 27, 2 => 28 29, 3 => 30 31),
            ".endif\n",
        )
    };
}

/// Adds four narrow vectors to the next four wide ones in memory.
macro_rules! widen {
    ($($a:literal $b:literal $c:literal $d:literal),+) => {
        concat!($(
            "ld1 {{v0.4s-v3.4s}}, [{sums}]\n",
            "sadalp v0.4s, v", $a, ".8h\nsadalp v1.4s, v", $b, ".8h\n",
            "sadalp v2.4s, v", $c, ".8h\nsadalp v3.4s, v", $d, ".8h\n",
            "st1 {{v0.4s-v3.4s}}, [{sums}], #64\n",
        )+)
    };
}

/// For 1 or 3 pixels, and a run that is not empty. Gives the group after it.
///
/// From intrinsics, the compiler makes each `smlal2` two instructions, and zeroes the sums twice.
#[inline(always)]
unsafe fn add_run<const PIXELS: usize>(
    sums: &mut [[int32x4_t; 8]; PIXELS],
    windows: [*const u8; PIXELS],
    run: &[usize],
    mut group: *const Group,
) -> *const Group {
    const { assert!(PIXELS == 1 || PIXELS == 3) };
    // SAFETY: it reads four bytes at each window plus each tap and a group for each tap, all in
    // bounds by the caller's contract, and writes only `sums`.
    unsafe {
        asm!(
            one_group!("smull"),
            "b.eq 3f",
            "2:",
            one_group!("smlal"),
            "b.ne 2b",
            "3:",
            widen!(8 9 10 11, 12 13 14 15),
            ".if {PIXELS} == 3",
            widen!(16 17 18 19, 20 21 22 23, 24 25 26 27, 28 29 30 31),
            ".endif",
            PIXELS = const PIXELS,
            taps = inout(reg) run.as_ptr() => _,
            end = in(reg) run.as_ptr_range().end,
            group = inout(reg) group,
            sums = inout(reg) sums.as_mut_ptr() => _,
            first = in(reg) windows[0],
            second = in(reg) windows[1 % PIXELS],
            third = in(reg) windows[2 % PIXELS],
            tap = out(reg) _,
            at_second = out(reg) _,
            at_third = out(reg) _,
            out("v0") _, out("v1") _, out("v2") _, out("v3") _, out("v4") _, out("v5") _,
            out("v6") _, out("v8") _, out("v9") _, out("v10") _, out("v11") _, out("v12") _,
            out("v13") _, out("v14") _, out("v15") _, out("v16") _, out("v17") _, out("v18") _,
            out("v19") _, out("v20") _, out("v21") _, out("v22") _, out("v23") _, out("v24") _,
            out("v25") _, out("v26") _, out("v27") _, out("v28") _, out("v29") _, out("v30") _,
            out("v31") _,
            options(nostack),
        );
    }
    group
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
        for (pixel, sums) in all.iter_mut().zip(sums) {
            let scaled = |quad: usize| {
                let multipliers = vld1q_f32(block.multipliers.as_ptr().add(4 * quad));
                vcvtnq_s32_f32(vmulq_f32(vcvtq_f32_s32(sums[quad]), multipliers))
            };
            let words = |quad: usize| {
                let words = vqmovn_high_s32(vqmovn_s32(scaled(quad)), scaled(quad + 1));
                vqaddq_s16(words, vdupq_n_s16(range.zero.into()))
            };
            let bytes = vqmovun_high_s16(vqmovun_s16(words(0)), words(2));
            *pixel = vminq_u8(vmaxq_u8(bytes, vdupq_n_u8(range.low)), vdupq_n_u8(range.high));
        }
        all
    }
}
