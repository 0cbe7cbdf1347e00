//! Straight lanes that cover a polygon, and the order in which to fly them.

use geo::{Coord, Line, LinesIter, MultiPolygon, Polygon};
use glam::{DVec2, dvec2};

use super::pattern::Pattern;
use crate::pipeline::union;

const DIRECTIONS: u32 = 36;
/// Stopping and turning at a lane's end takes as long as flying this far.
const TURN_M: f64 = 40.0;
/// A shorter lane would have no direction for the camera to face.
const LEAST_LANE_M: f64 = 6.0;
/// A shorter lane may be flown between any two others.
const STRAY_M: f64 = 50.0;

#[derive(Clone, Copy)]
pub struct Lane {
    pub from: Coord,
    pub to: Coord,
    /// A close look has no length, and is flown at this height.
    pub close_height_m: Option<f64>,
}

impl Lane {
    pub fn close_look(point: Coord, height_m: f64) -> Self {
        Lane { from: point, to: point, close_height_m: Some(height_m) }
    }

    /// A line that is too short gives none.
    pub fn along(Line { start: from, end: to }: Line) -> Option<Self> {
        (distance_m(from, to) >= LEAST_LANE_M).then_some(Lane { from, to, close_height_m: None })
    }

    /// Cuts it into equal parts of at most `most_m`.
    pub fn parts(self, most_m: f64) -> impl Iterator<Item = Lane> {
        let count = (distance_m(self.from, self.to) / most_m).ceil().max(1.0);
        let point = move |part: u32| self.from + (self.to - self.from) * (f64::from(part) / count);
        (0..count as u32).map(move |part| Lane { from: point(part), to: point(part + 1), ..self })
    }

    /// Tells whether `next` starts at its end, and runs the same way.
    pub fn goes_on_with(&self, next: &Lane) -> bool {
        let [heading, other] = [self, next].map(|lane| DVec2::from((lane.to - lane.from).x_y()));
        self.to == next.from
            && heading.normalize_or_zero().dot(other.normalize_or_zero()) > 1.0 - 1e-9
    }

    /// It reaches `beyond_m` further at each end.
    pub fn lengthened(self, beyond_m: f64) -> Self {
        let ahead = (self.to - self.from) * (beyond_m / distance_m(self.from, self.to));
        Lane { from: self.from - ahead, to: self.to + ahead, ..self }
    }
}

/// Gives the ground that the lanes are sure to see.
pub fn seen_from(lanes: &[Lane], pattern: Pattern) -> MultiPolygon {
    let swath = |lane: &Lane| {
        let Lane { from, to, .. } = lane.lengthened(pattern.length_m / 6.0);
        let left = Coord { x: from.y - to.y, y: to.x - from.x }
            * (pattern.swath_m() / 2.0 / distance_m(from, to));
        Polygon::new(vec![from - left, to - left, to + left, from + left].into(), Vec::new()).into()
    };
    union(&lanes.iter().map(swath).collect::<Vec<_>>())
}

pub fn distance_m(one: Coord, other: Coord) -> f64 {
    (one.x - other.x).hypot(one.y - other.y)
}

/// Takes the direction that is quickest to fly.
pub fn lanes_over(polygon: &Polygon, spacing_m: f64) -> Vec<Lane> {
    let cost_m = |lanes: &[Lane]| {
        let lanes = in_flying_order(lanes.to_vec(), None);
        let between_m: f64 =
            lanes.windows(2).map(|pair| distance_m(pair[0].to, pair[1].from)).sum();
        between_m + lanes.iter().map(|lane| TURN_M + distance_m(lane.from, lane.to)).sum::<f64>()
    };
    let even = (0..DIRECTIONS).map(|step| {
        DVec2::from_angle(std::f64::consts::PI * f64::from(step) / f64::from(DIRECTIONS))
    });
    let longest = polygon
        .exterior()
        .lines()
        .map(|edge| dvec2(edge.dx(), edge.dy()))
        .max_by(|a, b| a.length().total_cmp(&b.length()));
    let tries = longest
        .and_then(DVec2::try_normalize)
        .into_iter()
        .chain(even)
        .map(|along| lanes_along(polygon, along, spacing_m));
    tries
        .map(|lanes| (cost_m(&lanes), lanes))
        .min_by(|a, b| a.0.total_cmp(&b.0))
        .map(|best| best.1)
        .unwrap_or_default()
}

/// The lanes cross `earlier`, or else those that are quickest to fly.
pub fn lanes_across(polygon: &Polygon, earlier: Option<DVec2>, spacing_m: f64) -> Vec<Lane> {
    let quickest =
        || main_direction(lanes_over(polygon, spacing_m).iter().map(|lane| lane.to - lane.from));
    lanes_along(polygon, earlier.or_else(quickest).unwrap_or(DVec2::X).perp(), spacing_m)
}

/// Gives the direction in which most of these steps run, one way or the other.
pub fn main_direction(steps: impl Iterator<Item = Coord>) -> Option<DVec2> {
    // With their angles doubled, steps there and back add up.
    let doubled = |step: DVec2| step.rotate(step.normalize_or_zero());
    let sum: DVec2 = steps.map(|step| doubled(step.x_y().into())).sum();
    Some(DVec2::from_angle(sum.try_normalize()?.to_angle() / 2.0))
}

/// The polygon is cut into strips, and each lane spans all of a piece of its strip.
fn lanes_along(polygon: &Polygon, along: DVec2, most_spacing_m: f64) -> Vec<Lane> {
    let turned = |point: Coord| {
        dvec2(along.dot(dvec2(point.x, point.y)), along.perp_dot(dvec2(point.x, point.y)))
    };
    let edges: Vec<[DVec2; 2]> =
        polygon.lines_iter().map(|edge| [turned(edge.start), turned(edge.end)]).collect();
    let across = || edges.iter().map(|edge| edge[0].y);
    let (low_m, high_m) = (across().fold(f64::MAX, f64::min), across().fold(f64::MIN, f64::max));
    let count = ((high_m - low_m) / most_spacing_m).ceil().max(1.0);
    let spacing_m = (high_m - low_m) / count;
    let mut lanes = Vec::new();
    for strip in 0..count as u32 {
        let middle_m = low_m + (f64::from(strip) + 0.5) * spacing_m;
        let x_at = |&[a, b]: &[DVec2; 2], y: f64| {
            a.x + (b.x - a.x) * ((y - a.y) / (b.y - a.y)).clamp(0.0, 1.0)
        };
        // The strip has ground wherever its middle line is inside, or an edge runs through it.
        let mut crossings: Vec<f64> = edges
            .iter()
            .filter(|[a, b]| (a.y < middle_m) != (b.y < middle_m))
            .map(|edge| x_at(edge, middle_m))
            .collect();
        crossings.sort_by(f64::total_cmp);
        let [bottom_m, top_m] = [-0.499, 0.499].map(|share| middle_m + share * spacing_m);
        let touching = edges
            .iter()
            .filter(|[a, b]| a.y.max(b.y) >= bottom_m && a.y.min(b.y) <= top_m)
            .map(|edge @ [a, b]| {
                let [one, other] =
                    if a.y == b.y { [a.x, b.x] } else { [x_at(edge, bottom_m), x_at(edge, top_m)] };
                [one.min(other), one.max(other)]
            });
        let mut spans: Vec<[f64; 2]> =
            crossings.as_chunks().0.iter().copied().chain(touching).collect();
        spans.sort_by(|a, b| a[0].total_cmp(&b[0]));
        spans.dedup_by(|later, earlier| {
            let is_joined = later[0] <= earlier[1] + 2.0 * TURN_M;
            earlier[1] = if is_joined { earlier[1].max(later[1]) } else { earlier[1] };
            is_joined
        });
        lanes.extend(spans.into_iter().map(|[start_m, end_m]| {
            let extra_m = (LEAST_LANE_M - (end_m - start_m)).max(0.0) / 2.0;
            let [from, to] = [start_m - extra_m, end_m + extra_m]
                .map(|along_m| Coord::from(along.rotate(dvec2(along_m, middle_m)).to_array()));
            Lane { from, to, close_height_m: None }
        }));
    }
    lanes
}

/// Going to the nearest lane leaves short ones behind, so each is moved to where it costs the least.
pub fn with_strays_on_the_way(mut lanes: Vec<Lane>) -> Vec<Lane> {
    let gap_m = |from: &Lane, to: Option<&Lane>| to.map_or(0.0, |to| distance_m(from.to, to.from));
    let detour_m = |lane: &Lane, lanes: &[Lane], index: usize| {
        let (before, after) = (&lanes[index - 1], lanes.get(index));
        gap_m(before, Some(lane)) + gap_m(lane, after) - gap_m(before, after)
    };
    for index in 1..lanes.len() {
        let lane = lanes[index];
        if distance_m(lane.from, lane.to) < STRAY_M {
            lanes.remove(index);
            let costs_m = (1..=index).rev().map(|place| (place, detour_m(&lane, &lanes, place)));
            let best = costs_m.min_by(|a, b| a.1.total_cmp(&b.1));
            lanes.insert(best.map_or(index, |(place, _)| place), lane);
        }
    }
    lanes
}

/// From the end of each lane it goes to the nearest end of another. Without `start` it takes the first.
pub fn in_flying_order(mut lanes: Vec<Lane>, start: Option<Coord>) -> Vec<Lane> {
    let (mut ordered, Some(mut at)) = (Vec::new(), start.or(lanes.first().map(|lane| lane.from)))
    else {
        return lanes;
    };
    while let Some((index, _)) = (lanes.iter().enumerate())
        .map(|(index, lane)| (index, distance_m(at, lane.from).min(distance_m(at, lane.to))))
        .min_by(|a, b| a.1.total_cmp(&b.1))
    {
        let mut lane = lanes.swap_remove(index);
        if distance_m(at, lane.to) < distance_m(at, lane.from) {
            std::mem::swap(&mut lane.from, &mut lane.to);
        }
        at = lane.to;
        ordered.push(lane);
    }
    ordered
}
