//! What a team gives a mission may come at any time, and is never asked for again.

use std::io::{Cursor, Write};

use serde_json::json;

use crate::areas::{geojson, rectangle, write_terrain};
use crate::background::Background;
use crate::flight::{Spot, degrees, distance_m};
use crate::program::{Folder, number};
use crate::searches::{judge_two, photograph, what_was_said};

const LAUNCH: &str = "--launch 46.55,7.98";

/// Gives each area's name, with its size to a tenth of a hectare.
fn areas_of(folder: &Folder, missions: &str) -> Vec<String> {
    let areas = folder.json(&format!("coverage {missions}"))["areas"].take();
    let in_words = |area: &serde_json::Value| {
        format!("{} {:.1}", area["name"].as_str().unwrap(), number(&area["area_ha"]))
    };
    areas.as_array().unwrap().iter().map(in_words).collect()
}

#[test]
fn terrain_that_comes_after_the_scan_gives_the_same_pins_and_coverage_as_terrain_before_it() {
    let (folder, valley) = (Folder::new(), |[north, _]: Spot| 900.0 - 0.1 * north);
    let Some(()) = write_terrain(&folder, "valley.tif", valley) else { return };
    photograph(&folder, "card", [100.0, 0.0], [1, 0]);
    photograph(&folder, "card", [150.0, 0.0], [1, 1]);
    let prepare = format!("--terrain valley.tif {LAUNCH}");
    folder.run(&format!("prepare early {prepare}")).exits(0).prints("0 flights");
    for mission in ["early", "late"] {
        folder.run(&format!("scan card --out {mission} --effort quick")).exits(0);
        judge_two(&folder, mission);
    }
    let level_ha = folder.searched_ha("late");
    folder.run(&format!("prepare late {prepare}")).exits(0).prints("Flight A is placed again");

    let [early, late] = ["early", "late"].map(|mission| folder.alerts(mission));
    assert_eq!(what_was_said(&early), what_was_said(&late));
    for (early, late) in early.iter().zip(&late) {
        assert!(distance_m(late, [number(&early["lat"]), number(&early["lon"])]) < 0.05);
        assert_eq!([&late["radius_m"], &late["basis"]], [&early["radius_m"], &json!("terrain")]);
    }
    let [early_ha, late_ha] = ["early", "late"].map(|mission| folder.searched_ha(mission));
    assert!(
        (late_ha / early_ha - 1.0).abs() < 0.01 && late_ha > 1.3 * level_ha,
        "{late_ha} {early_ha} {level_ha}"
    );
    let camera = |mission| folder.frames(mission)[0]["detections"][0]["position"]["basis"].take();
    assert_eq!(camera("late"), camera("early"));
}

#[test]
fn a_folder_of_zipped_tiles_is_kept_and_serves_a_plan_before_any_flight() {
    let folder = Folder::new();
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    zip.start_file("N46E007.hgt", zip::write::SimpleFileOptions::default()).unwrap();
    zip.write_all(&900_i16.to_be_bytes().repeat(1201 * 1201)).unwrap();
    folder.write("downloads/N46E007.SRTMGL3.hgt.zip", zip.finish().unwrap().into_inner());
    folder.write("downloads/README.txt", "");
    folder.write("downloads/a.geojson", geojson(&[("A", &[rectangle([0.0; 2], [100.0; 2])])]));
    folder
        .run("prepare mission --terrain downloads --launch 7.98,46.55")
        .exits(1)
        .logs("latitude comes first");
    folder
        .run(&format!("prepare mission --terrain downloads --area downloads/a.geojson {LAUNCH}"))
        .exits(0)
        .prints("1 area, 0 markers and 1 elevation model");
    std::fs::remove_dir_all(folder.path("downloads")).unwrap();
    let plan = "plan --after mission --fov 72 --size 4000x3000 --format qgc";
    folder.run(plan).exits(0).logs("Take off at 46.55000, 7.98000");
}

#[test]
fn a_flight_with_no_launch_point_says_so_and_takes_its_own_later() {
    let folder = Folder::new();
    let Some(()) = write_terrain(&folder, "field.tif", |_| 900.0) else { return };
    photograph(&folder, "first", [100.0, 0.0], [1, 0]);
    photograph(&folder, "second", [-100.0, 0.0], [2, 0]);
    folder
        .run(&format!("scan first --out mission --effort quick --terrain field.tif {LAUNCH}"))
        .exits(0);
    folder
        .run("scan second --out mission --effort quick")
        .exits(0)
        .prints("FLIGHT B IS ON LEVEL GROUND");
    let on_terrain =
        || folder.alerts("mission").iter().filter(|alert| alert["basis"] == "terrain").count();
    assert_eq!(on_terrain(), 1);
    folder.run("prepare mission --flight c --launch 46.549,7.98").exits(1).logs("it has: A, B");
    folder.run("prepare mission --flight b --launch 46.549,7.98").exits(0);
    assert_eq!(on_terrain(), 2);
}

#[test]
fn the_newer_outline_of_a_segment_counts_and_a_namesake_elsewhere_is_kept() {
    let folder = Folder::new();
    let segment =
        |south_m: f64, side_m: f64| [rectangle([south_m, 0.0], [south_m + side_m, side_m])];
    folder.write("old.geojson", geojson(&[("Segment 1", &segment(0.0, 100.0))]));
    folder.write("new.geojson", geojson(&[("Segment 1", &segment(0.0, 200.0))]));
    folder.write("theirs.geojson", geojson(&[("Segment 1", &segment(1000.0, 300.0))]));
    for (mission, area) in [("monday", "old"), ("tuesday", "new"), ("other", "theirs")] {
        folder.run(&format!("prepare {mission} --area {area}.geojson")).exits(0);
    }
    for missions in ["monday tuesday", "tuesday monday"] {
        assert_eq!(areas_of(&folder, missions), ["Segment 1 4.0"]);
    }
    let both = ["Segment 1 4.0", "Segment 1 (2) 9.0"];
    assert_eq!(areas_of(&folder, "other tuesday monday"), both);
    folder.run("prepare monday --area new.geojson --area theirs.geojson").exits(0);
    assert_eq!(areas_of(&folder, "monday"), both);

    let remove = |name| folder.command("prepare monday --remove").arg(name).output().unwrap();
    assert!(!remove("Segment 2").status.success() && remove("segment 1 (2)").status.success());
    assert_eq!(areas_of(&folder, "monday"), both[..1]);
}

#[test]
fn markers_from_every_kind_of_file_are_on_the_page_and_on_paper_as_text() {
    let (folder, [lat, lon]) = (Folder::new(), degrees([50.0; 2]));
    let mut map: serde_json::Value =
        serde_json::from_str(&geojson(&[("A", &[rectangle([0.0; 2], [100.0; 2])])])).unwrap();
    let point = json!({ "type": "Point", "coordinates": [lon, lat, 0] });
    let feature = json!({ "properties": { "title": "Car <b>" }, "geometry": point });
    map["features"].as_array_mut().unwrap().push(feature);
    folder.write("map.json", map.to_string());
    folder.write(
        "a.gpx",
        format!(r#"<gpx><wpt lat="{lat}" lon="{lon}"><name>Hut</name></wpt></gpx>"#),
    );
    let place = format!("<Point><coordinates>{lon},{lat}</coordinates></Point>");
    folder.write("a.kml", format!("<kml><Placemark><name>Glove</name>{place}</Placemark></kml>"));
    folder
        .run("prepare mission --area map.json --marker a.gpx --marker a.kml --marker LKP=1,2")
        .exits(0);
    folder.run(&format!("prepare mission --marker lkp={lat},{lon}")).exits(0).prints("4 markers");
    folder.run("prepare mission --marker LKP=north").exits(1).logs("has no place");

    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let markers = review.page().json("/api/map")["report"]["markers"].take();
    for (index, name) in ["Car <b>", "Hut", "Glove", "lkp"].into_iter().enumerate() {
        assert!(markers[index]["name"] == name && distance_m(&markers[index], [lat, lon]) < 0.01);
    }
    folder.run("export mission --format debrief").exits(0).prints(">Car &lt;b&gt;</text>");
}
