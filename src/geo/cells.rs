//! The cells of a square grid that a shape covers.

use geo::{BoundingRect, LinesIter, MultiPolygon};

/// Hands `take` each row and run of columns whose cells have their middles inside the shape.
pub fn for_each_run(
    shape: &MultiPolygon,
    cell_m: f64,
    mut take: impl FnMut(i64, std::ops::Range<i64>),
) {
    let cell = |length_m: f64| (length_m / cell_m - 0.5).ceil() as i64;
    let Some(bounds) = shape.bounding_rect() else { return };
    let first = cell(bounds.min().y);
    let mut crossings = vec![Vec::new(); (cell(bounds.max().y) - first).max(0) as usize];
    for edge in shape.lines_iter() {
        for row in cell(edge.start.y.min(edge.end.y))..cell(edge.start.y.max(edge.end.y)) {
            let share = ((row as f64 + 0.5) * cell_m - edge.start.y) / edge.dy();
            crossings[(row - first) as usize].push(cell(edge.start.x + share * edge.dx()));
        }
    }
    for (row, mut columns) in (first..).zip(crossings) {
        columns.sort_unstable();
        columns.as_chunks().0.iter().for_each(|&[from, to]| take(row, from..to));
    }
}
