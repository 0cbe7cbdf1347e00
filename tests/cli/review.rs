//! `sarspot review`, through a browser and through plain HTTP.

use std::ops::Deref;

use serde_json::{Value, json};

use crate::background::{Background, Page};
use crate::flight::{HEIGHT_M, HOME, World, fly_two_lanes};
use crate::missions::stored_mission;
use crate::needs::{in_repository, program};
use crate::program::Folder;
use crate::scene;

/// Dropping it is a `kill -9`.
struct Server {
    page: Page,
    _process: Background,
}

impl Server {
    fn start(folder: &Folder, arguments: &str) -> Self {
        let process =
            Background::start(folder, &format!("review {arguments} --listen 127.0.0.1:0"));
        Server { page: process.page(), _process: process }
    }
}

impl Deref for Server {
    type Target = Page;

    fn deref(&self) -> &Page {
        &self.page
    }
}

const JSON: &str = "Content-Type: application/json";

#[test]
fn a_coordinator_reviews_two_missions_from_the_keyboard() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.run("scan card --out <b>north").exits(0);
    folder.scan_scene("south").exits(0);
    if Server::start(&folder, "<b>north south").browse(&folder, "desk") {
        let alerts = folder.alerts("<b>north south");
        assert_eq!(
            [0, 1, 2].map(|rank| &alerts[rank]["verdict"]),
            ["confirmed", "dismissed", "unreviewed"]
        );
        assert_eq!(
            (alerts.len(), &alerts[0]["note"]),
            (9, &"<img src=x onerror=alert(1)> =1+1 é".into())
        );
    }
}

#[test]
fn a_phone_with_the_token_can_give_a_verdict() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    if Server::start(&folder, "mission --token correct-horse-battery").browse(&folder, "phone") {
        assert_eq!(folder.alerts("mission")[2]["verdict"], "confirmed");
    }
}

#[test]
fn five_thousand_alerts_make_only_a_screenful_of_cards() {
    let folder = Folder::new();
    let more = "WITH RECURSIVE ids(n) AS (SELECT max(id) + 1 FROM alerts UNION SELECT n + 1 FROM ids WHERE n < 5000)
        INSERT INTO alerts SELECT n, 1, 46.55 + n % 70 * 1e-4, 7.98 + n / 70 * 1e-4, 8, 'level-ground', 'above-launch' FROM ids;
        INSERT INTO sightings (alert_id, frame_id, label, box, peak) SELECT id, 1, 'person', '[0,0,9,9]', 0.5 FROM alerts;
        DELETE FROM verdicts";
    stored_mission(&folder, "mission").execute_batch(more).unwrap();
    Server::start(&folder, "mission").browse(&folder, "thousands");
}

#[test]
fn an_mbtiles_file_is_drawn_under_the_flight() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    let map = rusqlite::Connection::open(folder.path("map.mbtiles")).unwrap();
    map.execute_batch("CREATE TABLE tiles (zoom_level, tile_column, tile_row, tile_data)").unwrap();
    // The one tile of zoom 16 that holds home, with its row counted from the south.
    let [column, row] =
        [HOME[1] / 360.0, HOME[0].to_radians().tan().asinh() / std::f64::consts::TAU]
            .map(|share| ((0.5 + share) * 65536.0) as u32);
    map.execute("INSERT INTO tiles VALUES (16, ?, ?, ?)", (column, row, scene::JPEG)).unwrap();
    let server = Server::start(&folder, "mission --mbtiles map.mbtiles");
    assert!(
        server.ask(&format!("GET /api/tiles/16/{column}/{}", 65535 - row), &[], "").2
            == scene::JPEG
    );
    server.browse(&folder, "tiles");
    map.execute("UPDATE tiles SET tile_data = x'1f8b0800'", []).unwrap();
    folder.run("review mission --mbtiles map.mbtiles").exits(1).logs("its tiles are vectors");
}

#[test]
fn an_answered_verdict_survives_a_kill_and_leaves_the_note_alone() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    for change in [r#"{"note": "by the stream"}"#, r#"{"verdict": "dismissed"}"#] {
        let server = Server::start(&folder, "mission");
        assert_eq!(
            server
                .ask(&format!("POST {}/alerts/2/verdict", server.first_mission()), &[JSON], change)
                .0,
            204
        );
    }
    let alert = folder.alerts("mission").into_iter().find(|alert| alert["id"] == 2).unwrap();
    assert_eq!([&alert["verdict"], &alert["note"]], ["dismissed", "by the stream"]);
}

fn exported(folder: &Folder, arguments: &str, id: u64) -> Option<Value> {
    folder.exported(arguments).into_iter().find(|alert| alert["id"] == id)
}

fn history(server: &Server, id: u64) -> Vec<Value> {
    let uid = server.json("/api/alerts")["alerts"][0]["uid"].as_str().unwrap().to_owned();
    let judgement = &server.json("/api/changes")["judgements"][uid][id.to_string()];
    judgement["history"].as_array().unwrap().clone()
}

#[test]
fn a_request_that_is_repeated_delayed_or_overtaken_changes_no_later_verdict() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    let server = Server::start(&folder, "mission");
    let say = |name: &str, verdict: &str, serial: u32, age_s: f64| {
        let reviewer = json!({ "id": name, "name": name });
        server.judge(
            2,
            json!({ "verdict": verdict, "reviewer": reviewer, "serial": serial, "age_s": age_s }),
        );
        server.json("/api/alerts")["alerts"]
            .as_array()
            .unwrap()
            .iter()
            .find(|alert| alert["id"] == 2)
            .unwrap()["verdict"]
            .clone()
    };
    assert_eq!(say("Ann", "dismissed", 10, 0.0), "dismissed");
    // The first was slow on its way, so by their ages this one was made before it.
    assert_eq!(say("Ann", "confirmed", 30, 5.0), "confirmed");
    assert_eq!(say("Ann", "dismissed", 10, 0.0), "confirmed");
    assert_eq!(say("Ann", "unreviewed", 20, 0.0), "confirmed");
    assert_eq!(say("Bo", "dismissed", 10, 0.0), "confirmed");
    assert_eq!(exported(&folder, "mission", 2).unwrap()["is_disputed"], true);
    assert_eq!(say("Bo", "unreviewed", 11, 0.0), "confirmed");
    let serials: Vec<_> = history(&server, 2).iter().map(|said| said["serial"].clone()).collect();
    assert_eq!(serials, [10, 20, 30, 10, 11]);
    assert_eq!(say("Ann", "unreviewed", 40, 0.0), "unreviewed");
}

#[test]
fn a_dismissal_that_was_made_before_the_latest_encounter_hides_nobody() {
    let folder = Folder::new();
    folder.scan_scene("mission --effort quick").exits(0);
    let server = Server::start(&folder, "mission");
    let listed = || {
        let alerts = server.json("/api/alerts")["alerts"].take();
        alerts.as_array().unwrap().iter().find(|alert| alert["id"] == 1).unwrap().clone()
    };
    let seen = listed()["version"].take();
    let database = rusqlite::Connection::open(folder.path("mission/mission.db")).unwrap();
    database.execute("UPDATE sightings SET encounter = 2 WHERE alert_id = 1", []).unwrap();
    server.judge(1, json!({ "verdict": "dismissed", "seen": seen, "age_s": 60 }));
    assert!(listed()["verdict"] == "unreviewed" && listed()["is_reopened"] == true);
    server.judge(1, json!({ "verdict": "dismissed", "seen": listed()["version"] }));
    assert!(listed()["verdict"] == "dismissed" && listed()["is_reopened"] == false);
}

#[test]
fn no_dismissal_takes_a_find_a_clue_or_a_teams_goal_out_of_the_export() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    let server = Server::start(&folder, "mission");
    server.judge(2, json!({ "verdict": "dismissed", "reviewer": { "id": "1", "name": "Bo" } }));
    for (state, words) in
        [("team-sent", "TEAM SENT"), ("clue", "CLUE"), ("subject-found", "SUBJECT FOUND")]
    {
        server.judge(2, json!({ "field_state": state }));
        assert_eq!(exported(&folder, "mission", 2).unwrap()["field_state"], state);
        for format in ["geojson", "gpx", "kml", "cot", "csv", "html"] {
            let remark = format!("{words}, so it stays open, although Bo dismissed it.");
            folder.run(&format!("export mission --format {format}")).exits(0).prints(&remark);
        }
    }
    let late =
        json!({ "field_state": "none", "age_s": 60, "reviewer": { "id": "2", "name": "Cy" } });
    server.judge(2, late);
    assert_eq!(exported(&folder, "mission", 2).unwrap()["field_state"], "subject-found");
    server.judge(2, json!({ "field_state": "checked-on-foot" }));
    assert_eq!(exported(&folder, "mission", 2), None);
    folder.run("export mission --format gpx --only all").prints("CHECKED ON FOOT.");
}

#[test]
fn verdicts_that_an_earlier_release_let_reviewers_give_over_each_other_export_as_they_did() {
    // Each row is the shared verdict afterwards, the time, the reviewer, and what they said.
    type Row = (&'static str, u32, &'static str, Option<&'static str>);
    let [confirmed, dismissed, cleared] = ["confirmed", "dismissed", "unreviewed"];
    let cases: [(&[Row], &str); 5] = [
        (&[(confirmed, 1, "Ann", Some(confirmed)), (cleared, 2, "Bo", Some(cleared))], confirmed),
        (&[(dismissed, 1, "Ann", Some(dismissed)), (cleared, 2, "Bo", Some(cleared))], cleared),
        (
            &[(confirmed, 9, "Ann", Some(confirmed)), (dismissed, 2, "Ann", Some(dismissed))],
            dismissed,
        ),
        (&[(dismissed, 9, "Ann", Some(dismissed)), (cleared, 2, "", None)], cleared),
        (
            &[
                (dismissed, 1, "Ann", Some(dismissed)),
                (cleared, 9, "", None),
                (dismissed, 2, "Bo", Some(dismissed)),
            ],
            dismissed,
        ),
    ];
    for (rows, verdict) in cases {
        let folder = Folder::new();
        let fixture = std::fs::read(in_repository("tests/fixtures/mission-4.db")).unwrap();
        folder.write("old/mission.db", fixture);
        let database = rusqlite::Connection::open(folder.path("old/mission.db")).unwrap();
        for &(shared, given_s, name, said) in rows {
            database
                .execute("INSERT INTO verdicts VALUES (NULL, 2, ?, '', ?)", (shared, given_s))
                .unwrap();
            let source = "INSERT INTO verdict_sources VALUES (last_insert_rowid(), ?1, ?1, ?2, NULL, ?2 ISNULL, NULL)";
            database.execute(source, (name, said)).unwrap();
        }
        // While an earlier release writes to it, it is read through a copy.
        let lock = std::fs::File::create(folder.path("old/scan.lock")).unwrap();
        lock.lock().unwrap();
        assert_eq!(exported(&folder, "old --only all", 2).unwrap()["verdict"], verdict, "{rows:?}");
        drop(lock);
        let history = history(&Server::start(&folder, "old"), 2);
        let words = history
            .iter()
            .filter_map(|said| said["reviewer"]["name"].as_str().zip(said["verdict"].as_str()));
        assert!(
            words.eq(rows.iter().filter_map(|&(_, _, name, said)| Some((name, said?)))),
            "{history:?}"
        );
        assert_eq!(exported(&folder, "old --only all", 2).unwrap()["verdict"], verdict, "{rows:?}");
    }
}

#[test]
fn a_page_hears_of_every_write_and_gets_no_new_map_for_a_verdict() {
    let folder = Folder::new();
    let database = stored_mission(&folder, "mission");
    let server = Server::start(&folder, "mission");
    let since = |last: &Value| server.json(&format!("/api/changes?known={}", last["progress"]));
    let first = server.json("/api/changes");
    let idle = since(&first);
    assert!(idle["progress"] == first["progress"] && idle["judgements"].is_null(), "{idle}");

    server.judge(2, json!({ "note": "a boot" }));
    let noted = since(&first);
    assert!(noted["judgements"].to_string().contains("a boot"), "{noted}");
    assert_eq!(noted["map_progress"], first["map_progress"]);

    // Such a change adds no row.
    database.execute("UPDATE alerts SET radius_m = 77", []).unwrap();
    for radius_m in [77.0, 78.0] {
        let before = server.json("/api/changes");
        assert_eq!(server.json("/api/alerts")["alerts"][0]["radius_m"], radius_m);
        database.execute("UPDATE alerts SET radius_m = radius_m + 1", []).unwrap();
        assert_ne!(since(&before)["progress"], before["progress"]);
    }
}

#[test]
fn other_sites_can_neither_read_nor_post() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    let (server, before) = (Server::start(&folder, "mission"), folder.alerts("mission"));
    let (post, dismiss) = (
        format!("POST {}/alerts/1/verdict", server.first_mission()),
        r#"{"verdict": "dismissed"}"#,
    );
    for foreign in [
        "Origin: http://other.example",
        "Origin: null",
        "Sec-Fetch-Site: cross-site",
        "Sec-Fetch-Site: same-site",
        "Host: rebound.example",
    ] {
        assert_eq!(
            [
                server.ask("GET /api/alerts", &[foreign], "").0,
                server.ask(&post, &[JSON, foreign], dismiss).0
            ],
            [403; 2],
            "{foreign}"
        );
    }
    assert_eq!(server.ask(&post, &["Content-Type: text/plain"], dismiss).0, 415);
    assert_eq!(
        server.ask(&post, &[JSON], &format!(r#"{{"note": "{}"}}"#, "x".repeat(33_000))).0,
        413
    );
    assert_eq!(server.ask(&post.replace("/1/", "/99/"), &[JSON], dismiss).0, 404);
    assert_eq!(
        server.ask("POST /api/missions/yesterdays/alerts/1/verdict", &[JSON], dismiss).0,
        404
    );
    assert_eq!(folder.alerts("mission"), before);
    let (status, headers, _) = server.ask("GET /", &["Host: localhost:8080"], "");
    assert!(
        status == 200
            && headers.contains("frame-ancestors 'none'")
            && headers.contains("resource-policy: same-origin")
    );
}

#[test]
fn with_a_token_nothing_is_served_without_it() {
    let folder = Folder::new();
    stored_mission(&folder, "mission");
    let server = Server::start(&folder, "mission --token correct-horse-battery");
    for path in ["/", "/api/alerts", "/api/export/csv", "/api/alerts?token=correct-horse"] {
        assert_eq!(server.ask(&format!("GET {path}"), &[], "").0, 401);
    }
    let (_, headers, _) = server.ask("GET /?token=correct-horse-battery", &[], "");
    let cookie = headers.split("set-cookie: ").nth(1).unwrap().split(';').next().unwrap();
    assert_eq!(
        server
            .ask(
                "GET /api/alerts",
                &["Host: 192.0.2.7:8080", &format!("Cookie: a=b; {cookie}")],
                ""
            )
            .0,
        200
    );
}

#[test]
fn the_whole_frame_comes_from_the_same_footage_wherever_it_has_moved() {
    let Some(ffmpeg) = program("ffmpeg") else { return };
    let folder = Folder::new();
    let frames =
        [0.0, 50.0].map(|north| World::with(&[[50.0, 0.0]]).picture([north, 0.0], 0.0, HEIGHT_M));
    folder.write(
        "raw.mjpeg",
        [0, 0, 0, 0, 0, 1, 0].map(|which| scene::jpeg(&frames[which])).concat(),
    );
    folder.write("card/notes.txt", "");
    folder.tool(ffmpeg, "-v error -r 2 -i raw.mjpeg -c copy card/a.mov");
    folder.run("scan card --out mission --every 5").exits(0);
    std::fs::rename(folder.path("card"), folder.path("copy")).unwrap();
    folder.write("card/a.mov", "the next flight's");
    let frame = |arguments: &str| {
        let server = Server::start(&folder, arguments);
        server.ask(&format!("GET {}/frames/2", server.first_mission()), &[], "").2
    };
    assert!(String::from_utf8(frame("mission")).unwrap().contains("--footage"));
    let served = image::load_from_memory(&frame("mission --footage copy")).unwrap().into_rgb8();
    assert!(
        served
            .iter()
            .zip(frames[1].iter())
            .map(|(a, b)| usize::from(a.abs_diff(*b)))
            .sum::<usize>()
            < 3 * served.len()
    );
}
