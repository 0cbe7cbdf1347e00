//! Alerts over MAVLink: text for any ground station, and an acknowledged protocol for our own.
//!
//! [`Outbox`] and [`Inbox`] are the two ends, as state machines that are given the time, and
//! [`RadioLoop`] drives an outbox over a real link. This folder never touches the disk.

mod budget;
mod connection;
mod encoder;
mod envelope;
#[cfg(any(test, fuzzing))]
#[path = "../../fuzz/radio.rs"]
mod fuzz;
mod inbox;
mod outbox;
mod protocol;
mod radio;
mod radio_loop;
mod severity;
mod signing;
#[cfg(test)]
mod tests;
mod text;
mod transport;
mod url;

pub use connection::Connection;
pub use encoder::{Encoder, Notice, StickNews};
pub use inbox::{Contact, GroundStore, Inbox, Request};
pub use outbox::{Outbox, StoreRequest};
pub use protocol::{
    AlertKey, AlertMessage, ColourWish, Colours, Finding, Grade, MOST_ADDED_COLOURS, Point,
    RadioPicture, Status, Swath, SwathPicker, addable_colour,
};
pub use radio::Radio;
pub use radio_loop::{RadioLoop, ToRadio};
pub use severity::{Severities, Severity};
pub use signing::SigningKey;
pub use text::status_text;
pub use transport::{Transport, serial_ports};
pub use url::LinkUrl;

/// What both ends must be told.
#[derive(Clone)]
pub struct LinkSettings {
    /// All that this end sends, with MAVLink's framing.
    pub bytes_per_s: f64,
    pub key: Option<String>,
    /// This is the autopilot's key, if it wants MAVLink signed.
    pub signing_key: Option<SigningKey>,
    pub severities: Severities,
}

impl Default for LinkSettings {
    /// A telemetry radio shares under 2 kB/s with the autopilot, and drops what does not fit.
    fn default() -> Self {
        LinkSettings {
            bytes_per_s: 500.0,
            key: None,
            signing_key: None,
            severities: Severities::default(),
        }
    }
}
