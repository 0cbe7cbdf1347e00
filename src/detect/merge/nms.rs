//! Greedy non-maximum suppression.

use super::Merged;
use super::overlaps::Unclaimed;

/// A survivor keeps its box and score, and counts the boxes that it suppressed as members.
pub fn suppress(mut boxes: Vec<Merged>, above_iou: f64) -> Vec<Merged> {
    boxes.sort_by(|a, b| b.detection.score.total_cmp(&a.detection.score));
    let mut unclaimed = Unclaimed::new(&boxes);
    let mut survivors = Vec::new();
    for (index, strongest) in boxes.iter().enumerate() {
        if !unclaimed.claim(index) {
            continue;
        }
        let mut survivor = strongest.clone();
        for weaker in unclaimed.claim_overlapping(strongest.detection.bbox, above_iou) {
            let (kept, suppressed) = (&mut survivor.detection, &boxes[weaker].detection);
            kept.members = kept.members.saturating_add(suppressed.members);
            kept.peak = kept.peak.max(suppressed.peak);
        }
        survivors.push(survivor);
    }
    survivors
}
