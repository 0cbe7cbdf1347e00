//! People as the lost are found: any way up, half hidden, and close together.

use image::{RgbImage, imageops};
use serde_json::{Value, json};

use crate::efforts::{AS_ALERTS, EFFORTS};
use crate::needs::{program, shared};
use crate::program::{Folder, detections, edges, json_lines, number};
use crate::scene::{self, assert_found_once};

#[test]
fn real_people_who_lie_across_the_view_are_found_about_as_often_as_upright_ones() {
    let (Some(photos), folder) = (shared("data/rgb/dev-oblique"), Folder::new()) else { return };
    folder.link("upright", &photos);
    let turn = |frame: &Value| {
        let name = frame["frame"].as_str().unwrap();
        let picture = image::open(photos.join(name)).unwrap().into_rgb8();
        folder.write(&format!("turned/{name}"), scene::jpeg(&imageops::rotate90(&picture)));
        let turned = |person: &Value| {
            let (mut turned_person, [left, top, right, bottom]) = (person.clone(), edges(person));
            let height = f64::from(picture.height());
            turned_person["box"] = json!([height - bottom, left, height - top, right]);
            turned_person
        };
        let people: Vec<Value> = detections(frame).iter().map(turned).collect();
        format!("{}\n", json!({"frame": name, "detections": people}))
    };
    let truth = json_lines(&folder.read("upright/truth.jsonl"));
    folder.write("turned/truth.jsonl", truth.iter().map(turn).collect::<String>());
    let [upright, turned] = ["upright", "turned"].map(|set| {
        let rules = format!("--effort quick --min-area-ratio 0 {AS_ALERTS}");
        number(&folder.json(&format!("eval --truth {set} {rules}"))["recall"])
    });
    // Half of this margin is what merely shifting the photos can do.
    assert!(turned >= upright - 0.1, "{turned} beside {upright}");
}

fn assert_each_found_once(folder: &Folder, people: &[[f64; 2]]) {
    for effort in EFFORTS {
        folder.run(&format!("scan card --out {effort} --effort {effort}")).exits(0);
        folder.frames(effort).iter().for_each(|frame| assert_found_once(frame, people));
    }
}

#[test]
fn half_a_person_raises_an_alert() {
    let (folder, whole) = (Folder::new(), scene::picture());
    for half in 0..2 {
        let mut picture = whole.clone();
        for [left, top, right, bottom] in scene::boxes() {
            let (size, corner) = ([right - left, bottom - top], [left, top]);
            let along = usize::from(size[1] > size[0]);
            // Ground from nearby is laid over one end, and well past it.
            let [x, y] = [0, 1].map(|axis| match (axis == along, half) {
                (true, 0) => corner[axis] + size[axis] / 2.0 - 100.0,
                (true, _) => corner[axis] + size[axis] / 2.0,
                (false, _) => corner[axis] - 20.0,
            });
            let scrub = imageops::crop_imm(&whole, x as u32 + 130, y as u32, 100, 100).to_image();
            imageops::replace(&mut picture, &scrub, x as i64, y as i64);
        }
        folder.write(&format!("site/{half}.jpg"), scene::jpeg(&picture));
    }
    let truth = [0, 1].map(|half| scene::TRUTH.replace("synthetic-scene", &half.to_string()));
    folder.write("site/truth.jsonl", truth.concat());
    for effort in EFFORTS {
        let rules = format!("--effort {effort} --min-area-ratio 0 {AS_ALERTS}");
        let figures = folder.json(&format!("eval --truth site {rules}"));
        assert!(number(&figures["recall"]) >= 0.7 && number(&figures["fp"]) <= 2.0, "{figures}");
    }
}

#[test]
fn two_people_side_by_side_are_two_alerts() {
    let [left, _, right, _] = scene::boxes()[2];
    for gap_px in [20.0, 32.0, 44.0] {
        let (folder, step) = (Folder::new(), right - left + gap_px);
        let (half, mut pair) = (step / 2.0, RgbImage::new(400, 200));
        imageops::replace(&mut pair, &scene::close_up([200, 200], [200.0 - half, 100.0]), 0, 0);
        imageops::replace(&mut pair, &scene::close_up([200, 200], [half, 100.0]), 200, 0);
        folder.write("card/pair.jpg", scene::jpeg(&pair));
        assert_each_found_once(&folder, &[[200.0 - half, 100.0], [200.0 + half, 100.0]]);
    }
}

#[test]
fn ten_bit_video_in_a_flat_profile_finds_the_same_people() {
    let (Some(ffmpeg), folder) = (program("ffmpeg"), Folder::new()) else { return };
    folder.write("scene.jpg", scene::JPEG);
    std::fs::create_dir(folder.path("card")).unwrap();
    let flat = "eq=contrast=0.5:saturation=0.4:brightness=0.05,format=yuv420p10le";
    folder.tool(ffmpeg, &format!("-v error -i scene.jpg -vf {flat} -c:v libx265 card/flat.mp4"));
    assert_each_found_once(&folder, &scene::centres());
}
