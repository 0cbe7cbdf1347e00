//! Exports open in other people's readers, with users' text still text.

use serde_json::{Value, json};

use crate::background::Background;
use crate::flight::{HEIGHT_M, HOME, Record, World, degrees, distance_m, fly_two_lanes};
use crate::needs::{peer, program};
use crate::program::{Folder, json_lines, number};
use crate::scene;

const NOTE: &str = "=1+1, \"red\" <b>jacket</b> & dog]]>\n\u{1}é";

/// Windows allows no angle brackets in a name.
fn odd_name() -> &'static str {
    if crate::program::windows_program().is_some() { "@a&b.jpg" } else { "@<a&b>.jpg" }
}

/// A confirmed alert 5 m north of home, and one without a position. Gives each export as `out.*`.
fn with_exports() -> Folder {
    let (folder, picture) = (
        Folder::new(),
        scene::jpeg(&World::with(&[[5.0, 0.0]]).picture([0.0, 0.0], 0.0, HEIGHT_M)),
    );
    folder.write(
        &format!("card/{}", odd_name()),
        Record::dji(HOME, HEIGHT_M, [0.0, -90.0, 0.0]).on(&picture),
    );
    folder.write("card/bare.jpg", picture);
    folder.run("scan card --out mission").exits(0);
    let database = rusqlite::Connection::open(folder.path("mission/mission.db")).unwrap();
    let confirm =
        "INSERT INTO statements (alert_id, given_s, verdict, note) VALUES (1, 0, 'confirmed', ?)";
    database.execute(confirm, [NOTE]).unwrap();
    for format in ["geojson", "kml", "gpx", "csv", "cot", "html", "coverage"] {
        let run = folder.run(&format!("export mission --format {format}")).exits(0);
        assert_eq!(run.stderr.contains("NOT IN THIS FILE"), ["gpx", "cot"].contains(&format));
        folder.write(&format!("out.{format}"), run.stdout);
    }
    folder
}

#[test]
fn geojson_has_every_alert_with_what_caltopo_reads() {
    let export: Value = serde_json::from_str(&with_exports().read("out.geojson")).unwrap();
    let [placed, bare] = &export["features"].as_array().unwrap()[..] else { panic!("{export}") };
    let properties = &placed["properties"];
    assert_eq!(placed["geometry"]["coordinates"], json!([properties["lon"], properties["lat"]]));
    assert!(
        distance_m(properties, degrees([5.0, 0.0])) < 0.3 && number(&properties["radius_m"]) < 7.0
    );
    assert_eq!(
        ["title", "marker-color", "marker-symbol", "verdict", "note"].map(|key| &properties[key]),
        ["PERSON #1", "#E00000", "point", "confirmed", NOTE]
    );
    assert!(bare["geometry"].is_null() && bare["properties"]["id"] == 2);
    assert!(
        bare["properties"]["description"]
            .as_str()
            .unwrap()
            .contains("No position: the photo has no GPS")
    );
}

#[test]
fn gdal_opens_every_map_format() {
    let Some(_) = program("ogrinfo") else { return };
    let folder = with_exports();
    let cases = [
        ("geojson", "verdict (String) = confirmed"),
        ("kml", "radius_m (String) = "),
        ("gpx", "type (String) = confirmed"),
        ("coverage", "POLYGON ((7.9"),
        ("csv", "lat (String) = 46.55"),
    ];
    for (format, words) in cases {
        let listing = folder.tool(program("ogrinfo").unwrap(), &format!("-ro -al out.{format}"));
        assert!(listing.contains(words), "{listing}");
        assert!(
            ["coverage", "csv"].contains(&format)
                || listing.contains("POINT (7.9") && listing.contains(" 46.55004"),
            "{listing}"
        );
    }
    assert!(folder.read("out.kml").contains("&amp;lt;b&gt;jacket"));
}

#[test]
fn gpx_cot_and_csv_read_back_with_their_text_intact() {
    let folder = with_exports();
    for format in ["gpx", "cot", "csv"] {
        let Some(reader) = peer("read_exports.py") else { return };
        let alerts = json_lines(&folder.tool(reader, &format!("out.{format}")));
        assert!(distance_m(&alerts[0], degrees([5.0, 0.0])) < 0.3);
        let text = alerts[0]["text"].as_str().unwrap();
        if format == "csv" {
            let row: Value = serde_json::from_str(text).unwrap();
            assert_eq!(
                (alerts.len(), ["note", "frame", "verdict"].map(|key| row[key].as_str().unwrap())),
                (2, [&*format!("'{NOTE}"), &format!("'{}", odd_name()), "confirmed"])
            );
        } else {
            assert!(
                alerts.len() == 1
                    && text.starts_with("Confirmed. Within ")
                    && text.contains(&NOTE.replace('\u{1}', "\u{fffd}")),
                "{text}"
            );
        }
    }
}

#[test]
fn the_report_holds_its_own_map_and_pictures() {
    let Some(page) = crate::reports::in_browser(&with_exports(), "out.html") else { return };
    assert_eq!(
        (
            page.matches("<svg class=\"map\"").count(),
            page.matches("src=\"data:image/jpeg").count(),
            page.matches("src=").count()
        ),
        (1, 2, 2)
    );
    assert!(page.contains("&lt;b&gt;jacket") && page.contains("32T MS "), "{page}");
}

#[test]
fn an_export_leaves_out_the_dismissed_unless_someone_still_holds_them_confirmed() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.run("scan card --out mission --effort quick").exits(0);
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    for (id, name, verdict) in
        [(1, "Ana", "dismissed"), (2, "Ana", "confirmed"), (2, "Bo", "dismissed")]
    {
        review
            .page()
            .judge(id, json!({ "verdict": verdict, "reviewer": { "id": name, "name": name } }));
    }
    for format in ["geojson", "gpx", "kml", "csv", "cot", "html"] {
        let export =
            |more: &str| folder.run(&format!("export mission --format {format} {more}")).exits(0);
        let open = export("")
            .prints("PERSON #3")
            .prints("DISPUTED: confirmed by Ana, and dismissed by Bo");
        assert!(!open.stdout.contains("PERSON #1"), "{format}");
        export("--only confirmed").prints("PERSON #2");
        export("--only all").prints("PERSON #1");
    }
    folder.run("export mission --format gpx --only all").prints("<name>DISMISSED");
}
