//! Lets each token take a weighted mean of all the tokens' values.

use multiversion::multiversion;

use super::floats::{LANES, exp, sum_of};

/// A product is worked out two rows and this many columns at a time, in registers.
pub const TILE_COLUMNS: usize = 4 * LANES;

/// One thread's memory.
#[derive(Clone, Debug, Default)]
pub struct Attention {
    /// `[depth, token]`, with tokens up to a whole tile.
    keys: Vec<f32>,
    /// `[token, token]`, likewise.
    weights: Vec<f32>,
}

/// Rows that start `stride` apart.
#[derive(Clone, Copy)]
struct Rows<'a> {
    values: &'a [f32],
    stride: usize,
}

impl Attention {
    /// From `[token, query or key or value, head, depth]` to `[token, head, depth]`.
    /// A head's depth is a whole number of tiles.
    pub fn mix(&mut self, parts: &[f32], width: usize, heads: usize, mixed: &mut Vec<f32>) {
        let (stride, depth) = (3 * width, width / heads);
        let tokens = parts.len() / stride;
        let padded = tokens.next_multiple_of(TILE_COLUMNS);
        self.keys.resize(depth * padded, 0.0);
        self.weights.resize(tokens * padded, 0.0);
        mixed.resize(tokens * width, 0.0);
        for start in (0..width).step_by(depth) {
            for (token, of_token) in parts.chunks(stride).enumerate() {
                for (row, &key) in
                    self.keys.chunks_exact_mut(padded).zip(&of_token[width + start..])
                {
                    row[token] = key;
                }
            }
            let [queries, values] =
                [start, 2 * width + start].map(|first| Rows { values: &parts[first..], stride });
            let keys = Rows { values: &self.keys, stride: padded };
            multiply(queries, keys, [tokens, depth, padded], &mut self.weights, padded);
            softmax(&mut self.weights, padded, tokens);
            let weights = Rows { values: &self.weights, stride: padded };
            multiply(weights, values, [tokens, tokens, depth], &mut mixed[start..], width);
        }
    }
}

/// The sizes are the rows of `left`, the rows of `right`, and the columns of `right`.
///
/// The loops are plain, since with iterators it vectorises in some builds and not in others.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn multiply(left: Rows, right: Rows, sizes: [usize; 3], output: &mut [f32], stride: usize) {
    let [rows, inner, columns] = sizes;
    for upper in (0..rows).step_by(2) {
        let lower = (upper + 1).min(rows - 1);
        let uppers = &left.values[upper * left.stride..][..inner];
        let lowers = &left.values[lower * left.stride..][..inner];
        for column in (0..columns).step_by(TILE_COLUMNS) {
            let (mut upper_sums, mut lower_sums) = ([0.0; TILE_COLUMNS], [0.0; TILE_COLUMNS]);
            for at in 0..inner {
                let terms = &right.values[at * right.stride + column..][..TILE_COLUMNS];
                for lane in 0..TILE_COLUMNS {
                    upper_sums[lane] += uppers[at] * terms[lane];
                    lower_sums[lane] += lowers[at] * terms[lane];
                }
            }
            output[upper * stride + column..][..TILE_COLUMNS].copy_from_slice(&upper_sums);
            output[lower * stride + column..][..TILE_COLUMNS].copy_from_slice(&lower_sums);
        }
    }
}

/// Over the first `tokens` of each row of `padded`.
#[multiversion(targets("x86_64+avx512bw+avx512vl", "x86_64+avx2"))]
fn softmax(rows: &mut [f32], padded: usize, tokens: usize) {
    for row in rows.chunks_mut(padded) {
        row[tokens..].fill(f32::MIN);
        let mut tops = [f32::MIN; LANES];
        for lanes in row.as_chunks::<LANES>().0 {
            for (top, &value) in tops.iter_mut().zip(lanes) {
                *top = if value > *top { value } else { *top };
            }
        }
        let top = tops.into_iter().fold(f32::MIN, f32::max);
        for value in row.iter_mut() {
            *value = exp(*value - top);
        }
        let share = sum_of(row, |value| value).recip();
        for value in row {
            *value *= share;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn attention_equals_its_definition() {
        let (mut attention, mut mixed) = (Attention::default(), Vec::new());
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (tokens, heads) = (rng.usize(1..40), rng.usize(1..3));
            let depth = TILE_COLUMNS * rng.usize(1..3);
            let width = heads * depth;
            let parts: Vec<f32> = (0..3 * width * tokens).map(|_| 2.0 * rng.f32() - 1.0).collect();
            attention.mix(&parts, width, heads, &mut mixed);
            assert_eq!(mixed.len(), tokens * width);
            for (index, got) in mixed.iter().enumerate().step_by(7) {
                let (token, start) = (index / width, index % width / depth * depth);
                let part = |token: usize, kind: usize| &parts[(3 * token + kind) * width..];
                let weight = |other: usize| {
                    let products =
                        (start..start + depth).map(|at| part(token, 0)[at] * part(other, 1)[at]);
                    products.sum::<f32>().exp()
                };
                let terms = (0..tokens).map(|other| weight(other) * part(other, 2)[index % width]);
                let wanted = terms.sum::<f32>() / (0..tokens).map(weight).sum::<f32>();
                assert!((got - wanted).abs() < 1e-3, "seed {seed}");
            }
        }
    }
}
