//! What a stream tells whoever reports on it.

use crate::domain::Timer;

/// Senders give a key frame more often than this.
const KEY_FRAME_S: f64 = 6.0;
/// A decoder that has only started again gives a picture within this long.
const RESTART_S: f64 = 2.0;
/// A sender whose video has paused for this long has stopped, which is another trouble.
const SILENT_S: f64 = 1.0;

#[derive(Default)]
pub struct StreamState {
    /// This counts every frame that came, searched or not.
    pub frames: u64,
    /// It is `None` whenever the stream is known to have stopped.
    pub last_frame_s: Option<f64>,
    pub late_s: f64,
    /// This much of that came from pauses at the sender or on the way.
    pub paused_s: f64,
    /// Some of the stream was last thrown away at this time, to catch up.
    pub fell_behind: Timer,
    /// This says why a sender was last turned away, and when.
    pub refusal: Option<(String, f64)>,
    /// The time and pose of a recorded moment were last lost at this time.
    pub times_lost: Timer,
    pub recording_trouble: Option<String>,
    /// A sender is connected.
    pub arrival: Option<Arrival>,
}

pub struct Arrival {
    /// It has given no picture since this time.
    pub pictured_s: f64,
    /// This is the codec of its video, and when the last of that came.
    pub video: Option<(String, f64)>,
    /// This is what ffmpeg said as it gave up, if it has since the last picture.
    pub complaint: Option<String>,
}

/// Why a sender that is connected gives no pictures.
#[derive(PartialEq)]
pub enum Undecoded {
    NoVideo,
    Video { codec: String, complaint: Option<String> },
}

impl Arrival {
    pub fn new(now_s: f64) -> Self {
        Arrival { pictured_s: now_s, video: None, complaint: None }
    }

    pub fn undecoded(&self, now_s: f64) -> Option<Undecoded> {
        let patience_s = if self.complaint.is_some() { RESTART_S } else { KEY_FRAME_S };
        (now_s - self.pictured_s > patience_s).then_some(())?;
        let Some((codec, heard_s)) = self.video.clone() else { return Some(Undecoded::NoVideo) };
        (now_s - heard_s < SILENT_S)
            .then(|| Undecoded::Video { codec, complaint: self.complaint.clone() })
    }
}
