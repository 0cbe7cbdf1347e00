//! `--colour`

use std::path::{Path, PathBuf};

use image::{Rgb, RgbImage};

use crate::flight::{HEIGHT_M, HOME, Record, World, degrees, distance_m};
use crate::needs::shared;
use crate::program::{Folder, detections, edges};
use crate::scene;

pub const RED: Rgb<u8> = Rgb([200, 30, 35]);

pub fn paint(picture: &mut RgbImage, [left, top]: [u32; 2], side_px: u32, colour: Rgb<u8>) {
    image::imageops::replace(
        picture,
        &RgbImage::from_pixel(side_px, side_px, colour),
        left.into(),
        top.into(),
    );
}

fn photos_in(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| {
        path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("jpg"))
    });
    paths.sort();
    paths
}

#[test]
fn a_scrap_of_red_is_found_on_every_terrain_photo_in_sun_and_in_half_the_light() {
    let Some(terrain) = shared("data/rgb/terrain") else { return };
    let (folder, mut random, mut patches) =
        (Folder::new(), fastrand::Rng::with_seed(12), Vec::new());
    for path in photos_in(&terrain) {
        let mut picture = image::open(path).unwrap().into_rgb8();
        let corner = [picture.width(), picture.height()].map(|side| random.u32(..side - 12));
        paint(&mut picture, corner, 12, RED);
        // Halving the levels leaves well under half the light.
        for _ in 0..2 {
            let jpeg = scene::jpeg_with(&picture, |encoder| {
                encoder.set_subsamp(turbojpeg::Subsamp::Sub2x2).unwrap()
            });
            folder.write(&format!("card/{:02}.jpg", patches.len()), jpeg);
            patches.push(corner.map(|at| f64::from(at + 6)));
            picture.iter_mut().for_each(|level| *level /= 2);
        }
    }
    assert_eq!(patches.len(), 52);
    folder.run("scan card --out mission --effort quick --colour Red").exits(0);
    let mut false_finds = Vec::new();
    for (frame, [x, y]) in folder.frames("mission").iter().zip(&patches) {
        let finds = detections(frame)
            .iter()
            .filter(|detection| detection["label"] == "colour" && detection["alert"] == true)
            .map(edges);
        let (right, wrong): (Vec<_>, Vec<_>) = finds
            .partition(|find| (find[0]..find[2]).contains(x) && (find[1]..find[3]).contains(y));
        assert_eq!(right.len(), 1, "{x}, {y} in {frame}");
        false_finds.push(wrong.len());
    }
    println!("false finds: {false_finds:?}");
    assert!(false_finds.iter().sum::<usize>() <= patches.len(), "{false_finds:?}");
}

#[test]
fn any_colour_that_is_rare_on_the_ground_is_found_without_its_name() {
    let Some(terrain) = shared("data/rgb/terrain") else { return };
    let colours =
        [RED.0, [240, 120, 20], [240, 220, 30], [30, 180, 190], [30, 70, 200], [150, 40, 190]];
    let (folder, mut random, mut middles) =
        (Folder::new(), fastrand::Rng::with_seed(5), Vec::new());
    let mut photos = photos_in(&terrain);
    // These have turquoise boxes and words drawn into them, which are as rare a colour as any jacket.
    photos.retain(|path| !path.to_string_lossy().contains("heridal-bra"));
    for (path, colour) in photos.into_iter().zip(colours.into_iter().cycle()) {
        let mut picture = image::open(path).unwrap().into_rgb8();
        let corner = [picture.width(), picture.height()].map(|side| random.u32(..side - 16));
        paint(&mut picture, corner, 16, Rgb(colour));
        folder.write(&format!("card/{:02}.jpg", middles.len()), scene::jpeg(&picture));
        middles.push(corner.map(|at| f64::from(at + 8)));
    }
    folder.run("scan card --out mission --effort quick --colour any").exits(0);
    let (mut found, mut all) = (0, 0);
    for (frame, [x, y]) in folder.frames("mission").iter().zip(&middles) {
        for find in
            detections(frame).iter().filter(|detection| detection["label"] == "colour").map(edges)
        {
            found += usize::from((find[0]..find[2]).contains(x) && (find[1]..find[3]).contains(y));
            all += 1;
        }
    }
    let figures = format!("{found} of {} found, with {} false", middles.len(), all - found);
    println!("{figures}");
    assert!(10 * found >= 9 * middles.len() && all - found <= middles.len(), "{figures}");
}

#[test]
fn a_common_colour_raises_nothing_and_a_frame_has_at_most_three_finds() {
    let (folder, field) = (Folder::new(), World::with(&[]).picture([0.0; 2], 0.0, HEIGHT_M));
    for (name, apart_px) in [("poppies", 30), ("scraps", 300)] {
        let mut picture = field.clone();
        let corners = (10..1190)
            .step_by(apart_px)
            .flat_map(|x| (10..890).step_by(apart_px).map(move |y| [x, y]));
        corners.for_each(|corner| paint(&mut picture, corner, 12, RED));
        folder.write(&format!("card/{name}.jpg"), scene::jpeg(&picture));
    }
    folder.run("scan card --out mission --effort quick --colour blue --color #C82020").exits(0);
    let finds =
        |frame| detections(frame).iter().filter(|detection| detection["label"] == "colour").count();
    assert_eq!(folder.frames("mission").iter().map(finds).collect::<Vec<_>>(), [0, 3]);
    folder.run("scan card --out other --colour grey").exits(2).logs("give a vivid colour");
    folder.run("scan card --out other --colour jacket").exits(2).logs("#RRGGBB");
    folder.run("scan card --out other --colour red --model thermal").exits(1).logs("no effect");
}

#[test]
fn a_person_who_wears_the_colour_ranks_higher_and_stays_one_alert() {
    let (folder, people) = (Folder::new(), [[0.0, -9.0], [0.0, 0.0], [0.0, 9.0]]);
    let mut picture = World::with(&people).picture([0.0; 2], 0.0, HEIGHT_M);
    paint(&mut picture, [595, 445], 10, Rgb([150, 30, 200]));
    folder
        .write("a.jpg", Record::dji(HOME, HEIGHT_M, [0.0, -90.0, 0.0]).on(&scene::jpeg(&picture)));
    let rank = |out_and_more: &str| {
        folder.run(&format!("scan a.jpg --out {out_and_more}")).exits(0);
        let alerts = folder.alerts(&out_and_more[..1]);
        assert!(
            alerts.len() == 3 && alerts.iter().all(|alert| alert["label"] == "person"),
            "{alerts:#?}"
        );
        alerts.iter().position(|alert| distance_m(alert, degrees(people[1])) < 2.0).unwrap()
    };
    assert!(rank("a") > 0);
    assert_eq!(rank("b --colour purple"), 0);
    assert_eq!(rank("c --colour any"), rank("d"));
}
