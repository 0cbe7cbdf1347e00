//! `sarspot plan`, read back by pymavlink and flown with a generated camera.

use geo::{Area, BooleanOps, MultiPolygon, Polygon, unary_union};
use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::areas::{geojson, rectangle, write_terrain};
use crate::flight::{FOCAL_PX, HOME, Record, SIZE_PX, Spot, World, degrees};
use crate::needs::peer;
use crate::program::{Folder, number};
use crate::scene;

/// A waypoint's spot, its height above home, and how long the aircraft stays.
type Waypoint = (Spot, f64, f64);

fn concave_with_hole(scale: f64) -> [Vec<Spot>; 2] {
    let outline = vec![
        [0.0, 0.0],
        [10.0, 300.0],
        [120.0, 280.0],
        [110.0, 120.0],
        [310.0, 140.0],
        [290.0, -20.0],
    ];
    [outline, rectangle([30.0; 2], [70.0, 80.0])]
        .map(|ring| ring.into_iter().map(|spot| spot.map(|own| own * scale)).collect())
}

fn spot_of(lat: f64, lon: f64) -> Spot {
    let metre = degrees([1.0; 2]);
    [(lat - HOME[0]) / (metre[0] - HOME[0]), (lon - HOME[1]) / (metre[1] - HOME[1])]
}

fn distance_m(one: Spot, other: Spot) -> f64 {
    (one[0] - other[0]).hypot(one[1] - other[1])
}

struct Route {
    waypoints: Vec<Waypoint>,
    photo_step_m: f64,
}

impl Route {
    fn planned(folder: &Folder, arguments: &str) -> Option<Self> {
        folder.write(
            "a.waypoints",
            folder.run(&format!("plan --format waypoints {arguments}")).exits(0).stdout,
        );
        let items: Vec<Value> =
            serde_json::from_str(&folder.tool(peer("read_plan.py")?, "a.waypoints")).unwrap();
        let commands: Vec<_> = items.iter().map(|own| number(&own["command"])).collect();
        assert_eq!([commands[1], commands[commands.len() - 1]], [22.0, 20.0]);
        let waypoint = |own: &Value| {
            assert_eq!(own["frame"], 3);
            (
                spot_of(number(&own["x"]), number(&own["y"])),
                number(&own["z"]),
                number(&own["param1"]),
            )
        };
        Some(Route {
            waypoints: items[1..].iter().filter(|own| own["command"] == 16).map(waypoint).collect(),
            photo_step_m: number(
                &items.iter().find(|own| own["command"] == 206).unwrap()["param1"],
            ),
        })
    }

    fn length_m(&self) -> f64 {
        self.waypoints.windows(2).map(|pair| distance_m(pair[0].0, pair[1].0)).sum()
    }

    /// Gives each photo's spot, heading and height, from a camera that goes by distance.
    fn photos(&self) -> Vec<(Spot, f64, f64)> {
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

#[test]
fn a_plans_photos_cover_a_concave_area_with_a_hole_at_a_good_resolution() {
    let (folder, [outline, hole]) = (Folder::new(), concave_with_hole(1.0));
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(1.0))]));
    let area = MultiPolygon::from(Polygon::new(outline.into(), vec![hole.into()]));
    for (fov_deg, size_px, more, most_m) in [
        (72.0, [4000.0, 3000.0], "", 120.0),
        (62.0, [1920.0, 1080.0], "", 120.0),
        (35.0, [8000.0, 6000.0], "--max-height 160", 160.0),
    ] {
        let camera =
            format!("--area a.geojson --fov {fov_deg} --size {}x{} {more}", size_px[0], size_px[1]);
        let Some(route) = Route::planned(&folder, &camera) else { return };
        let footprint = |([north, east], yaw_rad, height_m): (Spot, f64, f64)| {
            let m_per_px = height_m * 2.0 * f64::to_radians(fov_deg / 2.0).tan() / size_px[0];
            assert!(
                (0.012..=0.04).contains(&m_per_px) && height_m <= most_m,
                "{m_per_px} from {height_m} m"
            );
            let ([wide, long], (sin, cos)) =
                (size_px.map(|own| own * m_per_px / 2.0), yaw_rad.sin_cos());
            let corners = rectangle([-long, -wide], [long, wide]).into_iter();
            Polygon::new(
                corners
                    .map(|[ahead, right]| {
                        [north + ahead * cos - right * sin, east + ahead * sin + right * cos]
                    })
                    .collect(),
                Vec::new(),
            )
        };
        let seen = unary_union(&route.photos().into_iter().map(footprint).collect::<Vec<_>>());
        let share = seen.intersection(&area).unsigned_area() / area.unsigned_area();
        assert!(share >= 0.99, "{share} with {camera}");
    }
}

#[test]
fn after_a_camera_dropout_the_next_plan_is_much_shorter_and_closes_the_gap() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(0.4))]));
    let fov_deg = 2.0 * (f64::from(SIZE_PX[0]) / 2.0 / FOCAL_PX).atan().to_degrees();
    let camera = format!("--area a.geojson --fov {fov_deg:.2} --size 1200x900");
    let mut random = fastrand::Rng::with_seed(1);
    let bare = scene::jpeg(&RgbImage::from_fn(1200, 900, |_, _| Rgb([random.u8(120..124); 3])));
    let fly = |route: &Route, name: &str, lost: std::ops::Range<usize>| {
        for (index, (spot, yaw_rad, height_m)) in
            route.photos().into_iter().enumerate().filter(|(index, _)| !lost.contains(index))
        {
            let record = Record::dji(degrees(spot), height_m, [yaw_rad.to_degrees(), -90.0, 0.0]);
            folder.write(&format!("{name}-card/{index:03}.jpg"), record.on(&bare));
        }
        folder
            .run(&format!("scan {name}-card --out {name} --effort quick --area a.geojson"))
            .exits(0);
    };
    let left = |missions: &str| {
        let area = &folder.json(&format!("coverage {missions}"))["areas"][0];
        number(&area["unsearched_ha"]) / number(&area["area_ha"])
    };
    let Some(whole) = Route::planned(&folder, &camera) else { return };
    fly(&whole, "first", 20..42);
    assert!(left("first") > 0.05, "{}", left("first"));
    let rest = Route::planned(&folder, &format!("{camera} --after first")).unwrap();
    println!("{} m after {} m", rest.length_m(), whole.length_m());
    assert!(
        rest.length_m() < 0.3 * whole.length_m(),
        "{} m after {} m",
        rest.length_m(),
        whole.length_m()
    );
    fly(&rest, "second", 0..0);
    assert!(left("first second") < 0.005, "{}", left("first second"));

    let person = [100.0, 20.0];
    let picture = scene::jpeg(&World::with(&[person]).picture(person, 0.0, 34.3));
    folder.write("person.jpg", Record::dji(degrees(person), 34.3, [0.0, -90.0, 0.0]).on(&picture));
    folder.run("scan person.jpg --out third").exits(0);
    let look = Route::planned(&folder, &format!("{camera} --after first second third")).unwrap();
    let held: Vec<_> = look.waypoints.iter().filter(|own| own.2 > 0.0).collect();
    assert!(
        matches!(held[..], [(spot, height_m, _)] if distance_m(*spot, person) < 2.0 && *height_m < whole.waypoints[0].1),
        "{held:?}"
    );
}

#[test]
fn a_plan_follows_terrain_under_the_height_limit() {
    let (folder, hills) =
        (Folder::new(), |[north, east]: Spot| 900.0 + 0.2 * east + 30.0 * (north / 45.0).sin());
    let Some(()) = write_terrain(&folder, "hills.tif", hills) else { return };
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(1.0))]));
    let plan = "--area a.geojson --fov 72 --size 4000x3000 --terrain hills.tif --max-height 50";
    folder.run(&format!("plan --format qgc {plan}")).exits(1).logs("--launch");
    let Some(route) = Route::planned(&folder, &format!("{plan} --launch 46.55,7.98")) else {
        return;
    };
    for (spot, _, above_home_m) in (Route { photo_step_m: 2.0, ..route }).photos() {
        let above_ground_m = above_home_m + hills([0.0; 2]) - hills(spot);
        assert!((42.0..=50.0).contains(&above_ground_m), "{above_ground_m} m at {spot:?}");
    }
}

#[test]
fn each_battery_has_its_flight_and_every_format_has_the_same_waypoints() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(2.0))]));
    let plan = "--area a.geojson --fov 72 --size 4000x3000 --battery 6";
    let run = folder
        .run(&format!("plan {plan} --format geojson"))
        .exits(0)
        .logs("Length")
        .logs("Expected probability");
    let flights =
        serde_json::from_str::<Value>(&run.stdout).unwrap()["features"].as_array().unwrap().clone();
    assert!(
        flights.len() > 1
            && flights.iter().all(|own| number(&own["properties"]["time_s"]) <= 360.0)
    );
    folder.run(&format!("plan {plan} --format qgc --flight 99")).exits(1).logs("no flight 99");

    let Some(route) = Route::planned(&folder, &format!("{plan} --flight 2")) else { return };
    assert!(route.length_m() / number(&flights[1]["properties"]["speed_m_per_s"]) < 360.0);
    for (format, name) in [("qgc", "a.plan"), ("kmz", "a.kmz"), ("geojson", "b.geojson")] {
        folder.write(
            name,
            folder
                .command(&format!("plan {plan} --flight 2 --format {format}"))
                .output()
                .unwrap()
                .stdout,
        );
        let places: Vec<[f64; 3]> =
            serde_json::from_str(&folder.tool(peer("read_plan.py").unwrap(), name)).unwrap();
        assert_eq!(places.len(), route.waypoints.len(), "{format}");
        for ([lat, lon, height_m], own) in places.into_iter().zip(&route.waypoints) {
            assert!(distance_m(spot_of(lat, lon), own.0) < 0.05 && height_m == own.1, "{format}");
        }
    }
}
