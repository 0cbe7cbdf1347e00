//! A plan as the file of each ground station.

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Plan;
use super::route::{Flight, Waypoint};

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PlanFormat {
    /// For QGroundControl
    Qgc,
    /// For Mission Planner
    Waypoints,
    /// For DJI Pilot 2, or DJI Fly if the aircraft has that
    Kmz,
    /// For CalTopo and GIS programs
    Geojson,
}

impl PlanFormat {
    pub fn extension(self) -> &'static str {
        match self {
            PlanFormat::Qgc => "plan",
            PlanFormat::Waypoints => "waypoints",
            PlanFormat::Kmz => "kmz",
            PlanFormat::Geojson => "geojson",
        }
    }
}

impl Plan {
    /// `flight` counts from 1. Without it, a drawing has every flight.
    pub fn file(&self, format: PlanFormat, flight: Option<usize>) -> Result<Vec<u8>> {
        Ok(match format {
            PlanFormat::Qgc => serde_json::to_vec_pretty(&self.qgc(self.flyable(flight)?))?,
            PlanFormat::Waypoints => self.waypoints(self.flyable(flight)?).into(),
            PlanFormat::Kmz => self.kmz(self.flyable(flight)?)?,
            PlanFormat::Geojson => format!("{}\n", self.geojson(flight)?).into(),
        })
    }

    /// Lists those that its aircraft can fly, and the drawing.
    pub fn useful_formats(&self) -> &'static [PlanFormat] {
        use PlanFormat::{Geojson, Kmz, Qgc, Waypoints};
        match self.camera.aircraft.map(|aircraft| aircraft.app) {
            None if self.is_flyable() => &[Qgc, Waypoints, Kmz, Geojson],
            Some(Some(_)) if self.is_flyable() => &[Kmz, Geojson],
            _ => &[Geojson],
        }
    }

    fn flyable(&self, flight: Option<usize>) -> Result<&Flight> {
        ensure!(
            self.is_flyable(),
            "with no terrain the route could run into a hill; give --terrain FILE and --launch LAT,LON, or --level-ground if the whole area is level with the launch point"
        );
        match self.chosen(flight)? {
            [only] => Ok(only),
            all => bail!(
                "the route is too long for one flight of {:.0} min; write each flight's own file, with --flight 1 to {}",
                self.battery_s / 60.0,
                all.len()
            ),
        }
    }

    /// Over terrain the first waypoint is above the launch point, and may be high up beside a cliff.
    pub(super) fn take_off_m(&self, flight: &Flight) -> f64 {
        flight.waypoints[0].above_launch_m.max(self.pattern.height_m)
    }

    fn geojson(&self, only: Option<usize>) -> Result<Value> {
        let feature = |(number, flight): (usize, &Flight)| {
            let corner =
                |waypoint: &Waypoint| [waypoint.place.lon_near(self.launch), waypoint.place.lat];
            let corners: Vec<_> = flight.waypoints.iter().map(corner).collect();
            let mut properties = json!({
                "title": format!("Flight {number}"), "flight": number, "stroke": "#0040E0",
                "length_m": flight.length_m.round(), "time_s": flight.time_s.round(),
                "height_m": self.pattern.height_m, "speed_m_per_s": self.pattern.speed_m_per_s,
            });
            if self.is_flyable() {
                properties["above_launch_m"] =
                    flight.waypoints.iter().map(|waypoint| waypoint.above_launch_m).collect();
                properties["return_height_m"] = json!(flight.return_height_m);
            }
            json!({ "type": "Feature", "geometry": { "type": "LineString", "coordinates": corners }, "properties": properties })
        };
        let features: Vec<_> = (only.unwrap_or(1)..).zip(self.chosen(only)?).map(feature).collect();
        Ok(
            json!({ "type": "FeatureCollection", "summary": self.summary(only)?, "is_flyable": self.is_flyable(), "features": features }),
        )
    }
}
