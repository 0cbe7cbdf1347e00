//! One search goes into one folder, in which each find keeps one name.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use exif::Tag;
use serde_json::{Value, json};

use crate::aircraft::Flight;
use crate::areas::write_terrain;
use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{
    HEIGHT_M, PEOPLE, Record, Spot, World, assert_one_alert_each, degrees, distance_m,
    fly_two_lanes, text,
};
use crate::program::{Folder, number};
use crate::scene;

/// Gives each alert's title, verdict and note.
pub fn what_was_said(alerts: &[Value]) -> BTreeSet<[String; 3]> {
    let said = |alert: &Value| {
        ["title", "verdict", "note"].map(|key| alert[key].as_str().unwrap().to_owned())
    };
    alerts.iter().map(said).collect()
}

/// Gives the title of each person's alert, who must have exactly one.
#[track_caller]
pub fn titles_of(alerts: &[Value], people: &[Spot]) -> Vec<String> {
    assert_one_alert_each(alerts, people, 4.0);
    let title = |&person: &Spot| {
        let alert = alerts.iter().find(|alert| distance_m(alert, degrees(person)) <= 4.0);
        alert.unwrap()["title"].as_str().unwrap().to_owned()
    };
    people.iter().map(title).collect()
}

/// Writes three overlapping photos of a person, from the `minute` after noon on a day in June.
pub fn photograph(folder: &Folder, card: &str, person: Spot, [day, minute]: [u32; 2]) {
    let world = World::with(&[person]);
    for step in 0..3 {
        let spot = [person[0] - 5.0 + 5.0 * f64::from(step), person[1] + 2.0];
        let taken = format!("2026:06:{day:02} 12:{minute:02}:{:02}", 2 * step);
        let record = Record {
            more: vec![(Tag::DateTimeOriginal, text(&taken))],
            ..Record::dji(degrees(spot), HEIGHT_M, [0.0, -90.0, 0.0])
        };
        let photo = record.on(&scene::jpeg(&world.picture(spot, 0.0, HEIGHT_M)));
        folder.write(&format!("{card}/DJI_{minute:02}{step:02}.JPG"), photo);
    }
}

/// Confirms the first alert and dismisses the second, each with a note.
pub fn judge_two(folder: &Folder, mission: &str) {
    let review = Background::start(folder, &format!("review {mission} --listen 127.0.0.1:0"));
    review.page().judge(1, json!({ "verdict": "confirmed", "note": "red jacket" }));
    review.page().judge(2, json!({ "verdict": "dismissed", "note": "one of ours" }));
}

/// Kills the command later and later until it gets to its end. No kill may lose a name, a verdict or a note.
#[track_caller]
fn run_through_kills(folder: &Folder, arguments: &str, mission: &str) {
    let mut before = what_was_said(&folder.alerts(mission));
    for attempt in 0.. {
        let mut command = folder.command(arguments);
        let mut process = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
        std::thread::sleep(Duration::from_secs_f64(0.004 * 1.3_f64.powi(attempt)));
        process.kill().unwrap();
        let (status, after) = (process.wait().unwrap(), what_was_said(&folder.alerts(mission)));
        assert!(before.is_subset(&after), "{arguments}: {before:?} became {after:?}");
        if let Some(code) = status.code() {
            return assert!(code == 0 && attempt > 0, "{arguments}: {code} at try {attempt}");
        }
        before = after;
    }
}

/// Flies two lanes into `aircraft`, heard by `ground`, where two alerts are then judged.
fn fly_with_a_ground(folder: &Folder, fps: u32) {
    let port = free_udp_port();
    fly_two_lanes(folder, "camera", 0.0);
    let (ground, page) = ground(folder, port, "");
    let link = format!("--link udpout:127.0.0.1:{port} --bytes-per-s 5000");
    let aircraft = Background::start(
        folder,
        &format!("fly --source camera --out aircraft --fps {fps} {link}"),
    );
    aircraft.says("INPUT ENDED");
    wait_for_pictures(&page, PEOPLE.len());
    page.judge(1, json!({ "verdict": "confirmed", "note": "red jacket" }));
    page.judge(2, json!({ "verdict": "dismissed", "note": "one of ours" }));
    let sightings = |mission| -> f64 {
        folder.alerts(mission).iter().map(|alert| number(&alert["sightings"])).sum()
    };
    wait_until(|| sightings("ground") == sightings("aircraft"), || ground.output());
    aircraft.stop();
    ground.stop();
}

#[test]
fn each_person_keeps_the_name_that_the_pilot_heard_through_a_rescan_terrain_a_second_day_and_kills()
{
    let folder = Folder::new();
    let Some(()) = write_terrain(&folder, "field.tif", |_| 900.0) else { return };
    fly_with_a_ground(&folder, 20);
    let heard = titles_of(&folder.alerts("aircraft"), &PEOPLE);
    let said = what_was_said(&folder.alerts("ground"));
    assert!(said.contains(&["PERSON #1", "confirmed", "red jacket"].map(str::to_owned)));
    assert!(said.contains(&["PERSON #2", "dismissed", "one of ours"].map(str::to_owned)));

    run_through_kills(&folder, "scan aircraft/frames --out ground --effort thorough", "ground");
    assert_eq!(titles_of(&folder.alerts("ground"), &PEOPLE), heard);
    assert_eq!(what_was_said(&folder.alerts("ground")), said);
    assert!(folder.searched_ha("ground") >= 0.99 * folder.searched_ha("aircraft"));

    run_through_kills(
        &folder,
        "prepare ground --terrain field.tif --launch 46.5495,7.98",
        "ground",
    );
    let alerts = folder.alerts("ground");
    assert_eq!(
        (titles_of(&alerts, &PEOPLE), what_was_said(&alerts)),
        (heard.clone(), said.clone())
    );
    assert!(alerts.iter().all(|alert| alert["basis"] == "terrain"), "{alerts:#?}");

    std::fs::remove_file(folder.path("field.tif")).unwrap();
    let lost = [120.0, -60.0];
    photograph(&folder, "card", lost, [2, 0]);
    run_through_kills(&folder, "scan card --out ground", "ground");
    let alerts = folder.alerts("ground");
    let titles = titles_of(&alerts, &[&PEOPLE[..], &[lost]].concat());
    assert_eq!(titles, [heard, vec!["PERSON #B1".to_owned()]].concat());
    assert!(said.is_subset(&what_was_said(&alerts)));
    assert!(alerts.iter().all(|alert| alert["basis"] == "terrain"), "{alerts:#?}");
}

#[test]
fn three_folders_of_one_flight_show_each_person_once_in_any_order() {
    let folder = Folder::new();
    // At this rate an alert's picture is sent before the aircraft has had its best look.
    fly_with_a_ground(&folder, 1);
    folder.run("scan aircraft --out rescan").exits(0);
    let said = what_was_said(&folder.alerts("ground"));
    for missions in ["ground aircraft rescan", "rescan aircraft ground", "rescan ground"] {
        assert_eq!(what_was_said(&folder.alerts(missions)), said, "{missions}");
    }
    assert_one_alert_each(&folder.alerts("rescan aircraft"), &PEOPLE, 4.0);
}

#[test]
fn two_people_who_look_the_same_on_other_ground_are_two_alerts() {
    let folder = Folder::new();
    for (index, person) in [[600.0, 0.0], [700.0, 0.0]].into_iter().enumerate() {
        let picture = World::with(&[person]).picture(person, 0.0, HEIGHT_M);
        folder.write(&format!("card/{index}.jpg"), scene::jpeg(&picture));
    }
    folder.run("scan card --out mission --effort quick").exits(0).prints(": 2 alerts");
}

#[test]
fn another_run_keeps_names_and_verdicts_and_marks_only_its_own_finds_as_new() {
    let folder = Folder::new();
    folder.scan_scene("all --effort quick").exits(0);
    let mut peaks: Vec<f64> =
        folder.alerts("all").iter().map(|alert| number(&alert["peak"])).collect();
    peaks.sort_by(f64::total_cmp);
    let threshold = peaks[1].midpoint(peaks[2]);
    folder
        .scan_scene(&format!("mission --effort quick --threshold {threshold}"))
        .prints(": 3 alerts");
    judge_two(&folder, "mission");
    let before = what_was_said(&folder.alerts("mission"));

    // The card may have been copied elsewhere, under other names.
    folder.write("copy/renamed.jpg", scene::JPEG);
    folder.run("scan copy --out mission").exits(0).prints("5 alerts, of which 2 new");
    let after = what_was_said(&folder.alerts("mission"));
    assert!(before.is_subset(&after) && after.len() == 5, "{after:?}");
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    for alert in review.page().json("/api/alerts")["alerts"].as_array().unwrap() {
        assert_eq!(alert["is_new"], number(&alert["id"]) > 3.0, "{alert}");
    }
    assert_eq!(folder.frames("mission").len(), 1);

    // A run that finds less takes nothing away.
    folder.run("scan copy --out mission --effort quick --threshold 1").exits(0);
    assert_eq!(what_was_said(&folder.alerts("mission")), after);
}

#[test]
fn a_card_with_two_take_offs_is_two_flights_and_later_photos_join_their_own() {
    let (folder, people) = (Folder::new(), [[0.0, 0.0], [100.0, 0.0], [200.0, 0.0], [300.0, 0.0]]);
    photograph(&folder, "card", people[0], [1, 0]);
    photograph(&folder, "card", people[1], [1, 30]);
    folder.run("scan card --out mission --effort quick").exits(0).prints("Flight B: 3 files");
    assert_eq!(titles_of(&folder.alerts("mission"), &people[..2]), ["PERSON #1", "PERSON #B1"]);
    assert_eq!(folder.frames("mission").len(), 6);

    // The card was not emptied between flights.
    photograph(&folder, "card", people[2], [1, 31]);
    photograph(&folder, "card", people[3], [1, 55]);
    folder.run("scan card --out mission --effort quick").exits(0);
    let titles = titles_of(&folder.alerts("mission"), &people);
    assert_eq!(titles, ["#1", "#B1", "#B2", "#C1"].map(|name| format!("PERSON {name}")));
    assert_eq!(folder.frames("mission").len(), 12);
}

#[test]
fn the_next_card_is_another_flight_though_its_files_have_the_same_names() {
    let (folder, people) = (Folder::new(), [[0.0, 0.0], [100.0, 0.0]]);
    for (day, person) in (1..).zip(people) {
        photograph(&folder, "card", person, [day, 0]);
        folder.run("scan card --out mission --effort quick").exits(0);
    }
    assert_eq!(titles_of(&folder.alerts("mission"), &people), ["PERSON #1", "PERSON #B1"]);
}

#[test]
fn a_ground_adds_its_flights_to_a_mission_of_scans() {
    let (folder, port, people) = (Folder::new(), free_udp_port(), [[0.0, 0.0], [100.0, 0.0]]);
    photograph(&folder, "card", people[0], [1, 0]);
    folder.run("scan card --out ground --effort quick").exits(0);
    photograph(&folder, "camera", people[1], [1, 30]);
    let (ground, _page) = ground(&folder, port, "");
    let link = format!("--link udpout:127.0.0.1:{port} --bytes-per-s 5000");
    let aircraft = Background::start(&folder, &format!("fly --source camera --fps 20 {link}"));
    aircraft.says("PERSON #1");
    ground.says("PERSON #B1");
    assert_eq!(titles_of(&folder.alerts("ground"), &people), ["PERSON #1", "PERSON #B1"]);
}

#[test]
fn a_rescan_into_the_aircrafts_own_folder_leaves_its_next_numbers_free() {
    let (mut flight, people) = (Flight::start("--threshold 1"), [[0.0, 0.0], [60.0, 0.0]]);
    flight.autopilot.shows("wait for a GPS fix");
    flight.move_to(people[0], HEIGHT_M);
    flight.film_one(&World::with(&people).picture(people[0], 0.0, HEIGHT_M));
    flight.sarspot.stop();
    flight.folder.run("scan mission --out mission --effort quick").exits(0).prints("1 new");
    let found = titles_of(&flight.folder.alerts("mission"), &people[..1]);

    let mut flight = Flight::start_in(flight.folder, flight.autopilot, "");
    flight.move_to(people[1], HEIGHT_M);
    let picture = World::with(&people).picture(people[1], 0.0, HEIGHT_M);
    flight.film_until("PERSON", |flight| flight.film(&picture));
    flight.sarspot.stop();
    assert_eq!(titles_of(&flight.folder.alerts("mission"), &people)[0], found[0]);
}
