//! Plans the next flight: lanes over what is left of the search areas, as files for the pilot.
//!
//! It reads missions and changes nothing. It has no link, so a plan is never sent to an aircraft.

mod camera;
mod dji;
mod files;
mod following;
mod holes;
mod lanes;
mod mavlink;
mod pattern;
mod relief;
mod route;
mod site;
mod summary;
mod target;
mod wanted;
mod wishes;

use anyhow::{Context, Result, ensure};
use geo::BoundingRect;

use crate::detect::Model;
use crate::geo::{LatLon, RouteApp};
use crate::mission::store::FlightRecord;
pub use camera::{Camera, GivenCamera};
pub use files::PlanFormat;
use following::lanes_following;
use holes::Holes;
use lanes::{Lane, in_flying_order, lanes_across, lanes_over, with_strays_on_the_way};
use pattern::Pattern;
use relief::Relief;
use route::{Flight, Router};
pub use site::{GivenSite, NoLaunch, Site};
pub use target::{Guide, Target};
use wanted::{CloseLooks, Wanted};
pub use wishes::Wishes;

const MAX_LANES: usize = 3000;
const USUAL_BATTERY_MINUTES: f64 = 20.0;

pub struct Request<'a> {
    pub target: Target,
    /// These are the earlier flights, whose ground is left out.
    pub after: &'a [FlightRecord],
    pub camera: Camera,
    pub model: &'a Model,
    pub wishes: Wishes,
    /// It may be written as DJI's KMZ, whatever the aircraft is.
    pub may_be_kmz: bool,
    pub site: Site,
}

pub struct Plan {
    camera: Camera,
    pattern: Pattern,
    site: Site,
    launch: LatLon,
    battery_s: f64,
    wanted: Wanted,
    looks: CloseLooks,
    /// There is one for each battery.
    flights: Vec<Flight>,
}

fn check_lanes(count: usize) -> Result<()> {
    ensure!(
        count <= MAX_LANES,
        "the plan would be over the limit of {MAX_LANES} lanes; plan one segment or a shorter line at a time, with --segment"
    );
    Ok(())
}

impl Request<'_> {
    pub fn plan(self) -> Result<Plan> {
        let Request { ref target, after, camera, model, wishes, may_be_kmz, ref site } = self;
        let pattern = Pattern::new(
            camera,
            model,
            wishes,
            site.terrain().is_some(),
            may_be_kmz || camera.app().is_some(),
        )?;
        let wanted = Wanted::of(&target.areas, after, wishes, pattern.chance)?;
        let plane = wanted.plane;
        let shapes: Vec<_> =
            target.with_holes.iter().map(|area| plane.shape(&area.polygons)).collect();
        let holes = Holes::of(&shapes);
        let mut lanes = holes.lanes_outside(self.lanes(&wanted, pattern)?, &wanted.to_fly, pattern);
        let looks = wanted.close_looks(after, &holes, pattern)?;
        lanes.extend(&looks.lanes);
        ensure!(
            !lanes.is_empty(),
            "nothing is left to fly: the area is searched, and no alert in it is undecided"
        );
        // Someone is likeliest to be near their last known place, so that is searched first.
        let middle = target.guide.as_ref().and_then(|guide| guide.point(plane));
        let start = middle.or(site.launch().map(|place| plane.point(place)));
        let lanes = with_strays_on_the_way(in_flying_order(lanes, start));
        let launch = site.launch().unwrap_or(plane.place(lanes[0].from));
        let relief =
            site.terrain().map(|terrain| Relief::new(terrain, plane, launch)).transpose()?;
        let own_minutes = camera.aircraft.map(|aircraft| aircraft.battery_minutes());
        let battery_s =
            60.0 * wishes.battery_minutes.or(own_minutes).unwrap_or(USUAL_BATTERY_MINUTES);
        let most_waypoints = camera.app().unwrap_or(RouteApp::Pilot).most_waypoints();
        let flights = Router::new(plane, launch, pattern, relief, &holes).flights(
            &lanes,
            battery_s,
            most_waypoints,
        )?;
        Ok(Plan { camera, pattern, site: self.site, launch, battery_s, wanted, looks, flights })
    }

    fn lanes(&self, wanted: &Wanted, pattern: Pattern) -> Result<Vec<Lane>> {
        let (to_fly, spacing_m) = (&wanted.to_fly, pattern.spacing_m);
        let span_m =
            to_fly.bounding_rect().map_or(0.0, |bounds| bounds.width().min(bounds.height()));
        check_lanes(to_fly.0.len().saturating_add((span_m / spacing_m) as usize))?;
        if let Some(guide) = self.target.guide.as_ref().filter(|_| !self.wishes.is_second_look()) {
            check_lanes((2.0 * guide.within_m / spacing_m) as usize)?;
            let lanes = lanes_following(guide, wanted, pattern);
            return check_lanes(lanes.len()).map(|()| lanes);
        }
        let lanes: Vec<Lane> = if self.wishes.is_crosswise {
            let earlier = wanted.flown_direction(self.after)?;
            to_fly.iter().flat_map(|piece| lanes_across(piece, earlier, spacing_m)).collect()
        } else {
            to_fly.iter().flat_map(|piece| lanes_over(piece, spacing_m)).collect()
        };
        // A camera that looks ahead must start before the ground that it is to see.
        Ok(lanes.into_iter().map(|lane| lane.lengthened(pattern.ahead_m)).collect())
    }
}

impl Plan {
    /// Gives the flight of that number, which counts from 1, or else all of them.
    fn chosen(&self, number: Option<usize>) -> Result<&[Flight]> {
        let Some(number) = number else { return Ok(&self.flights) };
        let flight = number.checked_sub(1).and_then(|index| self.flights.get(index..=index));
        flight.with_context(|| {
            format!("the plan has no flight {number}; give one from 1 to {}", self.flights.len())
        })
    }

    pub fn flight_count(&self) -> usize {
        self.flights.len()
    }

    pub fn is_flyable(&self) -> bool {
        !matches!(self.site, Site::Unknown { .. })
    }
}
