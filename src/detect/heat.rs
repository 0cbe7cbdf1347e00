//! Finds warm spots of a person's size that are rare in their surroundings, whatever their shape.
//!
//! Someone who lies curled up, or shows in pieces through branches, looks like nothing that a
//! network was taught. It needs no training, so it does the same with any camera.

use std::f32::consts::TAU;

use crate::domain::{Detection, Label, rounded_score};
use crate::imaging::{BBox, GreyGrid, Picture, looks_drawn};

/// Each has the radius of the blur that brings a spot out, of the blur that gives its ground, and of
/// the ring on which it must be cooler all round. They suit pixels of 16 down to 4 cm.
const SIZES_PX: [[f64; 3]; 4] =
    [[1.0, 3.0, 7.0], [2.0, 6.0, 13.0], [4.0, 11.0, 22.0], [7.0, 19.0, 38.0]];
/// A spot that needs a wider ring is larger than any person.
const WIDEST_RING_CM: f64 = 240.0;
const RING_POINTS: u32 = 16;
/// A larger picture is sampled down to about this many pixels.
const MOST_SAMPLES: f64 = 1.4e6;
const LEAST_SIDE_PX: u32 = 16;
/// Smooth ground still varies by this many levels, from compression and from the sensor.
const LEAST_NOISE: f32 = 1.6;
const WILD_MEAN_OVER_MEDIAN: f32 = 1.35;
/// Still water or a black sky has no detail at all, and must not make the rest look built up.
const LEAST_MEDIAN: f32 = 0.7;
/// A spot is weighed against the frame's peak of this rank, so a town or warm rocks raise the bar,
const RIVAL_RANK: usize = 30;
/// and that peak counts as noise of this share of its contrast.
const RIVAL_SHARE: f32 = 0.3;
/// A spot is listed, and raises an alert, when it stands out by these many times the noise.
const LISTED: f32 = 7.0;
const ALERTING: f32 = 11.0;
/// Where faint spots are common, each one past the usual few raises the bar by this share.
const BAR_A_FAINT_SPOT: f32 = 0.065;
const USUAL_FAINT_SPOTS: usize = 2;
/// Most pictures are white-hot, so a dark spot has to be plainer.
const DARK_WEIGHT: f32 = 0.8;
/// This is the score of a spot that just raises an alert. None scores 0.5, so people come first.
pub const HEAT_THRESHOLD: f64 = 0.3;
const MOST_A_FRAME: usize = 12;

struct Spot {
    bbox: BBox,
    /// This is its contrast over the noise.
    plainness: f32,
    /// It is warm only if the picture is black-hot.
    is_dark: bool,
}

/// `zoom` would bring the picture into a thermal model's range. The plainest spot comes first.
///
/// Spots on the `people` that the model found are left out.
pub fn find_heat(
    picture: &Picture,
    zoom: f64,
    cm_per_px: Option<f64>,
    people: &[BBox],
    is_unwanted: impl Fn(BBox) -> bool,
) -> Vec<Detection> {
    let size_px = [picture.width(), picture.height()].map(f64::from);
    let step_px = zoom.recip().round().max((size_px[0] * size_px[1] / MOST_SAMPLES).sqrt().ceil());
    let samples = picture.lattice(picture.whole(), step_px as u32);
    if samples.width().min(samples.height()) < LEAST_SIDE_PX {
        return Vec::new();
    }
    let raw = GreyGrid::of(&samples);
    let grid = raw.despeckled();
    let fits = |size: &&[f64; 3]| cm_per_px.is_none_or(|cm| size[2] / zoom * cm <= WIDEST_RING_CM);
    let in_samples = |size: &[f64; 3]| {
        size.map(|length_px| (length_px / zoom / step_px).round().max(1.0) as usize)
    };
    let sizes = SIZES_PX[..1].iter().chain(SIZES_PX[1..].iter().filter(fits)).map(in_samples);
    let mut spots: Vec<Spot> = sizes.flat_map(|size| spots_of_size(&grid, size)).collect();
    spots.sort_by(|a, b| b.plainness.total_cmp(&a.plainness));

    let (mut kept, mut is_white_hot) = (Vec::<Spot>::new(), None);
    for spot in spots {
        let middle = spot.bbox.centre().map(|at| at * step_px);
        let bbox =
            BBox::around(middle, spot.bbox.size().map(|side| side * step_px)).clipped(size_px);
        let is_same = |other: &Spot| is_same_thing(other.bbox, bbox);
        if kept.len() == MOST_A_FRAME {
            break;
        } else if kept.iter().any(is_same) || looks_drawn(&raw, spot.bbox) || is_unwanted(bbox) {
            continue;
        }
        // A cold puddle must not hide a person, so bright spots count even if a dark one is the plainest.
        if !(*is_white_hot.get_or_insert(!spot.is_dark) && spot.is_dark) {
            kept.push(Spot { bbox, ..spot });
        }
    }
    kept.retain(|spot| !people.iter().any(|&person| is_same_thing(person, spot.bbox)));
    let faint = kept.iter().filter(|spot| spot.plainness < ALERTING).count();
    let rarity = 1.0 / (1.0 + BAR_A_FAINT_SPOT * faint.saturating_sub(USUAL_FAINT_SPOTS) as f32);
    let detection = |spot: Spot| {
        Detection::new(Label::Heat, spot.bbox, score((rarity * spot.plainness).max(LISTED)))
    };
    kept.into_iter().map(detection).collect()
}

fn is_same_thing(one: BBox, other: BBox) -> bool {
    one.shared_area(other) > 0.25 * one.area().min(other.area())
}

/// It is 0.1 for the faintest that is listed, and comes near 0.5 for the plainest.
fn score(plainness: f32) -> f64 {
    let faintness = f64::from((ALERTING - 3.0) / (plainness - 3.0));
    rounded_score(0.499 - (0.499 - HEAT_THRESHOLD) * faintness)
}

fn spots_of_size(grid: &GreyGrid, [spot_px, surround_px, ring_px]: [usize; 3]) -> Vec<Spot> {
    let smooth = grid.blurred(spot_px);
    let detail = smooth.clone().minus(&grid.blurred(surround_px));
    let (usual, built_up) = variation(&detail);
    // The cap keeps a spot, or others of its group, from counting as its own noise.
    let nearby = detail.map(|contrast| contrast.abs().min(4.0 * usual)).box_mean(4 * ring_px);
    let mut spots = Vec::new();
    for (sign, weight) in [(1.0, 1.0), (-1.0, DARK_WEIGHT)] {
        let mut peaks = peaks(&detail, &smooth, sign, 3.0 * usual, ring_px);
        peaks.sort_by(|a, b| b.1.total_cmp(&a.1));
        let rival = peaks.get(RIVAL_RANK).map_or(0.0, |peak| RIVAL_SHARE * peak.1);
        let spot = |&([x, y], contrast): &([isize; 2], f32)| Spot {
            bbox: BBox::around([x, y].map(|at| at as f64 + 0.5), [1.4 * ring_px as f64 + 6.0; 2]),
            plainness: weight * contrast
                / nearby.at(x, y).max(built_up * usual).hypot(LEAST_NOISE).max(rival),
            is_dark: sign < 0.0,
        };
        spots.extend(
            peaks.iter().take(RIVAL_RANK).map(spot).filter(|spot| spot.plainness >= LISTED),
        );
    }
    spots
}

/// Gives the detail's mean size, and a factor from 1 up for how built up the ground is. Roofs, kerbs
/// and cars are smooth with strong edges, which sets the mean far above the median.
fn variation(detail: &GreyGrid) -> (f32, f32) {
    let mut sizes: Vec<f32> =
        detail.levels.iter().step_by(7).map(|contrast| contrast.abs()).collect();
    let (mean, middle) = (sizes.iter().sum::<f32>() / sizes.len() as f32, sizes.len() / 2);
    let median = *sizes.select_nth_unstable_by(middle, f32::total_cmp).1;
    (mean, (mean / median.max(LEAST_MEDIAN) / WILD_MEAN_OVER_MEDIAN).max(1.0).powi(2))
}

/// Gives each peak of `sign` times the detail, with its contrast. That is nothing on a path, a
/// wall or a line of text, which goes on to the ring.
fn peaks(
    detail: &GreyGrid,
    smooth: &GreyGrid,
    sign: f32,
    least: f32,
    ring_px: usize,
) -> Vec<([isize; 2], f32)> {
    let on_ring = |point: u32| {
        let (sin, cos) = (TAU * point as f32 / RING_POINTS as f32).sin_cos();
        [cos, sin].map(|ratio| (ratio * ring_px as f32).round() as isize)
    };
    let ring: Vec<[isize; 2]> = (0..RING_POINTS).map(on_ring).collect();
    // Most high pixels lie on a slope, which the rows above and below show at little cost.
    let is_high = |&(index, &contrast): &(usize, &f32)| {
        let is_no_higher =
            |at: usize| detail.levels.get(at).is_none_or(|other| sign * other <= sign * contrast);
        sign * contrast > least.max(0.5)
            && is_no_higher(index + detail.width)
            && is_no_higher(index.wrapping_sub(detail.width))
    };
    let high = detail.levels.iter().enumerate().filter(is_high);
    let peak = |(index, contrast): (usize, &f32)| {
        let [x, y] = [index % detail.width, index / detail.width].map(|at| at as isize);
        let mut near = (-2..=2).flat_map(|down| (-2..=2).map(move |right| [right, down]));
        near.all(|[right, down]| sign * detail.at(x + right, y + down) <= sign * contrast)
            .then_some(())?;
        let over =
            |[right, down]: &[isize; 2]| sign * (smooth.at(x, y) - smooth.at(x + right, y + down));
        let over_ring = ring.iter().map(over).fold(f32::MAX, f32::min);
        // A car's cold windscreen stands out from the car, and not from the road further out.
        let over_surround =
            ring.iter().map(|point| over(&point.map(|px| 3 * px))).sum::<f32>() / ring.len() as f32;
        Some(([x, y], (sign * contrast * over_ring.min(over_surround).max(0.0)).sqrt()))
    };
    high.filter_map(peak).collect()
}
