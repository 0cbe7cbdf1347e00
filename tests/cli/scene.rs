//! Pictures with known people, made from the demo's synthetic scene.

use std::io::Cursor;

use exif::{Field, In, Tag};
use image::{ImageFormat, RgbImage, imageops};
use serde_json::Value;

use crate::program::{detections, edges};

pub const JPEG: &[u8] = include_bytes!("../../models/demo/synthetic-scene.jpg");
pub const TRUTH: &str = include_str!("../../models/demo/truth.jsonl");

pub fn picture() -> RgbImage {
    image::load_from_memory(JPEG).unwrap().into_rgb8()
}

pub fn boxes() -> Vec<[f64; 4]> {
    detections(&serde_json::from_str(TRUTH).unwrap()).iter().map(edges).collect()
}

pub fn centres() -> Vec<[f64; 2]> {
    boxes()
        .into_iter()
        .map(|[left, top, right, bottom]| [(left + right) / 2.0, (top + bottom) / 2.0])
        .collect()
}

/// A part of the scene in which the person nearest its middle stands at `place`.
pub fn close_up([width, height]: [u32; 2], place: [f64; 2]) -> RgbImage {
    let [x, y] = centres()[2];
    imageops::crop_imm(&picture(), (x - place[0]) as u32, (y - place[1]) as u32, width, height)
        .to_image()
}

/// A square of the night scene, with a person in its middle.
pub fn warm_close_up(side_px: u32) -> RgbImage {
    let night = include_bytes!("../../models/night-demo/synthetic-scene.jpg");
    let truth = serde_json::from_str(include_str!("../../models/night-demo/truth.jsonl")).unwrap();
    let [left, top, right, bottom] = edges(&detections(&truth)[0]);
    let [x, y] = [left + right, top + bottom].map(|sum| (sum as u32 - side_px) / 2);
    image::load_from_memory(night).unwrap().crop_imm(x, y, side_px, side_px).into_rgb8()
}

pub fn encode(picture: &RgbImage, format: ImageFormat) -> Vec<u8> {
    let mut bytes = Cursor::new(Vec::new());
    picture.write_to(&mut bytes, format).unwrap();
    bytes.into_inner()
}

pub fn jpeg(picture: &RgbImage) -> Vec<u8> {
    jpeg_with(picture, |_| {})
}

pub fn jpeg_with(picture: &RgbImage, set: impl FnOnce(&mut turbojpeg::Compressor)) -> Vec<u8> {
    let mut compressor = turbojpeg::Compressor::new().unwrap();
    compressor.set_quality(95).unwrap();
    set(&mut compressor);
    let (width, height) = (picture.width() as usize, picture.height() as usize);
    let (pixels, format) = (&picture.as_raw()[..], turbojpeg::PixelFormat::RGB);
    compressor
        .compress_to_vec(turbojpeg::Image { pixels, width, pitch: 3 * width, height, format })
        .unwrap()
}

pub fn with_segment(jpeg: &[u8], marker: u8, content: &[u8]) -> Vec<u8> {
    [&jpeg[..2], &[0xff, marker], &(content.len() as u16 + 2).to_be_bytes(), content, &jpeg[2..]]
        .concat()
}

pub fn with_exif(jpeg: &[u8], tags: &[(Tag, exif::Value)]) -> Vec<u8> {
    let fields: Vec<Field> = tags
        .iter()
        .cloned()
        .map(|(tag, value)| Field { tag, ifd_num: In::PRIMARY, value })
        .collect();
    let (mut writer, mut tiff) = (exif::experimental::Writer::new(), Cursor::new(Vec::new()));
    fields.iter().for_each(|field| writer.push_field(field));
    writer.write(&mut tiff, true).unwrap();
    with_segment(jpeg, 0xe1, &[b"Exif\0\0", &tiff.into_inner()[..]].concat())
}

pub fn alerts(frame: &Value) -> Vec<[f64; 4]> {
    detections(frame).iter().filter(|detection| detection["alert"] == true).map(edges).collect()
}

/// Each person is in exactly one alert's box, and there is no other alert.
#[track_caller]
pub fn assert_found_once(frame: &Value, people: &[[f64; 2]]) {
    let alerts = alerts(frame);
    for [x, y] in people {
        let holds = |[left, top, right, bottom]: &&[f64; 4]| {
            (left..=right).contains(&x) && (top..=bottom).contains(&y)
        };
        assert_eq!(alerts.iter().filter(holds).count(), 1, "the person at {x}, {y} in {frame}");
    }
    assert_eq!(alerts.len(), people.len(), "{frame}");
}
