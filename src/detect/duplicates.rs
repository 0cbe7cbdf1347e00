//! Leaves one box for someone who was seen more than once.

use crate::domain::Detection;
use crate::imaging::{BBox, IndexedBox};

/// Of `items`, best first, those that give way to no better one that they touch.
///
/// An item gives way only to one that stays, so nobody is left without a box.
pub fn survivors<T>(
    items: Vec<T>,
    bbox: impl Fn(&T) -> BBox,
    gives_way: impl Fn(&T, &T) -> bool,
) -> Vec<T> {
    let tree = IndexedBox::tree(items.iter().map(&bbox));
    let mut stays = vec![false; items.len()];
    for (index, boxed) in items.iter().enumerate() {
        let wins = |other: &IndexedBox| stays[other.index] && gives_way(boxed, &items[other.index]);
        stays[index] = !tree.locate_in_envelope_intersecting(bbox(boxed).envelope()).any(wins);
    }
    items.into_iter().zip(stays).filter_map(|(boxed, stays)| stays.then_some(boxed)).collect()
}

/// Drops a box if a stronger one covers over `duplicate_share` of it, or if it touches one and has under
/// `weak_share` of that score. Merged, it would only stretch the stronger box and lower its mean.
pub fn without_duplicates(
    mut detections: Vec<Detection>,
    duplicate_share: f64,
    weak_share: f64,
) -> Vec<Detection> {
    detections.sort_by(|a, b| b.score.total_cmp(&a.score));
    let gives_way = |weaker: &Detection, stronger: &Detection| {
        let shared = weaker.bbox.shared_area(stronger.bbox);
        let is_weak = shared > 0.0 && weaker.score < weak_share * stronger.score;
        weaker.label == stronger.label && (is_weak || shared > duplicate_share * weaker.bbox.area())
    };
    survivors(detections, |detection| detection.bbox, gives_way)
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUPLICATE_SHARE: f64 = 0.35;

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
            let kept = without_duplicates(all.clone(), DUPLICATE_SHARE, 0.0);
            assert!(kept.len() < all.len(), "seed {seed}");
            for detection in &all {
                let stands_for = |other: &Detection| {
                    other.score >= detection.score
                        && other.bbox.shared_area(detection.bbox)
                            > DUPLICATE_SHARE * detection.bbox.area()
                };
                assert!(kept.iter().any(stands_for), "seed {seed}");
            }
        }
    }
}
