//! Finds people in drone photos and sends alerts over MAVLink.
//!
//! The stable interface is the command line and its file formats; [`run`] is the whole program.
//! Each group of modules below imports from no group after it.

#![deny(unsafe_code)]

// Vocabulary
mod alert;
mod bbox;
mod detection;
mod fault;
mod frame;
mod geo;
mod packet;
mod shared;
mod time;

// Algorithms and formats
mod drawing;
mod infer;
mod link;
mod merge;
mod metadata;
mod motion;
mod picture;
mod records;
mod thermal;

// Stages
mod camera;
mod coverage;
mod detect;
mod heading;
mod locator;
mod source;
mod track;

// Composition
mod search;
mod store;
mod survey;
mod tally;

// Results
mod eval;
mod export;

// Programs
mod bench;
mod onboard;
mod replay;
mod review;
mod sim;

// Programs built on those
mod ground;
mod preflight;

// Edge
mod cli;
mod config;

#[cfg(test)]
#[allow(dead_code)]
#[path = "../tests/needs/mod.rs"]
mod needs;

pub use cli::run;
