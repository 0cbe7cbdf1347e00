//! The open requests for larger pictures, kept so that a restarted ground still asks for them.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::domain::write_whole;
use crate::link::AlertKey;

const FILE: &str = "requests.json";

pub struct KeptRequests {
    path: PathBuf,
    pub keys: BTreeSet<AlertKey>,
}

impl KeptRequests {
    pub fn read(folder: &Path) -> Self {
        let path = folder.join(FILE);
        let keys = std::fs::read(&path).ok().and_then(|json| serde_json::from_slice(&json).ok());
        KeptRequests { path, keys: keys.unwrap_or_default() }
    }

    pub fn keep(&mut self, keys: BTreeSet<AlertKey>) {
        if keys != self.keys {
            // A disk that cannot be written is told of when an alert cannot be stored.
            _ = write_whole(&self.path, serde_json::json!(keys).to_string().as_bytes());
            self.keys = keys;
        }
    }
}
