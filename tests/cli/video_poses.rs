//! A video's own track gives its poses, and each way of recording a flight gives the same people.

use std::process::Command;

use serde_json::Value;

use crate::djmd_files::{Record, with_track};
use crate::flight::{HEIGHT_M, Spot, World, assert_one_alert_each, degrees, distance_m};
use crate::log_files::{self, Sample};
use crate::needs::{in_repository, program, skip};
use crate::program::{Folder, detections, json_lines, number};
use crate::scene;
use crate::videos::{PEOPLE, ffmpeg, with_video};

#[test]
fn a_slanting_flight_with_only_a_djmd_track_holds_its_people_with_no_flags() {
    let (Some(_), folder) = (program("ffmpeg"), Folder::new()) else { return };
    let mut rng = fastrand::Rng::with_seed(3);
    let people: Vec<Spot> = (0..20)
        .map(|index| {
            [12.0 + 4.0 * f64::from(index), 11.0 * f64::from(index % 2) - 7.0 + 3.0 * rng.f64()]
        })
        .collect();
    let (world, height_m, focal_px) = (World::with(&people), 13.0, 24.0 / 43.267 * 1.25 * 1200.0);
    let camera = |index: u32| [2.0 * f64::from(index), 0.0];
    let frame =
        |index| scene::jpeg(&world.oblique_picture(camera(index), -45.0, height_m, focal_px));
    folder.write("raw.mjpeg", (0..42).flat_map(frame).collect::<Vec<u8>>());
    ffmpeg(&folder, "-r 2 -i raw.mjpeg -pix_fmt yuv420p -preset veryfast -crf 16 plain.mp4");
    // The track has the errors of a real receiver, barometer and compass.
    let record = |index| {
        let (mut error, [north, east]) =
            (|most: f64| most * (2.0 * rng.f64() - 1.0), camera(index));
        let place = degrees([north + 1.5 + error(0.1), east - 2.0 + error(0.1)]);
        Record {
            place,
            height_m: height_m + 1.0,
            gimbal_deg: [-45.0 + error(0.5), 0.0, 3.0 + error(0.5)],
        }
    };
    let records: Vec<_> = (0..42).map(record).collect();
    folder.write(
        "DJI_0001.MP4",
        with_track(&std::fs::read(folder.path("plain.mp4")).unwrap(), "Mini4_Pro", &records, 500),
    );
    folder.run("scan DJI_0001.MP4 --out out").exits(0);

    let (frames, alerts) = (folder.frames("out"), folder.alerts("out"));
    let holds = |pin: &Value, person: &Spot| {
        pin["basis"] == "level-ground"
            && distance_m(pin, degrees(*person)) <= number(&pin["radius_m"]).min(7.0)
    };
    let held =
        people.iter().filter(|person| alerts.iter().any(|alert| holds(alert, person))).count();
    let pins: Vec<_> = frames
        .iter()
        .flat_map(detections)
        .filter(|found| found["alert"] == true)
        .map(|found| &found["position"])
        .collect();
    let is_right = |pin: &&&Value| {
        people.iter().any(|&person| distance_m(pin, degrees(person)) <= number(&pin["radius_m"]))
    };
    let right = pins.iter().filter(is_right).count();
    println!("{held} of 20 people in {} alerts; {right} of {} sightings", alerts.len(), pins.len());
    assert!(held >= 19 && 100 * right >= 95 * pins.len() && folder.searched_ha("out") > 0.1);
    folder.run("plan --after out --around 46.55,7.98 --format geojson").exits(0).logs("Mini 4 Pro");
}

/// Makes a small video with these poses, at five frames a second.
fn write_small(folder: &Folder, name: &str, protocol: &str, records: &[Record]) -> Vec<u8> {
    ffmpeg(
        folder,
        &format!("-y -f lavfi -i testsrc=s=320x180:r=5 -frames {} plain.mp4", records.len()),
    );
    let bytes =
        with_track(&std::fs::read(folder.path("plain.mp4")).unwrap(), protocol, records, 200);
    folder.write(name, &bytes);
    bytes
}

fn random_records(seed: u64) -> Vec<Record> {
    let mut rng = fastrand::Rng::with_seed(seed);
    let record = |_| Record {
        place: [170.0 * rng.f64() - 85.0, 360.0 * rng.f64() - 180.0],
        height_m: 200.0 * rng.f64() - 50.0,
        gimbal_deg: [rng.i16(-850..300), rng.i16(-30..30) / 10, rng.i16(-1799..1800)]
            .map(|tenths| f64::from(tenths) / 10.0),
    };
    (0..25).map(record).collect()
}

#[test]
fn each_models_track_gives_what_exiftool_reads_in_it() {
    let (Some(_), folder, tools) =
        (program("ffmpeg"), Folder::new(), in_repository(".venv/exiftool/bin"))
    else {
        return;
    };
    if !tools.exists() {
        return skip("a recent ExifTool; run `make peers`");
    }
    for (seed, protocol) in (0..).zip([
        "wm265e",
        "pm320",
        "wa345e",
        "wm261",
        "Mini4_Pro",
        "Air3",
        "Air3s",
        "Mavic4",
        "AVATA2",
    ]) {
        write_small(&folder, "a.mp4", protocol, &random_records(seed));
        let mut exiftool = Command::new(tools.join("perl"));
        exiftool.arg(tools.join("exiftool"));
        let theirs: Value =
            serde_json::from_str(&folder.tool(exiftool, "-ee -n -json -g3 a.mp4")).unwrap();
        let ours = json_lines(&folder.run("telemetry a.mp4").exits(0).stdout);
        assert_eq!(ours.len(), 25, "{protocol}");
        for (index, pose) in ours.iter().enumerate() {
            let theirs = &theirs[0][format!("Doc{}", index + 1)];
            let [angles, heights] = ["yaw_pitch_roll_deg", "heights"].map(|key| &pose[key]);
            assert_eq!(angles.is_null(), theirs["GimbalPitch"].is_null(), "{protocol}: {theirs}");
            let names = [
                "SampleTime",
                "GPSLatitude",
                "GPSLongitude",
                "RelativeAltitude",
                "AbsoluteAltitude",
                "GimbalYaw",
                "GimbalPitch",
                "GimbalRoll",
            ];
            let values = [
                &pose["time_s"],
                &pose["lat"],
                &pose["lon"],
                &heights["above_launch_m"],
                &heights["above_sea_m"],
                &angles[0],
                &angles[1],
                &angles[2],
            ];
            for (name, value) in names.into_iter().zip(values) {
                let [ours, read] =
                    [value, &theirs[name]].map(|value| value.as_f64().unwrap_or(0.0));
                assert!((ours - read).abs() < 1e-6, "{protocol} {name}: {pose} for {theirs}");
            }
        }
    }
}

#[test]
fn an_unknown_track_gives_only_places_a_cut_one_says_so_and_subtitles_add_their_clock() {
    let (Some(_), folder) = (program("ffmpeg"), Folder::new()) else { return };
    write_small(&folder, "new.mp4", "Mini9", &random_records(1));
    let poses = json_lines(&folder.run("telemetry new.mp4").exits(0).stdout);
    assert!(poses.len() == 25 && poses.iter().all(|pose| pose["yaw_pitch_roll_deg"].is_null()));

    let whole = write_small(&folder, "a.mp4", "Air3", &random_records(1));
    folder.write("cut.mp4", &whole[..whole.len() - 1000]);
    let run = folder.run("telemetry cut.mp4").exits(3).logs("track of poses");
    assert!((3..20).contains(&run.stdout.lines().count()), "{}", run.stdout);

    folder.write("a.srt", "1\n00:00:00,000 --> 00:00:01,000\n2026-06-01 12:00:00.000 [latitude: 46.55] [longitude: 7.98]\n");
    let last = json_lines(&folder.run("telemetry a.mp4").exits(0).stdout).remove(24);
    assert!(
        last["clock"] == "2026-06-01 12:00:04" && last["yaw_pitch_roll_deg"].is_array(),
        "{last}"
    );
}

#[test]
fn ten_bit_hlg_an_uneven_frame_rate_and_a_split_clip_each_place_the_same_people() {
    let Some(folder) = with_video() else { return };
    let sample = |step: u32| {
        let (time_s, place) = (f64::from(step) / 10.0, degrees([f64::from(step), 0.0]));
        Sample { time_s, place, height_m: HEIGHT_M, angles_deg: [0.0; 3], is_photo: false }
    };
    folder.write("log.csv", log_files::litchi(&(0..40).map(sample).collect::<Vec<_>>()));
    let hlg = "zscale=tin=bt709:pin=bt709:min=470bg:t=arib-std-b67:p=2020:m=2020_ncl:npl=400,format=yuv420p10le";
    let x265 = "-c:v libx265 -preset ultrafast -crf 14 -x265-params log-level=error";
    let uneven = "select='not(mod(n,7))+lt(mod(n,10),3)' -vsync vfr -crf 16";
    // GoPro gives each part of a clip the time at which the first began.
    for (file, options) in [
        ("hlg/a.mp4", format!("-vf {hlg} {x265}")),
        ("uneven/a.mp4", format!("-vf {uneven}")),
        ("split/GX010007.MP4", "-t 2 -c copy".to_owned()),
        ("split/GX020007.MP4", "-ss 2 -crf 16".to_owned()),
    ] {
        folder.write(file, "");
        ffmpeg(
            &folder,
            &format!(
                "-y -i flight.mp4 {options} -metadata creation_time=2026-06-01T12:00:00Z {file}"
            ),
        );
    }
    for card in ["hlg", "uneven", "split"] {
        folder
            .run(&format!(
                "scan {card} --out {card}.out --log log.csv --clock-offset 0 --focal-35mm 45"
            ))
            .exits(0);
        assert_one_alert_each(&folder.alerts(&format!("{card}.out")), &PEOPLE, 2.0);
    }
}
