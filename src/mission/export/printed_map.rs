//! The map of a report or a debrief, as SVG.

use anyhow::Result;
use geo::{BoundingRect, LineString};
use glam::{DVec2, dvec2};
use minijinja::{Value, context};

use super::paper::{Paper, data_url};
use super::relief::{HeightLabel, Relief};
use super::{CoverageReport, Only, RankedAlert};
use crate::geo::{GridLine, LatLon, LineIndex, Marker, Polygons};
use crate::imaging::encode_png;
use crate::mission::store::Verdict;
use crate::pipeline::{AreaCoverage, ChanceBand};

/// They darken as the chance rises, so that they also read in black and white.
pub const BAND_COLOURS: [&str; 4] = ["#FFE0B0", "#E4F0A0", "#98D890", "#40A870"];
const RELIEF_PX: [u32; 2] = [900, 600];
const LEAST_MAP_M: f64 = 100.0;
/// Lines are kept this share of the map beyond its edges, since their strokes have a width.
const MARGIN_SHARE: f64 = 0.05;
/// These are a bold letter's width and a line's height, in sixtieths of the map's width.
const LETTER_UNITS: DVec2 = dvec2(1.1, 1.9);
/// A label that finds no room within this many lines of its pin is left out.
const MOST_LINES_AWAY: u8 = 8;

/// Gives the middle of the nearest place for a label of this size that no earlier one has `taken`.
fn free_place(pin: DVec2, size: DVec2, taken: &[[DVec2; 2]]) -> Option<DVec2> {
    let around = |lines: u8| {
        let toward =
            |eighth: u8| DVec2::from_angle(f64::from(eighth) * std::f64::consts::FRAC_PI_4);
        (0..8)
            .map(toward)
            .map(move |toward| pin + toward * (size / 2.0 + (f64::from(lines) + 0.4) * size.y))
    };
    let is_free = |middle: &DVec2| {
        taken.iter().all(|&[other, other_size]| {
            (*middle - other).abs().cmpge((size + other_size) / 2.0).any()
        })
    };
    (0..MOST_LINES_AWAY).flat_map(around).find(is_free)
}

/// It is made once, and can then be drawn for any number of areas.
pub struct PrintedMap<'a> {
    paper: &'a Paper<'a>,
    report: &'a CoverageReport,
    bands: Vec<(&'a ChanceBand, LineIndex<LatLon>)>,
    coarse: LineIndex<LatLon>,
    gaps: LineIndex<LatLon>,
    tracks: LineIndex<LatLon>,
}

impl<'a> PrintedMap<'a> {
    pub fn of(paper: &'a Paper, report: &'a CoverageReport, bands: &'a [ChanceBand]) -> Self {
        let locate = |place| report.map.plane.point(place);
        let rings = |polygons: &Polygons| LineIndex::of(polygons.iter().flatten().cloned(), locate);
        PrintedMap {
            paper,
            report,
            bands: bands.iter().map(|band| (band, rings(&band.polygons))).collect(),
            coarse: rings(&report.coverage.coarse.polygons),
            gaps: rings(&report.coverage.gaps.polygons),
            tracks: LineIndex::of(report.tracks.iter().cloned(), locate),
        }
    }

    /// Gives what `map.html` shows. Without `focus` that is everything. It gives `None` if nothing has a position.
    pub fn draw(
        &self,
        alerts: &[RankedAlert],
        only: Only,
        focus: Option<&AreaCoverage>,
    ) -> Result<Option<Value>> {
        let report = self.report;
        let corners =
            |polygons: &Polygons| polygons.iter().flatten().flatten().copied().collect::<Vec<_>>();
        let everything = || {
            let flown = report
                .areas
                .iter()
                .map(|area| &area.polygons)
                .chain([&report.coverage.searched.polygons])
                .flat_map(corners);
            flown
                .chain(report.tracks.iter().flatten().copied())
                .chain(alerts.iter().filter_map(RankedAlert::place))
                .collect()
        };
        let shown: Vec<LatLon> = focus.map_or_else(everything, |area| corners(&area.polygons));
        let Some(&origin) = shown.first() else { return Ok(None) };
        // SVG's axes run east and south.
        let project = |place: LatLon| -origin.offset_to(place).perp();
        let (low, high) = shown
            .into_iter()
            .map(project)
            .fold((DVec2::ZERO, DVec2::ZERO), |(low, high), point| {
                (low.min(point), high.max(point))
            });
        let width_m = 1.2 * ((high - low) * dvec2(1.0, 1.5)).max_element().max(LEAST_MAP_M);
        let size = dvec2(width_m, width_m / 1.5);
        let line = |line: &Vec<LatLon>| {
            let points = line
                .iter()
                .map(|&place| project(place))
                .map(|point| format!("{:.1} {:.1}", point.x, point.y));
            format!("M{}", points.collect::<Vec<_>>().join(" "))
        };
        let (unit, middle, mut taken) = (width_m / 60.0, low.midpoint(high), Vec::new());
        // An area's page leaves out what lies beyond its edges, or every page would hold every area.
        let view = focus.and_then(|_| {
            let corner = |toward: DVec2| {
                let point = middle + toward * size * (0.5 + MARGIN_SHARE);
                report.map.plane.point(origin.moved(point.perp()))
            };
            let corners = [[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]].map(DVec2::from);
            LineString::from_iter(corners.map(corner)).bounding_rect()
        });
        let path = |lines: &LineIndex<LatLon>| {
            let shown = view.map_or_else(|| lines.all(), |view| lines.near(view));
            shown.iter().map(line).collect::<String>()
        };
        let pin = |alert: &RankedAlert| {
            let point = project(
                alert.place().filter(|_| only.has(alert) && alert.verdict != Verdict::Dismissed)?,
            );
            let reach = size / 2.0 + alert.radius_m.unwrap_or(0.0);
            (point - middle).abs().cmple(reach).all().then_some(())?;
            let label_size = unit * LETTER_UNITS * dvec2(alert.pin.len() as f64, 1.0);
            let label = free_place(point, label_size, &taken);
            taken.extend(label.map(|middle| [middle, label_size]));
            Some(context! {
                x => point.x, y => point.y, radius_m => alert.radius_m, colour => alert.colour(),
                text => &alert.pin, label => label.map(|middle| middle.to_array().to_vec()),
            })
        };
        // The first get their labels first, and are drawn last.
        let mut ordered: Vec<&RankedAlert> = alerts.iter().collect();
        ordered.sort_by_key(|alert| alert.verdict != Verdict::Confirmed);
        let pins: Vec<_> = ordered.into_iter().filter_map(pin).collect();
        let marker = |marker: &Marker| {
            let point = project(marker.place);
            let is_in_view = (point - middle).abs().cmple(size / 2.0).all();
            is_in_view.then(|| context! { x => point.x, y => point.y, name => &marker.name })
        };
        let band = |((band, rings), colour): (&(&ChanceBand, LineIndex<LatLon>), &str)| {
            context! { path => path(rings), colour, words => format!("{:.0} to {:.0}%", 100.0 * band.low, 100.0 * band.high) }
        };
        let areas = focus.map_or(&report.areas[..], std::slice::from_ref);
        let outlines =
            areas.iter().filter(|_| report.has_areas).flat_map(|area| &area.polygons).flatten();
        let (corner, m_per_px) = (middle - size / 2.0, width_m / f64::from(RELIEF_PX[0]));
        let place_of = |pixel: DVec2| origin.moved((corner + m_per_px * pixel).perp());
        let relief = self
            .paper
            .terrain
            .as_ref()
            .and_then(|terrain| Relief::of(terrain, RELIEF_PX, m_per_px, place_of));
        let height = |label: &HeightLabel| {
            let point = corner + m_per_px * DVec2::from(label.pixel.map(f64::from));
            // The grid's labels stand along the edges.
            let is_clear = (point - middle).abs().cmple(size / 2.0 - unit * dvec2(7.0, 3.0)).all();
            is_clear.then(|| context! { x => point.x, y => point.y, height_m => label.height_m })
        };
        let relief = relief.map(|relief| {
            anyhow::Ok(context! {
                picture => data_url("image/png", &encode_png(&relief.picture)?),
                interval_m => relief.interval_m as u32,
                heights => relief.labels.iter().filter_map(height).collect::<Vec<_>>(),
                credit => self.paper.terrain_credit,
            })
        });
        let grid_line = |grid: &GridLine| {
            let [from, to] =
                [grid.places.first()?, grid.places.last()?].map(|&place| project(place));
            // Its label stands where it meets the top or the left edge.
            let axis = usize::from(grid.is_upright);
            let point = from.lerp(to, (corner[axis] - from[axis]) / (to[axis] - from[axis]));
            Some(
                context! { path => line(&grid.places), label => &grid.label, is_upright => grid.is_upright, x => point.x, y => point.y },
            )
        };
        let grid = self
            .paper
            .prepared
            .particulars
            .notation
            .grid(origin.moved(middle.perp()), width_m / 2.0);
        Ok(Some(context! {
            relief => relief.transpose()?,
            grid => grid.iter().filter_map(grid_line).collect::<Vec<_>>(),
            corner => corner.to_array().to_vec(),
            size => size.to_array().to_vec(),
            unit,
            scale_m => 10_u64.pow((width_m / 3.0).log10() as u32),
            bands => self.bands.iter().zip(BAND_COLOURS).map(band).collect::<Vec<_>>(),
            coarse => path(&self.coarse),
            gaps => path(&self.gaps),
            areas => outlines.map(line).collect::<String>(),
            tracks => path(&self.tracks),
            markers => report.markers.iter().filter_map(marker).collect::<Vec<_>>(),
            pins => pins.into_iter().rev().collect::<Vec<_>>(),
        }))
    }
}
