//! The prior boxes that SSD and RetinaNet predict offsets from.

use serde::Deserialize;

use crate::imaging::BBox;

/// One level of the feature pyramid. Its anchors are in order of row, column, then size.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Level {
    pub stride_px: f64,
    /// Where a cell's anchors are centred, as a share of the stride.
    pub offset: f64,
    /// Widths and heights.
    pub sizes_px: Vec<[f64; 2]>,
}

impl Level {
    fn cells(&self, tile_px: [usize; 2]) -> [usize; 2] {
        // A stride such as 320 / 3 can only be written rounded.
        tile_px.map(|length| (length as f64 / self.stride_px - 0.01).ceil() as usize)
    }

    pub fn count(&self, tile_px: [usize; 2]) -> usize {
        self.cells(tile_px).iter().product::<usize>() * self.sizes_px.len()
    }
}

pub fn anchor(levels: &[Level], tile_px: [usize; 2], mut index: usize) -> Option<BBox> {
    for level in levels {
        if let Some(later) = index.checked_sub(level.count(tile_px)) {
            index = later;
            continue;
        }
        let (cell, [columns, _]) = (index / level.sizes_px.len(), level.cells(tile_px));
        let centre =
            [cell % columns, cell / columns].map(|at| (at as f64 + level.offset) * level.stride_px);
        return Some(BBox::around(centre, level.sizes_px[index % level.sizes_px.len()]));
    }
    None
}
