//! A picture as the mean brightness of small squares, which noise and compression hardly change.

use image::RgbImage;

/// A patch that differs from its neighbours' mean by this many levels shows some detail.
const LEAST_DETAIL: f32 = 2.0;
/// With less, as over snow, a moving picture looks like a still one.
const LEAST_DETAILED_SHARE: f32 = 0.1;
/// A video encoder changes a still picture by up to a third of its detail, and a shift of two pixels by half.
const MOST_CHANGE_SHARE: f32 = 0.45;

pub struct Patches {
    columns: usize,
    levels: Vec<f32>,
}

impl Patches {
    pub fn of(overview: &RgbImage, side_px: u32) -> Self {
        let [across, down] =
            [overview.width(), overview.height()].map(|length_px| length_px / side_px);
        let mean = |patch: u32| {
            let [left, top] = [patch % across, patch / across].map(|at| at * side_px);
            let pixels = (0..side_px * side_px)
                .map(|at| overview[(left + at % side_px, top + at / side_px)]);
            pixels.flat_map(|pixel| pixel.0).map(f32::from).sum::<f32>()
                / (3 * side_px * side_px) as f32
        };
        Patches { columns: across as usize, levels: (0..across * down).map(mean).collect() }
    }

    fn is_same_size(&self, other: &Patches) -> bool {
        (self.columns, self.levels.len()) == (other.columns, other.levels.len())
    }

    /// Says whether no patch has changed by this many levels.
    pub fn are_within(&self, levels: f32, later: &Patches) -> bool {
        self.is_same_size(later)
            && self.levels.iter().zip(&later.levels).all(|(a, b)| (a - b).abs() < levels)
    }

    /// Says whether the picture has detail, and all of it has stayed in place.
    ///
    /// Only the middle counts, since a controller draws its changing text round the edges.
    pub fn are_still_in(&self, later: &Patches) -> bool {
        let (columns, rows) = (self.columns, self.levels.len() / self.columns.max(1));
        let middle = |length: usize| length / 6 + 1..length.saturating_sub(length / 6 + 1);
        let places =
            middle(rows).flat_map(|row| middle(columns).map(move |column| row * columns + column));
        let (mut all, mut detailed, mut detail, mut change) = (0.0, 0.0, 0.0, 0.0);
        for at in places.filter(|_| self.is_same_size(later)) {
            let around = [at - 1, at + 1, at - columns, at + columns]
                .map(|neighbour| self.levels[neighbour]);
            let contrast = (self.levels[at] - around.iter().sum::<f32>() / 4.0).abs();
            all += 1.0;
            if contrast >= LEAST_DETAIL {
                (detailed, detail) = (detailed + 1.0, detail + contrast);
                change += (self.levels[at] - later.levels[at]).abs();
            }
        }
        detailed > LEAST_DETAILED_SHARE * all && change < MOST_CHANGE_SHARE * detail
    }
}
