//! Video through ffmpeg: which frames are searched, their times and poses, and damage.

use image::{RgbImage, imageops};

use crate::flight::{
    FOCAL_35MM, FOCAL_PX, HEIGHT_M, Spot, World, assert_one_alert_each, degrees, distance_m,
};
use crate::needs::{in_repository, program, skip};
use crate::program::{Folder, Run, detections, number};
use crate::scene;

/// Each is in view for two seconds.
pub const PEOPLE: [Spot; 2] = [[12.0, -6.0], [27.0, -6.0]];
const FRAMES: u32 = 40;

pub fn ffmpeg(folder: &Folder, arguments: &str) {
    folder.tool(program("ffmpeg").unwrap(), &format!("-v error -nostdin {arguments}"));
}

/// `raw.mjpeg` and `flight.mp4`: four seconds at 10 frames a second, north at 1 m a frame.
pub fn with_video() -> Option<Folder> {
    static VIDEO: std::sync::OnceLock<[Vec<u8>; 2]> = std::sync::OnceLock::new();
    program("ffmpeg")?;
    let [mjpeg, mp4] = VIDEO.get_or_init(|| {
        let (folder, world, mut strip) = (Folder::new(), World::with(&PEOPLE), RgbImage::new(1200, 2700));
        let px_per_m = FOCAL_PX / HEIGHT_M;
        (0..3).for_each(|part| imageops::replace(&mut strip, &world.picture([900.0 * part as f64 / px_per_m, 0.0], 0.0, HEIGHT_M), 0, 1800 - 900 * part));
        let frame = |index: u32| scene::jpeg(&imageops::crop_imm(&strip, 0, 1800 - (f64::from(index) * px_per_m).round() as u32, 1200, 900).to_image());
        folder.write("raw.mjpeg", (0..FRAMES).flat_map(frame).collect::<Vec<u8>>());
        ffmpeg(&folder, "-r 10 -i raw.mjpeg -pix_fmt yuv420p -preset veryfast -crf 16 -g 10 -movflags faststart flight.mp4");
        ["raw.mjpeg", "flight.mp4"].map(|name| std::fs::read(folder.path(name)).unwrap())
    });
    let folder = Folder::new();
    folder.write("raw.mjpeg", mjpeg);
    folder.write("flight.mp4", mp4);
    Some(folder)
}

fn subtitles(gimbal: &str) -> String {
    let cue = |index: u32| {
        let ([lat, lon], time) = (degrees([f64::from(index), 0.0]), |index: u32| {
            format!("00:00:0{},{}00", index / 10, index % 10)
        });
        let fields = format!(
            "[focal_len: {FOCAL_35MM}.00] [latitude: {lat:.6}] [longitude: {lon:.6}] [rel_alt: {HEIGHT_M} abs_alt: 900.0] {gimbal}"
        );
        format!(
            "{}\n{} --> {}\n<font size=\"28\">FrameCnt: {index}\n{fields}</font>\n\n",
            index + 1,
            time(index),
            time(index + 1)
        )
    };
    (0..FRAMES).map(cue).collect()
}

/// Each searched frame's index and time.
pub fn searched(folder: &Folder, mission: &str) -> Vec<(u32, f64)> {
    let moment = |frame: &serde_json::Value| {
        Some((
            frame["frame"].as_str()?.rsplit_once('#')?.1.parse().ok()?,
            frame["time_s"].as_f64()?,
        ))
    };
    folder.frames(mission).iter().filter_map(moment).collect()
}

#[test]
fn without_positions_people_are_followed_in_the_picture_and_all_ground_is_seen_several_times() {
    let Some(folder) = with_video() else { return };
    folder
        .run("scan flight.mp4 --out mission")
        .exits(0)
        .prints("Searched 1 of 1 video")
        .prints(": 2 alerts.");
    let indices: Vec<u32> =
        searched(&folder, "mission").into_iter().map(|(index, _)| index).collect();
    // A frame is 19.8 m long, so steps of 6 m show each spot three times.
    assert!(
        indices[0] == 0 && indices.len() <= 12 && indices[indices.len() - 1] >= FRAMES - 2,
        "{indices:?}"
    );
    assert!(indices.windows(2).all(|pair| pair[1] - pair[0] <= 6), "{indices:?}");
    assert!(
        folder
            .alerts("mission")
            .iter()
            .all(|alert| number(&alert["sightings"]) >= 3.0 && alert["lat"].is_null())
    );
}

#[test]
fn every_container_gives_true_frame_numbers_and_times() {
    let Some(folder) = with_video() else { return };
    for name in ["a.MOV", "-a:b.mkv", "a.h264"] {
        ffmpeg(&folder, &format!("-i flight.mp4 -c copy file:{name}"));
    }
    for name in ["flight.mp4", "a.MOV", "./-a:b.mkv", "a.h264", "raw.mjpeg"] {
        folder
            .run(&format!("scan {name} --every 13 --video-fps 10 --out out/{name}"))
            .exits(0)
            .prints(": 2 alerts.");
        assert_eq!(
            searched(&folder, &format!("out/{name}")),
            [(0, 0.0), (13, 1.3), (26, 2.6), (39, 3.9)],
            "{name}"
        );
    }
    // As when a camera drops frames: a second goes missing.
    ffmpeg(
        &folder,
        "-i flight.mp4 -vf select=not(between(n\\,5\\,14)) -vsync vfr -preset ultrafast uneven.mkv",
    );
    folder.run("scan uneven.mkv --every 13 --out uneven").exits(0);
    assert_eq!(searched(&folder, "uneven"), [(0, 0.0), (13, 2.3), (26, 3.6)]);
}

#[test]
fn each_colour_standard_and_range_gives_the_pictures_own_colours() {
    let (Some(_), folder) = (program("ffmpeg"), Folder::new()) else { return };
    let colour = image::Rgb([200, 60, 40]);
    folder.write(
        "red.png",
        scene::encode(&RgbImage::from_pixel(64, 48, colour), image::ImageFormat::Png),
    );
    let kinds = [
        "-pix_fmt yuv420p",
        "-pix_fmt yuvj420p",
        "-pix_fmt yuv420p -vf scale=out_color_matrix=bt709 -colorspace bt709",
        "-pix_fmt yuvj420p -vf scale=out_color_matrix=bt709 -colorspace bt709",
        "-pix_fmt yuv420p10le -vf scale=out_color_matrix=bt709 -colorspace bt709",
    ];
    std::fs::create_dir(folder.path("card")).unwrap();
    kinds
        .iter()
        .enumerate()
        .for_each(|(at, kind)| ffmpeg(&folder, &format!("-i red.png {kind} -crf 5 card/{at}.mp4")));
    folder.run("scan card --out mission --effort quick").exits(0);
    let review =
        crate::background::Background::start(&folder, "review mission --listen 127.0.0.1:0");
    let (page, frames) = (review.page(), review.page().json("/api/frames"));
    for (at, kind) in kinds.iter().enumerate() {
        let request =
            format!("GET /api/missions/{}/frames/{}", frames[0]["uid"].as_str().unwrap(), at + 1);
        let shown =
            image::load_from_memory(&page.ask(&request, &[], "").2).unwrap().into_rgb8()[(30, 20)];
        assert!((0..3).all(|at| shown[at].abs_diff(colour[at]) <= 4), "{kind}: {shown:?}");
    }
}

#[test]
fn frames_that_come_in_bursts_are_no_damage() {
    let Some(folder) = with_video() else { return };
    let in_pairs = "scale=160:120,settb=1/1000,setpts=floor(N/2)*200+mod(N\\,2)*7";
    ffmpeg(
        &folder,
        &format!("-i flight.mp4 -vf {in_pairs} -vsync passthrough -enc_time_base 1/1000 a.mkv"),
    );
    folder.run("scan a.mkv --every 1 --out mission").exits(0);
    assert_eq!(searched(&folder, "mission")[2..4], [(2, 0.2), (3, 0.207)]);
}

#[test]
fn subtitles_beside_or_inside_a_video_place_its_people() {
    let Some(folder) = with_video() else { return };
    folder.write("FLIGHT.SRT", subtitles("[gb_yaw: 0.0 gb_pitch: -90.0 gb_roll: 0.0]"));
    ffmpeg(&folder, "-i flight.mp4 -i FLIGHT.SRT -c copy -c:s mov_text inside.mp4");
    for name in ["flight", "inside"] {
        folder.run(&format!("scan {name}.mp4 --out {name}")).exits(0).prints("0.16 ha searched");
        assert_one_alert_each(&folder.alerts(name), &PEOPLE, 0.5);
    }
    // Most models record no gimbal.
    folder.write("FLIGHT.SRT", subtitles(""));
    folder.run("scan flight.mp4 --out vague").exits(0).prints(": 2 alerts.");
    assert!(folder.alerts("vague").iter().all(|alert| alert["basis"] == "camera"));
    folder.run("scan flight.mp4 --out measured --gimbal-pitch -90").exits(0);
    assert_one_alert_each(&folder.alerts("measured"), &PEOPLE, 1.5);
}

#[test]
fn an_oblique_video_without_a_gimbal_holds_its_people_and_says_whose_position_it_gives() {
    let (Some(_), folder) = (program("ffmpeg"), Folder::new()) else { return };
    // At one frame a second it flies 3 m between frames, which is too little to show a heading.
    let (people, height_m) = ([[34.0, -5.0], [43.0, 7.0], [52.0, -2.0]], 24.0);
    let world = World::with(&people);
    let frame = |index: u32| {
        scene::jpeg(&world.oblique_picture(
            [3.0 * f64::from(index), 0.0],
            -42.0,
            height_m,
            FOCAL_PX,
        ))
    };
    folder.write("raw.mjpeg", (0..9).flat_map(frame).collect::<Vec<u8>>());
    ffmpeg(&folder, "-r 1 -i raw.mjpeg -pix_fmt yuv420p -preset veryfast -crf 16 a.mp4");
    let cue = |index: u32| {
        let [lat, lon] = degrees([3.0 * f64::from(index), 0.0]);
        format!(
            "{index}\n00:00:0{index},000 --> 00:00:0{index},999\n[focal_len: {FOCAL_35MM}.00] [latitude: {lat:.6}] [longitude: {lon:.6}] [rel_alt: {height_m}]\n\n"
        )
    };
    folder.write("a.srt", (0..9).map(cue).collect::<String>());
    folder.run("scan a.mp4 --out vague").exits(0).prints(": 3 alerts.");
    let (frames, alerts) = (folder.frames("vague"), folder.alerts("vague"));
    for alert in &alerts {
        // The frames show the people in order of distance, so each one's id says who it is.
        let person = degrees(people[number(&alert["id"]) as usize - 1]);
        let sightings = frames
            .iter()
            .flat_map(detections)
            .filter(|detection| detection["alert_id"] == alert["id"]);
        for pin in sightings.map(|detection| &detection["position"]).chain([alert]) {
            assert!(distance_m(pin, person) <= number(&pin["radius_m"]), "{pin}");
        }
    }
    for format in ["geojson", "kml", "gpx", "csv", "cot", "html"] {
        folder.run(&format!("export vague --format {format}")).exits(0).prints("s position)");
    }
    for (out, flag) in [("pitched", "--gimbal-pitch -42"), ("mounted", "--mount 0,-42,0")] {
        folder.run(&format!("scan a.mp4 --out {out} {flag}")).exits(0);
        assert!(folder.frames(out).iter().all(|frame| frame["heading"] == "measured"), "{out}");
        assert_one_alert_each(&folder.alerts(out), &people, 2.0);
    }
}

#[test]
fn a_cut_off_video_is_searched_as_far_as_it_goes_and_reported() {
    let Some(folder) = with_video() else { return };
    for name in ["flight.mkv", "index-last.mp4"] {
        ffmpeg(&folder, &format!("-i flight.mp4 -c copy {name}"));
    }
    for name in ["flight.mp4", "flight.mkv", "index-last.mp4"] {
        let whole = std::fs::read(folder.path(name)).unwrap();
        folder.write(&format!("card/{name}"), &whole[..whole.len() * 3 / 10]);
    }
    folder.write("card/list.mp4", "ffconcat version 1.0\nfile flight.mp4\n");
    let run = folder
        .run("scan card --out mission")
        .exits(3)
        .prints("Searched 0 of 4 videos")
        .prints(": 1 alert.")
        .logs("before its index was written");
    run.prints("only in part (3): flight.mkv, flight.mp4, index-last.mp4")
        .prints("unreadable (1): list.mp4");
}

#[test]
fn an_ffmpeg_as_old_as_jetpack_4s_gives_the_same_frames_and_still_reports_damage() {
    let (Some(folder), old) = (with_video(), in_repository(".venv/old-ffmpeg/bin")) else { return };
    if !old.exists() {
        return skip("an old ffmpeg; run `make peers`");
    }
    let scan = |name: &str| {
        let mut command =
            folder.command(&format!("scan {name}.mp4 --every 13 --effort quick --out {name}"));
        Run::from(command.env("PATH", &old).output().unwrap())
    };
    scan("flight").exits(0).prints(": 2 alerts.");
    assert_eq!(searched(&folder, "flight"), [(0, 0.0), (13, 1.3), (26, 2.6), (39, 3.9)]);
    let mut bytes = std::fs::read(folder.path("flight.mp4")).unwrap();
    let middle = bytes.len() / 2;
    fastrand::Rng::with_seed(1).fill(&mut bytes[middle..middle + 50_000]);
    folder.write("damaged.mp4", bytes);
    scan("damaged").exits(3).logs("ffmpeg says");
}

#[test]
fn a_killed_scan_resumes_inside_a_video() {
    let Some(folder) = with_video() else { return };
    crate::missions::scan_through_kills(&folder, "scan flight.mp4");
}

#[test]
fn annotated_copies_show_the_alerts_and_are_not_searched_again() {
    let Some(folder) = with_video() else { return };
    folder.write("card/a.jpg", scene::JPEG);
    std::fs::rename(folder.path("flight.mp4"), folder.path("card/b.mp4")).unwrap();
    folder.run("scan card --out card/mission --annotate").exits(0);
    ffmpeg(&folder, "-ss 1.2 -i card/mission/annotated/0002-b.mp4 -frames:v 1 still.png");
    for name in ["card/mission/annotated/0001-a.jpg", "still.png"] {
        let picture = image::open(folder.path(name)).unwrap().into_rgb8();
        assert!(
            picture
                .pixels()
                .filter(|pixel| pixel[0] > 200 && pixel[1] > 190 && pixel[2] < 110)
                .count()
                > 150,
            "{name}"
        );
    }
    folder.run("scan card --out again --every 99").exits(0).prints("of 1 photo and 1 video");
}

#[test]
fn without_ffmpeg_it_says_how_to_install_it_and_still_searches_the_photos() {
    let folder = Folder::new();
    folder.write("card/a.mp4", "");
    let scan = |out: &str| {
        Run::from(
            folder
                .command(&format!("scan card --out {out}"))
                .env("PATH", folder.path(""))
                .output()
                .unwrap(),
        )
    };
    scan("first").exits(1).logs("apt install ffmpeg");
    folder.write("card/b.jpg", scene::JPEG);
    scan("second").exits(3).logs("apt install ffmpeg").prints(": 5 alerts.");
}
