//! Runs a vision transformer: its matrices on the int8 kernels, and what lies between in floats.
//!
//! The floats are summed in a fixed order and without the system's maths library, so every CPU
//! gives the same result.

mod attention;
mod floats;
mod linear;
mod read;

use anyhow::{Result, ensure};

use super::kernel::Kernel;
use super::{RGB_CHANNELS, Shape};
use attention::Attention;
use floats::{add, gelu, normalise};
use linear::{Bytes, Linear};
pub use read::is_transformer;

#[derive(Debug)]
pub struct Transformer {
    kernel: Kernel,
    side_px: usize,
    patch_px: usize,
    embed: Linear,
    /// `[token, width]`. The first token has no patch.
    places: Vec<f32>,
    blocks: Vec<Block>,
    /// `[mean, token]`: the weights of the means of tokens that the head is given.
    pooling: Vec<f32>,
    head: [Linear; 2],
}

#[derive(Debug)]
struct Block {
    heads: usize,
    into_attention: Linear,
    from_attention: Linear,
    widen: Linear,
    narrow: Linear,
}

/// One thread's memory.
#[derive(Clone, Debug, Default)]
pub struct Scratch {
    tokens: Vec<f32>,
    values: Vec<f32>,
    mixed: Vec<f32>,
    bytes: Bytes,
    attention: Attention,
}

impl Transformer {
    pub fn kernel(&self) -> Kernel {
        self.kernel
    }

    pub fn multiply_adds(&self) -> u64 {
        let tokens = (self.places.len() / self.embed.outputs()) as u64;
        let of_block = |Block { into_attention, from_attention, widen, narrow, .. }: &Block| {
            let matrices = [into_attention, from_attention, widen, narrow];
            matrices.map(Linear::multiply_adds).iter().sum::<u64>()
                + 2 * self.places.len() as u64 * tokens
        };
        let ends = self.head.iter().chain([&self.embed]).map(Linear::multiply_adds);
        self.blocks.iter().map(of_block).chain(ends).sum()
    }

    pub fn output_shape(&self, shape: Shape) -> Result<Shape> {
        let wanted = [1, self.side_px, self.side_px, RGB_CHANNELS];
        ensure!(shape == wanted, "the network takes {wanted:?}, not {shape:?}");
        Ok([1, 1, 1, self.head[1].outputs()])
    }

    /// `picture` and `output` have the shapes that `output_shape` accepts and gives.
    pub fn run(&self, scratch: &mut Scratch, picture: &[u8], output: &mut [f32]) {
        let Scratch { tokens, values, mixed, bytes, attention } = scratch;
        let (kernel, width) = (self.kernel, self.embed.outputs());
        self.cut_patches(picture, values);
        self.embed.apply(kernel, values, bytes);
        tokens.clone_from(&self.places);
        add(values, &mut tokens[width..]);
        for block in &self.blocks {
            normalise(tokens, width, values);
            block.into_attention.apply(kernel, values, bytes);
            attention.mix(values, width, block.heads, mixed);
            block.from_attention.apply(kernel, mixed, bytes);
            add(mixed, tokens);
            normalise(tokens, width, values);
            block.widen.apply(kernel, values, bytes);
            gelu(values);
            block.narrow.apply(kernel, values, bytes);
            add(values, tokens);
        }
        normalise(tokens, width, values);
        mixed.clear();
        for shares in self.pooling.chunks(tokens.len() / width) {
            let mean = |at: usize| {
                values
                    .chunks(width)
                    .zip(shares)
                    .map(|(token, share)| share * token[at])
                    .sum::<f32>()
            };
            mixed.extend((0..width).map(mean));
        }
        self.head[0].apply(kernel, mixed, bytes);
        gelu(mixed);
        self.head[1].apply(kernel, mixed, bytes);
        output.copy_from_slice(mixed);
    }

    /// `[patch, row, column, channel]`.
    fn cut_patches(&self, picture: &[u8], patches: &mut Vec<f32>) {
        let [row_bytes, patch_bytes] = [self.side_px, self.patch_px].map(|px| px * RGB_CHANNELS);
        patches.clear();
        for band in picture.chunks(self.patch_px * row_bytes) {
            for start in (0..row_bytes).step_by(patch_bytes) {
                for row in band.chunks(row_bytes) {
                    patches.extend(row[start..][..patch_bytes].iter().copied().map(f32::from));
                }
            }
        }
    }
}
