//! A plan for a named aircraft has that aircraft's camera, and keeps to DJI's rules.

use exif::Tag;
use serde_json::{Value, json};

use crate::areas::{geojson, rectangle};
use crate::flight::{HEIGHT_M, Record, World, degrees, text};
use crate::needs::peer;
use crate::program::{Folder, Run, number};
use crate::scene;

fn with_area(side_m: f64) -> Folder {
    let folder = Folder::new();
    folder.write("a.geojson", geojson(&[("A", &[rectangle([-50.0; 2], [side_m - 50.0; 2])])]));
    folder
}

/// Gives what the KMZ holds, once it has passed DJI's rules, and what sarspot said of it.
fn checked(folder: &Folder, arguments: &str) -> Option<(Value, String)> {
    let mut output =
        folder.command(&format!("plan --level-ground --format kmz {arguments}")).output().unwrap();
    folder.write("a.kmz", std::mem::take(&mut output.stdout));
    let said = Run::from(output).exits(0).stderr;
    Some((serde_json::from_str(&folder.tool(peer("wpml_rules.py")?, "a.kmz")).unwrap(), said))
}

#[test]
fn every_aircraft_gets_a_route_that_its_app_takes_or_the_reason_why_not() {
    let folder = with_area(200.0);
    let refusal =
        folder.run("plan --area a.geojson --aircraft glider --format kmz").exits(2).stderr;
    let names = refusal.lines().next().unwrap().rsplit(": ").next().unwrap().split(", ");
    let mut routes = std::collections::HashMap::new();
    for name in names.map(|name| name.replace(' ', "-")) {
        let plan = format!("--area a.geojson --aircraft {name}");
        let drawn = folder.run(&format!("plan {plan} --level-ground --format geojson")).exits(0);
        if drawn.stderr.contains("KMZ") {
            let Some((route, _)) = checked(&folder, &plan) else { return };
            assert_eq!(route["pitches"], json!([-90.0]));
            routes.insert(name, route);
        } else {
            folder
                .run(&format!("plan {plan} --level-ground --format kmz"))
                .exits(1)
                .logs("by hand");
        }
    }
    let facts = |name: &str| ["ids", "lenses", "actions"].map(|key| routes[name][key].clone());
    let photos = json!(["gimbalRotate", "takePhoto"]);
    assert_eq!(facts("DJI-Mavic-3E"), [json!([77.0, 0.0, 66.0]), json!([]), photos.clone()]);
    assert_eq!(
        facts("DJI-Mavic-3T"),
        [json!([77.0, 1.0, 67.0]), json!(["visable,ir"]), photos.clone()]
    );
    assert_eq!(facts("DJI-Matrice-30T"), [json!([67.0, 1.0, 53.0]), json!(["wide,ir"]), photos]);
    let video = json!(["gimbalEvenlyRotate", "gimbalRotate", "startRecord", "stopRecord"]);
    assert_eq!(facts("DJI-Mini-4-Pro"), [json!([68.0, 0.0]), json!([]), video]);

    let (_, said) =
        checked(&folder, "--area a.geojson --aircraft m3t --model thermal --flight 1").unwrap();
    assert!(said.contains("Mavic 3T's thermal camera, with 640 by 512 pixels and 46°"), "{said}");
    folder
        .run("plan --area a.geojson --aircraft mini4pro --model thermal --format geojson")
        .exits(1)
        .logs("has no thermal camera");
    folder.run("plan --area a.geojson --format geojson").exits(1).logs("--aircraft NAME");
}

#[test]
fn a_kmz_keeps_to_djis_speeds_and_counts_of_waypoints() {
    let folder = with_area(100.0);
    let camera = "--area a.geojson --fov 72 --size 4000x3000";
    let Some((fast, _)) = checked(&folder, &format!("{camera} --speed 30 --fps 5")) else { return };
    let (slow, _) = checked(&folder, &format!("{camera} --fps 0.02")).unwrap();
    assert_eq!([fast, slow].map(|route| number(&route["speed"])), [15.0, 1.0]);
    folder
        .run(&format!("plan {camera} --level-ground --speed 0.5 --format kmz"))
        .exits(1)
        .logs("1 m/s or more");
    let (_, said) = checked(
        &folder,
        "--around 46.55,7.98 --within 1500 --aircraft air3 --battery 900 --flight 2",
    )
    .unwrap();
    assert!(said.contains("Flight 2: Length"), "{said}");
}

#[test]
fn the_next_plan_takes_its_aircraft_or_else_its_camera_from_the_missions_photos() {
    let folder = with_area(100.0);
    let picture = scene::jpeg(&World::with(&[[0.0; 2]]).picture([0.0; 2], 0.0, HEIGHT_M));
    for model in ["M30T", "Homemade"] {
        let record = Record {
            more: vec![(Tag::Model, text(model))],
            ..Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0])
        };
        folder.write(&format!("{model}.jpg"), record.on(&picture));
        folder
            .run(&format!("scan {model}.jpg --out {model} --effort quick --area a.geojson"))
            .exits(0);
        std::fs::remove_file(folder.path(&format!("{model}.jpg"))).unwrap();
    }
    folder
        .run("plan --after Homemade --format geojson")
        .exits(0)
        .logs("1200 by 900 pixels and 42°");
    let Some((route, _)) = checked(&folder, "--after M30T") else { return };
    assert_eq!(route["ids"], json!([67.0, 1.0, 53.0]));

    // All that is left is one close look, from no lower than the lanes.
    folder.write("b.geojson", geojson(&[("B", &[rectangle([-5.0; 2], [5.0; 2])])]));
    let (route, said) = checked(&folder, "--after M30T --area b.geojson --max-height 25").unwrap();
    assert!(
        route["places"].as_array().unwrap().len() == 2 && said.contains("alerts: 1."),
        "{said}"
    );
}
