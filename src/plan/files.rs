//! A plan as the file of each ground station.

use std::io::{Cursor, Write};

use anyhow::{Result, bail, ensure};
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
const POINT_GIMBAL: u16 = 205;
const PHOTO_EVERY: u16 = 206;
const ABOVE_SEA: u8 = 0;
const NO_FRAME: u8 = 2;
const ABOVE_HOME: u8 = 3;
/// In this mode a gimbal takes the angles that it is sent.
const GIMBAL_BY_MAVLINK: f64 = 2.0;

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

/// PX4 refuses a command that has no place, unless it has no frame either.
fn has_place(command: u16) -> bool {
    matches!(command, WAYPOINT | TAKE_OFF)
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

    fn flyable(&self, flight: Option<usize>) -> Result<&Flight> {
        ensure!(
            self.is_flyable(),
            "with no terrain the route could run into a hill; give --terrain FILE and --launch LAT,LON, or --level-ground if the whole area is level with the launch point"
        );
        match self.chosen(flight)? {
            [only] => Ok(only),
            all => bail!(
                "the route is too long for one battery of {:.0} min; write each flight's own file, with --flight 1 to {}",
                self.battery_s / 60.0,
                all.len()
            ),
        }
    }

    /// Over terrain the first waypoint is above the launch point, and may be high up beside a cliff.
    fn take_off_m(&self, flight: &Flight) -> f64 {
        flight.waypoints[0].above_launch_m.max(self.pattern.height_m)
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
            Waypoint { place: self.launch, above_launch_m: self.take_off_m(flight), hold_s: 0.0 },
        );
        let photos = order(PHOTO_EVERY, [self.pattern.photo_step_m(), 0.0, 1.0]);
        let start = [
            take_off,
            // The speed is over the ground, and leaves the throttle as it is.
            order(CHANGE_SPEED, [1.0, self.pattern.speed_m_per_s, -1.0]),
            // ArduPilot and PX4 both take this command, which is what their stations' surveys send.
            (POINT_GIMBAL, [-90.0, 0.0, 0.0, 0.0, 0.0, 0.0, GIMBAL_BY_MAVLINK].map(Some)),
            photos,
        ];
        // A camera that goes by distance would take nothing while the aircraft holds still.
        let waypoint = |&stop: &Waypoint| {
            [at(WAYPOINT, stop)].into_iter().chain((stop.hold_s > 0.0).then_some(photos))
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
            let (is_home, numbers) = (
                index == 0,
                parameters.map(|parameter| parameter.unwrap_or(0.0).to_string()).join("\t"),
            );
            let frame = match (is_home, has_place(command)) {
                (true, _) => ABOVE_SEA,
                (false, true) => ABOVE_HOME,
                (false, false) => NO_FRAME,
            };
            format!("{index}\t{}\t{frame}\t{command}\t{numbers}\t1\n", u8::from(is_home))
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
            if has_place(command) {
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
                is_template, return_m, points => points.clone(),
                take_off_m => self.take_off_m(flight), is_thermal => self.pattern.is_thermal,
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

    fn geojson(&self, only: Option<usize>) -> Result<Value> {
        let feature = |(number, flight): (usize, &Flight)| {
            let corner =
                |waypoint: &Waypoint| [waypoint.place.lon_near(self.launch), waypoint.place.lat];
            let mut corners: Vec<_> = flight.waypoints.iter().map(corner).collect();
            // A line needs two corners, and a single close look has one.
            corners.resize(corners.len().max(2), corners[0]);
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
