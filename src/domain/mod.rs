//! The nouns that every stage shares: time, frame, detection, sighting, alert and fault.
//!
//! These are plain values, built from `imaging` and `geo`. docs/design.md has a glossary of them.

mod alert;
mod delivery;
mod detection;
mod fault;
mod frame;
mod label;
mod moments;
mod progress;
mod text_file;
mod time;
mod xml;

pub use alert::{Alert, Sighting};
pub use delivery::{Delivery, PictureSize, Run, Stored};
pub use detection::{Detection, class_of, folded, rounded_score, sigmoid};
pub use fault::Fault;
pub use frame::{Frame, VideoMoment};
pub use label::Label;
pub use moments::{DateOrder, Moment, find_moment_s, parse_moment};
pub use progress::Progress;
pub use text_file::{check_size, open_text, read_settings, write_whole};
#[cfg(test)]
pub use time::SIMULATED_CLOCKS_S;
pub use time::{Timer, clock_text, now_s, parse_duration_s, timed, uptime_s, utc_text};
pub use xml::{MOST_MARKUP_PARTS, decode_markup, parse_xml, with_prefixes_declared};

/// A command ends with this status if it could not read all of its input.
pub const SOME_UNREADABLE: u8 = 3;
