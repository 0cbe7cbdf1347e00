//! Checks each frame's recorded heading against how the picture moves along the GPS track.
//!
//! A frame waits until the next has come, so that the first of a run is checked too.

mod evidence;

use glam::DQuat;
use serde::{Deserialize, Serialize};

use crate::geo::{Height, HeightSource, NoPosition, View};
use crate::imaging::{Features, Motion};
use evidence::{Evidence, Turn, compare, wrapped_deg};

/// A compass that nothing confirms may be badly calibrated.
const UNCHECKED_ERROR_DEG: f64 = 10.0;
/// What each step adds when a heading is handed on from frame to frame during a hover.
const HANDED_ON_ERROR_DEG: f64 = 1.0;
const MOST_HANDED_ON_ERROR_DEG: f64 = 30.0;
/// Pictures that disagree with the height by more than this factor may have been matched wrongly.
const PLAUSIBLE_HEIGHT_RATIO: f64 = 1.6;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Heading {
    /// There is no attitude to check.
    Absent,
    /// No neighbouring frame overlaps this one from far enough away.
    Unchecked,
    Confirmed,
    /// The recorded one is wrong, and the pictures' is used.
    Corrected,
    /// None was recorded, and the pictures' is used.
    Measured,
    /// The radius allows for any heading.
    Unknown,
}

pub struct Checked<T> {
    pub frame: T,
    pub view: Result<View, NoPosition>,
    pub heading: Heading,
    /// What was added to the recorded heading.
    pub turned_deg: f64,
    /// From the frame before.
    pub motion: Option<Motion>,
}

struct Waiting<T> {
    checked: Checked<T>,
    evidence: Vec<Evidence>,
    handed_on: Option<Turn>,
}

/// What the next frame is compared with.
struct Last {
    /// As recorded.
    view: Option<View>,
    features: Option<Features>,
    /// Known once the frame has been given back.
    turn: Option<Turn>,
}

pub struct HeadingCheck<T> {
    waiting: Option<Waiting<T>>,
    last: Option<Last>,
    /// Once one heading has proved wrong, those that cannot be checked are not believed.
    is_suspect: bool,
}

impl<T> HeadingCheck<T> {
    pub fn new(is_suspect: bool) -> Self {
        HeadingCheck { waiting: None, last: None, is_suspect }
    }

    /// Takes a frame, and gives back the one before it if that is still waiting.
    pub fn push(
        &mut self,
        frame: T,
        view: Result<View, NoPosition>,
        features: Option<Features>,
    ) -> Option<Checked<T>> {
        let earlier = self.last.as_ref();
        let motion = earlier
            .and_then(|earlier| Motion::between(earlier.features.as_ref()?, features.as_ref()?));
        let comparison = earlier.and_then(|earlier| {
            compare(earlier.view.as_ref()?, view.as_ref().ok()?, motion.as_ref()?)
        });
        let evidence = comparison.as_ref().and_then(|comparison| comparison.evidence);
        if let Some(earlier) = &mut self.waiting {
            earlier.evidence.extend(evidence.map(|[own, _]| own));
        }
        let released = self.finish();
        let handed_on = self.last.as_ref().and_then(|last| last.turn).zip(comparison).map(
            |(turn, comparison)| Turn {
                deg: wrapped_deg(turn.deg + comparison.relative_deg),
                error_deg: turn.error_deg + HANDED_ON_ERROR_DEG,
            },
        );
        self.last = Some(Last { view: view.clone().ok(), features, turn: None });
        self.waiting = Some(Waiting {
            checked: Checked { frame, view, heading: Heading::Absent, turned_deg: 0.0, motion },
            evidence: evidence.map(|[_, own]| own).into_iter().collect(),
            handed_on: handed_on.filter(|turn| turn.error_deg <= MOST_HANDED_ON_ERROR_DEG),
        });
        released
    }

    /// Gives back the last frame now, checked only against the one before it. More may follow.
    pub fn finish(&mut self) -> Option<Checked<T>> {
        let (checked, turn) = self.waiting.take().map(|waiting| self.release(waiting))?;
        self.last.as_mut()?.turn = turn;
        Some(checked)
    }

    fn release(
        &mut self,
        Waiting { mut checked, evidence, handed_on, .. }: Waiting<T>,
    ) -> (Checked<T>, Option<Turn>) {
        let Ok(View { pose, height, .. }) = &mut checked.view else { return (checked, None) };
        let Some(attitude) = &mut pose.attitude else { return (checked, None) };
        let best = evidence.iter().min_by(|a, b| a.turn.error_deg.total_cmp(&b.turn.error_deg));
        let turn = best.map(|best| best.turn).or(handed_on);
        let is_unrecorded = attitude.heading_error_deg >= 180.0;
        let is_contradicted = |turn: Turn| {
            evidence.iter().any(|other| {
                wrapped_deg(other.turn.deg - turn.deg).abs()
                    > 2.0 * (other.turn.error_deg + turn.error_deg)
            })
        };
        let is_height_odd = height.source != HeightSource::Assumed
            && best.is_some_and(|best| best.height_ratio.ln().abs() > PLAUSIBLE_HEIGHT_RATIO.ln());
        (checked.heading, attitude.heading_error_deg) = match turn {
            None if is_unrecorded || self.is_suspect => (Heading::Unknown, 180.0),
            None => (Heading::Unchecked, attitude.heading_error_deg.max(UNCHECKED_ERROR_DEG)),
            Some(turn) if is_contradicted(turn) => (Heading::Unknown, 180.0),
            Some(turn) if is_unrecorded => (Heading::Measured, turn.error_deg),
            Some(turn) if turn.deg.abs() <= turn.error_deg + attitude.heading_error_deg => {
                (Heading::Confirmed, attitude.heading_error_deg.max(turn.deg.abs()))
            }
            Some(_) if is_height_odd => (Heading::Unknown, 180.0),
            Some(turn) => (Heading::Corrected, turn.error_deg),
        };
        if let (Heading::Corrected | Heading::Measured, Some(turn)) = (checked.heading, turn) {
            checked.turned_deg = turn.deg;
            attitude.rotation = DQuat::from_rotation_z(turn.deg.to_radians()) * attitude.rotation;
        }
        self.is_suspect |= checked.heading == Heading::Corrected;
        if let Some(best) = best {
            check_height(height, best.height_ratio);
        }
        let turn = turn.filter(|_| checked.heading != Heading::Unknown);
        (checked, turn)
    }
}

/// The pictures' height replaces a mere assumption. Against a recorded one, it only widens the error.
fn check_height(height: &mut Height, ratio: f64) {
    let seen_m = height.above_ground_m * ratio;
    if height.source == HeightSource::Assumed {
        *height = Height::over_level_ground(seen_m, HeightSource::PictureMotion);
    } else {
        height.error_m = height.error_m.max(1.25 * (seen_m - height.above_ground_m).abs());
    }
}
