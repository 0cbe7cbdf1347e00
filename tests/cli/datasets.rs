//! What training reads: `sarspot labels`, and verdicts through `sarspot dataset`.

use std::path::Path;

use serde_json::{Value, json};

use crate::background::Background;
use crate::finding::crowd;
use crate::program::{Folder, counts, detections, edges, json_lines};
use crate::scene;

fn listed(folder: &Folder, arguments: &str) -> Vec<Value> {
    json_lines(&folder.run(&format!("labels {arguments}")).exits(0).stdout)
}

fn file_name(frame: &Value) -> &str {
    frame["frame"].as_str().unwrap().rsplit(['/', '\\']).next().unwrap()
}

#[test]
fn every_format_and_layout_lists_the_same_boxes_with_the_photos_paths() {
    let folder = Folder::new();
    let photo = scene::jpeg(&scene::close_up([200, 100], [50.0, 50.0]));
    for place in ["heridal", "yolo/images/train", "coco/images", "voc/JPEGImages"] {
        folder.write(&format!("{place}/A 1.JPG"), &photo);
        folder.write(&format!("{place}/other.jpg"), &photo);
    }
    let xml = "<annotation><size><width>9</width><height>9</height></size><object><name>Human</name>
        <bndbox><xmin>20</xmin><xmax>60</xmax><ymin>10</ymin><ymax>90</ymax></bndbox></object></annotation>";
    folder.write("heridal/labels/a 1.xml", xml);
    folder.write("voc/Annotations/A 1.xml", xml);
    folder.write("yolo/labels/train/A 1.txt", "0 0.2 0.5 0.2 0.8\r\n\r\n");
    let coco = json!({
        "images": [{ "id": 7, "file_name": "A 1.JPG" }],
        "categories": [{ "id": 3, "name": "Hiker" }],
        "annotations": [{ "image_id": 7, "category_id": 3, "bbox": [20, 10, 40, 80] }],
    });
    folder.write("coco/annotations/train.json", coco.to_string());
    let paths = [
        "heridal",
        "heridal/labels",
        "voc",
        "yolo",
        "yolo/labels/train",
        "yolo/images/train",
        "coco",
        "coco/annotations/train.json",
    ];
    for path in paths {
        let frames = listed(&folder, &format!("{path} --class hiker=person"));
        // Only YOLO says that a photo is empty by leaving its file out.
        assert_eq!(frames.len(), if path.starts_with("yolo") { 2 } else { 1 }, "{path}");
        let (frame, [person]) = (&frames[0], detections(&frames[0])) else { panic!("{path}") };
        assert!(Path::new(frame["frame"].as_str().unwrap()).is_file());
        assert_eq!((file_name(frame), &frame["width"]), ("A 1.JPG", &200.into()));
        assert_eq!(person["label"], "person");
        assert_eq!(edges(person).map(f64::round), [20.0, 10.0, 60.0, 90.0], "{path}");
    }
    folder.run("labels heridal").exits(0).logs("photos without labels: 1");
    folder
        .run("labels heridal/labels --photos voc/Annotations")
        .exits(1)
        .logs("cannot find the photos");
}

#[test]
fn verdicts_become_a_labelled_folder_and_unjudged_neighbours_are_not_learnt_from() {
    let folder = Folder::new();
    folder.write("row.jpg", crowd(3, 1).0);
    folder.run("scan row.jpg --out mission").exits(0).prints("3 alerts");
    folder.run("dataset mission --out none").exits(1).logs("judge some");
    assert!(!folder.path("none").exists());

    let mut found = detections(&folder.frames("mission")[0]).to_vec();
    found.retain(|detection| detection["alert"] == true);
    found.sort_by(|a, b| edges(a)[0].total_cmp(&edges(b)[0]));
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    for (place, change) in [
        (0, json!({ "verdict": "confirmed" })),
        (0, json!({ "verdict": "dismissed", "reason": "not-a-person" })),
        (1, json!({ "verdict": "confirmed" })),
    ] {
        review.page().judge(found[place]["alert_id"].as_u64().unwrap(), change);
    }
    folder.run("dataset mission --out set").exits(0).prints("1 confirmed and 1 dismissed");
    let [confirmed, dismissed] = &listed(&folder, "set")[..] else { panic!() };
    assert!(
        file_name(confirmed).starts_with("confirmed")
            && file_name(dismissed).starts_with("dismissed")
    );
    let flags = |frame: &Value| {
        let mut all: Vec<bool> =
            detections(frame).iter().map(|detection| detection["difficult"] == true).collect();
        all.sort();
        all
    };
    assert_eq!((flags(confirmed), flags(dismissed)), (vec![false, true], vec![false]));
    let person =
        detections(confirmed).iter().find(|detection| detection["difficult"] == false).unwrap();
    assert!((edges(person)[0] - 96.0).abs() <= 1.0, "{person}");
    assert!((edges(person)[1] - edges(&found[1])[1]).abs() <= 1.0, "{person}");
    folder.run("dataset mission --out set").exits(1).logs("is not empty");
}

#[test]
fn a_dismissal_is_taught_as_ground_only_if_it_says_that_nobody_is_there() {
    let folder = Folder::new();
    folder.scan_scene("mission --effort quick").exits(0).prints("5 alerts");
    let review = Background::start(&folder, "review mission --listen 127.0.0.1:0");
    review.page().judge(1, json!({ "verdict": "confirmed" }));
    review.page().judge(2, json!({ "verdict": "dismissed" }));
    folder.run("dataset mission --out first").exits(0).prints("1 confirmed and 0 dismissed");
    for (id, reason) in [(3, "one-of-ours"), (4, "animal"), (5, "not-a-person")] {
        review.page().judge(id, json!({ "verdict": "dismissed", "reason": reason }));
    }
    folder
        .run("dataset mission --out second")
        .exits(0)
        .prints("1 confirmed and 1 dismissed")
        .prints("3 alerts");
    assert_eq!(listed(&folder, "second").len(), 2);
    folder.run("export mission --format geojson --only all").prints("dismissed as one of ours");
}

#[test]
fn a_photo_that_nobody_labelled_is_not_scored_as_empty() {
    let folder = Folder::new();
    folder.write("set/truth.jsonl", scene::TRUTH);
    for name in ["synthetic-scene.jpg", "unlabelled.jpg"] {
        folder.write(&format!("set/{name}"), scene::JPEG);
    }
    let scores =
        |more: &str| {
            counts(&folder.json(&format!(
                "eval --truth set --effort quick --rank peak --threshold 0.8 {more}"
            )))
        };
    assert_eq!(scores(""), [5, 0, 0]);
    assert_eq!(scores("--unlabelled-as-empty"), [5, 5, 0]);
}
