//! The protocol's promises, over a simulated link and clock.

mod forgery;
mod releases;
mod requests;
mod rig;

use super::protocol::{FromAircraft, MAX_BODY_BYTES, PIECE_BYTES, Piece, encode};
use super::*;
use crate::domain::{Fault, PictureSize, Run};
use crate::geo::LatLon;
use rig::{Rig, person, picture, swath};

const KEY: Option<&str> = Some("correct horse battery staple");

#[test]
fn every_alert_arrives_once_through_loss_an_outage_and_restarts_of_either_end() {
    for seed in 0..100 {
        let mut rig = Rig::new(seed, KEY.filter(|_| seed % 2 == 1));
        (rig.down.is_bad, rig.up.is_bad) = (true, true);
        let outage_s = rig.rng.u32(10..120);
        let restarts_s = [0; 4].map(|_| rig.rng.u32(5..800));
        let mut swaths = Vec::new();
        for second in 0..800 {
            rig.cut((outage_s..outage_s + 600).contains(&second));
            if restarts_s[..2].contains(&second) {
                rig.restart_aircraft();
                swaths.clear();
            }
            if restarts_s[2..].contains(&second) {
                rig.restart_ground();
            }
            let (count, peak) = (rig.stored.len(), f64::from(rig.rng.u8(50..100)) / 100.0);
            match (rig.rng.u8(..30), rig.stored.values().next_back()) {
                (0, _) => _ = rig.raise(person(count + 1, peak, 1)),
                (1..5, Some((run, last, _))) if *run == rig.run => {
                    _ = rig.raise(person(count, peak, last.sightings + 1))
                }
                (5..12, _) => {
                    swaths.push(swath(swaths.len()));
                    rig.aircraft.add_swath(swaths[swaths.len() - 1]);
                }
                _ => {}
            }
            rig.run_for(1.0);
        }
        assert!(rig.run_until(600.0, |rig| rig.aircraft.is_delivered()).is_some(), "seed {seed}");
        rig.store.shown.sort();
        assert!(
            rig.store.shown.iter().eq(rig.stored.keys()) && rig.stored.len() > 10,
            "seed {seed}"
        );
        for (&id, (run, alert, _)) in &rig.stored {
            let key = AlertKey { run: *run, id };
            assert_eq!(rig.store.alerts[&key], *alert, "seed {seed}");
            assert!(
                rig.store.pictures[&key]
                    == (PictureSize::Thumbnail, picture(id, PictureSize::Thumbnail)),
                "seed {seed}"
            );
        }
        assert_eq!(rig.store.swaths.remove(&rig.run).unwrap_or_default(), swaths, "seed {seed}");
    }
}

#[test]
fn on_a_clear_link_the_text_takes_under_a_second_and_the_picture_under_ten() {
    for key in [None, KEY] {
        let mut rig = Rig::new(0, key);
        rig.run_for(5.0);
        rig.raise(person(1, 0.9, 1));
        assert!(rig.run_until(0.5, |rig| rig.texts.len() == 1).is_some());
        assert!(rig.run_until(9.0, |rig| rig.store.pictures.len() == 1).is_some());
        // Also while a picture fills the link.
        rig.raise(person(2, 0.9, 1));
        rig.run_for(3.0);
        rig.raise(person(3, 0.5, 1));
        assert!(rig.run_until(0.7, |rig| rig.texts.len() == 3).is_some());
        rig.run_for(120.0);
        assert_eq!(rig.texts.len(), 3);
    }
}

#[test]
fn new_goes_before_revised_strong_before_weak_and_words_before_pictures() {
    let mut rig = Rig::new(0, None);
    rig.run_for(2.0);
    let first = rig.raise(person(1, 0.99, 1));
    rig.run_for(20.0);
    rig.cut(true);
    rig.run_for(10.0);
    rig.raise(person(1, 0.99, 2));
    for (id, peak) in [(2, 0.6), (3, 0.9), (4, 0.7)] {
        rig.raise(person(id, peak, 1));
    }
    rig.run_for(600.0);
    assert_eq!(rig.store.shown, [1]);

    rig.cut(false);
    rig.run_until(10.0, |rig| rig.store.stored(first).revision == 2).unwrap();
    assert_eq!((&rig.store.shown[..], rig.store.pictures.len()), (&[1, 3, 4, 2][..], 1));
    assert_eq!(
        rig.texts.iter().map(|text| &text[7..9]).collect::<Vec<_>>(),
        ["#1", "#3", "#4", "#2"]
    );
    rig.run_until(10.0, |rig| rig.store.pictures.len() == 2).unwrap();
    assert!(rig.store.pictures.keys().map(|key| key.id).eq([1, 3]));
}

#[test]
fn without_a_receiver_the_text_is_repeated_a_few_times_and_the_radio_stays_quiet() {
    for (key, has_station) in [(None, true), (None, false), (KEY, true)] {
        let mut rig = Rig::new(0, key);
        (rig.ground, rig.has_station) = (None, has_station);
        rig.run_for(2.0);
        (1..=20).for_each(|id| _ = rig.raise(person(id, 0.9, 1)));
        rig.run_for(1000.0);
        assert_eq!(
            rig.texts.iter().filter(|text| *text == "PERSON #7 90% 46.55001,7.98000 ~9m").count(),
            4
        );
        assert!(rig.down.bytes_since(100.0) < 40 * 900);
    }
}

#[test]
fn a_stock_ground_station_gets_the_text_after_an_outage_and_not_again_after_a_reboot() {
    let mut rig = Rig::new(0, None);
    rig.ground = None;
    rig.run_for(5.0);
    rig.cut(true);
    rig.raise(person(1, 0.9, 1));
    rig.run_for(600.0);
    rig.cut(false);
    rig.run_until(2.0, |rig| rig.texts.len() == 1).unwrap();
    rig.run_for(200.0);
    let told = rig.texts.len();
    rig.restart_aircraft();
    rig.run_for(200.0);
    assert_eq!(rig.texts.len(), told);
}

#[test]
fn forwarding_that_goes_only_one_way_is_named_and_an_outage_is_not_taken_for_it() {
    let is_named = |rig: &Rig| rig.ground.as_ref().unwrap().unreached(rig.now_s).eq([1]);
    for key in [None, KEY] {
        let mut rig = Rig::new(0, key);
        for is_cut in [false, true, false, true, false] {
            rig.cut(is_cut);
            assert!(rig.run_until(60.0, is_named).is_none());
        }
        rig.up.is_cut = true;
        rig.raise(person(1, 0.9, 1));
        // 6 s for the aircraft to miss the ground, and then four beacons, 4 s apart.
        rig.run_until(23.0, is_named).unwrap();
        rig.up.is_cut = false;
        rig.run_until(10.0, |rig| !is_named(rig) && rig.store.pictures.len() == 1).unwrap();
    }
}

#[test]
fn a_picture_goes_on_from_where_an_outage_and_a_reboot_left_it() {
    let mut rig = Rig::new(0, None);
    let key = rig.raise(person(1, 0.9, 1));
    rig.run_for(20.0);
    rig.ground.as_mut().unwrap().ask_for_larger(key);
    rig.run_for(33.0);
    rig.cut(true);
    rig.run_for(100.0);
    rig.restart_aircraft();
    rig.cut(false);
    assert_eq!(rig.store.stored(key).picture, Some(PictureSize::Thumbnail));
    // The whole of it takes 38 s.
    rig.run_until(18.0, |rig| {
        rig.store.pictures[&key] == (PictureSize::Larger, picture(1, PictureSize::Larger))
    })
    .unwrap();
}

#[test]
fn what_the_ground_cannot_store_is_not_acknowledged_and_is_retried_sparingly() {
    let mut rig = Rig::new(0, None);
    rig.store.is_full = true;
    rig.raise(person(1, 0.9, 1));
    rig.run_for(300.0);
    assert!(rig.aircraft.alerts_waiting() == 1 && rig.down.bytes_since(100.0) < 50 * 200);
    rig.store.is_full = false;
    rig.run_until(25.0, |rig| rig.aircraft.alerts_waiting() == 0).unwrap();
}

#[test]
fn an_id_that_a_dead_disk_forgot_is_a_new_alert_when_it_is_used_again() {
    let mut rig = Rig::new(0, None);
    rig.raise(person(1, 0.9, 5));
    rig.run_for(20.0);
    rig.stored.clear();
    rig.restart_aircraft();
    rig.raise(person(1, 0.6, 1));
    rig.run_for(20.0);
    assert_eq!((&rig.store.shown[..], rig.store.pictures.len()), (&[1, 1][..], 2));
}

#[test]
fn a_fault_reaches_the_pilot_ahead_of_a_crowd_even_on_the_smallest_budget() {
    let mut rig = Rig::new(0, KEY);
    rig.settings.bytes_per_s = 150.0;
    rig.restart_aircraft();
    rig.restart_ground();
    (1..=50).for_each(|id| _ = rig.raise(person(id, 0.9, 1)));
    rig.run_for(10.0);
    rig.aircraft.announce(Notice::Fault(Fault::Black));
    rig.run_until(2.0, |rig| rig.texts.last().unwrap().contains("CAMERA BLACK")).unwrap();
    rig.run_until(3600.0, |rig| rig.aircraft.is_delivered()).unwrap();
}

#[test]
fn the_longest_of_each_message_fits_one_packet() {
    use Fault::*;
    let (key, mut alert) =
        (AlertKey { run: Run([255; 4]), id: u32::MAX }, person(1, 1.0, u32::MAX as usize));
    (alert.best.frame, alert.best.label, alert.best.bbox) =
        ("é".repeat(99), "é".repeat(99).into(), picture(0, PictureSize::Larger).person());
    let far = LatLon { lat: -89.0, lon: -179.0 };
    alert.best.camera = Some(far);
    alert
        .position
        .as_mut()
        .map(|position| (position.place, position.radius_m) = (far, 1e9))
        .unwrap();
    let faults = vec![
        NoCamera,
        FootageEnded,
        Garbled,
        SearchStalled,
        Frozen,
        Black,
        BlownOut,
        NoAutopilot,
        NoFix,
        NoAttitude,
        NoLens,
        Disk,
        Hot,
        LowPower,
        GpsLost,
        SeveralAircraft,
        TooFast { top_m_per_s: 255 },
        TooHigh { top_m: 9999 },
    ];
    assert!(faults.iter().all(|&fault| Notice::Fault(fault).text().len() <= 50));
    let messages = [
        FromAircraft::Alert(AlertMessage::of(key, &alert, Some(4e9))),
        FromAircraft::Piece(Piece {
            key,
            size: PictureSize::Larger,
            digest: [0; 4],
            index: 255,
            count: 255,
            bytes: vec![0; PIECE_BYTES],
        }),
        FromAircraft::Status(Status {
            place: Some(Point::of(far)),
            frames_searched: u32::MAX,
            faults,
            ..Status::default()
        }),
    ];
    assert!(messages.iter().all(|message| encode(message).len() <= MAX_BODY_BYTES));
}

#[test]
fn fifty_waiting_alerts_arrive_within_30_s_of_a_bad_links_return_in_99_flights_of_100() {
    for key in [None, KEY] {
        let mut times_s = Vec::new();
        for seed in 0..100 {
            let mut rig = Rig::new(seed, key);
            (rig.down.is_bad, rig.up.is_bad) = (true, true);
            rig.run_for(20.0);
            rig.cut(true);
            (1..=50).for_each(|id| _ = rig.raise(person(id, 0.5 + id as f64 / 200.0, 1)));
            rig.run_for(120.0 + seed as f64 / 7.0);
            rig.cut(false);
            times_s.push(rig.run_until(200.0, |rig| rig.store.shown.len() == 50).unwrap());
        }
        times_s.sort_by(f64::total_cmp);
        println!("with a key of {key:?}: median {:.1} s, 99th {:.1} s", times_s[50], times_s[98]);
        assert!(times_s[98] <= 30.0, "{:.1?}", &times_s[90..]);
    }
}

#[test]
fn a_picture_that_the_disk_failed_to_give_is_read_again_and_holds_no_other_up() {
    let mut rig = Rig::new(0, None);
    rig.failing_reads = 1;
    let [strong, weak] = [(1, 0.9), (2, 0.5)].map(|(id, peak)| rig.raise(person(id, peak, 1)));
    rig.run_until(10.0, |rig| rig.store.stored(weak).picture.is_some()).unwrap();
    rig.run_until(20.0, |rig| rig.store.stored(strong).picture.is_some()).unwrap();
}
