//! Turns a detector's overlapping boxes into one box for each person or group, class by class.

mod mob;
mod nms;
mod overlaps;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::domain::{Detection, class_of};
pub use mob::{Mob, Strategy};

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(tag = "method", rename_all = "lowercase")]
pub enum Method {
    Mob(Mob),
    /// Boxes with an IoU above `overlap` give way to the stronger one.
    Nms {
        overlap: f64,
    },
}

impl Method {
    pub const NMS_OVERLAP: f64 = 0.5;
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum MethodName {
    /// One box round each cluster of overlapping boxes
    #[serde(alias = "MOB")]
    Mob,
    /// Only the strongest of boxes that overlap much
    #[serde(alias = "NMS")]
    Nms,
}

impl MethodName {
    /// With the paper's settings.
    pub fn method(self) -> Method {
        match self {
            MethodName::Mob => Method::Mob(Mob::PAPER),
            MethodName::Nms => Method::Nms { overlap: Method::NMS_OVERLAP },
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            MethodName::Mob => "MOB",
            MethodName::Nms => "NMS",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Merged {
    pub detection: Detection,
    /// Which of the input boxes gave it its label.
    pub best: usize,
}

/// Highest peak first.
pub fn merge(detections: Vec<Detection>, method: Method) -> Vec<Merged> {
    let mut classes: BTreeMap<String, Vec<Merged>> = BTreeMap::new();
    for (best, detection) in detections.into_iter().enumerate() {
        classes
            .entry(class_of(detection.label.as_str()))
            .or_default()
            .push(Merged { detection, best });
    }
    let merge_class = |boxes| match method {
        Method::Mob(mob) => mob.merge(boxes),
        Method::Nms { overlap } => nms::suppress(boxes, overlap),
    };
    let mut merged: Vec<Merged> = classes.into_values().flat_map(merge_class).collect();
    sort_by_peak(&mut merged);
    merged
}

fn sort_by_peak(boxes: &mut [Merged]) {
    boxes.sort_by(|a, b| b.detection.peak.total_cmp(&a.detection.peak).then(a.best.cmp(&b.best)));
}
