//! An aircraft and a ground of different releases work together.

use std::collections::BTreeMap;
use std::net::UdpSocket;
use std::time::{Duration, Instant};

use crate::background::{Background, free_udp_port, wait_until};
use crate::delivery::{ground, wait_for_pictures};
use crate::flight::fly_two_lanes;
use crate::program::Folder;
use crate::radio_format_1::{FromAircraft, FromGround, Picture, Size, read, stored_packets};

fn socket() -> UdpSocket {
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    socket.set_read_timeout(Some(Duration::from_secs(120))).unwrap();
    socket
}

#[test]
fn a_released_aircrafts_flight_is_stored_whole_and_answered_in_words_that_it_reads() {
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
    for (own, theirs) in folder.alerts("ground").iter().zip(released.alerts("old")) {
        for key in
            ["id", "lat", "lon", "radius_m", "peak", "basis", "height_source", "frame", "taken"]
        {
            assert_eq!(own[key], theirs[key], "{key}");
        }
    }
    let coverage = || folder.run("export ground --format coverage").stdout;
    wait_until(|| coverage() == include_str!("../fixtures/mission-1-received.geojson"), coverage);
    assert!(image::open(folder.path("ground/aircraft-7-flight-1/crops/0002.jpg")).is_ok());

    let (mut pictures, mut swaths_stored, mut packet) = (BTreeMap::new(), 0, [0; 300]);
    while pictures != [1, 2].map(|id| (id, Some(Size::Thumbnail))).into() || swaths_stored < 2 {
        let length = aircraft.recv(&mut packet).unwrap();
        match read(&packet[..length]) {
            Some((_, FromGround::Ack { key, picture, .. })) => _ = pictures.insert(key.1, picture),
            Some((_, FromGround::Hello { swaths, .. })) => swaths_stored = swaths,
            _ => {}
        }
    }
}

/// The stored answers are to another run, so each is given this flight's instead.
fn readdressed(packet: &[u8], from: [u8; 4], to: [u8; 4]) -> Vec<u8> {
    let mut packet = packet[..packet.len() - 2].to_vec();
    let at = packet.windows(4).position(|bytes| bytes == from).unwrap();
    packet[at..at + 4].copy_from_slice(&to);
    packet.extend(mavlink::calculate_crc(&packet[1..], 147).to_le_bytes());
    packet
}

#[test]
fn a_released_ground_reads_all_that_a_flight_or_a_scan_sends_and_its_answers_are_understood() {
    let stored = stored_packets("ground");
    let acknowledgement = |id: u32, wanted: Option<Size>, run: [u8; 4]| {
        stored.iter().find_map(|packet| match read(packet)? {
            (_, FromGround::Ack { key, picture, .. }) if key.1 == id && picture == wanted => {
                Some(readdressed(packet, key.0, run))
            }
            _ => None,
        })
    };
    let hello = |run: [u8; 4]| {
        stored.iter().find_map(|packet| match read(packet)? {
            (_, FromGround::Hello { run: old, swaths: 0 }) => Some(readdressed(packet, old, run)),
            _ => None,
        })
    };
    for command in ["fly --fps 20 --source", "scan --effort quick"] {
        let (folder, ground) = (Folder::new(), socket());
        fly_two_lanes(&folder, "card", 0.0);
        let link = format!("--link udpout:{} --bytes-per-s 5000", ground.local_addr().unwrap());
        let _aircraft = Background::start(&folder, &format!("{command} card --out air {link}"));
        let (mut pieces, mut thumbnails) =
            (BTreeMap::<u32, BTreeMap<_, _>>::new(), BTreeMap::new());
        let (mut has_status, mut has_swaths, mut packet) = (false, false, [0; 300]);
        // Only two of the four alerts are ever answered, and the others must not block the pictures.
        let start = Instant::now();
        while thumbnails.len() < 2 || !has_status || !has_swaths {
            assert!(start.elapsed() < Duration::from_secs(240), "{command}: {:?}", pieces.keys());
            let (length, aircraft) = ground.recv_from(&mut packet).unwrap();
            let Some((run, message)) = read(&packet[..length]) else { continue };
            let answer = match message {
                FromAircraft::Status(status) => {
                    has_status |= status.hears_ground && status.frames_searched > 0;
                    hello(run)
                }
                FromAircraft::Record(record) => {
                    assert_eq!(record.label, "person");
                    assert_eq!(record.position.unwrap().0.0 / 1_000_000, 465);
                    let has_picture = thumbnails.contains_key(&record.key.1);
                    acknowledgement(record.key.1, has_picture.then_some(Size::Thumbnail), run)
                }
                FromAircraft::Piece(piece) => {
                    let own = pieces.entry(piece.key.1).or_default();
                    own.insert(piece.index, piece.bytes);
                    if own.len() < piece.count.into() {
                        continue;
                    }
                    let whole: Vec<u8> = own.values().flatten().copied().collect();
                    let jpeg = postcard::from_bytes::<Picture>(&whole).unwrap().jpeg;
                    thumbnails.insert(piece.key.1, image::load_from_memory(&jpeg).unwrap());
                    acknowledgement(piece.key.1, Some(Size::Thumbnail), run)
                }
                FromAircraft::Swaths { swaths, .. } => {
                    has_swaths |= !swaths.is_empty();
                    None
                }
                FromAircraft::NoPicture(key) => panic!("{key:?} has no picture"),
            };
            answer.map(|answer| ground.send_to(&answer, aircraft).unwrap());
        }
    }
}
