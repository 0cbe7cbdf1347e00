//! The Rust interface. What is written here must keep compiling.

use sarspot::{Error, Person, Spotted, Spotter};

use crate::program::{Folder, detections, edges, number};
use crate::scene;

#[test]
fn a_spotter_finds_what_a_scan_does_from_several_threads_at_once() {
    let folder = Folder::new();
    folder.scan_scene("mission").exits(0);
    let frames = folder.frames("mission");
    let alerts = detections(&frames[0]).iter().filter(|found| found["alert"] == true);
    let expected: Vec<_> = alerts.map(|found| (edges(found), number(&found["peak"]))).collect();

    let (spotter, picture) = (Spotter::new("rgb").unwrap(), scene::picture());
    std::thread::scope(|scope| {
        let raw = scope.spawn(|| spotter.search_rgb(picture.width(), picture.height(), &picture));
        let Spotted { people, damage, .. } =
            spotter.search_photo(folder.path("scene.jpg")).unwrap();
        let boxes = people.iter().map(|&Person { box_px, confidence, .. }| (box_px, confidence));
        assert_eq!((boxes.collect::<Vec<_>>(), damage), (expected, None));
        assert_eq!(raw.join().unwrap().unwrap().people.len(), 5);
    });
}

#[test]
fn a_quick_spotter_finds_what_a_quick_scan_does() {
    let folder = Folder::new();
    folder.scan_scene("mission --effort quick").exits(0);
    let spotted = Spotter::quick("rgb").unwrap().search_photo(folder.path("scene.jpg")).unwrap();
    let boxes: Vec<_> = spotted.people.iter().map(|person| person.box_px).collect();
    assert_eq!(boxes, scene::alerts(&folder.frames("mission")[0]));
}

#[test]
fn bad_input_is_an_error_that_names_it_and_a_cut_photo_says_so() {
    let text = |error: Option<Error>| {
        Box::<dyn std::error::Error + Send + Sync>::from(error.unwrap()).to_string()
    };
    assert!(text(Spotter::new("infrared").err()).contains("no model infrared"));
    let (folder, spotter) = (Folder::new(), Spotter::new("rgb").unwrap());
    assert!(text(spotter.search_photo("missing.jpg").err()).contains("missing.jpg"));
    assert!(text(spotter.search_rgb(2, 2, &[0; 11]).err()).contains("11 bytes"));
    assert!(text(spotter.search_rgb(0, 9, &[]).err()).contains("at least one"));
    assert!(text(spotter.search_rgb(u32::MAX, u32::MAX, &[]).err()).contains("limit"));
    assert!(spotter.search_rgb(1, 1, &[0; 3]).unwrap().people.is_empty());
    folder.write("cut.jpg", &scene::JPEG[..scene::JPEG.len() / 2]);
    assert!(spotter.search_photo(folder.path("cut.jpg")).unwrap().damage.is_some());
}
