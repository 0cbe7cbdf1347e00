//! No plan, and no failsafe on the way, flies into a hill.

use std::f64::consts::TAU;

use serde_json::Value;

use crate::areas::{geojson, rectangle, write_terrain};
use crate::background::Background;
use crate::flight::{HEIGHT_M, Record, Spot, World, degrees};
use crate::program::{Folder, number};
use crate::route::{distance_m, spot_of};
use crate::scene;

const CAMERA: &str = "--fov 72 --size 4000x3000";
const CLEAR_M: f64 = 20.0;
const TILE_SAMPLES: usize = 3601;
/// The hills fill this many samples on each side of home, which is over 1.2 km.
const HILL_SAMPLES: usize = 60;

/// An SRTM tile with steep hills round home, and sheer cliffs among them.
struct Hills(Vec<i16>);

impl Hills {
    fn new(rng: &mut fastrand::Rng) -> Self {
        let mut wave = |length_m: f64| {
            let (turn_rad, phase_rad) = (TAU * rng.f64(), TAU * rng.f64());
            move |[north, east]: Spot| {
                (TAU * (north * turn_rad.cos() + east * turn_rad.sin()) / length_m + phase_rad)
                    .sin()
            }
        };
        let waves = [1500.0, 700.0, 300.0, 130.0, 900.0].map(&mut wave);
        let mut samples = vec![1000; TILE_SAMPLES * TILE_SAMPLES];
        for row in 1620 - HILL_SAMPLES..1620 + HILL_SAMPLES {
            for column in 3528 - HILL_SAMPLES..3528 + HILL_SAMPLES {
                let spot = spot_of(47.0 - row as f64 / 3600.0, 7.0 + column as f64 / 3600.0);
                let [a, b, c, d, cliff] = waves.map(|wave| wave(spot));
                let rise_m = 120.0 * a + 50.0 * b + 20.0 * c + 6.0 * d + 30.0 * cliff.signum();
                samples[row * TILE_SAMPLES + column] += rise_m as i16;
            }
        }
        Hills(samples)
    }

    fn elevation_m(&self, spot: Spot) -> f64 {
        let [lat, lon] = degrees(spot);
        let (y, x) = ((47.0 - lat) * 3600.0, (lon - 7.0) * 3600.0);
        let row = |y: usize| {
            let [left, right] =
                [0, 1].map(|right| f64::from(self.0[y * TILE_SAMPLES + x as usize + right]));
            left + (right - left) * x.fract()
        };
        row(y as usize) * (1.0 - y.fract()) + row(y as usize + 1) * y.fract()
    }

    /// Gives the least distance from a straight leg to the ground, in any direction, or a little over `CLEAR_M`.
    fn nearest_m(&self, (from, from_m): (Spot, f64), (to, to_m): (Spot, f64)) -> f64 {
        let steps = (distance_m(from, to) / 3.0).ceil().max(1.0);
        let mut nearest_m = CLEAR_M + 5.0;
        for share in (0..=steps as u32).map(|step| f64::from(step) / steps) {
            let spot = [0, 1].map(|axis| from[axis] + share * (to[axis] - from[axis]));
            let altitude_m = from_m + share * (to_m - from_m);
            // No slope here is steep enough to reach up from further below.
            if altitude_m - self.elevation_m(spot) > 130.0 {
                continue;
            }
            let offsets_m = || (-6..=6).map(|step| 3.5 * f64::from(step));
            for [north, east] in
                offsets_m().flat_map(|north| offsets_m().map(move |east| [north, east]))
            {
                let over_m = altitude_m - self.elevation_m([spot[0] + north, spot[1] + east]);
                nearest_m = nearest_m.min(north.hypot(east).hypot(over_m.max(0.0)));
            }
        }
        nearest_m
    }
}

/// Gives each waypoint's spot and its height above the launch point.
fn waypoints(flight: &Value) -> Vec<(Spot, f64)> {
    let places = flight["geometry"]["coordinates"].as_array().unwrap().iter();
    let heights = flight["properties"]["above_launch_m"].as_array().unwrap();
    places
        .zip(heights)
        .map(|(corner, up)| (spot_of(number(&corner[1]), number(&corner[0])), number(up)))
        .collect()
}

fn figure_after(words: &str, text: &str) -> f64 {
    text.split_once(words).expect(text).1.split(' ').next().unwrap().parse().unwrap()
}

#[test]
fn over_200_hilly_areas_no_route_and_no_straight_way_home_comes_within_20_m_of_the_ground() {
    let cameras = [CAMERA, "--fov 66 --size 1280x720", "--fov 48 --size 640x512 --model thermal"];
    let (folder, mut rng, mut least_m) =
        (Folder::new(), fastrand::Rng::with_seed(26), [f64::MAX; 2]);
    for _ in 0..10 {
        let hills = Hills::new(&mut rng);
        folder.write(
            "N46E007.hgt",
            hills.0.iter().flat_map(|height| height.to_be_bytes()).collect::<Vec<_>>(),
        );
        for index in 0..20 {
            let mut within = |most_m: f64| most_m * (2.0 * rng.f64() - 1.0);
            let (middle, launch) = ([within(400.0), within(400.0)], [within(400.0), within(400.0)]);
            let mut ring = |reach_m: f64| -> Vec<Spot> {
                let corner = |turn: u8| {
                    let ((sin, cos), corner_m) =
                        ((TAU * f64::from(turn) / 7.0).sin_cos(), reach_m * (1.0 + within(0.4)));
                    [middle[0] + corner_m * cos, middle[1] + corner_m * sin]
                };
                (0..7).map(corner).collect()
            };
            folder
                .write("a.geojson", geojson(&[("A", &[ring(140.0), ring(35.0)][..1 + index % 2])]));
            let ([lat, lon], camera) = (degrees(launch), cameras[index % 3]);
            let site = format!("--area a.geojson --terrain N46E007.hgt --launch {lat:.7},{lon:.7}");
            let run =
                folder.run(&format!("plan {site} {camera} --battery 30 --format geojson")).exits(0);
            let launch_m = hills.elevation_m(launch);
            let return_m =
                launch_m + figure_after("set the return height to at least ", &run.stderr);
            let plan: Value = serde_json::from_str(&run.stdout).unwrap();
            for flight in plan["features"].as_array().unwrap() {
                assert!(number(&flight["properties"]["time_s"]) <= 1800.0);
                for leg in waypoints(flight).windows(2) {
                    let [from, to] = [leg[0], leg[1]].map(|(spot, up_m)| (spot, launch_m + up_m));
                    least_m[0] = least_m[0].min(hills.nearest_m(from, to));
                    let share = rng.f64();
                    let lost =
                        [0, 1].map(|axis| from.0[axis] + share * (to.0[axis] - from.0[axis]));
                    for spot in [to.0, lost] {
                        least_m[1] =
                            least_m[1].min(hills.nearest_m((spot, return_m), (launch, return_m)));
                    }
                }
            }
            assert!(
                least_m.iter().all(|gap_m| *gap_m >= CLEAR_M),
                "{least_m:?} with {site} {camera}"
            );
        }
    }
    println!(
        "The routes came within {:.1} m, and the ways home within {:.1} m.",
        least_m[0], least_m[1]
    );
}

#[test]
fn with_no_terrain_no_flyable_file_is_written_unless_the_ground_is_called_level() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("A", &[rectangle([0.0; 2], [100.0; 2])])]));
    let plan = format!("plan --area a.geojson {CAMERA} --format");
    for format in ["qgc", "waypoints", "kmz"] {
        let run = folder
            .run(&format!("{plan} {format}"))
            .exits(1)
            .logs("--terrain")
            .logs("--level-ground");
        assert!(run.stdout.is_empty());
    }
    let drawing = folder.run(&format!("{plan} geojson")).exits(0).logs("only a drawing");
    assert!(!drawing.stdout.contains("above_launch_m"));
    folder
        .run(&format!("{plan} qgc --level-ground"))
        .exits(0)
        .logs("return height to at least 60 m");
}

#[test]
fn the_next_plan_follows_the_terrain_and_starts_from_the_launch_point_of_the_last_scan() {
    let (folder, slope) = (Folder::new(), |[north, _]: Spot| 900.0 + 0.5 * north.max(20.0));
    let Some(()) = write_terrain(&folder, "slope.tif", slope) else { return };
    folder.write("a.geojson", geojson(&[("A", &[rectangle([-10.0; 2], [300.0, 100.0])])]));
    let picture = scene::jpeg(&World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M));
    folder.write("a.jpg", Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0]).on(&picture));
    folder
        .run("scan a.jpg --out first --area a.geojson --terrain slope.tif --launch 46.55,7.98")
        .exits(0);
    std::fs::remove_file(folder.path("slope.tif")).unwrap();

    let run = folder.run(&format!("plan --after first {CAMERA} --format geojson")).exits(0);
    let review = Background::start(&folder, "review first --listen 127.0.0.1:0");
    let form = serde_json::json!({
        "segment": "A", "fov_deg": 72, "size": "4000x3000", "most_height_m": 120, "battery_minutes": 20,
        "is_only_what_is_left": true, "is_thermal": false, "is_level": false,
    });
    for plan in [
        serde_json::from_str(&run.stdout).unwrap(),
        review.page().post("/api/plans", &form)["drawing"].take(),
    ] {
        let route = waypoints(&plan["features"][0]);
        for &(spot, up_m) in &route {
            assert!(
                (up_m + slope([0.0; 2]) - slope(spot) - 60.0).abs() < 2.0,
                "{up_m} m at {spot:?}"
            );
        }
        assert!(distance_m(route[0].0, [0.0; 2]) < 0.1);
        let highest_m = route.iter().map(|waypoint| waypoint.1).fold(0.0, f64::max).ceil();
        assert_eq!(figure_after("its highest is ", &run.stderr), highest_m);
    }
    run.logs("Take off at 46.55000, 7.98000").logs("take-off point is 60 m");
}
