//! Live video on a laptop: pushed over RTMP, fetched, captured or played, and recorded as it comes.

mod decoder;
mod lateness;
mod origin;
mod recording;
mod rtmp;
mod source;
mod state;

pub use origin::Origin;
pub use recording::RecordedFrame;
pub use source::{Stream, StreamSettings};
pub use state::{StreamState, Undecoded};
