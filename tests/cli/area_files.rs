//! No part of an area file is dropped or joined without a word, whoever wrote it.

use std::io::{Cursor, Write};

use crate::areas::{geojson, rectangle};
use crate::flight::{Spot, degrees};
use crate::needs::{program, shared};
use crate::program::{Folder, Run, number};

/// Gives each area's name and hectares, and what sarspot said.
fn read(folder: &Folder, file: &str) -> (Vec<(String, f64)>, Run) {
    let run = folder.run(&format!("prepare {file}.out --offline --area {file}")).exits(0);
    let areas = folder.json(&format!("coverage {file}.out"))["areas"].take();
    let area = |area: &serde_json::Value| {
        (
            area["name"].as_str().unwrap().to_owned(),
            (10.0 * number(&area["area_ha"])).round() / 10.0,
        )
    };
    (areas.as_array().unwrap().iter().map(area).collect(), run)
}

fn corners(spots: &[Spot], form: fn(f64, f64) -> String) -> String {
    spots.iter().map(|&spot| degrees(spot)).map(|[lat, lon]| form(lat, lon)).collect()
}

fn kml(placemarks: &[(&str, String)]) -> String {
    let mark = |(name, inside): &(&str, String)| {
        format!("<Placemark><name>{name}</name>{inside}</Placemark>")
    };
    format!(
        "<kml xmlns:gx='urn:gx'><Document>{}</Document></kml>",
        placemarks.iter().map(mark).collect::<String>()
    )
}

fn path(spots: &[Spot]) -> String {
    format!(
        "<LineString><coordinates>{}</coordinates></LineString>",
        corners(spots, |lat, lon| format!("{lon},{lat},0 "))
    )
}

fn polygon(spots: &[Spot]) -> String {
    format!(
        "<Polygon><outerBoundaryIs>{}</outerBoundaryIs></Polygon>",
        path(spots).replace("LineString", "LinearRing")
    )
}

fn zipped(files: &[(&str, &[u8])]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[test]
fn the_files_that_were_misread_give_their_areas() {
    let (Some(files), folder) = (shared("data/misread"), Folder::new()) else { return };
    for (file, names) in [
        ("undeclared-prefix.kml", &["North"][..]),
        ("from-gdal.kmz", &["Segment 1"]),
        ("three-outlines.gpx", &["Segment 1", "Segment 1 (2)", "Segment 1 (3)"]),
    ] {
        folder.link(file, &files.join(file));
        assert_eq!(
            read(&folder, file).0,
            names.iter().map(|&name| (name.to_owned(), 4.0)).collect::<Vec<_>>()
        );
    }
}

#[test]
fn every_way_that_google_earth_takes_an_area_gives_the_whole_of_it() {
    let (folder, square) = (Folder::new(), rectangle([0.0; 2], [100.0; 2]));
    let (plain, closed) =
        (kml(&[("Höhe", polygon(&square))]), [&square[..], &square[..1]].concat());
    let track = corners(&closed, |lat, lon| format!("<gx:coord>{lon} {lat} 0</gx:coord>"));
    let declared = |encoding| format!("<?xml version='1.0' encoding='{encoding}'?>{plain}");
    let utf_16: Vec<u8> = format!("\u{feff}{}", declared("UTF-16"))
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let linking =
        "<kml><NetworkLink><Link><href>files/My%20Area.kml</href></Link></NetworkLink></kml>";
    let files: [Vec<u8>; 10] = [
        plain.replacen(",0 ", ",0 <!-- ridge -->\n", 3).into(),
        plain.replace(",0 ", ",0,").into(),
        plain.replace(",0 ", " \r\n\t").replace(',', " , ").into(),
        plain.replace("<Document>", "<Document xsi:a='b'><atom:link/>").into(),
        kml(&[("Höhe", path(&square).replace("LineString", "LinearRing"))]).into(),
        kml(&[("<![CDATA[Höhe]]>", format!("<gx:Track>{track}</gx:Track>"))]).into(),
        declared("ISO-8859-1").chars().map(|letter| letter as u8).collect(),
        declared("UTF-16").into(),
        zipped(&[("doc.kml", &utf_16)]),
        zipped(&[
            ("doc.kml", linking.as_bytes()),
            ("files/My Area.kml", plain.as_bytes()),
            ("__MACOSX/._doc.kml", &[0]),
        ]),
    ];
    for (index, bytes) in files.iter().enumerate() {
        folder.write(&format!("{index}.kml"), bytes);
        let (areas, run) = read(&folder, &format!("{index}.kml"));
        assert_eq!((areas, run.stderr.as_str()), (vec![("Höhe".to_owned(), 1.0)], ""), "{index}");
    }
}

#[test]
fn every_form_that_gdal_writes_keeps_each_area_and_its_hole() {
    let (Some(_), folder) = (program("ogr2ogr"), Folder::new()) else { return };
    let holed = [rectangle([0.0; 2], [200.0; 2]), rectangle([50.0; 2], [150.0; 2])];
    folder.write(
        "in.geojson",
        geojson(&[("A", &holed), ("B", &[rectangle([300.0; 2], [400.0; 2])])]),
    );
    for (file, options) in [
        ("a.kml", "LIBKML"),
        ("a.kmz", "LIBKML"),
        ("a.gpx", "GPX -nlt MULTILINESTRING"),
        ("a.geojsons", "GeoJSONSeq"),
    ] {
        folder.tool(program("ogr2ogr").unwrap(), &format!("-f {options} {file} in.geojson"));
        assert_eq!(read(&folder, file).0, [("A".to_owned(), 3.0), ("B".to_owned(), 1.0)], "{file}");
    }
}

#[test]
fn whatever_is_left_out_or_joined_is_named() {
    let (folder, square) = (Folder::new(), rectangle([0.0; 2], [100.0; 2]));
    let open = path(&rectangle([200.0, 0.0], [300.0, 300.0])[..3]);
    let segment = |spots: &[Spot]| {
        format!(
            "<trkseg>{}</trkseg>",
            corners(spots, |lat, lon| format!("<trkpt lat='{lat}' lon='{lon}'/>"))
        )
    };
    let walked = segment(&square[..3]) + &segment(&[[100.0, 80.0], square[3], square[0]]);
    let link = "<NetworkLink><Link><href>more.kml</href></Link></NetworkLink><Placemark>";
    for (index, (text, said)) in [
        (
            kml(&[("A", polygon(&square)), ("Gully", path(&square))]),
            "since the file has polygons: \"Gully\"",
        ),
        (kml(&[("A", path(&square)), ("Gully", open)]), "do not end near their start: \"Gully\""),
        (kml(&[("A", path(&square))]), "a gap of 100 m in the outline of \"A\""),
        (format!("<gpx><trk><name>A</name>{walked}</trk></gpx>"), "a gap of 20 m"),
        (kml(&[("A", polygon(&square))]).replace("<Placemark>", link), "links to \"more.kml\""),
    ]
    .into_iter()
    .enumerate()
    {
        folder.write(&index.to_string(), text);
        let (areas, run) = read(&folder, &index.to_string());
        assert_eq!(areas, [("A".to_owned(), 1.0)]);
        run.logs(said);
    }
}

#[test]
fn an_oversized_area_file_is_refused_within_half_a_gigabyte() {
    let (Some(_), folder) = (program("prlimit"), Folder::new()) else { return };
    let tags = format!("<kml>{}</kml>", "<a/>".repeat(15_000_000));
    folder.write("tags.kmz", zipped(&[("doc.kml", tags.as_bytes())]));
    folder.write("bomb.kmz", zipped(&[("doc.kml", &vec![b' '; 70 << 20])]));
    folder.write(
        "corners.geojson",
        format!(r#"{{"type":"Polygon","coordinates":[[{}[0,0]]]}}"#, "[0,0],".repeat(10_000_000)),
    );
    for file in ["tags.kmz", "bomb.kmz", "corners.geojson"] {
        let arguments = format!(
            "--data=500000000 {} prepare out --offline --area {file}",
            env!("CARGO_BIN_EXE_sarspot")
        );
        let mut limited = program("prlimit").unwrap();
        Run::from(
            limited.current_dir(folder.path("")).args(arguments.split(' ')).output().unwrap(),
        )
        .exits(1)
        .logs("over the limit of");
    }
}
