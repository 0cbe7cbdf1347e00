//! The rows of one layer's output that are in memory, channels last.

use std::ops::Range;

use super::packing::LOAD_BYTES;

/// What an activation's buffer looks like at any picture size.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub channels: usize,
    pub pixel_bytes: usize,
    /// Pixels of padding kept on every side, so that no kernel needs a case for edges.
    pub border: usize,
    pub border_value: u8,
}

const CACHE_LINE_BYTES: usize = 64;

#[derive(Clone, Debug)]
pub struct Activation {
    pub layout: Layout,
    /// Rows and columns of the whole, without the border.
    pub size: [usize; 2],
    /// Counted from the top of the border.
    held: Range<usize>,
    bytes: Vec<u8>,
    /// Where the first held row starts, so that pixels do not straddle cache lines.
    origin: usize,
}

impl Activation {
    pub fn new(layout: Layout, size: [usize; 2], most_held_rows: usize) -> Self {
        let row_bytes = (size[1] + 2 * layout.border) * layout.pixel_bytes;
        // The last window's last load may reach past the last pixel.
        let length = most_held_rows * row_bytes + LOAD_BYTES + CACHE_LINE_BYTES;
        let bytes = vec![layout.border_value; length];
        let origin = bytes.as_ptr().addr().wrapping_neg() % CACHE_LINE_BYTES;
        Activation { layout, size, held: 0..0, bytes, origin }
    }

    pub fn row_bytes(&self) -> usize {
        (self.size[1] + 2 * self.layout.border) * self.layout.pixel_bytes
    }

    /// Forgets the rows held, for the next picture.
    pub fn rewind(&mut self) {
        self.held = 0..0;
    }

    /// Slides down to `rows`. Those that were held keep their bytes, and new border rows are filled.
    pub fn hold(&mut self, rows: Range<usize>) {
        let (row_bytes, border) = (self.row_bytes(), self.layout.border);
        let bytes = &mut self.bytes[self.origin..];
        if rows.start > self.held.start {
            let kept = rows.start - self.held.start..self.held.len();
            bytes.copy_within(kept.start * row_bytes..kept.end * row_bytes, 0);
        }
        for row in self.held.end..rows.end {
            if !(border..border + self.size[0]).contains(&row) {
                bytes[(row - rows.start) * row_bytes..][..row_bytes].fill(self.layout.border_value);
            }
        }
        self.held = rows;
    }

    /// Of the first pixel of `row`, less `pad` rows and columns.
    fn offset(&self, row: usize, pad: [usize; 2]) -> usize {
        let border = self.layout.border;
        self.origin
            + (row + border - pad[0] - self.held.start) * self.row_bytes()
            + (border - pad[1]) * self.layout.pixel_bytes
    }

    /// Everything from `pad` rows above and columns left of the start of `row`.
    pub fn onward(&self, row: usize, pad: [usize; 2]) -> &[u8] {
        &self.bytes[self.offset(row, pad)..]
    }

    pub fn onward_mut(&mut self, row: usize) -> &mut [u8] {
        let start = self.offset(row, [0; 2]);
        &mut self.bytes[start..]
    }

    pub fn row(&self, row: usize) -> &[u8] {
        &self.onward(row, [0; 2])[..self.size[1] * self.layout.pixel_bytes]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u8] {
        let length = self.size[1] * self.layout.pixel_bytes;
        &mut self.onward_mut(row)[..length]
    }
}
