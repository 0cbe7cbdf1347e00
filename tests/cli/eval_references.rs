//! `sarspot eval` agrees with the paper and with other people's scorers.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::needs::{peer, shared};
use crate::program::{Folder, counts, number};

#[test]
fn voc_and_sar_apd_give_what_the_papers_code_gives() {
    let Some(oracles) = shared("oracles") else { return };
    let folder = Folder::new();
    folder.link("oracles", &oracles);
    let expected: Value = serde_json::from_str(&folder.read("oracles/eval-expected.json")).unwrap();
    for scheme in ["voc", "sar-apd"] {
        let files = "--truth oracles/eval-truth.jsonl --detections oracles/eval-detections.jsonl";
        let figures = folder.json(&format!("eval {files} --scheme {scheme} --min-area-ratio 0"));
        assert_eq!(counts(&figures), counts(&expected[scheme]));
        assert_eq!(format!("{:.6}", number(&figures["ap"])), expected[scheme]["ap"].to_string());
    }
}

#[test]
fn cartuchos_sample_gives_its_published_map() {
    let Some(sample) = shared("oracles/cartucho") else { return };
    let folder = Folder::new();
    folder.link("in", &sample);
    let command = "eval --truth in/ground-truth --detections in/detection-results --scheme voc --inclusive-pixels";
    let figures = folder.json(command);
    assert_eq!(format!("{:.8}", number(&figures["ap"])), "0.31047719");
    let table = folder.run(command).exits(0).stdout;
    for (class, ap) in [("person ", "0.4286"), ("bed ", "0.8594"), ("All ", "0.3105")] {
        assert!(table.lines().any(|line| line.starts_with(class) && line.ends_with(ap)), "{table}");
    }
}

/// With crowds, tied scores, empty photos, an unlabelled class, and over 100 boxes in some photos.
fn random_coco(rng: &mut Rng) -> (Value, Value) {
    let (mut images, mut labels, mut results) = (Vec::new(), Vec::new(), Vec::new());
    // Whole pixels put some IoUs exactly on a threshold.
    let steps_per_px = [1.0, 100.0][rng.usize(..2)];
    let snap = |bbox: [f64; 4]| bbox.map(|length| (length * steps_per_px).round() / steps_per_px);
    for index in 0..rng.u32(2..12) {
        let image_id = 1 + index * 7 % 13;
        images.push(json!({"id": image_id, "file_name": format!("{index}.jpg"), "width": 200, "height": 200}));
        let repeats = if rng.u32(..8) == 0 { 60 } else { 3 };
        for _ in 0..rng.u32(u32::from(index == 0)..9) {
            let (class, is_crowd) = (rng.u32(1..=2), index > 0 && rng.u32(..8) == 0);
            let bbox = snap([
                80.0 * rng.f64(),
                80.0 * rng.f64(),
                8.0 + 40.0 * rng.f64(),
                8.0 + 40.0 * rng.f64(),
            ]);
            labels.push(json!({
                "id": labels.len() + 1, "image_id": image_id, "category_id": class,
                "bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": u8::from(is_crowd),
            }));
            for _ in 0..rng.u32(u32::from(index == 0)..=repeats) {
                let class = if rng.u32(..6) == 0 { rng.u32(1..=3) } else { class };
                let bbox = snap(bbox.map(|length| length + 7.0 * (rng.f64() - 0.5)));
                let score = f64::from(rng.u32(1..30)) / 30.0;
                results.push(json!({"image_id": image_id, "category_id": class, "bbox": bbox, "score": score}));
            }
        }
    }
    rng.shuffle(&mut results);
    let categories =
        [(1, "person"), (2, "dog"), (3, "tent")].map(|(id, name)| json!({"id": id, "name": name}));
    (
        json!({"info": {}, "images": images, "annotations": labels, "categories": categories}),
        json!(results),
    )
}

#[test]
fn coco_ap_equals_pycocotools_on_random_cases() {
    let Some(mut pycocotools) = peer("coco_ap.py") else { return };
    let (folder, mut ours) = (Folder::new(), Vec::new());
    for seed in 0..60 {
        let (truth, results) = random_coco(&mut Rng::with_seed(seed));
        let names = [format!("truth-{seed}.json"), format!("results-{seed}.json")];
        folder.write(&names[0], truth.to_string());
        folder.write(&names[1], results.to_string());
        ours.push(number(
            &folder.json(&format!(
                "eval --truth {} --detections {} --scheme coco",
                names[0], names[1]
            ))["ap"],
        ));
        pycocotools.args(names.map(|name| folder.path(&name)));
    }
    let theirs = String::from_utf8(pycocotools.output().unwrap().stdout).unwrap();
    assert_eq!(theirs.lines().count(), ours.len());
    for (seed, (ours, theirs)) in ours.iter().zip(theirs.lines()).enumerate() {
        assert!(
            (ours - theirs.parse::<f64>().unwrap()).abs() < 1e-6,
            "seed {seed}: {ours} and {theirs}"
        );
    }
}

/// Scores one list of boxes for each photo.
fn score(truth: &[Value], detections: &[Value], flags: &str) -> Value {
    let folder = Folder::new();
    for (name, photos) in [("truth.jsonl", truth), ("detections.jsonl", detections)] {
        let line = |(index, boxes)| {
            format!("{}\n", json!({"frame": format!("{index}.jpg"), "detections": boxes}))
        };
        folder.write(name, photos.iter().enumerate().map(line).collect::<String>());
    }
    folder.json(&format!("eval --truth truth.jsonl --detections detections.jsonl {flags}"))
}

fn square(left: u32, side: u32, score: f64) -> Value {
    json!({"label": "person", "box": [left, 0, left + side, side], "score": score})
}

#[test]
fn one_box_round_five_people_finds_them_all_under_sar_apd_and_none_under_voc() {
    let (people, one_box) = (
        [json!([0, 70, 140, 210, 280].map(|left| square(left, 60, 1.0)))],
        [json!([square(0, 340, 0.9)])],
    );
    assert_eq!(counts(&score(&people, &one_box, "--scheme sar-apd")), [5, 0, 0]);
    assert_eq!(counts(&score(&people, &one_box, "--scheme voc")), [0, 1, 5]);
}

#[test]
fn a_box_of_1200_px_is_the_largest_that_finds_a_person_of_60() {
    let over_a_person = |side| {
        counts(&score(
            &[json!([square(0, 60, 1.0)])],
            &[json!([square(0, side, 0.9)])],
            "--scheme sar-apd",
        ))
    };
    assert_eq!([1200, 1201].map(over_a_person), [[1, 0, 0], [0, 1, 1]]);
}

#[test]
fn a_false_alarm_in_a_photo_with_nobody_counts() {
    let boxes = [json!([square(0, 60, 0.6)]), json!([square(0, 60, 0.9)])];
    let figures = score(&[json!([square(0, 60, 1.0)]), json!([])], &boxes, "--false-alerts 0,0.5");
    assert_eq!(["precision", "recall", "ap"].map(|key| number(&figures[key])), [0.5, 1.0, 0.5]);
    assert_eq!([0, 1].map(|index| number(&figures["recall_at"][index]["recall"])), [0.0, 1.0]);
}

#[test]
fn a_threshold_applies_to_the_chosen_rank() {
    let (person, hidden) = (
        [json!([square(0, 60, 1.0)])],
        [json!([{"box": [0, 0, 60, 60], "score": 0.149, "peak": 0.95}])],
    );
    assert_eq!(counts(&score(&person, &hidden, "--threshold 0.5")), [0, 0, 1]);
    assert_eq!(counts(&score(&person, &hidden, "--threshold 0.5 --rank peak")), [1, 0, 0]);
}

#[test]
fn a_printed_threshold_gives_the_recall_printed_beside_it() {
    let folder = Folder::new();
    let frame = |score| json!({"frame": "a.jpg", "detections": [{"label": "person", "box": [0, 0, 60, 60], "score": score}]});
    folder.write("truth.jsonl", frame(1.0).to_string());
    folder.write("found.jsonl", frame(0.612_368).to_string());
    let command = "eval --truth truth.jsonl --detections found.jsonl";
    let printed = folder.run(command).exits(0).prints("recall 1.0000 (threshold ").stdout;
    let threshold = printed.split("(threshold ").nth(1).unwrap().split(')').next().unwrap();
    assert_eq!(folder.json(&format!("{command} --threshold {threshold}"))["recall"], 1.0);
}

#[test]
fn the_bootstrap_interval_of_recall_is_the_binomial_one() {
    // 100 photos of one person, 70 of them found: 0.7 ± 1.96 √(0.7 × 0.3 / 100).
    let found: Vec<Value> =
        (0..100).map(|photo| json!(vec![square(0, 60, 0.9); usize::from(photo < 70)])).collect();
    let interval =
        &score(&vec![json!([square(0, 60, 1.0)]); 100], &found, "")["interval_95"]["recall"];
    assert!(
        (number(&interval[0]) - 0.61).abs() < 0.015 && (number(&interval[1]) - 0.79).abs() < 0.015,
        "{interval}"
    );
}
