//! The long-running programs, each in a folder that is named as its command.
//!
//! They join the stages with threads and channels, and leave flags and printing to `cli`. `live` is
//! the core of both `fly` and `watch`, and every search sends its alerts through `dispatcher`. `page`
//! is what `start`, `review`, `ground`, `watch` and `demo` all serve, and `events` is what they tell other programs.

pub mod bench;
pub mod check;
pub mod demo;
mod dispatcher;
pub mod events;
pub mod fly;
pub mod ground;
pub mod live;
pub mod page;
pub mod scan;
pub mod watch;
