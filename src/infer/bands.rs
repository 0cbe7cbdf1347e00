//! Splits a run into bands of rows. Each band goes through every layer while it is in the cache, and
//! no row is computed twice.

use std::ops::Range;

use super::activation::Layout;
use super::packing::PackedConv;
use super::quantized::Step;

/// Of the largest layer, for one band. All layers and their weights then fit a Pi 5's 512 KiB of L2.
pub const BAND_BYTES: usize = 72 << 10;

/// One activation's part in one band.
#[derive(Clone, Debug)]
pub struct Rows {
    /// To be computed.
    pub fresh: Range<usize>,
    /// To be in memory, counted from the top of the border.
    pub held: Range<usize>,
}

/// For each band, the rows of every activation.
pub fn bands(
    steps: &[Step<PackedConv>],
    layouts: &[Layout],
    sizes: &[[usize; 2]],
    band_bytes: usize,
) -> Vec<Vec<Rows>> {
    let (last, last_rows) = (steps.len(), sizes[steps.len()][0]);
    let row_share = |(layout, [rows, columns]): (&Layout, &[usize; 2])| {
        (rows * columns).div_ceil(last_rows) * layout.pixel_bytes
    };
    let largest = layouts.iter().zip(sizes).map(row_share).fold(1, usize::max);
    let band_rows = (band_bytes / largest).max(1);

    let mut done = vec![0; sizes.len()];
    let band = |first_row: usize| {
        let mut needed = done.clone();
        needed[last] = (first_row + band_rows).min(last_rows);
        let mut oldest: Vec<usize> =
            done.iter().zip(layouts).map(|(done, layout)| done + layout.border).collect();
        for (index, step) in steps.iter().enumerate().rev() {
            let (start, end) = (done[index + 1], needed[index + 1]);
            let (window, input) = (step.operation.window(), step.input);
            let ([size, _], [stride, _], [pad, _]) =
                (window.size, window.stride, window.pad_before);
            let reach = (end * stride + size).saturating_sub(stride + pad).min(sizes[input][0]);
            needed[input] = needed[input].max(reach);
            let first_read = (start * stride + layouts[input].border).saturating_sub(pad);
            oldest[input] = oldest[input].min(first_read);
            if let Some(add) = step.operation.residual() {
                needed[add.skip] = needed[add.skip].max(end);
                oldest[add.skip] = oldest[add.skip].min(start + layouts[add.skip].border);
            }
        }
        let rows = |index: usize| {
            let (border, end) = (layouts[index].border, needed[index]);
            let borders = if end == sizes[index][0] { 2 * border } else { border };
            let top = if first_row == 0 { 0 } else { oldest[index] };
            Rows { fresh: done[index]..end, held: top..end + borders }
        };
        let band = (0..sizes.len()).map(rows).collect();
        done = needed;
        band
    };
    (0..last_rows).step_by(band_rows).map(band).collect()
}
