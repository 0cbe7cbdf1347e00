use glam::dvec2;

use super::*;
use crate::geo::{Basis, HeightSource};
use crate::imaging::BBox;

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
        again.iter().map(|own| (own.alert.id, own.alert.sightings)).collect::<Vec<_>>(),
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
            _ = tracker.add_frame(&unplaced, Step { motion: None, video_gap_s, taken_s: None })
        });
        assert_eq!(tracker.alerts().count(), alerts);
    }
}

#[test]
fn someone_beside_a_rock_is_another_alert_or_at_least_another_pass() {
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
