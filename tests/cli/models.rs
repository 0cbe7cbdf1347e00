//! Models from disk, the config, and `sarspot bench`.

use crate::needs::in_repository;
use crate::program::{Folder, number};
use crate::scene;

/// A copy of the shipped model in `model`, and a small photo with one person.
fn with_model() -> Folder {
    let folder = Folder::new();
    for file in ["model.toml", "first-pass.onnx", "second-look.onnx"] {
        folder.write(
            &format!("model/{file}"),
            std::fs::read(in_repository("models/rgb").join(file)).unwrap(),
        );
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
fn a_manifest_of_format_1_still_runs() {
    let folder = with_model();
    folder.write("model/model.toml", include_str!("../fixtures/model-1.toml"));
    folder.run("scan photo.jpg --out mission --model model").exits(0);
    scene::assert_found_once(&folder.frames("mission")[0], &[[80.0, 80.0]]);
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
        ("format = 2", "format = 3", "upgrade sarspot"),
        ("stride_px = 8", "stride_px = 0", "`first_pass.stride_px` is 0"),
        ("stride_px = 8", "stride_px = 4", "where its manifest implies"),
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
    assert_eq!(networks.len(), 2);
    for network in networks {
        assert!(in_repository(network["file"].as_str().unwrap()).is_file());
        assert_eq!(network["input_shape"].as_array().unwrap().len(), 4);
        assert!(number(&network["tuned_ms"]) > 0.0 && number(&network["stock_ms"]) > 0.0);
        assert!(number(&network["max_difference"]) < 0.5, "{network}");
    }
    assert!(number(&report["flight"]["frames_per_s"]) > 0.0);
    let alone = Folder::new().json("bench --only 2 --rounds 1");
    assert_eq!(number(&alone["multiply_adds"]).div_euclid(1e5), 1145.0);
    let looks = number(&report["stages"]["second_looks"]);
    assert!(looks >= 5.0);
    // By hand: 2,417 a pixel of 960 by 544 and of 480 by 272, and 114.5 million a look.
    let expected_gmac = 2417.0 * 652_800.0 / 1e9 + looks * 0.1145;
    assert!((number(&report["stages"]["gmac"]) / expected_gmac - 1.0).abs() < 0.001, "{report}");
}
