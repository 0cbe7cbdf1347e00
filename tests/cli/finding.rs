//! The shipped model finds people, wherever in the picture they are.

use image::{ImageFormat, RgbImage, imageops};

use crate::efforts::AS_ALERTS;
use crate::needs::shared;
use crate::program::{Folder, number};
use crate::scene::{self, assert_found_once};

#[test]
fn the_scenes_people_are_found_each_with_a_crop() {
    let folder = Folder::new();
    folder.scan_scene("mission").exits(0).prints("PERSON #5").prints("5 alerts");
    assert_found_once(&folder.frames("mission")[0], &scene::centres());
    for id in 1..=5 {
        let crop = image::open(folder.path(&format!("mission/crops/000{id}.jpg")));
        assert!((200..320).contains(&crop.unwrap().width()));
    }
}

#[test]
fn a_person_on_a_tile_seam_is_found_once() {
    // With two threads, two tiles meet in the middle of a strip.
    let (folder, mut places) = (Folder::new(), Vec::new());
    for along in (640..=768).step_by(9).map(f64::from) {
        let strip = scene::close_up([1408, 200], [along, 100.0]);
        let upright = RgbImage::from_fn(200, 1408, |x, y| strip[(y, x)]);
        folder.write(&format!("card/{along}-across.jpg"), scene::jpeg(&strip));
        folder.write(&format!("card/{along}-down.jpg"), scene::jpeg(&upright));
        places.extend([[along, 100.0], [100.0, along]]);
    }
    folder.run("scan card --out mission --threads 2").exits(0);
    let frames = folder.frames("mission");
    assert_eq!(frames.len(), places.len());
    frames.iter().zip(places).for_each(|(frame, place)| assert_found_once(frame, &[place]));
}

#[test]
fn a_person_at_any_edge_or_corner_is_found_once() {
    let (folder, [left, top, right, bottom]) = (Folder::new(), scene::boxes()[2]);
    let [xs, ys] = [(right - left, 301.0), (bottom - top, 253.0)].map(|(person_px, picture_px)| {
        let slightly_cut = 0.45 * person_px;
        [slightly_cut, picture_px / 2.0, picture_px - slightly_cut]
    });
    let places: Vec<[f64; 2]> = ys.into_iter().flat_map(|y| xs.map(|x| [x, y])).collect();
    for (index, &place) in places.iter().enumerate() {
        folder.write(
            &format!("card/{index}.png"),
            scene::encode(&scene::close_up([301, 253], place), ImageFormat::Png),
        );
    }
    folder.run("scan card --out mission").exits(0);
    let frames = folder.frames("mission");
    assert_eq!(frames.len(), places.len());
    frames.iter().zip(places).for_each(|(frame, place)| assert_found_once(frame, &[place]));
}

/// A picture of `columns` by `rows` people, 128 px apart, and where they are.
pub fn crowd(columns: u32, rows: u32) -> (Vec<u8>, Vec<[f64; 2]>) {
    let mut picture = RgbImage::new(128 * columns, 128 * rows);
    imageops::tile(&mut picture, &scene::close_up([128, 128], [64.0, 64.0]));
    let place =
        |index: u32| [index % columns, index / columns].map(|step| f64::from(128 * step + 64));
    (scene::jpeg(&picture), (0..columns * rows).map(place).collect())
}

#[test]
fn a_crowd_is_not_cut_off() {
    let (folder, (photo, people)) = (Folder::new(), crowd(20, 15));
    folder.write("crowd.jpg", photo);
    folder.run("scan crowd.jpg --out mission").exits(0);
    assert_found_once(&folder.frames("mission")[0], &people);
}

#[test]
fn results_do_not_depend_on_the_thread_count() {
    let folder = Folder::new();
    folder.write("card/a.jpg", scene::JPEG);
    folder.write("card/b.jpg", crowd(10, 3).0);
    folder.write("card/c.jpg", scene::jpeg(&imageops::rotate90(&scene::picture())));
    let results = [1, 2, 7].map(|threads| {
        folder.run(&format!("scan card --out {threads} --threads {threads}")).exits(0);
        folder.read(&format!("{threads}/detections.jsonl"))
    });
    assert_eq!(results[0].matches("alert_id").count(), 40);
    assert!(results.iter().all(|result| *result == results[0]));
}

#[test]
fn real_people_are_found_and_eval_runs_the_same_search_as_scan() {
    let Some(photos) = shared("data/rgb/dev") else { return };
    let folder = Folder::new();
    folder.link("dev", &photos);
    folder.run("scan dev --out mission").exits(0);
    let rules = "eval --truth dev --scheme sar-apd --min-area-ratio 0";
    let (scanned, direct) =
        (folder.json(&format!("{rules} --detections mission")), folder.json(rules));
    // A team needs five people in six, at one false alert a photo. Merely shifting these photos
    // moves their AP by 0.04, so a closer bound would fail a model that is just as good.
    assert!(number(&scanned["ap"]) >= 0.85, "{scanned}");
    let alerts = folder.json(&format!("{rules} --detections mission {AS_ALERTS}"));
    assert!(number(&alerts["recall"]) >= 5.0 / 6.0 && number(&alerts["fp"]) <= 8.0, "{alerts}");
    assert_eq!(scanned["classes"], direct["classes"]);
}

/// Cyclists and a sunbather, model-labelled: each photo's place in the flight, and a pixel.
const LAKESIDE_PEOPLE: [(usize, [f64; 2]); 14] = [
    (0, [3176.0, 822.0]),
    (0, [3157.0, 863.0]),
    (1, [3152.0, 70.0]),
    (1, [3137.0, 115.0]),
    (3, [2746.0, 1789.0]),
    (4, [1883.0, 293.0]),
    (4, [1875.0, 383.0]),
    (4, [1860.0, 412.0]),
    (5, [1811.0, 1108.0]),
    (5, [1831.0, 1195.0]),
    (5, [1784.0, 1236.0]),
    (6, [1723.0, 1918.0]),
    (6, [1748.0, 2007.0]),
    (6, [1703.0, 2055.0]),
];

#[test]
fn the_real_flight_raises_its_people_and_few_false_alerts() {
    let Some(photos) = shared("data/flight") else { return };
    let folder = Folder::new();
    folder.link("flight", &photos);
    // Everyone is in several photos, so half of the views raise nearly all. A team can look
    // through about one false alert a photo, and a count so small varies by three.
    let cases = [("--threshold 0.15", 12, 27), ("", 12, 12), ("--effort quick", 7, 12)];
    for (out, (flags, least_found, most_false)) in cases.into_iter().enumerate() {
        folder.run(&format!("scan flight --out {out} {flags}")).exits(0);
        let frames = folder.frames(&out.to_string());
        assert_eq!(frames.len(), 9);
        assert!(frames.iter().all(|frame| (number(&frame["camera"]["lat"]) - 46.842).abs() < 0.01));
        let mut alerts: Vec<Vec<[f64; 4]>> = frames.iter().map(scene::alerts).collect();
        let holds = |[left, top, right, bottom]: &[f64; 4], [x, y]: [f64; 2]| {
            (*left..*right).contains(&x) && (*top..*bottom).contains(&y)
        };
        let is_found =
            |&(photo, at): &(usize, _)| alerts[photo].iter().any(|alert| holds(alert, at));
        let found = LAKESIDE_PEOPLE.into_iter().filter(is_found).count();
        for (photo, at) in LAKESIDE_PEOPLE {
            alerts[photo].retain(|alert| !holds(alert, at));
        }
        assert!(
            found >= least_found && alerts.concat().len() <= most_false,
            "{flags}: {found}, {alerts:?}"
        );
    }
}
