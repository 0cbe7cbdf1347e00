//! `--effort`, and what must hold at both.

use image::{ImageFormat, RgbImage, imageops};
use serde_json::Value;

use crate::background::Background;
use crate::needs::{program, shared};
use crate::program::{Folder, number};
use crate::scene::{self, assert_found_once};

pub const EFFORTS: [&str; 2] = ["quick", "thorough"];
/// For `eval`: what raises an alert at the rgb model's default threshold.
pub const AS_ALERTS: &str = "--rank peak --threshold 0.3";

fn with_photo() -> Folder {
    let folder = Folder::new();
    folder.write("card/photo.jpg", scene::jpeg(&scene::close_up([200, 160], [80.0, 80.0])));
    folder
}

#[test]
fn a_scan_is_thorough_unless_the_config_or_a_flag_says_otherwise() {
    let folder = with_photo();
    folder.write("team.toml", "[search]\neffort = \"Quick\"\n");
    let cases = [
        ("", "thorough"),
        ("--effort QUICK", "quick"),
        ("--config team.toml", "quick"),
        ("--config team.toml --effort thorough", "thorough"),
    ];
    let frames: Vec<Vec<Value>> = (0..)
        .zip(cases)
        .map(|(out, (flags, effort))| {
            let run = folder.run(&format!("scan card --out {out} {flags}")).exits(0);
            assert!(!run.logs(&format!("rgb ({effort})")).stderr.contains("stock tract"));
            folder.frames(&out.to_string())
        })
        .collect();
    assert!(frames[0] == frames[3] && frames[1] == frames[2] && frames[0] != frames[1]);
    folder.write("bad.toml", "[search]\neffort = \"fast\"\n");
    folder.run("scan card --out bad --config bad.toml").exits(1).logs("line 2").logs("`thorough`");
}

#[test]
fn a_flight_is_quick_unless_told_otherwise() {
    let folder = with_photo();
    for (flag, effort) in [("", "quick"), ("--effort thorough", "thorough")] {
        let command = format!("fly --source card --out {effort} --link serial:none:57600 {flag}");
        Background::start(&folder, &command).says(&format!("rgb ({effort})"));
    }
}

#[test]
fn a_person_of_any_size_is_found_with_no_height_recorded() {
    let (folder, [left, top, right, bottom]) = (Folder::new(), scene::boxes()[2]);
    let (close_up, mut places) = (scene::close_up([256, 256], [128.0; 2]), Vec::new());
    for length_px in [16.0, 24.0, 40.0, 100.0, 160.0, 250.0, 400.0] {
        let side = (256.0 * length_px / (right - left).max(bottom - top)) as u32;
        let picture = imageops::resize(&close_up, side, side, imageops::CatmullRom);
        folder
            .write(&format!("card/{length_px:03}.png"), scene::encode(&picture, ImageFormat::Png));
        places.push([f64::from(side) / 2.0; 2]);
    }
    for effort in EFFORTS {
        folder.run(&format!("scan card --out {effort} --effort {effort}")).exits(0);
        let frames = folder.frames(effort);
        assert_eq!(frames.len(), places.len());
        frames.iter().zip(&places).for_each(|(frame, &place)| assert_found_once(frame, &[place]));
    }
}

#[test]
fn dusk_haze_and_a_flat_colour_profile_hide_nobody() {
    let Some(ffmpeg) = program("ffmpeg") else { return };
    let folder = Folder::new();
    folder.write("scene.jpg", scene::JPEG);
    for (name, change) in
        [("dusk", (|byte| byte / 3) as fn(u8) -> u8), ("haze", |byte| 120 + byte / 2)]
    {
        let mut picture: RgbImage = scene::picture();
        picture.iter_mut().for_each(|byte| *byte = change(*byte));
        folder.write(&format!("card/{name}.jpg"), scene::jpeg(&picture));
    }
    folder.tool(ffmpeg, "-v error -i scene.jpg -vf eq=contrast=0.55:saturation=0.45 card/flat.png");
    for effort in EFFORTS {
        folder.run(&format!("scan card --out {effort} --effort {effort}")).exits(0);
        let frames = folder.frames(effort);
        assert_eq!(frames.len(), 3);
        frames.iter().for_each(|frame| assert_found_once(frame, &scene::centres()));
    }
}

#[test]
fn real_people_are_found_from_a_slant() {
    let Some(photos) = shared("data/rgb/dev-oblique") else { return };
    let folder = Folder::new();
    folder.link("oblique", &photos);
    // Nine in ten must be listed, and alerts must find two in three, or three in four if thorough.
    for (effort, least) in EFFORTS.into_iter().zip([[0.9, 0.72, 0.66], [0.9, 0.80, 0.75]]) {
        folder.run(&format!("scan oblique --out {effort} --effort {effort}")).exits(0);
        let rules = format!("eval --truth oblique --min-area-ratio 0 --detections {effort}");
        let (all, alerts) = (folder.json(&rules), folder.json(&format!("{rules} {AS_ALERTS}")));
        let figures = [&all["recall"], &all["ap"], &alerts["recall"]].map(number);
        assert!(
            figures.iter().zip(least).all(|(&figure, least)| figure >= least),
            "{effort}: {figures:?}"
        );
        assert!(number(&alerts["false_alerts_per_photo"]) <= 1.0, "{effort}: {alerts}");
    }
}
