//! Notices a camera or a stream that has frozen. Its people would be put wherever the aircraft has flown since.

use std::sync::Arc;

use image::RgbImage;

use crate::geo::{GPS_ERROR_M, LatLon};
use crate::imaging::Patches;

const PATCH_PX: u32 = 6;

/// The run of frames, up to this one, that cannot be told apart.
#[derive(Clone)]
pub struct Stillness {
    /// This is the latest frame's.
    fingerprint: u64,
    /// A video stream keeps these of the run's first frame, since its encoder never repeats a picture exactly.
    patches: Option<Arc<Patches>>,
    since_s: f64,
    first_place: Option<LatLon>,
    /// The latest frame is the one before, to the last bit.
    pub is_exact: bool,
    /// The aircraft has flown on meanwhile.
    pub has_moved: bool,
    pub lasted_s: f64,
}

pub struct Look<'a> {
    pub fingerprint: u64,
    /// This is given only for a frame of a video stream.
    pub overview: Option<&'a RgbImage>,
    pub captured_s: f64,
    pub place: Option<LatLon>,
}

impl Stillness {
    pub fn after(
        before: Option<&Stillness>,
        Look { fingerprint, overview, captured_s, place }: Look,
    ) -> Self {
        let patches = overview.map(|overview| Arc::new(Patches::of(overview, PATCH_PX)));
        let is_exact = before.is_some_and(|before| before.fingerprint == fingerprint);
        let is_still = |before: &&Stillness| {
            is_exact
                || before
                    .patches
                    .as_ref()
                    .zip(patches.as_ref())
                    .is_some_and(|(a, b)| a.are_still_in(b))
        };
        let (patches, since_s, first_place) = match before.filter(is_still) {
            Some(run) => (run.patches.clone(), run.since_s, run.first_place.or(place)),
            None => (patches, captured_s, place),
        };
        let has_moved =
            first_place.zip(place).is_some_and(|(first, now)| first.distance_m(now) > GPS_ERROR_M);
        Stillness {
            fingerprint,
            patches,
            since_s,
            first_place,
            is_exact,
            has_moved,
            lasted_s: captured_s - since_s,
        }
    }
}
