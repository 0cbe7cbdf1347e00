//! The part of an RTMP server that takes one publisher's video, by Adobe's specification of 2012.
//!
//! ffmpeg's own listener takes any key, and only one connection. The `rml_rtmp` crate mixes up
//! interleaved chunks, and puts no limit on nesting.

mod amf;
mod chunks;
mod containers;
mod feed;
#[cfg(any(test, fuzzing))]
#[path = "../../../../fuzz/rtmp.rs"]
mod fuzz;
mod listener;
mod session;
mod video;

pub use feed::Feed;
pub use listener::Listener;
