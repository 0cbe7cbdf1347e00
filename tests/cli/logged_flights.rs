//! Every kind of log places a flight's people, whatever the camera's clock shows.

use std::collections::BTreeSet;

use exif::Tag;
use serde_json::Value;

use crate::flight::{
    HEIGHT_M, HOME, Record, Spot, World, assert_one_alert_each, degrees, distance_m, fly_two_lanes,
    text,
};
use crate::log_files::{self, Px4, Sample, clock};
use crate::needs::{peer, shared};
use crate::program::{Folder, detections, json_lines, number};
use crate::scene;
use crate::searches::{judge_two, what_was_said};

type Writer = fn(&[Sample]) -> Vec<u8>;

const SPEED_M_PER_S: f64 = 6.0;
const PHOTOS: usize = 5;

/// A straight lane in any direction, with a person near each photo's middle.
struct Flight {
    samples: Vec<Sample>,
    people: Vec<Spot>,
    /// Each has its time, the true place and its pixels.
    photos: Vec<(f64, Spot, Vec<u8>)>,
}

impl Flight {
    /// The log has the errors of a real receiver, barometer and compass, and never the true pose.
    fn new(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut error = |most: f64| most * (2.0 * rng.f64() - 1.0);
        let (yaw_deg, gps_m) = (error(180.0), [error(3.0), error(3.0)]);
        let (sin, cos) = yaw_deg.to_radians().sin_cos();
        let spot = |time_s: f64, right_m: f64| {
            [
                SPEED_M_PER_S * time_s * cos - right_m * sin,
                SPEED_M_PER_S * time_s * sin + right_m * cos,
            ]
        };
        let steps: Vec<usize> =
            (0..PHOTOS).map(|index| (50.0 + 22.0 * index as f64 + error(3.0)) as usize).collect();
        let people: Vec<Spot> =
            steps.iter().map(|&step| spot(step as f64 / 10.0 + error(0.3), error(9.0))).collect();
        let (height_m, angles_deg) =
            (HEIGHT_M + error(2.0), [yaw_deg + error(4.0), error(1.5), error(1.5)]);
        let sample = |step: usize| {
            let (time_s, [north, east]) = (step as f64 / 10.0, spot(step as f64 / 10.0, 0.0));
            let place = degrees([north + gps_m[0], east + gps_m[1]]);
            Sample { time_s, place, height_m, angles_deg, is_photo: steps.contains(&step) }
        };
        let world = World::with(&people);
        let photo = |&step: &usize| {
            let camera = spot(step as f64 / 10.0, 0.0);
            (step as f64 / 10.0, camera, scene::jpeg(&world.picture(camera, yaw_deg, HEIGHT_M)))
        };
        Flight {
            samples: (0..200).map(sample).collect(),
            photos: steps.iter().map(photo).collect(),
            people,
        }
    }

    fn write_card(&self, folder: &Folder, ahead_s: f64, has_gps: bool) {
        for (index, (time_s, spot, jpeg)) in self.photos.iter().enumerate() {
            let more = vec![(
                Tag::DateTimeOriginal,
                text(&clock(time_s + ahead_s)[..19].replace('-', ":")),
            )];
            let record = Record {
                place: has_gps.then(|| degrees(*spot)),
                xmp: None,
                more,
                ..Record::dji(HOME, 0.0, [0.0; 3])
            };
            folder.write(&format!("card/{index}.jpg"), record.on(jpeg));
        }
    }
}

#[test]
fn with_every_kind_of_log_the_clock_is_found_and_the_radii_hold_their_people() {
    let kinds: [(&str, Writer, &str); 5] = [
        ("flight.BIN", log_files::dataflash, ""),
        ("flight.ulg", log_files::ulog, ""),
        ("airdata.csv", log_files::airdata, ""),
        ("litchi.CSV", log_files::litchi, ""),
        ("track.gpx", log_files::gpx, "--gimbal-pitch -90"),
    ];
    let (mut held, mut all) = (0, 0);
    for (seed, ahead_s) in [(1, 7217.3), (2, -19_804.6), (3, 41.0), (4, -12.5)] {
        let flight = Flight::new(seed);
        for (name, write, flags) in kinds {
            // A track has no triggers, so only the photos' own positions can show the clock.
            let (folder, has_gps) = (Folder::new(), name.ends_with("gpx") || seed == 4);
            flight.write_card(&folder, ahead_s, has_gps);
            folder.write(name, write(&flight.samples));
            let run = folder
                .run(&format!("scan card --log {name} --out out --effort quick {flags}"))
                .exits(0);
            run.logs(if has_gps {
                "by the pictures' own positions"
            } else {
                "by the log's camera triggers"
            });
            let frames = folder.frames("out");
            let pins: Vec<&Value> = frames
                .iter()
                .flat_map(detections)
                .filter(|detection| detection["alert"] == true)
                .map(|detection| &detection["position"])
                .collect();
            assert!(pins.len() >= PHOTOS, "{name} {seed}");
            for pin in pins {
                let error_m = flight
                    .people
                    .iter()
                    .map(|&person| distance_m(pin, degrees(person)))
                    .fold(f64::MAX, f64::min);
                assert!(number(&pin["radius_m"]) < 35.0, "{name} {seed}: {pin}");
                (held, all) = (held + usize::from(error_m <= number(&pin["radius_m"])), all + 1);
            }
        }
    }
    println!("{held} of {all} radii hold their person");
    assert!(100 * held >= 95 * all, "{held} of {all}");
}

#[test]
fn a_clock_that_cannot_be_found_is_said_to_be_and_gives_no_pins() {
    let (folder, flight) = (Folder::new(), Flight::new(1));
    flight.write_card(&folder, 7200.0, false);
    folder.write("track.gpx", log_files::gpx(&flight.samples));
    folder
        .run("scan card --log track.gpx --out out --effort quick")
        .exits(0)
        .logs("cannot be found")
        .logs("--clock-offset 2h");
    assert!(folder.alerts("out").iter().all(|alert| alert["lat"].is_null()));
}

/// No ground counts, and each alert either has no pin or holds a person.
#[track_caller]
fn assert_claims_little(folder: &Folder, flight: &Flight) {
    let alerts = folder.alerts("out");
    assert!(!alerts.is_empty());
    for alert in alerts.iter().filter(|alert| alert["lat"].is_number()) {
        let holds =
            |&person: &Spot| distance_m(alert, degrees(person)) <= number(&alert["radius_m"]);
        assert!(flight.people.iter().any(holds), "{alert}");
    }
    assert_eq!(folder.searched_ha("out"), 0.0);
}

#[test]
fn a_clock_that_is_near_the_logs_but_unmatched_gives_wide_pins_and_no_searched_ground() {
    let (folder, mut flight) = (Folder::new(), Flight::new(1));
    flight.samples.iter_mut().for_each(|sample| sample.is_photo = false);
    flight.write_card(&folder, 5.5, false);
    folder.write("flight.BIN", log_files::dataflash(&flight.samples));
    folder.run("scan card --log flight.BIN --out out --effort quick").exits(0);
    assert_claims_little(&folder, &flight);
}

#[test]
fn a_px4_gimbal_that_the_log_does_not_report_is_not_taken_to_look_down() {
    let (folder, flight) = (Folder::new(), Flight::new(1));
    flight.write_card(&folder, 0.0, false);
    folder.write(
        "flight.ulg",
        log_files::ulog_with(&flight.samples, Px4 { has_gimbal_driver: true, ..Px4::default() }),
    );
    let scan = "scan card --log flight.ulg --effort quick";
    folder.run(&format!("{scan} --out out")).exits(0);
    assert_claims_little(&folder, &flight);
    folder.run(&format!("{scan} --out told --gimbal-pitch -90")).exits(0);
    assert!(folder.searched_ha("told") > 0.1);
}

#[test]
fn a_px4_log_places_its_people_by_the_gimbal_at_each_photo_or_by_gps_alone() {
    let (folder, flight) = (Folder::new(), Flight::new(1));
    flight.write_card(&folder, 41.0, false);
    let gimbal = Px4 { has_gimbal_driver: true, has_gimbal: true, ..Px4::default() };
    let by_gps = |is_old| Px4 { only_gps_is_old: Some(is_old), ..Px4::default() };
    for (index, px4) in [gimbal, by_gps(true), by_gps(false)].into_iter().enumerate() {
        folder.write("flight.ulg", log_files::ulog_with(&flight.samples, px4));
        folder.run(&format!("scan card --log flight.ulg --effort quick --out {index}")).exits(0);
        assert_one_alert_each(&folder.alerts(&index.to_string()), &flight.people, 6.0);
        assert!(folder.searched_ha(&index.to_string()) > 0.1);
    }
}

#[test]
fn terrain_takes_its_launch_point_from_a_flight_that_shows_it_and_otherwise_asks() {
    let (folder, flight) = (Folder::new(), Flight::new(1));
    folder.write("N46E007.hgt", 1000_i16.to_be_bytes().repeat(1201 * 1201));
    fly_two_lanes(&folder, "lanes", 0.0);
    let scan = "scan lanes --out lanes.out --effort quick --terrain N46E007.hgt";
    folder.run(scan).exits(1).logs("give --launch");
    assert!(!folder.path("lanes.out").exists());

    let mut samples = flight.samples.clone();
    samples[..10].iter_mut().for_each(|sample| sample.height_m = 0.0);
    flight.write_card(&folder, 0.0, false);
    folder.write("flight.csv", log_files::airdata(&samples));
    let scan = "scan card --log flight.csv --effort quick";
    folder.run(&format!("{scan} --out level")).exits(0);
    folder.run(&format!("{scan} --out mapped --terrain N46E007.hgt")).exits(0);
    let [level_ha, mapped_ha] = ["level", "mapped"].map(|mission| folder.searched_ha(mission));
    assert!((mapped_ha / level_ha - 1.0).abs() < 0.05, "{mapped_ha} for {level_ha}");
    assert!(folder.alerts("mapped").iter().all(|alert| alert["basis"] == "terrain"));
}

#[test]
fn a_flag_that_can_have_no_effect_is_an_error_and_the_same_key_in_a_config_is_not() {
    let folder = Folder::new();
    for flag in ["--mount 0,-45,0", "--clock-offset 2h", "--gimbal 1", "--tlog-system 3"] {
        folder.scan_scene(&format!("out {flag}")).exits(1).logs("has no effect without a log");
    }
    folder.write("team.toml", "[flight]\nmount_deg = [0, -90, 0]\nclock_offset = 3\n");
    folder.scan_scene("out --effort quick --config team.toml").exits(0);
}

#[test]
fn onboard_logs_agree_with_pymavlink_and_pyulog() {
    let (Some(files), folder) = (shared("data/telemetry"), Folder::new()) else { return };
    folder.link("in", &files);
    let samples = Flight::new(1).samples;
    folder.write("made.BIN", log_files::dataflash(&samples));
    folder.write("made.ulg", log_files::ulog(&samples));
    for file in ["in/ardupilot.BIN", "in/px4-simulated.ulg", "made.BIN", "made.ulg"] {
        let Some(reader) = peer("onboard_log.py") else { return };
        let (ours, theirs) = (
            json_lines(&folder.run(&format!("telemetry {file}")).stdout),
            json_lines(&folder.tool(reader, file)),
        );
        // An attitude from before the first position has no pose.
        let compared: Vec<_> = theirs
            .iter()
            .filter(|message| number(&message["time_s"]) > number(&ours[0]["time_s"]) + 0.05)
            .collect();
        assert!(compared.len() > 40, "{file}");
        for message in compared {
            let is_same = |pose: &Value| {
                let (read, theirs, most) = match message.get("place") {
                    Some(place) => {
                        ([&pose["lat"], &pose["lon"], &pose["heights"]["above_sea_m"]], place, 2e-7)
                    }
                    None => (
                        [0, 1, 2].map(|axis| &pose["yaw_pitch_roll_deg"][axis]),
                        &message["angles"],
                        1e-3,
                    ),
                };
                let is_near = |axis: usize| {
                    read[axis].as_f64().is_some_and(|read| {
                        ((read - number(&theirs[axis]) + 180.0).rem_euclid(360.0) - 180.0).abs()
                            < most
                    })
                };
                (number(&pose["time_s"]) - number(&message["time_s"])).abs() < 0.05
                    && (0..3).all(is_near)
            };
            assert!(ours.iter().any(is_same), "{file}: {message}");
        }
    }
}

#[test]
fn an_oversized_log_is_refused_by_its_size_alone() {
    let folder = Folder::new();
    for (name, start) in [
        ("a.srt", ""),
        ("a.csv", ""),
        ("a.gpx", ""),
        ("a.BIN", ""),
        ("a.ulg", "ULog\x01\x12\x35"),
        ("a.tlog", ""),
    ] {
        folder.write(name, start);
        // No machine could read a terabyte before the test is given up.
        std::fs::File::options()
            .write(true)
            .open(folder.path(name))
            .unwrap()
            .set_len(1 << 40)
            .unwrap();
        folder.run(&format!("telemetry {name}")).exits(1).logs("over the limit");
    }
}

#[test]
fn a_log_that_comes_after_the_scan_places_its_alerts_and_those_of_the_next_run() {
    let (folder, flight) = (Folder::new(), Flight::new(1));
    flight.write_card(&folder, 7217.3, true);
    folder.write("flight.bin", log_files::dataflash(&flight.samples));
    folder.run("scan card --out early --effort quick --log flight.bin").exits(0);
    folder.run("scan card --out late --effort quick").exits(0);
    judge_two(&folder, "late");
    let said = what_was_said(&folder.alerts("late"));
    folder.run("place late --log flight.bin").exits(0).prints("covers 5 of 5 frames");
    std::fs::remove_file(folder.path("flight.bin")).unwrap();
    for step in ["coverage late", "scan card --out late --effort thorough"] {
        folder.run(step).exits(0);
        let alerts = folder.alerts("late");
        let names = |said: BTreeSet<[String; 3]>| {
            Vec::from_iter(
                said.into_iter().map(|words| words.join(" ").replace(" (camera's position)", "")),
            )
        };
        assert_eq!(names(what_was_said(&alerts)), names(said.clone()));
        for alert in &alerts {
            let holds =
                |&person: &Spot| distance_m(alert, degrees(person)) <= number(&alert["radius_m"]);
            assert!(
                number(&alert["radius_m"]) < 15.0 && flight.people.iter().any(holds),
                "{alert}"
            );
        }
        assert!((folder.searched_ha("late") / folder.searched_ha("early") - 1.0).abs() < 0.02);
    }
}
