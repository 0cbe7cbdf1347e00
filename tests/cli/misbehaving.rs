//! On an aircraft with the habits of real ones, a person still gets one alert, and no wrong pin.
//!
//! The aircraft is tests/peers/aircraft.py, which speaks through pymavlink.

use std::io::Write;
use std::process::ChildStdin;
use std::time::Duration;

use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::background::{Background, Page, free_udp_port, wait_until};
use crate::delivery::ground;
use crate::flight::{FOCAL_35MM, HEIGHT_M, Record, Spot, World, degrees, distance_m};
use crate::needs::peer;
use crate::program::{Folder, number};
use crate::scene;

const PERSON: Spot = [7.0, 11.0];
const DOWN: [f64; 3] = [0.0, -90.0, 0.0];
/// These are MAVLink's flags for a gimbal that is level, with its yaw from the nose or only locked.
const FROM_NOSE: u8 = 4 | 8 | 32;
const LOCKED: u8 = 4 | 8 | 16;

struct Case {
    folder: Folder,
    aircraft: Background,
    options: String,
    yaw_deg: f64,
    _ground: Background,
    page: Page,
}

impl Case {
    /// The camera truly hangs straight down at `HEIGHT_M`, whatever the aircraft says.
    fn new(habits: Value, options: &str) -> Option<Self> {
        let (mut aircraft, folder, port) = (peer("aircraft.py")?, Folder::new(), free_udp_port());
        let mut all = json!({ "place": degrees([0.0; 2]), "home": degrees([-500.0, 0.0]), "above_launch_m": HEIGHT_M });
        all.as_object_mut().unwrap().extend(habits.as_object().unwrap().clone());
        folder.write("habits.json", all.to_string());
        folder.write("signing.key", "open sesame\r\n");
        let signing =
            if all["signing"].is_string() { "--signing-key-file signing.key" } else { "" };
        let (_ground, page) = ground(&folder, port, signing);
        aircraft.arg(port.to_string()).arg(folder.path("habits.json"));
        let aircraft = Background::of(&folder, aircraft);
        let url = aircraft.says("\n").output().lines().next().unwrap().to_owned();
        let options = format!(
            "--link {url} --focal-35mm {FOCAL_35MM} --out air --bytes-per-s 2000 {options}"
        );
        let yaw_deg = all["airframe"][0].as_f64().unwrap_or(0.0);
        Some(Case { folder, aircraft, options, yaw_deg, _ground, page })
    }

    fn fly(&self) -> (Background, ChildStdin) {
        let mut flight = Background::start(
            &self.folder,
            &format!("fly --source - --delay-ms 0 {}", self.options),
        );
        self.aircraft.says("linked");
        flight.says("searching with");
        std::thread::sleep(Duration::from_secs(3));
        let camera = flight.input();
        (flight, camera)
    }

    /// Shows the person to the camera until `is_done`.
    fn film(&self, camera: &mut ChildStdin, is_done: impl Fn() -> bool) {
        self.film_people(&[PERSON], camera, is_done)
    }

    fn film_people(&self, people: &[Spot], camera: &mut ChildStdin, is_done: impl Fn() -> bool) {
        let mut picture = World::with(people).picture([0.0; 2], self.yaw_deg, HEIGHT_M);
        let film = || {
            picture.iter_mut().take(50_000).for_each(|level| *level ^= fastrand::u8(..2));
            camera.write_all(&scene::jpeg(&picture)).unwrap();
            std::thread::sleep(Duration::from_millis(600));
            is_done()
        };
        wait_until(film, || self.aircraft.output());
    }

    /// Gives the radius of the one alert that reaches the ground, having checked that it holds the person.
    #[track_caller]
    fn radius_m(&self) -> Option<f64> {
        let (flight, mut camera) = self.fly();
        self.film(&mut camera, || !self.folder.alerts("ground").is_empty());
        flight.stop();
        let [alert] = &self.folder.alerts("ground")[..] else {
            panic!("{}", self.aircraft.output())
        };
        let radius_m = alert["radius_m"].as_f64()?;
        assert!(distance_m(alert, degrees(PERSON)) <= radius_m, "{alert}");
        Some(radius_m)
    }

    fn check(&self) -> String {
        self.folder.write("card/scene.jpg", scene::JPEG);
        self.folder.run(&format!("check --source card {}", self.options)).stdout
    }
}

#[test]
fn over_treetops_the_alert_goes_and_is_shown_above_any_fault() {
    let Some(case) = Case::new(json!({ "range_m": 6 }), "") else { return };
    assert!(case.radius_m().unwrap() < 15.0);
    case.aircraft.says("\n2 PERSON #1");
}

#[test]
fn the_pilot_is_told_of_alerts_that_are_held_and_sees_ready() {
    let Some(case) = Case::new(json!({ "home": degrees([0.0; 2]) }), "") else { return };
    let (_flight, mut camera) = case.fly();
    let has_shown = |words: &str| case.aircraft.output().contains(words);
    case.film(&mut camera, || {
        has_shown("\n4 SARSPOT HOLDING BACK texts near launch: 1") && has_shown("\n4 SARSPOT READY")
    });
    assert!(!has_shown("PERSON"));
}

#[test]
fn a_dismissal_holds_while_the_rock_is_in_view_and_hides_nobody_who_comes_beside_it() {
    let Some(case) = Case::new(json!({}), "") else { return };
    let ((_flight, mut camera), page) = (case.fly(), &case.page);
    let first = || page.json("/api/alerts")["alerts"][0].clone();
    case.film(&mut camera, || first()["picture"] == "thumbnail");
    let dismiss = format!("POST {}/alerts/1/verdict", page.first_mission());
    page.ask(
        &dismiss,
        &["Content-Type: application/json"],
        r#"{"verdict":"dismissed","note":"a rock"}"#,
    );
    let sightings = number(&first()["sightings"]);
    case.film(&mut camera, || number(&first()["sightings"]) > sightings + 3.0);
    assert_eq!(first()["verdict"], "dismissed");

    // They look just like the rock, so only the picture's motion can tell them from it.
    let beside = [PERSON[0] - 3.0, PERSON[1] - 2.0];
    case.film_people(&[beside], &mut camera, || first()["picture_encounter"] == 2);
    let alert = first();
    assert!(
        alert["verdict"] == "unreviewed"
            && alert["is_reopened"] == true
            && alert["note"] == "a rock",
        "{alert}"
    );
    assert!(distance_m(&alert, degrees(beside)) <= number(&alert["radius_m"]), "{alert}");
}

#[test]
fn a_fixed_camera_ignores_a_gimbal_and_its_attitude() {
    let habits =
        json!({ "gimbals": [[154, 0, FROM_NOSE, [40, -20, 0]]], "gimbal_attitude": [170, -40, 0] });
    let Some(case) = Case::new(habits, "--mount 0,-90,0") else { return };
    assert!(case.radius_m().unwrap() < 9.0);
    assert!(case.check().contains("WARN  autopilot  gimbal 154 is heard and not used"));
}

#[test]
fn of_several_gimbals_only_the_cameras_is_followed() {
    let habits = json!({ "gimbals": [[1, 1, FROM_NOSE, [0, -30, 0]], [1, 2, FROM_NOSE, DOWN], [154, 0, FROM_NOSE, [90, -45, 0]]] });
    let Some(told) = Case::new(habits.clone(), "--gimbal 2 --gimbal-frame horizon") else { return };
    assert!(told.radius_m().unwrap() < 9.0);
    let untold = Case::new(habits, "").unwrap();
    untold.radius_m();
    assert!(untold.check().contains("gimbal 1 and 2 and 154 is heard, and nothing says"));
}

#[test]
fn a_servo_gimbals_angles_from_the_body_give_a_pin_that_holds() {
    for (is_px4, flags) in [(false, FROM_NOSE), (true, LOCKED)] {
        let habits = json!({ "px4": is_px4, "airframe": [120, -20, 0], "gimbals": [[1, 1, flags, [0, -70, 0]]] });
        let Some(untold) = Case::new(habits.clone(), "") else { return };
        untold.radius_m();
        assert!(Case::new(habits, "--gimbal-frame body").unwrap().radius_m().unwrap() < 9.0);
    }
}

#[test]
fn another_aircraft_on_the_net_is_never_taken_for_ours() {
    let habits = json!({ "neighbour": degrees([300.0, 0.0]) });
    let Some(untold) = Case::new(habits.clone(), "") else { return };
    assert_eq!(untold.radius_m(), None);
    untold.aircraft.says("OTHER AIRCRAFT, no pins: set system_id");
    assert!(Case::new(habits, "--system-id 17").unwrap().radius_m().unwrap() < 9.0);
}

#[test]
fn a_lost_fix_is_told_and_gives_no_pin_and_a_poor_one_a_wide_pin() {
    let Some(lost) = Case::new(json!({ "place": degrees([60.0, 0.0]), "gps": [1, 0] }), "") else {
        return;
    };
    assert_eq!(lost.radius_m(), None);
    lost.aircraft.says("\n3 SARSPOT GPS LOST");
    for habits in [json!({ "gps": [3, 10_000] }), json!({ "gps": [1, 0], "gps2": [3, 10_000] })] {
        let mut habits = habits;
        habits["place"] = json!(degrees([15.0, 0.0]));
        assert!(Case::new(habits, "").unwrap().radius_m().unwrap() < 23.0);
    }
}

#[test]
fn an_older_ardupilot_is_asked_for_its_terrain_in_its_own_way() {
    let Some(case) = Case::new(json!({ "above_launch_m": 90, "terrain_m": HEIGHT_M }), "") else {
        return;
    };
    assert!(case.radius_m().unwrap() < 9.0);
}

#[test]
fn an_autopilot_that_wants_signing_gets_it_and_check_names_a_missing_or_wrong_key() {
    let habits = json!({ "signing": "open sesame" });
    let Some(mut case) = Case::new(habits, "--signing-key-file signing.key") else { return };
    assert!(case.radius_m().unwrap() < 9.0);
    case.folder.write("signing.key", "another passphrase");
    assert!(case.check().contains("FAIL  alert      the autopilot signs with another key"));
    case.options = case.options.replace("--signing-key-file signing.key", "");
    assert!(case.check().contains("set `link.signing_key_file`"));
}

#[test]
fn a_person_who_is_seen_before_and_after_a_restart_is_one_alert() {
    let Some(case) = Case::new(json!({}), "") else { return };
    let sightings = |mission| {
        case.folder.alerts(mission).iter().map(|alert| number(&alert["sightings"])).sum::<f64>()
    };
    case.radius_m().unwrap();
    let (before, (_flight, mut camera)) = (sightings("air"), case.fly());
    case.film(&mut camera, || sightings("ground") > before);
    assert_eq!([case.folder.alerts("air").len(), case.folder.alerts("ground").len()], [1, 1]);
}

#[test]
fn a_disk_that_is_late_at_the_start_overwrites_nothing_of_the_earlier_flight() {
    let (folder, port) = (Folder::new(), free_udp_port());
    folder.write("air/mission.db", include_bytes!("../fixtures/mission-1-flight.db"));
    folder.write("air/frames/0000001-alert.jpg", "the earlier flight's");
    folder.write("card/scene.jpg", scene::JPEG);
    let earlier = folder.alerts("air");
    let database = rusqlite::Connection::open(folder.path("air/mission.db")).unwrap();
    database.execute_batch("BEGIN EXCLUSIVE").unwrap();
    let flight = Background::start(
        &folder,
        &format!("fly --source card --out air --link udpout:127.0.0.1:{port}"),
    );
    flight.says("PERSON #5");
    drop(database);
    let stored = || folder.run("export air --format csv").stdout.matches("scene.jpg").count();
    wait_until(|| stored() == 5, || flight.output());
    let kept = |alert: &Value| ["id", "lat", "verdict", "frame"].map(|key| alert[key].clone());
    let all = folder.alerts("air");
    assert!(
        all.len() == 7
            && earlier.iter().all(|old| all.iter().any(|alert| kept(alert) == kept(old)))
    );
    assert_eq!(folder.read("air/frames/0000001-alert.jpg"), "the earlier flight's");
}

#[test]
fn a_scan_claims_no_ground_from_black_burnt_out_or_capped_photos() {
    let (folder, mut rng) = (Folder::new(), fastrand::Rng::with_seed(1));
    let record = Record::dji(degrees([0.0; 2]), HEIGHT_M, DOWN);
    for (name, levels) in [("black", 0..=8), ("burnt", 252..=255), ("capped", 14..=50)] {
        let picture = RgbImage::from_fn(1200, 900, |_, _| Rgb([rng.u8(levels.clone()); 3]));
        folder.write(&format!("blank/{name}.jpg"), record.on(&scene::jpeg(&picture)));
    }
    let mut dusk = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    dusk.iter_mut().for_each(|level| *level /= 3);
    folder.write("dusk/dusk.jpg", record.on(&scene::jpeg(&dusk)));
    let run = folder
        .run("scan blank --out a --effort quick")
        .exits(0)
        .prints("BLACK OR BURNT OUT, so their ground is not searched (3)");
    assert!(!run.stdout.contains("ha searched"));
    folder.run("scan dusk --out b --effort quick").exits(0).prints("0.05 ha searched");
}
