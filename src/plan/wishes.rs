//! What the user may choose about how a plan is flown.

use std::ops::RangeInclusive;

#[derive(Clone, Copy)]
pub struct Wishes {
    /// This is above the ground.
    pub most_height_m: f64,
    pub most_speed_m_per_s: f64,
    /// Without it, the plan takes the aircraft's own.
    pub battery_minutes: Option<f64>,
    /// Neighbouring lanes share this much, for wind, for the tilt of a fixed camera and for GPS.
    pub overlap_percent: f64,
    /// The camera looks this far ahead of straight down.
    pub slant_deg: f64,
    /// The lanes cross those of the earlier flights.
    pub is_crosswise: bool,
    /// Ground whose probability of detection, with its cover factor, is no higher is flown again.
    pub least_pod: f64,
}

impl Wishes {
    /// Coverage that does not say how well it was seen counts as a little more than this `least_pod`.
    pub const USUAL: Wishes = Wishes {
        most_height_m: 120.0,
        most_speed_m_per_s: 10.0,
        battery_minutes: None,
        overlap_percent: 30.0,
        slant_deg: 0.0,
        is_crosswise: false,
        least_pod: 0.45,
    };
    pub const HEIGHTS_M: RangeInclusive<f64> = 5.0..=1000.0;
    pub const BATTERY_MINUTES: RangeInclusive<f64> = 1.0..=1000.0;
    pub const OVERLAPS_PERCENT: RangeInclusive<f64> = 10.0..=90.0;
    pub const SLANTS_DEG: RangeInclusive<f64> = 0.0..=60.0;

    /// Says whether it is meant to see under trees that hid the ground from the earlier flights.
    pub fn is_second_look(self) -> bool {
        self.is_crosswise || self.slant_deg > 0.0
    }
}
