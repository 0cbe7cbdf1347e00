//! The stored files that are not databases, as they were released.

use crate::background::Background;
use crate::flight::{HEIGHT_M, HOME, World, assert_one_alert_each, distance_m};
use crate::needs::program;
use crate::onboard::assert_every_line_is_accepted;
use crate::program::Folder;
use crate::scene;

#[test]
fn every_key_of_the_released_config_is_still_accepted() {
    assert_every_line_is_accepted(include_str!("../fixtures/config-1.toml"));
}

#[test]
fn a_frame_that_the_release_recorded_keeps_its_pose_and_lens() {
    let folder = Folder::new();
    folder.write("frame.jpg", include_bytes!("../fixtures/recorded-frame-1.jpg"));
    // It was flown east at 40 m with a 24 mm lens, so by hand its top edge is 21.6 m to the east.
    let placed = folder.json("locate frame.jpg 32 0");
    assert!(distance_m(&placed, [46.55, 7.980_282]) < 0.05, "{placed}");
}

#[test]
fn what_the_release_prepared_keeps_its_area_marker_and_launch_point() {
    let folder = Folder::new();
    folder.write("old/prepared.json", include_bytes!("../fixtures/prepared-1.json"));
    folder.run("coverage old").exits(0).prints("North wood");
    let plan = "plan --after old --fov 72 --size 4000x3000 --format qgc --level-ground";
    folder.run(plan).exits(0).logs("Take off at 46.54900, 7.98000");
    let review = Background::start(&folder, "review old --listen 127.0.0.1:0");
    let marker = review.page().json("/api/map")["report"]["markers"][0].take();
    assert!(marker["name"] == "Last seen" && distance_m(&marker, HOME) < 0.01, "{marker}");
}

#[test]
fn a_stream_that_the_release_recorded_keeps_its_times_and_poses() {
    let (Some(ffmpeg), folder, person) = (program("ffmpeg"), Folder::new(), [2.0, -1.0]) else {
        return;
    };
    let times = include_bytes!("../fixtures/stream-times-1.jsonl");
    folder.write("old/stream-0001-times.jsonl", times);
    folder.write("a.jpg", scene::jpeg(&World::with(&[person]).picture([0.0; 2], 0.0, HEIGHT_M)));
    folder.tool(ffmpeg, "-v error -loop 1 -r 5 -i a.jpg -t 0.6 -crf 18 old/stream-0001-0000.mkv");
    folder.run("scan old --out mission --effort quick").exits(0);
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &[person], 1.0);
    assert!(alerts[0]["taken"].to_string().contains("2026-12-31 22:22:1"), "{alerts:?}");
}
