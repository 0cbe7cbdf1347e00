//! The thermal model, and 16-bit grey from files and cameras.

use std::io::Write;

use image::{GrayImage, ImageBuffer, Luma};

use crate::background::{Background, wait_until};
use crate::needs::{program, shared};
use crate::program::{Folder, detections, edges, json_lines, number};

/// As a radiometric camera gives it: 2 counts a level, far from zero.
fn as_counts(picture: &GrayImage) -> ImageBuffer<Luma<u16>, Vec<u16>> {
    let count = |x, y| Luma([29_000 + 2 * u16::from(picture[(x, y)][0])]);
    ImageBuffer::from_fn(picture.width(), picture.height(), count)
}

fn boxes(frame: &serde_json::Value) -> Vec<[f64; 4]> {
    detections(frame).iter().filter(|detection| detection["label"] == "person").map(edges).collect()
}

#[test]
fn real_people_are_found_white_hot_or_black_hot_in_8_bits_or_16() {
    let Some(frames) = shared("data/thermal/test") else { return };
    let folder = Folder::new();
    folder.link("white-hot", &frames);
    let truth = folder.read("white-hot/truth.jsonl");
    folder.write("black-hot/truth.jsonl", &truth);
    for frame in json_lines(&truth) {
        let name = frame["frame"].as_str().unwrap();
        let mut picture = image::open(frames.join(name)).unwrap().into_luma8();
        image::imageops::invert(&mut picture);
        as_counts(&picture).save(folder.path(&format!("black-hot/{name}.tiff"))).unwrap();
    }
    let [white_hot, black_hot] = ["white-hot", "black-hot"].map(|set| {
        number(
            &folder.json(&format!("eval --truth {set} --model Thermal --min-area-ratio 0"))["ap"],
        )
    });
    // These frames alone leave an AP uncertain by 0.02.
    assert!(white_hot >= 0.93 && black_hot >= white_hot - 0.03, "{white_hot}, {black_hot}");
}

#[test]
fn sixteen_bit_grey_is_spread_over_the_range_from_a_photo_a_video_or_a_pipe() {
    let Some(ffmpeg) = program("ffmpeg") else { return };
    let folder = Folder::new();
    let grey = image::imageops::grayscale(&crate::scene::close_up([320, 256], [160.0, 128.0]));
    let counts = as_counts(&grey);
    counts.save(folder.path("frame.png")).unwrap();
    folder.tool(ffmpeg, "-v error -i frame.png -c:v ffv1 frame.mkv");
    let seen = |name: &str| {
        folder.run(&format!("scan {name} --out {name}.out --threshold 0.001")).exits(0);
        boxes(&folder.frames(&format!("{name}.out"))[0])
    };
    let in_photo = seen("frame.png");
    assert!(!in_photo.is_empty());
    assert_eq!(seen("frame.mkv"), in_photo);

    let camera = "--source - --format y16 --size 320x256 --model thermal";
    let mut flight =
        Background::start(&folder, &format!("fly {camera} --out flown --link serial:none:57600"));
    let bytes: Vec<u8> = counts.iter().flat_map(|count| count.to_le_bytes()).collect();
    flight.input().write_all(&bytes).unwrap();
    let recorded = || {
        let mut files = std::fs::read_dir(folder.path("flown/frames")).ok()?;
        files.find_map(|file| image::open(file.unwrap().path()).ok())
    };
    wait_until(|| recorded().is_some(), || flight.output());
    let mut pairs: Vec<(u8, u8)> =
        grey.iter().copied().zip(recorded().unwrap().into_luma8().into_raw()).collect();
    pairs.sort();
    let [dark, bright] = [pairs[pairs.len() / 20], pairs[pairs.len() * 19 / 20]];
    assert!(bright.1 - dark.1 >= bright.0 - dark.0 - 10, "{dark:?} to {bright:?}");
}

#[test]
fn a_palette_is_dropped_and_a_users_own_thermal_folder_still_comes_first() {
    let folder = Folder::new();
    let colour = crate::scene::close_up([320, 256], [160.0, 128.0]);
    colour.save(folder.path("colour.png")).unwrap();
    image::imageops::grayscale(&colour).save(folder.path("grey.png")).unwrap();
    folder.write("site/team.toml", "[search]\nmodel = \"thermal\"\nthreshold = 0.0001\n");
    folder.run("scan colour.png grey.png --out a --config site/team.toml").exits(0).logs("thermal");
    let frames = folder.frames("a");
    assert!(!boxes(&frames[0]).is_empty() && boxes(&frames[0]) == boxes(&frames[1]));

    folder.write("site/thermal/model.toml", "format = 99");
    folder.run("scan grey.png --out b --config site/team.toml").exits(1).logs("format 99");
}
