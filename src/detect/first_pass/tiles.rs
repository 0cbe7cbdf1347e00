//! Lays overlapping tiles over a picture, in cells of the heat map.

use std::ops::Range;

#[derive(Clone, Debug)]
pub struct Span {
    pub covers: Range<usize>,
    /// The cells whose answers are taken from this tile.
    pub owns: Range<usize>,
}

/// The spans across and down that `threads` get through soonest. Large tiles waste least on
/// margins, but every thread needs an equal share.
pub fn grid(cells: [usize; 2], max_cells: usize, margin: usize, threads: usize) -> [Vec<Span>; 2] {
    let choices = |cells: usize| -> Vec<Vec<Span>> {
        let interior = cells.saturating_sub(2 * margin);
        let fewest = interior.div_ceil(max_cells - 2 * margin).max(1);
        // Any more, and nearly half of a tile would be margin.
        let most = (interior / (6 * margin).max(1)).clamp(fewest, fewest + threads - 1);
        (fewest..=most).map(|count| spans(cells, count, margin)).collect()
    };
    let [across, down] = cells.map(choices);
    let cost = |[across, down]: &[&Vec<Span>; 2]| {
        let tiles = across.len() * down.len();
        (tiles.div_ceil(threads) * across[0].covers.len() * down[0].covers.len(), tiles)
    };
    let grids = across.iter().flat_map(|across| down.iter().map(move |down| [across, down]));
    grids.min_by_key(cost).map(|grid| grid.map(Vec::clone)).unwrap_or_default()
}

/// At most `count` equal tiles that cover `cells`.
///
/// Every cell has one owner, in which it lies `margin` or more from any cut. So the stitched heat
/// map is the one that the whole picture would give, and a seam neither hides nor doubles anyone.
fn spans(cells: usize, count: usize, margin: usize) -> Vec<Span> {
    if count == 1 {
        return vec![Span { covers: 0..cells, owns: 0..cells }];
    }
    let interior = cells - 2 * margin;
    let step = interior.div_ceil(count);
    let count = interior.div_ceil(step);
    let length = step + 2 * margin;
    let boundary = |index: usize| match index {
        0 => 0,
        _ if index == count => cells,
        _ => margin + index * step,
    };
    let span = |index: usize| {
        let start = (index * step).min(cells - length);
        Span { covers: start..start + length, owns: boundary(index)..boundary(index + 1) }
    };
    (0..count).map(span).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_frame_is_still_shared_among_the_threads() {
        let tiles = |threads| grid([120, 68], 132, 4, threads).map(|spans| spans.len());
        assert_eq!([1, 2, 3, 4].map(tiles), [[1, 1], [2, 1], [3, 1], [2, 2]]);
    }

    #[test]
    fn every_cell_has_one_owner_and_full_context_there() {
        for (max_cells, margin) in [(72, 4), (20, 4), (8, 0), (12, 2)] {
            for cells in 1..900 {
                let [spans, _] = grid([cells, 50], max_cells, margin, 1 + cells % 7);
                assert!(spans.iter().flat_map(|span| span.owns.clone()).eq(0..cells));
                for Span { covers, owns } in &spans {
                    assert!(covers.len() == spans[0].covers.len() && covers.len() <= max_cells);
                    assert!(covers.start <= owns.start.saturating_sub(margin));
                    assert!(((owns.end + margin).min(cells)..=cells).contains(&covers.end));
                }
            }
        }
    }
}
