//! What can be wrong in flight, in words that tell a pilot what to do.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Their order is part of the radio format, so a new one goes just before `Unknown`.
///
/// A ground cannot step over the number in a fault that it does not know, so give a new one none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Fault {
    NoCamera,
    FootageEnded,
    Garbled,
    SearchStalled,
    Frozen,
    Black,
    BlownOut,
    NoAutopilot,
    NoFix,
    NoAttitude,
    NoLens,
    Disk,
    Hot,
    LowPower,
    TooFast {
        top_m_per_s: u8,
    },
    TooHigh {
        top_m: u16,
    },
    GpsLost,
    SeveralAircraft,
    WrongModel,
    LittleRoom {
        minutes: u8,
    },
    NotRecording,
    WrongLens,
    WrongDelay,
    StickFull,
    StickFailed,
    /// The radio gave a number that this release has no name for.
    #[serde(other)]
    Unknown,
}

impl Fault {
    /// Says whether the aircraft is fit to search in spite of it.
    pub fn allows_ready(self) -> bool {
        use Fault::*;
        matches!(
            self,
            NoLens | LittleRoom { .. } | WrongLens | WrongDelay | StickFull | StickFailed
        )
    }

    /// Says whether they are the same fault, whatever their numbers.
    pub fn is_like(self, other: Fault) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }
}

/// Each text has at most 42 letters, to fit one STATUSTEXT after the program's name.
impl fmt::Display for Fault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(match *self {
            Fault::NoCamera => "CAMERA STALLED, blind: check its cable",
            Fault::FootageEnded => "CAMERA INPUT ENDED, blind: restart it",
            Fault::Garbled => "CAMERA GARBLED: check its cable and format",
            Fault::SearchStalled => "SEARCH STALLED, blind: land and restart",
            Fault::Frozen => "CAMERA FROZEN, blind: land and restart",
            Fault::Black => "CAMERA BLACK: check lens cap and light",
            Fault::BlownOut => "CAMERA BLOWN OUT: lower its exposure",
            Fault::NoAutopilot => "NO POSE, no pins: check autopilot cable",
            Fault::NoFix => "NO POSE, no pins: wait for a GPS fix",
            Fault::NoAttitude => "NO ATTITUDE, vague pins: check the gimbal",
            Fault::NoLens => "NO LENS SET, vague pins until measured",
            Fault::Disk => "DISK FULL OR BAD: alerts go on; free space",
            Fault::Hot => "CPU HOT, search slow: slow down, cool it",
            Fault::LowPower => "CPU POWER LOW: check its supply",
            Fault::GpsLost => "GPS LOST: no pins, and no ground searched",
            Fault::SeveralAircraft => "OTHER AIRCRAFT, no pins: set system_id",
            Fault::WrongModel => "WRONG MODEL for this camera, blind: fix it",
            Fault::NotRecording => "DISK FULL: not recording; alerts go on",
            Fault::WrongLens => "LENS OR HEIGHT WRONG: check fov_deg",
            Fault::WrongDelay => "CAMERA DELAY WRONG: remove delay_ms",
            Fault::StickFull => "STICK FULL: the flight stays on board",
            Fault::StickFailed => "STICK BAD OR PULLED: flight stays on board",
            Fault::Unknown => "UNKNOWN FAULT: upgrade sarspot ground",
            Fault::TooFast { top_m_per_s } => {
                return write!(out, "TOO FAST, missing ground: slow to {top_m_per_s} m/s");
            }
            Fault::LittleRoom { minutes } => {
                return write!(out, "DISK LOW: room to record {minutes} min");
            }
            Fault::TooHigh { top_m } => {
                return write!(out, "TOO HIGH to see people: descend to {top_m} m");
            }
        })
    }
}
