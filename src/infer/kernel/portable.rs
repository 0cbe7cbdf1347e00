//! The reference kernel, in plain Rust.

use super::Strip;
use crate::infer::packing::{BLOCK_CHANNELS, GROUP_BYTES};

pub(super) fn convolve(strip: &mut Strip) {
    let conv = strip.conv;
    for (index, block) in conv.blocks.iter().enumerate() {
        for (&window, &target) in strip.windows.iter().zip(strip.targets) {
            let mut sums = block.bias;
            for (&tap, group) in strip.taps.iter().zip(&block.groups) {
                let input = &strip.input[window + tap..][..GROUP_BYTES];
                for (sum, weights) in sums.iter_mut().zip(&group.0) {
                    for (&weight, &value) in weights.iter().zip(input) {
                        *sum += i32::from(weight) * i32::from(value);
                    }
                }
            }
            let output = &mut strip.output[target + index * BLOCK_CHANNELS..][..BLOCK_CHANNELS];
            for ((byte, sum), multiplier) in output.iter_mut().zip(sums).zip(block.multipliers) {
                *byte = conv.output.quantize(sum as f32 * multiplier);
            }
        }
    }
}
