//! Searches a few of the camera's frames, and times that.

use std::sync::atomic::Ordering;

use anyhow::{Context, Result, bail};
use parking_lot::Mutex;

use crate::app::live::{
    CameraState, DecodedFrames, FrameCondition, FrameSearcher, SearchedExposure, start_camera,
};
use crate::detect::Pace;
use crate::domain::uptime_s;
use crate::input::camera::{CameraSettings, Next, open};
use crate::mission::store::is_own_output;
use crate::pipeline::RecentGround;

const FIRST_FRAME_S: f64 = 15.0;
/// A program that failed to start may do better the second time.
const TROUBLE_S: f64 = 2.0;
/// Long enough for the exposure to settle.
const MEASURED_S: f64 = 3.0;
const LEAST_FRAMES: usize = 3;

pub struct CameraTrial {
    pub last: SearchedExposure,
    pub fps: f64,
}

pub fn try_camera(settings: &CameraSettings, searcher: &mut FrameSearcher) -> Result<CameraTrial> {
    let camera = start_camera(open(settings, is_own_output, |_| true)?, 0.0);
    let trial = search_some(camera.frames, &camera.state, searcher);
    camera.stop.store(true, Ordering::Relaxed);
    camera.camera_loop.join();
    trial.map(|trial| CameraTrial {
        fps: trial.fps.min(settings.fps.unwrap_or(f64::INFINITY)),
        ..trial
    })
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
                // A parked camera would be spared more looks than a flying one.
                let afresh = &mut RecentGround::default();
                last = Some(searcher.search(decoded, "check", &before, Pace::Usual, afresh));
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
