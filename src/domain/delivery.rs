//! How far an alert has got on its way to the ground. The radio and the store both speak of this.

use serde::{Deserialize, Serialize};

/// One start of the program, at either end. It is random, so it needs neither a clock nor a disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Run(pub [u8; 4]);

impl Run {
    pub fn random() -> Self {
        Self::from_number(getrandom::u32().unwrap_or_else(|_| fastrand::u32(..)))
    }

    pub fn from_number(number: u32) -> Self {
        Run(number.to_le_bytes())
    }

    pub fn number(self) -> u32 {
        u32::from_le_bytes(self.0)
    }
}

/// What the aircraft knows to have arrived. It is stored, so that a reboot does not send it again.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Delivery {
    pub revision: u32,
    pub has_picture: bool,
    /// This counts how often the text went while a pilot's ground station could be heard.
    pub heard_texts: u8,
}

/// What the ground has stored of an alert.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Stored {
    /// This is 0 if the alert is unknown.
    pub revision: u32,
    pub picture: Option<PictureSize>,
}

/// An alert's picture goes as a thumbnail first, and larger on request.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PictureSize {
    Thumbnail,
    Larger,
}
