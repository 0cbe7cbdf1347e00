//! Wild ground at night, and warm spots that do not look like a person.

use image::{GrayImage, Luma, imageops};
use serde_json::Value;

use crate::flight::{HOME, Record};
use crate::needs::{program, shared};
use crate::night::with_person;
use crate::program::{Folder, detections, edges, json_lines, number};
use crate::scene;

fn overlap(one: &Value, other: &Value) -> bool {
    let [a, b] = [one, other].map(edges);
    a[0] < b[2] && b[0] < a[2] && a[1] < b[3] && b[1] < a[3]
}

/// Gives the share of people who raised an alert, and the false alerts a frame.
fn search(set: &str, step: usize, is_black_hot: bool) -> Option<(f64, f64)> {
    let (frames, folder) = (shared(&format!("data/thermal/{set}"))?, Folder::new());
    let truth = json_lines(&std::fs::read_to_string(frames.join("truth.jsonl")).unwrap());
    let truth: Vec<Value> = truth.into_iter().step_by(step).collect();
    for (index, frame) in truth.iter().enumerate() {
        let mut picture = image::open(frames.join(frame["frame"].as_str().unwrap())).unwrap();
        is_black_hot.then(|| picture.invert());
        folder.write(
            &format!("card/{index:03}_T.png"),
            scene::encode(&picture.into_rgb8(), image::ImageFormat::Png),
        );
    }
    folder.run("scan card --out mission --effort quick").exits(0);
    let (mut found, mut people, mut wrong) = (0, 0, 0);
    for (truth, frame) in truth.iter().zip(folder.frames("mission")) {
        let alerts = || detections(&frame).iter().filter(|detection| detection["alert"] == true);
        for person in detections(truth).iter().filter(|thing| thing["difficult"] != true) {
            (found, people) =
                (found + u32::from(alerts().any(|alert| overlap(alert, person))), people + 1);
        }
        let is_false =
            |alert: &&Value| !detections(truth).iter().any(|other| overlap(alert, other));
        wrong += alerts().filter(is_false).count();
    }
    Some((f64::from(found) / f64::from(people.max(1)), wrong as f64 / truth.len() as f64))
}

#[test]
fn people_who_lie_under_trees_raise_alerts_white_hot_or_black_hot() {
    for is_black_hot in [false, true] {
        let Some((found, wrong)) = search("dev-canopy", 2, is_black_hot) else { return };
        assert!(found >= 0.95 && wrong <= 0.5, "{found} with {wrong}, {is_black_hot}");
    }
}

#[test]
fn a_faint_walker_among_warm_bushes_is_mostly_found() {
    let Some((found, wrong)) = search("dev-faint", 1, false) else { return };
    assert!(found >= 0.6 && wrong <= 1.0, "{found} with {wrong}");
}

#[test]
fn a_cameras_logo_readings_and_cross_hairs_do_not_flood_the_list() {
    let (Some(frames), Some(ffmpeg)) = (shared("data/thermal/dev-empty"), program("ffmpeg")) else {
        return;
    };
    let folder = Folder::new();
    folder.link("plain", &frames);
    std::fs::create_dir(folder.path("card")).unwrap();
    let words = [("FLIR", 26, 10, 474), ("MAX_1%{n}.4C", 14, 520, 10), ("REC_1x_71m", 16, 10, 10)];
    let text = words.map(|(text, size, x, y)| {
        format!("drawtext=text='{text}':fontcolor=white:fontsize={size}:x={x}:y={y}")
    });
    let hairs = "drawbox=310:255:20:2:white:fill,drawbox=319:246:2:20:white:fill";
    let drawn = format!("-vf {},{hairs} -q:v 3 card/%02d_T.jpg", text.join(","));
    folder.tool(ffmpeg, &format!("-v error -pattern_type glob -i plain/*.jpg {drawn}"));
    folder.run("scan card --out mission").exits(0);
    let alerts: Vec<_> = folder.frames("mission").iter().map(scene::alerts).collect();
    // Empty ground alone may raise this many.
    assert!(alerts.len() == 20 && alerts.concat().len() <= 4, "{alerts:?}");
}

/// The model trained on these frames, so this shows only that it learnt the difference.
#[test]
fn animals_rank_below_people() {
    let (Some(frames), folder) = (shared("data/thermal/wild"), Folder::new()) else { return };
    folder.link("wild", &frames);
    folder.run("scan wild --out mission --model thermal").exits(0);
    let (truth, found) = (json_lines(&folder.read("wild/truth.jsonl")), folder.frames("mission"));
    let [animals, people] = ["animal", "person"].map(|label| {
        let mut scores = Vec::new();
        for frame in &truth {
            let boxes = detections(found.iter().find(|at| at["frame"] == frame["frame"]).unwrap());
            for body in detections(frame).iter().filter(|body| body["label"] == label) {
                let touching = boxes.iter().filter(|found| overlap(found, body));
                scores.push(touching.map(|found| number(&found["peak"])).fold(0.0, f64::max));
            }
        }
        scores.sort_by(f64::total_cmp);
        scores
    });
    assert!(animals[animals.len() * 9 / 10] < people[people.len() / 10], "{animals:?} {people:?}");
}

#[test]
fn neither_empty_fields_nor_a_town_flood_the_list() {
    for (set, step, most) in [("dev-empty", 1, 0.2), ("test", 6, 1.0)] {
        let Some((_, wrong)) = search(set, step, false) else { return };
        assert!(wrong <= most, "{set}: {wrong}");
    }
}

/// Cold ground, with a warm disc at `middle`, as a covered person might make.
fn field(middle: Option<[f64; 2]>) -> GrayImage {
    let mut rng = fastrand::Rng::with_seed(2);
    GrayImage::from_fn(640, 512, |x, y| {
        let from = |[left, top]: [f64; 2]| (f64::from(x) - left).hypot(f64::from(y) - top);
        let warmth = middle.map_or(0.0, |at| ((13.5 - from(at)) / 3.0).clamp(0.0, 1.0));
        Luma([(60.0 + f64::from(x) / 30.0 + 90.0 * warmth) as u8 + rng.u8(..4)])
    })
}

#[test]
fn a_warm_spot_is_a_heat_alert_and_a_stuck_pixel_or_a_path_is_none() {
    let (folder, mut bare) = (Folder::new(), field(None));
    bare[(100, 100)] = Luma([255]);
    imageops::replace(&mut bare, &GrayImage::from_pixel(640, 5, Luma([140])), 0, 300);
    bare.save(folder.path("bare_T.png")).unwrap();
    field(Some([400.0, 200.0])).save(folder.path("warm_T.png")).unwrap();
    folder.run("scan bare_T.png --out bare --effort quick").exits(0).prints("0 alerts");
    folder
        .run("scan warm_T.png --out warm --effort quick")
        .exits(0)
        .prints("HEAT #1")
        .prints("1 alert");
    scene::assert_found_once(&folder.frames("warm")[0], &[[400.0, 200.0]]);
}

#[test]
fn heat_ranks_below_people_and_becomes_a_person_once_it_shows_one() {
    let (Some(frames), folder) = (shared("data/thermal/test"), Folder::new()) else { return };
    let (street, spot) = with_person(&frames, &folder);
    let on_card = |name: &str, picture: GrayImage, place: [f64; 2]| {
        let jpeg = scene::jpeg(&image::DynamicImage::from(picture).into_rgb8());
        folder.write(
            &format!("card/{name}_T.JPG"),
            Record::dji(place, 50.0, [0.0, -90.0, 0.0]).on(&jpeg),
        );
    };
    (0..8).for_each(|index| on_card(&format!("1{index}"), field(Some(spot)), [46.56, 7.98]));
    on_card("2", field(Some(spot)), HOME);
    on_card("3", street, HOME);
    folder
        .run("scan card --out mission --effort quick")
        .exits(0)
        .prints("HEAT #1")
        .prints("HEAT #2");
    let alerts = folder.alerts("mission");
    let with_id = |id: u32| alerts.iter().find(|alert| alert["id"] == id).unwrap();
    assert!(with_id(2)["title"] == "PERSON #2" && with_id(1)["sightings"] == 8, "{alerts:#?}");
    assert!(alerts.is_sorted_by_key(|alert| alert["label"] == "heat"), "{alerts:#?}");
}
