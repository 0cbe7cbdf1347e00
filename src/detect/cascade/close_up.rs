//! A square round one candidate, at a network's size and with its light evened out.

use anyhow::Result;
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::pixels::U8x3;
use fast_image_resize::{FilterType, ResizeAlg, ResizeOptions, Resizer};

use super::direction::turn_upright;
use super::settings::Framing;
use crate::detect::cutter::{Cut, Cutter};
use crate::detect::levels::Levels;
use crate::detect::region::{Region, ScaledPicture};
use crate::imaging::BBox;
use crate::infer::{RGB_CHANNELS, Shape};

/// So that no box, however large a faulty network makes it, takes much memory.
const MAX_SIDE_PX: f64 = 4096.0;

/// Lengths are in the pixels of the view's picture.
#[derive(Clone, Copy, Debug)]
pub struct CloseUp {
    centre: [f64; 2],
    side_px: f64,
    crop_px: u32,
    is_mirrored: bool,
    is_inverted: bool,
    is_transposed: bool,
    /// What lies this far clockwise from the top is shown at the top.
    head_deg: i32,
}

impl CloseUp {
    /// Odd `view`s are mirrored. From the third on, a grey picture has dark and light changed over,
    /// and a colour picture its rows and columns.
    pub fn new(bbox: BBox, framing: Framing, crop_px: u32, view: usize, is_grey: bool) -> Self {
        CloseUp {
            centre: bbox.centre(),
            side_px: (framing.context * bbox.longer_side() + framing.margin_px).min(MAX_SIDE_PX),
            crop_px,
            is_mirrored: view % 2 == 1,
            is_inverted: view >= 2 && is_grey,
            is_transposed: view >= 2 && !is_grey,
            head_deg: 0,
        }
    }

    /// `in_picture` does not undo this.
    pub fn turned_upright(self, head_deg: i32) -> Self {
        CloseUp { head_deg, ..self }
    }

    /// From a box in the network's pixels, counted from the square's centre.
    pub fn in_picture(self, bbox: BBox) -> BBox {
        let bbox = bbox.scaled(self.side_px / f64::from(self.crop_px));
        let (mut offset, mut size) = (bbox.centre(), bbox.size());
        if self.is_mirrored {
            offset[0] = -offset[0];
        }
        if self.is_transposed {
            offset.reverse();
            size.reverse();
        }
        BBox::around([0, 1].map(|axis| self.centre[axis] + offset[axis]), size)
    }

    fn resize_into(
        self,
        cutter: &mut Cutter,
        view: &ScaledPicture,
        pixels: &mut [u8],
    ) -> Result<()> {
        let picture = view.picture.clone();
        let least_px = f64::from(picture.width().min(picture.height()));
        let most_shrink = (self.side_px / f64::from(self.crop_px) / 1.5).min(least_px);
        let shrink =
            [8, 4, 2].into_iter().find(|&factor| f64::from(factor) <= most_shrink).unwrap_or(1);
        let view = ScaledPicture { picture, shrink, bits: u8::BITS, levels: None };
        let side = self.side_px / f64::from(shrink);
        let corner = [0, 1].map(|axis| {
            let last = f64::from(view.size()[axis]) - 0.5;
            (self.centre[axis] / f64::from(shrink)).clamp(0.5, last) - side / 2.0
        });
        // The filter reaches a little past the square.
        let ([left, top], length) = (corner.map(|edge| edge.floor() - 2.0), side as usize + 6);
        let region = Region { left: left as i64, top: top as i64, width: length, height: length };
        let mut whole = vec![0; length * length * RGB_CHANNELS];
        cutter.cut(&view, region, &mut whole);
        let from = TypedImageRef::<U8x3>::from_buffer(length as u32, length as u32, &whole)?;
        let mut to = TypedImage::from_buffer(self.crop_px, self.crop_px, pixels)?;
        let filter =
            if side > self.crop_px.into() { FilterType::Hamming } else { FilterType::Bilinear };
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(filter)).crop(
            corner[0] - left,
            corner[1] - top,
            side,
            side,
        );
        Ok(Resizer::new().resize_typed(&from, &mut to, &options)?)
    }
}

impl Cut for CloseUp {
    fn shape(self) -> Shape {
        [1, self.crop_px as usize, self.crop_px as usize, RGB_CHANNELS]
    }

    fn fill(self, cutter: &mut Cutter, view: &ScaledPicture, bytes: &mut [u8]) -> Result<()> {
        self.resize_into(cutter, view, bytes)?;
        if self.is_inverted {
            bytes.iter_mut().for_each(|byte| *byte = !*byte);
        }
        let (pixels, side) = (bytes.as_chunks_mut::<RGB_CHANNELS>().0, self.crop_px as usize);
        if self.head_deg != 0 {
            turn_upright(pixels, side, self.head_deg);
        }
        if self.is_transposed {
            let upright = pixels.to_vec();
            transpose::transpose(&upright, pixels, side, side);
        }
        if self.is_mirrored {
            pixels.chunks_mut(side).for_each(<[_]>::reverse);
        }
        Levels::for_close_up(pixels).apply(view.bits, bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use image::{Rgb, RgbImage};

    use super::*;

    #[test]
    fn what_a_close_up_shows_maps_back_to_its_place_in_every_view() {
        for seed in 0..60 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let size = [rng.u32(8..200), rng.u32(8..200)];
            let [left, top] = [rng.u32(8..300), rng.u32(8..300)];
            let inside = |x: u32, y: u32| {
                (left..left + size[0]).contains(&x) && (top..top + size[1]).contains(&y)
            };
            let picture =
                RgbImage::from_fn(520, 520, |x, y| Rgb([if inside(x, y) { 200 } else { 50 }; 3]));
            let size = size.map(f64::from);
            let centre = [f64::from(left) + size[0] / 2.0, f64::from(top) + size[1] / 2.0];
            let guess = BBox::around([centre[0] + 0.15 * size[0], centre[1] - 0.1 * size[1]], size);
            let (number, is_grey) = (rng.usize(..4), rng.bool());
            let close_up =
                CloseUp::new(guess, Framing { context: 1.5, margin_px: 10.0 }, 64, number, is_grey);
            let view = ScaledPicture {
                picture: Arc::new(picture.into()),
                shrink: 1,
                bits: 7,
                levels: None,
            };
            let mut bytes = [0; 64 * 64 * 3];
            close_up.fill(&mut Cutter::default(), &view, &mut bytes).unwrap();
            let weights =
                || bytes.iter().step_by(3).map(|byte| f64::from(byte.abs_diff(bytes[3 * 64 * 63])));
            let mean = |place: fn(usize) -> usize| {
                let moments =
                    weights().enumerate().map(|(at, weight)| weight * (place(at) as f64 - 31.5));
                moments.sum::<f64>() / weights().sum::<f64>()
            };
            let shown = BBox::around([mean(|at| at % 64), mean(|at| at / 64)], [1.0; 2]);
            let [x, y] = close_up.in_picture(shown).centre();
            let error_px = (x - centre[0]).hypot(y - centre[1]) * 64.0 / close_up.side_px;
            assert!(error_px < 0.35, "seed {seed}: {error_px}");
        }
    }
}
