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
        (r#"m:Yaw="0" m:Pitch="0" m:Roll="-45""#, vec![], "", 30.0),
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
