//! The chance that one frame raises an alert for a person who lies in the open in it.
//!
//! The figures are fitted to what benches/detection_chance.py measures, and err on the low side.

use glam::{DVec2, DVec3};

use crate::detect::{Effort, Model};
use crate::geo::Sightlines;
use crate::imaging::{Picture, Quality};

/// Each point is a condition and the share of the recall that is left in it. Lines join the points.
type Curve = &'static [(f64, f64)];

/// The depth counts from 0 at the camera to 1 where the ground is too coarse.
const BY_DEPTH: Curve = &[(0.55, 1.0), (1.0, 0.85)];
/// The condition is the sine of the angle down to the ground.
const BY_STEEPNESS: Curve = &[(0.1, 0.4), (0.42, 0.85), (0.7, 1.0)];
const BY_LIGHT: Curve =
    &[(0.0, 0.0), (6.0, 0.55), (12.0, 0.75), (24.0, 0.88), (45.0, 0.96), (90.0, 1.0)];
const BY_SHARPNESS: Curve =
    &[(0.28, 0.03), (0.32, 0.18), (0.35, 0.65), (0.43, 0.82), (0.54, 0.97), (0.58, 1.0)];
/// The first pixels to burn out are sky, roofs and pale paving, against which people still show.
const BY_BURNT_SHARE: Curve = &[(0.0, 1.0), (0.2, 0.96), (0.5, 0.72), (0.9, 0.1), (1.0, 0.0)];
/// A lens that is out of focus blurs the sharpest direction too, which costs more.
const BY_BEST_SHARPNESS: Curve = &[(0.28, 0.3), (0.42, 1.0)];
const THERMAL_BY_SHARPNESS: Curve = &[(0.315, 0.01), (0.37, 0.68), (0.42, 1.0)];
const THERMAL_BY_CONTRAST: Curve = &[(25.0, 0.0), (36.0, 0.12), (60.0, 0.68), (78.0, 1.0)];
/// The condition counts from 0 at the model's own threshold to 1 at a score of 1.
const BY_THRESHOLD: Curve = &[(0.0, 1.0), (0.78, 0.75), (0.93, 0.6), (1.0, 0.0)];

/// It stands for a model that sarspot has not measured, and for coverage that does not say how it was seen.
pub const ASSUMED_RECALL: f64 = 0.5;

fn at(curve: Curve, condition: f64) -> f64 {
    let after = curve.partition_point(|&(own, _)| own < condition).clamp(1, curve.len() - 1);
    let ((low, from), (high, to)) = (curve[after - 1], curve[after]);
    from + (to - from) * ((condition - low) / (high - low)).clamp(0.0, 1.0)
}

/// Gives the share of people found in clear pictures, straight down and at a good resolution.
/// `measured` is the user's own figure at this threshold.
pub fn recall_of(model: &Model, threshold: f64, measured: Option<f64>) -> f64 {
    let (manifest, usual) = (&model.manifest, model.manifest.thresholds.alert);
    let own = match (model.is_built_in(), manifest.input.grey, manifest.effort) {
        (false, ..) => ASSUMED_RECALL,
        (true, false, Some(Effort::Quick)) => 0.77,
        (true, false, _) => 0.91,
        (true, true, _) => 0.88,
    };
    measured.unwrap_or(own * at(BY_THRESHOLD, (threshold - usual) / (1.001 - usual)))
}

/// Gives the share of the recall that a frame's light and blur leave.
pub fn left_by(picture: &Picture, is_thermal: bool) -> f64 {
    let Quality { light, contrast, burnt_share, sharpness: [worst, best] } =
        Quality::of(picture, is_thermal);
    if is_thermal {
        // People are the warmest things there, so they burn out before the ground does.
        return at(THERMAL_BY_SHARPNESS, worst)
            * at(THERMAL_BY_CONTRAST, contrast)
            * (1.0 - burnt_share).powi(2);
    }
    at(BY_LIGHT, light)
        * at(BY_BURNT_SHARE, burnt_share)
        * at(BY_SHARPNESS, worst)
        * at(BY_BEST_SHARPNESS, best)
}

/// `offset_m` is north and east from the camera to a spot inside the frame's searched ground.
pub fn chance_at(lines: &Sightlines, offset_m: DVec2) -> f64 {
    let line: DVec3 = offset_m.extend(lines.drop_m);
    lines.best_chance
        * at(BY_DEPTH, line.dot(lines.axis) / lines.reach_m)
        * at(BY_STEEPNESS, line.z.abs() / line.length())
}

/// Gives the chance in the middle of the picture.
pub fn chance_in_middle(lines: &Sightlines) -> f64 {
    let line = lines.axis * lines.drop_m / lines.axis.z;
    let is_searched = (0.0..=lines.reach_m).contains(&line.dot(lines.axis));
    if is_searched { chance_at(lines, line.truncate()) } else { 0.0 }
}
