//! What is left to search: the ground that was not seen well, and the alerts that are undecided.

use anyhow::{Context, Result};
use geo::{Area, BooleanOps, Distance, Euclidean, Intersects, MultiPolygon, Point};
use glam::DVec2;

use super::holes::Holes;
use super::lanes::{Lane, main_direction};
use super::pattern::Pattern;
use super::wishes::Wishes;
use crate::geo::{Plane, SearchArea};
use crate::mission::export::{coverage_map, ranked_alerts};
use crate::mission::store::{FlightRecord, Verdict};
use crate::pipeline::union;

/// Smaller gaps are within the error of the footprints themselves.
const LEAST_GAP_M2: f64 = 10.0;
/// A vaguer pin cannot be looked at from close by.
const MOST_CLOSE_LOOK_RADIUS_M: f64 = 60.0;

pub struct Wanted {
    pub plane: Plane,
    /// This is all the areas together.
    pub area: MultiPolygon,
    /// This part of it is to be flown.
    pub to_fly: MultiPolygon,
    /// This is the area's probability of detection in the open, once that has been flown.
    pub expected_pod: f64,
    /// This is the share of people whom trees would not hide, if the team gave any.
    pub cover_factor: Option<f64>,
}

#[derive(Default)]
pub struct CloseLooks {
    pub lanes: Vec<Lane>,
    /// These count the undecided alerts that get none.
    pub too_vague: usize,
    pub in_holes: usize,
    pub at_slant: usize,
}

impl Wanted {
    /// `chance` is the probability of detection that the new flight will give in the open.
    pub fn of(
        areas: &[SearchArea],
        after: &[FlightRecord],
        wishes: Wishes,
        chance: f64,
    ) -> Result<Self> {
        let origin = areas.iter().flat_map(SearchArea::places).next();
        // The mission's own map may be centred far from the area, and would then distort it.
        let plane =
            Plane { origin: origin.context("there is no area to plan for; give --area FILE")? };
        let map = coverage_map(after, areas)?;
        let has_cover = areas.iter().any(|area| area.cover_factor.is_some());
        let mut by_cover: Vec<(f64, MultiPolygon)> = (areas.iter())
            .map(|area| (area.cover_factor.unwrap_or(1.0), plane.shape(&area.polygons)))
            .collect();
        by_cover.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut parts, mut left, mut open_m2) = (Vec::new(), Vec::new(), 0.0);
        for alike in by_cover.chunk_by(|a, b| a.0 == b.0) {
            let part = union(&alike.iter().map(|(_, shape)| shape.clone()).collect::<Vec<_>>());
            let poor =
                map.chances.between(0.0, wishes.least_pod.min(0.9 * chance) / alike[0].0.max(1e-6));
            let done = plane.shape(&map.plane.polygons(&map.searched.difference(&poor)));
            open_m2 += alike[0].0 * part.unsigned_area();
            // Only the team knows where the trees are, so without its word they may be anywhere.
            let is_hidden = wishes.is_second_look() && (alike[0].0 < 1.0 || !has_cover);
            left.push(if is_hidden { part.clone() } else { part.difference(&done) });
            parts.push(part);
        }
        let (area, mut to_fly) = (union(&parts), union(&left));
        to_fly.0.retain(|piece| piece.unsigned_area() >= LEAST_GAP_M2);
        let before =
            |shape: &MultiPolygon| map.chances.mean_over(&map.plane.shape(&plane.polygons(shape)));
        let gain =
            (chance - before(&to_fly)).max(0.0) * to_fly.unsigned_area() / area.unsigned_area();
        let cover_factor =
            has_cover.then(|| open_m2 / parts.iter().map(Area::unsigned_area).sum::<f64>());
        Ok(Wanted { plane, expected_pod: before(&area) + gain, area, to_fly, cover_factor })
    }

    /// Gives the direction in which the earlier flights mostly flew over the area.
    pub fn flown_direction(&self, after: &[FlightRecord]) -> Result<Option<DVec2>> {
        let mut steps = Vec::new();
        for flight in after {
            let frames = flight.frame_views(None, 0.0)?;
            let points: Vec<_> =
                frames.iter().filter_map(|frame| Some(self.plane.point(frame.camera?))).collect();
            let inside = points
                .windows(2)
                .filter(|pair| pair.iter().all(|point| self.area.intersects(point)));
            steps.extend(inside.map(|pair| pair[1] - pair[0]));
        }
        Ok(main_direction(steps.into_iter()))
    }

    pub fn close_looks(
        &self,
        after: &[FlightRecord],
        holes: &Holes,
        pattern: Pattern,
    ) -> Result<CloseLooks> {
        let mut looks = CloseLooks::default();
        for alert in
            ranked_alerts(after)?.iter().filter(|alert| alert.verdict == Verdict::Unreviewed)
        {
            let circle = alert.place().zip(alert.radius_m);
            let Some((place, radius_m)) =
                circle.filter(|&(_, radius_m)| radius_m <= MOST_CLOSE_LOOK_RADIUS_M)
            else {
                looks.too_vague += 1;
                continue;
            };
            let point = self.plane.point(place);
            if holes.hold(point) {
                looks.in_holes += 1;
            } else if Euclidean.distance(&Point(point), &self.area) > radius_m + pattern.width_m {
                continue;
            } else if pattern.ahead_m > 0.0 {
                looks.at_slant += 1;
            } else {
                looks.lanes.push(Lane::close_look(point, pattern.close_height_m(radius_m)));
            }
        }
        Ok(looks)
    }
}
