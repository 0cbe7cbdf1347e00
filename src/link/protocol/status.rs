//! How the aircraft is doing, which it says every few seconds.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::body::AddedField;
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
    pub faults: Vec<ReportedFault>,
    /// This is true once a scan has sent all that it has.
    #[serde(skip)]
    pub has_ended: bool,
}

/// A fault in a form that every release can read.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ReportedFault {
    /// This is one that format 1 knows.
    pub fault: Fault,
    /// If `fault` only stands in for a newer one, these are that one's words.
    #[serde(skip)]
    pub words: Option<String>,
}

impl From<Fault> for ReportedFault {
    /// A format 1 ground drops a whole status for a fault that it does not know. The match has no
    /// wildcard, so that a new fault must be given the old one that is most like it.
    fn from(own: Fault) -> Self {
        use Fault::*;
        let fault = match own {
            NoCamera
            | FootageEnded
            | Garbled
            | SearchStalled
            | Frozen
            | Black
            | BlownOut
            | NoAutopilot
            | NoFix
            | NoAttitude
            | NoLens
            | Disk
            | Hot
            | LowPower
            | TooFast { .. }
            | TooHigh { .. } => own,
            GpsLost => NoFix,
            SeveralAircraft => NoAutopilot,
            LittleRoom { .. } | NotRecording => Disk,
            WrongModel | Unknown => SearchStalled,
        };
        ReportedFault { fault, words: (fault != own).then(|| own.to_string()) }
    }
}

impl fmt::Display for ReportedFault {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.words {
            Some(words) => out.write_str(words),
            None => self.fault.fmt(out),
        }
    }
}

impl Status {
    pub(super) fn added_fields(&self) -> Vec<AddedField> {
        let words = self.faults.iter().zip(0..=u8::MAX).filter_map(|(reported, index)| {
            Some(AddedField::FaultWords { index, words: reported.words.clone()? })
        });
        self.has_ended.then_some(AddedField::HasEnded).into_iter().chain(words).collect()
    }

    pub(super) fn take_field(&mut self, field: AddedField) {
        match field {
            AddedField::HasEnded => self.has_ended = true,
            AddedField::LaterEncounters(_) | AddedField::HasColour | AddedField::NearLaunch => {}
            AddedField::FaultWords { index, words } => {
                if let Some(reported) = self.faults.get_mut(usize::from(index)) {
                    // The ground prints them, so they must not be able to move its cursor.
                    reported.words = Some(words.replace(char::is_control, "?"));
                }
            }
        }
    }
}
