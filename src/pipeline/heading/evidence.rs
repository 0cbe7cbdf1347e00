//! What two overlapping frames and the GPS track between them say about their recorded poses.
//!
//! Spots that both frames show are cast onto the ground from each. The shift between the two sets
//! is the aircraft's move as the pictures have it; GPS gives the true one.

use std::ops::Range;

use glam::DVec2;
use serde::{Deserialize, Serialize};

use crate::geo::{GPS_ERROR_M, View};
use crate::imaging::{Motion, Similarity};

/// Most of a receiver's error drifts slowly, and cancels between frames seconds apart.
const GPS_STEP_ERROR_M: f64 = 1.5;
/// A degree of tilt between the frames shifts the picture by this share of the height.
const TILT_SHIFT: f64 = 0.02;
/// A shorter move, against its error, has no usable direction.
const MOST_ERROR: f64 = 0.35;
/// Beyond these, a false match is likelier than so wrong a height.
const HEIGHT_RATIOS: Range<f64> = 0.15..6.0;

/// An angle to add to the recorded heading.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Turn {
    pub deg: f64,
    pub error_deg: f64,
}

#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    pub turn: Turn,
    /// The true height over the one in use.
    pub height_ratio: f64,
}

/// The aircraft's move from one frame to a later one.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Leg {
    /// This takes the later frame's ground to the earlier's, each by its recorded heading.
    seen: Similarity,
    misfit_m: f64,
    flown_m: DVec2,
    /// These two are the earlier frame's.
    height_m: f64,
    place_error_m: f64,
}

/// From -180 to 180.
pub fn wrapped_deg(angle_deg: f64) -> f64 {
    (angle_deg + 180.0).rem_euclid(360.0) - 180.0
}

impl Leg {
    pub fn between(earlier: &View, later: &View, motion: &Motion) -> Option<Leg> {
        let on_ground = |&[from, to]: &[DVec2; 2]| {
            Some([later.sight_line(to).ok()?.truncate(), earlier.sight_line(from).ok()?.truncate()])
        };
        let spots: Vec<[DVec2; 2]> = motion.ties.iter().filter_map(on_ground).collect();
        let fit = Similarity::fit(&spots)
            .filter(|_| motion.is_widespread && 2 * spots.len() > motion.ties.len())?;
        let misfit_m = spots.iter().map(|&[from, to]| fit.apply(from).distance(to)).sum::<f64>()
            / spots.len() as f64;

        let leg = Leg {
            seen: fit,
            misfit_m,
            flown_m: earlier.pose.place.offset_to(later.pose.place),
            height_m: earlier.height.above_ground_m,
            place_error_m: earlier.pose.place_error_m,
        };
        // Frames far apart that seem not to have moved only look alike.
        (leg.flown_m.length() <= HEIGHT_RATIOS.end * (fit.shift.length() + leg.seen_error_m()))
            .then_some(leg)
    }

    /// Gives this leg and the next as one. A gimbal's tilt errs only at the two ends, however far apart.
    pub fn then(self, next: Leg) -> Leg {
        let seen = Similarity {
            turn: self.seen.turn.rotate(next.seen.turn),
            shift: self.seen.apply(next.seen.shift),
        };
        Leg {
            seen,
            misfit_m: self.misfit_m.hypot(next.misfit_m),
            flown_m: self.flown_m + next.flown_m,
            ..self
        }
    }

    /// Gives how much more the later frame must be turned than the earlier.
    pub fn relative_deg(self) -> f64 {
        self.seen.turn.to_angle().to_degrees()
    }

    fn seen_error_m(self) -> f64 {
        TILT_SHIFT * self.height_m + self.misfit_m
    }

    /// Gives that for the earlier and for the later frame, if the aircraft moved far enough.
    pub fn evidence(self) -> Option<[Evidence; 2]> {
        let (seen_m, flown_m) = (self.seen.shift, self.flown_m);
        let beyond_gps_m = (self.place_error_m.powi(2) - GPS_ERROR_M.powi(2)).max(0.0).sqrt();
        let error = (GPS_STEP_ERROR_M.hypot(beyond_gps_m) / flown_m.length())
            .hypot(self.seen_error_m() / seen_m.length());
        let height_ratio = flown_m.length() / seen_m.length();
        let evidence = |extra_deg: f64, scale: f64| Evidence {
            turn: Turn {
                deg: wrapped_deg(seen_m.angle_to(flown_m).to_degrees() + extra_deg),
                error_deg: error.asin().to_degrees(),
            },
            height_ratio: height_ratio * scale,
        };
        (error <= MOST_ERROR && HEIGHT_RATIOS.contains(&height_ratio))
            .then(|| [evidence(0.0, 1.0), evidence(self.relative_deg(), self.seen.turn.length())])
    }
}
