//! Computes some rows of one layer.

use std::ops::Range;

use multiversion::multiversion;

use super::activation::Activation;
use super::kernel::{Kernel, Layer};
use super::quantized::{Residual, Window};

pub fn convolve(
    kernel: Kernel,
    layer @ Layer { conv, walk, .. }: Layer,
    input: &Activation,
    output: &mut Activation,
    rows: Range<usize>,
) {
    let Window { stride, pad_before, .. } = conv.window;
    for row in rows.clone().step_by(walk.rows) {
        let pixels = walk.rows.min(rows.end - row) * output.size[1];
        let input = input.onward(row * stride[0], pad_before);
        kernel.convolve(layer, pixels, input, output.onward_mut(row));
    }
}

#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
pub fn add_skip(add: Residual, skip: &Activation, output: &mut Activation, rows: Range<usize>) {
    // Whole rows vectorise best. Only the network's input has pixels of another length.
    let [main_bytes, skip_bytes] = match [output.layout.pixel_bytes, skip.layout.pixel_bytes] {
        [main, skip] if main == skip => [usize::MAX; 2],
        unequal => unequal,
    };
    for row in rows {
        let skipped = skip.row(row).chunks(skip_bytes);
        for (pixel, skipped) in output.row_mut(row).chunks_mut(main_bytes).zip(skipped) {
            for (byte, &skipped) in pixel.iter_mut().zip(skipped) {
                *byte = add.add(*byte, skipped);
            }
        }
    }
}

/// Down the rows first, into `tallest`, and then along it.
#[multiversion(targets("x86_64+avx2"))]
pub fn max_pool(
    window: &Window,
    input: &Activation,
    output: &mut Activation,
    rows: Range<usize>,
    tallest: &mut Vec<u8>,
) {
    let span = |axis: usize, index: usize| {
        let start = index * window.stride[axis];
        let end = start + window.size[axis] - window.pad_before[axis];
        start.saturating_sub(window.pad_before[axis])..end.min(input.size[axis])
    };
    let pixel_bytes = input.layout.pixel_bytes;
    for row in rows {
        tallest.clear();
        tallest.resize(input.size[1] * pixel_bytes, 0);
        for input_row in span(0, row) {
            raise(tallest, input.row(input_row));
        }
        let pixels = output.row_mut(row);
        pixels.fill(0);
        for (column, pixel) in pixels.chunks_mut(pixel_bytes).enumerate() {
            for input_column in span(1, column) {
                raise(pixel, &tallest[input_column * pixel_bytes..][..pixel_bytes]);
            }
        }
    }
}

/// Of equal lengths. Sixteen at a time, since a pixel is shorter than the compiler's own unrolling.
#[inline(always)]
fn raise(largest: &mut [u8], bytes: &[u8]) {
    let ((blocks, rest), (other_blocks, other_rest)) =
        (largest.as_chunks_mut::<16>(), bytes.as_chunks::<16>());
    for (block, other) in blocks.iter_mut().zip(other_blocks) {
        *block = std::array::from_fn(|index| block[index].max(other[index]));
    }
    rest.iter_mut().zip(other_rest).for_each(|(largest, &byte)| *largest = byte.max(*largest));
}
