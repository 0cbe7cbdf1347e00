//! Where a convolution reads and writes over a few rows. It is worked out once, and serves them all.

use crate::infer::activation::Activation;
use crate::infer::packing::{GROUP_BYTES, PackedConv};

/// Enough that the last, partial tile costs little.
const LEAST_PIXELS: usize = 256;

/// The last offset of each list is its largest, so checking that one checks them all.
#[derive(Clone, Debug, Default)]
pub struct Walk {
    pub rows: usize,
    /// Where each group of four input bytes lies, from the start of a pixel's window.
    pub(super) taps: Vec<usize>,
    /// Where each pixel's window starts.
    pub(super) windows: Vec<usize>,
    /// Where each pixel's channels start in the output.
    pub(super) targets: Vec<usize>,
}

impl Walk {
    pub fn new(conv: &PackedConv, input: &Activation, output: &Activation) -> Self {
        let ([down, across], columns) = (conv.window.stride, output.size[1]);
        let size = [LEAST_PIXELS.div_ceil(columns).min(output.size[0]), columns];
        let (row_bytes, pixel_bytes) = (input.row_bytes(), input.layout.pixel_bytes);
        Walk {
            rows: size[0],
            taps: lattice([conv.window.size[0], conv.groups_per_row], [row_bytes, GROUP_BYTES]),
            windows: lattice(size, [down * row_bytes, across * pixel_bytes]),
            targets: lattice(size, [output.row_bytes(), output.layout.pixel_bytes]),
        }
    }

    /// For a 1x1 window over one row of `pixels`, without borders.
    pub fn along_row(conv: &PackedConv, pixels: usize, pixel_bytes: usize) -> Self {
        Walk {
            rows: 1,
            taps: lattice([1, conv.groups_per_row], [0, GROUP_BYTES]),
            windows: lattice([1, pixels], [0, pixel_bytes]),
            targets: lattice([1, pixels], [0, conv.padded_channels()]),
        }
    }
}

fn lattice([rows, columns]: [usize; 2], [down, across]: [usize; 2]) -> Vec<usize> {
    (0..rows).flat_map(|row| (0..columns).map(move |column| row * down + column * across)).collect()
}
