//! Puts in words what a check has seen, for `sarspot check` and for a flight's own check alike.

use anyhow::{Result, bail, ensure};

use crate::app::live::{COVERED_SHARE, ENOUGH_MINUTES, SeenFrame, minutes_that_fit};
use crate::domain::Fault;
use crate::imaging::{encode_within, scaled};
use crate::input::pose::Autopilot;
use crate::link::{Finding, Grade};

/// The usual legal ceiling.
const CEILING_M: f64 = 120.0;
/// A picture of this size takes a telemetry radio about eight seconds.
const PICTURE_BYTES: usize = 2400;
const PICTURE_PX: f64 = 240.0;

pub enum CheckResult {
    Good(String),
    /// It can fly, and would do better with this put right.
    Doubtful(String),
}

/// How fast the camera's frames would fill a disk.
#[derive(Clone, Copy)]
pub struct RecordingRate {
    pub frame_bytes: u64,
    pub period_s: f64,
}

pub fn finding(part: &str, result: Result<CheckResult>) -> Finding {
    let (grade, words) = match result {
        Ok(CheckResult::Good(words)) => (Grade::Good, words),
        Ok(CheckResult::Doubtful(words)) => (Grade::Doubtful, words),
        Err(error) => (Grade::Failed, format!("{error:#}")),
    };
    Finding { part: part.to_owned(), grade, words }
}

/// It is empty if there is none.
pub fn picture_of(seen: Option<&SeenFrame>) -> Vec<u8> {
    let small = seen.and_then(|seen| seen.overview.as_ref()).and_then(|whole| {
        let factor = PICTURE_PX / f64::from(whole.width().max(whole.height()));
        encode_within(&scaled(whole, factor.min(1.0)).ok()?, PICTURE_BYTES).ok()
    });
    small.unwrap_or_default()
}

pub fn judge_camera(seen: Option<&SeenFrame>, faults: &[Fault]) -> Result<CheckResult> {
    use Fault::*;
    let is_blinding = |fault: &&Fault| {
        matches!(
            fault,
            NoCamera
                | FootageEnded
                | SearchStalled
                | Black
                | BlownOut
                | Frozen
                | Garbled
                | WrongModel
        )
    };
    match (faults.iter().find(is_blinding), seen) {
        (Some(fault), Some(SeenFrame { error: Some(error), .. })) => bail!("{fault} ({error})"),
        (Some(fault), _) => bail!("{fault}"),
        (None, Some(seen)) => {
            Ok(CheckResult::Good(format!("{}x{}", seen.size_px.x, seen.size_px.y)))
        }
        (None, None) => bail!("it has given no frame yet"),
    }
}

pub fn judge_lens(seen: &SeenFrame, faults: &[Fault]) -> CheckResult {
    let Some(lens) = seen.lens else {
        return CheckResult::Doubtful(
            "it will be measured in flight. Until then pins are vague and no ground counts as searched, unless you set `flight.fov_deg`".to_owned(),
        );
    };
    let source = if seen.is_lens_measured { "as measured" } else { "as given" };
    let delay = (seen.measured_delay_s)
        .map(|delay_s| format!(", and the camera's delay measures {:.0} ms", 1e3 * delay_s));
    let words = format!(
        "{:.1} degrees across, {source}{}",
        lens.field_of_view_deg(),
        delay.unwrap_or_default()
    );
    match faults.iter().find(|fault| matches!(fault, Fault::WrongLens | Fault::WrongDelay)) {
        Some(fault) => CheckResult::Doubtful(format!("{words}; {fault}")),
        None => CheckResult::Good(words),
    }
}

pub fn judge_speed(seen: &SeenFrame, fps: f64) -> CheckResult {
    let ([finest, coarsest], rate) = (seen.cm_per_px, format!("{fps:.1} frames a second searched"));
    // With the picture's shorter side along the track, which is the worse way round.
    let top_m_per_s = |cm_per_px: f64| {
        (COVERED_SHARE * fps * seen.size_px.min_element() * cm_per_px / 100.0).floor()
    };
    let usual = (finest * coarsest).sqrt();
    let Some(lens) = seen.lens else {
        let speed = top_m_per_s(usual);
        return CheckResult::Good(format!(
            "{rate}: top speed {speed:.0} m/s at {usual:.1} cm a pixel"
        ));
    };
    let height_m = |cm_per_px: f64| cm_per_px / 100.0 * lens.focal * seen.size_px.max_element();
    let at = |cm_per_px: f64| {
        let cm_per_px = cm_per_px * (CEILING_M / height_m(cm_per_px)).min(1.0);
        format!("{:.0} m/s at {:.0} m", top_m_per_s(cm_per_px), height_m(cm_per_px).floor())
    };
    CheckResult::Good(format!(
        "{rate}: top speed {}, or {}; fly no higher",
        at(usual),
        at(coarsest)
    ))
}

/// `name` is the disk's, and `remedy` says how to make room on it.
pub fn judge_room(
    name: &str,
    room_bytes: u64,
    rate: Option<RecordingRate>,
    remedy: &str,
) -> Result<CheckResult> {
    ensure!(room_bytes > 0, "{name} has no room to record a flight; {remedy}");
    let words = format!("{name} has {} MB to spare", room_bytes / 1_000_000);
    Ok(
        match rate.map(|rate| minutes_that_fit(room_bytes, rate.frame_bytes, rate.period_s).floor())
        {
            Some(minutes) if minutes < ENOUGH_MINUTES => CheckResult::Doubtful(format!(
                "{words}, for only {minutes} minutes of flight; {remedy}"
            )),
            Some(minutes) => {
                CheckResult::Good(format!("{words}, for {minutes} minutes of flight or more"))
            }
            None => CheckResult::Good(words),
        },
    )
}

pub fn judge_autopilot(autopilot: &Autopilot, time_s: f64) -> Result<CheckResult> {
    let (system, doubt) = (autopilot.system().unwrap_or_default(), autopilot.gimbal_doubt());
    match autopilot.fault(time_s) {
        Some(Fault::NoAutopilot) => bail!(
            "none is heard; check the wiring, the baud rate, and that its port speaks MAVLink 2"
        ),
        Some(Fault::SeveralAircraft) => bail!(
            "several aircraft are heard, with the system ids {:?}; set `link.system_id` to this one's",
            autopilot.rivals().chain([system]).collect::<Vec<_>>()
        ),
        Some(Fault::NoFix | Fault::GpsLost) => {
            bail!("system {system} gives no position; wait under open sky for a GPS fix")
        }
        Some(_) => bail!(
            "system {system} gives no attitude for the camera; {}",
            doubt
                .as_deref()
                .unwrap_or("check that it sends ATTITUDE, and the gimbal's if there is one")
        ),
        None if doubt.is_some() => Ok(CheckResult::Doubtful(doubt.unwrap_or_default())),
        None if autopilot.is_quick(time_s) => {
            Ok(CheckResult::Good(format!("system {system} gives position and attitude")))
        }
        None => Ok(CheckResult::Doubtful(format!(
            "system {system} gives its pose under 3 times a second, so pins will be wide; raise the port's stream rates"
        ))),
    }
}
