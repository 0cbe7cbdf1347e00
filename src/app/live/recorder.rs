//! Keeps frames for as long as there is room. It deletes none: the search may have missed someone in it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use anyhow::Result;

const ALERT_MARK: &str = "-alert";
const UNFINISHED: &str = "writing.part";
/// This is the quota of a recording that may take all the free disk.
pub const NO_QUOTA: u64 = u64::MAX;

pub fn file_name(number: u32, has_alert: bool) -> String {
    format!("{number:07}{}.jpg", if has_alert { ALERT_MARK } else { "" })
}

/// Gives the minutes of flight that fit, if every searched frame is recorded.
pub fn minutes_that_fit(room_bytes: u64, frame_bytes: u64, period_s: f64) -> f64 {
    room_bytes as f64 / frame_bytes.max(1) as f64 * period_s / 60.0
}

/// Gives the number, name and size of each file that a recorder named.
pub fn recorded_files(folder: &Path) -> impl Iterator<Item = (u32, String, u64)> {
    let recorded = |file: fs::DirEntry| {
        let name = file.file_name().into_string().ok()?;
        let number = name.split(['-', '.']).next()?.parse().ok()?;
        let is_recorded = name == file_name(number, name.contains(ALERT_MARK));
        is_recorded.then_some((number, name, file.metadata().ok()?.len()))
    };
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(recorded)
}

pub struct Recorder {
    folder: PathBuf,
    quota_bytes: u64,
    used_bytes: u64,
    /// The last frame that it was given had this size.
    frame_bytes: u64,
    pub last_number: u32,
}

impl Recorder {
    pub fn open(folder: &Path, quota_bytes: u64) -> Self {
        let (last_number, used_bytes) = recorded_files(folder)
            .fold((0, 0), |(last, sum), (number, _, bytes)| (number.max(last), sum + bytes));
        Recorder { folder: folder.to_owned(), quota_bytes, used_bytes, frame_bytes: 0, last_number }
    }

    /// A reserve is left for the alerts and the system. It gives 0 if no further frame would fit.
    pub fn room_bytes(&self) -> Result<u64> {
        let whole = std::path::absolute(&self.folder)?;
        let disk =
            fs4::statvfs(whole.ancestors().find(|folder| folder.exists()).unwrap_or(&whole))?;
        let reserve_bytes = (disk.total_space() / 10).min(500_000_000);
        let room_bytes = (disk.available_space().saturating_sub(reserve_bytes))
            .min(self.quota_bytes.saturating_sub(self.used_bytes));
        Ok(if room_bytes < self.frame_bytes { 0 } else { room_bytes })
    }

    /// A frame for which there is no room is left out.
    pub fn keep(&mut self, name: &str, jpeg: &[u8]) -> Result<()> {
        self.frame_bytes = jpeg.len() as u64;
        fs::create_dir_all(&self.folder)?;
        let (unfinished, path) = (self.folder.join(UNFINISHED), self.folder.join(name));
        if self.room_bytes()? > 0 && !path.exists() {
            fs::write(&unfinished, jpeg).and_then(|()| fs::rename(unfinished, path))?;
            self.used_bytes += self.frame_bytes;
        }
        Ok(())
    }
}

/// Moves the frames that are numbered above `last_number` to another recording.
pub fn move_later_frames(from: &Path, last_number: u32, to: &Path) -> io::Result<()> {
    let later: Vec<_> = recorded_files(from).filter(|(number, ..)| *number > last_number).collect();
    later.into_iter().try_for_each(|(_, name, _)| {
        fs::create_dir_all(to).and_then(|()| fs::rename(from.join(&name), to.join(name)))
    })
}
