//! Generated ground with the built-in scene's people lying on it, and a camera's view of it.

use anyhow::Result;
use glam::{DVec2, dvec2};
use image::{Rgb, RgbImage, imageops};

use super::Route;
use crate::imaging::{SCENE, scene_people};

pub const FIELD_OF_VIEW_DEG: f64 = 41.0;
const FRAME_PX: [u32; 2] = [1200, 900];
/// North and east of the launch point.
const TOP_LEFT_M: DVec2 = dvec2(97.0, -15.0);
const SPAN_M: DVec2 = dvec2(109.0, 50.0);
/// Each brings a little of the scene's ground along, which fades out by here.
const PATCH_PX: f64 = 90.0;

pub struct World {
    land: RgbImage,
}

fn metres_a_pixel() -> f64 {
    2.0 * Route::HEIGHT_M * (FIELD_OF_VIEW_DEG / 2.0).to_radians().tan() / f64::from(FRAME_PX[0])
}

fn pixel_of(spot_m: DVec2) -> DVec2 {
    dvec2(spot_m.y - TOP_LEFT_M.y, TOP_LEFT_M.x - spot_m.x) / metres_a_pixel()
}

fn whole(pixel: DVec2) -> (u32, u32) {
    (pixel.x as u32, pixel.y as u32)
}

impl World {
    pub const CREW_M: DVec2 = dvec2(2.0, 3.0);
    pub const LOST_M: [DVec2; 4] =
        [dvec2(44.0, -6.0), dvec2(68.0, 4.0), dvec2(80.0, 25.0), dvec2(50.0, 22.0)];

    pub fn generate() -> Result<Self> {
        let (mut rng, [height, width]) = (
            fastrand::Rng::with_seed(1),
            (SPAN_M / metres_a_pixel()).to_array().map(|px| px as u32),
        );
        let [tufts, grain, dryness] =
            [17, 4, 140].map(|cell_px| Noise::new(&mut rng, [width, height], cell_px));
        let mut land = RgbImage::from_fn(width, height, |x, y| {
            let (light, dry) =
                (1.0 + 0.3 * tufts.at(x, y) + 0.15 * grain.at(x, y), dryness.at(x, y));
            Rgb([112.0 + 50.0 * dry, 114.0 + 20.0 * dry, 78.0].map(|level| (level * light) as u8))
        });
        let scene = image::load_from_memory(SCENE)?.into_rgb8();
        for (spot_m, person) in Self::LOST_M.into_iter().chain([Self::CREW_M]).zip(scene_people()?)
        {
            paste(&scene, person.centre().into(), &mut land, pixel_of(spot_m));
        }
        Ok(World { land })
    }

    /// The view is straight down, with north up and a sensor's noise.
    pub fn picture(&self, spot_m: DVec2, noise_seed: u64) -> RgbImage {
        let ([width, height], middle) = (FRAME_PX, whole(pixel_of(spot_m).round()));
        let mut picture = imageops::crop_imm(
            &self.land,
            middle.0 - width / 2,
            middle.1 - height / 2,
            width,
            height,
        )
        .to_image();
        let mut rng = fastrand::Rng::with_seed(noise_seed);
        picture.iter_mut().for_each(|level| *level = level.saturating_add(rng.u8(..3)));
        picture
    }
}

fn paste(scene: &RgbImage, from: DVec2, land: &mut RgbImage, to: DVec2) {
    let span = || -PATCH_PX as i32..PATCH_PX as i32;
    for offset in span().flat_map(|y| span().map(move |x| dvec2(x.into(), y.into()))) {
        let share = (2.0 - 2.0 * offset.length() / PATCH_PX).clamp(0.0, 1.0);
        let [from, to] = [from, to].map(|middle| whole(middle + offset));
        for (level, pasted) in land[to].0.iter_mut().zip(scene[from].0) {
            *level = (f64::from(*level) * (1.0 - share) + f64::from(pasted) * share) as u8;
        }
    }
}

/// Smooth, from -0.5 to 0.5.
struct Noise {
    corners: Vec<f32>,
    columns: u32,
    cell_px: u32,
}

impl Noise {
    fn new(rng: &mut fastrand::Rng, size_px: [u32; 2], cell_px: u32) -> Self {
        let [columns, rows] = size_px.map(|length| length / cell_px + 2);
        Noise { corners: (0..columns * rows).map(|_| rng.f32() - 0.5).collect(), columns, cell_px }
    }

    fn at(&self, x: u32, y: u32) -> f32 {
        let [right, down] =
            [x, y].map(|length| (length % self.cell_px) as f32 / self.cell_px as f32);
        let [above, below] = [0, 1].map(|row| {
            let left = ((y / self.cell_px + row) * self.columns + x / self.cell_px) as usize;
            self.corners[left] + right * (self.corners[left + 1] - self.corners[left])
        });
        above + down * (below - above)
    }
}
