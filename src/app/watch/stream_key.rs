//! The key that sarspot makes up for a stream. The mission keeps it, so that the controller is set only once.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};

const FILE: &str = "stream-key.txt";
/// The pilot types it on a controller, so it has no two signs that look alike.
const SIGNS: &[u8; 32] = b"abcdefghijkmnpqrstuvwxyz23456789";
const LENGTH: usize = 10;

pub struct StreamKey {
    pub text: String,
    path: PathBuf,
}

impl StreamKey {
    /// Gives the mission's key, or else a new one.
    pub fn of(mission: &Path) -> Result<Self> {
        let (path, mut bytes) = (mission.join(FILE), [0; LENGTH]);
        getrandom::fill(&mut bytes)
            .map_err(|error| anyhow!("cannot make up a key ({error}); add one to the address"))?;
        let made_up = || {
            bytes.iter().map(|&byte| char::from(SIGNS[usize::from(byte) % SIGNS.len()])).collect()
        };
        let kept = fs::read_to_string(&path).ok().map(|text| text.trim().to_owned());
        let is_sound =
            |key: &String| key.len() == LENGTH && key.bytes().all(|sign| SIGNS.contains(&sign));
        Ok(StreamKey { text: kept.filter(is_sound).unwrap_or_else(made_up), path })
    }

    pub fn keep(&self) -> Result<()> {
        fs::write(&self.path, &self.text)
            .with_context(|| format!("cannot write {}", self.path.display()))
    }
}
