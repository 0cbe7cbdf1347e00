//! Either end may be of an earlier or a later release.

use std::collections::BTreeSet;

use super::rig::{Memory, person, swath};
use crate::domain::{Delivery, Fault, PictureSize, Run};
use crate::geo::{Basis, HeightSource};
use crate::input::packet::{Packet, id};
use crate::link::envelope::{Direction, Envelope};
use crate::link::protocol::*;
use crate::link::{Encoder, Inbox, LinkSettings, Outbox, Status, StoreRequest, status_text};

const KEY: AlertKey = AlertKey { run: Run([1, 2, 3, 4]), id: 300 };

fn stored_bodies() -> Vec<Vec<u8>> {
    let lines = include_str!("../../../tests/fixtures/radio-1.hex").lines();
    lines.map(|line| hex::decode(line).unwrap()).collect()
}

/// The fixture's first lines are these, and then those of `from_ground`.
fn from_aircraft() -> [FromAircraft; 4] {
    let faults = vec![Fault::TooHigh { top_m: 80 }];
    let (size, bytes) = (PictureSize::Larger, vec![7]);
    [
        FromAircraft::Status(Status {
            above_launch_m: Some(-3),
            frames_searched: 9,
            faults,
            ..Status::default()
        }),
        FromAircraft::Alert(AlertMessage::of(KEY, &person(300, 0.93, 2), Some(1.8e9))),
        FromAircraft::Piece(Piece { key: KEY, size, digest: [9; 4], index: 1, count: 2, bytes }),
        FromAircraft::Swaths { first: 1, swaths: vec![swath(0)] },
    ]
}

fn from_ground() -> [FromGround; 3] {
    let (picture, pieces) = (Some(PictureSize::Thumbnail), Some(([9; 4], vec![3])));
    [
        FromGround::Hello { run: KEY.run, swaths: 5, check: None, colour: None },
        FromGround::Ack { key: KEY, revision: 2, picture, pieces },
        FromGround::SendLarger(KEY),
    ]
}

#[test]
fn messages_are_written_as_the_release_wrote_them() {
    let (payload_type, data) =
        Envelope::new(KEY.run, super::KEY).wrap(Direction::FromGround, Some(Run([5; 4])), &[6]);
    let mut bodies = from_aircraft().map(|message| encode(&message)).to_vec();
    bodies.extend(from_ground().map(|message| encode(&message)));
    bodies.push(Encoder::ground().tunnel([1, 191], payload_type, &data));
    assert_eq!(bodies, stored_bodies());
}

#[test]
fn stored_messages_are_read_whatever_a_later_release_has_added_to_them() {
    let (bodies, mut rng) = (stored_bodies(), fastrand::Rng::with_seed(0));
    for round in 0..500 {
        let mut added = Vec::new();
        for _ in 0..round % 4 {
            let length = rng.u8(1..9);
            added.extend(
                [length, rng.u8(64..128)].into_iter().chain((1..length).map(|_| rng.u8(..))),
            );
        }
        added.truncate(rng.usize(..30));
        let grown = |body: &Vec<u8>| [&body[..], &added].concat();
        for (body, message) in bodies.iter().zip(from_aircraft()) {
            assert_eq!(decode(&grown(body)), Some(message));
        }
        for (body, message) in bodies[4..].iter().zip(from_ground()) {
            assert_eq!(decode(&grown(body)), Some(message));
        }
    }
}

fn status_of(body: &[u8]) -> Status {
    let Some(FromAircraft::Status(status)) = decode(body) else { panic!("{body:?}") };
    status
}

#[test]
fn a_known_field_is_read_after_an_unknown_one_and_an_unknown_fault_is_still_a_fault() {
    let body = &stored_bodies()[0];
    assert!(!status_of(body).has_ended);
    assert!(status_of(&[&body[..], &[3, 99, 1, 0], &[1, 0]].concat()).has_ended);

    let status = status_of(&[&body[..body.len() - 2], &[77, 80]].concat());
    assert_eq!((status.frames_searched, status.faults[0]), (9, Fault::Unknown));
}

#[test]
fn a_fault_that_a_ground_does_not_know_cannot_make_it_misread_another() {
    let mut outbox = Outbox::new(&LinkSettings::default(), KEY.run, 0.0);
    let faults = vec![Fault::LittleRoom { minutes: 0 }, Fault::Hot];
    outbox.set_status(Status { faults, ..Status::default() });
    let sent = (1..9).filter_map(|second| outbox.poll(f64::from(second) / 2.0));
    let mut body = sent.filter_map(|packet| body_of(&packet)).next().unwrap();
    *body.iter_mut().find(|byte| **byte == 19).unwrap() = 77;
    assert_eq!(status_of(&body).faults, [Fault::Hot, Fault::Unknown]);
}

#[test]
fn each_kind_of_position_keeps_its_number() {
    use HeightSource::*;
    let bases = [Basis::Terrain, Basis::LevelGround, Basis::Camera];
    let sources = [Setting, AboveGround, AboveLaunch, AboveSea, PictureMotion, Assumed];
    assert_eq!(postcard::to_allocvec(&(bases, sources)).unwrap(), [0, 1, 2, 0, 1, 2, 3, 4, 5]);
}

/// Gives the packets of a flight of release 0.1.0, each after who sent it. Idle seconds are left out.
fn stored_flight() -> impl Iterator<Item = (&'static str, Vec<u8>)> {
    let lines = include_str!("../../../tests/fixtures/radio-2-flight.hex").lines();
    let parts = lines.map(|line| line.split_once(' ').unwrap());
    parts.map(|(sender, digits)| (sender, hex::decode(digits).unwrap()))
}

/// Gives the body of a TUNNEL that was sent without a key.
fn body_of(packet: &[u8]) -> Option<Vec<u8>> {
    (Packet::at(packet)?.id == id::TUNNEL).then(|| packet[19..packet.len() - 2].to_vec())
}

#[test]
fn alerts_and_pictures_cross_with_an_earlier_release_in_both_directions() {
    let settings = LinkSettings { bytes_per_s: 5000.0, ..LinkSettings::default() };
    let (mut inbox, mut store) = (Inbox::new(&settings, Run([5; 4]), 0.0), Memory::default());
    for (_, packet) in stored_flight() {
        inbox.receive(0.0, &Packet::at(&packet).unwrap(), &mut store);
    }
    let texts: Vec<String> = store.alerts.values().map(status_text).collect();
    assert_eq!(texts, ["PERSON #1 96% 46.55000,7.98000 ~6m", "PERSON #2 95% 46.55050,7.98000 ~7m"]);
    let is_whole =
        |(_, picture): &&(_, RadioPicture)| image::load_from_memory(&picture.jpeg).is_ok();
    assert_eq!(store.pictures.values().filter(is_whole).count(), 2);

    // Our aircraft raises the same alerts, and hears only the stored ground's answers.
    let run = store.alerts.keys().next().unwrap().run;
    let (mut outbox, mut now_s) = (Outbox::new(&settings, run, 0.0), 0.0);
    let (mut ours, mut theirs) = (BTreeSet::new(), BTreeSet::new());
    for (sender, packet) in stored_flight() {
        if sender == "ground" {
            for _ in 0..300 {
                now_s += 0.01;
                ours.extend(outbox.poll(now_s).and_then(|packet| body_of(&packet)));
                if let Some(StoreRequest::Picture(id, size)) = outbox.next_request() {
                    outbox.supply(id, size, Some(store.pictures[&AlertKey { run, id }].1.clone()));
                }
            }
            outbox.receive(now_s, &Packet::at(&packet).unwrap());
        } else if let Some(body) = body_of(&packet) {
            match decode(&body).unwrap() {
                FromAircraft::Alert(message) => {
                    let taken_s = message.taken_s.map(f64::from);
                    outbox.raise(run, &store.alerts[&message.key], taken_s, Delivery::default());
                }
                FromAircraft::Piece(_) => {}
                _ => continue,
            }
            theirs.insert(body);
        }
    }
    assert_eq!(ours, theirs);
    assert!(outbox.is_delivered());
}
