//! Either end may be of an earlier or a later release.

use super::rig::{person, swath};
use crate::domain::{Fault, PictureSize, Run};
use crate::link::envelope::{Direction, Envelope};
use crate::link::protocol::*;
use crate::link::{Encoder, Status};

#[path = "../../../tests/fixtures/radio_format_1.rs"]
mod format_1;

const KEY: AlertKey = AlertKey { run: Run([1, 2, 3, 4]), id: 300 };

fn stored_bodies() -> Vec<Vec<u8>> {
    let byte = |digits: &[u8]| u8::from_str_radix(str::from_utf8(digits).unwrap(), 16).unwrap();
    let lines = include_str!("../../../tests/fixtures/radio-1.hex").lines();
    lines.map(|hex| hex.as_bytes().chunks(2).map(byte).collect()).collect()
}

/// The fixture's first lines are these, and then those of `from_ground`.
fn from_aircraft() -> [FromAircraft; 4] {
    let faults = vec![Fault::TooHigh { top_m: 80 }.into()];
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
        FromGround::Hello { run: KEY.run, swaths: 5 },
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
    assert_eq!((status.frames_searched, status.faults[0].fault), (9, Fault::Unknown));
}

#[test]
fn a_released_ground_shows_a_newer_faults_stand_in_and_a_later_one_its_words() {
    let faults =
        [Fault::Hot, Fault::Unknown, Fault::Unknown, Fault::Unknown].map(Into::into).to_vec();
    let body =
        encode(&FromAircraft::Status(Status { faults, has_ended: true, ..Status::default() }));
    assert!(body.len() <= MAX_BODY_BYTES);

    let Ok(format_1::FromAircraft::Status(released)) = postcard::from_bytes(&body) else {
        panic!()
    };
    assert_eq!(released.faults[..2], [format_1::Fault::Hot, format_1::Fault::SearchStalled]);

    // The last one's words do not fit, so it keeps its stand-in's.
    let words: Vec<String> = status_of(&body).faults.iter().map(ToString::to_string).collect();
    let expected = [Fault::Hot, Fault::Unknown, Fault::Unknown, Fault::SearchStalled];
    assert_eq!(words, expected.map(|fault| fault.to_string()));
}
