//! How unusual a box's colours are in its frame.
//!
//! The networks see only a small crop, in which a pale rock can pass for a shirt. The rest of the
//! frame shows whether it is one of a thousand such rocks.

use image::RgbImage;

use crate::imaging::{BBox, Picture};

const CHANNEL_BITS: u32 = 4;
const COLOURS: usize = 1 << (3 * CHANNEL_BITS);
const FRAME_SAMPLES: f64 = 200_000.0;
const BOX_SAMPLES_A_SIDE: f64 = 24.0;
/// Rarer colours than this are all alike, so that a small frame can show the most rarity too.
const LEAST_SHARE: f64 = 3e-5;
/// A person fills only part of a box, so this share of its pixels, the rarest, speaks for it.
const TELLING_SHARE: f64 = 0.25;
/// What a false candidate usually has, in nats: this, plus half of the frame's entropy.
const USUAL_NATS: f64 = 5.0;
/// Someone dressed like the ground can lose only so much, and litter gain only so much.
const LIMITS_NATS: [f64; 2] = [-1.5, 3.5];

pub struct Palette<'a> {
    picture: &'a Picture,
    step_px: u32,
    counts: Vec<u32>,
    total: f64,
    entropy_nats: f64,
}

fn colour(channels: [u8; 3]) -> usize {
    let top_bits = |byte: u8| usize::from(byte >> (u8::BITS - CHANNEL_BITS));
    channels.into_iter().fold(0, |index, byte| index << CHANNEL_BITS | top_bits(byte))
}

fn colours(samples: &RgbImage) -> impl Iterator<Item = usize> {
    samples.as_chunks().0.iter().copied().map(colour)
}

fn surprise_nats(share: f64) -> f64 {
    -(share + LEAST_SHARE).ln()
}

impl<'a> Palette<'a> {
    pub fn of(picture: &'a Picture) -> Self {
        let pixels = f64::from(picture.width()) * f64::from(picture.height());
        let step_px = (pixels / FRAME_SAMPLES).sqrt().ceil().max(1.0) as u32;
        let mut counts = vec![0; COLOURS];
        colours(&picture.lattice(picture.whole(), step_px)).for_each(|colour| counts[colour] += 1);
        let total = f64::from(counts.iter().sum::<u32>().max(1));
        let shares = counts.iter().map(|&count| f64::from(count) / total);
        let entropy_nats = shares.map(|share| share * surprise_nats(share)).sum();
        Palette { picture, step_px, counts, total, entropy_nats }
    }

    /// Above 0 if the box is rarer than a false candidate usually is.
    pub fn rarity_nats(&self, bbox: BBox) -> f64 {
        let inside = bbox.clipped([self.picture.width(), self.picture.height()].map(f64::from));
        let [left, top, right, bottom] = <[f64; 4]>::from(inside).map(|edge| edge as u32);
        let within = |step_px| self.picture.lattice([left..right, top..bottom], step_px);
        // Without the box's own pixels, or a person in a small frame would be common.
        let mut elsewhere = self.counts.clone();
        colours(&within(self.step_px)).for_each(|colour| elsewhere[colour] -= 1);
        let step_px = (inside.area().sqrt() / BOX_SAMPLES_A_SIDE).ceil().max(1.0) as u32;
        let mut counts: Vec<u32> =
            colours(&within(step_px)).map(|colour| elsewhere[colour]).collect();
        let telling = (counts.len() as f64 * TELLING_SHARE).ceil() as usize;
        let Some(last) = telling.checked_sub(1) else { return 0.0 };
        counts.select_nth_unstable(last);
        let rarest = &counts[..telling];
        let surprises = rarest.iter().map(|&count| surprise_nats(f64::from(count) / self.total));
        let mean_nats = surprises.sum::<f64>() / rarest.len() as f64;
        (mean_nats - USUAL_NATS - self.entropy_nats / 2.0).clamp(LIMITS_NATS[0], LIMITS_NATS[1])
    }
}

#[cfg(test)]
mod tests {
    use image::Rgb;

    use super::*;

    /// Green ground with a white patch of 20 px at every multiple of `pitch_px`.
    fn rarity_of_a_patch(side_px: u32, pitch_px: u32) -> f64 {
        let picture = RgbImage::from_fn(side_px, side_px, |x, y| {
            Rgb(if x % pitch_px < 20 && y % pitch_px < 20 { [250; 3] } else { [60, 110, 40] })
        });
        Palette::of(&picture.into()).rarity_nats(BBox::around([10.0; 2], [30.0; 2]))
    }

    #[test]
    fn a_lone_patch_is_rare_in_a_frame_of_any_size_and_one_of_many_is_not() {
        assert_eq!(rarity_of_a_patch(100, 5000), LIMITS_NATS[1]);
        assert_eq!(rarity_of_a_patch(1500, 5000), LIMITS_NATS[1]);
        assert_eq!(rarity_of_a_patch(1500, 60), LIMITS_NATS[0]);
    }

    #[test]
    fn a_box_outside_the_picture_is_neither() {
        let picture = RgbImage::new(9, 9).into();
        assert_eq!(Palette::of(&picture).rarity_nats(BBox::around([-20.0, 90.0], [5.0; 2])), 0.0);
    }
}
