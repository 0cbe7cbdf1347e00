//! Decodes the next frame while the one before is being searched, so that neither waits for the other.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, SendTimeoutError, Sender};
use parking_lot::Mutex;

use crate::domain::{Frame, Progress, timed, uptime_s};
use crate::input::camera::{Content, Exposure, Next, PATIENCE};
use crate::input::footage::Source;

/// The next frame is to be ready after this share of the last search's time. Any sooner, and it
/// would only grow stale.
const READY_SHARE: f64 = 0.8;

pub struct Decoded {
    /// A frame that came as a JPEG has its bytes with it.
    pub frame: Result<(Frame, Option<Vec<u8>>)>,
    pub photo: Option<Source>,
    pub captured_s: f64,
    pub timing_error_s: f64,
    pub decoding_s: f64,
}

/// The search's end of the decoder's channel.
pub struct DecodedFrames {
    frames: Receiver<Decoded>,
    search_s: Arc<Mutex<f64>>,
    handed_s: Option<f64>,
}

impl DecodedFrames {
    /// `search_s` tells the decoder how long the last search took.
    pub fn new(frames: Receiver<Decoded>, search_s: Arc<Mutex<f64>>) -> Self {
        DecodedFrames { frames, search_s, handed_s: None }
    }

    /// Waits a moment. The time until it is called again is taken for the frame's search.
    pub fn next(&mut self) -> Next<Decoded> {
        if let Some(handed_s) = self.handed_s.take() {
            *self.search_s.lock() = uptime_s() - handed_s;
        }
        let next = Next::on(&self.frames);
        self.handed_s = matches!(next, Next::Frame(_)).then(uptime_s);
        next
    }
}

pub struct DecodeLoop {
    pub exposures: Receiver<Exposure>,
    pub least_period_s: f64,
    pub search_s: Arc<Mutex<f64>>,
    pub decoded: Sender<Decoded>,
}

impl DecodeLoop {
    /// It ends when the camera's loop or the search does.
    pub fn run(self, progress: &Progress) {
        let (mut ready, mut paced_s, mut due_s) = (None::<Decoded>, 0.0, 0.0);
        loop {
            progress.advance();
            if let Some(decoded) = ready.take() {
                let decoding_s = decoded.decoding_s;
                match self.decoded.send_timeout(decoded, PATIENCE) {
                    Ok(()) => due_s = uptime_s() + READY_SHARE * *self.search_s.lock() - decoding_s,
                    Err(SendTimeoutError::Timeout(unsent)) => ready = Some(unsent),
                    Err(SendTimeoutError::Disconnected(_)) => return,
                }
                continue;
            }
            let wait_s = f64::max(due_s, paced_s) - uptime_s();
            if wait_s > 0.0 {
                thread::sleep(Duration::from_secs_f64(wait_s).min(PATIENCE));
                continue;
            }
            match Next::on(&self.exposures) {
                Next::Frame(exposure) => {
                    paced_s = uptime_s() + self.least_period_s;
                    ready = Some(decode(exposure));
                }
                Next::NotYet => {}
                Next::Ended => return,
            }
        }
    }
}

pub fn decode(Exposure { content, captured_s, timing_error_s }: Exposure) -> Decoded {
    let photo = if let Content::Photo(photo) = &content { Some(photo.clone()) } else { None };
    // A photo in a folder is taken to be exposed when its turn comes.
    let captured_s = if photo.is_some() { uptime_s() } else { captured_s };
    let (frame, time) = timed(|| content.decode());
    Decoded { frame, photo, captured_s, timing_error_s, decoding_s: time.as_secs_f64() }
}
