//! A square of a picture, turned so that it can be compared with another or with a map.

use std::f64::consts::SQRT_2;

use anyhow::Result;
use glam::{DVec2, dvec2};
use image::{Rgb, RgbImage, imageops};

use super::bbox::BBox;
use super::picture::Picture;
use super::scale::scaled;

const BEYOND_THE_EDGE: Rgb<u8> = Rgb([96; 3]);

pub struct TurnedSquare {
    pub middle: DVec2,
    pub side_px: f64,
    /// This way in the picture, of length 1, leads to the square's top.
    pub up: DVec2,
}

impl TurnedSquare {
    /// It is shrunk if it has more than `most_px` a side.
    pub fn cut_from(&self, picture: &Picture, most_px: f64) -> Result<RgbImage> {
        let reach = BBox::around(self.middle.into(), [SQRT_2 * self.side_px + 2.0; 2]);
        let ((near, view), factor) = (picture.crop(reach), (most_px / self.side_px).min(1.0));
        let near = scaled(&near, factor)?;
        let middle = factor * (self.middle - dvec2(view.left, view.top)) - 0.5;
        let side_px = (factor * self.side_px).round().max(1.0);
        Ok(RgbImage::from_fn(side_px as u32, side_px as u32, |x, y| {
            let offset = dvec2(x.into(), y.into()) + 0.5 - side_px / 2.0;
            let at = middle + offset.x * self.up.perp() - offset.y * self.up;
            imageops::interpolate_bilinear(&near, at.x as f32, at.y as f32)
                .unwrap_or(BEYOND_THE_EDGE)
        }))
    }
}
