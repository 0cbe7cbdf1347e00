//! Sightings, and the alerts that they add up to.

use super::detection::class_of;
use super::label::Label;
use crate::geo::{LatLon, Position};
use crate::imaging::{Appearance, BBox};

/// Beyond this, more frames only mean that the aircraft hovered.
const SIGHTINGS_THAT_COUNT: usize = 10;
/// The right colour counts as much as the most sightings do.
const COLOUR_ODDS: f64 = 10.0;
/// These odds put the plainest alert at the launch point below any other.
const NEAR_LAUNCH_ODDS: f64 = 1e-12;
/// These put the plainest warm spot below any alert that looks like a person.
const HEAT_ODDS: f64 = 1e-4;

/// A detection that is strong enough to tell the team about, with its position.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub frame: String,
    pub label: Label,
    pub bbox: BBox,
    pub peak: f64,
    pub appearance: Option<Appearance>,
    /// The person wears a colour that is being searched for.
    pub has_colour: bool,
    /// This is the highest temperature in the box, if the photo is radiometric.
    pub warmest_c: Option<f64>,
    /// Where the aircraft was, which is not where the person is.
    pub camera: Option<LatLon>,
    /// Without a position, this holds the reason.
    pub position: Result<Position, String>,
}

/// One person's sightings, however many frames show them.
#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// Ids count from 1 within a flight, and none is used again.
    pub id: usize,
    /// This is the first sighting with the highest peak.
    pub best: Sighting,
    pub sightings: usize,
    /// An encounter is a run of sightings that the pictures show to be of one thing. A new encounter is linked
    /// to the others by little more than its position, so no earlier dismissal holds for it.
    pub encounters: u32,
    /// Some sighting has a colour that is being searched for.
    pub has_colour: bool,
    /// Every sighting was at the launch point, where the crew stands.
    pub is_near_launch: bool,
    /// This comes from all the sightings together.
    pub position: Option<Position>,
}

impl Sighting {
    /// One body may show as a person in one frame, and as mere heat in the next.
    pub fn is_of_same_kind(&self, other: &Sighting) -> bool {
        let kind =
            |label: &Label| class_of(if *label == Label::Heat { "person" } else { label.as_str() });
        kind(&self.label) == kind(&other.label)
    }

    /// Says whether their colours show that the two are not one thing.
    pub fn looks_unlike(&self, other: &Sighting) -> bool {
        self.appearance.zip(other.appearance).is_some_and(|(one, other)| one.differs_from(other))
    }
}

impl Alert {
    /// Gives the alert that one sighting makes.
    pub fn first(id: usize, sighting: Sighting) -> Self {
        let (has_colour, position) = (sighting.has_colour, sighting.position.clone().ok());
        Alert {
            id,
            best: sighting,
            sightings: 1,
            encounters: 1,
            has_colour,
            is_near_launch: false,
            position,
        }
    }

    /// What alerts are ranked by: the odds of the best sighting, times the number of sightings.
    pub fn strength(&self) -> f64 {
        let colour = if self.has_colour { COLOUR_ODDS } else { 1.0 };
        let place = if self.is_near_launch { NEAR_LAUNCH_ODDS } else { 1.0 };
        let kind = if self.best.label == Label::Heat { HEAT_ODDS } else { 1.0 };
        colour * place * kind * self.best.peak / (1.001 - self.best.peak)
            * self.sightings.min(SIGHTINGS_THAT_COUNT) as f64
    }
}
