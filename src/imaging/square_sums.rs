//! A picture at a quarter of its size, unrounded, so that every coarser scale comes from it exactly.

use std::ops::Range;

use multiversion::multiversion;

use super::ycc::Ycc;

/// For red, green and blue, the sum over each whole square of the picture.
pub struct SquareSums {
    columns: usize,
    channels: [Vec<u16>; 3],
}

impl SquareSums {
    pub const SIDE_PX: usize = 4;

    pub(super) fn of(planes: Ycc, size_px: [u32; 2]) -> Self {
        let [columns, rows] = size_px.map(|length| length as usize / Self::SIDE_PX);
        let mut channels = [(); 3].map(|()| vec![0; columns * rows]);
        let mut pair_sums = [(); 3].map(|()| vec![0; 2 * columns]);
        for row in 0..rows {
            for y in row * Self::SIDE_PX..(row + 1) * Self::SIDE_PX {
                planes.row(y).add_pairs(0, &mut pair_sums);
            }
            for (channel, pairs) in channels.iter_mut().zip(&mut pair_sums) {
                join_pairs(pairs.as_chunks().0, &mut channel[row * columns..]);
                pairs.fill(0);
            }
        }
        SquareSums { columns, channels }
    }

    /// Adds some squares of one row to each channel's `totals`.
    pub fn add_row(&self, row: usize, columns: Range<usize>, totals: &mut [Vec<u16>; 3]) {
        for (channel, totals) in self.channels.iter().zip(totals) {
            add(&channel[row * self.columns..][columns.clone()], totals);
        }
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn join_pairs(pairs: &[[u16; 2]], sums: &mut [u16]) {
    for (sum, pair) in sums.iter_mut().zip(pairs) {
        *sum = pair[0] + pair[1];
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn add(sums: &[u16], totals: &mut [u16]) {
    totals.iter_mut().zip(sums).for_each(|(total, &sum)| *total += sum);
}
