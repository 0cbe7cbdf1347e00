//! The clothing colours that an aircraft searches for, and how a ground changes them.

use serde::{Deserialize, Serialize};

use crate::detect::Colour;

/// Each costs a little time in every frame, and all must fit in a status.
pub const MOST_ADDED_COLOURS: usize = 4;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Colours {
    /// This rises with each change, so that a wish that comes late or twice undoes nothing.
    pub revision: u8,
    /// These are the first few of the config's, which no ground can take away.
    pub fixed: Vec<String>,
    pub added: Vec<String>,
    /// The last frame was thermal, and showed no colours.
    pub is_thermal: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ColourWish {
    /// It changes the colours only while they are at this revision.
    pub revision: u8,
    pub name: String,
    pub is_wanted: bool,
}

/// Gives the colour's usual name, or says why it cannot be added.
pub fn addable_colour(text: &str) -> Result<String, String> {
    let colour: Colour = text.parse()?;
    let name = colour.to_string();
    match () {
        _ if colour.is_any() => Err("`any` would slow the search; name a colour".to_owned()),
        _ if name.starts_with('#') => Ok(format!("#{}", name.trim_start_matches('#'))),
        _ => Ok(name),
    }
}

impl Colours {
    /// Says whether the wish is neither met nor beyond meeting.
    pub fn would_change(&self, name: &str, is_wanted: bool) -> bool {
        let is_among = |names: &[String]| names.iter().any(|other| other == name);
        match is_wanted {
            true => {
                !is_among(&self.added)
                    && !is_among(&self.fixed)
                    && self.added.len() < MOST_ADDED_COLOURS
            }
            false => is_among(&self.added),
        }
    }

    /// Gives them as the wish leaves them, if it changes them.
    pub fn granting(&self, ColourWish { revision, name, is_wanted }: &ColourWish) -> Option<Self> {
        let name = addable_colour(name).ok()?;
        (*revision == self.revision && self.would_change(&name, *is_wanted)).then_some(())?;
        let mut added = self.added.clone();
        added.retain(|other| *other != name);
        added.extend(is_wanted.then_some(name));
        Some(self.with_added(added))
    }

    pub fn is_later_than(&self, other: &Colours) -> bool {
        self.revision.wrapping_sub(other.revision).cast_signed() > 0
    }

    pub fn with_added(&self, added: Vec<String>) -> Self {
        Colours { revision: self.revision.wrapping_add(1), added, ..self.clone() }
    }
}
