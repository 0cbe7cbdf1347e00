//! Search areas, and how well they were searched.

use std::io::{Cursor, Write};

use image::{Rgb, RgbImage, imageops};
use serde_json::{Value, json};

use crate::background::Background;
use crate::flight::{
    FOCAL_PX, HEIGHT_M, PEOPLE, Record, SIZE_PX, Spot, World, degrees, distance_m, fly_two_lanes,
};
use crate::needs::program;
use crate::program::{Folder, number};
use crate::scene;

/// A photo from `HEIGHT_M` is this long and wide.
const FOOTPRINT_M: Spot =
    [SIZE_PX[1] as f64 * HEIGHT_M / FOCAL_PX, SIZE_PX[0] as f64 * HEIGHT_M / FOCAL_PX];

pub fn rectangle([south, west]: Spot, [north, east]: Spot) -> Vec<Spot> {
    vec![[south, west], [south, east], [north, east], [north, west]]
}

/// It is closed, and has longitudes first.
fn ring(spots: &[Spot]) -> Vec<[f64; 2]> {
    spots
        .iter()
        .chain(&spots[..1])
        .map(|&spot| degrees(spot))
        .map(|[lat, lon]| [lon, lat])
        .collect()
}

pub fn geojson(areas: &[(&str, &[Vec<Spot>])]) -> String {
    let feature = |(name, rings): &(&str, &[Vec<Spot>])| {
        let coordinates: Vec<_> = rings.iter().map(|corners| ring(corners)).collect();
        json!({"type": "Feature", "properties": {"name": name}, "geometry": {"type": "Polygon", "coordinates": coordinates}})
    };
    json!({"type": "FeatureCollection", "features": areas.iter().map(feature).collect::<Vec<_>>()})
        .to_string()
}

/// A sloping or rolling elevation model around home, as GDAL writes one.
pub fn write_terrain(folder: &Folder, name: &str, elevation_m: impl Fn(Spot) -> f64) -> Option<()> {
    let cell =
        |index: u32| [400.0 - 4.0 * f64::from(index / 200), 4.0 * f64::from(index % 200) - 400.0];
    let line = |spot: Spot| {
        format!("{1:.11} {0:.11} {2}\n", degrees(spot)[0], degrees(spot)[1], elevation_m(spot))
    };
    folder.write("grid.xyz", (0..40_000).map(cell).map(line).collect::<String>());
    folder
        .tool(program("gdal_translate")?, &format!("-a_srs EPSG:4326 -ot Float32 grid.xyz {name}"));
    Some(())
}

fn empty_field() -> RgbImage {
    imageops::crop_imm(&scene::picture(), 0, 0, SIZE_PX[0], SIZE_PX[1]).to_image()
}

fn scan_photo(
    folder: &Folder,
    name: &str,
    spot: Spot,
    height_m: f64,
    picture: &RgbImage,
    more: &str,
) {
    let record = Record::dji(degrees(spot), height_m, [0.0, -90.0, 0.0]);
    folder.write(&format!("{name}.jpg"), record.on(&scene::jpeg(picture)));
    let run = folder.run(&format!("scan {name}.jpg --out {name} --effort quick {more}"));
    assert!(folder.path(name).exists(), "{}", run.stderr);
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((number(value) / expected - 1.0).abs() < 0.01, "{value} is not {expected}");
}

#[test]
fn an_area_twice_the_footprint_is_half_searched_and_overlap_adds_nothing() {
    let (folder, [long, wide]) = (Folder::new(), FOOTPRINT_M);
    let area = rectangle([-long / 2.0, -wide / 2.0], [1.5 * long, wide / 2.0]);
    folder.write("a.geojson", geojson(&[("Segment 4", &[area])]));
    scan_photo(&folder, "first", [0.0; 2], HEIGHT_M, &empty_field(), "--area a.geojson");
    scan_photo(&folder, "again", [0.0; 2], HEIGHT_M, &empty_field(), "");
    scan_photo(&folder, "north", [long, 0.0], HEIGHT_M, &empty_field(), "");
    std::fs::remove_file(folder.path("a.geojson")).unwrap();

    let area = |missions: &str| folder.json(&format!("coverage {missions}"))["areas"][0].clone();
    let half = area("first");
    assert_eq!(half["name"], "Segment 4");
    assert_near(&half["area_ha"], 2.0 * long * wide / 1e4);
    assert_near(&half["searched_ha"], long * wide / 1e4);
    assert_near(&half["unsearched_ha"], long * wide / 1e4);
    assert!((0.25..=0.5).contains(&number(&half["pod"])), "{half}");
    assert_eq!(area("first again"), half);
    assert!((number(&area("north first")["pod"]) - 2.0 * number(&half["pod"])).abs() < 0.02);
    assert_near(&area("first --cover-factor 0.5")["pod_with_cover"], number(&half["pod"]) / 2.0);
    folder
        .run("coverage first")
        .exits(0)
        .prints("Segment 4: 0.05 of 0.10 ha searched")
        .prints("in the open");
}

#[test]
fn every_kind_of_area_file_gives_the_same_areas() {
    let (folder, outline, hole) =
        (Folder::new(), rectangle([0.0; 2], [200.0, 100.0]), rectangle([50.0; 2], [100.0, 70.0]));
    let other = rectangle([0.0, 200.0], [100.0, 300.0]);
    let plain = geojson(&[
        ("Ridge & Gorge", &[outline.clone(), hole.clone()]),
        ("Lac Bleu é", std::slice::from_ref(&other)),
    ]);
    folder.write("plain.geojson", &plain);
    // CalTopo has titles, folders without geometry, markers, tracks, and four numbers in a corner.
    let mut caltopo: Value = serde_json::from_str(&plain.replace("\"name\"", "\"title\"")).unwrap();
    for corner in caltopo["features"][1]["geometry"]["coordinates"][0].as_array_mut().unwrap() {
        corner.as_array_mut().unwrap().extend([json!(0), json!(0)]);
    }
    caltopo["features"].as_array_mut().unwrap().extend([
        json!({"type": "Feature", "geometry": null, "properties": {"title": "Day 1", "class": "Folder"}}),
        json!({"type": "Feature", "geometry": {"type": "Point", "coordinates": [8, 46]}, "properties": {"title": "Base"}}),
        json!({"type": "Feature", "geometry": {"type": "LineString", "coordinates": ring(&hole)}, "properties": {"title": "Team 2"}}),
    ]);
    folder.write("CALTOPO.JSON", format!("\u{feff}{caltopo:#}").replace('\n', "\r\n"));
    let Some(ogr2ogr) = program("ogr2ogr") else { return };
    folder.tool(ogr2ogr, "-f KML gdal.kml plain.geojson");
    let mut kmz = zip::ZipWriter::new(Cursor::new(Vec::new()));
    kmz.start_file("doc.kml", zip::write::SimpleFileOptions::default()).unwrap();
    kmz.write_all(folder.read("gdal.kml").as_bytes()).unwrap();
    folder.write("zipped.kmz", kmz.finish().unwrap().into_inner());
    folder.tool(
        program("ogr2ogr").unwrap(),
        "-f GPX -nlt MULTILINESTRING -where FID=1 track.gpx plain.geojson",
    );

    folder.scan_scene("mission --effort quick").exits(0);
    for file in ["plain.geojson", "CALTOPO.JSON", "gdal.kml", "zipped.kmz", "track.gpx"] {
        let report = folder.json(&format!("coverage mission --area {file}"));
        let (areas, expected) =
            (report["areas"].as_array().unwrap(), [("Ridge & Gorge", 1.9), ("Lac Bleu é", 1.0)]);
        let expected = &expected[usize::from(file == "track.gpx")..];
        assert_eq!(areas.len(), expected.len(), "{file}: {report}");
        for (area, (name, hectares)) in areas.iter().zip(expected) {
            assert_eq!((&area["name"], number(&area["pod"])), (&json!(name), 0.0), "{file}");
            assert_near(&area["unsearched_ha"], *hectares);
        }
    }
}

#[test]
fn odd_areas_are_handled_or_refused_with_the_cause() {
    let folder = Folder::new();
    scan_photo(&folder, "mission", [0.0; 2], HEIGHT_M, &empty_field(), "");
    let with = |corners: &[[f64; 2]]| {
        folder.write("a.geojson", json!({"type": "Polygon", "coordinates": [corners]}).to_string());
        folder.run("coverage mission --area a.geojson")
    };
    let bow_tie = ring(&[[0.0, 0.0], [100.0, 200.0], [0.0, 200.0], [100.0, 0.0]]);
    with(&bow_tie).exits(0).prints("of 1.00 ha").logs("crosses itself");
    let square = ring(&rectangle([0.0; 2], [100.0; 2]));
    with(&square.iter().map(|&[lon, lat]| [lat, lon]).collect::<Vec<_>>())
        .exits(1)
        .logs("are swapped");
    with(&[[44.0, -121.0], [44.1, -121.0], [44.1, -121.1]]).exits(1).logs("longitude first");
    with(&[[420e3, 5.1e6], [421e3, 5.1e6], [421e3, 5.2e6]]).exits(1).logs("WGS 84");
    with(&[[8.0, 46.0], [18.0, 46.0], [18.0, 47.0]]).exits(1).logs("limit of 300 km");
    with(&[[8.0, 46.0], [8.0, 46.1], [8.0, 46.0]]).exits(1).logs("encloses no ground");
    // On the equator, a thousandth of a degree is 111.32 m of longitude and 110.57 m of latitude.
    with(&[[179.9995, 0.0], [-179.9995, 0.0], [-179.9995, 0.001], [179.9995, 0.001]])
        .exits(0)
        .prints("of 1.23 ha")
        .logs("KM FROM THE FLIGHTS");
    folder.run("scan mission.jpg a.geojson --out other").exits(1).logs("--area");
    folder.run("coverage mission --area mission.jpg").exits(1).logs("not GeoJSON, KML, KMZ or GPX");
}

#[test]
fn the_probability_is_lower_for_blurred_dim_or_high_pictures_and_zero_for_black() {
    let (folder, sharp) = (Folder::new(), empty_field());
    folder.write("a.geojson", geojson(&[("Middle", &[rectangle([-8.0; 2], [8.0; 2])])]));
    let dimmed = |times: u8| {
        RgbImage::from_fn(SIZE_PX[0], SIZE_PX[1], |x, y| {
            Rgb(sharp[(x, y)].0.map(|level| level / times))
        })
    };
    let pod = |name: &str, height_m: f64, picture: &RgbImage| {
        scan_photo(&folder, name, [0.0; 2], height_m, picture, "--area a.geojson");
        number(&folder.json(&format!("coverage {name}"))["areas"][0]["pod"])
    };
    let best = pod("sharp", HEIGHT_M, &sharp);
    let worse = [
        pod("blurred", HEIGHT_M, &imageops::fast_blur(&sharp, 4.0)),
        pod("dim", HEIGHT_M, &dimmed(5)),
        pod("high", 2.5 * HEIGHT_M, &sharp),
    ];
    assert!(worse.iter().all(|&pod| 0.0 < pod && pod < 0.9 * best), "{worse:?} against {best}");
    assert_eq!(
        [pod("black", HEIGHT_M, &dimmed(255)), pod("too-high", 6.0 * HEIGHT_M, &sharp)],
        [0.0; 2]
    );
}

#[test]
fn on_a_generated_flight_the_probability_is_near_the_share_of_people_found() {
    let (folder, mut random) = (Folder::new(), fastrand::Rng::with_seed(16));
    let spot = |index: u32| {
        [
            15.0 * f64::from(index / 4) + 8.0 * random.f64(),
            15.0 * f64::from(index % 4) + 8.0 * random.f64(),
        ]
    };
    let people: Vec<Spot> = (0..16).map(spot).collect();
    let world = World::with(&people);
    // The flight leaves out the area's eastern half.
    for step in 0..5 {
        let spot = [13.0 * f64::from(step), 12.0];
        let record = Record::dji(degrees(spot), HEIGHT_M, [0.0, -90.0, 0.0]);
        folder.write(
            &format!("card/{step}.jpg"),
            record.on(&scene::jpeg(&world.picture(spot, 0.0, HEIGHT_M))),
        );
    }
    folder.write("a.geojson", geojson(&[("All", &[rectangle([0.0; 2], [53.0; 2])])]));
    folder.run("scan card --out mission --area a.geojson").exits(0).prints("All: 0.13 of 0.28 ha");
    let alerts = folder.alerts("mission");
    let is_found =
        |person: &&Spot| alerts.iter().any(|alert| distance_m(alert, degrees(**person)) < 3.0);
    let found = people.iter().filter(is_found).count() as f64 / people.len() as f64;
    let predicted = number(&folder.json("coverage mission")["areas"][0]["pod"]);
    println!("found {found}, predicted {predicted}");
    // These people are plainer than real ones who lie down, so the figure may be well under.
    assert!((-0.3..=0.05).contains(&(predicted - found)), "{predicted} against {found}");
}

#[test]
fn ground_behind_a_ridge_is_not_searched() {
    let folder = Folder::new();
    // From 34 m up, a ridge 20 m high and 20 m away hides the level ground out to 48 m.
    let ridge = |[north, _]: Spot| 500.0 + (20.0 - 2.5 * (north - 20.0).abs()).max(0.0);
    let Some(()) = write_terrain(&folder, "ridge.tif", ridge) else { return };
    let behind = rectangle([31.0, -5.0], [42.0, 5.0]);
    folder.write("a.geojson", geojson(&[("Behind", &[behind])]));
    folder.write(
        "a.jpg",
        Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -45.0, 0.0])
            .on(&scene::jpeg(&empty_field())),
    );
    let seen = |out: &str, more: &str| {
        folder
            .run(&format!("scan a.jpg --effort quick --area a.geojson --out {out} {more}"))
            .exits(0);
        let area = &folder.json(&format!("coverage {out}"))["areas"][0];
        [number(&area["searched_ha"]), number(&area["pod"])]
    };
    assert!(seen("level", "")[0] > 0.0105);
    assert_eq!(seen("ridge", "--terrain ridge.tif --launch 46.55,7.98"), [0.0; 2]);
}

#[test]
fn the_second_day_shows_what_was_dismissed_and_what_is_new_and_the_debrief_fits_a_page() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    let areas: [(&str, &[_]); 2] = [
        ("<b>West", &[rectangle([-10.0; 2], [60.0, 12.0])]),
        ("East", &[rectangle([-10.0, 12.0], [60.0, 80.0])]),
    ];
    folder.write("a.geojson", geojson(&areas));
    folder.run("scan card --out monday --area a.geojson").exits(0);
    let id = folder
        .alerts("monday")
        .into_iter()
        .find(|alert| distance_m(alert, degrees(PEOPLE[0])) < 3.0)
        .unwrap()["id"]
        .clone();
    let review = Background::start(&folder, "review monday --listen 127.0.0.1:0");
    let dismiss = format!("POST {}/alerts/{id}/verdict", review.page().first_mission());
    review.page().ask(
        &dismiss,
        &["Content-Type: application/json"],
        r#"{"verdict": "dismissed", "note": "a rock"}"#,
    );
    drop(review);

    // One is at the dismissed spot, one is new on searched ground, and one is on ground not seen before.
    let people = [PEOPLE[0], [22.0, -9.0], [10.0, 70.0]];
    for (index, &spot) in people.iter().enumerate() {
        let picture = World::with(&people).picture(spot, 0.0, HEIGHT_M);
        folder.write(
            &format!("later/{index}.jpg"),
            Record::dji(degrees(spot), HEIGHT_M, [0.0, -90.0, 0.0]).on(&scene::jpeg(&picture)),
        );
    }
    folder.run("scan later --out tuesday").exits(0);
    let alerts = folder.alerts("tuesday monday");
    let marks = people.map(|spot| {
        let alert = alerts
            .iter()
            .find(|alert| alert["mission"] == "tuesday" && distance_m(alert, degrees(spot)) < 3.0)
            .unwrap();
        assert_eq!(alert["verdict"], "unreviewed");
        [alert["dismissed_before"].is_string(), alert["is_new"] == true]
    });
    assert_eq!(marks, [[true, false], [false, true], [false, false]]);

    let debrief = folder
        .run("export monday tuesday --format debrief --only all")
        .exits(0)
        .prints("a rock")
        .prints("in the open")
        .stdout;
    folder.write("debrief.html", debrief);
    folder.write("pod.geojson", folder.run("export monday tuesday --format pod").exits(0).stdout);
    let Some(ogrinfo) = program("ogrinfo") else { return };
    assert!(folder.tool(ogrinfo, "-al pod.geojson").contains("% for a person in the open"));
    let review = Background::start(&folder, "review monday tuesday --listen 127.0.0.1:0");
    review.page().browse(&folder, "second_day");
}

#[test]
fn a_debrief_grows_in_step_with_its_areas_and_namesakes_are_numbered() {
    let folder = Folder::new();
    scan_photo(&folder, "mission", [0.0; 2], HEIGHT_M, &empty_field(), "");
    let [few, many] = [40, 400].map(|count: u32| {
        let square = |index: u32| {
            let corner = [index / 10, index % 10].map(|step| 100.0 * f64::from(step));
            [rectangle(corner, corner.map(|edge_m| edge_m + 50.0))]
        };
        let squares: Vec<_> = (0..count).map(square).collect();
        let areas: Vec<_> = squares.iter().map(|rings| ("Field", &rings[..])).collect();
        folder.write("a.geojson", geojson(&areas));
        let export = folder.run("export mission --format debrief --area a.geojson");
        export.exits(0).prints(&format!("Debrief: Field ({count})")).stdout.len()
    });
    assert!(many < 12 * few, "{many} bytes for 400 areas, and {few} for 40");
}
