//! A whole team in the review page, and what it hands over.

use serde_json::{Value, json};

use crate::areas::write_terrain;
use crate::background::Background;
use crate::flight::{HEIGHT_M, Record, assert_one_alert_each, degrees, distance_m, fly_two_lanes};
use crate::missions::stored_mission;
use crate::needs::{peer, program};
use crate::program::{Folder, number};
use crate::scene;

const JSON: [&str; 1] = ["Content-Type: application/json"];

fn play(folder: &Folder, scenario: &str) -> Option<String> {
    let mut script = program("chromium").and_then(|_| peer("review_as_team.py"))?;
    script.args([scenario, env!("CARGO_BIN_EXE_sarspot")]);
    Some(folder.tool(script, ""))
}

fn with_scene(missions: &[&str]) -> Folder {
    let folder = Folder::new();
    missions
        .iter()
        .for_each(|mission| drop(folder.scan_scene(&format!("{mission} --effort quick")).exits(0)));
    folder
}

#[test]
fn a_confirmation_stands_against_a_late_dismissal_and_two_notes_stay_apart() {
    play(&with_scene(&["south"]), "disagreeing");
}

#[test]
fn an_undo_takes_back_only_the_reviewers_own_verdict_which_is_still_theirs_in_another_tab() {
    play(&with_scene(&["south"]), "undoing");
}

#[test]
fn an_alert_to_which_a_team_is_sent_stays_in_the_page_although_it_is_dismissed() {
    play(&with_scene(&["south"]), "on_the_ground");
}

#[test]
fn other_views_load_when_they_can_and_never_get_in_the_way_of_a_verdict() {
    play(&with_scene(&["south"]), "other_views");
}

#[test]
fn of_two_hundred_verdicts_undos_and_notes_from_two_browsers_none_is_lost_although_one_is_closed() {
    play(&with_scene(&["south"]), "at_random");
}

#[test]
fn an_alert_whose_picture_has_not_loaded_cannot_be_dismissed_and_a_failed_export_keeps_the_page() {
    play(&with_scene(&["south"]), "without_the_server");
}

#[test]
fn the_grid_dismisses_all_that_are_not_kept_and_one_undo_brings_them_back() {
    play(&with_scene(&["south"]), "sweeping");
}

#[test]
fn quick_fingers_land_on_the_alert_in_view_and_the_page_keeps_its_place() {
    play(&with_scene(&["south", "twin"]), "quick_fingers");
}

#[test]
fn a_weak_detection_becomes_an_alert_without_another_scan() {
    play(&with_scene(&["strict --threshold 1"]), "weak_detections");
}

#[test]
fn in_flight_arrivals_move_nothing_and_the_page_never_looks_calm_while_deaf() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.write("scene/a.jpg", scene::JPEG);
    play(&folder, "in_flight");
}

#[test]
fn every_picture_can_be_looked_through_and_a_click_adds_an_alert_that_exports_and_trains() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.run("scan card --out north").exits(0);
    let Some(_) = play(&folder, "all_pictures") else { return };
    let confirmed = folder.exported("north --only confirmed");
    assert_one_alert_each(&confirmed, &[[7.0, 0.0]], 2.5);
    assert_eq!([&confirmed[0]["note"], &confirmed[0]["frame"]], ["a sleeve, cut", "DJI_0001.JPG"]);
    folder.run("dataset north --out taught").exits(0);
    assert_eq!(std::fs::read_dir(folder.path("taught")).unwrap().count(), 2);
}

#[test]
fn an_added_alert_lies_on_the_hillside_without_the_elevation_model_and_is_added_once() {
    let folder = Folder::new();
    let Some(()) = write_terrain(&folder, "hill.tif", |[north, _]| 500.0 - 0.4 * north) else {
        return;
    };
    folder.write(
        "a.jpg",
        Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -60.0, 0.0]).on(scene::JPEG),
    );
    let hill = "--terrain hill.tif --launch 46.55,7.98";
    folder.run(&format!("scan a.jpg --out mission --effort quick {hill}")).exits(0);
    let right = folder.json(&format!("locate a.jpg 700 200 {hill}"));
    std::fs::remove_file(folder.path("hill.tif")).unwrap();
    let server = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let add = format!(
        "POST {}/frames/1/alerts?left=690&top=190&right=710&bottom=210",
        server.page().first_mission()
    );
    assert_eq!([0, 1].map(|_| server.page().ask(&add, &JSON, "{}").0), [200; 2]);
    let [added] = &folder.exported("mission --only confirmed")[..] else { panic!("not one alert") };
    assert!(
        distance_m(added, ["lat", "lon"].map(|key| number(&right[key]))) < 1.0,
        "{added} {right}"
    );
    assert!(
        (0.7..1.5).contains(&(number(&added["radius_m"]) / number(&right["radius_m"]))),
        "{added} {right}"
    );
}

#[test]
fn exports_can_leave_out_the_dismissed_and_notes_have_a_limit() {
    let folder = with_scene(&["one", "other"]);
    let server = Background::start(&folder, "review one --listen 127.0.0.1:0");
    let post = |id: u8, change: Value| {
        let request = format!("POST {}/alerts/{id}/verdict", server.page().first_mission());
        server.page().ask(&request, &JSON, &change.to_string()).0
    };
    assert_eq!(
        [4000, 4001]
            .map(|length| post(1, json!({"verdict": "confirmed", "note": "é".repeat(length)}))),
        [204, 422]
    );
    post(2, json!({"verdict": "dismissed"}));
    assert_eq!(
        ["--only all", "", "--only confirmed"]
            .map(|only| folder.exported(&format!("one {only}")).len()),
        [5, 4, 1]
    );
    let report = folder
        .run("export one --format html --only confirmed")
        .exits(0)
        .prints("1 dismissed")
        .stdout;
    assert_eq!(report.matches("<article>").count(), 1);
    folder.run("export one --format coverage --only open").exits(1).logs("no effect");

    let pins = |missions: &str| {
        let mut pins: Vec<_> = folder
            .alerts(missions)
            .iter()
            .map(|alert| [&alert["pin"], &alert["mission"]].map(Value::to_string))
            .collect();
        pins.sort();
        pins
    };
    assert_eq!(pins("one other"), pins("other one"));
    assert!(pins("one other").windows(2).all(|pair| pair[0][0] != pair[1][0]));
}

#[test]
fn the_printed_report_marks_each_person_and_keeps_its_labels_apart() {
    let folder = Folder::new();
    let crowd = "WITH RECURSIVE ids(n) AS (SELECT max(id) + 1 FROM alerts UNION SELECT n + 1 FROM ids WHERE n < 20)
        INSERT INTO alerts SELECT n, 1, 46.55 + n * 1e-6, 7.98, 6.2, 'level-ground', 'above-launch' FROM ids;
        INSERT INTO sightings (alert_id, frame_id, label, box, peak) SELECT id, 1, 'person', '[0,0,9,9]', 0.1 FROM alerts";
    stored_mission(&folder, "mission").execute_batch(crowd).unwrap();
    folder.write(
        "report.html",
        folder.run("export mission --format html").exits(0).prints("within 7 m").stdout,
    );
    play(&folder, "printed");
}

#[test]
fn in_a_terminal_the_demo_serves_until_it_is_stopped() {
    let (Some(mut terminal), folder) = (program("script"), Folder::new()) else { return };
    let demo = format!("exec '{}' demo --listen 127.0.0.1:0", env!("CARGO_BIN_EXE_sarspot"));
    terminal.current_dir(folder.path("")).args([
        "--quiet",
        "--return",
        "--flush",
        "--command",
        &demo,
        "/dev/null",
    ]);
    let mut demo = Background::of(&folder, terminal);
    let mut keyboard = demo.input();
    demo.says("#3").says("until you press Ctrl-C");
    std::thread::sleep(std::time::Duration::from_secs(2));
    assert_eq!(demo.page().json("/api/changes")["live"]["aircraft"][0]["is_silent"], false);
    std::io::Write::write_all(&mut keyboard, b"\x03").unwrap();
    assert_eq!(demo.ends().matches("Position error").count(), 1);
}
