//! A plan as the file of each ground station.

use std::io::{Cursor, Write};

use anyhow::Result;
use minijinja::{Environment, context};
use serde::Deserialize;
use serde_json::{Value, json};
use zip::write::SimpleFileOptions;

use super::Plan;
use super::route::{Flight, Waypoint};

/// These are MAVLink's numbers for its commands and for its frames of height.
const WAYPOINT: u16 = 16;
const RETURN_TO_LAUNCH: u16 = 20;
const TAKE_OFF: u16 = 22;
const CHANGE_SPEED: u16 = 178;
const PHOTO_EVERY: u16 = 206;
const ABOVE_SEA: u8 = 0;
const NO_FRAME: u8 = 2;
const ABOVE_HOME: u8 = 3;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum PlanFormat {
    /// For QGroundControl
    Qgc,
    /// For Mission Planner
    Waypoints,
    /// For DJI Pilot 2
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

/// A command with its seven parameters. `None` leaves the yaw to the autopilot.
type Item = (u16, [Option<f64>; 7]);

impl Plan {
    /// `flight` counts from 1. Without it, the file has the whole route.
    pub fn file(&self, format: PlanFormat, flight: Option<usize>) -> Result<Vec<u8>> {
        let chosen = flight.map(|number| {
            let own = number.checked_sub(1).and_then(|index| self.flights.get(index));
            own.ok_or_else(|| {
                anyhow::anyhow!(
                    "the plan has no flight {number}; give one from 1 to {}",
                    self.flights.len()
                )
            })
        });
        let chosen = chosen.transpose()?;
        let own = chosen.unwrap_or(&self.whole);
        Ok(match format {
            PlanFormat::Qgc => serde_json::to_vec_pretty(&self.qgc(own))?,
            PlanFormat::Waypoints => self.waypoints(own).into(),
            PlanFormat::Kmz => self.kmz(own)?,
            PlanFormat::Geojson => format!("{}\n", self.geojson(flight)).into(),
        })
    }

    fn items(&self, flight: &Flight) -> Vec<Item> {
        let at = |command, Waypoint { place, above_launch_m, hold_s }| {
            (
                command,
                [
                    Some(hold_s),
                    Some(0.0),
                    Some(0.0),
                    None,
                    Some(place.lat),
                    Some(place.lon),
                    Some(above_launch_m),
                ],
            )
        };
        let order = |command, [first, second, third]: [f64; 3]| {
            (command, [first, second, third, 0.0, 0.0, 0.0, 0.0].map(Some))
        };
        let take_off = at(
            TAKE_OFF,
            Waypoint { place: self.launch, above_launch_m: self.pattern.height_m, hold_s: 0.0 },
        );
        // The speed is over the ground, and leaves the throttle as it is.
        let start = [
            take_off,
            order(CHANGE_SPEED, [1.0, self.pattern.speed_m_per_s, -1.0]),
            order(PHOTO_EVERY, [self.pattern.photo_step_m(), 0.0, 1.0]),
        ];
        // A camera that goes by distance would take nothing while the aircraft holds still.
        let waypoint = |&own: &Waypoint| {
            [at(WAYPOINT, own)].into_iter().chain((own.hold_s > 0.0).then_some(start[2]))
        };
        let route = flight.waypoints.iter().flat_map(waypoint);
        start
            .into_iter()
            .chain(route)
            .chain([order(PHOTO_EVERY, [0.0; 3]), order(RETURN_TO_LAUNCH, [0.0; 3])])
            .collect()
    }

    fn waypoints(&self, flight: &Flight) -> String {
        let home =
            (WAYPOINT, [0.0, 0.0, 0.0, 0.0, self.launch.lat, self.launch.lon, 0.0].map(Some));
        let line = |(index, (command, parameters)): (usize, Item)| {
            let (is_home, numbers) =
                (index == 0, parameters.map(|own| own.unwrap_or(0.0).to_string()).join("\t"));
            format!(
                "{index}\t{}\t{}\t{command}\t{numbers}\t1\n",
                u8::from(is_home),
                if is_home { ABOVE_SEA } else { ABOVE_HOME }
            )
        };
        "QGC WPL 110\n".to_owned()
            + &[home]
                .into_iter()
                .chain(self.items(flight))
                .enumerate()
                .map(line)
                .collect::<String>()
    }

    fn qgc(&self, flight: &Flight) -> Value {
        let item = |(number, (command, parameters)): (u32, Item)| {
            let mut item = json!({ "type": "SimpleItem", "autoContinue": true, "command": command, "doJumpId": number, "frame": NO_FRAME, "params": parameters });
            if matches!(command, WAYPOINT | TAKE_OFF) {
                (item["frame"], item["Altitude"]) = (json!(ABOVE_HOME), json!(parameters[6]));
                (item["AltitudeMode"], item["AMSLAltAboveTerrain"]) = (json!(1), Value::Null);
            }
            item
        };
        let speed = self.pattern.speed_m_per_s;
        json!({
            "fileType": "Plan",
            "version": 1,
            "groundStation": "sarspot",
            "geoFence": { "version": 2, "circles": [], "polygons": [] },
            "rallyPoints": { "version": 2, "points": [] },
            // It is for a multicopter with any autopilot, and its heights are relative.
            "mission": {
                "version": 2, "firmwareType": 0, "vehicleType": 2, "globalPlanAltitudeMode": 1,
                "cruiseSpeed": speed, "hoverSpeed": speed,
                "plannedHomePosition": [self.launch.lat, self.launch.lon, 0],
                "items": (1..).zip(self.items(flight)).map(item).collect::<Vec<_>>(),
            },
        })
    }

    fn kmz(&self, flight: &Flight) -> Result<Vec<u8>> {
        let point = |own: &Waypoint| {
            context! { at => format!("{:.7},{:.7}", own.place.lon, own.place.lat), height_m => own.above_launch_m, hold_s => own.hold_s }
        };
        let points: Vec<_> = flight.waypoints.iter().map(point).collect();
        let highest_m = flight
            .waypoints
            .iter()
            .map(|own| own.above_launch_m)
            .fold(self.pattern.height_m, f64::max);
        let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
        for (name, is_template) in [("wpmz/template.kml", true), ("wpmz/waylines.wpml", false)] {
            let values = context! {
                is_template, highest_m, points => points.clone(),
                height_m => self.pattern.height_m, speed => self.pattern.speed_m_per_s, photo_step_m => self.pattern.photo_step_m(),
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

    fn geojson(&self, only: Option<usize>) -> Value {
        let feature = |(number, flight): (usize, &Flight)| {
            let corner = |own: &Waypoint| [own.place.lon_near(self.launch), own.place.lat];
            let mut corners: Vec<_> = flight.waypoints.iter().map(corner).collect();
            // A line needs two corners, and a single close look has one.
            corners.resize(corners.len().max(2), corners[0]);
            let properties = json!({
                "title": format!("Flight {number}"), "flight": number, "stroke": "#0040E0",
                "length_m": flight.length_m.round(), "time_s": flight.time_s.round(),
                "height_m": self.pattern.height_m, "speed_m_per_s": self.pattern.speed_m_per_s,
                "above_launch_m": flight.waypoints.iter().map(|own| own.above_launch_m).collect::<Vec<_>>(),
            });
            json!({ "type": "Feature", "geometry": { "type": "LineString", "coordinates": corners }, "properties": properties })
        };
        let flights =
            (1..).zip(&self.flights).filter(|(number, _)| only.is_none_or(|own| own == *number));
        json!({ "type": "FeatureCollection", "summary": self.summary, "features": flights.map(feature).collect::<Vec<_>>() })
    }
}
