//! NEON on 32-bit ARM: 3 pixels by 8 channels of `vmlal`, summed in 16 bits for as long as the
//! weights allow. Rust has no stable intrinsics here, hence the assembly.

use std::arch::asm;

use super::Strip;
use crate::infer::packing::{BLOCK_CHANNELS, GROUP_BYTES, Group};
use crate::infer::quantized::{OutputRange, ROUNDER};

const PIXELS: usize = 3;
const CHANNELS: usize = 8;

/// Two partial sums for each channel.
type Sums = [[i32; 2]; CHANNELS];

pub(super) fn is_available() -> bool {
    const HWCAP_NEON: usize = 1 << 12;
    rustix::param::linux_hwcap().0 & HWCAP_NEON != 0
}

/// # Safety
/// The CPU has NEON and the strip is in bounds.
pub(super) unsafe fn convolve(strip: &mut Strip) {
    let OutputRange { zero, low, high } = strip.conv.output;
    let steps = |byte: u8| f32::from(byte) - f32::from(zero);
    let limits = [steps(low).to_bits(), steps(high).to_bits(), ROUNDER.to_bits(), zero.into()];
    for (index, block) in strip.conv.blocks.iter().enumerate() {
        let halves = block.bias.as_chunks().0.iter().zip(block.multipliers.as_chunks().0);
        for (channel, (bias, multipliers)) in (0..).step_by(CHANNELS).zip(halves) {
            for (starts, targets) in strip.windows.chunks(PIXELS).zip(strip.targets.chunks(PIXELS))
            {
                // A last, short tile repeats its last pixel.
                let windows =
                    [0, 1, 2].map(|p| strip.input[starts[p.min(starts.len() - 1)]..].as_ptr());
                let mut sums = [Sums::default(); PIXELS];
                let mut weights =
                    block.groups.as_ptr().cast::<i8>().wrapping_add(channel * GROUP_BYTES);
                let mut taps = strip.taps;
                for &length in &block.runs {
                    let Some(run) = taps.split_off(..length.max(1)) else { break };
                    // SAFETY: the caller's contract; a block has one group for each tap.
                    weights = unsafe { add_run(&mut sums, windows, run, weights) };
                }
                for (sums, &target) in sums.iter().zip(targets) {
                    let output = &mut strip.output[target + index * BLOCK_CHANNELS + channel..];
                    // SAFETY: the CPU has NEON, and the slice is as long as the store.
                    unsafe {
                        requantize(sums, bias, multipliers, &limits, &mut output[..CHANNELS])
                    };
                }
            }
        }
    }
}

/// Gives the weights after the run's, which is not empty.
#[inline(always)]
unsafe fn add_run(
    sums: &mut [Sums; PIXELS],
    windows: [*const u8; PIXELS],
    run: &[usize],
    mut weights: *const i8,
) -> *const i8 {
    // SAFETY: it reads four bytes at each window plus each tap and half a group for each tap, all in
    // bounds by the caller's contract, and writes only `sums`.
    unsafe {
        asm!(
            ".fpu neon",
            ".irp narrow, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15",
            "vmov.i16 \\narrow, #0",
            ".endr",
            "2:",
            "ldr {tap}, [{taps}], #4",
            "vld1.8 {{d0-d3}}, [{weights}:256], {group_bytes}",
            "add {at}, {first}, {tap}",
            "vld1.32 {{d4[]}}, [{at}]",
            "add {at}, {second}, {tap}",
            "vld1.32 {{d5[]}}, [{at}]",
            "add {at}, {third}, {tap}",
            "vld1.32 {{d6[]}}, [{at}]",
            "subs {left}, {left}, #1",
            "vmlal.s8 q4, d0, d4", "vmlal.s8 q5, d1, d4", "vmlal.s8 q6, d2, d4", "vmlal.s8 q7, d3, d4",
            "vmlal.s8 q8, d0, d5", "vmlal.s8 q9, d1, d5", "vmlal.s8 q10, d2, d5", "vmlal.s8 q11, d3, d5",
            "vmlal.s8 q12, d0, d6", "vmlal.s8 q13, d1, d6", "vmlal.s8 q14, d2, d6", "vmlal.s8 q15, d3, d6",
            "bne 2b",
            ".irp narrow, q4, q5, q6, q7, q8, q9, q10, q11, q12, q13, q14, q15",
            "vld1.32 {{d0-d1}}, [{sums}]",
            "vpadal.s16 q0, \\narrow",
            "vst1.32 {{d0-d1}}, [{sums}]!",
            ".endr",
            taps = inout(reg) run.as_ptr() => _,
            left = inout(reg) run.len() => _,
            weights = inout(reg) weights,
            sums = inout(reg) sums.as_mut_ptr() => _,
            group_bytes = in(reg) size_of::<Group>(),
            first = in(reg) windows[0],
            second = in(reg) windows[1],
            third = in(reg) windows[2],
            tap = out(reg) _,
            at = out(reg) _,
            // By their halves: without NEON in the target, the compiler ignores a `q` register here.
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d8") _, out("d9") _, out("d10") _, out("d11") _,
            out("d12") _, out("d13") _, out("d14") _, out("d15") _, out("d16") _, out("d17") _,
            out("d18") _, out("d19") _, out("d20") _, out("d21") _, out("d22") _, out("d23") _,
            out("d24") _, out("d25") _, out("d26") _, out("d27") _, out("d28") _, out("d29") _,
            out("d30") _, out("d31") _,
            options(nostack),
        );
    }
    weights
}

/// As `OutputRange::quantize` does. `limits` are the lowest and highest steps, the rounder and the zero.
#[inline(always)]
unsafe fn requantize(
    sums: &Sums,
    bias: &[i32; CHANNELS],
    multipliers: &[f32; CHANNELS],
    limits: &[u32; 4],
    output: &mut [u8],
) {
    // SAFETY: it reads the whole arrays, and writes the eight bytes that the caller vouches for.
    unsafe {
        asm!(
            ".fpu neon",
            "vldm {sums}, {{d0-d7}}",
            "vpadd.i32 d0, d0, d1", "vpadd.i32 d1, d2, d3", "vpadd.i32 d2, d4, d5", "vpadd.i32 d3, d6, d7",
            "vld1.32 {{d4-d7}}, [{bias}]",
            "vadd.i32 q0, q0, q2", "vadd.i32 q1, q1, q3",
            "vld1.32 {{d4-d7}}, [{multipliers}]",
            "vld4.32 {{d16[], d18[], d20[], d22[]}}, [{limits}]",
            "vld4.32 {{d17[], d19[], d21[], d23[]}}, [{limits}]",
            "vcvt.f32.s32 q0, q0", "vcvt.f32.s32 q1, q1",
            "vmul.f32 q0, q0, q2", "vmul.f32 q1, q1, q3",
            "vmax.f32 q0, q0, q8", "vmax.f32 q1, q1, q8",
            "vmin.f32 q0, q0, q9", "vmin.f32 q1, q1, q9",
            "vadd.f32 q0, q0, q10", "vadd.f32 q1, q1, q10",
            "vadd.i32 q0, q0, q11", "vadd.i32 q1, q1, q11",
            "vmovn.i32 d0, q0", "vmovn.i32 d1, q1",
            "vmovn.i16 d0, q0",
            "vst1.8 {{d0}}, [{output}]",
            sums = in(reg) sums.as_ptr(),
            bias = in(reg) bias.as_ptr(),
            multipliers = in(reg) multipliers.as_ptr(),
            limits = in(reg) limits.as_ptr(),
            output = in(reg) output.as_mut_ptr(),
            out("d0") _, out("d1") _, out("d2") _, out("d3") _, out("d4") _, out("d5") _,
            out("d6") _, out("d7") _, out("d16") _, out("d17") _, out("d18") _, out("d19") _,
            out("d20") _, out("d21") _, out("d22") _, out("d23") _,
            options(nostack, preserves_flags),
        );
    }
}
