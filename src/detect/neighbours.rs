//! Keeps two people who are side by side apart, where one more box would merge them into one alert.

use crate::domain::Detection;
use crate::imaging::IndexedBox;

/// A box that scores this much is a person, whatever the box round it scores.
const SURE_SCORE: f64 = 0.6;
const INSIDE_SHARE: f64 = 0.8;
/// Each of two people is at least this share as long as a box round both. A head or legs are less.
const PERSON_LENGTH_SHARE: f64 = 0.6;
/// A box between two people is a third if it has this share of the weaker one's score.
const THIRD_PERSON_SHARE: f64 = 0.8;
/// A much larger box needs more, since its close-up shows both of them. It may hold others too.
const GROUP_SHARE: f64 = 0.9;

/// Drops a box that lies round two people who each have their own.
pub fn without_pair_boxes(detections: Vec<Detection>) -> Vec<Detection> {
    let tree = IndexedBox::tree(detections.iter().map(|detection| detection.bbox));
    let holds_pair = |outer: &&Detection| {
        let is_person_inside = |other: &&Detection| {
            other.score >= outer.score.min(SURE_SCORE)
                && other.bbox.shared_area(outer.bbox) >= INSIDE_SHARE * other.bbox.area()
                && other.bbox.longer_side() >= PERSON_LENGTH_SHARE * outer.bbox.longer_side()
        };
        let near = tree.locate_in_envelope_intersecting(outer.bbox.envelope());
        let inside: Vec<&Detection> =
            near.map(|other| &detections[other.index]).filter(is_person_inside).collect();
        inside.iter().any(|a| inside.iter().any(|b| a != b && a.bbox.shared_area(b.bbox) == 0.0))
    };
    detections.iter().filter(|detection| !holds_pair(detection)).cloned().collect()
}

/// Of `detections`, best first, drops each that would link two much stronger groups of boxes.
pub fn without_bridges(detections: Vec<Detection>) -> Vec<Detection> {
    let tree = IndexedBox::tree(detections.iter().map(|detection| detection.bbox));
    // Each box that stays leads on to a better one of its group, or else is the best itself.
    let mut leaders: Vec<Option<usize>> = vec![None; detections.len()];
    for (index, detection) in detections.iter().enumerate() {
        let best_of = |at: usize| {
            let next = |&at: &usize| leaders[at].filter(|&leader| leader != at);
            std::iter::successors(leaders[at], next).last()
        };
        let mut groups: Vec<usize> = (tree
            .locate_in_envelope_intersecting(detection.bbox.envelope()))
        .filter(|other| detections[other.index].bbox.shared_area(detection.bbox) > 0.0)
        .filter_map(|other| best_of(other.index))
        .collect();
        groups.sort_unstable();
        groups.dedup();
        let is_smaller = |&best: &usize| {
            detections[best].bbox.longer_side() < PERSON_LENGTH_SHARE * detection.bbox.longer_side()
        };
        let share = if groups.iter().all(is_smaller) { GROUP_SHARE } else { THIRD_PERSON_SHARE };
        let is_bridge = |&second: &usize| detection.score < share * detections[second].score;
        if !groups.get(1).is_some_and(is_bridge) {
            let best = groups.first().copied().unwrap_or(index);
            groups.into_iter().chain([index]).for_each(|at| leaders[at] = Some(best));
        }
    }
    detections
        .into_iter()
        .zip(leaders)
        .filter_map(|(detection, leader)| leader.and(Some(detection)))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::duplicates::without_duplicates;
    use crate::detect::merge::{MethodName, merge};
    use crate::imaging::BBox;

    /// Each box has its left and right edge, and its score. All are 50 px high.
    fn alerts(boxes: &[(f64, f64, f64)]) -> usize {
        let detection = |&(left, right, score): &(f64, f64, f64)| {
            Detection::new("person", BBox { left, top: 0.0, right, bottom: 50.0 }, score)
        };
        let all = without_pair_boxes(boxes.iter().map(detection).collect());
        let merged =
            merge(without_bridges(without_duplicates(all, 0.8, 0.0)), MethodName::Mob.method());
        merged.iter().filter(|group| group.detection.peak >= 0.3).count()
    }

    #[test]
    fn two_people_stay_two_whatever_false_boxes_lie_between_or_round_them() {
        let pair = [(0.0, 20.0, 0.9), (40.0, 60.0, 0.8)];
        let between = [(15.0, 45.0, 0.01), (15.0, 45.0, 0.6)];
        for other in between.into_iter().chain([0.2, 0.85, 0.99].map(|score| (-2.0, 62.0, score))) {
            assert_eq!(alerts(&[pair[0], pair[1], other]), 2, "{other:?}");
        }
        assert_eq!(alerts(&[pair[0], pair[1], (15.0, 32.0, 0.1), (28.0, 45.0, 0.05)]), 2);
        assert_eq!(alerts(&[(0.0, 20.0, 0.9), (100.0, 120.0, 0.8), (15.0, 105.0, 0.7)]), 2);
    }

    #[test]
    fn a_row_of_three_is_one_group_and_a_long_person_is_not_their_two_halves() {
        assert_eq!(alerts(&[(0.0, 20.0, 0.9), (18.0, 42.0, 0.8), (40.0, 60.0, 0.9)]), 1);
        assert_eq!(alerts(&[(0.0, 150.0, 0.9), (0.0, 60.0, 0.7), (80.0, 150.0, 0.7)]), 1);
    }
}
