//! Axis-aligned boxes in pixels of the upright picture.

use serde::{Deserialize, Serialize};

/// Far beyond any picture, and small enough that no area or sum of areas overflows.
const MAX_COORDINATE_PX: f64 = 1e9;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f64; 4]", into = "[f64; 4]")]
pub struct BBox {
    pub left: f64,
    pub top: f64,
    pub right: f64,
    pub bottom: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum BadBox {
    #[error("box {0:?} is inverted; give left, top, right, bottom, not a width and height")]
    Inverted([f64; 4]),
    #[error("box {0:?} is not in pixels; give numbers within ±{MAX_COORDINATE_PX:e}")]
    OutOfRange([f64; 4]),
}

impl TryFrom<[f64; 4]> for BBox {
    type Error = BadBox;

    fn try_from(edges @ [left, top, right, bottom]: [f64; 4]) -> Result<Self, BadBox> {
        if !edges.iter().all(|edge| edge.abs() <= MAX_COORDINATE_PX) {
            Err(BadBox::OutOfRange(edges))
        } else if right < left || bottom < top {
            Err(BadBox::Inverted(edges))
        } else {
            Ok(BBox { left, top, right, bottom })
        }
    }
}

impl From<BBox> for [f64; 4] {
    fn from(bbox: BBox) -> Self {
        [bbox.left, bbox.top, bbox.right, bbox.bottom]
    }
}

impl BBox {
    pub fn around([x, y]: [f64; 2], [width, height]: [f64; 2]) -> Self {
        BBox {
            left: x - width / 2.0,
            top: y - height / 2.0,
            right: x + width / 2.0,
            bottom: y + height / 2.0,
        }
    }

    pub fn shifted(self, [right, down]: [f64; 2]) -> Self {
        let [x, y] = self.centre();
        BBox::around([x + right, y + down], self.size())
    }

    pub fn size(self) -> [f64; 2] {
        [self.right - self.left, self.bottom - self.top]
    }

    pub fn longer_side(self) -> f64 {
        let [width, height] = self.size();
        width.max(height)
    }

    pub fn centre(self) -> [f64; 2] {
        [(self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0]
    }

    pub fn area(self) -> f64 {
        let [width, height] = self.size();
        width * height
    }

    pub fn shared_area(self, other: BBox) -> f64 {
        let width = self.right.min(other.right) - self.left.max(other.left);
        let height = self.bottom.min(other.bottom) - self.top.max(other.top);
        width.max(0.0) * height.max(0.0)
    }

    /// Intersection over union; 0 for boxes that only touch or have no area.
    pub fn iou(self, other: BBox) -> f64 {
        let shared = self.shared_area(other);
        if shared > 0.0 { shared / (self.area() + other.area() - shared) } else { 0.0 }
    }

    pub fn enclosing(self, other: BBox) -> BBox {
        BBox {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
        }
    }

    pub fn scaled(self, factor: f64) -> BBox {
        let [left, top, right, bottom] = <[f64; 4]>::from(self).map(|edge| edge * factor);
        BBox { left, top, right, bottom }
    }

    /// The part inside a picture of this width and height.
    pub fn clipped(self, [width, height]: [f64; 2]) -> BBox {
        BBox {
            left: self.left.clamp(0.0, width),
            top: self.top.clamp(0.0, height),
            right: self.right.clamp(0.0, width),
            bottom: self.bottom.clamp(0.0, height),
        }
    }

    /// To a tenth of a pixel, which keeps files short.
    pub fn rounded(self) -> BBox {
        let [left, top, right, bottom] =
            <[f64; 4]>::from(self).map(|edge| (edge * 10.0).round() / 10.0);
        BBox { left, top, right, bottom }
    }

    pub fn envelope(self) -> rstar::AABB<[f64; 2]> {
        rstar::AABB::from_corners([self.left, self.top], [self.right, self.bottom])
    }
}

/// A box and its place in a list, for an R-tree.
#[derive(Clone, Copy, Debug)]
pub struct IndexedBox {
    pub bbox: BBox,
    pub index: usize,
}

impl IndexedBox {
    pub fn tree(boxes: impl Iterator<Item = BBox>) -> rstar::RTree<IndexedBox> {
        rstar::RTree::bulk_load(
            boxes.enumerate().map(|(index, bbox)| IndexedBox { bbox, index }).collect(),
        )
    }
}

impl rstar::RTreeObject for IndexedBox {
    type Envelope = rstar::AABB<[f64; 2]>;

    fn envelope(&self) -> Self::Envelope {
        self.bbox.envelope()
    }
}
