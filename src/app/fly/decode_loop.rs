//! Decodes the next frame while the one before is being searched, so that neither waits for the other.

use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, SendTimeoutError, Sender, bounded};
use parking_lot::Mutex;

use super::camera_loop::NewestFrame;
use crate::domain::{Frame, Progress, timed, uptime_s};
use crate::input::camera::{Content, Exposure, Next, PATIENCE};
use crate::input::footage::Source;

/// Of the last search's time, by when the next frame is to be ready. Any sooner, and it would only
/// grow stale.
const READY_SHARE: f64 = 0.8;

pub struct Decoded {
    /// With its bytes, if it came as a JPEG.
    pub frame: Result<(Frame, Option<Vec<u8>>)>,
    pub photo: Option<Source>,
    pub captured_s: f64,
    pub timing_error_s: f64,
    pub decoding_s: f64,
}

pub struct Decoder {
    frames: Receiver<Decoded>,
    search_s: Arc<Mutex<f64>>,
    handed_s: Option<f64>,
    pub progress: Progress,
}

impl Decoder {
    /// The thread ends with the feed.
    pub fn start(feed: NewestFrame, least_period_s: f64) -> (Self, JoinHandle<()>) {
        let ((decoded, frames), progress) = (bounded(0), Progress::default());
        let decoder = Decoder {
            frames,
            search_s: Arc::default(),
            handed_s: None,
            progress: progress.clone(),
        };
        let worker =
            Worker { feed, least_period_s, search_s: decoder.search_s.clone(), decoded, progress };
        (decoder, thread::spawn(move || worker.run()))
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

struct Worker {
    feed: NewestFrame,
    least_period_s: f64,
    search_s: Arc<Mutex<f64>>,
    decoded: Sender<Decoded>,
    progress: Progress,
}

impl Worker {
    fn run(self) {
        let (mut ready, mut paced_s, mut due_s) = (None::<Decoded>, 0.0, 0.0);
        loop {
            self.progress.advance();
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
            match self.feed.next() {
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

fn decode(Exposure { content, captured_s, timing_error_s }: Exposure) -> Decoded {
    let photo = if let Content::Photo(photo) = &content { Some(photo.clone()) } else { None };
    let (frame, time) = timed(|| content.decode());
    Decoded { frame, photo, captured_s, timing_error_s, decoding_s: time.as_secs_f64() }
}
