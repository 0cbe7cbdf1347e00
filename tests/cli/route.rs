//! A plan's route, as pymavlink reads it.

use serde_json::Value;

use crate::flight::{HOME, Spot, degrees};
use crate::needs::peer;
use crate::program::{Folder, number};

/// A waypoint's spot, its height above home, and how long the aircraft stays.
pub type Waypoint = (Spot, f64, f64);

pub fn spot_of(lat: f64, lon: f64) -> Spot {
    let metre = degrees([1.0; 2]);
    [(lat - HOME[0]) / (metre[0] - HOME[0]), (lon - HOME[1]) / (metre[1] - HOME[1])]
}

pub fn distance_m(one: Spot, other: Spot) -> f64 {
    (one[0] - other[0]).hypot(one[1] - other[1])
}

pub struct Route {
    pub waypoints: Vec<Waypoint>,
    pub photo_step_m: f64,
}

impl Route {
    pub fn planned(folder: &Folder, arguments: &str) -> Option<Self> {
        folder.write(
            "a.waypoints",
            folder.run(&format!("plan --format waypoints {arguments}")).exits(0).stdout,
        );
        let items: Vec<Value> =
            serde_json::from_str(&folder.tool(peer("read_plan.py")?, "a.waypoints")).unwrap();
        let commands: Vec<_> = items.iter().map(|item| number(&item["command"])).collect();
        assert_eq!([commands[1], commands[commands.len() - 1]], [22.0, 20.0]);
        let waypoint = |item: &Value| {
            assert_eq!(item["frame"], 3);
            (
                spot_of(number(&item["x"]), number(&item["y"])),
                number(&item["z"]),
                number(&item["param1"]),
            )
        };
        Some(Route {
            waypoints: items[1..]
                .iter()
                .filter(|item| item["command"] == 16)
                .map(waypoint)
                .collect(),
            photo_step_m: number(
                &items.iter().find(|item| item["command"] == 206).unwrap()["param1"],
            ),
        })
    }

    pub fn length_m(&self) -> f64 {
        self.waypoints.windows(2).map(|pair| distance_m(pair[0].0, pair[1].0)).sum()
    }

    /// Gives each photo's spot, heading and height, from a camera that goes by distance.
    pub fn photos(&self) -> Vec<(Spot, f64, f64)> {
        let (mut photos, mut next_m) = (Vec::new(), 0.0);
        for pair in self.waypoints.windows(2) {
            let [(from, from_m, _), (to, to_m, _)] = [pair[0], pair[1]];
            let (length_m, yaw_rad) =
                (distance_m(from, to), (to[1] - from[1]).atan2(to[0] - from[0]));
            while next_m < length_m {
                let share = next_m / length_m;
                photos.push((
                    [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis])),
                    yaw_rad,
                    from_m + share * (to_m - from_m),
                ));
                next_m += self.photo_step_m;
            }
            next_m -= length_m;
        }
        photos
    }
}
