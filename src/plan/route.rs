//! Turns lanes into flights: waypoints that follow the ground, within a battery's time.

use anyhow::{Context, Result, ensure};
use geo::Coord;

use super::lanes::{Lane, distance_m};
use super::pattern::{HEIGHT_TOLERANCE, Pattern};
use crate::geo::{LatLon, Plane, Terrain};

const TURN_S: f64 = 4.0;
const CLIMB_M_PER_S: f64 = 2.5;
const CLOSE_LOOK_S: f64 = 4.0;
const TERRAIN_STEP_M: f64 = 5.0;
/// A flight may end part of the way along a lane, at a multiple of this.
const LANE_PART_M: f64 = 400.0;

#[derive(Clone, Copy)]
pub struct Waypoint {
    pub place: LatLon,
    pub above_launch_m: f64,
    pub hold_s: f64,
}

pub struct Flight {
    pub waypoints: Vec<Waypoint>,
    /// These two include the way out and the way home.
    pub length_m: f64,
    pub time_s: f64,
}

pub struct Router<'a> {
    pub plane: Plane,
    pub launch: LatLon,
    pub pattern: Pattern,
    pub terrain: Option<&'a Terrain>,
}

/// A point with its height above the ground, and how long to stay there.
type Stop = (Coord, f64, f64);

impl Router<'_> {
    fn stops(&self, lane: &Lane) -> Vec<Stop> {
        let [from, to] = [lane.from, lane.to].map(|point| (point, self.pattern.height_m, 0.0));
        // It goes straight down and up again, so that it crosses nothing at the lower height.
        match lane.close_height_m {
            Some(height_m) if height_m < self.pattern.height_m => {
                vec![from, (lane.from, height_m, CLOSE_LOOK_S), to]
            }
            Some(height_m) => vec![(lane.from, height_m, CLOSE_LOOK_S)],
            None => vec![from, to],
        }
    }

    /// Gives how far the ground is above the launch point's.
    fn rise_m(&self, point: Coord) -> Result<f64> {
        let Some(terrain) = self.terrain else { return Ok(0.0) };
        let elevation_m = |place: LatLon| {
            terrain.elevation_m(place).with_context(|| {
                format!(
                    "the elevation model does not cover {:.5}, {:.5}, which the route crosses",
                    place.lat, place.lon
                )
            })
        };
        Ok(elevation_m(self.plane.place(point))? - elevation_m(self.launch)?)
    }

    /// Gives the fewest points between the two that keep the height above the ground near its own.
    fn following_ground(&self, from: Coord, to: Coord) -> Result<Vec<Coord>> {
        let steps = if self.terrain.is_some() {
            (distance_m(from, to) / TERRAIN_STEP_M).ceil() as usize
        } else {
            0
        };
        let point = |step: usize| from + (to - from) * (step as f64 / steps.max(1) as f64);
        let rises_m: Vec<f64> =
            (0..=steps).map(|step| self.rise_m(point(step))).collect::<Result<_>>()?;
        let (mut kept, mut open) = (Vec::new(), vec![(0, steps)]);
        while let Some((first, last)) = open.pop() {
            let line_m = |step: usize| {
                rises_m[first]
                    + (rises_m[last] - rises_m[first]) * (step - first) as f64
                        / (last - first) as f64
            };
            let strays = (first + 1..last).map(|step| (step, (rises_m[step] - line_m(step)).abs()));
            let worst = strays.max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((step, _)) =
                worst.filter(|(_, own)| *own > 0.9 * HEIGHT_TOLERANCE * self.pattern.height_m)
            {
                kept.push(step);
                open.extend([(first, step), (step, last)]);
            }
        }
        kept.sort_unstable();
        Ok(kept.into_iter().map(point).collect())
    }

    fn leg_s(&self, (from, from_m, _): Stop, (to, to_m, hold_s): Stop) -> Result<f64> {
        let climb_m = (self.rise_m(to)? + to_m - self.rise_m(from)? - from_m).abs();
        Ok((distance_m(from, to) / self.pattern.speed_m_per_s).max(climb_m / CLIMB_M_PER_S)
            + TURN_S
            + hold_s)
    }

    fn home(&self, height_m: f64) -> Stop {
        (self.plane.point(self.launch), height_m, 0.0)
    }

    fn time_s(&self, stops: &[Stop]) -> Result<f64> {
        stops.windows(2).map(|pair| self.leg_s(pair[0], pair[1])).sum()
    }

    /// Over terrain, the ways out and home are waypoints too: an autopilot's own return flies level.
    pub fn flight(&self, lanes: &[Lane]) -> Result<Flight> {
        let (ground, over) = (self.home(0.0), self.home(self.pattern.height_m));
        let own = lanes.iter().flat_map(|lane| self.stops(lane));
        let stops: Vec<Stop> =
            [ground, over].into_iter().chain(own).chain([over, ground]).collect();
        let left_out = if self.terrain.is_some() { 1 } else { 2 };
        let (flown, mut points) = (&stops[left_out..stops.len() - left_out], Vec::<Stop>::new());
        for &stop in flown {
            let between =
                points.last().map(|last| self.following_ground(last.0, stop.0)).transpose()?;
            points.extend(
                between
                    .into_iter()
                    .flatten()
                    .map(|point| (point, self.pattern.height_m, 0.0))
                    .chain([stop]),
            );
        }
        points.dedup_by(|later, earlier| {
            distance_m(later.0, earlier.0) < 0.5 && (later.1, later.2) == (earlier.1, earlier.2)
        });
        let waypoint = |(point, height_m, hold_s): Stop| {
            let above_launch_m = (10.0 * (self.rise_m(point)? + height_m)).round() / 10.0;
            Ok(Waypoint { place: self.plane.place(point), above_launch_m, hold_s })
        };
        Ok(Flight {
            waypoints: points.into_iter().map(waypoint).collect::<Result<_>>()?,
            length_m: stops.windows(2).map(|pair| distance_m(pair[0].0, pair[1].0)).sum(),
            time_s: self.time_s(&stops)?,
        })
    }

    pub fn flights(&self, lanes: &[Lane], battery_s: f64) -> Result<Vec<Flight>> {
        let (ground, over) = (self.home(0.0), self.home(self.pattern.height_m));
        let start = || anyhow::Ok((Vec::<Lane>::new(), over, self.leg_s(ground, over)?));
        let (mut flights, (mut own, mut last, mut spent_s)) = (Vec::new(), start()?);
        for lane in lanes {
            let parts = (distance_m(lane.from, lane.to) / LANE_PART_M).ceil().max(1.0) as u32;
            let point = |part: u32| {
                lane.from + (lane.to - lane.from) * (f64::from(part) / f64::from(parts))
            };
            for part in 0..parts {
                let piece = Lane { from: point(part), to: point(part + 1), ..*lane };
                let stops = self.stops(&piece);
                let with = |last: Stop| self.time_s(&[&[last], &stops[..]].concat());
                let home_s = self.time_s(&[stops[stops.len() - 1], over, ground])?;
                if !own.is_empty() && spent_s + with(last)? + home_s > battery_s {
                    flights.push(self.flight(&own)?);
                    (own, last, spent_s) = start()?;
                }
                (spent_s, last) = (spent_s + with(last)?, stops[stops.len() - 1]);
                ensure!(
                    spent_s + home_s <= battery_s,
                    "part of the area is too far from the launch point for one battery; launch nearer to it, or raise --battery"
                );
                match own.last_mut().filter(|_| part > 0) {
                    Some(before) => before.to = piece.to,
                    None => own.push(piece),
                }
            }
        }
        flights.push(self.flight(&own)?);
        Ok(flights)
    }
}
