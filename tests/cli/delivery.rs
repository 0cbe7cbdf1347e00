//! Alerts get from `fly` to `ground`, once, whatever happens to either.

use std::net::UdpSocket;
use std::time::Duration;

use serde_json::Value;

use crate::background::{Background, Page, free_udp_port, wait_until};
use crate::flight::{HEIGHT_M, PEOPLE, World, assert_one_alert_each, fly_two_lanes};
use crate::needs::{mounting, peer, shared};
use crate::program::{Folder, number};
use crate::scene;

const QUICK: &str = "--bytes-per-s 5000";

pub fn ground(folder: &Folder, port: u16, more: &str) -> (Background, Page) {
    let ground = Background::start(
        folder,
        &format!("ground --link udpin:127.0.0.1:{port} --out ground --listen 127.0.0.1:0 {more}"),
    );
    let page = ground.page();
    (ground, page)
}

fn fly(folder: &Folder, port: u16, more: &str) -> Background {
    Background::start(
        folder,
        &format!("fly --link udpout:127.0.0.1:{port} --fps 20 {QUICK} {more}"),
    )
}

#[track_caller]
pub fn wait_for_pictures(page: &Page, count: usize) {
    let pictures = || {
        page.json("/api/alerts")["alerts"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|alert| alert["picture"] != "awaited")
            .count()
    };
    wait_until(|| pictures() >= count, || page.json("/api/alerts")["alerts"].to_string());
}

/// What must be the same wherever an alert is read.
fn facts(mut alerts: Vec<Value>) -> Vec<String> {
    alerts.sort_by_key(|alert| alert["id"].as_u64());
    let of = |alert: &Value| {
        // The radio carries a score in ten-thousandths.
        format!(
            "{:?} {}",
            ["id", "lat", "lon", "radius_m", "sightings"].map(|key| &alert[key]),
            (1e4 * number(&alert["peak"])).round()
        )
    };
    alerts.iter().map(of).collect()
}

#[track_caller]
fn wait_for_the_same(folder: &Folder, aircraft: &str) {
    let both = || [aircraft, "ground"].map(|name| facts(folder.alerts(name)));
    wait_until(|| both()[0] == both()[1], || format!("{:#?}", both()));
}

#[test]
fn a_flight_reaches_the_ground_and_tak_whole_and_a_scan_of_its_recording_agrees() {
    let (folder, port, tak) =
        (Folder::new(), free_udp_port(), UdpSocket::bind("127.0.0.1:0").unwrap());
    fly_two_lanes(&folder, "card", 180.0);
    folder.write("key.txt", "\u{feff}correct horse battery staple\r\n");
    folder.write("on-board.toml", "[link]\nkey = 'correct horse battery staple'");
    let (ground, page) = ground(
        &folder,
        port,
        &format!("--key-file key.txt --cot udp:{}", tak.local_addr().unwrap()),
    );
    assert!(folder.alerts("ground").is_empty());
    let aircraft =
        fly(&folder, port, "--source card --out aircraft --config on-board.toml --system-id 5");
    aircraft.says("INPUT ENDED");
    wait_for_pictures(&page, PEOPLE.len());
    wait_for_the_same(&folder, "aircraft");
    assert_one_alert_each(&folder.alerts("ground"), &PEOPLE, 4.0);
    let crop = folder.path("ground/aircraft-5-flight-1/crops/0001.jpg");
    assert!(crop.metadata().unwrap().len() < 2048 && image::open(&crop).unwrap().width() >= 64);

    let larger =
        |id: u32| page.ask(&format!("POST {}/alerts/{id}/larger", page.first_mission()), &[], "").0;
    assert_eq!([1, 99].map(larger), [202, 404]);
    wait_until(|| image::open(&crop).is_ok_and(|crop| crop.width() > 200), || ground.output());

    let area_m2 =
        |page: &Page| number(&page.json("/api/map")["report"]["coverage"]["searched"]["area_m2"]);
    let review = Background::start(&folder, "review aircraft --listen 127.0.0.1:0");
    let flown_m2 = area_m2(&review.page());
    wait_until(
        || area_m2(&page) > 0.85 * flown_m2,
        || format!("{} of {flown_m2} m2", area_m2(&page)),
    );
    assert!(area_m2(&page) < 1.01 * flown_m2);

    let mut event = [0; 2000];
    tak.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    let length = tak.recv(&mut event).unwrap();
    let event = roxmltree::Document::parse(str::from_utf8(&event[..length]).unwrap()).unwrap();
    assert!(
        event
            .root_element()
            .first_element_child()
            .unwrap()
            .attribute("lat")
            .unwrap()
            .starts_with("46.5")
    );

    let is_unfinished =
        || folder.run("export aircraft --format csv").exits(0).stderr.contains("is unfinished");
    assert!(is_unfinished());
    aircraft.stop();
    assert!(!is_unfinished());
    assert_eq!(ground.stop().matches("PERSON #").count(), PEOPLE.len());
    folder.run("scan aircraft --out again --effort quick").exits(0);
    assert_eq!(facts(folder.alerts("again")), facts(folder.alerts("aircraft")));
}

#[test]
fn a_scan_feeds_the_ground_with_alerts_pictures_and_coverage_and_a_resumed_one_doubles_none() {
    let (folder, port) = (Folder::new(), free_udp_port());
    fly_two_lanes(&folder, "card", 0.0);
    folder.write("key", "correct horse battery staple");
    let (ground, page) = ground(&folder, port, "--key-file key");
    let scan =
        format!("scan card --out scanned --link udpout:127.0.0.1:{port} --key-file key {QUICK}");
    folder.run(&scan).exits(0).prints("Sent 4 of 4").prints("`sarspot ground` stored 4 of them");
    assert_eq!(facts(folder.alerts("ground")), facts(folder.alerts("scanned")));
    let results = page.json("/api/alerts");
    assert!(
        results["alerts"].as_array().unwrap().iter().all(|alert| alert["picture"] == "thumbnail")
    );
    let map = page.json("/api/map");
    assert!(number(&map["report"]["coverage"]["searched"]["area_m2"]) > 1500.0, "{map}");

    let scanner = || page.json("/api/changes")["live"]["aircraft"][0].clone();
    wait_until(|| number(&scanner()["heard_s_ago"]) > 9.0, || scanner().to_string());
    assert!(scanner()["has_ended"] == true && !ground.output().contains("SILENT"));

    let database = rusqlite::Connection::open(folder.path("scanned/mission.db")).unwrap();
    database.execute_batch("UPDATE runs SET is_finished = 0").unwrap();
    folder.run(&scan).exits(0).logs("resuming").prints("stored 4 of them");
    assert_eq!(folder.alerts("ground").len(), 4);
}

#[test]
fn killing_either_end_at_random_moments_loses_no_alert_and_doubles_none() {
    let (folder, port, mut rng) = (Folder::new(), free_udp_port(), fastrand::Rng::with_seed(3));
    for index in 0..12 {
        let person = [100.0 * f64::from(index), 0.0];
        let picture = World::with(&[person]).picture(person, 0.0, HEIGHT_M);
        folder.write(&format!("card/{index}.jpg"), scene::jpeg(&picture));
    }
    let (mut told, mut shown) = (String::new(), String::new());
    for round in 0..12 {
        let ground = (round % 3 != 0).then(|| ground(&folder, port, ""));
        let aircraft = Background::start(
            &folder,
            &format!(
                "fly --link udpout:127.0.0.1:{port} --fps 2 {QUICK} --source card --out aircraft"
            ),
        );
        std::thread::sleep(Duration::from_millis(rng.u64(..1500)));
        told += &aircraft.output();
        shown += &ground.map(|(ground, _)| ground.output()).unwrap_or_default();
    }
    let (ground, page) = ground(&folder, port, "");
    let _aircraft = fly(&folder, port, "--source card --out aircraft");
    wait_for_pictures(&page, 12);
    wait_for_the_same(&folder, "aircraft");
    assert_eq!((folder.alerts("ground").len(), folder.frames("aircraft").len()), (12, 12));
    shown += &ground.output();
    assert!(told.contains("PERSON #") && shown.contains("PERSON #"), "{told}{shown}");
    for id in 1..=12 {
        assert!(
            [&told, &shown]
                .iter()
                .all(|output| output.matches(&format!("PERSON #{id} ")).count() <= 1)
        );
    }
}

#[test]
fn two_aircraft_share_one_ground_and_one_with_another_key_is_named() {
    let (folder, port) = (Folder::new(), free_udp_port());
    folder.write("card/scene.jpg", scene::JPEG);
    folder.write("key", "correct horse battery staple");
    let (ground, page) = ground(&folder, port, "--key-file key");
    let [first, _second, _stranger] =
        ["1 --key-file key", "2 --key-file key", "3"].map(|id_and_key| {
            fly(
                &folder,
                port,
                &format!("--source card --out air-{} --system-id {id_and_key}", &id_and_key[..1]),
            )
        });
    wait_for_pictures(&page, 10);
    drop(first);
    ground.says("Aircraft 3 is REFUSED").says("aircraft 1: SILENT");
    let aircraft = &page.json("/api/changes")["live"]["aircraft"];
    assert_eq!([0, 1].map(|index| aircraft[index]["is_silent"] == true), [true, false]);
    assert_eq!(folder.alerts("ground").len(), 10);
    folder
        .run("ground --out ground --link tcp:127.0.0.1:1")
        .exits(1)
        .logs("another `sarspot ground` is writing");
    folder
        .run(&format!("fly --source card --out air-2 --link udpout:127.0.0.1:{port}"))
        .exits(1)
        .logs("flight is writing there");
}

#[test]
fn a_full_or_read_only_disk_stops_no_alert_and_no_picture() {
    for options in ["size=4k", "size=200k", "ro"] {
        let (folder, port) = (Folder::new(), free_udp_port());
        (0..2).for_each(|index| folder.write(&format!("card/{index}.jpg"), scene::JPEG));
        folder.write("disk/mounted", "");
        let (ground, page) = ground(&folder, port, "");
        let mount = format!("-t tmpfs -o {options} tmpfs disk");
        let fly =
            format!("fly --source card --out disk/mission --link udpout:127.0.0.1:{port} {QUICK}");
        let Some(command) = mounting(&folder.path(""), &mount, env!("CARGO_BIN_EXE_sarspot"), &fly)
        else {
            return;
        };
        let aircraft = Background::of(&folder, command);
        wait_for_pictures(&page, 10);
        ground.says("DISK FULL");
        aircraft.stop();
    }
}

#[test]
fn a_disk_that_hangs_stops_no_alert_and_catches_up_when_it_is_back() {
    let (folder, port) = (Folder::new(), free_udp_port());
    let (ground, page) = ground(&folder, port, "");
    let mut aircraft = fly(&folder, port, "--source - --out aircraft");
    aircraft.says("searching with");
    // Every write now waits for the lock.
    let database = rusqlite::Connection::open(folder.path("aircraft/mission.db")).unwrap();
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    std::io::Write::write_all(&mut aircraft.input(), scene::JPEG).unwrap();
    wait_for_pictures(&page, 5);
    ground.says("DISK FULL OR BAD");
    drop(database);
    wait_for_the_same(&folder, "aircraft");
    aircraft.stop();
    assert_eq!(folder.frames("aircraft").len(), 1);
}

#[test]
fn alerts_pass_through_pymavlink_and_mavproxy_over_serial_ports() {
    let (Some(mut rig), Some(log)) =
        (peer("../../benches/radio.py"), shared("data/telemetry/plane-2.tlog"))
    else {
        return;
    };
    rig.arg(log).args(["--sarspot", env!("CARGO_BIN_EXE_sarspot")]);
    let result: Value =
        serde_json::from_str(&Folder::new().tool(rig, "--alerts 1 --json")).unwrap();
    let alert = &result["alerts"][0];
    assert!(
        alert["text"].as_str().unwrap().starts_with("PERSON #1 ")
            && number(&alert["thumbnail_bytes"]) > 500.0,
        "{result}"
    );
    assert!(number(&alert["preview_s"]) < number(&alert["thumbnail_s"]), "{result}");
    assert!(number(&alert["off_track_m"]) < 2.0, "{result}");
    assert_eq!(result["commands"], serde_json::json!([511]));
}

#[test]
fn the_demo_flies_by_itself_and_its_page_is_live() {
    let folder = Folder::new();
    let demo = Background::start(&folder, "demo --listen 127.0.0.1:0");
    demo.page().browse(&folder, "live");
    let output = demo.ends();
    for words in [
        "SYNTHETIC",
        "held back",
        "Found 4 of 4 people and missed 0, with 0 false",
        "Position error: ",
        "has 5 pictures",
    ] {
        assert!(output.contains(words), "{output}");
    }
    folder.run("demo --out mission-demo-1").exits(1).logs("already holds results");
    let count = |name: &str| folder.alerts(&format!("mission-demo-1/{name}")).len();
    assert_eq!([count("aircraft"), count("ground")], [5, 5]);
}
