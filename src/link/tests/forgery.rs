//! What someone else on the radio can and cannot do.

use super::KEY;
use super::rig::{Rig, person};
use crate::domain::{Delivery, PictureSize, Run};
use crate::link::envelope::{Direction, Envelope};
use crate::link::protocol::{FromAircraft, FromGround, encode};
use crate::link::*;

fn forged(key: Option<&str>, direction: Direction, to: Run, body: &[u8]) -> Vec<u8> {
    let (payload_type, data) = Envelope::new(Run([9; 4]), key).wrap(direction, Some(to), body);
    Encoder::aircraft(1).tunnel([0, 0], payload_type, &data)
}

fn play(rig: &mut Rig, direction: Direction, packets: &[Vec<u8>]) {
    let air = if matches!(direction, Direction::FromGround) { &mut rig.up } else { &mut rig.down };
    let was_cut = std::mem::take(&mut air.is_cut);
    packets.iter().for_each(|packet| air.inject(rig.now_s, packet, &mut rig.rng));
    air.is_cut = was_cut;
    rig.run_for(1.0);
}

#[test]
fn only_the_key_makes_an_acknowledgement_count() {
    let mut rig = Rig::new(0, KEY);
    rig.cut(true);
    let key = rig.raise(person(1, 0.9, 1));
    let ack = encode(&FromGround::Ack { key, revision: 1, picture: None, pieces: None });
    let genuine = forged(KEY, Direction::FromGround, key.run, &ack);
    let mut packets = [None, Some("another key altogether")]
        .map(|forgers_key| forged(forgers_key, Direction::FromGround, key.run, &ack))
        .to_vec();
    packets.push(forged(KEY, Direction::FromGround, Run([7; 4]), &ack));
    // Each byte changed in turn, under a sound checksum.
    let (payload_type, data) = (Direction::FromGround as u16 + 1, &genuine[15..genuine.len() - 2]);
    let changed = |at: usize| [&data[..at], &[data[at] ^ 1], &data[at + 1..]].concat();
    packets.extend(
        (0..data.len()).map(|at| Encoder::ground().tunnel([1, 191], payload_type, &changed(at))),
    );
    play(&mut rig, Direction::FromGround, &packets);
    assert_eq!(rig.aircraft.alerts_waiting(), 1);
    play(&mut rig, Direction::FromGround, &[genuine]);
    assert_eq!(rig.aircraft.alerts_waiting(), 0);
}

#[test]
fn a_recorded_flight_moves_neither_end_whether_or_not_it_has_restarted() {
    for has_restarted in [false, true] {
        let mut rig = Rig::new(0, KEY);
        let key = rig.raise(person(1, 0.9, 1));
        rig.run_for(20.0);
        rig.ground.as_mut().unwrap().ask_for_larger(key);
        rig.run_until(60.0, |rig| rig.store.stored(key).picture == Some(PictureSize::Larger))
            .unwrap();
        rig.run_for(5.0);
        let [alerts, answers] = [&rig.down, &rig.up]
            .map(|air| air.sent.iter().map(|(_, packet)| packet.clone()).collect::<Vec<_>>());
        rig.cut(true);
        rig.store = Default::default();
        rig.run_for(10.0);
        if has_restarted {
            rig.stored.get_mut(&1).unwrap().2 = Delivery::default();
            rig.restart_aircraft();
            rig.restart_ground();
        }
        play(&mut rig, Direction::FromAircraft, &alerts);
        play(&mut rig, Direction::FromGround, &answers);
        assert!(rig.store.shown.is_empty() && !rig.aircraft.hears_receiver(rig.now_s));
        assert_eq!(
            (rig.aircraft.alerts_waiting() == 1, rig.aircraft.is_delivered()),
            (has_restarted, !has_restarted)
        );
    }
}

#[test]
fn an_aircraft_with_another_key_or_none_is_refused_and_named() {
    for (on_board, on_ground) in [(None, KEY), (KEY, None), (KEY, Some("another key altogether"))] {
        let mut rig = Rig::new(0, on_board);
        rig.settings.key = on_ground.map(str::to_owned);
        rig.restart_ground();
        rig.raise(person(1, 0.9, 1));
        rig.run_for(15.0);
        assert!(rig.ground.as_ref().unwrap().strangers(rig.now_s).eq([1]));
        assert!(rig.store.shown.is_empty() && !rig.texts.is_empty());
    }
}

#[test]
fn random_and_mangled_messages_never_panic_and_a_real_alert_still_arrives() {
    for seed in 0..20 {
        let mut rig = Rig::new(seed, KEY.filter(|_| seed % 4 == 0));
        let key = rig.raise(person(1, 0.9, 1));
        rig.run_for(5.0);
        let record = encode(&FromAircraft::Alert(AlertMessage::of(key, &person(1, 0.9, 1), None)));
        let mut bodies: Vec<Vec<u8>> = rig
            .down
            .sent
            .iter()
            .chain(&rig.up.sent)
            .map(|(_, packet)| packet.get(19..packet.len() - 2).unwrap_or(&record).to_vec())
            .collect();
        for _ in 0..2000 {
            let mut body = bodies[rig.rng.usize(..bodies.len())].clone();
            body.resize(rig.rng.usize(1..112), rig.rng.u8(..));
            let at = rig.rng.usize(..body.len());
            body[at] = rig.rng.u8(..);
            bodies.push(body);
        }
        for direction in [Direction::FromAircraft, Direction::FromGround] {
            let wrap = |body: &Vec<u8>| {
                Encoder::aircraft(1).tunnel(
                    [0, 0],
                    direction as u16,
                    &[&fastrand::u32(..).to_le_bytes(), &body[..]].concat(),
                )
            };
            fastrand::seed(seed);
            play(&mut rig, direction, &bodies.iter().map(wrap).collect::<Vec<_>>());
        }
        assert!(rig.ground.as_ref().unwrap().contacts().count() <= 64);
        let key = rig.raise(person(100_000, 0.9, 1));
        assert!(
            rig.run_until(90.0, |rig| rig.store.stored(key).picture.is_some()).is_some(),
            "seed {seed}"
        );
    }
}
