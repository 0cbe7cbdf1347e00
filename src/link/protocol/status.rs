//! How the aircraft is doing, which it says every few seconds.

use serde::{Deserialize, Serialize};

use super::colours::Colours;
use super::units::Point;
use crate::domain::Fault;

/// Its counts are of this run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Status {
    pub place: Option<Point>,
    pub above_launch_m: Option<i16>,
    pub frames_searched: u32,
    /// A newer frame replaced each of these before it could be searched.
    pub frames_skipped: u32,
    pub frame_period_ms: u32,
    /// The pilot is given no text for these, since they are near the launch point.
    pub alerts_held: u32,
    /// The ground has not acknowledged these.
    pub alerts_waiting: u32,
    pub hears_ground: bool,
    pub faults: Vec<Fault>,
    /// This is true once a scan has sent all that it has.
    #[serde(skip)]
    pub has_ended: bool,
    #[serde(skip)]
    pub check_edition: Option<u8>,
    /// Only a flight has these.
    #[serde(skip)]
    pub colours: Option<Colours>,
}
