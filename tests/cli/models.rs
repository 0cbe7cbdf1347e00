//! Models from disk, the config, and `sarspot bench`.

use crate::efforts::EFFORTS;
use crate::flight::{HEIGHT_M, HOME, Record};
use crate::needs::in_repository;
use crate::program::{Folder, json_lines, number};
use crate::scene;

/// A copy of the shipped model in `model`, and a small photo with one person.
fn with_model() -> Folder {
    with_model_from("models/rgb")
}

fn with_model_from(source: &str) -> Folder {
    let folder = Folder::new();
    for file in std::fs::read_dir(in_repository(source)).unwrap().map(Result::unwrap) {
        let copy = format!("model/{}", file.file_name().display());
        folder.write(&copy, std::fs::read(file.path()).unwrap());
    }
    folder.write("photo.jpg", scene::jpeg(&scene::close_up([200, 160], [80.0, 80.0])));
    folder
}

#[test]
fn a_model_on_disk_and_the_portable_kernel_give_the_built_in_results() {
    let folder = with_model();
    let run = folder.run("scan photo.jpg --out built-in").exits(0).prints("1 alert");
    assert!(!run.stderr.contains("stock tract"), "{}", run.stderr);
    let flags = [
        "--model model",
        "--model model/model.toml",
        "--model model/first-pass.onnx",
        "--kernel portable",
    ];
    for (index, flag) in flags.iter().enumerate() {
        folder.run(&format!("scan photo.jpg --out {index} {flag}")).exits(0);
        assert_eq!(folder.frames(&index.to_string()), folder.frames("built-in"));
    }
}

#[test]
fn a_model_of_format_2_gives_what_it_gave_when_released_at_either_effort() {
    let folder = with_model_from("tests/fixtures/model-2");
    let released = &json_lines(include_str!("../fixtures/model-2.jsonl"))[0];
    for effort in EFFORTS {
        folder.scan_scene(&format!("{effort} --model model --effort {effort}")).exits(0);
        assert_eq!(folder.frames(effort)[0]["detections"], released["detections"]);
    }
}

#[test]
fn a_manifest_of_format_1_still_runs() {
    let folder = with_model_from("tests/fixtures/model-2");
    folder.write("model/model.toml", include_str!("../fixtures/model-1.toml"));
    folder.run("scan photo.jpg --out mission --model model").exits(0);
    scene::assert_found_once(&folder.frames("mission")[0], &[[80.0, 80.0]]);
}

#[test]
fn a_manifest_of_format_3_still_runs() {
    let folder = with_model();
    folder.write("model/model.toml", include_str!("../fixtures/model-3.toml"));
    folder.run("scan photo.jpg --out mission --model model").exits(0);
    scene::assert_found_once(&folder.frames("mission")[0], &[[80.0, 80.0]]);
}

#[test]
fn the_probability_of_detection_is_what_calibrate_measured_for_those_very_networks() {
    let folder = with_model_from("tests/fixtures/model-2");
    let record = Record::dji(HOME, HEIGHT_M, [0.0, -90.0, 0.0]);
    folder.write("site/synthetic-scene.jpg", record.on(scene::JPEG));
    folder.write("site/truth.jsonl", scene::TRUTH);
    let pod = |out: &str| {
        let run = folder.run(&format!("scan site --out {out} --model model")).exits(0);
        (number(&folder.frames(out)[0]["pod"]), run.stderr.contains("other networks"))
    };
    let (assumed, typed) = (pod("before").0, folder.read("model/model.toml") + "# Ours.\n");
    folder.write("model/model.toml", &typed);
    folder.run("calibrate --truth site --model model").exits(0);
    assert_eq!(folder.read("model/model.toml"), typed);
    // Five people out of five prove only a share of 0.64.
    for _ in 0..2 {
        folder.run("calibrate --truth site --model model --save").exits(0).logs("at least 0.64");
    }
    assert!(folder.read("model/model.toml").contains("# Ours."));
    let (measured, is_stale) = pod("after");
    assert!((measured / assumed - 0.64 / 0.5).abs() < 0.04 && !is_stale, "{measured} {assumed}");

    let other = std::fs::read(in_repository("models/rgb/first-pass.onnx")).unwrap();
    folder.write("model/first-pass.onnx", other);
    assert_eq!(pod("retrained"), (assumed, true));
    folder.run("calibrate --truth site --save").exits(1).logs("give --model FOLDER");
}

#[test]
fn check_fails_a_thermal_model_that_runs_but_finds_nobody() {
    let folder = with_model_from("models/thermal");
    let check = |options: &str| {
        folder.run(&format!("check --source nowhere --link serial:none:57600 {options}"))
    };
    check("--model model").prints("ok    model      thermal").prints("finds 4 of the 4 people");
    check("--thermal-threshold 1").prints("WARN  model").prints("thermal model only 0 of 4");
    let manifest = folder.read("model/model.toml");
    folder.write("model/model.toml", manifest.replace("least_logit = -", "least_logit = 1"));
    check("--model model").prints("FAIL  model").prints("finds 0 of the 4 people");
}

#[test]
fn a_network_that_gives_one_score_for_everything_is_refused() {
    let folder = with_model();
    // Its output's step becomes 0, and so does every logit.
    let mut onnx = std::fs::read(folder.path("model/second-look.onnx")).unwrap();
    let at = memchr::memmem::rfind(&onnx, &(14.0_f32 / 127.0).to_le_bytes()).unwrap();
    onnx[at..][..4].fill(0);
    folder.write("model/second-look.onnx", onnx);
    folder.run("scan photo.jpg --out mission --model model").exits(1).logs("the same score");
}

#[test]
fn a_graph_that_does_not_match_runs_on_stock_tract_and_says_so() {
    let folder = with_model();
    // The same function through an op that is not fused: an `op_type` of four letters becomes `Max`.
    let mut onnx = std::fs::read(folder.path("model/second-look.onnx")).unwrap();
    let at = onnx.windows(6).position(|bytes| bytes == b"\x22\x04Relu").unwrap();
    onnx[at..][..6].copy_from_slice(b"\x22\x83\x00Max");
    folder.write("model/second-look.onnx", onnx);
    folder
        .run("scan photo.jpg --out mission --model model")
        .exits(0)
        .logs("second-look.onnx runs on stock tract");
    scene::assert_found_once(&folder.frames("mission")[0], &[[80.0, 80.0]]);
}

#[test]
fn a_bad_model_is_refused_before_any_result_is_written() {
    let folder = with_model();
    let manifest = folder.read("model/model.toml");
    let faults = [
        ("format = 4", "format = 5", "upgrade sarspot"),
        ("directions = 16", "directions = 44", "where its manifest implies"),
        ("by_threshold = [[0.3,", "by_threshold = [[0.9,", "rising thresholds"),
        ("stride_px = 8", "stride_px = 0", "`first_pass.stride_px` is 0"),
        ("stride_px = 8", "stride_px = 4", "where its manifest implies"),
        ("crop_px = 98", "crop_px = 112", "takes [1, 98, 98, 3]"),
        ("views = 1", "views = 0", "`looks.views` is 0"),
        ("crop_px", "crop_size", "crop_size"),
        ("second-look.onnx", "lost.onnx", "lost.onnx"),
        ("second-look.onnx", "../photo.jpg", "not an ONNX file"),
    ];
    for (good, bad, cause) in faults {
        folder.write("model/model.toml", manifest.replace(good, bad));
        folder.run("scan photo.jpg --out mission --model model").exits(1).logs(cause);
    }
    folder
        .run("scan photo.jpg --out mission --model sonar")
        .exits(1)
        .logs("there is no model sonar");
    assert!(!folder.path("mission").exists());
}

#[test]
fn the_config_applies_flags_override_it_and_a_wrong_key_is_named_with_its_line() {
    let folder = with_model();
    folder.write("site/team.toml", "\u{feff}[search]\r\nmodel = \"../model\"\r\nthreshold = 1\r\n");
    folder.run("scan photo.jpg --config site/team.toml --out a").exits(0).prints("0 alerts");
    folder
        .run("scan photo.jpg --config site/team.toml --out b --threshold 0.5")
        .exits(0)
        .prints("1 alert");
    for (line, cause) in [("treshold = 0.5", "treshold"), ("threshold = 50", "from 0 to 1")] {
        folder.write("bad.toml", format!("[search]\n{line}\n"));
        folder
            .run("scan photo.jpg --config bad.toml --out c")
            .exits(1)
            .logs("bad.toml")
            .logs("line 2")
            .logs(cause);
    }
}

#[test]
fn bench_times_each_shipped_file_on_both_engines() {
    let report = Folder::new().json("bench --rounds 1");
    let networks = report["networks"].as_array().unwrap();
    assert_eq!(networks.len(), 3);
    for network in networks {
        assert!(in_repository(network["file"].as_str().unwrap()).is_file());
        assert_eq!(network["input_shape"].as_array().unwrap().len(), 4);
        assert!(number(&network["tuned_ms"]) > 0.0 && number(&network["stock_ms"]) > 0.0);
        assert!(number(&network["max_difference"]) < 0.5, "{network}");
    }
    assert!(number(&report["flight"]["frames_per_s"]) > 0.0);
    // These are worked out from the layers' shapes.
    let (first_pass, second_look, judge) = (1011.75, 116_318_208.0, 1_096_082_176.0);
    for (place, expected) in [(2, second_look), (3, judge)] {
        let alone = Folder::new().json(&format!("bench --only {place} --rounds 1"));
        assert_eq!(number(&alone["multiply_adds"]), expected);
    }
    let pixels = f64::from(1920 * 1080 + 960 * 544 + 480 * 272 + 240 * 136 + 120 * 72);
    let looks = number(&report["stages"]["second_looks"]);
    let closer = 1e9 * number(&report["stages"]["gmac"]) - first_pass * pixels;
    let judged = (closer - looks * second_look) / (judge - second_look);
    assert!((judged - judged.round()).abs() < 0.02 && (5.0..looks).contains(&judged), "{report}");
}
