//! `sarspot fly`: searches the camera, stores the alerts, and radios them to the ground.
//!
//! Start with flight.rs, which shows every thread and channel.

mod alert_writer;
mod announcer;
mod board;
mod camera_loop;
mod decode_loop;
mod disk;
mod flight;
mod flight_folder;
mod flying;
mod frame_condition;
mod frame_searcher;
mod health;
mod hold;
mod recorder;
mod recording_choice;
mod reporter;
mod same_search;
mod search_loop;
mod stillness;
#[cfg(test)]
mod tests;
mod unstored;

pub use board::board_faults;
pub use camera_loop::CameraState;
pub use decode_loop::DecodedFrames;
pub use flight::{Flight, Searching, start_camera, start_disk};
pub use flight_folder::FlightFolder;
pub use flying::Flying;
pub use frame_condition::{COVERED_SHARE, FrameCondition};
pub use frame_searcher::{FrameSearcher, SearchedExposure};
pub use health::{ENOUGH_MINUTES, Health};
pub use hold::Hold;
pub use recorder::{NO_QUOTA, Recorder, minutes_that_fit};
pub use reporter::announce_failure;
