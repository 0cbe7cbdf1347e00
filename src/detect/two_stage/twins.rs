//! Leaves one box for someone who was seen at two scales.

use crate::bbox::IndexedBox;
use crate::detection::Detection;

/// Of the weaker box. Merged, it would only stretch the stronger one and lower its mean score.
const TWIN_SHARE: f64 = 0.35;

/// A box gives way only to a stronger one that stays, so nobody is left without a box.
pub fn without_twins(mut detections: Vec<Detection>) -> Vec<Detection> {
    detections.sort_by(|a, b| b.score.total_cmp(&a.score));
    let tree = IndexedBox::tree(detections.iter().map(|detection| detection.bbox));
    let mut stays = vec![false; detections.len()];
    for (index, Detection { bbox, .. }) in detections.iter().enumerate() {
        let is_twin = |other: &IndexedBox| {
            let shared = bbox.shared_area(detections[other.index].bbox);
            stays[other.index] && shared > TWIN_SHARE * bbox.area()
        };
        stays[index] = !tree.locate_in_envelope_intersecting(bbox.envelope()).any(is_twin);
    }
    detections.into_iter().zip(stays).filter_map(|(own, stays)| stays.then_some(own)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::bbox::BBox;

    #[test]
    fn every_box_is_left_overlapping_one_at_least_as_strong() {
        for seed in 0..200 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut any = || {
                let [x, y, width, height, score] = [(); 5].map(|()| rng.f64());
                let size = [10.0 + 80.0 * width, 10.0 + 80.0 * height];
                Detection::new("person", BBox::around([150.0 * x, 150.0 * y], size), score)
            };
            let all: Vec<Detection> = (0..30).map(|_| any()).collect();
            let kept = without_twins(all.clone());
            assert!(kept.len() < all.len(), "seed {seed}");
            for own in &all {
                let stands_for = |other: &Detection| {
                    other.score >= own.score
                        && other.bbox.shared_area(own.bbox) > TWIN_SHARE * own.bbox.area()
                };
                assert!(kept.iter().any(stands_for), "seed {seed}");
            }
        }
    }
}
