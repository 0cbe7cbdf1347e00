//! Searches a few of the camera's frames, and works out how fast the aircraft may fly.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use super::CheckResult;
use crate::app::live::{
    COVERED_SHARE, CameraState, DecodedFrames, FrameCondition, FrameSearcher, SearchedExposure,
    start_camera,
};
use crate::detect::Pace;
use crate::domain::{Fault, uptime_s};
use crate::input::camera::{CameraSettings, Next, open};
use crate::mission::store::is_own_output;

const FIRST_FRAME_S: f64 = 15.0;
/// A program that failed to start may do better the second time.
const TROUBLE_S: f64 = 2.0;
/// Long enough for the exposure to settle.
const MEASURED_S: f64 = 3.0;
const LEAST_FRAMES: usize = 3;
/// The usual legal ceiling.
const CEILING_M: f64 = 120.0;

struct CameraTrial {
    last: SearchedExposure,
    fps: f64,
}

/// How fast the camera's frames would fill a disk.
#[derive(Clone, Copy)]
pub struct RecordingRate {
    pub frame_bytes: u64,
    pub period_s: f64,
}

/// The camera, and the speed if it gave frames. `range_for` gives the finest and the coarsest
/// ground, in centimetres a pixel, of the model that searched a thermal or another frame.
pub fn check_camera(
    settings: &CameraSettings,
    searcher: &mut FrameSearcher,
    range_for: impl FnOnce(bool) -> Result<[f64; 2]>,
) -> (Result<CheckResult>, Option<(CheckResult, RecordingRate)>) {
    let with_range =
        |trial: CameraTrial| Ok((range_for(trial.last.searched.details.is_thermal)?, trial));
    let ([finest, coarsest], CameraTrial { last, fps }) =
        match try_out(settings, searcher).and_then(with_range) {
            Ok(trial) => trial,
            Err(error) => return (Err(error), None),
        };
    let ([width, height], fps) =
        (last.searched.size_px().to_array(), fps.min(settings.fps.unwrap_or(f64::INFINITY)));
    let is_blinding = |fault: &&Fault| {
        matches!(
            fault,
            Fault::Black | Fault::BlownOut | Fault::Frozen | Fault::Garbled | Fault::WrongModel
        )
    };
    if let Some(fault) = last.condition.symptoms.iter().find(is_blinding) {
        let cause =
            last.searched.details.error.map(|error| format!(" ({error})")).unwrap_or_default();
        return (Err(anyhow::anyhow!("{fault}{cause}")), None);
    }
    let rate = format!("{fps:.1} frames a second searched");
    // With the picture's shorter side along the track, which is the worse way round.
    let top_m_per_s = |cm_per_px: f64| COVERED_SHARE * fps * width.min(height) * cm_per_px / 100.0;
    let usual = (finest * coarsest).sqrt();
    let (camera, speed) = match last.lens {
        Some(lens) => {
            let height_m = |cm_per_px: f64| cm_per_px / 100.0 * lens.focal * width.max(height);
            let at = |cm_per_px: f64| {
                let cm_per_px = cm_per_px * (CEILING_M / height_m(cm_per_px)).min(1.0);
                format!(
                    "{:.0} m/s at {:.0} m",
                    top_m_per_s(cm_per_px).floor(),
                    height_m(cm_per_px).floor()
                )
            };
            (
                CheckResult::Good(format!("{width}x{height}")),
                format!("{rate}: top speed {}, or {}; fly no higher", at(usual), at(coarsest)),
            )
        }
        None => (
            CheckResult::Doubtful(format!(
                "{width}x{height}, but its lens is unknown, so pins will be vague and no ground will count as searched; measure it, and set `flight.fov_deg`"
            )),
            format!(
                "{rate}: top speed {:.0} m/s at {usual:.1} cm a pixel",
                top_m_per_s(usual).floor()
            ),
        ),
    };
    let rate = RecordingRate { frame_bytes: last.condition.recording_bytes, period_s: fps.recip() };
    (Ok(camera), Some((CheckResult::Good(speed), rate)))
}

fn try_out(settings: &CameraSettings, searcher: &mut FrameSearcher) -> Result<CameraTrial> {
    let camera = start_camera(open(settings, is_own_output, |_| true)?, 0.0);
    let trial = search_some(camera.frames, &camera.state, searcher);
    camera.stop.store(true, Ordering::Relaxed);
    camera.camera_loop.join();
    trial
}

fn search_some(
    mut decoded_frames: DecodedFrames,
    camera: &Mutex<CameraState>,
    searcher: &mut FrameSearcher,
) -> Result<CameraTrial> {
    let (mut last, mut frames, mut first_s, mut done_s) =
        (None::<SearchedExposure>, 0, 0.0, uptime_s());
    while frames < LEAST_FRAMES || done_s - first_s < MEASURED_S {
        let (idle_s, trouble) = (uptime_s() - done_s, camera.lock().trouble.clone());
        match decoded_frames.next() {
            Next::Frame(decoded) => {
                first_s = if frames == 0 { uptime_s() - decoded.decoding_s } else { first_s };
                let before =
                    last.take().map_or_else(FrameCondition::default, |last| last.condition);
                last = Some(searcher.search(decoded, "check", &before, Pace::Usual));
                (frames, done_s) = (frames + 1, uptime_s());
            }
            Next::NotYet => match trouble {
                Some(trouble) if idle_s > TROUBLE_S => bail!(trouble),
                _ if idle_s > FIRST_FRAME_S => {
                    bail!("it gives no frames; check its cable, and `camera.format`")
                }
                _ => {}
            },
            Next::Ended => break,
        }
    }
    let last = last.context("the input ended without a frame; check `camera.format`")?;
    Ok(CameraTrial { last, fps: frames as f64 / (done_s - first_s) })
}
