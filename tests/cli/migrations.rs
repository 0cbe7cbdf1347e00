//! Missions that earlier releases wrote open whole, and one from a later release is left alone.
//!
//! The fixtures are a scan, a flight and what the ground received of that flight, each with
//! verdicts. The files beside them are what their own release exported.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::path::PathBuf;
use std::process::Command;

use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::ground;
use crate::missions::stored_mission;
use crate::needs::{in_repository, mounting, program};
use crate::program::{Folder, Run};
use crate::scene;
use crate::searches::what_was_said;

const FIXTURES: [&str; 3] = ["mission-1", "mission-1-flight", "mission-1-received"];
/// The fixtures with later numbers are the same missions, as the release with that schema left them.
const SCHEMAS: [u32; 5] = [1, 2, 3, 4, 5];

fn fixture(name: &str) -> Vec<u8> {
    fs::read(in_repository("tests/fixtures").join(name)).unwrap()
}

/// The folder `old` holds the fixture.
fn with_old(name: &str) -> Folder {
    let folder = Folder::new();
    folder.write("old/mission.db", fixture(&format!("{name}.db")));
    folder
}

fn query<T: rusqlite::types::FromSql>(folder: &Folder, mission: &str, sql: &str) -> T {
    let database = rusqlite::Connection::open(folder.path(mission).join("mission.db")).unwrap();
    database.query_row(sql, [], |row| row.get(0)).unwrap()
}

fn version(folder: &Folder, mission: &str) -> u32 {
    query(folder, mission, "PRAGMA user_version")
}

#[track_caller]
fn assert_exports_as_released(name: &str, run: impl Fn(&str) -> Run) {
    let name = name.replace(char::is_numeric, "1");
    let released = |extension| String::from_utf8(fixture(&format!("{name}.{extension}"))).unwrap();
    assert_eq!(
        run("export old --format csv --only all").exits(0).stdout,
        released("csv"),
        "{name}"
    );
    if name != "mission-1" {
        assert_eq!(run("export old --format coverage").exits(0).stdout, released("geojson"));
    }
    run("export old --format html --only all")
        .exits(0)
        .prints("data:image/jpeg;base64,/9j/")
        .prints("Searched (green): 0.");
}

fn files(folder: &Folder, below: &str) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = walkdir::WalkDir::new(folder.path(below))
        .into_iter()
        .map(|entry| entry.unwrap().into_path());
    paths.map(|path| (path.clone(), fs::read(path).unwrap_or_default())).collect()
}

#[test]
fn each_kind_of_mission_exports_the_same_after_migration_and_has_a_new_ones_tables() {
    let columns = "SELECT group_concat(part.name || '.' || column.name || ' ' || column.type)
        FROM (SELECT name FROM sqlite_schema ORDER BY name) AS part, pragma_table_info(part.name) AS column";
    let new = Folder::new();
    new.scan_scene("new --effort quick").exits(0);
    let of_schema =
        |schema: u32| FIXTURES.map(|name| (name.replace('1', &schema.to_string()), schema));
    for (name, released_version) in SCHEMAS.into_iter().flat_map(of_schema) {
        let name = name.as_str();
        let folder = with_old(name);
        let verdicts = |table: &str| -> String {
            let row = "json_array(id, alert_id, verdict, note, round(given_s, 3))";
            query(&folder, "old", &format!("SELECT group_concat({row}) FROM {table}"))
        };
        let table_before = if released_version < 5 { "verdicts" } else { "statements" };
        let (version_before, verdicts_before) = (version(&folder, "old"), verdicts(table_before));
        assert_exports_as_released(name, |arguments| folder.run(arguments));
        assert_eq!(
            [version_before, version(&folder, "old")],
            [released_version, version(&new, "new")]
        );
        assert_eq!(verdicts("statements"), verdicts_before);
        assert_eq!(query::<String>(&folder, "old", columns), query::<String>(&new, "new", columns));
        assert_eq!(
            query::<u32>(&folder, "old", "SELECT count(*) FROM pragma_foreign_key_check"),
            0
        );
        assert_eq!(query::<u32>(&folder, "old", "SELECT count(*) FROM frames WHERE name = ''"), 0);
    }
}

#[test]
fn a_migration_that_is_killed_at_any_write_loses_nothing() {
    let Some(_) = program("strace") else { return };
    for name in FIXTURES {
        let mut kills = 0;
        for call in ["pwrite64", "fsync", "fdatasync", "ftruncate", "unlink", "unlinkat"] {
            for nth in 1.. {
                let (folder, mut traced) = (with_old(name), Command::new("strace"));
                traced.args([
                    "-o",
                    "trace",
                    "-e",
                    &format!("inject=?{call}:signal=KILL:when={nth}"),
                ]);
                traced.args([
                    env!("CARGO_BIN_EXE_sarspot"),
                    "export",
                    "old",
                    "--format",
                    "csv",
                    "--only",
                    "all",
                ]);
                let traced = traced.current_dir(folder.path("")).output().unwrap();
                if traced.status.code().is_some() {
                    Run::from(traced).exits(0);
                    break;
                }
                kills += 1;
                let export = folder.run("export old --format csv --only all").exits(0);
                assert!(
                    export.stdout.as_bytes() == fixture(&format!("{name}.csv")),
                    "{name}: {call} {nth}"
                );
                assert_eq!(query::<String>(&folder, "old", "PRAGMA integrity_check"), "ok");
                let swaths: u32 = query(&folder, "old", "SELECT count(*) FROM coverage");
                assert_eq!(swaths, if name.ends_with("received") { 2 } else { 0 });
            }
        }
        assert!(kills > 10, "{name}: {kills}");
    }
}

#[test]
fn an_older_folder_that_is_read_only_still_opens_for_review_and_export() {
    for name in FIXTURES {
        let folder = with_old(name);
        let read_only = |arguments: &str| {
            mounting(
                &folder.path(""),
                "--bind -o ro old old",
                env!("CARGO_BIN_EXE_sarspot"),
                arguments,
            )
        };
        let Some(review) = read_only("review old --listen 127.0.0.1:0") else { return };
        assert_exports_as_released(name, |arguments| {
            read_only(arguments).unwrap().output().unwrap().into()
        });
        let review = Background::of(&folder, review);
        let (page, json) = (review.page(), ["Content-Type: application/json"]);
        let (status, _, crop) = page.ask(&format!("GET {}/crops/1", page.first_mission()), &[], "");
        assert!(status == 200 && image::load_from_memory(&crop).is_ok());
        let verdict = format!("POST {}/alerts/1/verdict", page.first_mission());
        let (status, _, words) = page.ask(&verdict, &json, r#"{"verdict":"dismissed"}"#);
        assert!(status == 500 && String::from_utf8(words).unwrap().contains("copy the folder"));
    }
}

#[test]
fn a_folder_that_an_older_release_is_still_writing_to_is_read_and_not_migrated() {
    for (name, lock) in
        [("mission-1-flight", "old/scan.lock"), ("mission-1-received", "ground.lock")]
    {
        let folder = with_old(name);
        let lock = File::create(folder.path(lock)).unwrap();
        lock.lock().unwrap();
        let before = files(&folder, "old");
        assert_exports_as_released(name, |arguments| folder.run(arguments));
        assert!(files(&folder, "old") == before);
    }
}

#[test]
fn a_flight_goes_on_in_an_older_folder_and_the_ground_in_its_own() {
    let (folder, port) = (with_old("mission-1-flight"), free_udp_port());
    folder.write("ground/aircraft-7-flight-1/mission.db", fixture("mission-1-received.db"));
    folder.write("ground/ground.lock", "");
    let searched_bytes: u32 = query(&folder, "old", "SELECT record ->> 'photo_bytes' FROM frames");
    // By its name and size this photo was searched before. If it were read, it would prove damaged.
    folder.write("card/27.jpg", vec![0; searched_bytes as usize]);
    folder.write("card/new.jpg", scene::jpeg(&scene::close_up([600, 400], [300.0, 200.0])));
    let (_ground, page) = ground(&folder, port, "--bytes-per-s 5000");
    let fly =
        format!("fly --source card --out old --link udpout:127.0.0.1:{port} --bytes-per-s 5000");
    let flight = Background::start(&folder, &fly);
    flight.says("1 of the 2 photos were searched before").says("PERSON #3");

    // Only the flight that the ground has stored can still give this picture.
    wait_until(|| folder.alerts("ground").len() == 3, || flight.output());
    let uid: String = query(&folder, "ground/aircraft-7-flight-1", "SELECT uid FROM mission");
    assert_eq!(page.ask(&format!("POST /api/missions/{uid}/alerts/1/larger"), &[], "").0, 202);
    let size =
        || query::<String>(&folder, "ground/aircraft-7-flight-1", "SELECT size FROM pictures");
    wait_until(|| size() == "larger", || flight.output());
    flight.stop();
    let recordings: u32 = query(&folder, "old", "SELECT count(recording) FROM frames");
    assert_eq!((folder.frames("old").len(), recordings), (3, 3));
}

#[test]
fn a_folder_from_a_newer_release_is_refused_untouched_by_every_command() {
    let folder = Folder::new();
    stored_mission(&folder, "all/newer").pragma_update(None, "user_version", 99).unwrap();
    folder.write("all/ground.lock", "");
    folder.write("scene.jpg", scene::JPEG);
    let before = files(&folder, "all");
    for command in [
        "export all/newer --format csv",
        "review all/newer --listen 127.0.0.1:0",
        "dataset all/newer --out verdicts",
        "scan scene.jpg --out all/newer",
        "fly --source scene.jpg --out all/newer --link serial:none:57600",
        "ground --out all --link serial:none:57600 --listen 127.0.0.1:0",
    ] {
        folder.run(command).exits(1).logs("from a newer release").logs("upgrade sarspot");
        assert!(files(&folder, "all") == before, "{command}");
    }
}

#[test]
fn an_older_scan_takes_another_flight_and_is_not_migrated_by_a_fly_that_it_refuses() {
    let folder = with_old("mission-1");
    folder.write("scene.jpg", scene::JPEG);
    folder
        .run("fly --source scene.jpg --out old --link serial:none:57600")
        .exits(1)
        .logs("not a flight's");
    assert!(fs::read(folder.path("old/mission.db")).unwrap() == fixture("mission-1.db"));

    let before = what_was_said(&folder.alerts("old"));
    folder.scan_scene("old --effort quick").exits(0).prints("Flight B: 1 file and 5 alerts");
    let after = what_was_said(&folder.alerts("old"));
    assert!(before.is_subset(&after) && after.len() == before.len() + 5, "{after:?}");
}
