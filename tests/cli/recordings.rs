//! What `fly` keeps of a flight, and in which mission.

use std::collections::BTreeMap;
use std::fs;

use crate::aircraft::Flight;
use crate::autopilot::Autopilot;
use crate::background::{Background, free_udp_port};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{HEIGHT_M, Record, World, degrees, text};
use crate::program::Folder;
use crate::scene;

fn recorded(folder: &Folder) -> BTreeMap<String, Vec<u8>> {
    let files = fs::read_dir(folder.path("mission/frames")).into_iter().flatten().flatten();
    files
        .map(|file| (file.file_name().into_string().unwrap(), fs::read(file.path()).unwrap()))
        .collect()
}

/// Films bare ground from `count` places, each of which shows new ground.
fn fly_north(flight: &mut Flight, count: u32) {
    for spot in (0..count).map(|step| [12.0 * f64::from(step), 0.0]) {
        flight.move_to(spot, HEIGHT_M);
        flight.film_one(&World::with(&[]).picture(spot, 0.0, HEIGHT_M));
    }
}

#[test]
fn nothing_is_recorded_while_parked_and_a_hover_is_recorded_once() {
    let (mut flight, world) = (Flight::start(""), World::with(&[]));
    flight.autopilot.shows("wait for a GPS fix");
    for (spot, height_m, count) in [(Autopilot::LAUNCH, 0.0, 0), ([0.0; 2], HEIGHT_M, 1)] {
        let picture = world.picture(spot, 0.0, HEIGHT_M);
        flight.move_to(spot, height_m);
        (0..6).for_each(|_| flight.film_one(&picture));
        assert_eq!(recorded(&flight.folder).len(), count, "at {height_m} m");
    }
}

#[test]
fn a_full_recording_deletes_nothing_and_tells_the_pilot_and_the_rescan() {
    let mut flight = Flight::start("--record-mb 1");
    flight.autopilot.shows("wait for a GPS fix");
    fly_north(&mut flight, 8);
    flight.autopilot.shows("DISK FULL: not recording");
    flight.sarspot.stop();
    let before = recorded(&flight.folder);
    assert!(before.contains_key("0000001.jpg") && before.len() < 8, "{:?}", before.keys());
    let rescan = flight.folder.run("scan mission --out again --effort quick").exits(3);
    let rescan = rescan.prints("missing from the flight's recording").prints("0000008.jpg");
    assert!(!rescan.stdout.contains("in full"));

    // The board is powered again, and films other ground.
    let mut flight = Flight::start_in(flight.folder, flight.autopilot, "--record-mb 1");
    fly_north(&mut flight, 3);
    flight.sarspot.stop();
    assert!(recorded(&flight.folder) == before);
}

#[test]
fn check_gives_the_minutes_of_flight_that_fit() {
    let folder = Folder::new();
    folder.write("card/scene.jpg", scene::JPEG);
    // A frame of 1920 by 1080 counts as 622 kB at least, and one comes every two seconds.
    let frame_bytes = scene::JPEG.len().max(622_080) as f64;
    let minutes = (200e6 / frame_bytes / 30.0).floor();
    folder
        .run("check --source card --fps 0.5 --record-mb 200 --link serial:none:57600")
        .prints(&format!("for only {minutes} minutes of flight"));
}

#[test]
fn another_place_or_another_day_begins_a_mission_and_leaves_the_last_one_whole() {
    let picture = scene::jpeg(&World::with(&[[0.0; 2]]).picture([0.0; 2], 0.0, HEIGHT_M));
    for (north_m, day, is_new) in [(111_000.0, 1, true), (300.0, 4, true), (300.0, 1, false)] {
        let (folder, port) = (Folder::new(), free_udp_port());
        let fly = |card: &str, north_m: f64, day: u32, more: &str| {
            let record = Record {
                more: vec![(
                    exif::Tag::DateTimeOriginal,
                    text(&format!("2026:06:0{day} 12:00:00")),
                )],
                ..Record::dji(degrees([north_m, 0.0]), HEIGHT_M, [0.0, -90.0, 0.0])
            };
            folder.write(&format!("{card}/{card}.jpg"), record.on(&picture));
            let link = format!("--link udpout:127.0.0.1:{port} --bytes-per-s 5000");
            let flight = Background::start(&folder, &format!("fly --source {card} {link} {more}"));
            flight.says("INPUT ENDED");
            flight
        };
        // No ground hears the first search.
        fly("first", 0.0, 1, "--threshold 0.3").stop();
        let (first, frames) = (folder.alerts("mission"), recorded(&folder));
        let (ground, page) = ground(&folder, port, "");
        let flight = fly("second", north_m, day, "--threshold 0.4");
        let count = if is_new { 1 } else { 2 };
        wait_for_pictures(&page, count);
        ground.says("INPUT ENDED");
        flight.stop();
        assert_eq!([folder.alerts("ground").len(), folder.alerts("mission").len()], [count; 2]);
        assert_eq!(folder.path("mission-2026-06-01").exists(), is_new);
        if is_new {
            let kept = folder.alerts("mission-2026-06-01");
            assert!(kept.len() == 1 && kept[0]["lat"] == first[0]["lat"], "{kept:?}");
            for (name, bytes) in frames {
                assert!(
                    fs::read(folder.path("mission-2026-06-01/frames").join(name)).unwrap() == bytes
                );
            }
            let database = rusqlite::Connection::open(folder.path("mission/mission.db")).unwrap();
            let sql = "SELECT settings ->> 'threshold' FROM runs";
            assert_eq!(database.query_row(sql, [], |row| row.get::<_, f64>(0)).unwrap(), 0.4);
        }
    }
}
