//! Lanes that follow a line on both its sides, or go round a point in ever wider rings.

use geo::{
    Area, BooleanOps, Buffer, Coord, Line, LineString, LinesIter, MultiLineString, Simplify,
};

use super::lanes::{Lane, lanes_over, seen_from};
use super::pattern::Pattern;
use super::target::Guide;
use super::wanted::Wanted;

/// A gap that is smaller than this share of a frame gets no lane of its own.
const LEAST_GAP_SHARE: f64 = 0.01;

pub fn lanes_following(guide: &Guide, wanted: &Wanted, pattern: Pattern) -> Vec<Lane> {
    let (plane, count) = (wanted.plane, (2.0 * guide.within_m / pattern.spacing_m).ceil() as u32);
    let step_m = 2.0 * guide.within_m / f64::from(count);
    let mut paths = match guide.point(plane) {
        _ if count.is_multiple_of(2) => Vec::new(),
        Some(middle) => {
            let half = Coord { x: 0.0, y: step_m / 2.0 };
            vec![LineString::new(vec![middle - half, middle + half])]
        }
        None => guide.paths(plane).into_iter().map(|path| lengthened(path, step_m / 2.0)).collect(),
    };
    for ring in 0..count / 2 {
        for ground in guide.ground_within(plane, guide.within_m - (f64::from(ring) + 0.5) * step_m)
        {
            let (outline, holes) = ground.into_inner();
            paths.extend([outline].into_iter().chain(holes));
        }
    }
    // The aircraft stops at every corner, so the overlap is spent on having fewer.
    let slack_m = (0.4 * (pattern.swath_m() - step_m)).clamp(1.0, (0.1 * pattern.width_m).max(1.0));
    let paths = MultiLineString::new(paths).simplify(slack_m);
    let needed = wanted.to_fly.buffer(step_m / 2.0).clip(&paths, false);
    let mut lanes: Vec<Lane> = needed.lines_iter().filter_map(Lane::along).collect();
    // Rings leave gaps inside a tight bend, and at its outer corner.
    let missed = wanted.to_fly.difference(&seen_from(&lanes, pattern));
    let least_m2 = LEAST_GAP_SHARE * pattern.width_m * pattern.length_m;
    let gaps: Vec<_> =
        missed.iter().filter(|gap| gap.unsigned_area() > least_m2 || lanes.is_empty()).collect();
    lanes.extend(gaps.into_iter().flat_map(|gap| lanes_over(gap, pattern.spacing_m)));
    lanes
}

/// The ground beyond each end of a line is wanted too.
fn lengthened(LineString(mut corners): LineString, beyond_m: f64) -> LineString {
    for _ in 0..2 {
        if let [.., before, end] = &mut corners[..] {
            *end = Lane::along(Line::new(*before, *end))
                .map_or(*end, |lane| lane.lengthened(beyond_m).to);
        }
        corners.reverse();
    }
    LineString(corners)
}
