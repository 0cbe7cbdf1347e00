//! Night cards: thermal pictures beside visible ones, in any palette, and with raw sensor counts.

use std::path::Path;

use image::{GrayImage, Rgb, RgbImage, imageops};
use serde_json::Value;

use crate::areas::{geojson, rectangle};
use crate::flight::{HEIGHT_M, HOME, Record, World, degrees, distance_m};
use crate::needs::{program, shared};
use crate::program::{Folder, counts, detections, edges, json_lines, number};
use crate::scene;

type Stops = &'static [(f64, [u8; 3])];

/// None of the coloured ones is among sarspot's own.
#[rustfmt::skip]
const PALETTES: [(&str, Stops); 7] = [
    ("white-hot", &[(0.0, [0; 3]), (1.0, [255; 3])]),
    ("black-hot", &[(0.0, [255; 3]), (1.0, [0; 3])]),
    ("iron", &[(0.0, [0, 0, 10]), (0.15, [30, 0, 130]), (0.35, [160, 0, 155]), (0.55, [228, 70, 25]), (0.75, [252, 160, 0]), (0.9, [255, 228, 60]), (1.0, [255, 255, 245])]),
    ("rainbow", &[(0.0, [10, 0, 110]), (0.15, [0, 20, 245]), (0.35, [0, 235, 250]), (0.5, [70, 250, 90]), (0.65, [250, 250, 0]), (0.88, [250, 20, 0]), (1.0, [150, 0, 10])]),
    ("rainbow-to-white", &[(0.0, [0; 3]), (0.17, [0, 0, 200]), (0.33, [0, 200, 200]), (0.5, [0, 200, 0]), (0.67, [240, 240, 0]), (0.83, [255, 0, 0]), (1.0, [255; 3])]),
    ("red-tint", &[(0.0, [0; 3]), (0.7, [200; 3]), (0.8, [255, 120, 100]), (1.0, [255, 0, 0])]),
    ("sharp-red-tint", &[(0.0, [0; 3]), (0.78, [199; 3]), (0.785, [255, 40, 40]), (1.0, [255, 0, 0])]),
];

/// As cameras save it, with colour at half the resolution.
fn in_palette(grey: &GrayImage, stops: Stops) -> Vec<u8> {
    let colour = |level: u8| {
        let at = f64::from(level) / 255.0;
        let pair = stops.windows(2).find(|pair| at <= pair[1].0).unwrap();
        let share = (at - pair[0].0) / (pair[1].0 - pair[0].0);
        Rgb([0, 1, 2].map(|channel| {
            (f64::from(pair[0].1[channel]) * (1.0 - share) + f64::from(pair[1].1[channel]) * share)
                .round() as u8
        }))
    };
    let table: Vec<_> = (0..=255).map(colour).collect();
    let picture =
        RgbImage::from_fn(grey.width(), grey.height(), |x, y| table[usize::from(grey[(x, y)][0])]);
    scene::jpeg_with(&picture, |encoder| {
        encoder.set_quality(90).unwrap();
        encoder.set_subsamp(turbojpeg::Subsamp::Sub2x2).unwrap();
    })
}

fn labelled(frames: &Path) -> Vec<(Value, GrayImage)> {
    let truth = json_lines(&std::fs::read_to_string(frames.join("truth.jsonl")).unwrap());
    let read = |line: Value| {
        (image::open(frames.join(line["frame"].as_str().unwrap())).unwrap().into_luma8(), line)
    };
    truth.into_iter().step_by(4).map(read).map(|(picture, line)| (line, picture)).collect()
}

#[test]
fn every_palette_finds_nearly_the_people_that_white_hot_does_with_few_more_false_alerts() {
    let (Some(frames), folder) = (shared("data/thermal/test"), Folder::new()) else { return };
    let frames = labelled(&frames);
    let figures = |(name, stops): (&str, Stops)| {
        folder.write(
            &format!("{name}/truth.jsonl"),
            frames.iter().map(|(line, _)| format!("{line}\n")).collect::<String>(),
        );
        for (line, grey) in &frames {
            folder.write(
                &format!("{name}/{}", line["frame"].as_str().unwrap()),
                in_palette(grey, stops),
            );
        }
        let [found, wrong, missed] =
            counts(&folder.json(&format!("eval --truth {name} --model thermal --threshold 0.5")));
        println!("{name}: {found} of {} found, and {wrong} false", found + missed);
        [found as f64 / (found + missed) as f64, wrong as f64 / frames.len() as f64]
    };
    let figures @ [[found, wrong], ..] = PALETTES.map(figures);
    let is_as_good = |figure: &[f64; 2]| figure[0] >= found - 0.07 && figure[1] <= wrong + 0.5;
    assert!(found > 0.8 && wrong < 1.5 && figures.iter().all(is_as_good), "{figures:?}");
}

/// Gives a real frame, and the middle of the person in it who is found most surely.
pub fn with_person(frames: &Path, folder: &Folder) -> (GrayImage, [f64; 2]) {
    let mut pictures: Vec<GrayImage> =
        labelled(frames).into_iter().step_by(7).map(|(_, grey)| grey).collect();
    (0..).zip(&pictures).for_each(|(index, grey)| {
        folder.write(&format!("plain/{index}.jpg"), in_palette(grey, PALETTES[0].1))
    });
    folder.run("scan plain --out plain.out").exits(0).prints("Models: thermal for 6 frames.");
    let lines = folder.frames("plain.out");
    let bests = lines
        .iter()
        .enumerate()
        .filter_map(|(index, line)| Some((index, detections(line).first()?)));
    let (index, best) =
        bests.max_by(|a, b| number(&a.1["peak"]).total_cmp(&number(&b.1["peak"]))).unwrap();
    let (grey, [left, top, right, bottom]) = (pictures.remove(index), edges(best));
    (grey, [(left + right) / 2.0, (top + bottom) / 2.0])
}

#[test]
fn a_mixed_card_needs_no_flags_and_a_person_seen_by_two_cameras_is_one_alert() {
    let (Some(frames), folder) = (shared("data/thermal/test"), Folder::new()) else { return };
    let (grey, [x, y]) = with_person(&frames, &folder);
    // The thermal lens sees 32 m across, so each of its pixels is 5 cm.
    let thermal = Record { focal_35mm: Some(36), ..Record::dji(HOME, HEIGHT_M, [0.0, -90.0, 0.0]) };
    let m_per_px = HEIGHT_M / (36.0 / 43.267 * 640.0_f64.hypot(512.0));
    let person = [(256.0 - y) * m_per_px, (x - 320.0) * m_per_px];
    let wide = Record::dji(degrees(person), HEIGHT_M, [0.0, -90.0, 0.0]);
    let mut night = RgbImage::from_fn(1200, 900, |_, _| Rgb([fastrand::u8(..20); 3]));
    imageops::replace(&mut night, &RgbImage::from_pixel(200, 200, Rgb([255, 220, 150])), 50, 50);
    for card in ["night", "day"] {
        folder.write(
            &format!("{card}/DJI_20260601_0001_T.JPG"),
            thermal.on(&in_palette(&grey, PALETTES[3].1)),
        );
    }
    folder.write(
        "night/DJI_20260601_0001_W.JPG",
        Record::dji(degrees([90.0, 0.0]), HEIGHT_M, [0.0, -90.0, 0.0]).on(&scene::jpeg(&night)),
    );
    folder.write(
        "day/DJI_20260601_0001_W.JPG",
        wide.on(&scene::jpeg(&World::with(&[person]).picture(person, 0.0, HEIGHT_M))),
    );

    // The lens that is given is the visible camera's, and must not move the thermal pins.
    let run = folder
        .run("scan night --out a --focal-35mm 45")
        .exits(0)
        .prints("Models: rgb for 1 frame, thermal for 1 frame.");
    run.prints("0.08 ha searched").prints("not searched (1): DJI_20260601_0001_W.JPG");
    assert_eq!(
        folder.frames("a").iter().map(|frame| frame["model"].as_str().unwrap()).collect::<Vec<_>>(),
        ["thermal", "rgb"]
    );
    folder.run("scan day --out b").exits(0);
    let theirs: Vec<_> = folder
        .alerts("b")
        .into_iter()
        .filter(|alert| distance_m(alert, degrees(person)) < 0.5)
        .collect();
    assert!(theirs.len() == 1 && theirs[0]["sightings"] == 2, "{theirs:?}");
    for (model, other) in [("rgb", "0001_T.JPG"), ("thermal", "0001_W.JPG")] {
        let run =
            folder.run(&format!("scan day --out {model}-only --effort quick --model {model}"));
        run.exits(0).prints("WRONG MODEL").prints(&format!("(1): DJI_20260601_{other}"));
    }
}

#[test]
fn each_model_on_a_mixed_card_has_its_own_threshold_and_recall() {
    let (Some(frames), folder) = (shared("data/thermal/test"), Folder::new()) else { return };
    let (grey, _) = with_person(&frames, &folder);
    let record = |north_m| Record::dji(degrees([north_m, 0.0]), HEIGHT_M, [0.0, -90.0, 0.0]);
    folder.write("card/1_T.JPG", record(0.0).on(&in_palette(&grey, PALETTES[0].1)));
    folder.write("card/2_W.JPG", record(500.0).on(scene::JPEG));
    folder.write("a.geojson", geojson(&[("Heat", &[rectangle([-4.0; 2], [4.0; 2])])]));
    let scan = |out: &str, settings: &str| {
        folder.write("team.toml", format!("[search]\n{settings}"));
        folder.run(&format!("scan card --out {out} --config team.toml --area a.geojson")).exits(0);
        let alerts = folder.frames(out).into_iter().map(|frame| scene::alerts(&frame).len());
        (
            alerts.collect::<Vec<_>>(),
            number(&folder.json(&format!("coverage {out}"))["areas"][0]["pod"]),
        )
    };
    let (usual, pod) = scan("usual", "");
    assert!(usual[0] > 0 && usual[1] > 0 && pod > 0.3, "{usual:?} {pod}");
    assert_eq!(scan("day", "threshold = 1\nrecall = 0.1"), (vec![usual[0], 0], pod));
    let (alerts, pod) = scan("night", "thermal_threshold = 1\nthermal_recall = 0.1");
    assert!(alerts == [0, usual[1]] && pod <= 0.1, "{alerts:?} {pod}");
}

/// As ExifTool describes it: a header, a directory, a record of counts, and one of the `camera`.
pub fn flir_file(data: &[u8], camera: &[u8]) -> Vec<u8> {
    let big = |numbers: &[u32]| {
        numbers.iter().flat_map(|number| number.to_be_bytes()).collect::<Vec<u8>>()
    };
    let header = [&b"FFF\0"[..], &[0; 16], &big(&[100, 64, 2]), &[0; 32]].concat();
    let counts = [&[2_u16, 640, 512].map(u16::to_le_bytes).concat(), &[0; 26][..], data].concat();
    let entries = [
        big(&[0x1_0002, 100, 1, 128, counts.len() as u32, 0, 0, 0]),
        big(&[0x20_0001, 100, 2, 128 + counts.len() as u32, camera.len() as u32, 0, 0, 0]),
    ];
    [&header[..], &entries.concat(), &counts, camera].concat()
}

/// Gives a JPEG that shows nobody, with `data` in segments of DJI's or FLIR's `marker`.
pub fn holding(scale: u32, marker: u8, data: &[u8]) -> Vec<u8> {
    let (pieces, empty) = (
        data.chunks(65_000),
        scene::jpeg(&RgbImage::from_pixel(640 * scale, 512 * scale, Rgb([90, 20, 140]))),
    );
    let last = pieces.len() as u8 - 1;
    pieces.enumerate().rev().fold(empty, |jpeg, (index, piece)| {
        let start = if marker == 0xe1 {
            [b"FLIR\0\x01", &[index as u8, last][..]].concat()
        } else {
            Vec::new()
        };
        scene::with_segment(&jpeg, marker, &[&start, piece].concat())
    })
}

#[test]
fn raw_counts_are_searched_in_place_of_the_picture_at_either_size() {
    let (Some(frames), folder) = (shared("data/thermal/test"), Folder::new()) else { return };
    let (grey, person) = with_person(&frames, &folder);
    let raw: Vec<u16> = grey.iter().map(|&level| 18_000 + 3 * u16::from(level)).collect();
    let bytes: Vec<u8> = raw.iter().flat_map(|count| count.to_le_bytes()).collect();
    let swapped = image::ImageBuffer::<image::Luma<u16>, _>::from_raw(
        640,
        512,
        raw.iter().map(|count| count.swap_bytes()).collect::<Vec<_>>(),
    );
    swapped.unwrap().save(folder.path("swapped.png")).unwrap();
    let doubled = imageops::resize(&grey, 1280, 1024, imageops::FilterType::Triangle);
    let files = [
        ("dji", 1, holding(1, 0xe3, &bytes)),
        ("dji-doubled", 2, holding(2, 0xe3, &bytes)),
        ("flir", 1, holding(1, 0xe1, &flir_file(&bytes, &[]))),
        (
            "flir-png",
            1,
            holding(1, 0xe1, &flir_file(&std::fs::read(folder.path("swapped.png")).unwrap(), &[])),
        ),
        ("doubled", 2, in_palette(&doubled, PALETTES[0].1)),
    ];
    for (name, scale, jpeg) in files {
        folder.write(&format!("{name}.jpg"), jpeg);
        folder.run(&format!("scan {name}.jpg --out {name}")).exits(0).prints("Models: thermal");
        let [x, y] = person.map(|at| at * f64::from(scale));
        let holds = |[left, top, right, bottom]: &[f64; 4]| {
            (left..right).contains(&&x) && (top..bottom).contains(&&y)
        };
        assert!(scene::alerts(&folder.frames(name)[0]).iter().any(holds), "{name}");
    }
    if let Some(exiftool) = program("exiftool") {
        assert_eq!(
            folder.tool(exiftool, "-s3 -RawThermalImageWidth -RawThermalImageType flir-png.jpg"),
            "640\nPNG\n"
        );
    }
}

#[test]
fn real_radiometric_photos_and_a_thermal_video_get_the_thermal_model() {
    let (Some(files), Some(ffmpeg), folder) =
        (shared("data/dji-thermal"), program("ffmpeg"), Folder::new())
    else {
        return;
    };
    folder.link("in", &files);
    folder.tool(ffmpeg, "-v error -i in/H20T.jpg -pix_fmt yuv420p unnamed.mp4");
    folder
        .run("scan in unnamed.mp4 --out mission")
        .exits(0)
        .prints("Models: thermal for 4 frames.");
    // Its 13.5 mm lens and 12 µm pixels put the middle, 90.6 m away, at 8.05 cm.
    assert!((number(&folder.frames("mission")[0]["ground_cm_per_px"]) - 8.05).abs() < 0.25);
}
