//! What the ground's page asks of an aircraft: its own check, and clothing colours.

use std::io::Write;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::{Rgb, RgbImage};
use serde_json::{Value, json};

use crate::background::{Background, Page, free_udp_port, wait_until};
use crate::delivery::ground;
use crate::flight::{HEIGHT_M, Record, World, degrees};
use crate::program::Folder;
use crate::scene;

fn aircraft(page: &Page) -> Value {
    page.json("/api/changes")["live"]["aircraft"][0].clone()
}

#[track_caller]
fn wait_for(page: &Page, is_so: impl Fn(&Value) -> bool) -> Value {
    wait_until(|| is_so(&aircraft(page)), || aircraft(page).to_string());
    aircraft(page)
}

fn grade_of(aircraft: &Value, part: &str) -> Option<Value> {
    let findings = aircraft["check"]["findings"].as_array()?;
    Some(findings.iter().find(|found| found["part"] == part)?["grade"].clone())
}

fn picture_of(aircraft: &Value) -> RgbImage {
    let jpeg = BASE64_STANDARD.decode(aircraft["check"]["jpeg_base64"].as_str().unwrap()).unwrap();
    image::load_from_memory(&jpeg).unwrap().into_rgb8()
}

/// It hovers over a blue tarpaulin, and films until it ends. It gives the switch of its lens cap.
fn hover(folder: &Folder, port: u16) -> (Background, Arc<AtomicBool>) {
    let fly =
        format!("fly --source - --link udpout:127.0.0.1:{port} --bytes-per-s 5000 --colour pink");
    let (mut flight, is_capped) =
        (Background::start(folder, &fly), Arc::new(AtomicBool::new(false)));
    let (mut camera, cap) = (flight.input(), is_capped.clone());
    let mut ground = World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M);
    image::imageops::replace(
        &mut ground,
        &RgbImage::from_pixel(14, 14, Rgb([20, 70, 220])),
        300,
        300,
    );
    let record = Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0]);
    std::thread::spawn(move || -> std::io::Result<()> {
        loop {
            ground.iter_mut().take(50_000).for_each(|level| *level ^= fastrand::u8(..2));
            let black = cap.load(Ordering::Relaxed).then(|| RgbImage::new(1200, 900));
            camera.write_all(&record.on(&scene::jpeg(black.as_ref().unwrap_or(&ground))))?;
            std::thread::sleep(Duration::from_millis(500));
        }
    });
    (flight, is_capped)
}

#[test]
fn a_colour_from_the_ground_raises_alerts_and_outlasts_a_restart_and_the_configs_stays() {
    let (folder, port) = (Folder::new(), free_udp_port());
    let (ground, page) = ground(&folder, port, "");
    let (flight, _) = hover(&folder, port);
    wait_for(&page, |aircraft| {
        aircraft["colours"]["fixed"] == json!(["pink"])
            && aircraft["frames_searched"].as_u64() > Some(2)
    });
    assert!(!flight.output().contains("COLOUR #"));
    let send = |name: &str, is_wanted: bool| {
        let body = json!({ "name": name, "is_wanted": is_wanted }).to_string();
        let (status, _, words) =
            page.ask("POST /api/aircraft/1/colours", &["Content-Type: application/json"], &body);
        (status, String::from_utf8(words).unwrap())
    };
    for (name, is_wanted, cause) in
        [("pink", false, "so it stays"), ("grey", true, "too like rock"), ("any", true, "slow")]
    {
        let (status, words) = send(name, is_wanted);
        assert!(status == 422 && words.contains(cause), "{name}: {words}");
    }
    assert_eq!(send(" Blue", true).0, 200);
    wait_for(&page, |aircraft| {
        aircraft["colours"]["added"] == json!(["blue"]) && aircraft["colour_wishes"] == json!([])
    });
    ground.says("COLOUR #1");

    drop(flight);
    wait_for(&page, |aircraft| aircraft["is_silent"] == true);
    // It is kept until an aircraft with that id is heard again.
    assert_eq!(send("#E04020", true).0, 200);
    let _again = hover(&folder, port);
    wait_for(&page, |aircraft| aircraft["colours"]["added"] == json!(["blue", "#e04020"]));
    send("blue", false);
    wait_for(&page, |aircraft| aircraft["colours"]["added"] == json!(["#e04020"]));
    assert_eq!(folder.read("mission/colours.json"), r##"["#e04020"]"##);
}

#[test]
fn the_page_shows_a_flights_own_check_with_its_picture_and_a_lens_cap_by_itself() {
    let (folder, port) = (Folder::new(), free_udp_port());
    let (_ground, page) = ground(&folder, port, "");
    let (_flight, is_capped) = hover(&folder, port);
    let first = wait_for(&page, |aircraft| grade_of(aircraft, "speed").is_some());
    for part in ["camera", "lens", "model", "speed", "autopilot"] {
        assert_eq!(grade_of(&first, part), Some(json!("good")), "{part}: {first}");
    }
    assert!(
        first["check"]["findings"].to_string().contains("minutes of flight")
            && grade_of(&first, "radio").is_some()
    );
    let picture = picture_of(&first);
    assert!(picture.width() >= 120 && picture.iter().any(|&level| level > 60));
    page.browse(&folder, "onboard");

    is_capped.store(true, Ordering::Relaxed);
    let capped = wait_for(&page, |aircraft| grade_of(aircraft, "camera") == Some(json!("failed")));
    assert!(picture_of(&capped).iter().all(|&level| level < 10));
}

#[test]
fn the_check_command_sends_its_result_to_the_page_too() {
    let (folder, port) = (Folder::new(), free_udp_port());
    let (_ground, page) = ground(&folder, port, "");
    folder.write(
        "card/scene.jpg",
        Record::dji(degrees([0.0; 2]), HEIGHT_M, [0.0, -90.0, 0.0]).on(scene::JPEG),
    );
    folder
        .run(&format!("check --source card --link udpout:127.0.0.1:{port} --bytes-per-s 5000"))
        .exits(1)
        .prints("FAIL  autopilot");
    let checked = wait_for(&page, |aircraft| !aircraft["check"].is_null());
    assert_eq!(
        ["camera", "autopilot", "alert"].map(|part| grade_of(&checked, part).unwrap()),
        ["good", "failed", "good"]
    );
    assert!(picture_of(&checked).width() >= 120);
}
