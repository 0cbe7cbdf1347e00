//! Turns lanes into flights: waypoints that follow the ground, within a battery's time.

use std::collections::HashMap;

use anyhow::{Result, ensure};
use geo::Coord;

use super::holes::Holes;
use super::lanes::{Lane, distance_m};
use super::pattern::{HEIGHT_TOLERANCE, Pattern};
use super::relief::{Relief, STEP_M};
use crate::geo::{LatLon, Plane};

const TURN_S: f64 = 4.0;
const CLIMB_M_PER_S: f64 = 2.5;
const CLOSE_LOOK_S: f64 = 4.0;
/// A flight may end part of the way along a lane, which is cut into parts of at most this length,
const LANE_PART_M: f64 = 400.0;
/// and of at most this share of a battery.
const LANE_PART_SHARE: f64 = 0.1;
/// Stops that are nearer than this are one.
const SAME_M: f64 = 0.5;
const LEAD_IN_M: f64 = 5.0;
/// A return height is typed in by hand, so it is a multiple of this.
const RETURN_STEP_M: f64 = 5.0;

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
    /// A failsafe flies level and straight home, and clears the ground from this height up.
    pub return_height_m: f64,
    /// A failsafe could fly over a hole in the area.
    pub returns_over_hole: bool,
}

#[derive(Clone, Copy)]
struct Stop {
    point: Coord,
    above_launch_m: f64,
    hold_s: f64,
}

pub struct Router<'a> {
    plane: Plane,
    home: Coord,
    pattern: Pattern,
    /// Without it the ground is level.
    relief: Option<Relief<'a>>,
    holes: &'a Holes,
    /// Fitting flights to a battery asks for the same ways many times. They go by their ends' bits.
    ways: HashMap<[u64; 4], Vec<Stop>>,
}

fn length_m(stops: &[Stop]) -> f64 {
    stops.windows(2).map(|pair| distance_m(pair[0].point, pair[1].point)).sum()
}

fn without_repeats(stops: &[Stop]) -> Vec<Stop> {
    let mut stops = stops.to_vec();
    stops.dedup_by(|later, earlier| {
        let is_same = distance_m(later.point, earlier.point) < SAME_M
            && (later.above_launch_m - earlier.above_launch_m).abs() < SAME_M;
        earlier.hold_s = if is_same { earlier.hold_s.max(later.hold_s) } else { earlier.hold_s };
        is_same
    });
    stops
}

impl<'a> Router<'a> {
    pub fn new(
        plane: Plane,
        launch: LatLon,
        pattern: Pattern,
        relief: Option<Relief<'a>>,
        holes: &'a Holes,
    ) -> Self {
        Router { plane, home: plane.point(launch), pattern, relief, holes, ways: HashMap::new() }
    }

    /// Gives the stop that is `height_m` above the ground, or higher if steep ground is near, and
    /// the least height there that is clear of the ground.
    fn stop(&self, point: Coord, height_m: f64) -> Result<(Stop, f64)> {
        let clearance_m = self.pattern.clearance_m();
        let [surface_m, clear_m] = match &self.relief {
            Some(relief) => relief.surface_and_clear_m(point, clearance_m)?,
            None => [0.0, clearance_m],
        };
        Ok((
            Stop { point, above_launch_m: clear_m.max(surface_m + height_m), hold_s: 0.0 },
            clear_m,
        ))
    }

    /// Gives few stops along a straight leg, between which the aircraft keeps near its height.
    fn following_terrain(&self, from: Coord, to: Coord) -> Result<Vec<Stop>> {
        let steps = self.relief.as_ref().map_or(1.0, |_| (distance_m(from, to) / STEP_M).ceil());
        let steps = steps.max(1.0) as usize;
        let point = |step: usize| from + (to - from) * (step as f64 / steps as f64);
        let samples = (0..=steps).map(|step| self.stop(point(step), self.pattern.height_m));
        let samples: Vec<(Stop, f64)> = samples.collect::<Result<_>>()?;
        let [stray_m, dip_m] = [self.pattern.height_m, self.pattern.clearance_m()]
            .map(|height_m| 0.9 * HEIGHT_TOLERANCE * height_m);
        let (mut kept, mut open) = (vec![0, steps], vec![(0, steps)]);
        while let Some((first, last)) = open.pop() {
            let [first_m, last_m] = [first, last].map(|step| samples[step].0.above_launch_m);
            let excess_m = |step: usize| {
                let (wanted, clear_m) = samples[step];
                let line_m =
                    first_m + (last_m - first_m) * (step - first) as f64 / (last - first) as f64;
                ((wanted.above_launch_m - line_m).abs() - stray_m).max(clear_m - line_m - dip_m)
            };
            let excesses = (first + 1..last).map(|step| (step, excess_m(step)));
            let worst = excesses.max_by(|a, b| a.1.total_cmp(&b.1));
            if let Some((step, _)) = worst.filter(|(_, excess_m)| *excess_m > 0.0) {
                kept.push(step);
                open.extend([(first, step), (step, last)]);
            }
        }
        kept.sort_unstable();
        Ok(kept.into_iter().map(|step| samples[step].0).collect())
    }

    /// Adds the way from the last of the stops to the point, round the holes and over the hills.
    fn go_to(&mut self, stops: &mut Vec<Stop>, to: Coord) -> Result<()> {
        let from = stops[stops.len() - 1].point;
        let key = [from.x, from.y, to.x, to.y].map(f64::to_bits);
        if !self.ways.contains_key(&key) {
            let mut way = Vec::new();
            for leg in self.holes.way(from, to).windows(2) {
                way.extend(&self.following_terrain(leg[0], leg[1])?[1..]);
            }
            self.ways.insert(key, way);
        }
        stops.extend(&self.ways[&key]);
        Ok(())
    }

    /// Gives every stop from the ground at the launch point, and back to it.
    fn stops(&mut self, parts: &[Lane]) -> Result<Vec<Stop>> {
        let landed = Stop { point: self.home, above_launch_m: 0.0, hold_s: 0.0 };
        let mut stops = vec![landed, self.stop(self.home, self.pattern.height_m)?.0];
        for lane in parts.chunk_by(Lane::goes_on_with) {
            self.go_to(&mut stops, lane[0].from)?;
            let over = stops[stops.len() - 1];
            match lane[0].close_height_m {
                // It goes straight down and up again, so that it crosses nothing at the lower height.
                Some(height_m) => stops.extend([
                    Stop { hold_s: CLOSE_LOOK_S, ..self.stop(over.point, height_m)?.0 },
                    over,
                ]),
                None => self.go_to(&mut stops, lane[lane.len() - 1].to)?,
            }
        }
        self.go_to(&mut stops, self.home)?;
        stops.push(landed);
        Ok(stops)
    }

    fn time_s(&self, stops: &[Stop]) -> f64 {
        let leg_s = |leg: &[Stop]| {
            let climb_s = (leg[1].above_launch_m - leg[0].above_launch_m).abs() / CLIMB_M_PER_S;
            (length_m(leg) / self.pattern.speed_m_per_s).max(climb_s) + TURN_S + leg[1].hold_s
        };
        without_repeats(stops).windows(2).map(leg_s).sum()
    }

    /// Over terrain, the ways out and home are waypoints too: an autopilot's own return flies level.
    fn flight(&mut self, parts: &[Lane]) -> Result<Flight> {
        let stops = self.stops(parts)?;
        let left_out = if self.relief.is_some() { 1 } else { 2 };
        let waypoint = |stop: Stop| Waypoint {
            place: self.plane.place(stop.point),
            above_launch_m: (10.0 * stop.above_launch_m).round() / 10.0,
            hold_s: stop.hold_s,
        };
        let mut flown = without_repeats(&stops[left_out..stops.len() - left_out]);
        // DJI takes no route of one waypoint, such as a single close look.
        if let [only] = flown[..] {
            flown.insert(
                0,
                self.stop(only.point + Coord { x: 0.0, y: -LEAD_IN_M }, self.pattern.height_m)?.0,
            );
        }
        let route: Vec<Coord> = stops.iter().map(|stop| stop.point).collect();
        let clear_m =
            self.relief.as_ref().map(|relief| relief.return_height_m(&route)).transpose()?;
        let clear_m =
            clear_m.map_or(0.0, |least_m| (least_m / RETURN_STEP_M).ceil() * RETURN_STEP_M);
        Ok(Flight {
            waypoints: flown.into_iter().map(waypoint).collect(),
            length_m: length_m(&stops),
            time_s: self.time_s(&stops),
            return_height_m: clear_m.max(self.pattern.height_m),
            returns_over_hole: route.iter().any(|&point| self.holes.lie_between(point, self.home)),
        })
    }

    pub fn flights(
        mut self,
        lanes: &[Lane],
        battery_s: f64,
        most_waypoints: usize,
    ) -> Result<Vec<Flight>> {
        let range_m = battery_s * self.pattern.speed_m_per_s;
        let part_m = LANE_PART_M.min(LANE_PART_SHARE * range_m);
        let parts: Vec<Lane> = lanes.iter().flat_map(|lane| lane.parts(part_m)).collect();
        let (mut flights, mut left) = (Vec::new(), &parts[..]);
        while !left.is_empty() {
            let lengths_m = left.iter().scan(0.0, |sum_m, part| {
                *sum_m += distance_m(part.from, part.to);
                Some(*sum_m)
            });
            let (mut fitting, mut most) =
                (0, lengths_m.take_while(|length_m| *length_m <= range_m).count());
            while fitting < most {
                let count = (fitting + most).div_ceil(2);
                let stops = self.stops(&left[..count])?;
                let fits = self.time_s(&stops) <= battery_s
                    && without_repeats(&stops).len() <= most_waypoints;
                (fitting, most) = if fits { (count, most) } else { (fitting, count - 1) };
            }
            ensure!(
                fitting > 0,
                "part of the area is too far from the launch point for one battery; give a launch point nearer to it, or more minutes for a battery"
            );
            flights.push(self.flight(&left[..fitting])?);
            left = &left[fitting..];
        }
        Ok(flights)
    }
}
