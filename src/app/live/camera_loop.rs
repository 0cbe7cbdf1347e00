//! Reads the camera, and keeps its newest frame for the decoder.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};
use parking_lot::Mutex;

use crate::domain::{Progress, uptime_s};
use crate::input::camera::{Exposure, FrameSource, Next, PATIENCE};

#[derive(Clone, Default)]
pub struct CameraState {
    pub is_live: bool,
    pub last_frame_s: Option<f64>,
    /// This counts the frames that a newer one replaced.
    pub skipped: u32,
    pub trouble: Option<String>,
    pub has_ended: bool,
}

pub struct CameraLoop {
    source: Box<dyn FrameSource>,
    newest: Sender<Exposure>,
    /// This is the other end of `newest`, by which a frame that is still waiting is taken back.
    unsearched: Receiver<Exposure>,
    pub state: Arc<Mutex<CameraState>>,
    stop: Arc<AtomicBool>,
}

impl CameraLoop {
    /// Also gives the channel on which its frames come.
    pub fn new(source: Box<dyn FrameSource>, stop: Arc<AtomicBool>) -> (Self, Receiver<Exposure>) {
        let is_live = source.is_live();
        let (newest, exposures) = bounded(usize::from(is_live));
        let state = Arc::new(Mutex::new(CameraState { is_live, ..CameraState::default() }));
        (CameraLoop { source, newest, unsearched: exposures.clone(), state, stop }, exposures)
    }

    /// Progress counts while the source answers, even if only to say that there is no camera.
    pub fn run(mut self, progress: &Progress) {
        while !self.stop.load(Ordering::Relaxed) && !self.state.lock().has_ended {
            if !self.turn(progress) {
                thread::sleep(2 * PATIENCE);
            }
        }
    }

    /// Gives false if the source failed.
    pub fn turn(&mut self, progress: &Progress) -> bool {
        progress.advance();
        match self.source.next() {
            Ok(Next::Frame(exposure)) => self.hand_on(exposure, progress),
            Ok(Next::NotYet) => {}
            Ok(Next::Ended) => self.state.lock().has_ended = true,
            Err(error) => {
                let trouble = format!("{error:#}");
                if self.state.lock().trouble.replace(trouble.clone()).as_ref() != Some(&trouble) {
                    tracing::warn!("{trouble}; sarspot keeps trying");
                }
                return false;
            }
        }
        true
    }

    fn hand_on(&self, mut exposure: Exposure, progress: &Progress) {
        let mut state = self.state.lock();
        state.last_frame_s = Some(uptime_s());
        state.skipped += u32::from(state.is_live && self.unsearched.try_recv().is_ok());
        let was_in_trouble = state.trouble.take().is_some();
        drop(state);
        if was_in_trouble {
            tracing::info!("the camera gives frames again");
        }
        while let Err(SendTimeoutError::Timeout(unsent)) =
            self.newest.send_timeout(exposure, PATIENCE)
            && !self.stop.load(Ordering::Relaxed)
        {
            progress.advance();
            exposure = unsent;
        }
    }
}
