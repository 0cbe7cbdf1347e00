//! Reads what is known about a flight: from photos, videos, logs, MAVLink and elevation models.

mod autopilot;
mod clock_offset;
mod djmd;
mod elevation;
mod flight_log;
mod geotag;
mod launch;
mod logs;
mod motion_clock;
mod mount;
mod own_aircraft;
mod photo;
mod photo_log;
mod pose_messages;
mod protobuf;
mod recorded;
mod srt;
mod streams;
mod video_poses;
mod xmp;

pub use autopilot::{Autopilot, WANTED_RATES};
pub use clock_offset::{ClockOffset, Stamp, find_clock_offset};
pub use djmd::{DjmdReader, FilmedBy};
pub use elevation::{read_terrain, terrain_files};
pub use flight_log::FlightLog;
pub use geotag::geotag;
pub use launch::{SAME_LEVEL_M, find_launch, lacks_launch, launch_level_m};
pub use logs::read_logs;
pub use motion_clock::find_offset_by_motion;
pub use mount::{GimbalFrame, Mount};
pub use photo::read_metadata;
pub use photo_log::log_of_photos;
pub use srt::{read_srt, read_srt_file};
pub use video_poses::VideoPoses;
