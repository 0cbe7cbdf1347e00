//! Plain files beside the database, for other programs. All can be made again from it.

use std::fs::{self, File};
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::folder::{CROPS_FOLDER, DETECTIONS_FILE, crop_path, lock_flight};
use super::reader::{FlightRecord, IS_SEARCHED_HERE};

pub struct Copies {
    folder: PathBuf,
    detections: File,
    whole_bytes: u64,
}

impl Copies {
    /// Writes them all afresh.
    pub fn of(flight: &FlightRecord) -> Result<Self> {
        let folder = flight.folder.clone();
        fs::create_dir_all(folder.join(CROPS_FOLDER))?;
        let detections = File::create(folder.join(DETECTIONS_FILE))?;
        let mut copies = Copies { folder, detections, whole_bytes: 0 };
        for_each_line(flight, |line| copies.add_line(line))?;
        for row in flight.alerts()? {
            if let Some(jpeg) = flight.crop(row.best.id)? {
                copies.set_crop(row.alert.id, &jpeg)?;
            }
        }
        Ok(copies)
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

/// Each picture has the line of its latest run.
fn for_each_line(flight: &FlightRecord, mut take: impl FnMut(&str) -> Result<()>) -> Result<()> {
    let mut query = flight.database.prepare(&format!(
        "SELECT record FROM frames WHERE is_latest AND {IS_SEARCHED_HERE}
         ORDER BY iif(video_index NOT NULL OR (SELECT kind FROM mission) = 'scan', source_id, 0),
            video_index ISNULL, video_index, picture_id"
    ))?;
    query.query_map([], |row| row.get::<_, String>(0))?.try_for_each(|line| take(&line?))
}

/// Gives the detections.jsonl at the top of a mission the lines of all its flights, unless a run is
/// adding to that file.
pub fn gather_detections(mission: &Path, flights: &[FlightRecord]) -> Result<()> {
    let has_others = flights.iter().any(|flight| flight.folder != mission);
    let Some(_lock) = has_others.then(|| lock_flight(mission).ok()).flatten() else {
        return Ok(());
    };
    let (path, unfinished) = (mission.join(DETECTIONS_FILE), mission.join("detections.part"));
    let mut file = BufWriter::new(File::create(&unfinished)?);
    for flight in flights {
        let prefix = flight.alert_prefix();
        for_each_line(flight, |line| {
            match line.strip_suffix('}').filter(|_| !prefix.is_empty()) {
                Some(open) => Ok(writeln!(file, r#"{open},"flight":"{prefix}"}}"#)?),
                None => Ok(writeln!(file, "{line}")?),
            }
        })?;
    }
    file.into_inner()?.sync_data()?;
    fs::rename(unfinished, path).context(DETECTIONS_FILE)
}
