//! A flight as MAVLink's mission items, in the files of QGroundControl and Mission Planner.

use serde_json::{Value, json};

use super::Plan;
use super::route::{Flight, Waypoint};
use crate::geo::LatLon;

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
/// A shorter leg goes straight up or down.
const LEAST_LEG_M: f64 = 0.5;

/// A command with its seven parameters. `None` leaves the yaw to the autopilot.
type Item = (u16, [Option<f64>; 7]);

/// PX4 refuses a command that has no place, unless it has no frame either.
fn has_place(command: u16) -> bool {
    matches!(command, WAYPOINT | TAKE_OFF)
}

impl Plan {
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
        let photos = order(PHOTO_EVERY, [self.pattern.photo_step_m, 0.0, 1.0]);
        let start = [
            take_off,
            // The speed is over the ground, and leaves the throttle as it is.
            order(CHANGE_SPEED, [1.0, self.pattern.speed_m_per_s, -1.0]),
            // ArduPilot and PX4 both take this command, which is what their stations' surveys send.
            (
                POINT_GIMBAL,
                [self.pattern.pitch_deg, 0.0, 0.0, 0.0, 0.0, 0.0, GIMBAL_BY_MAVLINK].map(Some),
            ),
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

    pub(super) fn waypoints(&self, flight: &Flight) -> String {
        let home =
            (WAYPOINT, [0.0, 0.0, 0.0, 0.0, self.launch.lat, self.launch.lon, 0.0].map(Some));
        // This format has no way to leave the yaw open, and PX4 takes a 0 for north. So each waypoint
        // gets the heading of the leg to it, which keeps the picture's width across the track.
        let (mut from, mut heading_deg) = (self.launch, 0.0);
        let line = |(index, (command, mut parameters)): (usize, Item)| {
            if let [.., yaw @ None, Some(lat), Some(lon), _] = &mut parameters {
                let to = LatLon { lat: *lat, lon: *lon };
                let leg_m = std::mem::replace(&mut from, to).offset_to(to);
                if leg_m.length() > LEAST_LEG_M {
                    heading_deg = leg_m.to_angle().to_degrees().round().rem_euclid(360.0);
                }
                *yaw = Some(heading_deg);
            }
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

    pub(super) fn qgc(&self, flight: &Flight) -> Value {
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
}
