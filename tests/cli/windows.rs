//! The Windows zip under Wine, beside this build.

use std::process::Command;

use crate::background::Background;
use crate::flight::{HEIGHT_M, HOME, Record};
use crate::needs::{in_repository, shared};
use crate::program::{Folder, Run, under_wine};
use crate::scene;

fn unpacked() -> Folder {
    let zip = std::env::var_os("SARSPOT_ZIP").expect("`make test-windows` names the zip");
    let (folder, file) = (Folder::new(), std::fs::File::open(in_repository("").join(zip)).unwrap());
    zip::ZipArchive::new(file).unwrap().extract(folder.path("")).unwrap();
    folder
}

fn on_windows(folder: &Folder, arguments: &[&str]) -> Command {
    let mut command = under_wine(&folder.path("sarspot/sarspot.exe"));
    command.current_dir(folder.path("")).args(arguments);
    command
}

fn run(folder: &Folder, arguments: &[&str]) -> Run {
    on_windows(folder, arguments).output().unwrap().into()
}

/// Wine has the whole file system as drive Z.
fn with_drive(folder: &Folder, name: &str) -> String {
    format!("Z:{}", folder.path(name).display()).replace('/', "\\")
}

#[test]
#[ignore = "it needs the Windows zip; run `make test-windows`"]
fn quickly_a_mission_on_a_long_foreign_path_is_the_same_as_here_and_moves_both_ways() {
    let (folder, deep) = (unpacked(), "Größe 山".to_owned() + &"/a rather long name".repeat(15));
    let photo = Record::dji(HOME, HEIGHT_M / 6.0, [0.0, -90.0, 0.0])
        .on(&scene::jpeg(&scene::close_up([200, 160], [80.0, 80.0])));
    folder.write(&format!("{deep}/DCIM/ü.jpg"), &photo);
    folder.write("card/DCIM/ü.jpg", &photo);
    let (card, out) = (with_drive(&folder, &deep), with_drive(&folder, &format!("{deep}/there")));
    let here = folder.run("scan card --out here --effort quick").exits(0).stderr;
    let kernel = here.split(" on ").nth(1).unwrap().split(',').next().unwrap();
    let there = run(&folder, &["scan", &card, "--out", &out, "--effort", "quick"])
        .exits(0)
        .logs(kernel)
        .prints("1 alert");
    assert!(kernel != "portable" && !(there.stdout + &there.stderr).contains('\x1b'));
    std::fs::rename(folder.path(&format!("{deep}/there")), folder.path("there")).unwrap();
    assert_eq!(folder.read("there/detections.jsonl"), folder.read("here/detections.jsonl"));

    let review = |mission| ["review", mission, "--footage", "card", "--listen", "127.0.0.1:0"];
    let pages = [
        Background::of(&folder, on_windows(&folder, &review("here"))),
        Background::start(&folder, &review("there").join(" ")),
    ];
    for page in pages.iter().map(Background::page) {
        let verdict = r#"{"verdict":"confirmed","note":"Größe"}"#;
        assert_eq!(
            page.ask(
                &format!("POST {}/alerts/1/verdict", page.first_mission()),
                &["Content-Type: application/json"],
                verdict
            )
            .0,
            204
        );
        assert_eq!(page.ask(&format!("GET {}/frames/1", page.first_mission()), &[], "").0, 200);
    }
    for mission in ["here", "there"] {
        let export = ["export", mission, "--format", "csv"];
        assert_eq!(
            run(&folder, &export).exits(0).prints("Größe").stdout,
            folder.run(&export.join(" ")).stdout
        );
    }
}

#[test]
#[ignore = "it needs the Windows zip; run `make test-windows`"]
fn quickly_it_names_its_remedies_takes_wildcards_and_stops_at_ctrl_c() {
    let folder = unpacked();
    folder.write("card/a.mp4", "");
    run(&folder, &["scan", "card\\*.mp4", "--out", "mission"]).exits(1).logs("winget install");
    let ground = Background::of(
        &folder,
        on_windows(&folder, &["ground", "--link", "serial:COM17:57600", "--listen", "127.0.0.1:0"]),
    );
    ground.says("link serial:COM17:57600 is down").signal("INT");
    ground.ends();

    let started = Background::of(&folder, on_windows(&folder, &["start", "--no-browser"]));
    let page = started.page();
    let drives = page.json(&format!("/api/folders?{}", page.url.split_once('?').unwrap().1));
    assert!(
        drives["entries"].as_array().unwrap().iter().any(|drive| drive["path"] == "C:\\"),
        "{drives}"
    );
}

#[test]
#[ignore = "it needs the Windows zip; run `make test-windows`"]
fn the_development_photos_give_the_same_detections_as_here() {
    let (Some(photos), folder) = (shared("data/rgb/dev"), unpacked()) else { return };
    folder.link("card", &photos);
    folder.run("scan card --out here").exits(0);
    run(&folder, &["scan", "card", "--out", "there"]).exits(0).logs(" on avx");
    assert_eq!(folder.read("there/detections.jsonl"), folder.read("here/detections.jsonl"));
}
