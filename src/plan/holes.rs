//! Keeps a route out of the holes in an area, which may stand for a mast, a house or a helipad.

use geo::buffer::{BufferStyle, LineJoin};
use geo::{
    Area, BooleanOps, Buffer, Closest, ClosestPoint, Coord, Distance, Euclidean, Intersects, Line,
    LineString, LinesIter, MultiLineString, MultiPolygon, Point, Polygon, Simplify,
};
use pathfinding::prelude::astar;

use super::lanes::{Lane, distance_m, seen_from};
use super::pattern::Pattern;
use crate::pipeline::union;

/// A hole's outline is straightened by this much, since the aircraft stops at every corner.
const STRAIGHTENED_M: f64 = 3.0;
/// The route stays this far outside the straightened outline.
const MARGIN_M: f64 = 8.0;
/// Smaller pieces are slivers from rounding.
const LEAST_AREA_M2: f64 = 1.0;
/// A way through a hole counts this many times its length, so it is taken only to or from a point
/// that cannot be reached otherwise.
const CROSSING_COST: f64 = 1000.0;
/// A lane that was cut at a rim may end this far inside it.
const GRAZING_M: f64 = 0.5;

struct Hole {
    /// The route may run along this.
    rim: Polygon,
    /// This lies just inside the rim, and the route may not touch it.
    core: MultiPolygon,
}

pub struct Holes {
    holes: Vec<Hole>,
    rims: MultiPolygon,
}

fn grown(shape: &impl Buffer<Scalar = f64>, by_m: f64) -> MultiPolygon {
    shape.buffer_with_style(BufferStyle::new(by_m).line_join(LineJoin::Miter(1.0)))
}

impl Holes {
    /// A hole that another of the areas fills is none.
    pub fn of(areas: &[MultiPolygon]) -> Self {
        let filled = |ring: &LineString| MultiPolygon::from(Polygon::new(ring.clone(), Vec::new()));
        let rings = areas.iter().flatten().flat_map(Polygon::interiors);
        let open = union(&rings.map(filled).collect::<Vec<_>>()).difference(&union(areas));
        let rim_of = |hole: &Polygon| {
            let straightened = hole.simplify(STRAIGHTENED_M);
            // A narrow hole would be straightened to nothing.
            let is_kept = straightened.unsigned_area() > 0.5 * hole.unsigned_area();
            grown(if is_kept { &straightened } else { hole }, MARGIN_M)
        };
        let real = open.iter().filter(|hole| hole.unsigned_area() >= LEAST_AREA_M2);
        let rims = union(&real.map(rim_of).collect::<Vec<_>>());
        let hole = |rim: &Polygon| Hole { core: grown(rim, -1.0), rim: rim.clone() };
        Holes { holes: rims.iter().map(hole).collect(), rims }
    }

    pub fn hold(&self, point: Coord) -> bool {
        self.rims.intersects(&point)
    }

    pub fn lie_between(&self, from: Coord, to: Coord) -> bool {
        self.holes.iter().any(|hole| hole.core.intersects(&Line::new(from, to)))
    }

    /// Cuts the lanes at the holes, and adds lanes along a rim wherever that leaves `wanted` unseen.
    pub fn lanes_outside(
        &self,
        lanes: Vec<Lane>,
        wanted: &MultiPolygon,
        pattern: Pattern,
    ) -> Vec<Lane> {
        let (crossing, mut lanes): (Vec<Lane>, _) =
            lanes.into_iter().partition(|lane| self.lie_between(lane.from, lane.to));
        if crossing.is_empty() {
            return lanes;
        }
        for lane in &crossing {
            let whole = MultiLineString::from(vec![lane.from, lane.to]);
            let parts = self.rims.clip(&whole, true).into_iter();
            lanes.extend(parts.filter_map(|part| Lane::along(part.lines().next()?)));
        }
        let seen = |lanes: &[Lane]| seen_from(lanes, pattern);
        let mut missed = wanted.intersection(&seen(&crossing)).difference(&seen(&lanes));
        missed.0.retain(|piece| piece.unsigned_area() >= LEAST_AREA_M2);
        let sees_missed = |edge: &Line| {
            missed.iter().any(|piece| Euclidean.distance(edge, piece) < pattern.spacing_m / 2.0)
        };
        lanes.extend(self.rims.lines_iter().filter(sees_missed).filter_map(Lane::along));
        lanes
    }

    /// Gives the corners of the shortest way round the holes, with both its ends.
    pub fn way(&self, from: Coord, to: Coord) -> Vec<Coord> {
        let (mut way, mut avoided) = (vec![from, to], Vec::<&Hole>::new());
        // Only holes that prove to be in the way are searched round.
        loop {
            let line = LineString::new(way);
            let is_new = |hole: &&Hole| !avoided.iter().any(|known| std::ptr::eq(*known, *hole));
            let met = self.holes.iter().filter(is_new).find(|hole| hole.core.intersects(&line));
            let Some(hole) = met else { return line.into_inner() };
            avoided.push(hole);
            way = way_round(&avoided, from, to);
        }
    }
}

/// A point at which a way may turn, with the corners beside it if it is a corner of a rim.
type Turn = (Coord, Option<[Coord; 2]>);

/// A shortest way only grazes a corner, which rules out nearly every leg at little cost.
fn grazes((corner, beside): Turn, other_end: Coord) -> bool {
    beside.is_none_or(|beside| {
        let along = (other_end - corner) / distance_m(corner, other_end).max(1.0);
        let [one_m, other_m] =
            beside.map(|end| along.x * (end - corner).y - along.y * (end - corner).x);
        one_m.min(other_m) > -GRAZING_M || one_m.max(other_m) < GRAZING_M
    })
}

fn way_round(holes: &[&Hole], from: Coord, to: Coord) -> Vec<Coord> {
    let mut turns: Vec<Turn> = vec![(from, None), (to, None)];
    for Hole { rim, core } in holes {
        for ring in [rim.exterior()].into_iter().chain(rim.interiors()) {
            let edges = ring.lines().zip(ring.lines().skip(1).chain(ring.lines()));
            turns.extend(edges.map(|(edge, next)| (edge.end, Some([edge.start, next.end]))));
        }
        // A launch point inside a hole is left by the shortest way.
        for end in [from, to].into_iter().filter(|end| core.intersects(end)) {
            if let Closest::SinglePoint(exit) = rim.exterior().closest_point(&Point(end)) {
                turns.push((exit.0, None));
            }
        }
    }
    let turns = &turns;
    let cm = |length_m: f64| (100.0 * length_m) as u64;
    let onward = |&at: &usize| {
        let may_follow = move |&next: &usize| {
            grazes(turns[at], turns[next].0) && grazes(turns[next], turns[at].0)
        };
        (0..turns.len()).filter(may_follow).map(move |next| {
            let leg = Line::new(turns[at].0, turns[next].0);
            let is_crossing = holes.iter().any(|hole| hole.core.intersects(&leg));
            let cost = if is_crossing { CROSSING_COST } else { 1.0 };
            // The added metre keeps needless corners out.
            (next, cm(cost * distance_m(leg.start, leg.end) + 1.0))
        })
    };
    let found = astar(&0, onward, |&at| cm(distance_m(turns[at].0, to)), |&at| at == 1);
    found.map_or(vec![from, to], |(way, _)| way.into_iter().map(|at| turns[at].0).collect())
}
