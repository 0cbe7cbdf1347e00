//! `sarspot plan`, read back by pymavlink and flown with a generated camera.

use geo::{Intersects, LineString, MultiPolygon, Polygon};
use image::{Rgb, RgbImage};
use serde_json::Value;

use crate::areas::{geojson, rectangle, write_terrain};
use crate::flight::{FOCAL_PX, Record, SIZE_PX, Spot, World, degrees};
use crate::needs::peer;
use crate::program::{Folder, number};
use crate::route::{Route, distance_m, spot_of};
use crate::scene;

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
        .map(|ring| ring.into_iter().map(|spot| spot.map(|length_m| length_m * scale)).collect())
}

#[test]
fn a_plans_photos_cover_a_concave_area_at_a_good_resolution_from_outside_its_hole() {
    let (folder, [outline, hole]) = (Folder::new(), concave_with_hole(1.0));
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(1.0))]));
    let area = MultiPolygon::from(Polygon::new(outline.into(), vec![hole.clone().into()]));
    for (fov_deg, size_px, more, most_m) in [
        (72.0, [4000.0, 3000.0], "", 120.0),
        (62.0, [1920.0, 1080.0], "", 120.0),
        (35.0, [8000.0, 6000.0], "--max-height 160", 160.0),
    ] {
        let camera = format!(
            "--area a.geojson --level-ground --battery 60 --fov {fov_deg} --size {}x{} {more}",
            size_px[0], size_px[1]
        );
        let Some(route) = Route::planned(&folder, &camera) else { return };
        assert!(route.waypoints.iter().all(|waypoint| waypoint.1 <= most_m));
        let share = route.share_seen(&area, fov_deg, size_px);
        assert!(share >= 0.99, "{share} with {camera}");
        let line: LineString = route.waypoints.iter().map(|waypoint| waypoint.0).collect();
        assert!(!line.intersects(&Polygon::new(hole.clone().into(), Vec::new())), "{camera}");
    }
}

#[test]
fn after_a_camera_dropout_the_next_plan_is_much_shorter_and_closes_the_gap() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("L", &concave_with_hole(0.4))]));
    let fov_deg = 2.0 * (f64::from(SIZE_PX[0]) / 2.0 / FOCAL_PX).atan().to_degrees();
    let camera = format!("--area a.geojson --level-ground --fov {fov_deg:.2} --size 1200x900");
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
    fly(&whole, "first", 20..48);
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
    let held: Vec<_> = look.waypoints.iter().filter(|waypoint| waypoint.2 > 0.0).collect();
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
    let plan = "--area a.geojson --fov 72 --size 4000x3000 --battery 6 --level-ground";
    let run = folder
        .run(&format!("plan {plan} --format geojson"))
        .exits(0)
        .logs("Length")
        .logs("Expected probability");
    let flights =
        serde_json::from_str::<Value>(&run.stdout).unwrap()["features"].as_array().unwrap().clone();
    assert!(
        flights.len() > 1
            && flights.iter().all(|flight| number(&flight["properties"]["time_s"]) <= 360.0)
    );
    folder.run(&format!("plan {plan} --format qgc --flight 99")).exits(1).logs("no flight 99");
    for format in ["qgc", "waypoints", "kmz"] {
        let run =
            folder.run(&format!("plan {plan} --format {format}")).exits(1).logs("--flight 1 to");
        assert!(run.stdout.is_empty());
    }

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
        for ([lat, lon, height_m], waypoint) in places.into_iter().zip(&route.waypoints) {
            assert!(
                distance_m(spot_of(lat, lon), waypoint.0) < 0.05 && height_m == waypoint.1,
                "{format}"
            );
        }
    }
}

#[test]
fn ground_that_trees_hid_is_flown_again() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("Wood", &[rectangle([0.0; 2], [25.0, 20.0])])]));
    let photo_at = |spot| scene::jpeg(&World::with(&[]).picture(spot, 0.0, 34.3));
    for (index, spot) in [[5.0, 10.0], [20.0, 10.0]].into_iter().enumerate() {
        let record = Record::dji(degrees(spot), 34.3, [0.0, -90.0, 0.0]);
        folder.write(&format!("card/{index}.jpg"), record.on(&photo_at(spot)));
    }
    folder.run("scan card --out first --area a.geojson").exits(0);
    let plan = "plan --after first --fov 72 --size 4000x3000 --format geojson";
    folder.run(plan).exits(1).logs("nothing is left");
    folder.run(&format!("{plan} --cover-factor 0.3")).exits(0).logs("covers 0.05 of 0.05 ha");
}

#[test]
fn a_plan_points_the_camera_down_and_a_thermal_one_saves_the_thermal_picture() {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("A", &[rectangle([0.0; 2], [100.0; 2])])]));
    folder.write("N46E007.hgt", 1000_i16.to_be_bytes().repeat(1201 * 1201));
    let plan =
        "plan --area a.geojson --terrain N46E007.hgt --launch 46.55,7.98 --fov 48 --size 640x512";
    let file = |format: &str| {
        folder
            .command(&format!("{plan} --model thermal --format {format}"))
            .output()
            .unwrap()
            .stdout
    };
    folder.write("a.waypoints", file("waypoints"));
    let Some(reader) = peer("read_plan.py") else { return };
    let items: Vec<Value> = serde_json::from_str(&folder.tool(reader, "a.waypoints")).unwrap();
    let first = |command: u32| items.iter().position(|item| item["command"] == command).unwrap();
    let gimbal = &items[first(205)];
    assert!(first(205) < first(206));
    assert_eq!(["param1", "z", "frame"].map(|key| number(&gimbal[key])), [-90.0, 2.0, 2.0]);
    let qgc: Value = serde_json::from_slice(&file("qgc")).unwrap();
    let points_down = |item: &Value| item["command"] == 205 && item["params"][0] == -90.0;
    assert!(qgc["mission"]["items"].as_array().unwrap().iter().any(points_down));

    let mut kmz = zip::ZipArchive::new(std::io::Cursor::new(file("kmz"))).unwrap();
    for (name, tag) in
        [("wpmz/template.kml", "imageFormat"), ("wpmz/waylines.wpml", "payloadLensIndex")]
    {
        let text = std::io::read_to_string(kmz.by_name(name).unwrap()).unwrap();
        let document = roxmltree::Document::parse(&text).unwrap();
        let value =
            |tag: &str| document.descendants().find(|node| node.tag_name().name() == tag)?.text();
        assert_eq!([tag, "payloadEnumValue"].map(value), [Some("visable,ir"), Some("67")]);
    }
    // The daylight model would find nobody with this camera from above the trees.
    folder.run(&format!("{} --format qgc", plan.replace("48", "72"))).exits(1).logs("cm a pixel");
}

#[test]
fn no_route_crosses_a_ragged_lake_or_any_of_many_holes() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(7));
    for (count, corners, reach_m) in [(1, 300, 200.0), (1, 7, 150.0), (3, 9, 45.0), (5, 4, 15.0)] {
        let mut rings = vec![rectangle([0.0; 2], [600.0; 2])];
        for index in 0..count * count {
            let middle = [index / count, index % count]
                .map(|cell| 600.0 * (f64::from(cell) + 0.5) / f64::from(count));
            let corner = |turn: u32| {
                let (sin, cos) =
                    (std::f64::consts::TAU * f64::from(turn) / f64::from(corners)).sin_cos();
                let corner_m = reach_m + 30_f64.min(reach_m) * (rng.f64() - 0.5);
                [middle[0] + corner_m * cos, middle[1] + corner_m * sin]
            };
            rings.push((0..corners).map(corner).collect());
        }
        folder.write("a.geojson", geojson(&[("A", &rings)]));
        let plan = "--area a.geojson --fov 72 --size 4000x3000 --level-ground --battery 300";
        let Some(route) = Route::planned(&folder, &format!("{plan} --launch 46.55,7.98")) else {
            return;
        };
        let spots = route.waypoints.iter().map(|waypoint| waypoint.0);
        let line: LineString = [[0.0; 2]].into_iter().chain(spots).chain([[0.0; 2]]).collect();
        for hole in &rings[1..] {
            assert!(!line.intersects(&Polygon::new(hole.clone().into(), Vec::new())), "{hole:?}");
        }
    }
}
