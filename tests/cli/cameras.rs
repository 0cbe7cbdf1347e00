//! Each kind of live source gives the picture that went in.

use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};

use crate::background::{Background, wait_until};
use crate::needs::{in_repository, peer, program};
use crate::program::{Folder, small_model_files};
use crate::scene::{self, assert_found_once};

const NO_LINK: &str = "--link serial:no-such-radio:57600";

#[track_caller]
fn assert_sees_the_scene(folder: &Folder, mission: &str, flight: &Background) {
    flight.says("PERSON #5");
    let frames = folder.frames(mission);
    assert_found_once(
        frames.iter().find(|frame| frame["error"].is_null()).unwrap(),
        &scene::centres(),
    );
}

#[test]
fn every_raw_format_is_read_from_a_pipe_with_padded_rows() {
    let (folder, original) = (Folder::new(), scene::picture());
    folder.write("scene.jpg", scene::JPEG);
    for (format, bytes_a_pixel) in [
        ("yuyv422", 2),
        ("uyvy422", 2),
        ("NV12", 1),
        ("yuv420p", 1),
        ("rgb24", 3),
        ("bgr24", 3),
        ("gray", 1),
    ] {
        let Some(ffmpeg) = program("ffmpeg") else { return };
        folder.tool(
            ffmpeg,
            &format!(
                "-v error -y -i scene.jpg -vf pad=2048:1080 -pix_fmt {} -f rawvideo frame",
                format.to_lowercase()
            ),
        );
        let options =
            format!("--format {format} --size 1920x1080 --stride {}", 2048 * bytes_a_pixel);
        let mut flight = Background::start(
            &folder,
            &format!("fly --source - --out {format} {NO_LINK} {options}"),
        );
        flight.input().write_all(&std::fs::read(folder.path("frame")).unwrap()).unwrap();
        let recorded = || {
            std::fs::read_dir(folder.path(format).join("frames"))
                .ok()?
                .map(|file| file.unwrap().path())
                .find_map(|path| image::open(path).ok())
        };
        wait_until(|| recorded().is_some(), || flight.output());
        let (recorded, original) =
            (recorded().unwrap().into_rgb8(), image::DynamicImage::from(original.clone()));
        let expected =
            if format == "gray" { original.grayscale().into_rgb8() } else { original.into_rgb8() };
        let misfit = recorded
            .iter()
            .zip(expected.iter())
            .map(|(a, b)| f64::from(a.abs_diff(*b)))
            .sum::<f64>()
            / expected.len() as f64;
        assert!(misfit < 2.5, "{format}: {misfit}");
    }
    folder.run(&format!("fly --source - --format nv12 {NO_LINK}")).exits(1).logs("give --size");
}

#[test]
fn noise_on_the_pipe_hides_no_frame_and_only_the_newest_is_searched() {
    let (folder, mut noise) = (Folder::new(), vec![0; 20 << 20]);
    fastrand::Rng::with_seed(1).fill(&mut noise);
    let mut flight =
        Background::start(&folder, &format!("fly --source - --out mission --fps 0.2 {NO_LINK}"));
    let empty = scene::jpeg(&image::RgbImage::new(64, 64));
    flight
        .input()
        .write_all(&[&noise, &empty.repeat(200), &noise, &[0; 1 << 16][..], scene::JPEG].concat())
        .unwrap();
    flight.says("PERSON #5").says("INPUT ENDED");
    flight.stop();
    assert!(folder.frames("mission").len() < 20);
}

#[test]
fn a_csi_cameras_program_is_started_again_when_it_dies_or_stalls_and_ended_with_the_flight() {
    for (source, name, option) in [
        (
            "rpicam",
            "rpicam-vid",
            "--mode 3280:2464 --autofocus-mode manual --lens-position 0 --width 1920 --height 1080",
        ),
        (
            "Jetson",
            "gst-launch-1.0",
            "sensor-mode=0 exposuretimerange=34000 4000000 ! video/x-raw(memory:NVMM),width=1920,height=1440,framerate=5/1 ! nvvidconv left=0 right=1920 top=180 bottom=1260 !",
        ),
    ] {
        let folder = Folder::new();
        folder.write("scene.jpg", scene::JPEG);
        folder.write("empty.jpg", scene::jpeg(&image::RgbImage::new(64, 64)));
        let script = "#!/bin/sh\necho \"$$ $*\" >> starts\nfor last; do :; done; [ -f \"$last\" ] && cp \"$last\" used.json\necho 'GST_ARGUS: chatter'
            case $(wc -l < starts) in 1) exit 1 ;; 2) cat empty.jpg ;; *) cat scene.jpg ;; esac\nexec sleep 200";
        folder.write(&format!("bin/{name}"), script);
        std::fs::set_permissions(folder.path("bin").join(name), PermissionsExt::from_mode(0o755))
            .unwrap();
        let mut command =
            folder.command(&format!("fly --source {source} --speed 15 --out mission {NO_LINK}"));
        command.env(
            "PATH",
            format!("{}:{}", folder.path("bin").display(), std::env::var("PATH").unwrap()),
        );
        let modes = json!({ "short": { "shutter": [100, 5000, 33_333], "gain": [1.0, 2.0, 8.0] } });
        let tuning = json!({ "version": 2.0, "algorithms": [{ "rpi.agc": { "channels": [{ "exposure_modes": modes }] } }] });
        folder.write("imx219.json", tuning.to_string());
        command.env("LIBCAMERA_RPI_TUNING_FILE", "imx219.json");
        let flight = Background::of(&folder, command);
        flight.says("has ended").says("gives no frames").says("PERSON #5");
        flight.stop();
        if source == "rpicam" {
            let used: Value = serde_json::from_str(&folder.read("used.json")).unwrap();
            let short = &used["algorithms"][0]["rpi.agc"]["channels"][0]["exposure_modes"]["short"];
            assert_eq!(short["shutter"], json!([100, 4000]));
        }
        for start in folder.read("starts").lines() {
            assert!(
                start.contains(option)
                    && !std::path::Path::new("/proc")
                        .join(start.split(' ').next().unwrap())
                        .exists()
            );
        }
    }
}

#[test]
fn an_rtsp_stream_is_searched_and_joined_again_after_it_drops() {
    let (Some(ffmpeg), Some(mut server), folder) =
        (program("ffmpeg"), peer("serve_rtsp.py"), Folder::new())
    else {
        return;
    };
    folder.write("scene.jpg", scene::JPEG);
    folder.tool(ffmpeg, "-v error -loop 1 -r 2 -i scene.jpg -t 2 -c:v libx264 -pix_fmt yuv420p -crf 15 -preset ultrafast -g 2 clip.ts");
    server.arg(folder.path("clip.ts"));
    let server = Background::of(&folder, server);
    let url = server.says("\n").output();
    let flight = Background::start(&folder, &format!("fly --source {url} --out mission {NO_LINK}"));
    assert_sees_the_scene(&folder, "mission", flight.says("ffmpeg has ended"));
    flight.stop();
}

#[test]
#[ignore = "it needs a guest kernel; run `make test-guest`"]
fn the_kernels_test_camera_is_captured_and_recovered() {
    let (folder, mut guest) = (Folder::new(), Command::new(in_repository("tests/guest/vm")));
    guest.arg(in_repository("tests/guest/camera.sh")).arg(env!("CARGO_BIN_EXE_sarspot"));
    guest.args(small_model_files());
    let output = folder.tool(guest, "");
    let recordings: Vec<(&str, &str)> =
        output.lines().filter_map(|line| line.strip_prefix("FRAME ")?.rsplit_once(' ')).collect();
    assert!(recordings.len() == 13 && output.contains("ALL RECOVERED"), "{output}");
    for (name, jpeg) in recordings {
        let jpeg = base64::Engine::decode(&base64::prelude::BASE64_STANDARD, jpeg).unwrap();
        let picture = image::load_from_memory(&jpeg).unwrap().into_rgb8();
        // vivid's bars at 75%: white, yellow, cyan, green, magenta, red, blue and black.
        for (bar, lit) in (0..).zip([0b111, 0b110, 0b011, 0b010, 0b101, 0b100, 0b001, 0b000]) {
            let levels = [4, 2, 1].map(|bit| if lit & bit == 0 { 0 } else { 191 });
            for y in [5, picture.height() - 5] {
                let pixel = picture[(picture.width() * (2 * bar + 1) / 16, y)].0;
                let fits = pixel.iter().zip(levels).all(|(byte, level)| byte.abs_diff(level) < 12);
                // Sixteen bits are stretched from the darkest level above zero, which is blue.
                let first_black = if name.contains("Y16") { 6 } else { 7 };
                let is_grey = (name.contains("GREY") || name.contains("Y16"))
                    && pixel[0] == pixel[2]
                    && (bar >= first_black) == (pixel[0] < 5);
                assert!(fits || is_grey, "{name}, bar {bar}: {pixel:?}");
            }
        }
    }
}
