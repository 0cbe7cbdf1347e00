//! Plans the next flight: lanes over what is left of the search areas, as files for the pilot.
//!
//! It reads missions and changes nothing. It has no link, so a plan is never sent to an aircraft.

mod files;
mod lanes;
mod pattern;
mod route;

use anyhow::{Result, ensure};
use geo::{Area, BooleanOps, Distance, Euclidean, MultiPolygon, Point};

use crate::geo::{LatLon, Plane, Terrain};
use crate::mission::export::{GivenAreas, SearchedGround, ranked_alerts};
use crate::mission::store::{Mission, Verdict};
use crate::pipeline::union;
pub use files::PlanFormat;
use lanes::{Lane, in_flying_order, lanes_over};
pub use pattern::{Camera, Limits, Pattern};
use route::{Flight, Router};

/// Smaller gaps are within the error of the footprints themselves.
const LEAST_GAP_M2: f64 = 10.0;
/// A vaguer pin cannot be looked at from close by.
const MOST_CLOSE_LOOK_RADIUS_M: f64 = 60.0;
const MAX_LANES: f64 = 3000.0;

pub struct Request<'a> {
    pub areas: &'a GivenAreas,
    /// These are the earlier missions, whose ground is left out.
    pub after: &'a [Mission],
    /// Ground whose probability of detection is no higher is flown again.
    pub least_pod: f64,
    pub pattern: Pattern,
    pub battery_s: f64,
    pub launch: Option<LatLon>,
    pub terrain: Option<&'a Terrain>,
}

pub struct Plan {
    pub pattern: Pattern,
    pub launch: LatLon,
    /// This is the route without any landing.
    pub whole: Flight,
    /// This is the same route, with one flight for each battery.
    pub flights: Vec<Flight>,
    /// These tell the pilot what the plan does, one line each.
    pub summary: Vec<String>,
}

impl Request<'_> {
    /// Coverage that does not say how well it was seen counts as a little more than this.
    pub const USUAL_LEAST_POD: f64 = 0.45;
    pub const USUAL_BATTERY_S: f64 = 1200.0;

    pub fn plan(self) -> Result<Plan> {
        let (ground, pattern) = (SearchedGround::of(self.after, self.areas)?, self.pattern);
        ensure!(ground.has_areas, "there is no area to plan for; give --area FILE");
        // The missions' own map may be centred far from the area, and would then distort it.
        let plane = Plane { origin: ground.areas[0].polygons[0][0][0] };
        let on_plane = |shape: &MultiPolygon| plane.shape(&ground.map.plane.polygons(shape));
        let area =
            union(&ground.areas.iter().map(|own| plane.shape(&own.polygons)).collect::<Vec<_>>());
        let poor = ground.map.chances.between(0.0, self.least_pod.min(0.9 * pattern.chance));
        let mut wanted = area.difference(&on_plane(&ground.map.searched.difference(&poor)));
        wanted.0.retain(|piece| piece.unsigned_area() >= LEAST_GAP_M2);
        let span_m = geo::BoundingRect::bounding_rect(&wanted)
            .map_or(0.0, |own| own.width().min(own.height()));
        ensure!(
            wanted.0.len() as f64 + span_m / pattern.spacing_m <= MAX_LANES,
            "the plan would be over the limit of {MAX_LANES} lanes; plan one segment at a time, with --segment"
        );

        let mut lanes: Vec<Lane> =
            wanted.iter().flat_map(|piece| lanes_over(piece, pattern.spacing_m)).collect();
        let undecided =
            ranked_alerts(self.after)?.into_iter().filter(|own| own.verdict == Verdict::Unreviewed);
        let (mut looks, mut unplaced) = (0, 0);
        for alert in undecided {
            match alert
                .place()
                .zip(alert.radius_m)
                .filter(|(_, radius_m)| *radius_m <= MOST_CLOSE_LOOK_RADIUS_M)
            {
                Some((place, radius_m))
                    if Euclidean.distance(&Point(plane.point(place)), &area)
                        <= radius_m + pattern.width_m =>
                {
                    lanes.push(Lane::close_look(
                        plane.point(place),
                        pattern.close_height_m(radius_m),
                    ));
                    looks += 1;
                }
                Some(_) => {}
                None => unplaced += 1,
            }
        }
        ensure!(
            !lanes.is_empty(),
            "nothing is left to fly: the area is searched, and no alert in it is undecided"
        );
        let lanes = in_flying_order(lanes, self.launch.map(|own| plane.point(own)));
        ensure!(
            self.terrain.is_none() || self.launch.is_some(),
            "heights over terrain are counted from the launch point; give --launch LAT,LON"
        );
        let launch = self.launch.unwrap_or(plane.place(lanes[0].from));
        let router = Router { plane, launch, pattern, terrain: self.terrain };
        let (whole, flights) = (router.flight(&lanes)?, router.flights(&lanes, self.battery_s)?);

        let before = |shape: &MultiPolygon| {
            ground.map.chances.mean_over(&ground.map.plane.shape(&plane.polygons(shape)))
        };
        let gain = (pattern.chance - before(&wanted)).max(0.0) * wanted.unsigned_area()
            / area.unsigned_area();
        let (length_m, time_s) = flights.iter().fold((0.0, 0.0), |(length_m, time_s), own| {
            (length_m + own.length_m, time_s + own.time_s)
        });
        let mut summary = vec![
            format!(
                "It covers {:.2} of {:.2} ha. Close looks at undecided alerts: {looks}.",
                wanted.unsigned_area() / 1e4,
                area.unsigned_area() / 1e4
            ),
            pattern.in_words(),
            format!(
                "Length {:.2} km, time {:.0} min. Flights of at most {:.0} min: {}.",
                length_m / 1e3,
                (time_s / 60.0).ceil(),
                self.battery_s / 60.0,
                flights.len()
            ),
            format!(
                "Expected probability of detection: {:.0}% for a person in the open, in clear pictures.",
                100.0 * (before(&area) + gain)
            ),
        ];
        summary.extend((unplaced > 0).then(|| {
            format!("Undecided alerts whose position is too vague for a close look: {unplaced}.")
        }));
        summary.extend(
            self.launch
                .is_none()
                .then(|| "The launch point is taken to be at the first waypoint.".to_owned()),
        );
        summary.extend(self.terrain.is_none().then(|| {
            "Heights are above the launch point, as if the ground were level.".to_owned()
        }));
        summary
            .push("Check the route for obstacles, airspace and wind before you fly it.".to_owned());
        Ok(Plan { pattern, launch, whole, flights, summary })
    }
}
