//! What one searched frame shows about the camera and the flying.

use std::hash::{DefaultHasher, Hash, Hasher};

use glam::DVec2;

use crate::domain::Fault;
use crate::geo::{Footprint, LatLon, Pose};
use crate::imaging::Picture;

const SAMPLES: u32 = 16_384;
const BLACK_LEVEL: u8 = 24;
const WHITE_LEVEL: u8 = 248;
/// Less than this is a hot pixel or a caption.
const SEEING_SHARE: f64 = 0.005;
/// Snow may well fill the rest.
const UNCLIPPED_SHARE: f64 = 0.1;
/// Of a footprint's length, how far the aircraft should fly between frames at most.
pub const COVERED_SHARE: f64 = 0.8;

/// A sample of a picture's pixels.
#[derive(Clone, Copy)]
pub struct PixelSample {
    /// A sensor's noise never gives the same one twice.
    pub fingerprint: u64,
    pub fault: Option<Fault>,
}

impl PixelSample {
    pub fn at(picture: &Picture) -> Self {
        let pixels = picture.width() * picture.height();
        // An odd step, so that the sample does not keep to one place in a JPEG's blocks.
        let lattice = picture.lattice(picture.whole(), (pixels / SAMPLES).isqrt() | 1);
        let sample = lattice.as_chunks::<3>().0;
        let share = |test: fn(&u8) -> bool| {
            sample.iter().filter(|pixel| pixel.iter().any(test)).count() as f64
                / sample.len() as f64
        };
        let black = (share(|&level| level > BLACK_LEVEL) < SEEING_SHARE).then_some(Fault::Black);
        let blown =
            (share(|&level| level < WHITE_LEVEL) < UNCLIPPED_SHARE).then_some(Fault::BlownOut);
        let mut hasher = DefaultHasher::new();
        sample.hash(&mut hasher);
        PixelSample { fingerprint: hasher.finish(), fault: black.or(blown) }
    }
}

#[derive(Clone, Default)]
pub struct FrameCondition {
    pub captured_s: f64,
    pub pose: Option<Pose>,
    /// A photo that brought its own whole pose.
    pub is_geotagged: bool,
    /// Taking off or landing.
    pub is_low: bool,
    pub footprint: Option<Footprint>,
    /// What is wrong with this frame, which may not last.
    pub symptoms: Vec<Fault>,
    /// The last frame that could be told from this one, or this one.
    pub unchanged_since: Option<(u64, Option<LatLon>)>,
}

impl FrameCondition {
    /// Its ground must not count as searched.
    pub fn is_blind(&self) -> bool {
        self.symptoms.iter().any(|symptom| matches!(symptom, Fault::Black | Fault::BlownOut))
    }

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
