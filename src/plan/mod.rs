//! Plans the next flight: lanes over what is left of the search areas, as files for the pilot.
//!
//! It reads missions and changes nothing. It has no link, so a plan is never sent to an aircraft.

mod files;
mod holes;
mod lanes;
mod pattern;
mod relief;
mod route;
mod site;
mod summary;
mod wanted;

use anyhow::{Context, Result, ensure};
use geo::BoundingRect;

use crate::geo::{LatLon, SearchArea};
use crate::mission::store::FlightRecord;
pub use files::PlanFormat;
use holes::Holes;
use lanes::{in_flying_order, lanes_over};
pub use pattern::{Camera, Limits, Pattern};
use relief::Relief;
use route::{Flight, Router};
pub use site::{GivenSite, NoLaunch, Site};
use wanted::{CloseLooks, Wanted};

const MAX_LANES: f64 = 3000.0;

pub struct Request<'a> {
    pub areas: &'a [SearchArea],
    /// These are the earlier missions, whose ground is left out.
    pub after: &'a [FlightRecord],
    /// Ground whose probability of detection, with its cover factor, is no higher is flown again.
    pub least_pod: f64,
    pub pattern: Pattern,
    pub battery_s: f64,
    pub site: Site,
}

pub struct Plan {
    pattern: Pattern,
    site: Site,
    launch: LatLon,
    battery_s: f64,
    wanted: Wanted,
    looks: CloseLooks,
    /// There is one for each battery.
    flights: Vec<Flight>,
}

impl Request<'_> {
    /// Coverage that does not say how well it was seen counts as a little more than this.
    pub const USUAL_LEAST_POD: f64 = 0.45;
    pub const USUAL_BATTERY_S: f64 = 1200.0;

    pub fn plan(self) -> Result<Plan> {
        let Request { areas, after, least_pod, pattern, battery_s, site } = self;
        let wanted = Wanted::of(areas, after, least_pod, pattern.chance)?;
        let (plane, to_fly) = (wanted.plane, &wanted.to_fly);
        let span_m =
            to_fly.bounding_rect().map_or(0.0, |bounds| bounds.width().min(bounds.height()));
        ensure!(
            to_fly.0.len() as f64 + span_m / pattern.spacing_m <= MAX_LANES,
            "the plan would be over the limit of {MAX_LANES} lanes; plan one segment at a time, with --segment"
        );
        let shapes: Vec<_> = areas.iter().map(|area| plane.shape(&area.polygons)).collect();
        let holes = Holes::of(&shapes, &wanted.area);
        let lanes = to_fly.iter().flat_map(|piece| lanes_over(piece, pattern.spacing_m)).collect();
        let mut lanes = holes.lanes_outside(lanes, to_fly, pattern);
        let looks = wanted.close_looks(after, &holes, pattern)?;
        lanes.extend(&looks.lanes);
        ensure!(
            !lanes.is_empty(),
            "nothing is left to fly: the area is searched, and no alert in it is undecided"
        );
        let lanes = in_flying_order(lanes, site.launch().map(|place| plane.point(place)));
        let launch = site.launch().unwrap_or(plane.place(lanes[0].from));
        let relief =
            site.terrain().map(|terrain| Relief::new(terrain, plane, launch)).transpose()?;
        let flights =
            Router::new(plane, launch, pattern, relief, &holes).flights(&lanes, battery_s)?;
        Ok(Plan { pattern, site, launch, battery_s, wanted, looks, flights })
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
