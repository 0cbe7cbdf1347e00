//! `sarspot place` gives the alerts of a stream their positions afterwards.

use std::fmt::Write;

use exif::Tag;
use serde_json::json;

use crate::background::{Background, wait_until};
use crate::flight::{HEIGHT_M, Record, Spot, World, assert_one_alert_each, degrees, text};
use crate::needs::{in_repository, program};
use crate::program::{Folder, number};
use crate::scene;

const PERSON: Spot = [2.0, -1.0];
const SECONDS: u32 = 12;
/// The video is 640 of the 1200 pixels across that the ground was drawn at with a 45 mm lens.
const FOV: &str = "--fov 23.2";

/// The aircraft hovers, flies 11 m east in four seconds, and hovers again.
fn east_m(time_s: f64) -> f64 {
    0.022 * (125.0 * (time_s - 3.0).clamp(0.0, 4.0) - 250.0)
}

/// Writes a cue five times a second, with the video's first frame at `start_s` on the camera's clock.
fn subtitles(start_s: f64) -> String {
    let mut cues = String::new();
    for cue in 0..5 * SECONDS + 20 {
        let (time_s, [second, part]) = (f64::from(cue) / 5.0 - 2.0, [cue / 5, cue % 5 * 200]);
        let [lat, lon] = degrees([0.0, east_m(time_s)]);
        let clock = jiff::Timestamp::from_millisecond((1e3 * (start_s + time_s)) as i64).unwrap();
        let (moment, clock) =
            (format!("00:00:{second:02},{part:03}"), clock.strftime("%Y-%m-%d %H:%M:%S%.3f"));
        let pose = format!(
            "[latitude: {lat:.7}] [longitude: {lon:.7}] [rel_alt: {HEIGHT_M}] [gb_yaw: 0 gb_pitch: -90 gb_roll: 0]"
        );
        writeln!(cues, "{cue}\n{moment} --> {moment}\n{clock}\n{pose}\n").unwrap();
    }
    cues
}

/// Watches the flight, confirms its alert, and gives the time of the video's first frame.
fn watched() -> Option<(Folder, Background, f64)> {
    let (ffmpeg, folder) = (program("ffmpeg")?, Folder::new());
    folder
        .write("ground.jpg", scene::jpeg(&World::with(&[PERSON]).picture([0.0; 2], 0.0, HEIGHT_M)));
    let flown = "crop=640:480:'30+125*clip(t-3,0,4)':210,noise=alls=3:allf=t";
    folder.tool(ffmpeg, &format!("-v error -loop 1 -r 10 -i ground.jpg -t {SECONDS} -vf {flown} -preset ultrafast -crf 18 -pix_fmt yuv420p a.mp4"));
    // The small model leaves enough frames to tie the clocks, even on a busy computer.
    folder.link("small", &in_repository("tests/fixtures/model-2"));
    let watch = Background::start(
        &folder,
        "watch --source a.mp4 --out mission --listen 127.0.0.1:0 --fps 10 --model small",
    );
    let page = watch.page();
    wait_until(|| watch.output().contains("PERSON #1"), || watch.output());
    page.judge(1, json!({ "verdict": "confirmed" }));
    watch.says("THE VIDEO HAS ENDED");
    let mission = rusqlite::Connection::open(folder.path("mission/mission.db")).unwrap();
    let last_s: f64 =
        mission.query_row("SELECT max(taken_s) FROM frames", [], |row| row.get(0)).unwrap();
    Some((folder, watch, last_s - f64::from(SECONDS)))
}

#[test]
fn the_cards_geotagged_photos_place_a_streams_alert() {
    let Some((folder, watch, start_s)) = watched() else { return };
    watch.stop();
    let picture = std::fs::read(folder.path("ground.jpg")).unwrap();
    // The camera is in a zone two hours ahead of UTC, and its clock shows whole seconds.
    for second in (start_s as i64 - 2..).take(SECONDS as usize + 5) {
        let taken = jiff::Timestamp::from_second(second + 7200).unwrap();
        let place = degrees([0.0, east_m(second as f64 - start_s)]);
        let record = Record {
            more: vec![(Tag::DateTimeOriginal, text(&taken.strftime("%Y:%m:%d %T").to_string()))],
            ..Record::dji(place, HEIGHT_M, [0.0, -90.0, 0.0])
        };
        folder.write(&format!("card/{second}.JPG"), record.on(&picture));
    }
    folder.write("untagged/a.jpg", picture);
    folder.run("place mission --photos untagged").exits(1).logs("cannot stand in for a log");
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let map_progress = || review.page().json("/api/changes")["map_progress"].take();
    for _ in 0..2 {
        let before = map_progress();
        folder.run(&format!("place mission --photos card {FOV}")).exits(0).prints("1 of 1 alert");
        assert_ne!(map_progress(), before);
    }
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &[PERSON], 2.0);
    assert_eq!(alerts[0]["verdict"], "confirmed");
}

#[test]
fn subtitles_on_another_clock_place_a_streams_alert_and_its_ground_and_keep_its_verdict() {
    let Some((folder, watch, start_s)) = watched() else { return };
    // The camera is in a zone two hours ahead of UTC, and is 40 s fast.
    folder.write("flight.SRT", subtitles(start_s + 7240.0));
    folder.run("place mission --log flight.SRT").exits(1).logs("has stopped");
    watch.stop();
    assert!(folder.alerts("mission")[0]["position_note"].to_string().contains("sarspot place"));

    folder.write("other.srt", subtitles(start_s - 3.0 * 86_400.0));
    folder.run("place mission --log other.srt").exits(1).logs("nothing was changed");
    folder.run(&format!("place mission --log flight.SRT --clock-offset -7246 {FOV}")).exits(0);
    let run = folder
        .run(&format!("place mission --log flight.SRT {FOV}"))
        .exits(0)
        .prints("1 of 1 alert");
    let found_s: f64 = run.stdout.split_whitespace().find_map(|word| word.parse().ok()).unwrap();
    assert!((found_s + 7240.0).abs() < 1.0, "{}", run.stdout);
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &[PERSON], 2.0);
    assert_eq!(alerts[0]["verdict"], "confirmed");
    assert!(folder.frames("mission").iter().all(|frame| frame["camera"]["lat"].is_number()));
    // The footprint is 14.1 by 10.6 m.
    let searched_m2 = 1e4 * number(&folder.json("coverage mission")["areas"][0]["searched_ha"]);
    assert!((searched_m2 / (25.1 * 10.6) - 1.0).abs() < 0.1, "{searched_m2}");

    // A log of a hover cannot be tied to the pictures, so it is trusted less.
    let [lat, lon] = degrees([0.0; 2]);
    let row = |second| {
        format!(
            "{},{lat},{lon},{HEIGHT_M}\n",
            jiff::Timestamp::from_second(start_s as i64 - 2 + second).unwrap()
        )
    };
    folder.write(
        "hover.csv",
        "datetime(utc),latitude,longitude,height_above_takeoff(meters)\n".to_owned()
            + &(0..16).map(row).collect::<String>(),
    );
    folder.run("place mission --log hover.csv").exits(0).logs("no ground counts as searched");
    assert_one_alert_each(&folder.alerts("mission"), &[PERSON], 5.0);
    folder.run("coverage mission").exits(0).prints("no ground counts as searched");
}
