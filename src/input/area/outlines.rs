//! Takes a map's lines for the outlines of areas, as GPX and some KML files hold them.

use geo::{Contains, Coord, Polygon};

use super::drawn::{Drawn, Ring};
use crate::geo::LatLon;

/// A line is an outline if its ends are no further apart than this share of its length.
const OPEN_SHARE: f64 = 0.34;
/// A track goes on in its next segment if the gap is no more than this share of their length.
const BREAK_SHARE: f64 = 0.1;
/// A smaller gap is not worth a word.
const LEAST_GAP_M: f64 = 1.0;
const TRIED_CORNERS: usize = 64;

fn apart_m(one: Option<&[f64; 2]>, other: Option<&[f64; 2]>) -> f64 {
    let place = |&[lon, lat]: &[f64; 2]| LatLon { lat, lon };
    one.zip(other).map_or(0.0, |(one, other)| place(one).distance_m(place(other)))
}

struct Line {
    corners: Ring,
    length_m: f64,
    /// This is the longest gap between the segments that it was joined from.
    break_m: f64,
}

impl Line {
    fn of(corners: Ring) -> Self {
        let length_m = corners.windows(2).map(|pair| apart_m(pair.first(), pair.last())).sum();
        Line { corners, length_m, break_m: 0.0 }
    }

    fn opening_m(&self) -> f64 {
        apart_m(self.corners.first(), self.corners.last())
    }

    /// A line with impossible corners is let through, so that the error names them.
    fn is_outline(&self) -> bool {
        self.corners.len() >= 4
            && (self.length_m.is_nan()
                || self.opening_m() <= OPEN_SHARE * self.length_m + LEAST_GAP_M)
    }
}

/// A receiver starts a new segment whenever it has lost its fix.
fn mended(segments: Vec<Ring>) -> Vec<Line> {
    let mut lines: Vec<Line> = segments.into_iter().map(Line::of).collect();
    lines.dedup_by(|next, line| {
        let gap_m = apart_m(line.corners.last(), next.corners.first());
        let length_m = line.length_m + gap_m + next.length_m;
        let goes_on = gap_m + LEAST_GAP_M < line.opening_m().min(next.opening_m())
            && gap_m <= BREAK_SHARE * length_m;
        if goes_on {
            line.corners.append(&mut next.corners);
            (line.length_m, line.break_m) = (length_m, line.break_m.max(gap_m));
        }
        goes_on
    });
    lines
}

/// Gives an area for each outline, with any inside it as its holes. The thing keeps its other lines.
pub fn take_outlines(thing: &mut Drawn, remarks: &mut Vec<String>) -> Vec<Drawn> {
    let (outlines, open): (Vec<_>, Vec<_>) =
        mended(std::mem::take(&mut thing.lines)).into_iter().partition(Line::is_outline);
    thing.lines = open.into_iter().map(|line| line.corners).collect();
    let gap_m = outlines.iter().map(|line| line.opening_m().max(line.break_m)).fold(0.0, f64::max);
    if gap_m > LEAST_GAP_M {
        remarks.push(format!(
            "a gap of {gap_m:.0} m in the outline of {:?} is closed with a straight line",
            thing.name
        ));
    }
    let mut areas: Vec<(Polygon, Vec<Ring>)> = Vec::new();
    for Line { corners, .. } in outlines {
        let shape = Polygon::new(corners.clone().into(), Vec::new());
        // GDAL writes a polygon's holes after its outline. Some of the corners are enough to tell.
        let tried = corners.iter().step_by(corners.len().div_ceil(TRIED_CORNERS));
        let holds =
            |outer: &Polygon| tried.clone().all(|&corner| outer.contains(&Coord::from(corner)));
        match areas.last_mut().filter(|(outer, _)| holds(outer)) {
            Some((_, rings)) => {
                remarks.push(format!(
                    "an outline inside that of {:?} is taken as a hole in it",
                    thing.name
                ));
                rings.push(corners);
            }
            None => areas.push((shape, vec![corners])),
        }
    }
    let area = |(_, rings)| Drawn {
        name: thing.name.clone(),
        polygons: vec![rings],
        cover_factor: thing.cover_factor,
        ..Drawn::default()
    };
    areas.into_iter().map(area).collect()
}
