//! Measures the lens and the camera's delay in flight, by comparing the picture's motion with the autopilot's.
//!
//! Flying along shows the focal length over the height. Tilting shows the focal length alone, and
//! any change of speed or tilt shows the delay.

mod fit;
mod pair;

use std::collections::VecDeque;

use glam::DVec2;

use crate::domain::Fault;
use crate::geo::Lens;
use crate::imaging::Motion;
use pair::Pair;
pub use pair::PossiblePoses;

const KEPT_PAIRS: usize = 150;
/// A fit is made whenever the pairs have grown by one part in this many.
const GROWTH_FOR_FIT: usize = 12;
/// A setting is plainly wrong if it is this much further out than the measurement may be.
const LENS_SLACK: f64 = 0.08;
const DELAY_SLACK_S: f64 = 0.1;
/// A lens that is less sure than this rests on a height that may be far out.
const SURE_LENS_ERROR: f64 = 0.2;
/// Until it is measured, a camera that nobody has timed may be this late.
const LONGEST_USUAL_DELAY_S: f64 = 0.4;

/// The camera's source has taken this much off the time of each frame.
#[derive(Clone, Copy)]
pub struct AssumedDelay {
    pub delay_s: f64,
    /// The user gave it.
    pub is_given: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Delay {
    pub delay_s: f64,
    pub error_s: f64,
}

/// What is known so far of the camera whose frames have this size and band.
#[derive(Clone, Copy, Debug, Default)]
pub struct CameraMeasurement {
    size_px: DVec2,
    is_thermal: bool,
    pub lens: Option<Lens>,
    pub delay: Option<Delay>,
}

impl CameraMeasurement {
    pub fn of_frames_like(self, size_px: DVec2, is_thermal: bool) -> Self {
        let is_same = (self.size_px, self.is_thermal) == (size_px, is_thermal);
        if is_same { self } else { CameraMeasurement { size_px, is_thermal, ..Self::default() } }
    }

    /// Gives the lens to use, and a fault if the one that was `given` is plainly wrong.
    pub fn lens_for(self, given: Option<Lens>) -> (Option<Lens>, Option<Fault>) {
        let Some((given, measured)) = given.zip(self.lens) else {
            return (given.or(self.lens), None);
        };
        let apart = (measured.focal / given.focal).ln().abs();
        if apart <= measured.error + LENS_SLACK {
            return (Some(given), None);
        }
        // The height may be what is wrong. The narrower lens claims the less ground.
        let either =
            Lens { focal: measured.focal.max(given.focal), error: apart.exp_m1(), ..given };
        (
            Some(if measured.error <= SURE_LENS_ERROR { measured } else { either }),
            Some(Fault::WrongLens),
        )
    }

    /// Gives the delay to use, and a fault if the one that was given is plainly wrong. The source
    /// has put its own timing within `error_s`.
    pub fn delay_for(self, assumed: AssumedDelay, error_s: f64) -> (Delay, Option<Fault>) {
        let AssumedDelay { delay_s, is_given } = assumed;
        match self.delay {
            Some(measured) if !is_given => (measured, None),
            Some(measured)
                if (measured.delay_s - delay_s).abs() > measured.error_s + DELAY_SLACK_S =>
            {
                (measured, Some(Fault::WrongDelay))
            }
            _ if is_given => (Delay { delay_s, error_s }, None),
            _ => (Delay { delay_s, error_s: error_s.max(LONGEST_USUAL_DELAY_S - delay_s) }, None),
        }
    }
}

#[derive(Default)]
pub struct CameraMeasurer {
    pub found: CameraMeasurement,
    last: Option<PossiblePoses>,
    pairs: VecDeque<Pair>,
    pairs_unfitted: usize,
}

impl CameraMeasurer {
    /// Takes each frame in its turn, with the picture's motion from the one before.
    pub fn push(
        &mut self,
        (size_px, is_thermal): (DVec2, bool),
        poses: Option<PossiblePoses>,
        motion: Option<Motion>,
    ) {
        if poses.is_some() && (self.found.size_px, self.found.is_thermal) != (size_px, is_thermal) {
            let found = self.found.of_frames_like(size_px, is_thermal);
            *self = CameraMeasurer { found, ..CameraMeasurer::default() };
        }
        let earlier = std::mem::replace(&mut self.last, poses);
        let pair = || Pair::between(earlier.as_ref()?, self.last.as_ref()?, &motion?, size_px);
        let Some(pair) = pair() else { return };
        self.pairs.drain(..self.pairs.len().saturating_sub(KEPT_PAIRS - 1));
        self.pairs.push_back(pair);
        self.pairs_unfitted += 1;
        if self.pairs_unfitted * GROWTH_FOR_FIT < self.pairs.len() {
            return;
        }
        self.pairs_unfitted = 0;
        let (lens, delay) = fit::fit(self.pairs.make_contiguous()).unwrap_or_default();
        // A long straight lane shows less than the turns before it did.
        let is_as_sure =
            |new: &Lens| self.found.lens.is_none_or(|old| new.error <= 1.5 * old.error);
        let lens = lens.filter(is_as_sure);
        (self.found.lens, self.found.delay) =
            (lens.or(self.found.lens), delay.or(self.found.delay));
    }
}
