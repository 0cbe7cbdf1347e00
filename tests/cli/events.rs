//! What `--events` tells other programs.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::{PEOPLE, fly_two_lanes};
use crate::needs::{in_repository, mounting, program};
use crate::program::{Folder, json_lines};
use crate::scene;

/// Gives the last pin under each title.
fn pins<'a>(alerts: impl IntoIterator<Item = &'a Value>) -> BTreeMap<String, String> {
    let pin = |alert: &Value| {
        (
            alert["title"].to_string(),
            json!([alert["lat"], alert["lon"], alert["radius_m"]]).to_string(),
        )
    };
    alerts.into_iter().map(pin).collect()
}

fn named<'a>(events: &'a [Value], name: &'a str) -> impl Iterator<Item = &'a Value> {
    events.iter().filter(move |event| event["event"] == name)
}

#[test]
fn a_scans_events_are_all_of_its_output_and_end_as_the_export_does() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.write("card/z.jpg", "not a picture");
    let run =
        folder.run("scan card --out mission --effort quick --events -").exits(3).logs("PERSON #1");
    let events = json_lines(&run.stdout);
    assert_eq!(pins(named(&events, "alert")), pins(&folder.alerts("mission")));
    assert!(
        named(&events, "fault").any(|fault| fault["text"].to_string().contains("z.jpg")),
        "{events:?}"
    );
    assert_eq!(
        events.last().map(|last| [&last["event"], &last["status"]]),
        Some([&json!("end"), &json!(3)])
    );

    // Another flight's alerts have its letter, and a file is added to.
    folder.scan_scene("mission --effort quick --events logs/events").exits(0).prints("PERSON #B1");
    folder.run("scan nothing --out mission --events logs/events").exits(1);
    let events = json_lines(&folder.read("logs/events"));
    assert_eq!(pins(named(&events, "alert")), pins(&folder.alerts("mission")));
    let ends: Vec<_> = named(&events, "end")
        .map(|end| (end["status"].clone(), end["error"].is_string()))
        .collect();
    assert_eq!(ends, [(json!(0), false), (json!(1), true)]);
    folder
        .run("scan card --out mission --events logs")
        .exits(1)
        .logs("cannot write the events to logs");
}

#[test]
fn the_aircraft_and_the_ground_tell_of_alerts_verdicts_and_faults_as_they_come() {
    let (folder, port) = (Folder::new(), free_udp_port());
    fly_two_lanes(&folder, "card", 0.0);
    let (ground, page) = ground(&folder, port, "--events heard");
    let fly = format!(
        "fly --source card --fps 20 --link udpout:127.0.0.1:{port} --bytes-per-s 5000 --events flown"
    );
    let flight = Background::start(&folder, &fly);
    ground.says("INPUT ENDED");
    wait_for_pictures(&page, PEOPLE.len());
    page.judge(2, json!({ "verdict": "dismissed", "note": "a \"log\"\nagain" }));
    wait_until(|| folder.read("heard").contains(r#""event":"verdict""#), || folder.read("heard"));
    flight.stop();
    ground.stop();
    for (file, mission) in [("flown", "mission"), ("heard", "ground")] {
        let events = json_lines(&folder.read(file));
        assert_eq!(pins(named(&events, "alert")), pins(&folder.alerts(mission)), "{file}");
        assert_eq!(
            named(&events, "fault")
                .filter(|fault| fault["text"].to_string().contains("INPUT ENDED"))
                .count(),
            1
        );
        assert_eq!(events[events.len() - 1]["event"], "end");
    }
    let events = json_lines(&folder.read("heard"));
    let verdicts: Vec<_> = named(&events, "verdict")
        .map(|event| json!([event["id"], event["verdict"], event["note"]]))
        .collect();
    assert_eq!(verdicts, [json!([2, "dismissed", "a \"log\"\nagain"])]);

    // What an earlier start raised may be of another search.
    let again = Background::start(&folder, &fly.replace("flown", "again"));
    again.says("INPUT ENDED");
    again.stop();
    assert_eq!(named(&json_lines(&folder.read("again")), "alert").count(), 0);
}

#[test]
fn a_watched_videos_alerts_and_its_end_are_events() {
    let Some(ffmpeg) = program("ffmpeg") else { return };
    let folder = Folder::new();
    folder.write("scene.jpg", scene::JPEG);
    folder.tool(
        ffmpeg,
        "-v error -loop 1 -i scene.jpg -t 3 -r 4 -preset ultrafast -pix_fmt yuv420p a.mp4",
    );
    let watch = Background::start(
        &folder,
        "watch --source a.mp4 --out mission --listen 127.0.0.1:0 --events told",
    );
    watch.says("PERSON #1").says("VIDEO HAS ENDED");
    wait_until(|| folder.read("told").contains("VIDEO HAS ENDED"), || folder.read("told"));
    watch.stop();
    assert_eq!(
        pins(named(&json_lines(&folder.read("told")), "alert")),
        pins(&folder.alerts("mission"))
    );
}

#[test]
fn a_reader_that_stalls_holds_up_no_search_and_is_told_so_and_then_gets_every_alert() {
    let folder = Folder::new();
    fly_two_lanes(&folder, "card", 0.0);
    folder.tool(Command::new("mkfifo"), "pipe");
    let mut pipe = File::options().read(true).write(true).open(folder.path("pipe")).unwrap();
    // This fills it.
    pipe.write_all(&[b'\n'; 65_536]).unwrap();
    let flight = Background::start(
        &folder,
        "fly --source card --fps 20 --link serial:none:57600 --events pipe",
    );
    flight.says("INPUT ENDED");
    std::thread::sleep(std::time::Duration::from_secs(3));
    flight.stop();
    let lines = BufReader::new(&pipe).lines().map(Result::unwrap).filter(|line| !line.is_empty());
    let lines: Vec<_> = lines.take_while(|line| !line.contains(r#""event":"end""#)).collect();
    let events = json_lines(&lines.join("\n"));
    assert!(
        named(&events, "missed").any(|missed| missed["stalled_s"].as_f64() >= Some(3.0)),
        "{events:?}"
    );
    assert_eq!(pins(named(&events, "alert")), pins(&folder.alerts("mission")));

    // It is wider now, and this fills it again.
    pipe.write_all(&vec![b'\n'; 1 << 20]).unwrap();
    folder.run("scan card --out scanned --effort quick --events pipe").exits(0).logs("has stalled");
}

#[test]
fn an_alert_that_the_disk_refuses_is_an_event_all_the_same() {
    let folder = Folder::new();
    folder.write("card/scene.jpg", scene::JPEG);
    std::fs::create_dir(folder.path("mission")).unwrap();
    let (fly, mount) =
        ("fly --source card --link serial:none:57600 --events told", "-t tmpfs -o ro none mission");
    let Some(command) = mounting(&folder.path(""), mount, env!("CARGO_BIN_EXE_sarspot"), fly)
    else {
        return;
    };
    let flight = Background::of(&folder, command);
    flight.says("PERSON #5");
    wait_until(
        || folder.read("told").matches(r#""is_stored":false"#).count() == 5,
        || folder.read("told"),
    );
    assert!(folder.read("told").contains(r#""title":"PERSON #5""#));
}

#[test]
fn the_example_forwards_every_alert_to_a_real_broker() {
    let Some(mut subscriber) = program("jq").and(program("mosquitto_sub")) else { return };
    let (folder, port) =
        (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    folder.write(
        "broker.conf",
        format!("listener {port} 127.0.0.1\nallow_anonymous true\nlog_type subscribe\n"),
    );
    let mut command = Command::new("/usr/sbin/mosquitto");
    command.arg("-c").arg(folder.path("broker.conf"));
    let broker = Background::of(&folder, command);
    wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok(), || broker.output());
    let address = format!("--host 127.0.0.1 --port {port}");
    subscriber.args(address.split(' ')).args(["--topic", "sarspot/#", "--qos", "1"]);
    let subscriber = Background::of(&folder, subscriber);
    broker.says("sarspot/#");

    fly_two_lanes(&folder, "card", 0.0);
    let mut scan = folder.command("scan card --out mission --effort quick --events -");
    let mut scan = scan.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut example = Command::new(in_repository("examples/alerts-to-mqtt.sh"));
    example.stdin(scan.stdout.take().unwrap());
    folder.tool(example, &address);
    assert!(scan.wait().unwrap().success());
    let exported = pins(&folder.alerts("mission"));
    assert_eq!(exported.len(), PEOPLE.len());
    let received = || {
        Vec::from_iter(subscriber.output().lines().filter_map(|line| line.parse::<Value>().ok()))
    };
    // jq writes a whole number without its point.
    let as_numbers = |pins: BTreeMap<String, String>| {
        pins.into_iter()
            .map(|(title, pin)| (title, serde_json::from_str::<[f64; 3]>(&pin).unwrap()))
            .collect::<Vec<_>>()
    };
    wait_until(
        || as_numbers(pins(&received())) == as_numbers(exported.clone()),
        || subscriber.output(),
    );
}
