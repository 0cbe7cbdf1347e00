//! Whether the edges in a box are just where they were in another picture.

use glam::Vec2;
use image::RgbImage;

use super::bbox::BBox;
use super::picture::Picture;

/// An edge is a step of at least this many levels across two pixels.
const LEAST_STEP: f32 = 24.0;
/// This is the cosine of the most that an edge may have turned.
const SAME_WAY: f32 = 0.8;
const LEAST_EDGES: usize = 12;
/// Edges that run one way give 0, and edges that run every way give 1.
const LEAST_VARIETY: f32 = 0.3;

pub struct Edges {
    pub steepest_step: f32,
    /// This share of them, by strength, is in the other picture too.
    pub kept_share: f32,
}

fn step(pixels: &RgbImage, [x, y]: [u32; 2], channel: usize) -> Vec2 {
    let level = |x, y| f32::from(pixels[(x, y)][channel]);
    Vec2::new(level(x + 1, y) - level(x - 1, y), level(x, y + 1) - level(x, y - 1))
}

impl Edges {
    /// A road that runs along the flight looks the same in both, so straight edges alone count as none kept.
    pub fn within(bbox: BBox, picture: &Picture, other: &Picture) -> Self {
        let [crop, other] = [picture, other].map(|whole| whole.crop(bbox).0);
        let [width, height] = [crop.width().min(other.width()), crop.height().min(other.height())];
        let (mut steepest_step, mut all, mut kept, mut count, mut doubled) =
            (0.0_f32, 0.0, 0.0, 0, Vec2::ZERO);
        for at in (2..height).flat_map(|y| (2..width).map(move |x| [x - 1, y - 1])) {
            let steps = [0, 1, 2].map(|channel| (channel, step(&crop, at, channel)));
            let steeper = |a: (usize, Vec2), b: (usize, Vec2)| {
                if b.1.length_squared() > a.1.length_squared() { b } else { a }
            };
            let (channel, now) = steeper(steeper(steps[0], steps[1]), steps[2]);
            let strength = now.length();
            if strength < LEAST_STEP {
                continue;
            }
            (steepest_step, all) = (steepest_step.max(strength), all + strength);
            let before = step(&other, at, channel);
            if before.length() > 0.4 * strength
                && now.dot(before) > SAME_WAY * strength * before.length()
            {
                // With their angles doubled, opposite edges add up and crossing ones cancel.
                (kept, count, doubled) =
                    (kept + strength, count + 1, doubled + now.rotate(now) / strength);
            }
        }
        let is_shape = count >= LEAST_EDGES && doubled.length() < (1.0 - LEAST_VARIETY) * kept;
        Edges { steepest_step, kept_share: if is_shape { kept / all } else { 0.0 } }
    }
}
