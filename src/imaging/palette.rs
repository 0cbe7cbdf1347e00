//! Turns a thermal picture in a colour palette back into grey, in which warmer is brighter.
//!
//! Makers' palettes differ in detail, so each is taken for the nearest of a few families.

use glam::{Vec3, vec3};
use image::{Rgb, RgbImage};

use super::picture::Picture;
use super::red_tint::without_red_tint;
use super::thermal::stretched;

type Colours = &'static [[u8; 3]];

/// Each runs from cold to hot in even steps. A palette may use only part of one.
#[rustfmt::skip]
const RAINBOWS: [Colours; 5] = [
    &[[0, 0, 0], [0, 0, 255], [0, 255, 255], [0, 255, 0], [255, 255, 0], [255, 0, 0], [255, 255, 255]],
    &[[0, 0, 0], [0, 20, 190], [0, 180, 210], [20, 190, 20], [235, 225, 0], [245, 20, 20], [255, 255, 255]],
    &[[0, 0, 128], [0, 0, 255], [0, 128, 255], [0, 255, 255], [128, 255, 128], [255, 255, 0], [255, 128, 0], [255, 0, 0], [128, 0, 0]],
    &[[48, 18, 59], [70, 107, 227], [40, 187, 236], [49, 242, 153], [162, 252, 60], [237, 208, 58], [251, 128, 34], [208, 47, 5], [122, 4, 3]],
    &[[255, 0, 96], [255, 0, 255], [0, 0, 255], [0, 255, 255], [0, 255, 0], [255, 255, 0], [255, 0, 0]],
];
const IRON: Colours =
    &[[0, 0, 0], [60, 0, 140], [180, 20, 140], [235, 90, 10], [255, 190, 0], [255, 255, 255]];

/// A JPEG keeps brightness sharper than colour, so brightness counts for more.
const LUMA_WEIGHT: f32 = 1.5;
const SAMPLES: u32 = 2000;
/// These are distances between colours, in levels. The first is for a picture that is known to be
/// thermal, and the second for one that may be anything.
const MOST_MISFIT: f32 = 35.0;
const CLOSE_FIT: f32 = 20.0;
const GREY_CHROMA: f32 = 2.5;
const VIVID_CHROMA: f32 = 40.0;

enum Family {
    /// Its brightness alone rises with the warmth, as in iron.
    Brightness,
    /// It is grey, with the warmest things in red.
    RedTint,
    /// It runs through these 256 colours.
    Rainbow(Vec<Vec3>),
}

pub struct Palette {
    family: Family,
    /// No daylight scene has just these colours.
    pub is_unnatural: bool,
}

/// Gives the weighted luma and the two chromas.
fn ycc(colour: Vec3) -> Vec3 {
    let rows = [
        LUMA_WEIGHT * vec3(0.299, 0.587, 0.114),
        vec3(-0.169, -0.331, 0.5),
        vec3(0.5, -0.419, -0.081),
    ];
    Vec3::from(rows.map(|row| row.dot(colour)))
}

fn vector(colour: [u8; 3]) -> Vec3 {
    colour.map(f32::from).into()
}

fn curve(stops: Colours) -> Vec<Vec3> {
    let colour = |level: u16| {
        let at = f32::from(level) / 256.0 * (stops.len() - 1) as f32;
        ycc(vector(stops[at as usize]).lerp(vector(stops[at as usize + 1]), at.fract()))
    };
    (0..256).map(colour).collect()
}

/// Gives the level of the curve's nearest colour, and the square of its distance.
fn nearest(curve: &[Vec3], colour: Vec3, step: usize) -> (usize, f32) {
    let squares =
        curve.iter().map(|shade| shade.distance_squared(colour)).enumerate().step_by(step);
    squares.fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best })
}

impl Palette {
    pub fn of(picture: &Picture) -> Self {
        let step_px = (picture.width() * picture.height() / SAMPLES).isqrt() | 1;
        let colours: Vec<Vec3> = picture
            .lattice(picture.whole(), step_px)
            .pixels()
            .map(|pixel| ycc(vector(pixel.0)))
            .collect();
        let mean = |of: &dyn Fn(Vec3) -> f32| {
            colours.iter().map(|&colour| of(colour)).sum::<f32>() / colours.len() as f32
        };
        let chroma = |colour: Vec3| colour.y.hypot(colour.z);

        let red = ycc(Vec3::X).with_x(0.0).normalize();
        let from_red = mean(&|colour| colour.with_x(0.0).distance(red * colour.dot(red).max(0.0)));
        let grey_share = mean(&|colour| f32::from(chroma(colour) < GREY_CHROMA));
        if from_red < 2.0 * GREY_CHROMA && grey_share > 0.05 {
            return Palette {
                family: Family::RedTint,
                is_unnatural: from_red < 0.5 * GREY_CHROMA && grey_share > 0.5,
            };
        }
        let misfit = |curve: &[Vec3]| mean(&|colour| nearest(curve, colour, 4).1.sqrt());
        let rainbows = RAINBOWS.into_iter().map(|stops| {
            let curve = curve(stops);
            (misfit(&curve), Family::Rainbow(curve))
        });
        let iron = (misfit(&curve(IRON)), Family::Brightness);
        let (misfit, family) =
            rainbows.fold(iron, |best, next| if next.0 < best.0 { next } else { best });
        let is_vivid = mean(&chroma) > VIVID_CHROMA;
        Palette {
            family: if misfit < MOST_MISFIT && mean(&chroma) > misfit {
                family
            } else {
                Family::Brightness
            },
            is_unnatural: misfit < CLOSE_FIT && is_vivid,
        }
    }

    /// Gives `None` if the picture's brightness shows the warmth already.
    pub fn undone(&self, picture: &Picture) -> Option<RgbImage> {
        let size_px = [picture.width(), picture.height()];
        match &self.family {
            Family::Brightness => None,
            Family::RedTint => {
                let pixels: Vec<_> = smoothed(picture)
                    .iter()
                    .map(|colour| [colour.x / LUMA_WEIGHT, colour.z])
                    .collect();
                let levels = without_red_tint(&pixels, size_px[0] as usize)?;
                let levels = levels.into_iter().flat_map(|level| [level; 3]);
                RgbImage::from_raw(size_px[0], size_px[1], levels.collect())
            }
            Family::Rainbow(curve) => {
                // Each colour is looked up once, to six bits a channel. A level of 0 is not yet known.
                let mut known = vec![0_u16; 1 << 18];
                let level = |&Rgb(colour): &Rgb<u8>| {
                    let level = &mut known
                        [colour.iter().fold(0, |key, &level| key << 6 | usize::from(level >> 2))];
                    if *level == 0 {
                        *level = 1 + nearest(
                            curve,
                            ycc(vector(colour.map(|level| level & !3)) + 1.5),
                            1,
                        )
                        .0 as u16;
                    }
                    *level
                };
                let levels: Vec<u16> = picture.to_rgb().pixels().map(level).collect();
                Some(stretched(size_px, &levels))
            }
        }
    }
}

/// Gives every pixel's `ycc`, without the blocks in which a JPEG or a video keeps its colour.
fn smoothed(picture: &Picture) -> Vec<Vec3> {
    let mut colours: Vec<Vec3> =
        picture.to_rgb().pixels().map(|&Rgb(pixel)| ycc(vector(pixel))).collect();
    for step in [1, picture.width() as usize] {
        let before = colours.clone();
        for at in step..colours.len().saturating_sub(step) {
            let mean = (before[at - step] + 2.0 * before[at] + before[at + step]) / 4.0;
            colours[at] = mean.with_x(before[at].x);
        }
    }
    colours
}
