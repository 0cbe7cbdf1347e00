//! Checks each frame's recorded heading against how the picture moves along the GPS track.
//!
//! A frame waits until the next has come, so that the first of a run is checked too. A video's
//! frames are close together, so there it waits until the aircraft has flown far enough.

mod evidence;

use std::collections::VecDeque;

use glam::DQuat;
use serde::{Deserialize, Serialize};

use crate::geo::{Height, HeightSource, NoPosition, View};
use crate::imaging::{Features, Motion};
use evidence::{Evidence, Leg, Turn, wrapped_deg};

/// A compass that nothing confirms may be badly calibrated.
const UNCHECKED_ERROR_DEG: f64 = 10.0;
/// What each step adds when a heading is handed on from frame to frame during a hover.
const HANDED_ON_ERROR_DEG: f64 = 1.0;
const MOST_HANDED_ON_ERROR_DEG: f64 = 30.0;
/// Pictures that disagree with the height by more than this factor may have been matched wrongly.
const PLAUSIBLE_HEIGHT_RATIO: f64 = 1.6;
/// In a video, legs are joined until they give the heading this well, or until there are this many.
const GOOD_ERROR_DEG: f64 = 8.0;
pub const MOST_LEGS: usize = 12;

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
    /// This is all that the check knew after this frame.
    pub state: HeadingState,
}

/// What the frames so far mean for the next one.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct HeadingState {
    /// These lead up to the last frame without a break, and the latest comes first.
    legs: VecDeque<Leg>,
    turn: Option<Turn>,
    /// Once one heading has proved wrong, those that cannot be checked are not believed.
    pub is_suspect: bool,
}

struct Waiting<T> {
    checked: Checked<T>,
    /// This is from the frame before.
    leg: Option<Leg>,
    most_legs: usize,
}

pub struct HeadingCheck<T> {
    waiting: VecDeque<Waiting<T>>,
    /// The next frame is compared with this view, as recorded, and these features.
    last: Option<(Option<View>, Features)>,
    state: HeadingState,
}

/// Takes ever longer legs, and stops at the first that is good. Also says whether one was.
fn best_evidence(legs: impl Iterator<Item = Leg>, side: usize) -> (Option<Evidence>, bool) {
    let mut best: Option<Evidence> = None;
    for evidence in legs.filter_map(|leg| Some(leg.evidence()?[side])) {
        if evidence.turn.error_deg <= GOOD_ERROR_DEG {
            return (Some(evidence), true);
        }
        best =
            best.filter(|best| best.turn.error_deg <= evidence.turn.error_deg).or(Some(evidence));
    }
    (best, false)
}

/// Gives the first leg, then the first two as one, and so on.
fn joined(legs: impl Iterator<Item = Leg>, join: fn(Leg, Leg) -> Leg) -> impl Iterator<Item = Leg> {
    legs.scan(None, move |so_far: &mut Option<Leg>, leg| {
        Some(*so_far.insert(so_far.map_or(leg, |so_far| join(so_far, leg))))
    })
}

impl<T> HeadingCheck<T> {
    pub fn new(state: HeadingState) -> Self {
        HeadingCheck { waiting: VecDeque::new(), last: None, state }
    }

    /// Takes a frame, and gives back those that need wait no longer.
    pub fn push(
        &mut self,
        frame: T,
        view: Result<View, NoPosition>,
        features: Option<Features>,
        is_video: bool,
    ) -> Vec<Checked<T>> {
        let earlier = self.last.as_ref();
        let motion = earlier.and_then(|(_, earlier)| Motion::between(earlier, features.as_ref()?));
        let leg = earlier.and_then(|(earlier, _)| {
            Leg::between(earlier.as_ref()?, view.as_ref().ok()?, motion.as_ref()?)
        });
        self.last = features.map(|features| (view.clone().ok(), features));
        self.push_with_leg(frame, view, motion, leg, is_video)
    }

    /// Does as `push` for a stored frame, which comes with the view before it and the motion from that.
    pub fn push_moved(
        &mut self,
        frame: T,
        view: Result<View, NoPosition>,
        moved: Option<(View, Motion)>,
        is_video: bool,
    ) -> Vec<Checked<T>> {
        let leg = moved
            .and_then(|(earlier, motion)| Leg::between(&earlier, view.as_ref().ok()?, &motion));
        self.push_with_leg(frame, view, None, leg, is_video)
    }

    fn push_with_leg(
        &mut self,
        frame: T,
        view: Result<View, NoPosition>,
        motion: Option<Motion>,
        leg: Option<Leg>,
        is_video: bool,
    ) -> Vec<Checked<T>> {
        let checked = Checked {
            frame,
            view,
            heading: Heading::Absent,
            turned_deg: 0.0,
            motion,
            state: HeadingState::default(),
        };
        self.waiting.push_back(Waiting {
            checked,
            leg,
            most_legs: if is_video { MOST_LEGS } else { 1 },
        });
        std::iter::from_fn(|| self.release(false)).collect()
    }

    /// Takes a frame that was checked before, only to compare the next one with it. No frame may be waiting.
    /// The state must be the one that followed this frame.
    pub fn go_on_from(&mut self, view: Option<View>, features: Option<Features>) {
        self.last = features.map(|features| (view, features));
    }

    /// Forgets the frames so far, since the next is from elsewhere in the footage. No frame may be waiting.
    pub fn start_afresh(&mut self, is_suspect: bool) {
        (self.last, self.state) = (None, HeadingState { is_suspect, ..HeadingState::default() });
    }

    /// Gives back the waiting frames now, checked against what there is. More may follow.
    pub fn finish(&mut self) -> Vec<Checked<T>> {
        std::iter::from_fn(|| self.release(true)).collect()
    }

    /// The result does not depend on how many frames are waiting, so a resumed scan gives the same.
    fn release(&mut self, is_forced: bool) -> Option<Checked<T>> {
        let &Waiting { leg, most_legs, .. } = self.waiting.front()?;
        let before = leg
            .into_iter()
            .flat_map(|leg| [leg].into_iter().chain(self.state.legs.iter().copied()));
        let before: VecDeque<Leg> = before.take(most_legs).collect();
        let (behind, is_good) =
            best_evidence(joined(before.iter().copied(), |later, earlier| earlier.then(later)), 1);
        let wanted = if is_good { 1 } else { most_legs };
        let after = || self.waiting.iter().skip(1).take(wanted).map(|waiting| waiting.leg);
        let (ahead, is_good) = best_evidence(joined(after().map_while(|leg| leg), Leg::then), 0);
        let is_settled = is_good || after().count() == wanted || after().any(|leg| leg.is_none());
        (is_settled || is_forced).then_some(())?;

        let handed_on = self.state.turn.zip(leg).map(|(turn, leg)| Turn {
            deg: wrapped_deg(turn.deg + leg.relative_deg()),
            error_deg: turn.error_deg + HANDED_ON_ERROR_DEG,
        });
        let handed_on = handed_on.filter(|turn| turn.error_deg <= MOST_HANDED_ON_ERROR_DEG);
        let (checked, evidence) = (
            self.waiting.pop_front()?.checked,
            behind.into_iter().chain(ahead).collect::<Vec<_>>(),
        );
        let (checked, turn) = self.judge(checked, &evidence, handed_on);
        (self.state.legs, self.state.turn) = (before, turn);
        Some(Checked { state: self.state.clone(), ..checked })
    }

    fn judge(
        &mut self,
        mut checked: Checked<T>,
        evidence: &[Evidence],
        handed_on: Option<Turn>,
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
            None if is_unrecorded || self.state.is_suspect => (Heading::Unknown, 180.0),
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
        self.state.is_suspect |= checked.heading == Heading::Corrected;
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
