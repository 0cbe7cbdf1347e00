//! The long-running programs, each in a folder that is named as its command.
//!
//! They join the stages with threads and channels, and leave flags and printing to `cli`.

pub mod bench;
pub mod check;
pub mod demo;
pub mod fly;
pub mod ground;
pub mod review;
pub mod scan;
pub mod start;
pub mod watch;
