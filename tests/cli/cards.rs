//! A card as it comes, and the folder that results go to.

use std::process::Stdio;

use crate::flight::fly_two_lanes;
use crate::program::{Folder, Run};
use crate::scene;

fn photo() -> Vec<u8> {
    scene::jpeg(&scene::close_up([160, 160], [80.0, 80.0]))
}

fn names(folder: &Folder, mission: &str) -> Vec<String> {
    folder.frames(mission).iter().map(|frame| frame["frame"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn every_photo_on_a_card_is_searched_once_under_its_own_name() {
    let folder = Folder::new();
    let photos =
        ["DCIM/100MEDIA/DJI_0001.JPG", "DCIM/101MEDIA/DJI_0001.JPG", "vol d'été/forêt 2.Jpeg"];
    let litter = [
        "DCIM/100MEDIA/._DJI_0001.JPG",
        ".Trashes/old.jpg",
        "$RECYCLE.BIN/old.jpg",
        "MISC/DJI_0001.THM",
    ];
    photos.iter().chain(&litter).for_each(|name| folder.write(&format!("card/{name}"), photo()));
    ["notes.txt", "Thumbs.db", "LICENSE", "DCIM/100MEDIA/dji_0001.dng"]
        .iter()
        .for_each(|name| folder.write(&format!("card/{name}"), "stray"));
    folder.link("card/DCIM/loop", &folder.path("card"));
    folder
        .run("scan card card/DCIM --out mission")
        .exits(0)
        .prints("Searched 3 of 3")
        .prints("3 alerts");
    assert_eq!(names(&folder, "mission"), photos);
}

#[test]
fn footage_that_cannot_be_searched_gives_status_3_and_is_named_in_full_everywhere() {
    let folder = Folder::new();
    folder.write("card/DJI_0000.JPG", photo());
    let raws = (1..=14).map(|number| format!("DJI_{number:04}.DNG"));
    let others: Vec<String> = raws.chain(["CAM_1.OSV".into(), "CAM_2.NEW".into()]).collect();
    for name in others.iter().map(String::as_str).chain(["DJI_0000.DNG"]) {
        folder.write(&format!("card/{name}"), [0, 1, 2, 255].repeat(500));
    }
    let scan = folder.run("scan card --out UNFINISHED-north").exits(3).prints("ONLY 1 of 17 files");
    let [report, table] = ["html", "csv"]
        .map(|format| folder.run(&format!("export UNFINISHED-north --format {format}")).exits(0));
    for text in [scan.stdout, report.stdout, table.stderr] {
        assert!(others.iter().all(|name| text.contains(name)), "{text}");
        assert!(!text.contains("DJI_0000.DNG"), "{text}");
    }
}

#[test]
fn namesakes_on_two_cards_stay_apart() {
    let folder = Folder::new();
    ["one/1.jpg", "two/1.jpg"].iter().for_each(|name| folder.write(name, photo()));
    folder.run("scan one two --out mission").exits(0);
    assert_eq!(names(&folder, "mission"), ["one/1.jpg", "two/1.jpg"]);
}

#[test]
fn a_name_cannot_forge_a_line_of_output() {
    let folder = Folder::new();
    folder.write("card/a\nPERSON #9\u{1b}[2J.jpg", photo());
    let run = folder.run("scan card --out mission").exits(0);
    assert_eq!(run.stdout.lines().filter(|line| line.starts_with("PERSON")).count(), 1);
    assert!(!run.stdout.contains('\u{1b}'));
    assert_eq!(names(&folder, "mission"), ["a\nPERSON #9\u{1b}[2J.jpg"]);
}

#[test]
fn no_photos_is_an_error_and_not_nobody_found() {
    let folder = Folder::new();
    folder.write("card/notes.txt", "");
    folder.run("scan card --out mission").exits(1).logs("card holds no photos");
    folder.run("scan card/notes.txt --out mission").exits(1).logs("nothing was searched");
    folder.run("scan missing --out mission").exits(1).logs("cannot open missing");
    assert!(!folder.path("mission").exists());
}

#[test]
fn a_missions_own_pictures_are_not_searched() {
    let folder = Folder::new();
    folder.write("card/1.jpg", photo());
    folder.run("scan card --out card/first").exits(0);
    folder.run("scan card --out card/first --threshold 1").exits(0);
    assert_eq!(names(&folder, "card/first"), ["1.jpg"]);
    folder.run("scan card --out card/second").exits(0);
    assert_eq!(names(&folder, "card/second"), ["1.jpg"]);
}

#[test]
fn a_closed_output_does_not_end_the_scan() {
    let folder = Folder::new();
    (0..5).for_each(|index| folder.write(&format!("card/{index}.jpg"), photo()));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut scan = folder.command("scan card --out mission");
    assert!(scan.stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap().success());
    assert_eq!(folder.alerts("mission").len(), 5);
}

#[test]
fn alerts_are_still_told_when_the_disk_takes_no_more_and_the_scan_resumes_later() {
    let folder = Folder::new();
    (0..20).for_each(|index| folder.write(&format!("card/{index}.jpg"), photo()));
    let mut shell = std::process::Command::new("sh");
    shell.args([
        "-c",
        r#"trap "" XFSZ; ulimit -f 300; exec "$0" scan card --out mission"#,
        env!("CARGO_BIN_EXE_sarspot"),
    ]);
    let run = Run::from(shell.current_dir(folder.path("")).stdin(Stdio::null()).output().unwrap());
    run.exits(1).prints("PERSON #20").logs("are incomplete");
    assert!((1..20).contains(&folder.frames("mission").len()), "whole lines are kept");
    folder.run("scan card --out mission").exits(0).logs("resuming").prints("20 alerts");
    assert_eq!(folder.frames("mission").len(), 20);
}

#[test]
fn a_scan_that_goes_on_after_a_pulled_card_equals_an_unbroken_one() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 180.0);
    let scan = |out: &str| folder.run(&format!("scan card --effort quick --out {out}"));
    let results = |out: &str| {
        let table = folder.run(&format!("export {out} --format csv")).stdout.replace(out, "");
        (folder.read(&format!("{out}/detections.jsonl")), table, folder.searched_ha(out))
    };
    scan("unbroken").exits(0);
    let name = |index: usize| format!("card/DJI_{index:04}.JPG");
    let wholes: Vec<Vec<u8>> =
        (0..10).map(|index| std::fs::read(folder.path(&name(index))).unwrap()).collect();
    // The card goes after the first photo of a lane, comes back for a moment, or loses some in the middle.
    for (out, tries) in
        [("early", vec![1..10, 1..10]), ("twice", vec![3..10, 6..10]), ("loose", vec![8..9, 8..9])]
    {
        for unreadable in tries {
            for (index, whole) in wholes.iter().enumerate() {
                let zeros = vec![0; whole.len()];
                folder
                    .write(&name(index), if unreadable.contains(&index) { &zeros } else { whole });
            }
            scan(out).exits(3);
        }
        wholes.iter().enumerate().for_each(|(index, whole)| folder.write(&name(index), whole));
        scan(out).exits(0).prints(": 4 alerts.");
        assert_eq!(results(out), results("unbroken"), "{out}");
    }
}

#[test]
fn bad_usage_exits_with_two() {
    let folder = Folder::new();
    for flags in
        ["--threshold 50", "--threshold nan", "--threads 0", "--merge best", "--link 14550"]
    {
        folder.run(&format!("scan card --out mission {flags}")).exits(2);
    }
}
