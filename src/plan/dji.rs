//! A flight as DJI's KMZ: in WPML for DJI Pilot 2, or in the form in which DJI Fly saves its own routes.

use std::io::{Cursor, Write};

use anyhow::{Context, Result, anyhow};
use minijinja::{Environment, context};
use zip::write::SimpleFileOptions;

use super::Plan;
use super::route::{Flight, Waypoint};
use crate::geo::{Aircraft, RouteApp};

impl RouteApp {
    pub(super) fn most_waypoints(self) -> usize {
        match self {
            RouteApp::Pilot => 65_535,
            RouteApp::Fly => 200,
        }
    }

    pub(super) fn how_to_load(self) -> &'static str {
        match self {
            RouteApp::Pilot => {
                "To load the KMZ, put it on the controller's card, and in DJI Pilot 2 choose Flight Route and Import Route."
            }
            RouteApp::Fly => {
                "DJI Fly has no import. Save any waypoint route in it, close it, and connect the controller by USB. \
                In Android/data/dji.go.v5/files/waypoint, put the KMZ in place of the newest folder's own, under that file's name. \
                Open the route and fly it without editing it, with the camera set to 4K video on its wide lens."
            }
        }
    }
}

impl Plan {
    pub(super) fn kmz(&self, flight: &Flight) -> Result<Vec<u8>> {
        let pattern = self.pattern;
        let stand_in = || Aircraft::named(if pattern.is_thermal { "Mavic 3T" } else { "Mavic 3E" });
        let aircraft =
            self.camera.aircraft.map_or_else(stand_in, Ok).map_err(|error| anyhow!(error))?;
        let app = aircraft.app.with_context(|| {
            format!("the app of a {} takes no route as a KMZ; write the drawing with --format geojson, and fly its lanes by hand", aircraft.name)
        })?;
        let point = |waypoint: &Waypoint| {
            context! { at => format!("{:.7},{:.7}", waypoint.place.lon, waypoint.place.lat), height_m => waypoint.above_launch_m, hold_s => waypoint.hold_s }
        };
        let points: Vec<_> = flight.waypoints.iter().map(point).collect();
        let return_m = flight
            .waypoints
            .iter()
            .map(|waypoint| waypoint.above_launch_m)
            .fold(flight.return_height_m, f64::max);
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, is_template) in [("wpmz/template.kml", true), ("wpmz/waylines.wpml", false)] {
            let values = context! {
                is_template, return_m, points => points.clone(), is_fly => app == RouteApp::Fly,
                drone_id => aircraft.drone_id, variant_id => aircraft.variant_id,
                payload_id => aircraft.payload_id, lenses => aircraft.lenses.clone(),
                take_off_m => self.take_off_m(flight), pitch_deg => pattern.pitch_deg,
                height_m => pattern.height_m, speed => pattern.speed_m_per_s, photo_step_m => pattern.photo_step_m,
            };
            zip.start_file(name, SimpleFileOptions::default())?;
            zip.write_all(
                Environment::new()
                    .render_named_str("plan.xml", include_str!("plan.wpml"), values)?
                    .as_bytes(),
            )?;
        }
        Ok(zip.finish()?.into_inner())
    }
}
