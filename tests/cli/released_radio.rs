//! The ground takes a flight that an earlier release sent. src/link/tests has the other direction.

use std::collections::BTreeSet;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use crate::background::{free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::program::Folder;

/// Gives what `end`, the aircraft or the ground, sent during a whole flight of two alerts.
fn stored_packets(end: &str) -> Vec<Vec<u8>> {
    let lines = include_str!("../fixtures/radio-1-flight.hex").lines();
    lines.filter_map(|line| hex::decode(line.strip_prefix(end)?.trim()).ok()).collect()
}

/// Gives the body of a TUNNEL that was sent without a key.
fn body_of(packet: &[u8]) -> Option<Vec<u8>> {
    (packet[7..10] == [0x81, 1, 0]).then(|| packet[19..packet.len() - 2].to_vec())
}

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    socket
}

#[test]
fn a_released_aircrafts_flight_is_stored_whole_and_answered_as_its_own_ground_did() {
    let (folder, port, aircraft) = (Folder::new(), free_udp_port(), socket());
    let (ground, page) = ground(&folder, port, "");
    ground.says("nobody has spoken");
    for packet in stored_packets("aircraft") {
        aircraft.send_to(&packet, ("127.0.0.1", port)).unwrap();
    }
    wait_for_pictures(&page, 2);
    ground.says("aircraft 7: CAMERA INPUT ENDED");

    let released = Folder::new();
    released.write("old/mission.db", include_bytes!("../fixtures/mission-1-received.db"));
    for (alert, expected) in folder.alerts("ground").iter().zip(released.alerts("old")) {
        for key in
            ["id", "lat", "lon", "radius_m", "peak", "basis", "height_source", "frame", "taken"]
        {
            assert_eq!(alert[key], expected[key], "{key}");
        }
    }
    let coverage = || folder.run("export ground --format coverage").stdout;
    wait_until(|| coverage() == include_str!("../fixtures/mission-1-received.geojson"), coverage);
    assert!(image::open(folder.path("ground/aircraft-7-flight-1/crops/0002.jpg")).is_ok());

    // The last greeting, and each alert's last acknowledgement, say that all is stored.
    let answers: Vec<_> =
        stored_packets("ground").iter().filter_map(|packet| body_of(packet)).collect();
    let acknowledges = |id: u8| answers.iter().rfind(|answer| (answer[0], answer[5]) == (1, id));
    let greeting = answers.iter().rfind(|answer| answer[0] == 0);
    let mut awaited =
        BTreeSet::from([greeting, acknowledges(1), acknowledges(2)].map(Option::unwrap));
    let (mut packet, start) = ([0; 300], Instant::now());
    while !awaited.is_empty() {
        assert!(start.elapsed() < Duration::from_secs(120), "{awaited:?}");
        let length = aircraft.recv(&mut packet).unwrap();
        body_of(&packet[..length]).map(|answer| awaited.remove(&answer));
    }
}
