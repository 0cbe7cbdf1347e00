//! Keeps searched frames within a quota. Ordinary frames are given up first, oldest first.

use std::collections::VecDeque;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

const ALERT_MARK: &str = "-alert";
const UNFINISHED: &str = "writing.part";

/// Left free for the alerts, whatever the quota.
pub fn reserve_bytes(disk_bytes: u64) -> u64 {
    (disk_bytes / 10).min(200_000_000)
}

pub fn file_name(number: u32, has_alert: bool) -> String {
    format!("{number:07}{}.jpg", if has_alert { ALERT_MARK } else { "" })
}

pub struct Recorder {
    folder: PathBuf,
    quota_bytes: u64,
    used_bytes: u64,
    /// The ordinary frames, and then those with alerts; each by name and size, oldest first.
    kept: [VecDeque<(String, u64)>; 2],
    pub last_number: u32,
}

impl Recorder {
    /// Files that it did not name are never counted or removed.
    pub fn open(folder: &Path, quota_bytes: u64) -> Self {
        let own = |file: fs::DirEntry| {
            let name = file.file_name().into_string().ok()?;
            let number = name.split(['-', '.']).next()?.parse().ok()?;
            (name == file_name(number, name.contains(ALERT_MARK))).then_some((
                number,
                name,
                file.metadata().ok()?.len(),
            ))
        };
        let mut files: Vec<_> =
            fs::read_dir(folder).into_iter().flatten().flatten().filter_map(own).collect();
        files.sort();
        let last_number = files.last().map_or(0, |file| file.0);
        let mut recorder = Recorder {
            folder: folder.to_owned(),
            quota_bytes,
            used_bytes: 0,
            kept: Default::default(),
            last_number,
        };
        files.into_iter().for_each(|(_, name, bytes)| recorder.count(name, bytes));
        recorder
    }

    fn count(&mut self, name: String, bytes: u64) {
        self.used_bytes += bytes;
        self.kept[usize::from(name.contains(ALERT_MARK))].push_back((name, bytes));
    }

    /// An ordinary frame never pushes out one with an alert: it is left out instead.
    pub fn keep(&mut self, name: String, jpeg: &[u8]) -> Result<()> {
        let (bytes, has_alert) = (jpeg.len() as u64, name.contains(ALERT_MARK));
        fs::create_dir_all(&self.folder)?;
        let disk = fs4::statvfs(&self.folder)?;
        let room_bytes = (self.used_bytes + disk.available_space())
            .saturating_sub(reserve_bytes(disk.total_space()));
        ensure!(bytes <= room_bytes, "the disk is full, so frames are not recorded");
        while self.used_bytes + bytes > self.quota_bytes.min(room_bytes) {
            let [ordinary, alerts] = &mut self.kept;
            let oldest = ordinary.pop_front().or_else(|| {
                (has_alert && bytes <= self.quota_bytes).then(|| alerts.pop_front())?
            });
            let Some((name, bytes)) = oldest else { return Ok(()) };
            self.used_bytes -= bytes;
            _ = fs::remove_file(self.folder.join(name));
        }
        let unfinished = self.folder.join(UNFINISHED);
        fs::write(&unfinished, jpeg)
            .and_then(|()| fs::rename(unfinished, self.folder.join(&name)))?;
        self.count(name, bytes);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ordinary_frames_go_first_even_after_a_restart_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("12.jpg"), [0; 5000]).unwrap();
        let keep = |frames: &[(u32, bool)]| {
            let mut recorder = Recorder::open(folder.path(), 3000);
            frames.iter().for_each(|&(number, has_alert)| {
                recorder.keep(file_name(number, has_alert), &[0; 1000]).unwrap()
            });
            let mut names: Vec<_> = fs::read_dir(folder.path())
                .unwrap()
                .map(|file| file.unwrap().file_name().into_string().unwrap())
                .collect();
            names.sort();
            names.join(" ").replace("000000", "").replace(".jpg", "")
        };
        assert_eq!(keep(&[(1, true), (2, false), (3, false), (4, false)]), "1-alert 3 4 12");
        assert_eq!(keep(&[(5, true), (6, true), (7, false)]), "1-alert 5-alert 6-alert 12");
        assert_eq!(keep(&[(8, true)]), "5-alert 6-alert 8-alert 12");
    }
}
