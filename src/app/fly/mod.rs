//! `sarspot fly`: a live search whose alerts are radioed to the ground, and whose pilot is told how it is doing.

mod announcer;
mod flight_radio;
mod flying;
mod own_check;
mod reporter;
mod stick;
#[cfg(test)]
mod tests;

pub use super::live::{Hold, NO_QUOTA};
pub use flying::Flying;
pub use reporter::announce_failure;
pub use stick::StickSetup;
