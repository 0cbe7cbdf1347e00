//! Reads a source on a thread of its own, and keeps the newest frame for the search.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};

use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};
use parking_lot::Mutex;

use crate::domain::{Progress, uptime_s};
use crate::input::camera::{Content, Exposure, FrameSource, Next, PATIENCE};

#[derive(Clone, Default)]
pub struct CameraState {
    pub is_live: bool,
    pub last_frame_s: Option<f64>,
    /// Frames that a newer one replaced.
    pub skipped: u32,
    pub trouble: Option<String>,
    pub has_ended: bool,
}

pub struct NewestFrame {
    frames: Receiver<Exposure>,
    pub state: Arc<Mutex<CameraState>>,
    /// It beats while the source answers, even if only to say that there is no camera.
    pub progress: Progress,
}

impl NewestFrame {
    /// Once `stop` is set, the thread closes the source and ends.
    pub fn start(source: Box<dyn FrameSource>, stop: Arc<AtomicBool>) -> (Self, JoinHandle<()>) {
        let is_live = source.is_live();
        let (newest, frames) = bounded(usize::from(is_live));
        let state = Arc::new(Mutex::new(CameraState { is_live, ..CameraState::default() }));
        let (unsearched, progress) = (frames.clone(), Progress::default());
        let reader = Reader {
            source,
            newest,
            unsearched,
            state: state.clone(),
            progress: progress.clone(),
            stop,
        };
        (NewestFrame { frames, state, progress }, thread::spawn(move || reader.run()))
    }

    /// Waits a moment.
    pub(super) fn next(&self) -> Next {
        match Next::on(&self.frames) {
            Next::Frame(photo @ Exposure { content: Content::Photo(_), .. }) => {
                Next::Frame(Exposure { captured_s: uptime_s(), ..photo })
            }
            other => other,
        }
    }
}

struct Reader {
    source: Box<dyn FrameSource>,
    newest: Sender<Exposure>,
    unsearched: Receiver<Exposure>,
    state: Arc<Mutex<CameraState>>,
    progress: Progress,
    stop: Arc<AtomicBool>,
}

impl Reader {
    fn run(mut self) {
        while !self.stop.load(Ordering::Relaxed) {
            self.progress.advance();
            match self.source.next() {
                Ok(Next::Frame(exposure)) => self.hand_on(exposure),
                Ok(Next::NotYet) => {}
                Ok(Next::Ended) => return self.state.lock().has_ended = true,
                Err(error) => {
                    let trouble = format!("{error:#}");
                    if self.state.lock().trouble.replace(trouble.clone()).as_ref() != Some(&trouble)
                    {
                        tracing::warn!("{trouble}; sarspot keeps trying");
                    }
                    thread::sleep(2 * PATIENCE);
                }
            }
        }
    }

    fn hand_on(&self, mut exposure: Exposure) {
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
            self.progress.advance();
            exposure = unsent;
        }
    }
}
