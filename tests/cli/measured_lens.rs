//! A real flight's lens, measured from its photos' motion. The library's tests fly the simulated ones.

use crate::background::Background;
use crate::needs::{program, shared};
use crate::program::Folder;

/// The photos' own tags give 20 mm on a 4:3 sensor.
const TAGGED_DEG: f64 = 81.7;

fn fly(folder: &Folder, out_and_more: &str) -> String {
    let flight = Background::start(
        folder,
        &format!("fly --source card --fps 1 --link serial:none:57600 --out {out_and_more}"),
    );
    flight.says("INPUT ENDED");
    std::thread::sleep(std::time::Duration::from_secs(1));
    flight.stop()
}

#[test]
fn a_real_flight_without_its_lens_tags_measures_the_angle_and_only_then_counts_ground() {
    let Some((photos, exiftool)) = shared("data/flight").zip(program("exiftool")) else { return };
    let folder = Folder::new();
    folder.link("photos", &photos);
    let tags = "-FocalLength= -FocalLengthIn35mmFormat= -Model= -XMP:Model= -MakerNotes:All= -ext jpg -o card/ photos/";
    folder.tool(exiftool, tags);
    let told = fly(&folder, "measured");
    let angle = told
        .split("the lens measures ")
        .nth(1)
        .and_then(|rest| rest.split(' ').next()?.parse().ok());
    let angle_deg: f64 = angle.unwrap_or_else(|| panic!("{told}"));
    println!("{angle_deg} degrees");
    assert!((angle_deg / TAGGED_DEG - 1.0).abs() < 0.05, "{told}");
    let counted: Vec<bool> =
        folder.frames("measured").iter().map(|frame| !frame["pod"].is_null()).collect();
    assert!(counted.is_sorted() && !counted[0] && counted[8], "{counted:?}");
    assert!(folder.searched_ha("measured") > 0.1);
}
