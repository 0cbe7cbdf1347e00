//! Cut videos, loose cards, killed scans and full disks lose nothing that can be saved, and hide no loss.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;

use crate::background::{Background, wait_until};
use crate::flight::{PEOPLE, assert_one_alert_each, fly_two_lanes};
use crate::needs::shared;
use crate::program::{Folder, Run};
use crate::scene;
use crate::videos::{ffmpeg, searched, with_video};

#[test]
fn a_video_without_its_index_is_recovered_by_a_whole_clips_settings_or_named_as_lost() {
    let Some(folder) = with_video() else { return };
    for (codec, options) in
        [("h264", "-c:v libx264"), ("hevc", "-c:v libx265 -x265-params log-level=none -tag:v hvc1")]
    {
        // Noise between the frames is the hardest kind of sound to tell from them.
        let encode = format!(
            "-i flight.mp4 -f lavfi -i anoisesrc=d=4:seed=1 {options} -preset ultrafast -crf 18 -g 10 -bf 0"
        );
        ffmpeg(&folder, &format!("{encode} {codec}.mp4"));
        let whole = std::fs::read(folder.path(&format!("{codec}.mp4"))).unwrap();
        let index_at = memchr::memmem::rfind(&whole, b"moov").unwrap();
        folder.write(&format!("{codec}/DJI_0002.MP4"), &whole[..index_at - 5000]);
        let scan = format!("scan {codec}/DJI_0002.MP4 --every 11 --effort quick --out {codec}.out");
        folder
            .run(&scan)
            .exits(3)
            .prints("NOT SEARCHED, unreadable (1): DJI_0002.MP4")
            .logs("put a whole clip");
        folder
            .run(&format!("export {codec}.out --format html"))
            .exits(0)
            .prints("NOT SEARCHED, unreadable");

        // The clips that are nearest in name were made with other settings.
        ffmpeg(&folder, &format!("{encode} -t 0.3 -s 640x480 {codec}/DJI_0003.MP4"));
        ffmpeg(&folder, &format!("{encode} -t 0.1 -s 1920x1080 {codec}/DJI_0004.MP4"));
        ffmpeg(&folder, &format!("{encode} -t 0.3 {codec}/DJI_0009.MP4"));
        folder
            .run(&format!("scan {codec}.mp4 --every 11 --effort quick --out {codec}.whole"))
            .exits(0);
        let found = |out: &str| {
            folder
                .frames(&format!("{codec}.{out}"))
                .iter()
                .flat_map(scene::alerts)
                .collect::<Vec<_>>()
        };
        folder
            .run(&scan)
            .exits(3)
            .prints("searched only in part (1)")
            .logs("before its index was written");
        assert_eq!(
            searched(&folder, &format!("{codec}.out")),
            [(0, 0.0), (11, 1.1), (22, 2.2), (33, 3.3)],
            "{codec}"
        );
        assert!(found("out").len() >= 2 && found("out") == found("whole"), "{codec}");
        let before = folder.read(&format!("{codec}.out/detections.jsonl"));
        folder.run(&scan).exits(3);
        assert_eq!(folder.read(&format!("{codec}.out/detections.jsonl")), before);
    }
}

#[test]
fn what_a_loose_card_left_unread_is_owned_up_to_and_searched_by_the_same_command() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.write("card/IMG_1.HEIC", "");
    let name = |index: usize| format!("card/DJI_{index:04}.JPG");
    let wholes: Vec<Vec<u8>> =
        (0..10).map(|index| std::fs::read(folder.path(&name(index))).unwrap()).collect();
    folder.write(&name(3), &wholes[3][..20_000]);
    (4..10).for_each(|index| folder.write(&name(index), vec![0; wholes[index].len()]));
    let scan = "scan card --out mission --effort quick";
    folder.run(scan).exits(3).prints("ONLY 3 of 11").prints("run the same command");
    for format in ["geojson", "kml", "gpx", "cot", "html", "coverage", "csv"] {
        let export = folder
            .run(&format!("export mission --format {format}"))
            .exits(0)
            .logs("NOT SEARCHED, unreadable (6)")
            .logs("IMG_1.HEIC");
        assert_eq!(
            export.stdout.contains("NOT SEARCHED, unreadable (6)"),
            format != "csv",
            "{format}"
        );
    }

    (3..9).for_each(|index| folder.write(&name(index), &wholes[index]));
    folder.run(scan).exits(3).prints("ONLY 9 of 11");
    folder.write(&name(9), &wholes[9]);
    folder.run(scan).exits(3).prints("ONLY 10 of 11");
    assert_one_alert_each(&folder.alerts("mission"), &PEOPLE, 4.0);
    let frames = folder.frames("mission");
    assert!(frames.len() == 10 && frames.iter().all(|frame| frame["error"].is_null()));
    assert!(!folder.run("export mission --format gpx").stderr.contains("unreadable"));
    folder.run(scan).exits(3).prints("searched in this way before");
    assert_eq!(folder.frames("mission"), frames);
}

#[test]
fn the_real_flight_resumes_to_the_same_alerts_wherever_it_is_killed() {
    let (Some(photos), folder) = (shared("data/flight"), Folder::new()) else { return };
    folder.link("flight", &photos);
    let scan =
        |out: &str| format!("scan flight --effort quick --threshold 0.02 --threads 1 --out {out}");
    folder.run(&scan("whole")).exits(0);
    let stored = || {
        std::fs::read_to_string(folder.path("killed/detections.jsonl"))
            .map_or(0, |text| text.lines().count())
    };
    for frames in [3, 4, 5, 6] {
        let running = Background::start(&folder, &scan("killed"));
        wait_until(|| stored() >= frames, || running.output());
    }
    folder.run(&scan("killed"));
    assert_eq!(folder.read("killed/detections.jsonl"), folder.read("whole/detections.jsonl"));
}

#[test]
fn a_disk_that_takes_no_more_is_called_full() {
    let folder = Folder::new();
    folder.write("scene.jpg", scene::JPEG);
    let mut limited = Command::new("sh");
    limited.args([
        "-c",
        "trap '' XFSZ; ulimit -f 200; exec \"$0\" scan scene.jpg --out mission --effort quick",
        env!("CARGO_BIN_EXE_sarspot"),
    ]);
    let run = Run::from(limited.current_dir(folder.path("")).output().unwrap())
        .exits(1)
        .logs("the disk is full");
    assert!(!run.stderr.contains("Error code"));
}

#[test]
fn a_photo_under_a_path_that_is_not_utf_8_can_be_zoomed() {
    let folder = Folder::new();
    let card = folder.path("").join(OsStr::from_bytes(b"Z\xfcrich"));
    std::fs::create_dir(&card).unwrap();
    std::fs::write(card.join(OsStr::from_bytes(b"\xe9.jpg")), scene::JPEG).unwrap();
    Run::from(folder.command("scan --effort quick --out mission").arg(&card).output().unwrap())
        .exits(0);
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let page = review.page();
    assert_eq!(page.ask(&format!("GET {}/frames/1", page.first_mission()), &[], "").0, 200);
}
