//! Starts the camera's loop and the decoder's. `check` and `bench` use them too.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use crossbeam_channel::bounded;
use parking_lot::Mutex;

use super::camera_loop::{CameraLoop, CameraState};
use super::decode_loop::{DecodeLoop, DecodedFrames};
use super::watched_thread::WatchedThread;
use crate::domain::Progress;
use crate::input::camera::FrameSource;

pub struct CameraThreads {
    pub frames: DecodedFrames,
    pub state: Arc<Mutex<CameraState>>,
    pub camera_loop: WatchedThread,
    pub decode_loop: WatchedThread,
    /// Once this is set, the source is closed and both threads end.
    pub stop: Arc<AtomicBool>,
}

pub fn start_camera(source: Box<dyn FrameSource>, least_period_s: f64) -> CameraThreads {
    let stop = Arc::<AtomicBool>::default();
    let (camera, exposures) = CameraLoop::new(source, stop.clone());
    let (decoded, frames) = bounded(0);
    let search_s = Arc::<Mutex<f64>>::default();
    let decoder = DecodeLoop { exposures, least_period_s, search_s: search_s.clone(), decoded };
    CameraThreads {
        frames: DecodedFrames::new(frames, search_s),
        stop,
        state: camera.state.clone(),
        camera_loop: WatchedThread::start(Progress::default(), |progress| camera.run(progress)),
        decode_loop: WatchedThread::start(Progress::default(), |progress| decoder.run(progress)),
    }
}
