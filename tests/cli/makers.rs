//! Each maker's and each map's own way of writing things gives the right place.

use exif::Tag;
use image::RgbImage;
use serde_json::{Value, json};

use crate::flight::{HOME, Record, degrees, distance_m, text};
use crate::needs::{program, shared};
use crate::program::{Folder, json_lines, number};
use crate::scene;

/// Locates the middle of a photo from 50 m up.
fn middle(xmp: &str, more: Vec<(Tag, exif::Value)>, flags: &str) -> Value {
    let (folder, xmp) = (Folder::new(), Some(format!(r#"m:RelativeAltitude="50" {xmp}>"#)));
    let record = Record { xmp, more, ..Record::dji(HOME, 0.0, [0.0; 3]) };
    folder.write("a.jpg", record.on(&scene::jpeg(&RgbImage::new(400, 300))));
    folder.json(&format!("locate a.jpg 200 150 {flags}"))
}

#[test]
fn a_heading_or_a_track_stands_in_for_a_yaw_and_each_pitch_convention_is_known() {
    let angle = |tag| vec![(tag, exif::Value::Rational(vec![(90, 1).into()]))];
    let model = |name| vec![(Tag::Model, text(name))];
    for (xmp, more, flags, most_radius_m) in [
        (r#"m:GimbalPitchDegree="-45" m:FlightYawDegree="90""#, vec![], "", 30.0),
        (r#"m:GimbalPitchDegree="-45""#, angle(Tag::GPSImgDirection), "", 30.0),
        ("", angle(Tag::GPSImgDirection), "--gimbal-pitch -45", 30.0),
        ("", angle(Tag::GPSTrack), "--gimbal-pitch -45", 110.0),
        (r#"m:Yaw="90" m:Pitch="-45""#, model("XL715"), "", 30.0),
        (r#"m:Make="Autel Robotics" m:Yaw="90" m:Pitch="-45""#, vec![], "", 30.0),
        (r#"m:Make="Autel Robotics" m:Yaw="90" m:Pitch="45""#, model("XT705"), "", 30.0),
        // A plane that flies north and banks left looks east.
        (r#"m:Make="Sentera" m:Yaw="0" m:Pitch="0" m:Roll="-45""#, vec![], "", 30.0),
        (r#"m:Make="senseFly" m:Yaw="90" m:Pitch="45""#, vec![], "", 30.0),
        (
            r#"xmlns:sensefly="http://ns.sensefly.com/sensefly/1.0/" m:Heading="90" m:PitchAngle="45""#,
            vec![],
            "",
            30.0,
        ),
        (
            r#"m:PlatformYaw="60" m:PlatformPitch="0" m:CameraYaw="30/1" m:CameraPitch="-450/10""#,
            vec![],
            "",
            30.0,
        ),
    ] {
        let placed = middle(xmp, more, flags);
        assert!(
            distance_m(&placed, degrees([0.0, 50.0])) < 0.05
                && number(&placed["radius_m"]) < most_radius_m,
            "{xmp} {flags}: {placed}"
        );
    }
    let upward = middle(r#"m:GimbalYawDegree="9" m:GimbalPitchDegree="20""#, vec![], "");
    assert!(
        upward["reason"]
            .as_str()
            .unwrap()
            .contains("above the horizon; point the camera further down")
    );
}

#[test]
fn angles_whose_convention_is_not_known_give_only_the_cameras_place() {
    for xmp in [
        r#"m:Make="Parrot" m:Model="Disco" m:Yaw="90" m:Pitch="-3""#,
        r#"m:Yaw="90" m:Pitch="0""#,
        r#"m:CameraPitch="-45""#,
    ] {
        assert_eq!(middle(xmp, vec![], "")["basis"], "camera", "{xmp}");
    }
}

#[test]
fn a_lens_that_does_not_fit_its_picture_is_not_used() {
    let (Some(files), folder) = (shared("data/misread"), Folder::new()) else { return };
    folder.link("in", &files);
    let placed = folder.json("locate in/skydio-thermal.jpg 620 31 --height 90");
    assert!(
        distance_m(&placed, [39.700120, -105.099793]) < 0.5 && number(&placed["radius_m"]) < 10.0,
        "{placed}"
    );
    for flags in ["", "--fov 70 --gimbal-pitch -90"] {
        folder
            .run(&format!("locate in/sphere.jpg 1536 768 {flags}"))
            .prints("No position: it is a stitched panorama from 39.70000");
    }

    let whole = |tag, value: u32| (tag, exif::Value::Long(vec![value]));
    let calibrated = r#"m:CalibratedFocalLength="4900" m:CalibratedOpticalCenterX="2000""#;
    for ([width, height], xmp, more, focal_35mm, right_m) in [
        // These are a cropped photo, another maker's calibration of a larger one, and a wide panorama.
        (
            [300, 300],
            "",
            vec![whole(Tag::PixelXDimension, 400), whole(Tag::PixelYDimension, 300)],
            Some(24),
            None,
        ),
        ([640, 512], calibrated, vec![], None, None),
        ([900, 300], "", vec![], Some(24), None),
        // This thermal photo gives the 24 mm of the colour camera, where its own has 40.
        ([640, 512], "", vec![(Tag::Model, text("M3T"))], Some(24), Some(21.1)),
        (
            [400, 225],
            "",
            vec![whole(Tag::PixelXDimension, 400), whole(Tag::PixelYDimension, 300)],
            Some(24),
            Some(36.1),
        ),
    ] {
        let xmp = Some(format!(
            r#"m:RelativeAltitude="50" m:GimbalYawDegree="0" m:GimbalPitchDegree="-90" {xmp}>"#
        ));
        let record = Record { place: Some(HOME), xmp, more, focal_35mm };
        folder.write("a.jpg", record.on(&scene::jpeg(&RgbImage::new(width, height))));
        let placed = folder.json(&format!("locate a.jpg {width} {}", f64::from(height) / 2.0));
        match right_m {
            Some(right_m) => {
                assert!(distance_m(&placed, degrees([0.0, right_m])) < 0.2, "{placed}")
            }
            None => assert!(placed["lat"].is_null(), "{placed}"),
        }
    }
}

#[test]
fn a_portrait_and_a_photo_of_48_megapixels_place_their_pixels() {
    let folder = Folder::new();
    // From 50 m with a 24 mm lens, the longer side spans 72.1 m.
    for ([width, height], roll_deg, [x, y], spot) in [
        ([300, 400], 0.0, [300, 0], [36.1, 27.0]),
        ([300, 400], 90.0, [300, 0], [36.1, 27.0]),
        ([8064, 6048], 0.0, [8064, 0], [27.0, 36.1]),
    ] {
        let record =
            Record { focal_35mm: Some(24), ..Record::dji(HOME, 50.0, [0.0, -90.0, roll_deg]) };
        folder.write("a.jpg", record.on(&scene::jpeg(&RgbImage::new(width, height))));
        let placed = folder.json(&format!("locate a.jpg {x} {y}"));
        assert!(distance_m(&placed, degrees(spot)) < 0.2, "{roll_deg}: {placed}");
    }
}

#[test]
fn a_table_names_the_columns_that_it_cannot_use() {
    let folder = Folder::new();
    folder.write(
        "a.csv",
        "time,lat,lon,baro_height,cam_tilt,volts\n2026-06-23 16:33:04,46.5,7.9,30,45,12\n",
    );
    let run = folder.run("telemetry a.csv").exits(0);
    run.logs(r#"columns "baro_height", "cam_tilt" are not understood"#)
        .logs(r#"columns "volts" are not used"#);
    let Some(files) = shared("data/misread") else { return };
    folder.link("in", &files);
    let poses = json_lines(&folder.run("telemetry in/dji-log-parser.csv").exits(0).stdout);
    assert_eq!((poses.len(), &poses[59]["clock"]), (60, &json!("2026-06-19 12:00:59")));
    assert!(
        poses[0]["heights"]["above_launch_m"] == 50.0
            && (number(&poses[0]["yaw_pitch_roll_deg"][1]) + 45.0).abs() < 1e-6
    );
}

#[test]
fn the_phantom_4_rtks_and_autels_subtitles_give_their_gimbal_and_home() {
    let folder = Folder::new();
    for line in [
        "F/5.6, SS 400, RTK (-58.851745, -34.237922, 15), HOME (-58.847509, -34.232707, -57.98m), D 698.70m, H 85.80m, F.PRY (2.7°, -7.0°, 111.1°), G.PRY (-24.5°, 0.0°, 110.5°)",
        "HOME(W: 58.847509, S: 34.232707) 2025-08-27 13:21:35\nGPS(W: 58.851745, S: 34.237922, 174.21m)\nF.PRY (2.7°, -7.0°, 111.1°), G.PRY (-24.5°, 0.0°, 110.5°)",
    ] {
        folder.write("a.srt", format!("1\n00:00:00,000 --> 00:00:01,000\n{line}\n"));
        let pose = json_lines(&folder.run("telemetry a.srt").exits(0).stdout).remove(0);
        assert_eq!(
            json!([pose["lat"], pose["lon"], pose["launch"]]),
            json!([-34.237922, -58.851745, { "lat": -34.232707, "lon": -58.847509 }])
        );
        assert!(
            (0..3).all(|axis| (number(&pose["yaw_pitch_roll_deg"][axis])
                - [110.5, -24.5, 0.0][axis])
                .abs()
                < 1e-6),
            "{pose}"
        );
    }
}

#[test]
fn heights_in_any_unit_and_an_uncorrected_lens_give_the_right_place() {
    let (Some(files), Some(_), folder) =
        (shared("data/misread"), program("gdal_translate"), Folder::new())
    else {
        return;
    };
    folder.link("in", &files);
    let translate = |options: &str| {
        folder.tool(
            program("gdal_translate").unwrap(),
            &format!("in/slope-metres.tif -ot Float32 {options}"),
        )
    };
    translate("-scale 0 0.3048 0 1 -a_srs EPSG:32610+6360 vertical.tif");
    translate("-scale 0 1 -1000 -998 -a_scale 0.5 -a_offset 500 -a_srs EPSG:32610+5703 axis.tif");
    translate("-scale 0 1 0 100 sidecar.tif");
    folder.write("sidecar.tif.aux.xml", "<PAMDataset><PAMRasterBand band=\"1\"><UnitType>cm</UnitType></PAMRasterBand></PAMDataset>");
    let locate = |model: &str| {
        format!("locate in/oblique.jpg 400 300 --terrain {model}.tif --launch 44.2,-121.7")
    };
    for model in
        ["in/slope-metres", "in/slope-feet", "in/slope-scaled", "vertical", "axis", "sidecar"]
    {
        let placed = folder.json(&locate(model));
        assert!(distance_m(&placed, [44.200663, -121.7]) < 0.15, "{model}: {placed}");
    }
    folder.tool(program("gdalwarp").unwrap(), "-t_srs EPSG:2270 in/slope-metres.tif unstated.tif");
    folder.run(&locate("unstated")).exits(1).logs("does not give the unit of its heights");
    assert!(
        distance_m(&folder.json("locate in/barrel.jpg 45.4 34.1"), [44.200462, -121.700856]) < 0.15
    );
}
