//! The probability of detection at each spot of ground.
//!
//! A spot has the chance of its best frame. Frames that overlap show the same person in the same
//! light and against the same ground, so more of them are not taken to add anything.

use std::collections::BTreeMap;
use std::ops::Range;

use geo::{Area, Coord, MultiPolygon, Rect, unary_union};
use glam::dvec2;

use super::recall::{ASSUMED_RECALL, chance_at};
use crate::geo::{Sightlines, for_each_run};

const LEAST_CELL_M: f64 = 0.5;
/// Cells grow until all the footprints together have no more than this many.
const MOST_CELLS: f64 = 25e6;
/// The bands that are drawn have about this many cells.
const DRAWN_CELLS: f64 = 30e3;
const TILE_CELLS: i64 = 64;
const STEPS: f64 = 250.0;
/// Each band reaches up to one of these.
pub const BAND_TOPS: [f64; 4] = [0.3, 0.5, 0.7, 1.0];

/// A frame's searched ground, with its camera's point if it says how it saw.
pub struct SearchedPatch {
    pub shape: MultiPolygon,
    pub from: Option<(Coord, Sightlines)>,
}

pub struct ChanceMap {
    cell_m: f64,
    /// Only tiles with searched ground exist, so missions far apart cost no more than near ones.
    /// A key is the tile's row and then its column.
    tiles: BTreeMap<[i64; 2], Vec<u8>>,
}

/// Gives the columns of the tiles that a run reaches into.
fn tiles_along(columns: &Range<i64>) -> Range<i64> {
    columns.start.div_euclid(TILE_CELLS)..(columns.end - 1).div_euclid(TILE_CELLS) + 1
}

/// Gives the first column of a run within one of its tiles, and its cells there.
fn piece(row: i64, columns: &Range<i64>, tile_column: i64) -> (i64, Range<usize>) {
    let (left, start) = (tile_column * TILE_CELLS, row.rem_euclid(TILE_CELLS) * TILE_CELLS);
    let [from, to] =
        [columns.start, columns.end].map(|column| (column - left).clamp(0, TILE_CELLS));
    (left + from, (start + from) as usize..(start + to) as usize)
}

impl ChanceMap {
    pub fn of(frames: &[SearchedPatch]) -> Self {
        let all_m2: f64 = frames.iter().map(|frame| frame.shape.unsigned_area()).sum();
        let (cell_m, mut tiles) = ((all_m2 / MOST_CELLS).sqrt().max(LEAST_CELL_M), BTreeMap::new());
        for SearchedPatch { shape, from } in frames {
            for_each_run(shape, cell_m, |row, columns| {
                for tile_column in tiles_along(&columns) {
                    let (first, cells) = piece(row, &columns, tile_column);
                    let tile: &mut Vec<u8> = tiles
                        .entry([row.div_euclid(TILE_CELLS), tile_column])
                        .or_insert_with(|| vec![0; TILE_CELLS.pow(2) as usize]);
                    for (column, cell) in (first..).zip(&mut tile[cells]) {
                        let [x, y] = [column, row].map(|index| (index as f64 + 0.5) * cell_m);
                        let chance = from.as_ref().map_or(ASSUMED_RECALL, |(camera, lines)| {
                            chance_at(lines, dvec2(y - camera.y, x - camera.x))
                        });
                        *cell = (*cell).max((STEPS * chance).round().max(1.0) as u8);
                    }
                }
            });
        }
        ChanceMap { cell_m, tiles }
    }

    /// Gives the mean over the shape, with its unsearched part as zero.
    pub fn mean_over(&self, shape: &MultiPolygon) -> f64 {
        let (mut sum, mut count) = (0_u64, 0);
        for_each_run(shape, self.cell_m, |row, columns| {
            count += columns.end - columns.start;
            // Only the tiles that exist are visited, so unsearched land costs next to nothing.
            let (tile_row, along) = (row.div_euclid(TILE_CELLS), tiles_along(&columns));
            for (&[_, tile_column], tile) in
                self.tiles.range([tile_row, along.start]..[tile_row, along.end])
            {
                let (_, cells) = piece(row, &columns, tile_column);
                sum += tile[cells].iter().map(|&steps| u64::from(steps)).sum::<u64>();
            }
        });
        sum as f64 / STEPS / count.max(1) as f64
    }

    /// Gives the searched ground whose chance is above `low` and at most `high`, in coarse squares.
    pub fn between(&self, low: f64, high: f64) -> MultiPolygon {
        let cells = self.tiles.values().flatten().filter(|&&steps| steps > 0).count() as f64;
        let step = ((cells / DRAWN_CELLS).sqrt().ceil() as u64)
            .next_power_of_two()
            .min(TILE_CELLS as u64) as i64;
        let mut tiles: Vec<_> = self.tiles.iter().collect();
        tiles.sort_unstable_by_key(|&(&[bottom, left], _)| [left, bottom]);
        let mut squares = Vec::new();
        for (&[bottom, left], tile) in tiles {
            let corner = |column: i64, row: i64| {
                Coord {
                    x: (left * TILE_CELLS + column) as f64,
                    y: (bottom * TILE_CELLS + row) as f64,
                } * self.cell_m
            };
            let starts = || (0..TILE_CELLS).step_by(step as usize);
            for row in starts() {
                let is_in = |&column: &i64| {
                    let chance = f64::from(
                        tile[((row + step / 2) * TILE_CELLS + column + step / 2) as usize],
                    ) / STEPS;
                    low < chance && chance <= high
                };
                let columns: Vec<i64> = starts().filter(is_in).collect();
                let runs = columns.chunk_by(|a, b| a + step == *b);
                squares.extend(runs.map(|run| {
                    Rect::new(corner(run[0], row), corner(run[run.len() - 1] + step, row + step))
                        .to_polygon()
                }));
            }
        }
        unary_union(&squares)
    }
}
