//! How bright and how sharp a picture is, from patches spread over it.

use super::grey_grid::luma;
use super::picture::Picture;

const PATCHES: [u32; 2] = [8, 6];
const PATCH_PX: u32 = 40;
/// Blur shows as how much less pixels differ at the first distance than at the second.
const DISTANCES_PX: [isize; 2] = [4, 16];
/// People span fewer pixels in a thermal picture, so a smaller blur matters.
const THERMAL_DISTANCES_PX: [isize; 2] = [2, 8];
const DIRECTIONS: [[isize; 2]; 4] = [[1, 0], [0, 1], [1, 1], [-1, 1]];
const BURNT_LEVEL: f32 = 248.0;

#[derive(Clone, Copy, Debug)]
pub struct Quality {
    /// This is the median grey level.
    pub light: f64,
    /// Nine tenths of the pixels are within this many levels.
    pub contrast: f64,
    pub burnt_share: f64,
    /// These are for the most and the least blurred direction. Sharp ground gives about 0.65, and
    /// the worst blur 0.25.
    pub sharpness: [f64; 2],
}

impl Quality {
    pub fn of(picture: &Picture, is_thermal: bool) -> Self {
        let distances_px = if is_thermal { THERMAL_DISTANCES_PX } else { DISTANCES_PX };
        let size_px = [picture.width(), picture.height()];
        let (mut levels, mut squares) = (Vec::new(), [[0.0_f64; 2]; DIRECTIONS.len()]);
        for patch in 0..PATCHES[0] * PATCHES[1] {
            let span = |axis: usize, at: u32| {
                let start =
                    size_px[axis].saturating_sub(PATCH_PX) * (2 * at + 1) / (2 * PATCHES[axis]);
                start..size_px[axis].min(start + PATCH_PX)
            };
            let pixels =
                picture.lattice([span(0, patch % PATCHES[0]), span(1, patch / PATCHES[0])], 1);
            let grey: Vec<f32> = pixels.pixels().map(|pixel| luma(pixel.0)).collect();
            let (width, height, far) =
                (pixels.width() as isize, pixels.height() as isize, distances_px[1]);
            for ([right, down], sums) in DIRECTIONS.into_iter().zip(&mut squares) {
                let columns = if right < 0 { far..width } else { 0..width - far };
                let starts = (0..height - far)
                    .step_by(2)
                    .flat_map(|y| columns.clone().map(move |x| y * width + x));
                for start in starts {
                    for (distance, sum) in distances_px.into_iter().zip(sums.iter_mut()) {
                        *sum += f64::from(
                            grey[start as usize]
                                - grey[(start + distance * (down * width + right)) as usize],
                        )
                        .powi(2);
                    }
                }
            }
            levels.extend(grey.into_iter().step_by(7));
        }
        // Where nothing differs at all, nothing shows a blur.
        let ratios = squares.map(|[near, far]| ((near + 1.0) / (far + 1.0)).sqrt());
        let burnt = levels.iter().filter(|&&level| level >= BURNT_LEVEL).count();
        let count = levels.len();
        let [dark, light, bright] = [5, 50, 95].map(|percent| match count {
            0 => 0.0,
            _ => f64::from(*levels.select_nth_unstable_by(count * percent / 100, f32::total_cmp).1),
        });
        Quality {
            light,
            contrast: bright - dark,
            burnt_share: burnt as f64 / count.max(1) as f64,
            sharpness: [
                ratios.into_iter().fold(1.0, f64::min),
                ratios.into_iter().fold(0.0, f64::max),
            ],
        }
    }
}
