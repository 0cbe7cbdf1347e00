//! The one rule for how far the pictures' clock is ahead of a log's.

use anyhow::{Result, bail};

use crate::input::pose::{ClockOffset, FlightLog, Stamp, find_clock_offset, find_offset_by_motion};

/// A stream's delay is known only this well.
const STREAM_ERROR_S: f64 = 1.0;
/// A computer that was last online some days ago is out by less.
const UNCHECKED_ERROR_S: f64 = 5.0;

/// This is whose clock gave the pictures their times.
#[derive(Clone, Copy)]
pub enum Clock<'a> {
    /// It may show any time at all.
    Camera,
    /// It searched them live, and keeps UTC to within seconds.
    Computer {
        /// Each is a time, and how fast the picture was moving then.
        shifts: &'a [(f64, f64)],
        /// The log is in local time, and does not say which.
        is_log_local: bool,
    },
}

#[derive(Clone, Copy)]
pub struct Tie {
    pub offset: ClockOffset,
    /// Neither the user nor the pictures bear it out, so no ground counts as searched by it.
    pub is_doubtful: bool,
}

/// `given_s` is the user's own figure.
pub fn tie_clocks(
    log: &FlightLog,
    stamps: &[Stamp],
    clock: Clock,
    given_s: Option<f64>,
) -> Result<Tie> {
    let tie = |ahead_s, error_s, is_doubtful| {
        Ok(Tie { offset: ClockOffset { ahead_s, error_s }, is_doubtful })
    };
    if let Some(ahead_s) = given_s {
        return tie(
            ahead_s,
            Some(if let Clock::Camera = clock { 0.0 } else { STREAM_ERROR_S }),
            false,
        );
    }
    let by_motion = || match clock {
        Clock::Computer { shifts, .. } => {
            Some((find_offset_by_motion(log, shifts)?, "the picture's motion"))
        }
        Clock::Camera => None,
    };
    if let Some((offset, evidence)) = find_clock_offset(log, stamps).or_else(by_motion) {
        tracing::info!(
            "the camera's clock is {:+.1} s from the log's, by {evidence}",
            offset.ahead_s
        );
        return Ok(Tie { offset, is_doubtful: false });
    }
    let Clock::Computer { is_log_local, .. } = clock else {
        warn_of_camera(log, stamps);
        return tie(0.0, None, true);
    };
    let zones_s = (-28..=28).filter(|&half_hours| is_log_local || half_hours == 0);
    let zones_s = zones_s.map(|half_hours| 1800.0 * f64::from(half_hours));
    let ahead_s = match zones_s
        .filter(|&zone_s| count_within(log, stamps, zone_s) > 0)
        .collect::<Vec<_>>()[..]
    {
        [] => return tie(0.0, Some(UNCHECKED_ERROR_S), true),
        [only] => only,
        _ => bail!(
            "the log fits the stream in several time zones; give --clock-offset, such as -2h where local time is two hours ahead of UTC"
        ),
    };
    tracing::warn!(
        "the picture's motion does not tie the two clocks, so they are taken to be right within {UNCHECKED_ERROR_S} s, and no ground counts as searched; check this computer's clock, and give --clock-offset {ahead_s}, plus the seconds by which it is fast"
    );
    tie(ahead_s, Some(UNCHECKED_ERROR_S), true)
}

/// Counts the pictures for which the log has a pose at that offset.
pub fn count_within(log: &FlightLog, stamps: &[Stamp], ahead_s: f64) -> usize {
    stamps.iter().filter(|stamp| log.poses.around(stamp.taken_s - ahead_s).is_some()).count()
}

fn warn_of_camera(log: &FlightLog, stamps: &[Stamp]) {
    if log.span_s().is_none() || stamps.is_empty() {
        return;
    }
    let within = |hours: i8| count_within(log, stamps, 3600.0 * f64::from(hours));
    let advice = match (-14..=14).max_by_key(|&hours| (within(hours), hours == 0)) {
        Some(hours) if hours != 0 && within(hours) > 0 => format!(
            "the pictures fit it with about --clock-offset {hours}h, plus the seconds by which the camera is fast"
        ),
        _ if within(0) > 0 => {
            "give --clock-offset with the seconds by which the camera is fast, or 0 if it is right"
                .to_owned()
        }
        _ => "check that the log is of this flight, and give --clock-offset".to_owned(),
    };
    tracing::warn!(
        "the offset of the camera's clock cannot be found from the log, so pins from the log hold the whole flight, and their ground does not count as searched; {advice}"
    );
}
