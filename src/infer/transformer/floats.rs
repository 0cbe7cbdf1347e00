//! A transformer's arithmetic on floats, in loops that vectorise.

use multiversion::multiversion;

use crate::infer::quantized::ROUNDER;

/// Sums go by this many partial sums on every CPU, so that all round alike.
pub const LANES: usize = 8;
pub const NORM_EPSILON: f32 = 1e-6;

/// Within 2 parts in 10,000, which is far finer than the bytes that it becomes.
#[inline(always)]
pub fn exp(power: f32) -> f32 {
    const LIMIT: f32 = 100.0;
    let twos = power * std::f32::consts::LOG2_E;
    let twos = if twos > -LIMIT { twos } else { -LIMIT };
    let twos = if twos < LIMIT { twos } else { LIMIT };
    let rounded = twos + ROUNDER;
    let rest = twos - (rounded - ROUNDER);
    let near_one = 1.0 + rest * (0.693_282_9 + rest * (0.242_211 + rest * 0.055_008_93));
    f32::from_bits(near_one.to_bits().wrapping_add(rounded.to_bits() << 23))
}

/// Of a whole number of lanes.
#[inline(always)]
pub fn sum_of(values: &[f32], term: impl Fn(f32) -> f32) -> f32 {
    let mut sums = [0.0; LANES];
    for lanes in values.as_chunks::<LANES>().0 {
        for lane in 0..LANES {
            sums[lane] += term(lanes[lane]);
        }
    }
    sums.iter().sum()
}

/// Gives each row of `width` a mean of 0 and a variance of 1.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn normalise(rows: &[f32], width: usize, output: &mut Vec<f32>) {
    output.resize(rows.len(), 0.0);
    for (row, output) in rows.chunks(width).zip(output.chunks_mut(width)) {
        let mean = sum_of(row, |value| value) / width as f32;
        let variance = sum_of(row, |value| (value - mean) * (value - mean)) / width as f32;
        let gain = (variance + NORM_EPSILON).sqrt().recip();
        for (output, value) in output.iter_mut().zip(row) {
            *output = (value - mean) * gain;
        }
    }
}

/// GELU's tanh form, written as the sigmoid that it equals.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn gelu(values: &mut [f32]) {
    for value in values {
        *value /= 1.0 + exp(*value * (-1.595_769 - 0.071_354_82 * *value * *value));
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn add(values: &[f32], sums: &mut [f32]) {
    sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn exp_and_gelu_agree_with_the_maths_library() {
        for value in (-6000..6000).map(|step| step as f32 / 100.0) {
            assert!((exp(value) / value.exp() - 1.0).abs() < 2e-4, "{value}");
            let inner = (2.0 / std::f32::consts::PI).sqrt() * (value + 0.044_715 * value.powi(3));
            let mut activated = [value];
            gelu(&mut activated);
            assert!((activated[0] - value / 2.0 * (1.0 + inner.tanh())).abs() < 1e-4, "{value}");
        }
    }
}
