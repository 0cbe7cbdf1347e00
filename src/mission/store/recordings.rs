//! A live flight whose recording is being scanned: what it lacks, and how its runs join a mission.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::columns::count;
use super::folder::{FRAMES_FOLDER, RECORDING_FOLDER, has_database, mission_folder_of};
use super::kept_files::TerrainFiles;
use super::placing::restate_alerts;
use super::reader::FlightRecord;
use super::run_writer::LockedFlight;
use crate::domain::{Run, clock_text};

/// Gives the folder of the live flight that recorded the files in this folder, if one did.
pub fn recorder_of(folder: &Path) -> Option<PathBuf> {
    let folder = folder.join(".").canonicalize().ok()?;
    let is_recording =
        |path: &&Path| path.ends_with(FRAMES_FOLDER) || path.ends_with(RECORDING_FOLDER);
    let flight = folder.ancestors().take(2).find(is_recording)?.parent()?;
    has_database(flight).then(|| flight.to_owned())
}

/// One start of `fly` or `watch`.
pub struct LiveRun {
    id: i64,
    radio_run: Option<u32>,
    started_s: f64,
    /// These are the frames that it meant to record, by their paths in its folder, and their times.
    pub recorded: Vec<(String, Option<f64>)>,
}

/// It is only read, since it may be on the aircraft's card.
pub struct Recorder {
    pub flight: FlightRecord,
    /// Those that searched nothing worth keeping, as on a bench, are left out.
    pub runs: Vec<LiveRun>,
}

impl Recorder {
    pub fn open(folder: &Path) -> Result<Self> {
        let flight = FlightRecord::open_unchanged(folder)?;
        let mut recorded: HashMap<usize, Vec<_>> = HashMap::new();
        let sql =
            "SELECT run_id, recording, taken_s FROM frames WHERE recording NOT NULL ORDER BY id";
        flight.rows::<(), ()>(sql, [], |row| {
            let frame = (row.get("recording")?, row.get("taken_s")?);
            recorded.entry(count(row, "run_id")?).or_default().push(frame);
            Ok(())
        })?;
        let sql = "SELECT * FROM runs WHERE kind = 'flight' AND id IN (SELECT run_id FROM frames
            WHERE recording NOT NULL OR footprint NOT NULL OR id IN (SELECT frame_id FROM sightings))";
        let runs = flight.rows(sql, [], |row| {
            Ok(LiveRun {
                id: row.get("id")?,
                radio_run: row.get("radio_run")?,
                started_s: row.get("started_s")?,
                recorded: recorded.remove(&count(row, "id")?).unwrap_or_default(),
            })
        })?;
        Ok(Recorder { flight, runs })
    }

    pub fn terrain(&self) -> Result<TerrainFiles> {
        let folder = &self.flight.folder;
        TerrainFiles::of(&[], [folder.as_path(), &mission_folder_of(folder)].into_iter())
    }

    /// Names each stretch of frames that the run meant to record, and that is not there.
    pub fn gaps(&self, run: &LiveRun) -> Vec<String> {
        let is_missing = |(path, _): &(String, _)| !self.flight.folder.join(path).exists();
        let frames: Vec<_> = run.recorded.iter().map(|frame| (is_missing(frame), frame)).collect();
        let named = |(path, taken_s): &(String, Option<f64>)| match taken_s {
            Some(taken_s) => format!("{path} at {}", clock_text(*taken_s)),
            None => path.clone(),
        };
        let words = |stretch: &[(bool, &(String, Option<f64>))]| match stretch {
            [(true, only)] => Some(named(only)),
            [(true, first), .., (_, last)] => {
                Some(format!("{} frames from {} to {}", stretch.len(), named(first), named(last)))
            }
            _ => None,
        };
        frames.chunk_by(|a, b| a.0 == b.0).filter_map(words).collect()
    }

    /// Gives that flight the run's frames and alerts, under the numbers that the pilot heard.
    pub fn copy_into(&self, folder: &Path, run: &LiveRun) -> Result<()> {
        if folder.canonicalize()? == self.flight.folder {
            return Ok(());
        }
        let mut flight = LockedFlight::open(folder)?;
        if flight.copy_run(&self.flight, run.id)? { restate_alerts(&mut flight) } else { Ok(()) }
    }
}

impl LiveRun {
    /// Says whether this flight is the ground's record of the run, or has a copy of it.
    pub fn is_in(&self, flight: &FlightRecord) -> Result<bool> {
        let sql =
            "SELECT count(*) FROM runs WHERE kind = 'flight' AND radio_run IS ? AND started_s = ?";
        let was_heard = flight.run.is_some() && flight.run.map(Run::number) == self.radio_run;
        Ok(was_heard || flight.value(sql, (self.radio_run, self.started_s))?)
    }
}
