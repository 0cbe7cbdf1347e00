//! The data that later releases have added to the first messages.

use serde::{Deserialize, Serialize};

use super::check::CheckHeld;
use super::colours::{ColourWish, Colours};

/// A field's place here is its number on the air, so a new one goes last.
#[derive(Debug, Serialize, Deserialize)]
pub enum AddedField {
    /// In a status: the sender has finished, so its silence from now on is no fault.
    HasEnded,
    /// Nothing sends or reads this, but its number stays taken.
    Retired,
    /// In an alert: it has had this many encounters after its first.
    LaterEncounters(u32),
    /// In an alert: the person wears a colour that is being searched for.
    HasColour,
    /// In an alert: it has been seen only at the launch point.
    NearLaunch,
    /// In a status: this is the edition of the aircraft's latest check.
    CheckEdition(u8),
    /// In a status: the search is using these.
    Colours(Colours),
    /// In a hello.
    CheckHeld(CheckHeld),
    /// In a hello.
    ColourWish(ColourWish),
}
