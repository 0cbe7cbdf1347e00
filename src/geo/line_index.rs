//! Many long lines, from which what matters to one small view is taken without reading them all.

use std::ops::RangeInclusive;

use geo::{Coord, Rect};
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, Envelope, RTree};

type Bounds = AABB<[f64; 2]>;

/// A stretch of no more points than this is not halved.
const SHORT_STRETCH: usize = 32;

pub struct LineIndex<P> {
    lines: Vec<(Vec<P>, Stretch)>,
    tree: RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>,
}

/// Part of a line. Its halves share their middle point.
struct Stretch {
    span: RangeInclusive<usize>,
    bounds: Bounds,
    halves: Option<Box<[Stretch; 2]>>,
}

impl<P: Copy> LineIndex<P> {
    /// `locate` says where a point lies on the map that views are given on.
    pub fn of(lines: impl IntoIterator<Item = Vec<P>>, locate: impl Fn(P) -> Coord) -> Self {
        let with_stretch = |line: Vec<P>| {
            let points: Vec<[f64; 2]> = line.iter().map(|&point| locate(point).into()).collect();
            let last = line.len().checked_sub(1)?;
            Some((line, Stretch::of(&points, 0..=last)))
        };
        let lines: Vec<_> = lines.into_iter().filter_map(with_stretch).collect();
        let entries = (lines.iter().enumerate())
            .map(|(index, (_, whole))| GeomWithData::new(whole.bounds.into(), index));
        LineIndex { tree: RTree::bulk_load(entries.collect()), lines }
    }

    pub fn all(&self) -> Vec<Vec<P>> {
        self.lines.iter().map(|(line, _)| line.clone()).collect()
    }

    /// Gives the lines in their order, without those that are wholly out of view, and with short
    /// cuts outside it. Rings still enclose the same part of the view, by the even-odd rule.
    pub fn near(&self, view: Rect) -> Vec<Vec<P>> {
        let view = Bounds::from_corners(view.min().into(), view.max().into());
        let mut indices: Vec<usize> =
            self.tree.locate_in_envelope_intersecting(view).map(|entry| entry.data).collect();
        indices.sort_unstable();
        let shortened = |index: usize| {
            let (line, whole) = &self.lines[index];
            let mut kept = vec![line[0]];
            whole.follow(line, &view, &mut kept);
            kept
        };
        indices.into_iter().map(shortened).collect()
    }
}

impl Stretch {
    fn of(points: &[[f64; 2]], span: RangeInclusive<usize>) -> Self {
        let (first, last) = (*span.start(), *span.end());
        if last - first < SHORT_STRETCH {
            return Stretch {
                bounds: Bounds::from_points(&points[first..=last]),
                span,
                halves: None,
            };
        }
        let middle = first.midpoint(last);
        let halves = [first..=middle, middle..=last].map(|half| Stretch::of(points, half));
        let bounds = halves[0].bounds.merged(&halves[1].bounds);
        Stretch { span, bounds, halves: Some(Box::new(halves)) }
    }

    /// Adds the points after the first.
    fn follow<P: Copy>(&self, line: &[P], view: &Bounds, kept: &mut Vec<P>) {
        match &self.halves {
            // The short cut stays inside the bounds, so it passes the view on the same side.
            _ if !self.bounds.intersects(view) => kept.push(line[*self.span.end()]),
            Some(halves) => halves.iter().for_each(|half| half.follow(line, view, kept)),
            None => kept.extend(&line[self.span.clone()][1..]),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::f64::consts::TAU;

    use geo::{Area, BooleanOps, LineString, MultiPolygon, Polygon};

    use super::*;

    #[test]
    fn a_view_of_ragged_rings_holds_the_same_area_from_few_of_their_points() {
        let mut rng = fastrand::Rng::with_seed(1);
        let rings = [900.0, 600.0, 300.0].map(|radius_m: f64| {
            let corner = |step: u32| {
                let (sin, cos) = (TAU * f64::from(step) / 2000.0).sin_cos();
                Coord { x: cos, y: sin } * (radius_m + 20.0 * rng.f64())
            };
            let mut ring: LineString = (0..2000).map(corner).collect();
            ring.close();
            ring.0
        });
        let index = LineIndex::of(rings, |point| point);
        for _ in 0..60 {
            let corner = Coord { x: rng.f64() - 0.5, y: rng.f64() - 0.5 } * 2000.0;
            let view = Rect::new(corner, corner + Coord { x: 100.0, y: 70.0 });
            let [near_m2, all_m2] = [index.near(view), index.all()].map(|rings| {
                let polygons = rings.into_iter().map(|ring| Polygon::new(ring.into(), Vec::new()));
                polygons.collect::<MultiPolygon>().intersection(&view.to_polygon()).unsigned_area()
            });
            assert!((near_m2 - all_m2).abs() < 0.01, "{near_m2} and {all_m2} m² in {view:?}");
            assert!(index.near(view).concat().len() < 400);
        }
    }
}
