//! Subtitles and MAVLink logs give the right poses.

use exif::Tag;
use image::RgbImage;
use serde_json::{Value, json};

use crate::flight::{HOME, Record, degrees, distance_m, text};
use crate::needs::{peer, program, shared};
use crate::program::{Folder, json_lines, number};
use crate::scene;

#[test]
fn every_models_subtitles_give_their_positions_or_say_that_they_hold_none() {
    let Some(files) = shared("data/telemetry") else { return };
    let folder = Folder::new();
    folder.link("in", &files);
    // The number of poses, and the first one's latitude, longitude, height above launch and altitude.
    let expected = json!({
        "MAVIC3.srt": [19, 3.41531, -3.3744, -2.4, 0.401],
        "m2zoom.SRT": [16, 31.452012, 74.398751, null, 213.983002],
        "matrice_300.srt": [381, 36.6146, -6.112, 0.3, null],
        "mavic_2_style.SRT": [463, -20.2533, 149.0251, null, null],
        "mavic_2pro_new.SRT": [44, -35.080155, -60.286702, null, null],
        "mavic_air2.srt": [4, 41.420684, 2.162162, 27.3, null],
        "mavic_pro.SRT": [468, -20.2533, 149.0251, 1.9, null],
        "mavic_pro_buggy.SRT": [530, 42.4668, -1.2218, 0.0, null],
        "old_format.SRT": [468, -20.2533, 149.0251, 1.9, null],
        "p4p_sample.SRT": [5, 47.4692, 8.209, 45.6, null],
        "sample2.SRT": [494, -25.2088, 131.166, 0.0, null],
    });
    for (file, expected) in expected.as_object().unwrap() {
        let poses = json_lines(&folder.run(&format!("telemetry in/{file}")).exits(0).stdout);
        let (first, heights) = (&poses[0], &poses[0]["heights"]);
        assert_eq!(
            json!([
                poses.len(),
                first["lat"],
                first["lon"],
                heights["above_launch_m"],
                heights["above_sea_m"]
            ]),
            *expected,
            "{file}"
        );
        assert!(
            poses
                .iter()
                .all(|pose| distance_m(pose, [number(&first["lat"]), number(&first["lon"])])
                    < 3000.0)
        );
    }
    folder.run("telemetry in/mavic_air.SRT").exits(1).logs("holds no positions");
}

#[test]
fn subtitles_cut_anywhere_give_no_wrong_position() {
    let folder = Folder::new();
    let cue = |second: u32| {
        format!(
            "{second}\r\n00:00:0{second},000 --> 00:00:0{},000\r\n[latitude: 46.550000] [longitude: 17.980000] [rel_alt: 120.000]\r\n\r\n",
            second + 1
        )
    };
    for kept in 0..cue(2).len() {
        folder.write("a.srt", cue(1) + &cue(2)[..kept]);
        let run = folder.run("telemetry a.srt");
        assert!([0, 3].contains(&run.status) && !run.stdout.is_empty(), "{kept}: {}", run.stderr);
        for pose in json_lines(&run.stdout) {
            assert!(
                pose["lon"] == 17.98
                    && pose["heights"]["above_launch_m"]
                        .as_f64()
                        .is_none_or(|height_m| height_m == 120.0),
                "{pose}"
            );
        }
    }
}

#[test]
fn real_logs_agree_with_pymavlink_even_when_cut_off() {
    let Some(files) = shared("data/telemetry") else { return };
    let folder = Folder::new();
    folder.link("in", &files);
    for file in ["in/plane-1.tlog", "in/plane-2.tlog"] {
        let Some(pymavlink) = peer("tlog.py") else { return };
        let ours = json_lines(&folder.run(&format!("telemetry {file}")).stdout);
        let theirs = json_lines(&folder.tool(pymavlink, &format!("read {file}")));
        assert!(theirs.len() > 1000);
        let span = number(&ours[0]["time_s"])..=number(&ours[ours.len() - 1]["time_s"]);
        for message in theirs.iter().filter(|message| span.contains(&number(&message["time_s"]))) {
            let is_near = |ours: &Value, key: &str, unit: f64| {
                ours.as_f64().is_some_and(|ours| {
                    ((ours - number(&message[key]) * unit + 180.0).rem_euclid(360.0) - 180.0).abs()
                        < 1e-6
                })
            };
            let is_same = |pose: &Value| match message["mavpackettype"].as_str() {
                Some("ATTITUDE") => (0..3).all(|axis| {
                    is_near(
                        &pose["yaw_pitch_roll_deg"][axis],
                        ["yaw", "pitch", "roll"][axis],
                        1_f64.to_degrees(),
                    )
                }),
                _ => {
                    is_near(&pose["lat"], "lat", 1e-7)
                        && is_near(&pose["lon"], "lon", 1e-7)
                        && is_near(&pose["heights"]["above_launch_m"], "relative_alt", 1e-3)
                }
            };
            // Ours are earlier by however long the radio held them.
            let start = ours
                .partition_point(|pose| number(&pose["time_s"]) < number(&message["time_s"]) - 5.0);
            assert!(
                ours[start..]
                    .iter()
                    .take_while(|pose| number(&pose["time_s"]) <= number(&message["time_s"]) + 1e-3)
                    .any(is_same),
                "{file}: {message}"
            );
        }
    }
    let whole = std::fs::read(files.join("plane-2.tlog")).unwrap();
    folder.write("cut.tlog", [&whole[..200_000], &[0xfd; 99], &whole[300_000..400_003]].concat());
    assert!(
        folder.run("telemetry cut.tlog").exits(3).logs("cut off or damaged").stdout.lines().count()
            > 300
    );
}

/// 2026-06-01 12:00:00 UTC.
const START_S: f64 = 1_780_315_200.0;

/// An aircraft 50 m up flies east at 10 m/s, banked 10° to the right. From 10 s to 20 s it is silent.
fn with_log(more: impl Fn(f64) -> Vec<Value>) -> Option<Folder> {
    let (folder, pymavlink, mut messages) = (Folder::new(), peer("tlog.py")?, Vec::new());
    for (index, second) in (0..=10).chain(20..25).map(f64::from).enumerate() {
        let [lat, lon] =
            degrees([0.0, 10.0 * second]).map(|degrees| (degrees * 1e7).round() as i64);
        // The radio holds every third message up.
        let (heard_s, boot_ms, version) = (
            START_S + second + [0.0, 0.0, 0.4][index % 3],
            60_000 + 1000 * second as u32,
            1 + index % 2,
        );
        messages.push(json!([
            heard_s,
            7,
            version,
            "global_position_int",
            [boot_ms, lat, lon, 900_000, 50_000, 0, 0, 0, 65535]
        ]));
        messages.push(json!([
            heard_s,
            7,
            version,
            "attitude",
            [boot_ms, 10_f64.to_radians(), 0, 90_f64.to_radians(), 0, 0, 0]
        ]));
        messages.extend(more(heard_s));
    }
    folder.write("messages.json", json!(messages).to_string());
    folder.tool(pymavlink, "write flight.tlog messages.json");
    Some(folder)
}

fn locate_photo_taken(folder: &Folder, clock: &str, flags: &str) -> Value {
    let more = vec![
        (Tag::DateTimeOriginal, text(&format!("2026:06:01 {clock}"))),
        (Tag::SubSecTimeOriginal, text("25")),
    ];
    let record = Record { place: None, xmp: None, more, ..Record::dji(HOME, 0.0, [0.0; 3]) };
    folder.write("a.jpg", record.on(&scene::jpeg(&RgbImage::new(400, 300))));
    folder.json(&format!("locate a.jpg 200 150 --tlog flight.tlog {flags}"))
}

#[test]
fn a_photo_takes_the_logs_pose_at_its_moment_unless_that_is_stale() {
    let Some(folder) = with_log(|_| Vec::new()) else { return };
    // Banking right swings a fixed camera's view to the left.
    let banked = degrees([50.0 * 10_f64.to_radians().tan(), 42.5]);
    assert!(distance_m(&locate_photo_taken(&folder, "12:00:04", ""), banked) < 0.05);
    assert!(
        distance_m(&locate_photo_taken(&folder, "14:00:21", "--clock-offset 2h17s"), banked) < 0.05
    );
    assert!(
        distance_m(
            &locate_photo_taken(&folder, "12:00:04", "--gimbal-pitch -45"),
            degrees([0.0, 92.5])
        ) < 0.05
    );
    assert!(
        distance_m(
            &locate_photo_taken(&folder, "12:00:04", "--mount 90,-80,0"),
            degrees([0.0, 42.5])
        ) < 0.05
    );
    for (clock, cause) in [("12:00:14", "no fresh position"), ("14:00:04", "--clock-offset")] {
        assert!(locate_photo_taken(&folder, clock, "")["reason"].as_str().unwrap().contains(cause));
    }
}

#[test]
fn a_gimbal_in_the_log_is_followed_in_the_frame_that_it_states() {
    // Pitched 45° down, without yaw.
    let pitched = [22.5_f64.to_radians().cos(), 0.0, -22.5_f64.to_radians().sin(), 0.0];
    let status = |flags: u32| {
        ("gimbal_device_attitude_status", json!([0, 0, 1, flags, pitched, 0, 0, 0, 0]))
    };
    let (ahead, north, unknown_flag) = ([0.0, 92.5], [50.0, 42.5], 0x4000);
    let cases = [
        (status(32 | 16), ahead),
        (status(64 | unknown_flag), north),
        (status(16), north),
        (("mount_orientation", json!([1, 0, -45, -90])), north),
        (("mount_status", json!([0, 0, -4500, 0, 0])), ahead),
    ];
    for ((name, fields), spot) in cases {
        let Some(folder) = with_log(|heard_s| vec![json!([heard_s, 7, 2, name, fields])]) else {
            return;
        };
        assert!(
            distance_m(&locate_photo_taken(&folder, "12:00:04", ""), degrees(spot)) < 0.05,
            "{name} {fields}"
        );
    }
}

#[test]
fn the_autopilots_terrain_height_is_used_and_a_second_aircraft_is_not_guessed_at() {
    let others = |heard_s| {
        vec![
            json!([heard_s, 7, 2, "terrain_report", [1, 1, 100, 0, 80, 0, 1]]),
            json!([heard_s, 9, 2, "global_position_int", [1, 5, 5, 0, 0, 0, 0, 0, 0]]),
        ]
    };
    let Some(folder) = with_log(others) else { return };
    folder.run("telemetry flight.tlog").exits(1).logs("{7, 9}").logs("--tlog-system");
    let placed = locate_photo_taken(&folder, "12:00:04", "--tlog-system 7 --gimbal-pitch -45");
    assert!(
        distance_m(&placed, degrees([0.0, 122.5])) < 0.05
            && placed["height_source"] == "above-ground"
    );
}

#[test]
fn a_videos_frames_are_looked_up_from_its_start() {
    let Some((folder, ffmpeg)) = with_log(|_| Vec::new()).zip(program("ffmpeg")) else { return };
    folder.tool(ffmpeg, "-v error -f lavfi -i color=gray:64x48:2:2 -metadata creation_time=2026-06-01T12:00:03Z a.mp4");
    for (out, flags, start_m) in
        [("own", "", 30.0), ("told", "--video-start 2026-06-01T14:00:01+02:00", 10.0)]
    {
        folder
            .run(&format!("scan a.mp4 --tlog flight.tlog --every 3 --out {out} {flags}"))
            .exits(0);
        assert!(
            distance_m(&folder.frames(out)[1]["camera"], degrees([0.0, start_m + 15.0])) < 0.05
        );
    }
}
