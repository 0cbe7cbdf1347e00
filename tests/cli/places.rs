//! A flight's photos become one alert a person, and a map of what was searched.

use image::imageops;

use crate::background::Background;
use crate::flight::{
    HEIGHT_M, HOME, PEOPLE, Record, World, assert_one_alert_each, degrees, distance_m,
    fly_two_lanes,
};
use crate::needs::shared;
use crate::program::{Folder, number};
use crate::scene;

#[test]
fn each_person_is_one_alert_across_frames_and_lanes() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    let run = folder.run("scan card --out mission").exits(0).prints(": 4 alerts.");
    assert_eq!(run.stdout.matches("PERSON #").count(), 4);
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &PEOPLE, 2.5);
    let sightings: Vec<f64> = alerts.iter().map(|alert| number(&alert["sightings"])).collect();
    assert!(sightings[0] >= 5.0 && sightings[3] == 1.0, "{sightings:?}");
    assert!(folder.frames("mission").iter().all(|frame| frame["heading"] == "confirmed"));
}

#[test]
fn photos_without_a_heading_or_any_pose_give_one_alert_a_person_however_they_are_turned() {
    let (folder, world) = (Folder::new(), World::with(&[[0.0, 0.0], [3.0, 4.0]]));
    // Other ground comes between the photos of the two people, as it does between lanes.
    let shots = [([-3.0, 0.0], 0.0), ([90.0, 0.0], 0.0), ([2.0, 7.0], 180.0), ([90.0, 40.0], 0.0)];
    let more = [([5.0, 1.0], 65.0), ([1.0, -2.0], 290.0)];
    for (index, (spot, yaw_deg)) in shots.into_iter().chain(more).enumerate() {
        let jpeg = scene::jpeg(&world.picture(spot, yaw_deg, HEIGHT_M));
        let record = Record { xmp: None, ..Record::dji(degrees(spot), HEIGHT_M, [0.0; 3]) };
        folder.write(&format!("placed/{index}.jpg"), record.on(&jpeg));
        folder.write(&format!("bare/{index}.jpg"), jpeg);
    }
    for card in ["placed", "bare"] {
        folder.run(&format!("scan {card} --out {card}.out")).exits(0).prints(": 2 alerts.");
        let alerts = folder.alerts(&format!("{card}.out"));
        assert!(alerts.iter().all(|alert| alert["sightings"] == 4), "{alerts:#?}");
    }
}

#[test]
fn lookalikes_on_other_ground_or_on_another_spot_are_never_joined() {
    let folder = Folder::new();
    let lettering = World::with(&[]).picture([900.0, 0.0], 0.0, HEIGHT_M);
    let lettering = imageops::crop_imm(&lettering, 0, 0, 1200, 330).to_image();
    // The first three have a twin at the same pixel, under the same overlay. The last shows the first's ground.
    let shots =
        [([0.0, 0.0], 0.0), ([100.0, 0.0], 100.0), ([200.0, 0.0], 200.0), ([0.0, 4.0], 1.0)];
    for (index, (person, north)) in shots.into_iter().enumerate() {
        let mut picture = World::with(&[person]).picture([north, 0.0], 0.0, HEIGHT_M);
        if index < 3 {
            imageops::replace(&mut picture, &lettering, 0, 0);
        }
        folder.write(&format!("card/{index}.jpg"), scene::jpeg(&picture));
    }
    folder.run("scan card --out mission").exits(0).prints(": 4 alerts.");
}

#[test]
fn a_dismissal_is_recalled_for_the_same_thing_and_not_for_someone_near_it() {
    let folder = Folder::new();
    let fly = |day: &str, thing: [f64; 2], gps_error_m: f64, yaw_deg: f64, recorded_m: f64| {
        let picture = World::with(&[thing]).picture([0.0, 0.0], yaw_deg, HEIGHT_M);
        let record = Record::dji(degrees([gps_error_m, 0.0]), recorded_m, [yaw_deg, -90.0, 0.0]);
        folder.write(&format!("{day}.jpg"), record.on(&scene::jpeg(&picture)));
        folder.run(&format!("scan {day}.jpg --out {day}")).exits(0).prints(": 1 alert.");
    };
    fly("monday", [0.0, 0.0], 0.0, 0.0, HEIGHT_M);
    let review = Background::start(&folder, "review monday --listen 127.0.0.1:0");
    let dismiss = format!("POST {}/alerts/1/verdict", review.page().first_mission());
    review.page().ask(&dismiss, &["Content-Type: application/json"], r#"{"verdict": "dismissed"}"#);
    drop(review);

    fly("same", [0.0, 0.0], 6.0, 140.0, HEIGHT_M);
    fly("beside", [6.0, 0.0], 0.0, 140.0, HEIGHT_M);
    fly("larger", [0.0, 0.0], 0.0, 0.0, 2.0 * HEIGHT_M);
    let recalled = ["same", "beside", "larger"].map(|day| {
        let alerts = folder.alerts(&format!("monday {day}"));
        alerts.iter().any(|alert| alert["dismissed_before"].is_string())
    });
    assert_eq!(recalled, [true, false, false]);
}

#[test]
fn a_wrong_compass_is_corrected_and_said_to_be() {
    for fault_deg in [180.0, -70.0] {
        let folder = Folder::new();
        fly_two_lanes(&folder, "card", fault_deg);
        // Off on its own, this one cannot be checked, and must not be believed.
        let record = Record::dji(degrees([500.0, 0.0]), HEIGHT_M, [fault_deg, -90.0, 0.0]);
        folder.write(
            "card/last.jpg",
            record.on(&scene::jpeg(&World::with(&[[505.0, 10.0]]).picture(
                [500.0, 0.0],
                0.0,
                HEIGHT_M,
            ))),
        );
        folder
            .run("scan card --out mission")
            .exits(0)
            .prints("HEADING WRONG, corrected from how the picture moves (10)")
            .prints("are wide (1): last.jpg");
        let (alone, checked): (Vec<_>, Vec<_>) =
            folder.alerts("mission").into_iter().partition(|alert| alert["frame"] == "last.jpg");
        assert_one_alert_each(&checked, &PEOPLE, 3.5);
        assert_one_alert_each(&alone, &[[505.0, 10.0]], 30.0);
    }
}

#[test]
fn the_real_flights_three_wrong_headings_are_named() {
    let Some(photos) = shared("data/flight") else { return };
    let folder = Folder::new();
    folder.link("flight", &photos);
    let run = folder
        .run("scan flight --out mission")
        .exits(0)
        .prints("moves (3): DJI_0027.JPG, DJI_0028.JPG, DJI_0029.JPG\n");
    assert!(!run.stdout.contains("UNKNOWN"));
}

#[test]
fn a_height_that_is_not_recorded_comes_from_the_pictures_motion() {
    let (folder, people) = (Folder::new(), [[8.0, 10.0]]);
    for (index, north) in [0.0, 7.0, 14.0].into_iter().enumerate() {
        let xmp =
            Some(r#"><m:CameraOrientationNED m:Roll="0" m:Pitch="-90" m:Yaw="0"/>"#.to_owned());
        let record = Record { xmp, ..Record::dji(degrees([north, 0.0]), 0.0, [0.0; 3]) };
        folder.write(
            &format!("card/{index}.jpg"),
            record.on(&scene::jpeg(&World::with(&people).picture([north, 0.0], 0.0, HEIGHT_M))),
        );
    }
    folder.run("scan card --out mission").exits(0);
    let alerts = folder.alerts("mission");
    assert_one_alert_each(&alerts, &people, 0.5);
    assert_eq!(alerts[0]["height_source"], "picture-motion");
}

#[test]
fn coverage_gives_the_area_searched_the_gap_and_what_was_too_coarse() {
    let grey = image::RgbImage::from_pixel(1200, 900, image::Rgb([128; 3]));
    let (folder, blank) = (Folder::new(), scene::jpeg(&grey));
    // Each is 0.7692 of its height wide and 0.5769 long. The last gives 8.3 cm a pixel.
    for (name, north, height_m) in
        [("low/a", 0.0, 52.0), ("low/b", 20.0, 52.0), ("low/c", 75.0, 52.0), ("high/d", 0.0, 130.0)]
    {
        folder.write(
            &format!("{name}.jpg"),
            Record::dji(degrees([north, 0.0]), height_m, [0.0, -90.0, 0.0]).on(&blank),
        );
    }
    folder
        .run("scan low --out lanes")
        .exits(0)
        .prints("0.32 ha searched, 0.00 ha seen too coarsely, 0.10 ha of gaps");
    folder
        .run("scan high --out above")
        .exits(0)
        .prints("0.00 ha searched, 0.75 ha seen too coarsely")
        .prints("TOO COARSE")
        .logs("too small to find");
    let shapes = folder.run("export lanes above --format coverage").exits(0).stdout;
    assert_eq!(
        ["searched", "coarse", "gap"]
            .map(|kind| shapes.matches(&format!(r#""kind":"{kind}""#)).count()),
        [2, 1, 1]
    );
}

#[test]
fn frames_are_rescaled_to_the_size_of_person_that_the_model_expects() {
    let enlarged = |times: u32, place: [f64; 2]| {
        let close = scene::close_up([2400 / times, 1800 / times], place);
        scene::jpeg(&imageops::resize(&close, 2400, 1800, imageops::FilterType::CatmullRom))
    };
    let (folder, record) = (Folder::new(), Record::dji(HOME, HEIGHT_M / 4.0, [0.0, -90.0, 0.0]));
    folder.write("posed.jpg", record.on(&enlarged(8, [100.0, 80.0])));
    // This person is longer than any scale of the search can take in.
    folder.write("bare.jpg", enlarged(24, [35.0, 37.0]));
    let whole_person = |arguments: &str, times: f64, out: &str| {
        folder.run(&format!("scan {arguments} --out {out}")).exits(0);
        let [left, _, right, _] = scene::boxes()[2];
        scene::alerts(&folder.frames(out)[0]).iter().any(|found| {
            (0.7..1.5).contains(&((found[2] - found[0]) / times / (right - left)))
                && found[0] < 800.0
                && found[2] > 800.0
        })
    };
    assert!(whole_person("posed.jpg", 8.0, "a"));
    assert!(whole_person("bare.jpg --ground-cm-per-px 0.09", 24.0, "b"));
    assert!(!whole_person("bare.jpg", 24.0, "c"));
}

#[test]
fn a_launch_point_far_above_or_below_the_ground_hides_nobody() {
    let (folder, picture) = (
        Folder::new(),
        scene::jpeg(&World::with(&[[0.0, 0.0]]).picture([0.0, 0.0], 0.0, HEIGHT_M)),
    );
    for recorded_m in [-20.0, 6.0, 300.0] {
        folder.write("a.jpg", Record::dji(HOME, recorded_m, [0.0, -90.0, 0.0]).on(&picture));
        folder.run(&format!("scan a.jpg --out at{recorded_m}")).exits(0);
        let alerts = folder.alerts(&format!("at{recorded_m}"));
        let is_found = |alert: &serde_json::Value| {
            if recorded_m < 0.0 {
                alert["lat"].is_null()
            } else {
                distance_m(alert, HOME) < number(&alert["radius_m"])
            }
        };
        assert!(alerts.iter().any(is_found), "{recorded_m}: {alerts:?}");
    }
}
