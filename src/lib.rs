//! Finds people in drone photos and sends alerts over MAVLink.
//!
//! [`Spotter`] finds the people in one picture. Positions, tracking, the radio and the review page
//! belong to the `sarspot` program, which [`run`] is the whole of.
//!
//! ```no_run
#![doc = include_str!("../examples/find_people.rs")]
//! ```

#![deny(unsafe_code)]
#![warn(missing_docs)]

// Each group of modules imports from no group after it.

// Vocabulary
mod alert;
mod bbox;
mod buffer;
mod detection;
mod fault;
mod frame;
mod geo;
mod packet;
mod picture;
mod pulse;
mod shared;
mod time;

// Algorithms and formats
mod drawing;
mod infer;
mod link;
mod merge;
mod metadata;
mod motion;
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
mod spotter;

#[cfg(test)]
#[allow(dead_code)]
#[path = "../tests/needs/mod.rs"]
mod needs;

pub use cli::run;
pub use spotter::{Error, Person, Spotted, Spotter};
