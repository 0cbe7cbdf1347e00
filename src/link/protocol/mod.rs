//! What the aircraft and `sarspot ground` say to each other, in postcard's encoding.
//!
//! Either end may be of any release, so the types here never change. The format grows in two ways:
//! a new message goes at the end of `FromAircraft` or `FromGround`, and new data in an existing
//! message goes in an `AddedField`. An end that does not know either passes over it.

mod alert;
mod body;
mod picture;
mod status;
mod swath;
mod units;

use serde::{Deserialize, Serialize};

use crate::domain::{PictureSize, Run};
pub use alert::{AlertKey, AlertMessage};
use body::{AddedField, Message};
pub use body::{MAX_BODY_BYTES, decode, encode};
pub use picture::{PIECE_BYTES, Piece, RadioPicture, digest};
pub use status::Status;
pub use swath::{Swath, SwathPicker};
pub use units::Point;

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromAircraft {
    Status(Status),
    Alert(AlertMessage),
    Piece(Piece),
    NoPicture(AlertKey),
    /// These are this run's swaths, counted from `first`.
    Swaths {
        first: u32,
        swaths: Vec<Swath>,
    },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromGround {
    /// The ground is there, and has stored this many of the run's swaths.
    Hello {
        run: Run,
        swaths: u32,
    },
    /// This says what the ground has stored of an alert, and which pieces of a picture it is holding.
    Ack {
        key: AlertKey,
        revision: u32,
        picture: Option<PictureSize>,
        pieces: Option<([u8; 4], Vec<u8>)>,
    },
    SendLarger(AlertKey),
}

impl Message for FromAircraft {
    fn added_fields(&self) -> Vec<AddedField> {
        match self {
            FromAircraft::Status(status) if status.has_ended => vec![AddedField::HasEnded],
            FromAircraft::Alert(alert) => {
                let encounters = (alert.later_encounters > 0)
                    .then_some(AddedField::LaterEncounters(alert.later_encounters));
                encounters
                    .into_iter()
                    .chain(alert.is_near_launch.then_some(AddedField::NearLaunch))
                    .chain(alert.has_colour.then_some(AddedField::HasColour))
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    fn take_field(&mut self, field: AddedField) {
        match (self, field) {
            (FromAircraft::Status(status), AddedField::HasEnded) => status.has_ended = true,
            (FromAircraft::Alert(alert), AddedField::LaterEncounters(later)) => {
                alert.later_encounters = later
            }
            (FromAircraft::Alert(alert), AddedField::HasColour) => alert.has_colour = true,
            (FromAircraft::Alert(alert), AddedField::NearLaunch) => alert.is_near_launch = true,
            _ => {}
        }
    }
}

impl Message for FromGround {}
