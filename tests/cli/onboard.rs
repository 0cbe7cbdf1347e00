//! What `fly` and `check` make of the autopilot, and what they tell the pilot.

use std::io::Write;
use std::net::UdpSocket;
use std::time::Duration;

use image::{DynamicImage, Rgb, RgbImage};
use mavlink::dialects::common::{MavCmd, MavMessage};
use sha2::{Digest, Sha256};

use crate::aircraft::Flight;
use crate::autopilot::Autopilot;
use crate::background::{Background, free_udp_port, wait_until};
use crate::colours::{RED, paint};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{HEIGHT_M, World, assert_one_alert_each};
use crate::needs::{in_repository, shared};
use crate::night::with_person;
use crate::program::Folder;
use crate::scene;

#[test]
fn the_crew_gives_the_pilot_no_text_and_the_lost_are_placed_by_the_autopilots_pose() {
    let (mut flight, people) = (Flight::start(""), [[-97.0, 4.0], [-48.0, 3.0], [5.0, -7.0]]);
    let world = World::with(&people);
    flight.autopilot.shows("wait for a GPS fix");
    for (spot, height_m, words) in
        [(Autopilot::LAUNCH, HEIGHT_M, "#1"), ([-48.0, 3.0], 8.0, "#2"), ([0.0; 2], HEIGHT_M, "#3")]
    {
        flight.move_to(spot, height_m);
        flight.film(&world.picture(spot, 0.0, HEIGHT_M));
        flight.sarspot.says(words);
    }
    flight.autopilot.shows("PERSON #3");
    assert!(!flight.autopilot.has_shown("#1") && !flight.autopilot.has_shown("#2"));
    // Seen again from higher up, the second is let go.
    flight.move_to([-50.0, 0.0], HEIGHT_M);
    flight.film(&world.picture([-50.0, 0.0], 0.0, HEIGHT_M));
    flight.autopilot.shows("PERSON #2");

    assert_eq!(flight.sarspot.stop().matches("held back").count(), 2);
    assert_one_alert_each(&flight.folder.alerts("mission"), &people, 1.0);
    flight.folder.run("scan mission/frames --out again").exits(0);
    assert_one_alert_each(&flight.folder.alerts("again"), &people, 1.0);
    for (system, message) in flight.autopilot.heard().into_iter().skip(3) {
        assert_eq!(system, Autopilot::SYSTEM);
        match message {
            MavMessage::COMMAND_LONG(asked) => {
                assert_eq!(asked.command, MavCmd::MAV_CMD_SET_MESSAGE_INTERVAL)
            }
            other => assert!(matches!(other, MavMessage::HEARTBEAT(_) | MavMessage::STATUSTEXT(_))),
        }
    }
}

#[test]
fn a_colour_is_searched_for_in_flight_and_told_as_one() {
    let mut flight = Flight::start("--colour red");
    let mut picture = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    paint(&mut picture, [594, 444], 12, RED);
    flight.autopilot.shows("wait for a GPS fix");
    flight.move_to([0.0; 2], HEIGHT_M);
    flight.film_until("COLOUR #1", |flight| flight.film(&picture));
    flight.sarspot.stop();
    assert_one_alert_each(&flight.folder.alerts("mission"), &[[0.0; 2]], 1.0);
}

#[test]
fn a_black_blown_out_garbled_or_stalled_camera_is_told_and_claims_no_ground() {
    let mut flight = Flight::start("");
    flight.move_to([0.0; 2], HEIGHT_M);
    for (words, level) in [("CAMERA BLACK", 6), ("CAMERA BLOWN OUT", 255)] {
        flight.film_until(words, |flight| {
            flight.film(&RgbImage::from_pixel(1200, 900, Rgb([level; 3])))
        });
    }
    flight.film_until("CAMERA GARBLED", |flight| {
        flight.camera.write_all(&scene::JPEG[..20_000]).unwrap();
        std::thread::sleep(Duration::from_millis(300));
    });
    flight.autopilot.shows("CAMERA STALLED");
    assert!(!flight.autopilot.has_shown("READY"));
    assert!(
        !flight.folder.run("export mission --format coverage").exits(0).stdout.contains("46.5")
    );
    let ground = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    flight.film_until("SARSPOT READY", |flight| flight.film(&ground));
}

#[test]
fn a_frozen_camera_is_told_and_does_not_scatter_its_person_along_the_track() {
    let (mut flight, mut north_m) = (Flight::start(""), 0.0);
    let frozen = scene::jpeg(&World::with(&[[2.0, 3.0]]).picture([0.0; 2], 0.0, HEIGHT_M));
    flight.autopilot.shows("wait for a GPS fix");
    flight.film_until("CAMERA FROZEN", |flight| {
        flight.move_to([north_m, 0.0], HEIGHT_M);
        flight.camera.write_all(&frozen).unwrap();
        flight.sarspot.says("#1");
        north_m += 12.0;
    });
    assert_one_alert_each(&flight.folder.alerts("mission"), &[[2.0, 3.0]], 1.0);
}

#[test]
fn flying_too_fast_or_too_high_is_told_with_the_limit() {
    let (mut flight, mut north_m) = (Flight::start(""), 0.0);
    let ground = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    flight.film_until("TOO FAST, missing ground: slow to", |flight| {
        north_m += 60.0;
        // A frame that is taken during the jump has no sure place, and so no footprint to compare.
        flight.move_to([north_m, 0.0], HEIGHT_M);
        flight.film(&ground);
    });
    flight.move_to([north_m, 0.0], 120.0);
    // People are lost at 6 cm a pixel, which is 93.6 m up.
    flight.film_until("TOO HIGH to see people: descend to 84 m", |flight| flight.film(&ground));
}

#[test]
fn a_hovering_flight_has_time_to_spare_once_it_knows_its_speed() {
    let mut flight = Flight::start("--verbose");
    let ground = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    flight.move_to([0.0; 2], HEIGHT_M);
    flight.film_until("SARSPOT READY", |flight| flight.film(&ground));
    (0..4).for_each(|_| flight.film(&ground));
    flight.sarspot.says("pace=Usual").says("pace=Ahead");
}

#[test]
fn a_flight_that_cannot_start_says_so_over_the_radio() {
    let (folder, autopilot) = (Folder::new(), Autopilot::start());
    folder.write("bad.toml", format!("[camera\n\n[link]\nurl = '{}'", autopilot.url));
    folder.run("fly --config bad.toml").exits(1).logs("bad.toml").logs("line 1");
    autopilot.shows("SARSPOT FAILED: fix the config file");
    folder
        .run(&format!("fly --link {} --source nowhere", autopilot.url))
        .exits(1)
        .logs("cannot open nowhere");
    autopilot.shows("SARSPOT FAILED: fix the camera settings");
    assert!(!folder.path("mission").exists());
    folder.scan_scene("scanned").exits(0);
    folder
        .run(&format!("fly --link {} --source scene.jpg --out scanned", autopilot.url))
        .exits(1)
        .logs("not a flight's");
}

#[test]
fn an_unknown_key_or_impossible_value_is_named_with_its_line() {
    let folder = Folder::new();
    let mistakes = [
        ("[camera]\nsorce = '-'", "sorce"),
        ("[camera]\nsize = '1920'", "width and height"),
        ("[camera]\nformat = 'h264'", "give mjpeg"),
        ("[link]\nurl = '/dev/ttyUSB0'", "serial:PATH:BAUD"),
        ("[link]\nbytes_per_s = 20", "from 150 to 5000"),
        ("[link]\nkey = 'short'", "at least 16"),
        ("[link]\nsystem_id = 0", "nonzero"),
        ("[onboard]\nhold_below_m = -5", "from 0 to 100"),
        ("[ground]\ncot = 'serial:x:1'", "udp:HOST:PORT"),
    ];
    for (text, cause) in mistakes {
        folder.write("sarspot.toml", text);
        folder
            .run("check --config sarspot.toml")
            .exits(1)
            .prints("FAIL  config")
            .prints("line 2")
            .prints(cause);
    }
}

#[test]
fn every_line_of_the_commented_config_is_accepted() {
    assert_every_line_is_accepted(
        &std::fs::read_to_string(in_repository("docs/sarspot.toml")).unwrap(),
    );
}

/// The config as it is, and with each of its commented examples in turn.
pub fn assert_every_line_is_accepted(whole: &str) {
    let folder = Folder::new();
    let examples = whole.lines().filter(|line| line.starts_with("# ") && line.contains(" = "));
    for example in examples.chain([""]) {
        folder.write("sarspot.toml", whole.replacen(example, example.trim_start_matches("# "), 1));
        folder
            .run("scan nothing --out mission --config sarspot.toml")
            .exits(1)
            .logs("cannot open nothing");
    }
}

#[test]
fn check_passes_on_a_whole_aircraft_and_gives_the_fix_for_each_missing_part() {
    let (folder, autopilot, port) = (Folder::new(), Autopilot::start(), free_udp_port());
    folder.write("card/scene.jpg", scene::JPEG);
    autopilot.hover([0.0; 2]);
    let whole =
        folder.run(&format!("check --source card --link {} --fov 60 --fps 0.5", autopilot.url));
    // Four fifths of 1080 pixels of 4 cm, every two seconds.
    whole
        .exits(0)
        .prints("finds 5 of the 5")
        .prints("17 m/s at 66 m")
        .prints("system 17 gives")
        .prints("No `sarspot ground` answered");
    assert!(autopilot.has_shown("TEST #1") && !folder.path("mission").exists());

    let (_ground, page) = ground(&folder, port, "");
    let run = folder.run(&format!(
        "check --source /dev/video-absent --out card/scene.jpg/x --link udpout:127.0.0.1:{port}"
    ));
    run.exits(1)
        .prints("plug it in")
        .prints("may write to")
        .prints("check the wiring")
        .prints("stored it with its picture")
        .prints("NOT READY");
    wait_until(|| page.json("/api/alerts")["alerts"][0]["title"] == "TEST #1", String::new);
    assert!(page.json("/api/alerts")["alerts"][0]["lat"].is_null());
}

#[test]
fn the_test_alert_of_a_check_is_in_no_export_and_takes_no_letter() {
    let (folder, port) = (Folder::new(), free_udp_port());
    folder.write("card/scene.jpg", scene::JPEG);
    let (_ground, page) = ground(&folder, port, "");
    let aircraft = format!("--source card --link udpout:127.0.0.1:{port} --bytes-per-s 5000");
    folder.run(&format!("check {aircraft}")).prints("stored it with its picture");
    let _flight = Background::start(&folder, &format!("fly {aircraft} --system-id 1"));
    wait_for_pictures(&page, 6);
    let mut titles: Vec<_> =
        folder.alerts("ground").iter().map(|alert| alert["title"].to_string()).collect();
    titles.sort();
    assert_eq!(titles, (1..=5).map(|id| format!("\"PERSON #{id}\"")).collect::<Vec<_>>());
    let download = page.ask("GET /api/export/csv", &[], "").2;
    assert!(!String::from_utf8(download).unwrap().contains("TEST"));
}

#[test]
fn a_failure_is_signed_when_the_key_is_in_a_file_and_the_config_is_broken_elsewhere() {
    let (folder, station) = (Folder::new(), UdpSocket::bind("127.0.0.1:0").unwrap());
    let link = format!("url = 'udpout:{}'", station.local_addr().unwrap());
    folder.write("site/own.key", "open sesame\r\n");
    folder.write("site/a.toml", format!("[camera\n[link]\n{link}\nsigning_key_file = 'own.key'"));
    folder.run("fly --config site/a.toml").exits(1).logs("line 1");
    station.set_nonblocking(true).unwrap();
    let (mut bytes, mut failures) = ([0; 300], 0);
    while let Ok(length) = station.recv(&mut bytes) {
        // MAVLink's signature is the start of a hash over the key and the rest of the packet.
        let (signed, signature) = bytes[..length].split_at(length - 6);
        let hash = Sha256::new_with_prefix(Sha256::digest("open sesame")).chain_update(signed);
        assert_eq!(&hash.finalize()[..6], signature);
        failures += usize::from(String::from_utf8_lossy(signed).contains("SARSPOT FAILED"));
    }
    assert!(failures > 0);
}

#[test]
fn a_thermal_camera_gets_the_thermal_model_and_a_model_that_does_not_suit_is_a_fault() {
    let Some(frames) = shared("data/thermal/test") else { return };
    let heat = DynamicImage::from(with_person(&frames, &Folder::new()).0).into_rgb8();
    let mut flight = Flight::start("");
    flight.move_to([0.0; 2], 60.0);
    flight.film_until("PERSON #1", |flight| flight.film(&heat));
    flight.sarspot.stop();
    assert_eq!(flight.folder.frames("mission")[0]["model"], "thermal");
    assert!(flight.folder.searched_ha("mission") > 0.1);

    let mut flight = Flight::start("--model rgb");
    flight.move_to([0.0; 2], 30.0);
    flight.film_until("WRONG MODEL", |flight| flight.film(&heat));
    flight.sarspot.stop();
    assert!(!flight.autopilot.has_shown("READY"));
    assert_eq!(flight.folder.searched_ha("mission"), 0.0);
}
