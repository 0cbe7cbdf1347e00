//! The part of a picture in which cameras and controllers draw their logos and text.

use super::bbox::BBox;

/// They keep within this share of the picture from its edges.
const BORDER_SHARE: f64 = 0.16;

pub fn is_in_text_border(bbox: BBox, [width, height]: [f64; 2]) -> bool {
    let [x, y] = bbox.centre();
    [x / width, y / height].iter().any(|share| share.min(1.0 - share) < BORDER_SHARE)
}
