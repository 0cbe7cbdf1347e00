//! Corners in a frame's overview, each with a binary description that does not change as it turns.

use std::sync::LazyLock;

use glam::{DVec2, Vec2};
use image::RgbImage;
use multiversion::multiversion;

use crate::imaging::bbox::BBox;

const PATCH_RADIUS_PX: i32 = 14;
/// Spreads the corners over the picture, so that one stand of trees cannot take them all.
const CELL_PX: usize = 32;
const CORNERS_A_CELL: usize = 5;
/// In grey levels to the fourth power. Anything weaker is noise.
const LEAST_STRENGTH: f32 = 0.05;
const BITS: usize = 256;
/// A stored overview is far smaller than this.
const MOST_SIDE_PX: usize = 2048;
const MAX_DIFFERING_BITS: u32 = 70;

/// Each bit says which of two points near the corner is brighter.
static POINT_PAIRS: LazyLock<[[Vec2; 2]; BITS]> = LazyLock::new(|| {
    let mut rng = fastrand::Rng::with_seed(0);
    let mut point = || {
        Vec2::from_angle(std::f32::consts::TAU * rng.f32())
            * rng.f32().powf(0.7)
            * PATCH_RADIUS_PX as f32
    };
    std::array::from_fn(|_| [point(), point()])
});

type Description = [u64; BITS / 64];

pub struct Features {
    pub size_px: DVec2,
    /// In the frame's own pixels.
    places: Vec<DVec2>,
    descriptions: Vec<Description>,
}

impl Features {
    /// `overview` is a small copy of a frame of `size_px`.
    pub fn of(overview: &RgbImage, size_px: DVec2) -> Self {
        let values =
            overview.as_raw().as_chunks().0.iter().map(|&[red, green, blue]| {
                (f32::from(red) + f32::from(green) + f32::from(blue)) / 3.0
            });
        let grey = Plane { width: overview.width() as usize, values: values.collect() }.blurred();
        let (corners, smooth) = (grey.corners(), grey.blurred());
        let scale = size_px / DVec2::new(overview.width().into(), overview.height().into());
        let place = |&at: &usize| {
            (DVec2::new((at % grey.width) as f64, (at / grey.width) as f64) + 0.5) * scale
        };
        Features {
            size_px,
            places: corners.iter().map(place).collect(),
            descriptions: corners.iter().map(|&at| smooth.describe(at)).collect(),
        }
    }

    /// Does the same for a stored overview. Gives `None` if that does not decode.
    pub fn of_jpeg(overview: &[u8], size_px: DVec2) -> Option<Self> {
        let header = turbojpeg::read_header(overview).ok()?;
        (header.width.max(header.height) <= MOST_SIDE_PX).then_some(())?;
        let decoded = turbojpeg::decompress(overview, turbojpeg::PixelFormat::RGB).ok()?;
        let overview =
            RgbImage::from_raw(decoded.width as u32, decoded.height as u32, decoded.pixels)?;
        Some(Features::of(&overview, size_px))
    }

    /// Keeps only the `most` corners that are nearest to any of the boxes.
    pub fn nearest(&self, boxes: &[BBox], most: usize) -> Features {
        let mut indices: Vec<usize> = (0..self.places.len()).collect();
        indices.sort_by_cached_key(|&index| {
            boxes.iter().map(|bbox| self.places[index].distance(bbox.centre().into()) as u32).min()
        });
        let kept = indices.into_iter().take(most);
        let (places, descriptions) =
            kept.map(|index| (self.places[index], self.descriptions[index])).unzip();
        Features { size_px: self.size_px, places, descriptions }
    }

    /// Pairs of places whose descriptions are alike, and clearly more so than the next best.
    pub fn matches(&self, later: &Features) -> Vec<[DVec2; 2]> {
        let mut is_taken = vec![false; later.places.len()];
        let best_match = |(description, &place): (&Description, &DVec2)| {
            let partner = clearly_nearest(description, &later.descriptions)?;
            (!std::mem::replace(&mut is_taken[partner], true))
                .then(|| [place, later.places[partner]])
        };
        self.descriptions.iter().zip(&self.places).filter_map(best_match).collect()
    }
}

/// Nearly all the time goes in counting bits, for which the oldest x86-64 has no instruction.
#[multiversion(targets("x86_64+popcnt"))]
fn clearly_nearest(wanted: &Description, others: &[Description]) -> Option<usize> {
    let (mut best, mut runner_up, mut nearest) = (u32::MAX, u32::MAX, 0);
    for (index, other) in others.iter().enumerate() {
        let mut differing = 0;
        for word in 0..BITS / 64 {
            differing += (wanted[word] ^ other[word]).count_ones();
        }
        if differing < runner_up {
            runner_up = differing.max(best);
            if differing < best {
                (best, nearest) = (differing, index);
            }
        }
    }
    (best <= MAX_DIFFERING_BITS && f64::from(best) < 0.85 * f64::from(runner_up)).then_some(nearest)
}

/// Filters run along the whole buffer, which vectorises. They spoil only the margin, which is unused.
struct Plane {
    width: usize,
    values: Vec<f32>,
}

impl Plane {
    /// From the values `step` before, at, and `step` after each one.
    fn filtered(&self, step: usize, combine: impl Fn(f32, f32, f32) -> f32) -> Plane {
        let mut values = self.values.clone();
        if let Some(ahead) = self.values.get(2 * step..) {
            for (((value, &before), &middle), &after) in
                values[step..].iter_mut().zip(&self.values).zip(&self.values[step..]).zip(ahead)
            {
                *value = combine(before, middle, after);
            }
        }
        Plane { width: self.width, values }
    }

    fn over_3x3(&self, combine: impl Fn(f32, f32, f32) -> f32) -> Plane {
        self.filtered(1, &combine).filtered(self.width, &combine)
    }

    fn blurred(&self) -> Plane {
        self.over_3x3(|before, middle, after| (before + middle + after) * (1.0 / 3.0))
    }

    /// Harris's measure: the strongest local peaks of each cell, as places in `values`.
    fn corners(&self) -> Vec<usize> {
        let (width, margin) = (self.width, PATCH_RADIUS_PX as usize + 2);
        let [across, down] =
            [1, width].map(|step| self.filtered(step, |before, _, after| after - before));
        let product = |a: &Plane, b: &Plane| {
            Plane { width, values: a.values.iter().zip(&b.values).map(|(a, b)| a * b).collect() }
                .blurred()
                .values
        };
        let (xx, yy, xy) =
            (product(&across, &across), product(&down, &down), product(&across, &down));
        let harris =
            |((xx, yy), xy): ((&f32, &f32), &f32)| xx * yy - xy * xy - 0.04 * (xx + yy) * (xx + yy);
        let strengths = Plane { width, values: xx.iter().zip(&yy).zip(&xy).map(harris).collect() };
        let highest = strengths.over_3x3(|before, middle, after| before.max(middle).max(after));

        let rows = margin..(self.values.len() / width).saturating_sub(margin);
        let inside =
            rows.flat_map(|row| row * width + margin..row * width + width.saturating_sub(margin));
        let is_peak = |&at: &usize| strengths.values[at] >= highest.values[at].max(LEAST_STRENGTH);
        let mut peaks: Vec<_> = inside
            .filter(is_peak)
            .map(|at| ([at / width / CELL_PX, at % width / CELL_PX], strengths.values[at], at))
            .collect();
        peaks.sort_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
        peaks
            .chunk_by(|a, b| a.0 == b.0)
            .flat_map(|cell| cell.iter().take(CORNERS_A_CELL).map(|peak| peak.2))
            .collect()
    }

    /// The pairs are turned to face the patch's bright side, as in ORB.
    fn describe(&self, corner: usize) -> Description {
        let value = |x: i32, y: i32| {
            self.values[corner.wrapping_add_signed(y as isize * self.width as isize + x as isize)]
        };
        let mut bright_side = Vec2::ZERO;
        for y in (-PATCH_RADIUS_PX..=PATCH_RADIUS_PX).step_by(2) {
            for x in (-PATCH_RADIUS_PX..=PATCH_RADIUS_PX)
                .step_by(2)
                .filter(|x| x * x + y * y <= PATCH_RADIUS_PX.pow(2))
            {
                bright_side += value(x, y) * Vec2::new(x as f32, y as f32);
            }
        }
        let facing = bright_side.normalize_or(Vec2::X);
        let at = |point: Vec2| {
            let [x, y] = facing.rotate(point).to_array().map(|length| (length + 64.5) as i32 - 64);
            value(x, y)
        };
        let word = |pairs: &[[Vec2; 2]]| {
            pairs.iter().fold(0, |word, &[a, b]| word << 1 | u64::from(at(a) < at(b)))
        };
        std::array::from_fn(|index| word(&POINT_PAIRS[64 * index..][..64]))
    }
}
