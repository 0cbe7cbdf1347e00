//! What one searched frame shows about the camera and the flying.

use glam::DVec2;

use crate::domain::Fault;
use crate::geo::{Footprint, LatLon, Pose};

/// Between frames, the aircraft should fly at most this share of a footprint's length.
pub const COVERED_SHARE: f64 = 0.8;

#[derive(Clone, Default)]
pub struct FrameCondition {
    pub captured_s: f64,
    pub pose: Option<Pose>,
    /// A photo that brought its own whole pose.
    pub is_geotagged: bool,
    /// Taking off or landing.
    pub is_low: bool,
    /// Its recording is kept only if a reviewer will need it for an alert.
    pub is_recording_optional: bool,
    pub footprint: Option<Footprint>,
    /// What is wrong with this frame, which may not last.
    pub symptoms: Vec<Fault>,
    /// The last frame that could be told from this one, or this one.
    pub unchanged_since: Option<(u64, Option<LatLon>)>,
}

impl FrameCondition {
    /// If ground went by unseen since the frame before.
    pub fn too_fast_after(&self, before: &FrameCondition) -> Option<Fault> {
        let (place, searched) = (self.pose?.place, &self.footprint.as_ref()?.searched);
        let flown_m = before.pose?.place.offset_to(place);
        let along: DVec2 =
            flown_m.try_normalize().filter(|_| !self.is_low && !self.is_geotagged)?;
        let reach_m = || searched.iter().map(|&corner| place.offset_to(corner).dot(along));
        let length_m = reach_m().reduce(f64::max)? - reach_m().reduce(f64::min)?;
        let top_m_per_s =
            (COVERED_SHARE * length_m / (self.captured_s - before.captured_s)).max(1.0) as u8;
        (flown_m.length() > length_m).then_some(Fault::TooFast { top_m_per_s })
    }
}
