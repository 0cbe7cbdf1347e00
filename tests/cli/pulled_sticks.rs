//! The packaged service in a guest, whose USB sticks are pulled while it writes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixStream;
use std::process::Command;

use serde_json::{Value, json};

use crate::background::{Background, wait_until};
use crate::flight::{HEIGHT_M, Record, World, degrees};
use crate::needs::in_repository;
use crate::packages::package;
use crate::program::{Folder, small_model_files};
use crate::scene;
use crate::sticks::flights_on;

const PULLS: u64 = 50;
/// Each has one person, and the guest takes one every two seconds.
const PHOTOS: u32 = 900;
const STICKS: [(&str, &str); 2] = [("vfat", "-F 32 -n SARSPOT"), ("exfat", "-L Sarspot2")];

/// This speaks qemu's machine protocol.
struct Machine(BufReader<UnixStream>);

impl Machine {
    fn ask(&mut self, command: &str, arguments: Value) -> Value {
        writeln!(self.0.get_mut(), "{}", json!({ "execute": command, "arguments": arguments }))
            .unwrap();
        let mut answers = (&mut self.0).lines().map(|line| line.unwrap().parse::<Value>().unwrap());
        let answer =
            answers.find(|answer| answer.get("return").or(answer.get("error")).is_some()).unwrap();
        assert!(answer.get("error").is_none(), "{command}: {answer}");
        answer["return"].clone()
    }

    /// It is slow, as a cheap stick is, so that a pull falls between two of its writes.
    fn plug(&mut self, folder: &Folder, kind: &str) {
        let drive = format!(
            "if=none,id=stick,format=raw,throttling.iops-write=100,file={}",
            folder.path(kind).display()
        );
        self.ask(
            "human-monitor-command",
            json!({ "command-line": format!("drive_add 0 {drive}") }),
        );
        self.ask(
            "device_add",
            json!({ "driver": "usb-storage", "drive": "stick", "id": "plug", "removable": true }),
        );
    }

    fn writes(&mut self) -> u64 {
        self.ask("query-blockstats", json!({}))[0]["stats"]["wr_operations"].as_u64().unwrap()
    }

    fn pull(&mut self) {
        self.ask("device_del", json!({ "id": "plug" }));
        wait_until(
            || self.ask("query-blockstats", json!({})) == json!([]),
            || "the drive stays".into(),
        );
    }
}

/// Reads the stick as it was left, unrepaired, with the Sleuth Kit. It gives the titles of its alerts.
///
/// It must still have the `frames` that it had before, which are brought up to date.
fn titles_on(folder: &Folder, kind: &str, frames: &mut BTreeSet<OsString>) -> Vec<String> {
    let before = std::mem::take(frames);
    _ = fs::remove_dir_all(folder.path("read"));
    folder.tool(Command::new("tsk_recover"), &format!("-a {kind} read"));
    let [flight] = &flights_on(folder, "read/flights")[..] else {
        panic!("{kind} has not one flight")
    };
    let database = rusqlite::Connection::open(folder.path(flight).join("mission.db")).unwrap();
    let soundness: String =
        database.query_row("PRAGMA integrity_check", [], |row| row.get(0)).unwrap();
    assert_eq!(soundness, "ok", "{kind}");
    for frame in
        fs::read_dir(folder.path(flight).join("frames")).into_iter().flatten().map(Result::unwrap)
    {
        let is_whole = || {
            image::open(frame.path()).is_ok()
                && fs::read(frame.path()).unwrap().ends_with(&[0xff, 0xd9])
        };
        assert!(frame.file_name() == ".writing" || is_whole(), "{frame:?} on {kind}");
        frames.extend(Some(frame.file_name()).filter(|name| name != ".writing"));
    }
    // The one that was being renamed at the last pull may have been taken back at mounting, to be copied again.
    assert!(before.difference(frames).count() <= 1, "{kind} has lost frames");
    titles(folder, flight)
}

/// A pull may leave two under one name, until the stick is next written.
fn databases_on(folder: &Folder, kind: &str) -> usize {
    folder.tool(Command::new("fls"), &format!("-r -u {kind}")).matches("mission.db").count()
}

fn titles(folder: &Folder, mission: &str) -> Vec<String> {
    folder.alerts(mission).iter().map(|alert| alert["title"].as_str().unwrap().to_owned()).collect()
}

fn write_photos(folder: &Folder) {
    let picture = World::with(&[[0.0; 2]]).picture([0.0; 2], 0.0, HEIGHT_M);
    let mut middle = image::imageops::crop_imm(&picture, 480, 360, 240, 180).to_image();
    for number in 0..PHOTOS {
        middle.iter_mut().take(5000).for_each(|level| *level ^= fastrand::u8(..2));
        let place = degrees([20.0 * f64::from(number), 0.0]);
        let record = Record::dji(place, HEIGHT_M / 5.0, [0.0, -90.0, 0.0]);
        folder.write(&format!("photos/{number:04}.jpg"), record.on(&scene::jpeg(&middle)));
    }
    folder.tool(Command::new("tar"), "-cf photos.tar photos");
}

#[test]
#[ignore = "it needs a guest kernel; run `make test-slow`"]
fn in_a_guest_a_stick_that_is_pulled_at_any_moment_costs_no_alert_and_still_opens() {
    let (folder, port) =
        (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    write_photos(&folder);
    for (kind, options) in STICKS {
        File::create(folder.path(kind)).unwrap().set_len(300 << 20).unwrap();
        folder.tool(Command::new(format!("/sbin/mkfs.{kind}")), &format!("{options} {kind}"));
    }
    let mut command = Command::new(in_repository("tests/guest/vm"));
    let devices = format!(
        "-device qemu-xhci -qmp unix:qmp,server=on,wait=off -serial tcp:127.0.0.1:{port},server=on,wait=off"
    );
    command.current_dir(folder.path("")).envs([
        ("SYSTEMD", "1"),
        ("LIMIT_S", "2000"),
        ("QEMU_ARGS", &devices),
    ]);
    command.args(["stick.sh", "packaged.sh"].map(|name| in_repository("tests/guest").join(name)));
    command.arg(package(&folder).unwrap()).arg("photos.tar").args(small_model_files());
    let guest = Background::of(&folder, command);
    wait_until(|| folder.path("qmp").exists(), || guest.output());
    let mut machine = Machine(BufReader::new(UnixStream::connect(folder.path("qmp")).unwrap()));
    machine.ask("qmp_capabilities", json!({}));
    let ground = Background::start(
        &folder,
        &format!("ground --link tcp:127.0.0.1:{port} --out ground --listen 127.0.0.1:0"),
    );
    ground.says("PERSON #3 ");

    let mut frames = [BTreeSet::new(), BTreeSet::new()];
    for pull in 0..PULLS + 2 {
        let (kind, mut rng) = (STICKS[pull as usize % 2].0, fastrand::Rng::with_seed(pull));
        machine.plug(&folder, kind);
        // Each stick's first turn is long enough for it to get a flight.
        let writes = if pull < 2 { 100 } else { rng.u64(1..120) };
        wait_until(|| machine.writes() >= writes, || format!("pull {pull}: {kind} is not written"));
        machine.pull();
        let (on_stick, heard) = (
            titles_on(&folder, kind, &mut frames[pull as usize % 2]),
            titles(&folder, "ground").len(),
        );
        println!(
            "pull {pull}, {kind}, after {writes} writes: {} alerts on it, {heard} heard",
            on_stick.len()
        );
        println!("it has {} databases", databases_on(&folder, kind));
        ground.says(&format!("PERSON #{} ", heard.max(on_stick.len()) + 1));
    }

    machine.plug(&folder, "exfat");
    machine.ask("device_add", json!({ "driver": "usb-kbd" }));
    let (told, heard) = (guest.ends(), titles(&folder, "ground"));
    ground.stop();
    assert!(
        told.contains(&format!("ALERTS ON BOARD: {}.", heard.len())),
        "{} heard\n{told}",
        heard.len()
    );
    assert_eq!(titles_on(&folder, "exfat", &mut frames[1]).len(), heard.len());
    assert_eq!((frames[1].len(), databases_on(&folder, "exfat")), (heard.len(), 1));
    folder.run("scan read --out ground --effort quick").exits(0);
    assert_eq!(titles(&folder, "ground").len(), heard.len());
}
