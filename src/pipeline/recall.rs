//! The chance that one frame raises an alert for a person who lies in the open in it.
//!
//! A model's own recall comes from its manifest. What poor pictures cost is much the same for any
//! model; it is fitted to what benches/detection_chance.py measures, and errs on the low side.

use glam::{DVec2, DVec3};

use crate::detect::Model;
use crate::domain::Frame;
use crate::geo::Sightlines;
use crate::imaging::{Quality, Temperatures};

/// Each point is a condition and the share of the recall that is left in it. Lines join the points.
type Curve<'a> = &'a [(f64, f64)];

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
const THERMAL_BY_SHARPNESS: Curve = &[(0.28, 0.02), (0.31, 0.3), (0.36, 0.75), (0.42, 1.0)];
/// Even ground shows a person best. Only a picture with next to no range has lost its gain.
const THERMAL_BY_CONTRAST: Curve = &[(4.0, 0.0), (18.0, 1.0)];
/// Ground that is nearly as warm as clothes hides people, and no such night has been measured.
const THERMAL_BY_SURFACE_C: Curve = &[(20.0, 1.0), (30.0, 0.3)];
/// Weather and clothes decide how far a person stands out, and no picture of bare ground shows that.
/// People on their sides in a warm town are found at 0.6 of the rate on cold ground.
const UNKNOWN_NIGHT_SHARE: f64 = 0.78;
/// This is for a model that was not measured. The condition counts from 0 at its own threshold to 1.
const BY_THRESHOLD: Curve = &[(0.0, 1.0), (0.78, 0.75), (0.93, 0.6), (1.0, 0.0)];

/// It stands for a model that sarspot has not measured, and for coverage that does not say how it was seen.
pub const ASSUMED_RECALL: f64 = 0.5;

fn at(curve: Curve, condition: f64) -> f64 {
    let after = curve.partition_point(|&(knot, _)| knot < condition).clamp(1, curve.len() - 1);
    let ((low, from), (high, to)) = (curve[after - 1], curve[after]);
    from + (to - from) * ((condition - low) / (high - low)).clamp(0.0, 1.0)
}

/// Gives the share of lying people found in clear pictures, straight down and at a good resolution.
/// `measured` is the user's own figure at this threshold.
pub fn recall_of(model: &Model, threshold: f64, measured: Option<f64>) -> f64 {
    let usual = model.manifest.thresholds.alert;
    measured.unwrap_or_else(|| match model.recall() {
        Some(measured) => at(&measured.by_threshold, threshold),
        None => ASSUMED_RECALL * at(BY_THRESHOLD, (threshold - usual) / (1.001 - usual)),
    })
}

/// Gives the share of the recall that a frame's light and blur leave.
pub fn left_by(frame: &Frame, is_thermal: bool) -> f64 {
    let Quality { light, contrast, burnt_share, sharpness: [worst, best] } =
        Quality::of(&frame.picture, is_thermal);
    if is_thermal {
        let surface_c = frame.temperatures.as_deref().map(Temperatures::usual_c);
        // People are the warmest things there, so they burn out before the ground does.
        return UNKNOWN_NIGHT_SHARE
            * surface_c.map_or(1.0, |degrees_c| at(THERMAL_BY_SURFACE_C, degrees_c))
            * at(THERMAL_BY_SHARPNESS, worst)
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
