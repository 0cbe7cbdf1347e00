//! One int8 matrix between floats. Each channel has a range of its own, going in and coming out.

use multiversion::multiversion;

use crate::infer::kernel::{Kernel, Layer, Walk};
use crate::infer::packing::{LOAD_BYTES, PackedConv};
use crate::infer::quantized::{MAX_ACTIVATION, Matrix, OutputRange};

pub const INPUT_RANGE: OutputRange = OutputRange { zero: 0, low: 0, high: MAX_ACTIVATION };
pub const OUTPUT_RANGE: OutputRange = OutputRange { zero: 128, low: 0, high: u8::MAX };

/// `value * gain + offset`, for each channel.
#[derive(Debug)]
pub struct Affine {
    pub gains: Vec<f32>,
    pub offsets: Vec<f32>,
}

#[derive(Debug)]
pub struct Linear {
    rows: usize,
    into_bytes: Affine,
    matrix: PackedConv,
    walk: Walk,
    from_bytes: Affine,
}

/// One thread's memory.
#[derive(Clone, Debug, Default)]
pub struct Bytes {
    input: Vec<u8>,
    output: Vec<u8>,
}

impl Linear {
    /// For `rows` tokens.
    pub fn new(
        kernel: Kernel,
        rows: usize,
        into_bytes: Affine,
        matrix: &Matrix,
        from_bytes: Affine,
    ) -> Self {
        let inputs = into_bytes.gains.len();
        let matrix = PackedConv::of_matrix(matrix, OUTPUT_RANGE, kernel.narrow_lane_bytes);
        Linear {
            rows,
            walk: Walk::along_row(&matrix, rows, inputs),
            into_bytes,
            matrix,
            from_bytes,
        }
    }

    pub fn outputs(&self) -> usize {
        self.matrix.channels
    }

    pub fn multiply_adds(&self) -> u64 {
        self.rows as u64 * (self.into_bytes.gains.len() * self.outputs()) as u64
    }

    /// Replaces `[token, input]` with `[token, output]`.
    pub fn apply(
        &self,
        kernel: Kernel,
        values: &mut Vec<f32>,
        Bytes { input, output }: &mut Bytes,
    ) {
        let padded = self.matrix.padded_channels();
        input.resize(input.len().max(values.len() + LOAD_BYTES), 0);
        output.resize(output.len().max(self.rows * padded), 0);
        quantize(values, &self.into_bytes.gains, &self.into_bytes.offsets, input);
        // Naming any next blocks tells the kernel that these weights are not in the cache.
        let next_blocks = &self.matrix.blocks[..1];
        kernel.convolve(
            Layer { conv: &self.matrix, walk: &self.walk, next_blocks },
            self.rows,
            input,
            output,
        );
        values.resize(self.rows * self.outputs(), 0.0);
        dequantize(output, padded, &self.from_bytes.gains, &self.from_bytes.offsets, values);
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn quantize(values: &[f32], gains: &[f32], offsets: &[f32], bytes: &mut [u8]) {
    for (values, bytes) in values.chunks(gains.len()).zip(bytes.chunks_mut(gains.len())) {
        for (((byte, value), gain), offset) in bytes.iter_mut().zip(values).zip(gains).zip(offsets)
        {
            *byte = INPUT_RANGE.quantize(value * gain + offset);
        }
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn dequantize(bytes: &[u8], padded: usize, gains: &[f32], offsets: &[f32], values: &mut [f32]) {
    for (values, bytes) in values.chunks_mut(gains.len()).zip(bytes.chunks(padded)) {
        for (((value, &byte), gain), offset) in values.iter_mut().zip(bytes).zip(gains).zip(offsets)
        {
            *value = (f32::from(byte) - f32::from(OUTPUT_RANGE.zero)) * gain + offset;
        }
    }
}
