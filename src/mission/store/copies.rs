//! Plain files beside the database, for other programs. All can be made again from it.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::folder::{CROPS_FOLDER, DETECTIONS_FILE, crop_path};

pub struct Copies {
    folder: PathBuf,
    detections: File,
    whole_bytes: u64,
}

impl Copies {
    /// Starts detections.jsonl afresh.
    pub fn create(folder: &Path) -> Result<Self> {
        fs::create_dir_all(folder.join(CROPS_FOLDER))?;
        Ok(Copies {
            folder: folder.to_owned(),
            detections: File::create(folder.join(DETECTIONS_FILE))?,
            whole_bytes: 0,
        })
    }

    /// A failed write leaves no half line.
    pub fn add_line(&mut self, line: &str) -> Result<()> {
        let written = self.detections.write_all(format!("{line}\n").as_bytes());
        written
            .inspect_err(|_| _ = self.detections.set_len(self.whole_bytes))
            .context(DETECTIONS_FILE)?;
        self.whole_bytes += line.len() as u64 + 1;
        Ok(())
    }

    pub fn set_crop(&self, alert_id: usize, jpeg: &[u8]) -> Result<()> {
        fs::write(crop_path(&self.folder, alert_id), jpeg).context(CROPS_FOLDER)
    }

    pub fn sync(&self) -> Result<()> {
        self.detections.sync_data().context(DETECTIONS_FILE)
    }
}
