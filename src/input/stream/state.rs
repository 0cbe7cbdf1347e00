//! What a stream tells whoever reports on it.

use crate::domain::Timer;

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
}
