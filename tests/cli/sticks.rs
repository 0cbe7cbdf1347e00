//! The recording comes home on a stick. A folder stands in for one here.

use std::fs;

use serde_json::json;

use crate::aircraft::Flight;
use crate::autopilot::Autopilot;
use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{HEIGHT_M, PEOPLE, Record, World, degrees, fly_two_lanes, text};
use crate::needs::mounting;
use crate::program::Folder;
use crate::scene;

const SAFE: &str = "safe to pull";

pub fn flights_on(folder: &Folder, stick: &str) -> Vec<String> {
    let entries = fs::read_dir(folder.path(stick)).unwrap().map(Result::unwrap);
    let mut names: Vec<_> =
        entries.map(|entry| format!("{stick}/{}", entry.file_name().display())).collect();
    names.sort();
    names
}

fn frames_in(folder: &Folder, flight: &str) -> Vec<Vec<u8>> {
    let names = flights_on(folder, &format!("{flight}/frames"));
    names.iter().map(|name| fs::read(folder.path(name)).unwrap()).collect()
}

fn titles(folder: &Folder, mission: &str) -> Vec<String> {
    let mut titles: Vec<_> =
        folder.alerts(mission).iter().map(|alert| alert["title"].to_string()).collect();
    titles.sort();
    titles
}

#[test]
fn a_stick_that_comes_after_the_flight_gets_all_of_it_and_joins_the_grounds_flight() {
    let (folder, port) = (Folder::new(), free_udp_port());
    fly_two_lanes(&folder, "card", 0.0);
    let (ground, page) = ground(&folder, port, "");
    let fly = format!(
        "fly --source card --fps 20 --link udpout:127.0.0.1:{port} --bytes-per-s 5000 --stick stick"
    );
    let flight = Background::start(&folder, &fly);
    flight.says("INPUT ENDED");
    wait_for_pictures(&page, PEOPLE.len());
    page.judge(1, json!({ "verdict": "confirmed" }));
    assert!(!folder.path("stick").exists() && !flight.output().contains("STICK"));

    fs::create_dir(folder.path("stick")).unwrap();
    flight.says(SAFE);
    fs::rename(folder.path("stick"), folder.path("in-laptop")).unwrap();
    let [copy] = &flights_on(&folder, "in-laptop")[..] else { panic!() };
    assert!(frames_in(&folder, copy) == frames_in(&folder, "mission"));
    let heard = titles(&folder, "ground");
    folder.run("scan in-laptop --out ground --effort quick").exits(0).prints("in full");
    assert_eq!(
        (titles(&folder, "ground"), folder.exported("ground --only confirmed").len()),
        (heard, 1)
    );
    assert!(!flight.stop().contains("STICK BAD") && !folder.path("stick").exists());
    ground.stop();
}

#[test]
fn the_pilot_is_told_to_pull_only_once_disarmed_and_of_a_stick_that_is_lost_in_the_air() {
    let (folder, autopilot) = (Folder::new(), Autopilot::start());
    fs::create_dir(folder.path("stick")).unwrap();
    autopilot.arm(true);
    let mut flight = Flight::start_in(folder, autopilot, "--stick stick");
    let film = |flight: &mut Flight, north_m: f64| {
        flight.move_to([north_m, 0.0], HEIGHT_M);
        flight.film_one(&World::with(&[[north_m, 0.0]]).picture([north_m, 0.0], 0.0, HEIGHT_M));
    };
    film(&mut flight, 0.0);
    flight.autopilot.shows("PERSON #1");
    fs::rename(flight.folder.path("stick"), flight.folder.path("lost")).unwrap();
    flight.autopilot.shows("STICK BAD OR PULLED");
    film(&mut flight, 40.0);
    flight.autopilot.shows("PERSON #2");

    fs::create_dir(flight.folder.path("stick")).unwrap();
    wait_until(|| !flights_on(&flight.folder, "stick").is_empty(), || flight.sarspot.output());
    film(&mut flight, 80.0);
    assert!(!flight.autopilot.has_shown(SAFE));
    flight.autopilot.arm(false);
    flight.autopilot.shows(SAFE);
    let copy = flights_on(&flight.folder, "stick").remove(0);
    assert_eq!(
        (titles(&flight.folder, &copy).len(), frames_in(&flight.folder, &copy).len()),
        (3, 3)
    );

    // The team judges on the stick itself, which then flies again.
    let review = Background::start(&flight.folder, &format!("review {copy} --listen 127.0.0.1:0"));
    review.page().judge(1, json!({ "verdict": "confirmed" }));
    film(&mut flight, 120.0);
    let has_newer = || flight.folder.path(&format!("{copy}-2/mission.db")).exists();
    wait_until(has_newer, || flight.sarspot.output());
    assert_eq!(flight.folder.exported(&format!("{copy} --only confirmed")).len(), 1);
}

#[test]
fn an_earlier_search_goes_to_a_stick_only_if_none_has_had_it() {
    let (folder, picture) =
        (Folder::new(), scene::jpeg(&World::with(&[[0.0; 2]]).picture([0.0; 2], 0.0, HEIGHT_M)));
    for (day, stick, flights) in [(1, "", 0), (2, "second", 2), (3, "third", 1)] {
        let record = Record {
            more: vec![(exif::Tag::DateTimeOriginal, text(&format!("2026:06:0{day} 12:00:00")))],
            ..Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0])
        };
        folder.write(&format!("{day}/{day}.jpg"), record.on(&picture));
        let fly = format!("fly --source {day} --link serial:none:57600 --stick stick-{stick}");
        let flight = Background::start(&folder, &fly);
        flight.says("PERSON #1").says("INPUT ENDED");
        if flights > 0 {
            fs::create_dir(folder.path(&format!("stick-{stick}"))).unwrap();
            flight.says(SAFE);
            let names = flights_on(&folder, &format!("stick-{stick}"));
            assert!(
                names.len() == flights && names[flights - 1].contains(&format!("/2026-06-0{day}-")),
                "{names:?}"
            );
        }
        flight.stop();
    }
}

/// Flies with a small disk mounted on `small`.
fn fly_with_small_disk(folder: &Folder, size: &str, more: &str) -> Option<Background> {
    fly_two_lanes(folder, "card", 0.0);
    fs::create_dir(folder.path("small")).unwrap();
    let fly = format!("fly --source card --fps 20 --link serial:none:57600 {more}");
    let mount = format!("-t tmpfs -o size={size} none small");
    Some(Background::of(
        folder,
        mounting(&folder.path(""), &mount, env!("CARGO_BIN_EXE_sarspot"), &fly)?,
    ))
}

#[test]
fn a_full_stick_is_told_of_and_stops_no_alert_and_no_recording() {
    let folder = Folder::new();
    let Some(flight) = fly_with_small_disk(&folder, "1500k", "--stick small") else { return };
    flight.says("STICK FULL").says("INPUT ENDED");
    assert_eq!(folder.alerts("mission").len(), PEOPLE.len());
    folder.run("scan mission --out again --effort quick").exits(0);
}

#[test]
fn a_board_that_is_short_of_room_deletes_only_frames_that_a_stick_has() {
    let folder = Folder::new();
    let Some(flight) = fly_with_small_disk(&folder, "60m", "--out small/mission --stick later")
    else {
        return;
    };
    flight.says("INPUT ENDED");
    let board = flight.own_view_of(&folder.path("small"));
    let on_board = || fs::read_dir(board.join("mission/frames")).unwrap().count();
    fs::write(board.join("filler"), vec![1; 42 << 20]).unwrap();
    // It looks for room every ten seconds.
    std::thread::sleep(std::time::Duration::from_secs(12));
    let recorded = on_board();
    let lines = fs::read_to_string(board.join("mission/detections.jsonl")).unwrap();
    assert!(recorded >= lines.matches(r#""recording":"frames/"#).count());
    fs::create_dir(folder.path("later")).unwrap();
    wait_until(|| on_board() < recorded, || flight.output());
    assert_eq!(frames_in(&folder, &flights_on(&folder, "later")[0]).len(), recorded);
}
