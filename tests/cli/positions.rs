//! `sarspot locate` puts a pixel in the right place, or says why it cannot.

use exif::Tag;
use image::RgbImage;
use serde_json::{Value, json};

use crate::flight::{FOCAL_PX, HOME, Record, SIZE_PX, degrees, distance_m};
use crate::needs::{peer, program, shared};
use crate::program::{Folder, json_lines, number};
use crate::scene;

fn locate_in(folder: &Folder, record: &Record, [x, y]: [f64; 2], flags: &str) -> Value {
    folder.write("alone/a.jpg", record.on(&scene::jpeg(&RgbImage::new(SIZE_PX[0], SIZE_PX[1]))));
    folder.json(&format!("locate alone/a.jpg {x} {y} {flags}"))
}

fn locate(record: &Record, pixel: [f64; 2], flags: &str) -> Value {
    locate_in(&Folder::new(), record, pixel, flags)
}

fn lat_lon(placed: &Value) -> [f64; 2] {
    [number(&placed["lat"]), number(&placed["lon"])]
}

#[test]
fn real_tie_points_agree_and_the_three_wrong_headings_are_corrected() {
    let Some(photos) = shared("data/flight") else { return };
    let folder = Folder::new();
    folder.link("flight", &photos);
    let mut furthest_m = [0.0_f64; 2];
    for pair in json_lines(&folder.read("flight/tie-points.jsonl")) {
        let [(a, is_a_wrong), (b, is_b_wrong)] = [0, 1].map(|side| {
            let (frame, x, y) =
                (pair[side]["frame"].as_str().unwrap(), &pair[side]["x"], &pair[side]["y"]);
            let (placed, is_wrong) =
                (folder.json(&format!("locate flight/{frame} {x} {y}")), frame < "DJI_0030");
            assert_eq!(
                placed["heading"],
                if is_wrong { "corrected" } else { "confirmed" },
                "{frame}"
            );
            (placed, is_wrong)
        });
        let (apart_m, kind) = (distance_m(&a, lat_lon(&b)), usize::from(is_a_wrong || is_b_wrong));
        assert!(apart_m < number(&a["radius_m"]).min(number(&b["radius_m"])), "{a} {b}");
        furthest_m[kind] = furthest_m[kind].max(apart_m);
    }
    println!("furthest apart: {furthest_m:?}");
    assert!(furthest_m[0] > 0.0 && furthest_m[0] <= 3.0 && furthest_m[1] <= 5.0);
}

fn assert_matches_pyproj(cases: &[Value], prepare: impl Fn(&Folder, &Value) -> String) {
    let Some(pyproj) = peer("ground_truth.py") else { return };
    let folder = Folder::new();
    folder.write("cases.json", json!(cases).to_string());
    let expected = json_lines(&folder.tool(pyproj, "cases.json"));
    assert_eq!(expected.len(), cases.len());
    for (case, expected) in cases.iter().zip(expected) {
        let (place, angles, pixel) =
            serde_json::from_value(json!([case["place"], case["angles"], case["pixel"]])).unwrap();
        let flags = format!(
            "{} --launch {},{}",
            prepare(&folder, case),
            expected["launch"][0],
            expected["launch"][1]
        );
        let placed =
            locate_in(&folder, &Record::dji(place, number(&case["height"]), angles), pixel, &flags);
        assert!(
            placed["lat"].is_number() && distance_m(&placed, lat_lon(&expected)) < 0.1,
            "{case}: {placed}, not {expected}"
        );
        assert_eq!(
            placed["basis"],
            if case.get("terrain").is_some() { "terrain" } else { "level-ground" }
        );
    }
}

fn random_case(rng: &mut fastrand::Rng, place: [f64; 2], height: f64) -> Value {
    let angles = [360.0 * rng.f64() - 180.0, -90.0 + 45.0 * rng.f64(), 30.0 * rng.f64() - 15.0];
    let pixel = SIZE_PX.map(|length| rng.u32(..length));
    json!({"place": place, "height": height, "angles": angles, "pixel": pixel, "size": SIZE_PX, "focal_px": FOCAL_PX})
}

#[test]
fn oblique_views_match_pyproj_in_every_hemisphere_and_over_the_date_line() {
    let places = [
        HOME,
        [61.2, -149.9],
        [-41.3, 174.8],
        [-33.4, -70.6],
        [-16.8, 179.99999],
        [65.9, -179.99999],
        [0.00001, 32.5],
        [78.2, 15.6],
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let cases: Vec<Value> =
        places.iter().cycle().take(48).map(|&place| random_case(&mut rng, place, 100.0)).collect();
    assert_matches_pyproj(&cases, |_, _| String::new());
}

#[test]
fn sloping_ground_matches_pyproj_in_every_kind_of_elevation_model() {
    let Some(_) = program("gdal_translate") else { return };
    let models = [
        (HOME, 4326, "N46E007.hgt", ""),
        ([-33.4, -70.6], 4326, "s34w071.SRTMGL3.hgt", ""),
        (HOME, 4326, "degrees.asc", "-ot Int16 -co COMPRESS=LZW -co PREDICTOR=2"),
        (
            HOME,
            4326,
            "points.asc",
            "-ot Float32 -mo AREA_OR_POINT=Point -of COG -co COMPRESS=DEFLATE -co PREDICTOR=YES",
        ),
        ([-41.3, 174.8], 32760, "utm.asc", "-ot Float64 -co TILED=YES"),
        ([45.2, 5.7], 2154, "lambert.asc", "-ot Float32 -a_nodata -9999"),
    ];
    let (mut rng, mut cases) = (fastrand::Rng::with_seed(2), Vec::new());
    // The launch point is over 30 m up the slope, so the last of these heights is safely negative.
    for ((place, epsg, file, options), height) in
        models.into_iter().flat_map(|model| [90.0, 30.0, -5.0].map(|height| (model, height)))
    {
        cases.push(random_case(&mut rng, place, height));
        cases.last_mut().unwrap()["terrain"] =
            json!({"epsg": epsg, "file": file, "options": options});
    }
    assert_matches_pyproj(&cases, |folder, case| {
        let [file, options] = ["file", "options"].map(|key| case["terrain"][key].as_str().unwrap());
        if options.is_empty() {
            return format!("--terrain {file}");
        }
        folder.tool(
            program("gdal_translate").unwrap(),
            &format!("-a_srs EPSG:{} {options} {file} model.TIF", case["terrain"]["epsg"]),
        );
        "--terrain model.TIF".to_owned()
    });
}

#[test]
fn every_makers_way_of_writing_a_pose_gives_the_same_spot() {
    let makers = [
        r#"m:RelativeAltitude="+50.00" m:GimbalYawDegree="+90.0" m:GimbalPitchDegree="-60.0" m:FlightYawDegree="12">"#,
        r#"undeclared:RelativeAltitude="50" m:GimbalYawDegree="90" m:GimbalPitchDegree="-60" m:Twice="1" m:Twice="2"><<"#,
        "><m:Make>Autel Robotics</m:Make><m:Yaw>90</m:Yaw><m:Pitch>30</m:Pitch><m:Roll>0</m:Roll><m:AboveGroundAltitude>5000/100</m:AboveGroundAltitude>",
        "><m:CameraYawDegree>90</m:CameraYawDegree><m:CameraPitchDegree>-60</m:CameraPitchDegree><m:AboveGroundAltitude>50</m:AboveGroundAltitude>",
        r#"><m:VehicleOrientationNED m:Yaw="5" m:Pitch="5"/><m:CameraOrientationNED m:Roll="0" m:Pitch="-60" m:Yaw="90"/>"#,
        r#"><m:CameraOrientationNED rdf:parseType="Resource"><m:Pitch>-60</m:Pitch><m:Yaw>90</m:Yaw></m:CameraOrientationNED>"#,
    ];
    for xmp in makers {
        let record = Record { xmp: Some(xmp.to_owned()), ..Record::dji(HOME, 0.0, [0.0; 3]) };
        let placed = locate(
            &record,
            [600.0, 450.0],
            if xmp.contains("Altitude") { "" } else { "--height 50" },
        );
        assert!(distance_m(&placed, degrees([0.0, 50.0 / 3_f64.sqrt()])) < 0.05, "{xmp}: {placed}");
    }
}

#[test]
fn a_roll_of_180_and_a_turned_photo_keep_their_spot() {
    // With the top of the picture to the north, 300 px right of the middle is east.
    let east = degrees([0.0, 40.0 * 300.0 / FOCAL_PX]);
    let flipped = locate(&Record::dji(HOME, 40.0, [180.0, -90.0, 180.0]), [900.0, 450.0], "");
    assert!(distance_m(&flipped, east) < 0.05 && number(&flipped["radius_m"]) < 8.0, "{flipped}");
    let turned = Record {
        more: vec![(Tag::Orientation, exif::Value::Short(vec![6]))],
        ..Record::dji(HOME, 40.0, [0.0, -90.0, 0.0])
    };
    assert!(distance_m(&locate(&turned, [450.0, 900.0], ""), east) < 0.05);
    // Looking forward or back: the radius must hold both.
    let open = locate(&Record::dji(HOME, 40.0, [180.0, -45.0, 180.0]), [600.0, 450.0], "");
    assert!(
        [40.0, -40.0]
            .iter()
            .all(|&north| distance_m(&open, degrees([north, 0.0])) < number(&open["radius_m"]))
    );
}

#[test]
fn without_an_attitude_the_radius_covers_the_footprint() {
    for (xmp, height_m, source) in
        [(Some(r#"m:RelativeAltitude="80">"#), 80.0, "above-launch"), (None, 120.0, "assumed")]
    {
        let placed = locate(
            &Record { xmp: xmp.map(str::to_owned), ..Record::dji(HOME, 0.0, [0.0; 3]) },
            [0.0, 0.0],
            "",
        );
        let to_corner_m = height_m * 750.0 / FOCAL_PX;
        assert_eq!(
            (lat_lon(&placed), &placed["basis"], &placed["height_source"]),
            (HOME, &json!("camera"), &json!(source))
        );
        assert!(
            (to_corner_m..1.6 * to_corner_m).contains(&number(&placed["radius_m"])),
            "{placed}"
        );
    }
}

#[test]
fn what_cannot_be_placed_has_no_position_and_a_reason() {
    let down = Record::dji(HOME, 40.0, [0.0, -90.0, 0.0]);
    let cases = [
        (Record::dji(HOME, 40.0, [10.0, -3.0, 0.0]), "horizon"),
        (Record::dji(HOME, 40.0, [10.0, 20.0, 0.0]), "horizon"),
        (Record::dji(HOME, -25.0, [0.0, -90.0, 0.0]), "-25.0 m"),
        (Record { focal_35mm: None, ..down.clone() }, "focal length"),
        (Record { focal_35mm: Some(0), ..down.clone() }, "focal length"),
        (Record { place: Some([0.0, 0.0]), ..down.clone() }, "no GPS"),
    ];
    for (record, cause) in cases {
        let placed = locate(&record, [600.0, 450.0], "");
        assert!(
            placed["lat"].is_null() && placed["reason"].as_str().unwrap().contains(cause),
            "{placed}"
        );
    }
    let set = locate(&Record { focal_35mm: None, ..down }, [1200.0, 450.0], "--fov 90");
    assert!(distance_m(&set, degrees([0.0, 40.0])) < 0.05);
}

#[test]
fn terrain_that_does_not_fit_is_named_and_never_trusted() {
    let (folder, mut record) = (Folder::new(), Record::dji(HOME, 40.0, [0.0, -90.0, 0.0]));
    record.xmp = record.xmp.map(|xmp| format!(r#"m:AbsoluteAltitude="960" {xmp}"#));
    for name in ["N46E007.hgt", "N10E010.hgt", "hills.hgt"] {
        folder.write(name, 1000_i16.to_be_bytes().repeat(1201 * 1201));
    }
    let with = |flags: &str| locate_in(&folder, &record, [600.0, 450.0], flags);
    assert_eq!(with("--terrain N10E010.hgt")["basis"], "level-ground");
    folder
        .write("site/team.toml", "[flight]\nterrain = ['../N46E007.hgt']\nlaunch = [46.5, 7.9]\n");
    assert_eq!(with("--config site/team.toml")["basis"], "terrain");
    let faults = [
        ("N46E007.hgt", "give --launch"),
        ("hills.hgt", "N46E007.hgt"),
        ("alone/a.jpg", "neither a GeoTIFF"),
        ("N46E007.hgt --launch 7.9,46.5", "latitude comes first"),
    ];
    for (flags, cause) in faults {
        folder.run(&format!("locate alone/a.jpg 1 1 --terrain {flags}")).exits(1).logs(cause);
    }
    folder.run("locate alone/a.jpg 1201 1").exits(1).logs("1200 x 900");
}
