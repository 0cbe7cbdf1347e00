//! The colours by which a thing stands out from the ground around it.

use glam::Vec3;
use serde::{Deserialize, Serialize};

use super::bbox::BBox;
use super::picture::Picture;

const HUES: usize = 6;
/// A pixel is grey up to the first saturation, and wholly coloured from the second.
const SATURATIONS: [f32; 2] = [0.15, 0.4];
/// In a darker pixel, colour is mostly noise.
const LEAST_LEVEL: f32 = 60.0;
/// A large box is sampled at about this many points each way.
const SAMPLES: f64 = 48.0;
/// Two views of one thing have more in common than this, on a scale from 0 to 1.
const LEAST_LIKENESS: f32 = 0.65;

/// These are the shares, in 255ths, of six hues, of dark grey and of light grey.
///
/// They change little with the side that a thing is seen from, or with the exposure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Appearance([u8; HUES + 2]);

impl Appearance {
    /// Gives `None` if nothing in the box differs from the ground.
    pub fn of(picture: &Picture, bbox: BBox) -> Option<Self> {
        let colours = |wanted: BBox| {
            let inside = wanted.clipped([picture.width(), picture.height()].map(f64::from));
            let [left, top, right, bottom] = <[f64; 4]>::from(inside).map(|edge| edge as u32);
            let step_px = (inside.area().sqrt() / SAMPLES).max(1.0) as u32;
            let pixels = picture.lattice([left..right, top..bottom], step_px);
            pixels.pixels().map(|pixel| Vec3::from(pixel.0.map(f32::from))).collect::<Vec<_>>()
        };
        let mut around = colours(BBox::around(bbox.centre(), bbox.size().map(|side| 3.0 * side)));
        let middle = around.len().checked_sub(1)? / 2;
        let ground = Vec3::from([0, 1, 2].map(|channel| {
            around.select_nth_unstable_by(middle, |a, b| a[channel].total_cmp(&b[channel])).1
                [channel]
        }));
        let mut shares = [0.0; HUES + 2];
        for colour in colours(bbox) {
            let (weight, highest) = (colour.distance_squared(ground), colour.max_element());
            let saturation = (highest - colour.min_element()) / highest.max(LEAST_LEVEL);
            let coloured =
                ((saturation - SATURATIONS[0]) / (SATURATIONS[1] - SATURATIONS[0])).clamp(0.0, 1.0);
            let angle = (3.0_f32.sqrt() * (colour.y - colour.z))
                .atan2(2.0 * colour.x - colour.y - colour.z);
            let hue = (angle / std::f32::consts::TAU + 1.0) * HUES as f32;
            shares[hue as usize % HUES] += weight * coloured * (1.0 - hue.fract());
            shares[(hue as usize + 1) % HUES] += weight * coloured * hue.fract();
            shares[HUES + usize::from(colour.element_sum() > ground.element_sum())] +=
                weight * (1.0 - coloured);
        }
        let sum: f32 = shares.iter().sum();
        (sum > 0.0).then(|| Appearance(shares.map(|share| (255.0 * share / sum).round() as u8)))
    }

    /// Says whether the two are plainly not one thing. It goes by the Bhattacharyya coefficient.
    pub fn differs_from(self, other: Appearance) -> bool {
        let common =
            self.0.into_iter().zip(other.0).map(|(a, b)| (f32::from(a) * f32::from(b)).sqrt());
        common.sum::<f32>() / 255.0 < LEAST_LIKENESS
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;

    /// A thing of two colours on grass, in a box that is `shift_px` out, with the light times `gain`.
    fn seen(colours: [[u8; 3]; 2], shift_px: f64, gain: f32) -> Appearance {
        let mut rng = fastrand::Rng::with_seed(shift_px as u64);
        let picture = RgbImage::from_fn(200, 200, |x, y| {
            let is_thing = (90..110).contains(&x) && (70..130).contains(&y);
            let colour = if is_thing { colours[usize::from(y > 100)] } else { [100, 115, 75] };
            let light = gain * (0.85 + 0.3 * rng.f32());
            Rgb(colour.map(|level| (f32::from(level) * light) as u8))
        });
        Appearance::of(&picture.into(), BBox::around([100.0, 100.0 + shift_px], [36.0, 70.0]))
            .unwrap()
    }

    #[test]
    fn a_person_is_like_themselves_in_other_light_and_unlike_a_rock() {
        let (person, rock) = ([[200, 40, 40], [40, 50, 110]], [[190, 185, 180], [160, 160, 155]]);
        for (shift_px, gain) in [(0.0, 0.5), (12.0, 1.0), (8.0, 1.25)] {
            assert!(!seen(person, 0.0, 1.0).differs_from(seen(person, shift_px, gain)));
            assert!(!seen(rock, 0.0, 1.0).differs_from(seen(rock, shift_px, gain)));
            assert!(seen(rock, 0.0, 1.0).differs_from(seen(person, shift_px, gain)));
        }
    }
}
