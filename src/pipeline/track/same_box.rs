//! Whether two boxes in one picture are of one thing.

use crate::imaging::BBox;

/// Two searches may box a whole person and half of them, so this is a share of the smaller box.
const LEAST_SHARED: f64 = 0.5;
/// A far smaller box may be someone beside the thing in the larger one.
const LEAST_IOU: f64 = 0.2;

/// Gives a cost from 0 to 1 if the boxes plainly overlap. The better they agree, the lower it is.
pub fn same_box(a: BBox, b: BBox) -> Option<f64> {
    let iou = a.iou(b);
    (iou >= LEAST_IOU && a.shared_area(b) >= LEAST_SHARED * a.area().min(b.area()))
        .then_some(1.0 - iou)
}
