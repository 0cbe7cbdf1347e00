//! The link to an aircraft's autopilot, and what that says of the moment of an exposure.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::domain::{Run, now_s, uptime_s};
use crate::geo::Pose;
use crate::input::pose::Autopilot;
use crate::link::{LinkSettings, Outbox, Radio, RadioLoop};

/// A frame waits this long for the position that follows its exposure, so that its pose lies between two.
const POSE_WAIT_S: f64 = 0.25;
const NAP: Duration = Duration::from_millis(5);

pub struct AircraftLink {
    pub radio: Radio,
    pub settings: LinkSettings,
    pub autopilot: Autopilot,
}

impl AircraftLink {
    /// Gives the link's loop, and the autopilot to which that loop hands all that it hears.
    pub fn open(self, run: Run) -> (RadioLoop, Arc<Mutex<Autopilot>>) {
        let autopilot = Arc::new(Mutex::new(self.autopilot));
        let outbox = Outbox::new(&self.settings, run, uptime_s());
        (RadioLoop::new(self.radio, outbox, Some(autopilot.clone())), autopilot)
    }
}

/// Gives an exposure's time since 1970, by GPS if that is known. With an autopilot it also gives the
/// pose or the reason that there is none, and may wait a moment for it.
pub fn time_and_pose(
    autopilot: Option<&Mutex<Autopilot>>,
    captured_s: f64,
    timing_error_s: f64,
) -> (f64, Option<Result<Pose, String>>) {
    let by_computer_s = now_s() - uptime_s() + captured_s;
    let Some(autopilot) = autopilot else { return (by_computer_s, None) };
    let is_behind =
        || autopilot.lock().position(captured_s).is_some_and(|(time_s, _)| time_s < captured_s);
    while uptime_s() < captured_s + POSE_WAIT_S && is_behind() {
        thread::sleep(NAP);
    }
    let autopilot = autopilot.lock();
    let taken_s = autopilot.utc_s(captured_s).unwrap_or(by_computer_s);
    (taken_s, Some(autopilot.pose_at(captured_s, timing_error_s)))
}
