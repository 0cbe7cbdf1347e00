//! An alert from a radiometric photo says how warm it is.

use crate::needs::{program, shared};
use crate::night::{flir_file, holding};
use crate::program::Folder;
use crate::scene;

/// The ground has the first count, and a small spot the second.
fn counts(usual: u16, spot: u16) -> Vec<u8> {
    let count = |at: u32| match (at % 640).abs_diff(400) + (at / 640).abs_diff(200) {
        0..6 => spot,
        _ => usual + (at * 7 % 5) as u16,
    };
    (0..640 * 512).flat_map(|at| count(at).to_le_bytes()).collect()
}

fn assert_says(folder: &Folder, name: &str, jpeg: &[u8], degrees: Option<i32>) {
    folder.write(&format!("{name}.jpg"), jpeg);
    folder.run(&format!("scan {name}.jpg --out {name}")).exits(0).prints("1 alert");
    let page = folder.run(&format!("export {name} --format html")).exits(0).stdout;
    let said = page.split_once("warmest point is about ").map(|(_, rest)| rest.split(" °C").next());
    assert_eq!(said.flatten(), degrees.map(|degrees_c| degrees_c.to_string()).as_deref(), "{name}");
}

#[test]
fn djis_counts_are_read_as_kelvins_or_by_the_files_own_table() {
    let (Some(files), folder) = (shared("data/dji-thermal"), Folder::new()) else { return };
    let kelvins = counts(278 * 64, 300 * 64);
    assert_says(&folder, "kelvins", &holding(1, 0xe3, &kelvins), Some(27));
    assert_says(&folder, "doubled", &holding(2, 0xe3, &kelvins), Some(27));
    let sideways = (exif::Tag::Orientation, exif::Value::Short(vec![6]));
    let turned = scene::with_exif(&holding(1, 0xe3, &kelvins), &[sideways]);
    assert_says(&folder, "turned", &turned, Some(27));

    // The real table gives 38.2 degrees for the real photo's highest count.
    let real =
        img_parts::jpeg::Jpeg::from_bytes(std::fs::read(files.join("M30T.jpg")).unwrap().into());
    let table = real.unwrap().segment_by_marker(0xe5).unwrap().contents().clone();
    let bare = holding(1, 0xe3, &counts(3800, 4319));
    assert_says(&folder, "table", &scene::with_segment(&bare, 0xe5, &table), Some(38));
    assert_says(&folder, "no-table", &bare, None);
}

#[test]
fn flirs_counts_follow_plancks_law_with_the_constants_that_exiftool_reads() {
    let (Some(exiftool), folder) = (program("exiftool"), Folder::new()) else { return };
    let [r1, b, f, offset, r2] = [17554.0, 1435.0, 1.0, -2730.0, 0.0125];
    let count = |celsius: f32| (r1 / (r2 * ((b / (celsius + 273.15)).exp() - f)) - offset) as u16;
    let mut camera = vec![0; 0x470];
    camera[0] = 2;
    for (at, value) in [(0x58, r1), (0x5c, b), (0x60, f), (0x30c, r2)] {
        camera[at..][..4].copy_from_slice(&f32::to_le_bytes(value));
    }
    camera[0x308..][..4].copy_from_slice(&(offset as i32).to_le_bytes());
    let file = flir_file(&counts(count(-8.0), count(19.0)), &camera);
    assert_says(&folder, "flir", &holding(1, 0xe1, &file), Some(19));
    let read = folder.tool(exiftool, "-s3 -PlanckR1 -PlanckB -PlanckF -PlanckO -PlanckR2 flir.jpg");
    assert_eq!(read, "17554\n1435\n1\n-2730\n0.0125\n");
}
