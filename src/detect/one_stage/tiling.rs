//! How a one-stage network is fed: its tiles, and the numbers that it takes for pixels.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use serde::Deserialize;

use crate::detect::region::Region;
use crate::infer::Normalization;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Tiling {
    pub file: String,
    /// Width and height.
    pub tile_px: [u32; 2],
    pub overlap_px: u32,
    #[serde(default)]
    bgr: bool,
    #[serde(default)]
    mean: [f32; 3],
    #[serde(default = "full_range")]
    std: [f32; 3],
    /// What the network is tried on at start, instead of the built-in scene.
    pub trial_picture: Option<PathBuf>,
}

fn full_range() -> [f32; 3] {
    [255.0; 3]
}

impl Tiling {
    pub fn normalization(&self) -> Normalization {
        Normalization { is_bgr: self.bgr, mean: self.mean, std: self.std }
    }

    pub fn ranges(&self) -> Vec<(&'static str, f64, RangeInclusive<f64>)> {
        let [width, height] = self.tile_px.map(f64::from);
        let mut ranges = vec![
            ("network.tile_px", width, 32.0..=4096.0),
            ("network.tile_px", height, 32.0..=4096.0),
            ("network.overlap_px", self.overlap_px.into(), 0.0..=(width.min(height) / 2.0).floor()),
        ];
        ranges.extend(self.mean.map(|mean| ("network.mean", mean.into(), -255.0..=255.0)));
        ranges.extend(self.std.map(|std| ("network.std", std.into(), 0.001..=1000.0)));
        ranges
    }

    pub fn tiles(&self, [width, height]: [u32; 2]) -> Vec<Region> {
        let lefts = origins(width, self.tile_px[0], self.overlap_px);
        let tops = origins(height, self.tile_px[1], self.overlap_px);
        let [width, height] = self.tile_px.map(|length| length as usize);
        let row = |top| lefts.iter().map(move |&left| Region { left, top, width, height });
        tops.into_iter().flat_map(row).collect()
    }
}

/// Where the fewest tiles that cover `length_px` start.
///
/// Neighbours share at least `overlap_px`, so a person no larger than that is whole in some tile.
fn origins(length_px: u32, tile_px: u32, overlap_px: u32) -> Vec<i64> {
    let last = length_px.saturating_sub(tile_px);
    let steps = i64::from(last.div_ceil(tile_px - overlap_px));
    let origin = |step: i64| step * i64::from(last) / steps.max(1);
    (0..=steps).filter(|_| length_px > 0).map(origin).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_papers_tiles_cut_a_heridal_photo_in_four() {
        assert_eq!([origins(4000, 2050, 100), origins(3000, 1550, 100)], [[0, 1950], [0, 1450]]);
    }

    #[test]
    fn tiles_cover_the_picture_and_overlap_enough() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (length, tile) = (rng.u32(1..5000), rng.u32(32..900));
            let overlap = rng.u32(..=tile / 2);
            let all = origins(length, tile, overlap);
            let end = all[all.len() - 1] + i64::from(tile);
            assert_eq!((all[0], end), (0, length.max(tile).into()), "seed {seed}");
            assert!(all.windows(2).all(|pair| pair[1] - pair[0] <= (tile - overlap).into()));
        }
    }
}
