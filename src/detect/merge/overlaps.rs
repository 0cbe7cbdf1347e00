//! Finds overlapping boxes without comparing all pairs.

use rstar::{AABB, Envelope, RTree, SelectionFunction};

use super::Merged;
use crate::imaging::{BBox, IndexedBox};

/// The boxes that nobody has claimed yet. A claimed box leaves the tree, so that even a heap of
/// boxes on one spot is visited only once.
pub struct Unclaimed {
    tree: RTree<IndexedBox>,
    claimed: Vec<bool>,
}

struct Overlapping {
    bbox: BBox,
    above_iou: f64,
}

impl SelectionFunction<IndexedBox> for Overlapping {
    fn should_unpack_parent(&self, envelope: &AABB<[f64; 2]>) -> bool {
        envelope.intersection_area(&self.bbox.envelope()) > self.above_iou * self.bbox.area()
    }

    fn should_unpack_leaf(&self, leaf: &IndexedBox) -> bool {
        leaf.bbox.iou(self.bbox) > self.above_iou
    }
}

impl Unclaimed {
    pub fn new(boxes: &[Merged]) -> Self {
        Unclaimed {
            tree: IndexedBox::tree(boxes.iter().map(|each| each.detection.bbox)),
            claimed: vec![false; boxes.len()],
        }
    }

    /// False if it was claimed before.
    pub fn claim(&mut self, index: usize) -> bool {
        !std::mem::replace(&mut self.claimed[index], true)
    }

    pub fn claim_overlapping(&mut self, bbox: BBox, above_iou: f64) -> Vec<usize> {
        let found = self.tree.drain_with_selection_function(Overlapping { bbox, above_iou });
        let mut indices: Vec<usize> = found.map(|leaf| leaf.index).collect();
        indices.retain(|&index| self.claim(index));
        indices
    }
}
