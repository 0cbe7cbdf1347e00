//! What the aircraft and `sarspot ground` say to each other, in postcard's encoding.
//!
//! Either end may be of any release, so the types here never change. The format grows in two ways:
//! a new message goes at the end of `FromAircraft` or `FromGround`, and new data in an existing
//! message goes in an `AddedField`. An end that does not know either passes over it.

mod added_field;
mod alert;
mod body;
mod check;
mod colours;
mod picture;
mod status;
mod swath;
mod units;

use serde::{Deserialize, Serialize};

use crate::domain::{PictureSize, Run};
use added_field::AddedField;
pub use alert::{AlertKey, AlertMessage};
pub use body::{MAX_BODY_BYTES, Message, decode, encode};
pub use check::{CheckHeld, CheckReport, Finding, Grade};
pub use colours::{ColourWish, Colours, MOST_ADDED_COLOURS, addable_colour};
pub use picture::{PIECE_BYTES, Piece, PiecesHeld, RadioPicture, digest};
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
    CheckPiece(Piece),
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum FromGround {
    /// The ground is there, and has stored this many of the run's swaths.
    Hello {
        run: Run,
        swaths: u32,
        #[serde(skip)]
        check: Option<CheckHeld>,
        #[serde(skip)]
        colour: Option<ColourWish>,
    },
    /// This says what the ground has stored of an alert, and which pieces of a picture it is holding.
    Ack {
        key: AlertKey,
        revision: u32,
        picture: Option<PictureSize>,
        pieces: Option<PiecesHeld>,
    },
    SendLarger(AlertKey),
}

impl Message for FromAircraft {
    fn added_fields(&self) -> Vec<AddedField> {
        match self {
            FromAircraft::Status(status) => {
                (status.has_ended.then_some(AddedField::HasEnded).into_iter())
                    .chain(status.check_edition.map(AddedField::CheckEdition))
                    .chain(status.colours.clone().map(AddedField::Colours))
                    .collect()
            }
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
            (FromAircraft::Status(status), AddedField::CheckEdition(edition)) => {
                status.check_edition = Some(edition)
            }
            (FromAircraft::Status(status), AddedField::Colours(colours)) => {
                status.colours = Some(colours)
            }
            (FromAircraft::Alert(alert), AddedField::LaterEncounters(later)) => {
                alert.later_encounters = later
            }
            (FromAircraft::Alert(alert), AddedField::HasColour) => alert.has_colour = true,
            (FromAircraft::Alert(alert), AddedField::NearLaunch) => alert.is_near_launch = true,
            _ => {}
        }
    }
}

impl Message for FromGround {
    fn added_fields(&self) -> Vec<AddedField> {
        let FromGround::Hello { check, colour, .. } = self else { return Vec::new() };
        let fields =
            [colour.clone().map(AddedField::ColourWish), check.clone().map(AddedField::CheckHeld)];
        fields.into_iter().flatten().collect()
    }

    fn take_field(&mut self, field: AddedField) {
        match (self, field) {
            (FromGround::Hello { check, .. }, AddedField::CheckHeld(held)) => *check = Some(held),
            (FromGround::Hello { colour, .. }, AddedField::ColourWish(wish)) => {
                *colour = Some(wish)
            }
            _ => {}
        }
    }
}

impl Message for RadioPicture {}

impl Message for CheckReport {}
