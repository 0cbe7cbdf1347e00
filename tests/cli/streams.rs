//! `sarspot watch`, with ffmpeg as the controller.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::os::fd::AsRawFd;
use std::process::Command;

use image::{Rgb, RgbImage, imageops};
use serde_json::{Value, json};

use crate::autopilot::Autopilot;
use crate::background::{Background, Page, wait_until};
use crate::flight::{HEIGHT_M, Spot, World, assert_one_alert_each};
use crate::needs::{mounting, peer, program, shared};
use crate::night::with_person;
use crate::program::{Folder, detections, number};
use crate::scene;
use crate::searches::what_was_said;

const H264: &str = "-c:v libx264 -preset ultrafast -crf 18 -pix_fmt yuv420p";
const PERSON: Spot = [2.0, -1.0];

/// Makes clip.flv, in which the picture drifts over the one person. It has sound, as a controller's stream has.
pub fn with_clip() -> Option<Folder> {
    let (ffmpeg, folder) = (program("ffmpeg")?, Folder::new());
    folder
        .write("ground.jpg", scene::jpeg(&World::with(&[PERSON]).picture([0.0; 2], 0.0, HEIGHT_M)));
    let drift = "crop=640:480:280+200*sin(t*PI/2):200";
    folder.tool(ffmpeg, &format!("-v error -loop 1 -r 15 -i ground.jpg -f lavfi -i anullsrc -t 4 -vf {drift} {H264} -g 15 -c:a aac clip.flv"));
    Some(folder)
}

pub struct Watch {
    pub program: Background,
    page: Page,
}

impl Watch {
    pub fn start(folder: &Folder, source_and_more: &str) -> Self {
        let program = Background::start(
            folder,
            &format!("watch --out mission --listen 127.0.0.1:0 --source {source_and_more}"),
        );
        Watch { page: program.page(), program }
    }

    pub fn address(&self) -> String {
        let output = self.program.says("Ctrl-C").output();
        output.split_whitespace().find(|word| word.starts_with("rtmp://")).unwrap().to_owned()
    }

    pub fn stream(&self) -> Value {
        self.page.json("/api/changes")["live"]["stream"].take()
    }

    #[track_caller]
    pub fn warns(&self, words: &str) {
        wait_until(
            || self.stream()["troubles"].to_string().contains(words),
            || self.program.output(),
        );
    }

    #[track_caller]
    pub fn searches_more(&self, frames: u64) {
        let searched = || self.stream()["frames_searched"].as_u64().unwrap_or(0);
        let wanted = searched() + frames;
        wait_until(|| searched() >= wanted, || self.program.output());
    }
}

fn sender(folder: &Folder, options_and_address: &str) -> Command {
    let mut ffmpeg = Command::new("ffmpeg");
    let options = format!(
        "-v error -nostdin -re -stream_loop -1 -i clip.flv -c copy -f flv {options_and_address}"
    );
    ffmpeg.current_dir(folder.path("")).args(options.split(' '));
    ffmpeg
}

pub fn frames_in(folder: &Folder, video: &str) -> u32 {
    let count = "-v quiet -count_frames -show_entries stream=nb_read_frames -of default=nw=1:nk=1";
    let said = folder.tool(Command::new("ffprobe"), &format!("{count} {video}"));
    said.trim().parse().expect(&said)
}

#[test]
fn a_pushed_stream_is_one_alert_and_outlasts_strangers_a_cut_and_a_crash() {
    let Some(folder) = with_clip() else { return };
    let watch = Watch::start(&folder, "rtmp://127.0.0.1:0/live/secret");
    let address = watch.address();
    let is_refused = |address: &str| !sender(&folder, address).output().unwrap().status.success();
    watch.warns("NO STREAM YET");
    assert!(is_refused(&address.replace("secret", "other")));
    watch.warns("another stream key");
    let socket = address.split('/').nth(2).unwrap();
    assert!(TcpStream::connect(socket.replace("127.0.0.1", "127.0.0.2")).is_err());

    let first = Background::of(&folder, sender(&folder, &address));
    watch.program.says("PERSON #1");
    watch.page.judge(1, json!({ "verdict": "confirmed" }));
    assert!(is_refused(&address));
    let _silent = TcpStream::connect(socket).unwrap();
    for seed in 0..20 {
        let (mut stranger, mut rng) =
            (TcpStream::connect(socket).unwrap(), fastrand::Rng::with_seed(seed));
        let noise: Vec<u8> = [3].into_iter().chain((0..20_000).map(|_| rng.u8(..))).collect();
        _ = stranger.write_all(&noise).and_then(|()| stranger.read(&mut [0; 4000]));
    }
    watch.searches_more(12);
    let stream = watch.stream();
    assert!(number(&stream["frames_skipped"]) > number(&stream["frames_searched"]), "{stream}");
    assert_eq!(folder.alerts("mission").len(), 1);

    drop(first);
    watch.warns("THE STREAM HAS STOPPED");
    let _second = Background::of(&folder, sender(&folder, &address));
    watch.searches_more(12);
    let mission = watch.page.first_mission();
    let best = format!(
        "GET {mission}/frames/{}",
        watch.page.json(&format!("{mission}/alerts/1/sightings"))[0]["frame_id"]
    );
    assert_eq!(watch.page.ask(&best, &[], "").0, 200);
    drop(watch);

    let confirmed =
        || folder.alerts("mission").iter().filter(|alert| alert["verdict"] == "confirmed").count();
    assert_eq!(confirmed(), 1);
    for piece in ["stream-0001-0000.mkv", "stream-0002-0000.mkv"] {
        assert!(frames_in(&folder, &format!("mission/recording/{piece}")) >= 15, "{piece}");
    }
    let again = Watch::start(&folder, "mission/recording/stream-0001-0000.mkv");
    again.searches_more(2);
    again.program.stop();
    assert!(confirmed() == 1 && folder.path("mission/recording/stream-0003-0000.mkv").exists());
}

#[test]
fn a_garbled_stream_or_a_sender_that_vanishes_ends_nothing_and_a_new_size_is_not_stretched() {
    let Some(folder) = with_clip() else { return };
    let watch = Watch::start(&folder, "rtmp://127.0.0.1:0/live/drone");
    let address = watch.address();
    let garbled = sender(&folder, &format!("-t 3 -bsf:v noise=40 {address}")).output().unwrap();
    assert!(garbled.status.success(), "{garbled:?}");

    // A stopped process leaves its connection open, as a controller does that has lost the network.
    let frozen = Background::of(&folder, sender(&folder, &address));
    watch.searches_more(4);
    frozen.signal("STOP");
    watch.warns("THE STREAM HAS STOPPED");
    let upright = format!("-t 2 -vf transpose {H264} {address}");
    wait_until(
        || sender(&folder, &upright).output().unwrap().status.success(),
        || watch.program.output(),
    );
    wait_until(
        || folder.frames("mission").iter().any(|frame| frame["width"] == 480),
        || watch.program.output(),
    );
    watch.program.stop();
}

#[test]
fn an_rtsp_stream_is_joined_again_and_a_full_disk_stops_only_its_recording() {
    let (Some(folder), Some(mut server)) = (with_clip(), peer("serve_rtsp.py")) else { return };
    folder.tool(Command::new("ffmpeg"), "-v error -i clip.flv -an -c copy clip.ts");
    server.arg(folder.path("clip.ts"));
    let server = Background::of(&folder, server);
    folder.write("mission/recording/empty", "");
    let arguments = format!(
        "watch --out mission --listen 127.0.0.1:0 --source {}",
        server.says("\n").output().trim()
    );
    let small = "-t tmpfs -o size=1m tmpfs mission/recording";
    let Some(command) =
        mounting(&folder.path(""), small, env!("CARGO_BIN_EXE_sarspot"), &arguments)
    else {
        return;
    };
    let watch = Background::of(&folder, command);
    watch
        .says("cannot read the stream")
        .says("PERSON #1")
        .says("NOT BEING RECORDED: the disk is nearly full");
    watch.stop();
}

#[test]
fn alerts_on_a_full_disk_are_kept_and_the_recording_goes_on_once_there_is_room() {
    let Some(folder) = with_clip() else { return };
    folder.write("disk/mounted", "");
    let arguments =
        "watch --out disk/mission --listen 127.0.0.1:0 --source rtmp://127.0.0.1:0/live/a";
    let mount = "-t tmpfs -o size=640m tmpfs disk";
    for is_freed in [false, true] {
        let Some(command) =
            mounting(&folder.path(""), mount, env!("CARGO_BIN_EXE_sarspot"), arguments)
        else {
            return;
        };
        let program = Background::of(&folder, command);
        let watch = Watch { page: program.page(), program };
        let (address, disk) = (watch.address(), watch.program.own_view_of(&folder.path("disk")));
        // This keeps the disk within reach after the program has ended.
        let held = File::open(&disk).unwrap();
        let mut filler = File::create(disk.join("filler")).unwrap();
        while filler.write_all(&[1; 1 << 16]).is_ok() {}
        let _sender = Background::of(&folder, sender(&folder, &address));
        watch.program.says("PERSON #1").says("NOT BEING RECORDED");
        if is_freed {
            filler.set_len(0).unwrap();
            let pieces =
                || fs::read_dir(disk.join("mission/recording")).into_iter().flatten().flatten();
            let is_recorded = || pieces().any(|piece| piece.metadata().unwrap().len() > 10_000);
            wait_until(is_recorded, || watch.program.output());
        }
        watch.program.stop();
        let stored = format!("/proc/self/fd/{}/mission/mission.db", held.as_raw_fd());
        folder.write("copy/mission.db", fs::read(stored).unwrap());
        assert!(!folder.alerts("copy").is_empty());
    }
}

#[test]
fn a_frozen_picture_at_a_fixed_bit_rate_is_told() {
    let Some(folder) = with_clip() else { return };
    let rate = "-b:v 1M -minrate 1M -maxrate 1M -bufsize 1M -x264-params nal-hrd=cbr";
    let encode = format!("-c:v libx264 -preset veryfast -pix_fmt yuv420p -g 15 {rate} still.mp4");
    folder.tool(
        Command::new("ffmpeg"),
        &format!("-v error -loop 1 -r 15 -i ground.jpg -t 8 {encode}"),
    );
    let watch = Watch::start(&folder, "still.mp4 --fps 1");
    let has_said = |words| watch.stream()["troubles"].to_string().contains(words);
    let mut is_told = false;
    wait_until(
        || {
            is_told |= has_said("FROZEN");
            is_told || has_said("ENDED")
        },
        || watch.program.output(),
    );
    assert!(is_told);
}

#[test]
fn the_model_changes_when_the_pilot_switches_to_the_thermal_camera() {
    let (Some(folder), Some(frames)) = (with_clip(), shared("data/thermal/test")) else { return };
    with_person(&frames, &folder).0.save(folder.path("heat.png")).unwrap();
    let join = "[1]crop=640:480:0:16+16*sin(3*t)[heat];[0:v][heat]concat";
    let inputs = "-i clip.flv -loop 1 -r 15 -t 4 -i heat.png";
    folder.tool(
        Command::new("ffmpeg"),
        &format!("-v error {inputs} -an -filter_complex {join} {H264} both.mp4"),
    );
    let watch = Watch::start(&folder, "both.mp4 --fps 2");
    watch.warns("THE VIDEO HAS ENDED");
    watch.program.stop();
    let frames = folder.frames("mission");
    for (frames, model) in frames.chunk_by(|a, b| a["model"] == b["model"]).zip(["rgb", "thermal"])
    {
        assert!(
            frames.iter().any(|frame| frame["model"] == model && !scene::alerts(frame).is_empty()),
            "{frames:?}"
        );
    }
    assert_eq!(frames[frames.len() - 1]["model"], "thermal");
}

#[test]
fn a_stream_key_is_made_up_unless_it_is_given_and_the_mission_keeps_it() {
    let Some(folder) = with_clip() else { return };
    let key_of = |path: &str| {
        let watch = Watch::start(&folder, &format!("rtmp://127.0.0.1:0/{path}"));
        let address = watch.address();
        let (start, key) = address.rsplit_once('/').unwrap();
        assert!(!sender(&folder, &format!("-t 1 {start}/KEY")).output().unwrap().status.success());
        assert!(sender(&folder, &format!("-t 1 {address}")).output().unwrap().status.success());
        watch.program.stop();
        key.to_owned()
    };
    let first = key_of("live/KEY");
    assert!(first.len() >= 10 && key_of("live") == first, "{first}");
    fs::remove_dir_all(folder.path("mission")).unwrap();
    assert_ne!(key_of("live"), first);
}

/// Two figures, a red button and a line of text stay on the screen, while the ground moves behind them.
#[test]
fn what_the_controller_draws_raises_no_alert_and_hides_nobody() {
    let Some(folder) = with_clip() else { return };
    let mut icons = RgbImage::from_pixel(190, 170, Rgb([90, 95, 70]));
    imageops::replace(&mut icons, &scene::close_up([110, 110], [55.0, 55.0]), 0, 0);
    imageops::replace(&mut icons, &RgbImage::from_pixel(14, 14, Rgb([230, 20, 20])), 40, 140);
    imageops::replace(&mut icons, &scene::warm_close_up(80), 110, 0);
    folder.write("icons.jpg", scene::jpeg(&icons));
    let text = "drawtext=text='H_%{n}m_N_Mode_RC':fontcolor=white:fontsize=20:x=200:y=440";
    let draw = format!(
        "-v error -i clip.flv -i icons.jpg -an -filter_complex overlay=0:310,{text} {H264} screen.mp4"
    );
    folder.tool(Command::new("ffmpeg"), &draw);
    for (options, label) in [("--colour red", "person"), ("--model thermal", "")] {
        _ = fs::remove_dir_all(folder.path("mission"));
        let watch = Watch::start(&folder, &format!("screen.mp4 --fps 2 {options}"));
        watch.warns("THE VIDEO HAS ENDED");
        watch.program.stop();
        let frames = folder.frames("mission");
        let is_drawn = |detection: &&Value| number(&detection["box"][1]) > 260.0;
        let drawn = || frames.iter().skip(1).flat_map(detections).filter(is_drawn);
        assert!(
            drawn().any(|detection| detection["label"] == "overlay")
                && drawn().all(|detection| detection["alert"] == false),
            "{options}: {frames:?}"
        );
        assert!(
            label.is_empty()
                || folder.alerts("mission").iter().map(|alert| &alert["label"]).eq([label]),
            "{frames:?}"
        );
    }
}

/// Makes the clip a still picture, and waits until the hovering aircraft is heard.
fn watch_a_hover(folder: &Folder, autopilot: &Autopilot) -> Watch {
    autopilot.hover([0.0; 2]);
    folder.tool(
        Command::new("ffmpeg"),
        &format!("-v error -y -loop 1 -r 5 -i ground.jpg -t 1 {H264} clip.flv"),
    );
    let watch = Watch::start(
        folder,
        &format!("rtmp://127.0.0.1:0/live/drone --link {} --focal-35mm 45 --fps 2", autopilot.url),
    );
    wait_until(
        || watch.page.json("/api/changes")["live"]["aircraft"][0]["system"] == 17,
        || watch.program.output(),
    );
    watch
}

#[test]
fn with_a_link_an_alert_has_its_position_at_once_and_nothing_is_radioed() {
    let (Some(folder), autopilot) = (with_clip(), Autopilot::start()) else { return };
    let watch = watch_a_hover(&folder, &autopilot);
    let _sender = Background::of(&folder, sender(&folder, &watch.address()));
    wait_until(
        || folder.alerts("mission").iter().any(|alert| alert["lat"].is_number()),
        || watch.program.output(),
    );
    watch.program.stop();
    assert_one_alert_each(&folder.alerts("mission"), &[PERSON], 1.0);
    assert_eq!(autopilot.texts(), [""; 0]);
}

#[test]
fn a_stream_is_the_next_flight_of_a_mission_and_a_rescan_of_its_recording_keeps_its_alert() {
    let Some(folder) = with_clip() else { return };
    folder.scan_scene("mission --effort quick").exits(0);
    let scanned = what_was_said(&folder.alerts("mission"));
    let watch = Watch::start(&folder, "rtmp://127.0.0.1:0/live/drone --fps 2");
    let controller = Background::of(&folder, sender(&folder, &watch.address()));
    watch.program.says("PERSON #B1");
    watch.searches_more(8);
    drop(controller);
    watch.program.stop();
    let watched = what_was_said(&folder.alerts("mission"));
    assert!(scanned.is_subset(&watched) && watched.len() == scanned.len() + 1, "{watched:?}");

    folder.run("scan mission/flight-2/recording --out mission --effort quick").exits(0);
    assert_eq!(what_was_said(&folder.alerts("mission")), watched);
}

/// Gives each frame's time since 1970, with the middle of the person's box if it has one.
fn times_and_middles(folder: &Folder, mission: &str) -> Vec<(f64, Option<f64>)> {
    let database = rusqlite::Connection::open(folder.path(mission).join("mission.db")).unwrap();
    let mut query = database.prepare("SELECT taken_s, record FROM frames ORDER BY id").unwrap();
    let rows = query.query_map([], |row| <(f64, String)>::try_from(row)).unwrap();
    let with_middle = |(taken_s, record): (f64, String)| {
        let frame: Value = serde_json::from_str(&record).unwrap();
        let person = detections(&frame).iter().find(|detection| detection["alert"] == true);
        (
            taken_s,
            person.map(|person| number(&person["box"][0]).midpoint(number(&person["box"][2]))),
        )
    };
    rows.map(|row| with_middle(row.unwrap())).collect()
}

#[test]
fn a_killed_recording_is_rescanned_once_as_one_video_on_the_live_clock() {
    let Some(folder) = with_clip() else { return };
    // Frames that come out of order tempt ffmpeg to shift the recording's timestamps.
    let reordered = "-an -c:v libx264 -preset veryfast -crf 18 -bf 2 -g 15 reordered.flv";
    folder.tool(Command::new("ffmpeg"), &format!("-v error -i clip.flv {reordered}"));
    fs::rename(folder.path("reordered.flv"), folder.path("clip.flv")).unwrap();
    let watch = Watch::start(&folder, "rtmp://127.0.0.1:0/live/drone --fps 2");
    let controller = Background::of(&folder, sender(&folder, &watch.address()));
    let second_piece = "mission/recording/stream-0001-0001.mkv";
    wait_until(|| folder.path(second_piece).exists(), || watch.program.output());
    watch.searches_more(8);
    drop((watch, controller));

    folder.run(&format!("scan {second_piece} --out piece --effort quick --every 1"));
    let rescanned = times_and_middles(&folder, "piece");
    let mut apart_px = Vec::new();
    for (live_s, live_px) in times_and_middles(&folder, "mission") {
        let same = rescanned.iter().find(|(taken_s, _)| (taken_s - live_s).abs() < 0.02);
        let both_px = live_px.zip(same.and_then(|(_, middle_px)| *middle_px));
        apart_px.extend(both_px.map(|(live_px, rescanned_px)| (live_px - rescanned_px).abs()));
    }
    // A slip of one frame would move most boxes by 15 px or more. One box may be that far out by itself.
    apart_px.sort_by(f64::total_cmp);
    assert!(apart_px.len() >= 4 && apart_px[apart_px.len() / 2] < 6.0, "{apart_px:?}");

    let pictures_searched = |out: &str| {
        folder.run(&format!("scan mission --out {out} --effort quick --every 8"));
        let is_picture = |frame: &&Value| frame["frame"].as_str().unwrap().starts_with("frames/");
        folder.frames(out).iter().filter(is_picture).count()
    };
    // The kill may have cost the video the moment of the last picture.
    assert!(pictures_searched("whole") <= 1);
    folder.run("scan mission/recording --out video --effort quick --every 8");
    assert_eq!(folder.alerts("video").len(), 1);
    fs::remove_file(folder.path("mission/recording/stream-0001-0000.mkv")).unwrap();
    assert!(pictures_searched("without-first-piece") >= 3);
}

#[test]
fn a_rescan_of_the_recording_has_pins_with_no_flags_but_none_from_a_frozen_picture() {
    let (Some(folder), autopilot) = (with_clip(), Autopilot::start()) else { return };
    let watch = watch_a_hover(&folder, &autopilot);
    let controller = Background::of(&folder, sender(&folder, &watch.address()));
    watch.searches_more(8);
    autopilot.hover([60.0, 0.0]);
    watch.searches_more(10);
    drop((watch, controller));

    folder.run("scan mission/recording --out again --effort quick");
    assert_one_alert_each(&folder.alerts("again"), &[PERSON], 1.0);
    assert!(json!(folder.frames("again")).to_string().contains("frozen"));
    // One picture shows 26 by 20 m.
    assert!((0.04..0.07).contains(&folder.searched_ha("again")), "{}", folder.searched_ha("again"));
}

#[test]
fn a_source_or_flag_that_cannot_work_is_refused_with_the_cause_and_leaves_no_mission() {
    let (Some(_), folder) = (program("ffmpeg"), Folder::new()) else { return };
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    folder.write("notes.mp4", "no video");
    for (source, status, words) in [
        ("rtmp://laptop/live", 2, "in numbers"),
        (&format!("rtmp://{}/live/a", taken.local_addr().unwrap()), 1, "a free port"),
        ("missing.mp4", 1, "is not a file"),
        ("notes.mp4", 1, "cannot play notes.mp4"),
        ("capture", 1, "capture:USB Video"),
        ("notes.mp4 --log a.csv", 1, "sarspot place"),
    ] {
        folder.run(&format!("watch --out mission --source {source}")).exits(status).logs(words);
    }
    assert!(!folder.path("mission").exists());
}

#[test]
fn the_page_shows_the_live_picture_with_its_box_and_sounds_and_says_when_the_stream_stops() {
    let (Some(folder), Some(_), Some(browser)) =
        (with_clip(), program("chromium"), peer("use_laptop_pages.py"))
    else {
        return;
    };
    let watch = Watch::start(&folder, "rtmp://127.0.0.1:0/live/drone");
    folder.tool(browser, &format!("stream {}", watch.page.url));
}

#[test]
fn a_stream_that_the_page_started_shows_there_in_the_same_way() {
    let (Some(folder), Some(_), Some(browser)) =
        (with_clip(), program("chromium"), peer("use_laptop_pages.py"))
    else {
        return;
    };
    folder.run("prepare mission --offline").exits(0);
    let started = Background::start(&folder, "start mission --no-browser --missions all");
    folder.tool(browser, &format!("own_stream {}", started.page().url));
    started.stop();
    assert!(!folder.alerts("mission").is_empty());
}
