//! Alerts reach pymavlink over every kind of link, and a dead link loses none.

use std::collections::BTreeSet;
use std::io::{BufRead, BufReader, Read};
use std::net::{TcpListener, UdpSocket};
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::Value;

use crate::finding::crowd;
use crate::needs::peer;
use crate::program::{Folder, json_lines};

struct GroundStation {
    process: Child,
    output: BufReader<ChildStdout>,
    url: String,
}

impl GroundStation {
    fn start(mut peer: Command, kind: &str, alerts: usize, port: u16) -> Self {
        let mut process = peer
            .args([kind, &alerts.to_string(), &port.to_string()])
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let (mut output, mut url) = (BufReader::new(process.stdout.take().unwrap()), String::new());
        output.read_line(&mut url).unwrap();
        GroundStation { process, output, url }
    }

    fn messages(mut self) -> Vec<Value> {
        let mut text = String::new();
        self.output.read_to_string(&mut text).unwrap();
        assert!(self.process.wait().unwrap().success(), "{text}");
        json_lines(&text)
    }
}

fn texts(messages: &[Value]) -> BTreeSet<&str> {
    messages.iter().filter_map(|message| message["text"].as_str()).collect()
}

fn alerts_arrive_over(kind: &str, port: u16) {
    let Some(peer) = peer("read_mavlink.py") else { return };
    let (folder, station) = (Folder::new(), GroundStation::start(peer, kind, 5, port));
    let run = folder
        .scan_scene(&format!("mission --system-id 42 --link {}", station.url))
        .exits(0)
        .prints("Sent 5 of 5");
    let messages = station.messages();
    assert_eq!(
        (&messages[0]["mavpackettype"], &messages[0]["type"]),
        (&"HEARTBEAT".into(), &18.into())
    );
    // QGroundControl pops up only ERROR and worse.
    const CRITICAL: u8 = 2;
    for message in &messages {
        assert_eq!([&message["system"], &message["component"]], [42, 191]);
        assert!(
            message["mavpackettype"] != "STATUSTEXT" || message["severity"] == CRITICAL,
            "{message}"
        );
    }
    let printed = run
        .stdout
        .lines()
        .filter(|line| line.starts_with("PERSON"))
        .filter_map(|line| line.split("  ").next());
    assert_eq!(texts(&messages), printed.collect());
}

#[test]
fn alerts_arrive_over_udpout() {
    alerts_arrive_over("udpin", 0);
}

#[test]
fn alerts_arrive_over_udpin() {
    let port = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    alerts_arrive_over("udpout", port);
}

#[test]
fn alerts_arrive_over_tcp() {
    alerts_arrive_over("tcpin", 0);
}

#[test]
fn alerts_arrive_over_a_serial_port() {
    alerts_arrive_over("pty", 0);
}

#[test]
fn more_alerts_than_the_channel_holds_all_arrive_once_the_link_comes_up() {
    let Some(peer) = peer("read_mavlink.py") else { return };
    let (folder, port) =
        (Folder::new(), TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port());
    folder.write("crowd.jpg", crowd(15, 10).0);
    let mut scan = folder.command(&format!(
        "scan crowd.jpg --out mission --link tcp:127.0.0.1:{port} --link-wait 100"
    ));
    let mut scan = scan.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut printed = BufReader::new(scan.stdout.take().unwrap()).lines();
    assert!(printed.any(|line| line.unwrap().starts_with("PERSON #150 ")));

    let messages = GroundStation::start(peer, "tcpin", 150, port).messages();
    let ids: BTreeSet<String> = texts(&messages)
        .into_iter()
        .filter_map(|text| text.split(' ').nth(1))
        .map(str::to_owned)
        .collect();
    assert_eq!(ids, (1..=150).map(|id| format!("#{id}")).collect());
    assert!(scan.wait().unwrap().success());
}

#[test]
fn a_link_that_never_comes_up_fails_the_scan_but_loses_no_alert() {
    let folder = Folder::new();
    let run = folder.scan_scene("mission --link serial:no-such-radio:57600 --link-wait 0").exits(1);
    run.logs("is down")
        .logs("5 alerts could not be sent")
        .prints("PERSON #5")
        .prints("Sent 0 of 5");
    assert_eq!(folder.alerts("mission").len(), 5);
}
