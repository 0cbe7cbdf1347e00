//! What a scan tells the program that started it, one line of JSON at a time.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct ScanProgress {
    pub begun: usize,
    pub files: usize,
    pub alerts: usize,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ScanNews {
    Progress(ScanProgress),
    /// These sentences are for the user.
    Summary(Vec<String>),
}
