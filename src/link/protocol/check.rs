//! An aircraft's own check before a flight, which goes to the ground in pieces as a picture does.

use serde::{Deserialize, Serialize};

use super::alert::AlertKey;
use super::picture::PiecesHeld;
use crate::domain::Run;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Grade {
    Good,
    /// It can fly, and would do better with this put right.
    Doubtful,
    Failed,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub part: String,
    pub grade: Grade,
    pub words: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckReport {
    /// This tells it from the run's other reports.
    pub edition: u8,
    pub findings: Vec<Finding>,
    /// This is a whole frame, small. It is empty if the camera gave none.
    pub jpeg: Vec<u8>,
}

impl CheckReport {
    /// Its pieces go under this key, which no alert has.
    pub fn key(run: Run) -> AlertKey {
        AlertKey { run, id: 0 }
    }
}

/// This is what a ground has of an aircraft's reports. One that does not say is sent none.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckHeld {
    pub edition: Option<u8>,
    pub wants_newer: bool,
    pub pieces: Option<PiecesHeld>,
}
