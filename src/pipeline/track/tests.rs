use glam::dvec2;

use super::*;
use crate::geo::{Basis, HeightSource};

const DATE_LINE: LatLon = LatLon { lat: -16.8, lon: 180.0 };

fn seen_at(offset_m: DVec2, radius_m: f64, peak: f64) -> Sighting {
    let position = Position {
        place: DATE_LINE.moved(offset_m),
        radius_m,
        basis: Basis::LevelGround,
        height_source: HeightSource::AboveLaunch,
    };
    let bbox = BBox::around([100.0; 2], [60.0; 2]);
    Sighting {
        frame: "a.jpg".into(),
        label: "person".into(),
        bbox,
        peak,
        appearance: None,
        has_colour: false,
        warmest_c: None,
        camera: None,
        position: Ok(position),
    }
}

#[test]
fn people_15_m_apart_stay_two_and_each_is_one_alert_within_its_radius() {
    for seed in 0..200 {
        let (mut rng, mut tracker) = (fastrand::Rng::with_seed(seed), Tracker::default());
        let people = [dvec2(0.0, 0.0), dvec2(0.0, 15.0)];
        for frame in 0..80 {
            let mut sightings = people
                .map(|person| {
                    seen_at(
                        person + 3.4 * rng.f64() * DVec2::from_angle(7.0 * rng.f64()),
                        6.0 + 6.0 * rng.f64(),
                        rng.f64(),
                    )
                })
                .to_vec();
            if frame > 0 {
                rng.shuffle(&mut sightings);
                sightings.truncate(rng.usize(..=2));
            }
            tracker.add_frame(&sightings, Step::default());
        }
        assert_eq!(tracker.alerts().count(), 2, "seed {seed}");
        for (alert, person) in tracker.alerts().zip(people) {
            let position = alert.position.unwrap();
            assert!(
                position.place.distance_m(DATE_LINE.moved(person)) < 1.5
                    && position.radius_m >= 6.0,
                "seed {seed}"
            );
        }
    }
}

#[test]
fn two_in_one_frame_are_two_however_close() {
    let (mut tracker, pair) =
        (Tracker::default(), [0.0, 2.0].map(|east_m| seen_at(dvec2(0.0, east_m), 8.0, 0.9)));
    tracker.add_frame(&pair, Step::default());
    let again = tracker.add_frame(&[pair[1].clone(), pair[0].clone()], Step::default());
    assert_eq!(
        again.iter().map(|joined| (joined.alert.id, joined.alert.sightings)).collect::<Vec<_>>(),
        [(2, 2), (1, 2)]
    );
}

#[test]
fn vague_positions_are_not_merged() {
    let mut tracker = Tracker::default();
    let ids = [0; 2].map(|_| {
        tracker.add_frame(&[seen_at(DVec2::ZERO, 80.0, 0.9)], Step::default())[0].alert.id
    });
    assert_eq!(ids, [1, 2]);
}

#[test]
fn the_best_sighting_is_kept_and_repeats_raise_the_rank() {
    let mut tracker = Tracker::default();
    let once =
        tracker.add_frame(&[seen_at(dvec2(500.0, 0.0), 8.0, 0.8)], Step::default()).remove(0).alert;
    let [.., thrice] = [0.6, 0.7, 0.5].map(|peak| {
        tracker.add_frame(&[seen_at(DVec2::ZERO, 8.0, peak)], Step::default()).remove(0).alert
    });
    assert_eq!((thrice.best.peak, thrice.sightings), (0.7, 3));
    assert!(thrice.strength() > once.strength());
}

#[test]
fn without_positions_only_video_frames_are_linked() {
    let unplaced = [Sighting { position: Err(String::new()), ..seen_at(DVec2::ZERO, 1.0, 0.9) }];
    for (video_gap_s, alerts) in [(Some(0.2), 1), (None, 2)] {
        let mut tracker = Tracker::default();
        (0..2).for_each(|_| {
            _ = tracker.add_frame(&unplaced, Step { video_gap_s, ..Step::default() })
        });
        assert_eq!(tracker.alerts().count(), alerts);
    }
}

#[test]
fn someone_beside_a_rock_is_another_alert_or_at_least_another_encounter() {
    let coloured = |east_m: f64, shares: &str| Sighting {
        appearance: serde_json::from_str(shares).ok(),
        bbox: BBox::around([100.0 + 30.0 * east_m, 100.0], [60.0; 2]),
        ..seen_at(dvec2(0.0, east_m), 8.0, 0.9)
    };
    let (grey, red) = ("[0,0,0,0,0,0,55,200]", "[200,0,0,0,0,0,55,0]");
    let in_video = Step { video_gap_s: Some(1.0), ..Step::default() };
    for (later, step, id_and_encounters) in [
        (coloured(0.5, grey), in_video, (1, 1)),
        (coloured(0.5, red), in_video, (1, 2)),
        (coloured(3.0, grey), in_video, (1, 2)),
        (coloured(0.0, grey), Step::default(), (1, 2)),
        (coloured(3.0, red), in_video, (2, 1)),
        (coloured(0.0, red), Step::default(), (2, 1)),
    ] {
        let mut tracker = Tracker::default();
        tracker.add_frame(&[coloured(0.0, grey)], Step::default());
        let alert = tracker.add_frame(&[later], step).remove(0).alert;
        assert_eq!((alert.id, alert.encounters), id_and_encounters);
    }
}

/// This has no position, so only its box can tie it to anything.
fn boxed_at(x_px: f64) -> Sighting {
    let bbox = BBox::around([x_px, 100.0], [40.0, 60.0]);
    Sighting { bbox, position: Err(String::new()), ..seen_at(DVec2::ZERO, 1.0, 0.9) }
}

/// An earlier run raised alerts 3 and 7, and used the ids up to 9.
fn later_run() -> Tracker {
    let mut tracker = Tracker::default();
    tracker.restore(7, 1, &boxed_at(500.0));
    tracker.restore(3, 2, &boxed_at(100.0));
    tracker.count_on_from(9);
    tracker
}

/// Gives each sighting's alert, its count of sightings and what it absorbed, in a video's next frame.
fn next_frame(
    tracker: &mut Tracker,
    seen_px: &[f64],
    known_px: &[(usize, f64)],
) -> Vec<(usize, usize, Option<usize>)> {
    let sightings: Vec<_> = seen_px.iter().copied().map(boxed_at).collect();
    let known: Vec<_> = known_px.iter().map(|&(id, x_px)| (id, boxed_at(x_px).bbox)).collect();
    let step = Step { video_gap_s: Some(0.2), known: &known, ..Step::default() };
    let brief = |joined: Joined| {
        assert_eq!(joined.starts_encounter, joined.alert.sightings == 1);
        (joined.alert.id, joined.alert.sightings, joined.absorbed)
    };
    tracker.add_frame(&sightings, step).into_iter().map(brief).collect()
}

#[test]
fn a_later_run_keeps_the_numbers_and_gives_new_finds_unused_ones() {
    let mut tracker = later_run();
    assert_eq!(
        next_frame(&mut tracker, &[115.0, 104.0, 505.0], &[(3, 100.0), (7, 500.0)]),
        [(10, 1, None), (3, 2, None), (7, 2, None)]
    );
    assert_eq!(tracker.alerts().map(|alert| alert.encounters).collect::<Vec<_>>(), [2, 1, 1]);
}

#[test]
fn what_only_the_earlier_run_saw_is_followed_and_takes_nobody_beside_it() {
    let mut tracker = later_run();
    assert_eq!(next_frame(&mut tracker, &[], &[(3, 100.0), (7, 500.0)]), []);
    assert_eq!(
        next_frame(&mut tracker, &[100.0, 545.0], &[(7, 500.0)]),
        [(3, 2, None), (10, 1, None)]
    );
}

#[test]
fn a_known_person_who_is_seen_sooner_in_a_later_run_is_still_one_alert() {
    let mut tracker = later_run();
    assert_eq!(next_frame(&mut tracker, &[100.0], &[]), [(10, 1, None)]);
    assert_eq!(next_frame(&mut tracker, &[100.0], &[(3, 100.0)]), [(3, 3, Some(10))]);
    assert_eq!(next_frame(&mut tracker, &[100.0, 900.0], &[]), [(3, 4, None), (11, 1, None)]);
}

#[test]
fn someone_who_was_seen_beside_a_known_person_is_not_absorbed() {
    let mut tracker = later_run();
    next_frame(&mut tracker, &[100.0, 145.0], &[(3, 100.0)]);
    assert_eq!(next_frame(&mut tracker, &[100.0], &[(3, 100.0)]), [(3, 3, None)]);
}

#[test]
fn a_stored_follower_is_the_alert_one_above_its_index() {
    let mut tracker = later_run();
    let stored = r#"[{"alert":6,"pixel":[500.0,100.0],"size_px":60.0,"misses":0},
        {"alert":4,"pixel":[100.0,100.0],"size_px":60.0,"misses":0}]"#;
    tracker.restore_followed(serde_json::from_str(stored).unwrap());
    assert_eq!(next_frame(&mut tracker, &[500.0, 100.0], &[]), [(7, 2, None), (10, 1, None)]);
}

#[test]
fn a_box_that_falls_to_pieces_for_one_frame_stays_one_alert_and_two_people_in_it_become_two() {
    let boxed = |x_px: f64, side_px: f64| Sighting {
        bbox: BBox::around([x_px, 100.0], [side_px; 2]),
        ..boxed_at(0.0)
    };
    let (whole, pieces) = ([boxed(100.0, 150.0)], [boxed(70.0, 20.0), boxed(135.0, 60.0)]);
    let beside = [boxed(100.0, 150.0), boxed(200.0, 40.0)];
    for (frames, alerts) in [
        ([&whole[..], &pieces, &whole], 1),
        ([&whole, &pieces[..1], &whole], 1),
        ([&whole, &pieces, &pieces], 2),
        ([&whole, &beside, &whole], 2),
    ] {
        let mut tracker = Tracker::default();
        for sightings in frames {
            tracker.add_frame(sightings, Step { video_gap_s: Some(0.4), ..Step::default() });
        }
        assert_eq!(tracker.alerts().count(), alerts, "{frames:?}");
    }
}
