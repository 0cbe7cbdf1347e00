//! Reads what is known about a flight: from photos, subtitles, MAVLink and elevation models.

mod autopilot;
mod elevation;
mod flight_log;
mod geotag;
mod mount;
mod own_aircraft;
mod photo;
mod pose_messages;
mod recorded;
mod srt;
mod streams;
mod tlog;
mod tlog_records;
mod xmp;

pub use autopilot::{Autopilot, WANTED_RATES};
pub use elevation::read_terrain;
pub use flight_log::FlightLog;
pub use geotag::geotag;
pub use mount::{GimbalFrame, Mount};
pub use photo::read_metadata;
pub use srt::{Subtitles, read_srt};
pub use tlog::read_tlog;
