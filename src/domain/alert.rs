//! Detections strong enough to tell the search team about, and the places that they add up to.

use crate::geo::{LatLon, Position};
use crate::imaging::BBox;

/// Beyond this, more frames only mean that the aircraft hovered.
const SIGHTINGS_THAT_COUNT: usize = 10;

/// Someone in one frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Sighting {
    pub frame: String,
    pub label: String,
    pub bbox: BBox,
    pub peak: f64,
    /// Where the aircraft was, which is not where the person is.
    pub camera: Option<LatLon>,
    /// Or why there is none.
    pub position: Result<Position, String>,
}

/// Someone in one place, however many frames show them.
#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    /// Counts from 1 within a mission, without gaps.
    pub id: usize,
    /// The first with the highest peak.
    pub best: Sighting,
    pub sightings: usize,
    /// From all the sightings together.
    pub position: Option<Position>,
}

impl Alert {
    /// What alerts are ranked by: the odds of the best sighting, times the number of sightings.
    pub fn strength(&self) -> f64 {
        self.best.peak / (1.001 - self.best.peak) * self.sightings.min(SIGHTINGS_THAT_COUNT) as f64
    }
}
