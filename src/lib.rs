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

#[cfg(any(test, fuzzing))]
#[macro_use]
#[path = "../fuzz/target.rs"]
mod fuzz_target;

// Each folder imports only from those above it. tests/cli/layout.rs holds them to that.

mod system;

mod imaging;

mod geo;

mod domain;

mod infer;

mod detect;

mod input;

mod link;

mod pipeline;
mod plan;

mod mission;

mod eval;

mod app;

mod cli;

#[cfg(test)]
#[allow(dead_code)]
#[path = "../tests/needs/mod.rs"]
mod needs;

pub use cli::run;
pub use pipeline::{Error, Person, Spotted, Spotter};
