//! The mission folder survives interruption and other writers.

use std::io::{BufRead, BufReader};
use std::process::Stdio;
use std::time::Duration;

use crate::flight::{PEOPLE, assert_one_alert_each, distance_m, fly_two_lanes};
use crate::needs::in_repository;
use crate::program::{Folder, number};

/// Kills `scan` at random moments until it gets to the end, and checks that nothing told was lost.
pub fn scan_through_kills(folder: &Folder, scan: &str) {
    let (mut rng, mut kills) = (fastrand::Rng::with_seed(9), 0);
    loop {
        let mut process = folder
            .command(&format!("{scan} --out killed"))
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(Duration::from_millis(rng.u64(..40 + 25 * kills)));
        process.kill().unwrap();
        let printed = String::from_utf8(process.wait_with_output().unwrap().stdout).unwrap();
        let told = printed
            .lines()
            .filter_map(|line| line.strip_prefix("PERSON #")?.split(' ').next()?.parse().ok())
            .max();
        assert!(told.is_none_or(|last_id: usize| folder.alerts("killed").len() >= last_id));
        let export = folder.run("export killed --format csv");
        if export.status == 0 && !export.stderr.contains("unfinished") {
            break;
        }
        kills += 1;
    }
    folder.run(&format!("{scan} --out whole")).exits(0);
    assert!(kills >= 3);
    assert_eq!(folder.read("killed/detections.jsonl"), folder.read("whole/detections.jsonl"));
    let [killed, whole] = ["killed", "whole"]
        .map(|name| folder.run(&format!("export {name} --format csv")).stdout.replace(name, ""));
    assert_eq!(killed, whole);
    let [killed, whole] = ["killed", "whole"]
        .map(|name| std::fs::read(folder.path(&format!("{name}/crops/0001.jpg"))).unwrap());
    assert!(killed == whole);
}

#[test]
fn a_scan_killed_at_any_moment_resumes_to_the_same_result() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 180.0);
    scan_through_kills(&folder, "scan card");
}

#[test]
fn a_flight_has_one_scan_at_a_time_and_another_model_may_finish_a_broken_one() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    // A dead link keeps the first scan waiting.
    let mut first =
        folder.command("scan card --out mission --link serial:no-such-radio:57600 --link-wait 600");
    let mut first = first.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    assert!(
        BufReader::new(first.stdout.take().unwrap())
            .lines()
            .any(|line| line.unwrap().starts_with("PERSON"))
    );
    let second = folder.run("scan card --out mission");
    first.kill().unwrap();
    first.wait().unwrap();
    second.exits(1).logs("another scan or flight is writing there");

    // An upgrade may take away the model that the scan began with.
    let told = folder.alerts("mission");
    let mission = rusqlite::Connection::open(folder.path("mission/mission.db")).unwrap();
    mission.execute("UPDATE runs SET model_sha256 = ?", ["0".repeat(64)]).unwrap();
    std::fs::rename(folder.path("card"), folder.path("remounted")).unwrap();
    folder.run("scan remounted --out mission").exits(0).prints(": 4 alerts.");
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &PEOPLE, 4.0);
    for early in told {
        let later = alerts.iter().find(|alert| alert["title"] == early["title"]).unwrap();
        assert!(distance_m(later, [number(&early["lat"]), number(&early["lon"])]) < 4.0);
    }
    assert!(!folder.run("export mission --format csv").stderr.contains("unfinished"));
}

/// A copy of a mission as schema version 1 stored it: a generated flight, with one verdict.
pub fn stored_mission(folder: &Folder, name: &str) -> rusqlite::Connection {
    folder.write(
        &format!("{name}/mission.db"),
        std::fs::read(in_repository("tests/fixtures/mission-1.db")).unwrap(),
    );
    rusqlite::Connection::open(folder.path(name).join("mission.db")).unwrap()
}

#[test]
fn what_is_not_a_mission_is_refused_untouched() {
    let folder = Folder::new();
    folder.write("junk/mission.db", [7; 5000]);
    folder.write("empty/notes.txt", "");
    for (name, cause) in [("junk", "not a database"), ("empty", "has no mission.db")] {
        folder.run(&format!("export {name} --format csv")).exits(1).logs(cause);
    }
    folder.scan_scene("junk").exits(1).logs("not a database");
    assert_eq!(folder.read("junk/mission.db").len(), 5000);
    folder.write("theirs/detections.jsonl", "kept");
    folder.scan_scene("theirs").exits(1).logs("already holds results");
}
