//! The core of `fly` and `watch`: it searches frames as they come, and stores their alerts.
//!
//! Start with loops.rs, which shows every thread and channel.

mod adjustments;
mod aircraft_link;
mod alert_writer;
mod board;
mod camera_loop;
mod camera_threads;
mod decode_loop;
mod disk;
mod flight_folder;
mod frame_condition;
mod frame_searcher;
mod frame_store;
mod health;
mod hold;
mod loops;
mod recorder;
mod recording_choice;
mod running;
mod same_search;
mod search_loop;
mod seen_frame;
mod stillness;
mod unstored;
mod watched_thread;

pub use adjustments::Adjustments;
pub use aircraft_link::{AircraftLink, time_and_pose};
pub use alert_writer::RadioEnds;
pub use board::board_faults;
pub use camera_loop::CameraState;
pub use camera_threads::start_camera;
pub use decode_loop::DecodedFrames;
pub use disk::Storage;
pub use flight_folder::{FlightFolder, LiveSetup};
pub use frame_condition::{COVERED_SHARE, FrameCondition};
pub use frame_searcher::{FrameSearcher, SearchedExposure};
pub use health::{ENOUGH_MINUTES, Health};
pub use hold::Hold;
pub use loops::{Feed, LiveOptions, Loops, Outlet};
pub use recorder::{NO_QUOTA, Recorder, minutes_that_fit, recorded_files};
pub use running::Running;
pub use seen_frame::SeenFrame;
// A simulated flight turns each loop by hand.
#[cfg(test)]
pub use {
    alert_writer::AlertWriter,
    camera_loop::CameraLoop,
    decode_loop::decode,
    disk::{Disk, DiskJob},
    search_loop::SearchLoop,
};
