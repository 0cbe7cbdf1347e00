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
mod health;
mod hold;
mod recorder;
mod reporter;
mod search_loop;
#[cfg(test)]
mod tests;

pub use board::board_faults;
pub use camera_loop::CameraState;
pub use decode_loop::DecodedFrames;
pub use flight::{Flight, Searching, start_camera, start_disk};
pub use flight_folder::FlightFolder;
pub use flying::Flying;
pub use frame_condition::{COVERED_SHARE, FrameCondition};
pub use health::Health;
pub use hold::Hold;
pub use recorder::reserve_bytes;
pub use reporter::announce_failure;
pub use search_loop::{FrameSearcher, SearchedExposure};
