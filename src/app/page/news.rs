//! What a command tells the page that started it, one line of JSON at a time.

use serde::{Deserialize, Serialize};

use super::live::LiveView;
use super::live_picture::LiveBox;

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum News {
    /// The share runs from 0 to 1.
    Progress {
        share: f64,
        words: String,
    },
    Summary(ScanSummary),
    /// This is a sentence for the user about how it went.
    Outcome(String),
    Failure(String),
    Live(LiveView),
    Picture {
        boxes: Vec<LiveBox>,
        jpeg_base64: String,
    },
}

#[derive(Clone, Serialize, Deserialize)]
pub struct ScanSummary {
    pub files: usize,
    /// These were searched in full.
    pub whole_files: usize,
    pub alerts: usize,
    /// No earlier run had these.
    pub new_alerts: usize,
    pub elapsed_s: f64,
    /// These are the letters of the flights.
    pub flights: Vec<String>,
    /// Each of these names some footage that was not searched.
    pub unsearched: Vec<String>,
    pub doubts: Vec<String>,
}
