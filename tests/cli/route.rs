//! A plan's route, as pymavlink reads it.

use geo::{Area, BooleanOps, MultiPolygon, Polygon, unary_union};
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
    pub pitch_deg: f64,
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
        let first_number = |command: u32| {
            number(&items.iter().find(|item| item["command"] == command).unwrap()["param1"])
        };
        // PX4 faces as each waypoint says while it flies there.
        for leg in
            items[1..].iter().filter(|item| item["command"] == 16).collect::<Vec<_>>().windows(2)
        {
            let [from, to] =
                [0, 1].map(|end| spot_of(number(&leg[end]["x"]), number(&leg[end]["y"])));
            let off_rad =
                (to[1] - from[1]).atan2(to[0] - from[0]) - number(&leg[1]["param4"]).to_radians();
            assert!(distance_m(from, to) < 5.0 || off_rad.cos() > 0.99, "{leg:?}");
        }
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
            photo_step_m: first_number(206),
            pitch_deg: first_number(205),
        })
    }

    /// Gives the share of `ground` that its photos show at 1.2 to 4 cm a pixel.
    pub fn share_seen(&self, ground: &MultiPolygon, fov_deg: f64, size_px: [f64; 2]) -> f64 {
        let focal_px = size_px[0] / 2.0 / (fov_deg / 2.0).to_radians().tan();
        let (sin, cos) = (90.0 + self.pitch_deg).to_radians().sin_cos();
        let footprint = |([north, east], yaw_rad, height_m): (Spot, f64, f64)| {
            assert!((0.012..=0.04).contains(&(height_m / cos / focal_px)), "{height_m} m");
            let top_px = (size_px[1] / 2.0).min((focal_px * cos - height_m / 0.04) / sin);
            let [side_px, bottom_px] = [size_px[0] / 2.0, -size_px[1] / 2.0];
            let corners = [
                [-side_px, bottom_px],
                [side_px, bottom_px],
                [side_px, top_px],
                [-side_px, top_px],
            ];
            let on_ground = |[right_px, up_px]: [f64; 2]| {
                let m_per_px = height_m / (focal_px * cos - up_px * sin);
                let [ahead, right] =
                    [focal_px * sin + up_px * cos, right_px].map(|px| px * m_per_px);
                let (across, along) = yaw_rad.sin_cos();
                [north + ahead * along - right * across, east + ahead * across + right * along]
            };
            Polygon::new(corners.map(on_ground).to_vec().into(), Vec::new())
        };
        let seen = unary_union(&self.photos().into_iter().map(footprint).collect::<Vec<_>>());
        seen.intersection(ground).unsigned_area() / ground.unsigned_area()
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
