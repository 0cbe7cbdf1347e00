use std::num::NonZeroUsize;

use super::*;
use crate::imaging::BBox;

fn person(edges: [f64; 4], score: f64) -> Detection {
    Detection::new("person", edges.try_into().unwrap(), score)
}

fn mob(detections: &[Detection], settings: Mob) -> Vec<Detection> {
    merge(detections.to_vec(), Method::Mob(settings))
        .into_iter()
        .map(|each| each.detection)
        .collect()
}

fn scattered(rng: &mut fastrand::Rng, count: usize, field_px: f64) -> Vec<Detection> {
    let mut random = |scale: f64| rng.f64() * scale;
    (0..count)
        .map(|_| {
            let bbox =
                BBox::around([random(field_px), random(field_px)], [random(80.0), random(80.0)]);
            Detection::new("person", bbox, random(1.0))
        })
        .collect()
}

#[test]
fn one_strong_box_among_weak_ones_keeps_its_peak() {
    let mut boxes = vec![person([0.0, 0.0, 50.0, 50.0], 0.06); 9];
    boxes.push(person([10.0, 10.0, 60.0, 70.0], 0.95));
    let [merged] = &mob(&boxes, Mob::PAPER)[..] else { panic!("not one box") };
    assert_eq!(<[f64; 4]>::from(merged.bbox), [0.0, 0.0, 60.0, 70.0]);
    assert!((merged.score - 0.149).abs() < 1e-12);
    assert_eq!((merged.peak, merged.members), (0.95, 10));
}

#[test]
fn boxes_that_only_touch_or_differ_in_class_stay_apart() {
    let car = Detection { label: "car".into(), ..person([0.0, 0.0, 10.0, 10.0], 0.5) };
    let shouting = Detection { label: "PERSON".into(), ..person([1.0, 1.0, 9.0, 9.0], 0.1) };
    let boxes =
        [person([0.0, 0.0, 10.0, 10.0], 0.9), person([10.0, 0.0, 20.0, 10.0], 0.8), car, shouting];
    let members: Vec<u64> = mob(&boxes, Mob::PAPER).iter().map(|each| each.members).collect();
    assert_eq!(members, [2, 1, 1]);
}

#[test]
fn a_later_round_takes_in_what_the_enclosing_box_newly_covers() {
    let boxes = [
        person([0.0, 0.0, 100.0, 10.0], 0.9),
        person([0.0, 0.0, 10.0, 100.0], 0.7),
        person([80.0, 80.0, 90.0, 90.0], 0.2),
    ];
    assert_eq!(mob(&boxes, Mob { rounds: 1, ..Mob::PAPER }).len(), 2);
    let merged = mob(&boxes, Mob::PAPER);
    assert_eq!((merged.len(), merged[0].members), (1, 3));
    assert!((merged[0].score - 0.5).abs() < 1e-12);
}

#[test]
fn a_diagonal_chain_is_halved_until_it_fits_the_cap() {
    let at =
        |step: u32| person([0.0, 0.0, 10.0, 10.0].map(|edge| edge + 9.0 * f64::from(step)), 0.5);
    let merged = mob(&(0..32).map(at).collect::<Vec<_>>(), Mob::PAPER);
    assert_eq!(
        merged.iter().map(|each| (each.bbox.left, each.members)).collect::<Vec<_>>(),
        [(0.0, 8), (72.0, 8), (144.0, 8), (216.0, 8)]
    );
}

#[test]
fn top_k_and_average_shape_the_box() {
    let boxes = [
        person([0.0, 0.0, 10.0, 10.0], 0.75),
        person([4.0, 0.0, 14.0, 10.0], 0.25),
        person([12.0, 0.0, 40.0, 10.0], 0.1),
    ];
    let top_two = Mob { top_k: NonZeroUsize::new(2), ..Mob::PAPER };
    let summary = |settings| {
        mob(&boxes, settings)
            .iter()
            .map(|each| (each.bbox.into(), each.score, each.members))
            .collect::<Vec<([f64; 4], _, _)>>()
    };
    assert_eq!(summary(top_two), [([0.0, 0.0, 14.0, 10.0], 0.5, 3)]);
    assert_eq!(
        summary(Mob { strategy: Strategy::Average, ..top_two }),
        [([2.0, 0.0, 12.0, 10.0], 0.5, 3)]
    );
}

#[test]
fn mob_loses_no_box_keeps_the_cap_and_ignores_the_order_of_input() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut boxes = scattered(&mut rng, 1 + seed as usize * 2, 600.0);
        let settings = Mob {
            overlap: [0.0, 0.1][rng.usize(..2)],
            inflation: 1.0 + 20.0 * rng.f64(),
            ..Mob::PAPER
        };
        let merged = mob(&boxes, settings);
        let cap =
            settings.inflation * boxes.iter().map(|each| each.bbox.area()).fold(0.0, f64::max);
        assert!(merged.iter().all(|each| each.bbox.area() <= cap), "seed {seed}");
        assert_eq!(merged.iter().map(|each| each.members).sum::<u64>(), boxes.len() as u64);
        for input in &boxes {
            assert!(
                merged
                    .iter()
                    .any(|each| each.bbox.enclosing(input.bbox) == each.bbox
                        && each.peak >= input.score),
                "seed {seed}"
            );
        }
        rng.shuffle(&mut boxes);
        assert_eq!(mob(&boxes, settings), merged, "seed {seed}");
    }
}

#[test]
fn nms_equals_the_all_pairs_textbook_form() {
    for seed in 0..100 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let (mut boxes, overlap) = (scattered(&mut rng, 200, 300.0), rng.f64() * 0.7);
        let kept: Vec<BBox> = merge(boxes.clone(), Method::Nms { overlap })
            .iter()
            .map(|each| each.detection.bbox)
            .collect();
        boxes.sort_by(|a, b| b.score.total_cmp(&a.score));
        let mut expected: Vec<BBox> = Vec::new();
        for Detection { bbox, .. } in boxes {
            if expected.iter().all(|stronger| stronger.iou(bbox) <= overlap) {
                expected.push(bbox);
            }
        }
        assert_eq!(kept, expected, "seed {seed}");
    }
}

#[test]
fn a_hundred_thousand_boxes_merge_spread_out_or_in_one_heap() {
    let in_grid = |index: u32| {
        BBox::around([index % 400, index / 400].map(|step| f64::from(step) * 20.0), [10.0, 10.0])
    };
    let spread: Vec<_> =
        (0..100_000).map(|index| Detection::new("person", in_grid(index), 0.5)).collect();
    assert_eq!(mob(&spread, Mob::PAPER).len(), 100_000);
    let heap = mob(&vec![person([0.0, 0.0, 9.0, 9.0], 0.5); 100_000], Mob::PAPER);
    assert_eq!((heap.len(), heap[0].members), (1, 100_000));
}
