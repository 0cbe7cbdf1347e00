//! A flight or a mission in a line, for lists and for the debrief.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::columns::{count, json, path};
use super::database::Older;
use super::folder::{FRAMES_FOLDER, RECORDING_FOLDER, flight_folders, is_being_written};
use super::reader::FlightRecord;
use super::rows::Kind;
use crate::geo::LatLon;

/// More files than this would not fit on a command line, so their folders stand for them.
const MOST_FILES_NAMED: usize = 50;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum FlightState {
    Done,
    Unfinished,
    Running,
}

#[derive(Serialize)]
pub struct FlightSummary {
    pub letter: String,
    pub kind: Kind,
    pub state: FlightState,
    /// These two are on the camera's clock.
    pub first_s: f64,
    pub last_s: Option<f64>,
    pub frames: usize,
    /// These frames have no pose.
    pub unplaced_frames: usize,
    /// These were placed without an elevation model.
    pub level_frames: usize,
    /// These are the least and the most height above the ground.
    pub heights_m: Option<[f64; 2]>,
    pub launch: Option<LatLon>,
}

/// How a flight was last scanned, as far as the page can choose it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct LastScan {
    pub effort: Option<String>,
    pub colours: Vec<String>,
}

#[derive(Default, Serialize)]
pub struct MissionSummary {
    pub flights: usize,
    /// It has none until it has a flight.
    pub state: Option<FlightState>,
    pub last_flown_s: Option<f64>,
}

impl FlightRecord {
    fn state(&self) -> Result<FlightState> {
        Ok(match self.is_finished()? {
            true => FlightState::Done,
            false if is_being_written(&self.folder) => FlightState::Running,
            false => FlightState::Unfinished,
        })
    }

    pub fn summary(&self) -> Result<FlightSummary> {
        let sql = "SELECT count(*) AS frames, count(*) - count(height) AS unplaced, max(taken_s) AS last_s,
                count(height) - count(height ->> 'altitude_m') AS level,
                min(height ->> 'above_ground_m') AS least_m, max(height ->> 'above_ground_m') AS most_m
            FROM (SELECT taken_s, view -> 'height' AS height FROM frames WHERE is_latest AND outcome != 'not-searched')";
        let (state, first_s, launch) = (self.state()?, self.flown_s()?, self.launch()?);
        Ok(self.database.query_row(sql, [], |row| {
            let heights_m = Option::zip(row.get("least_m")?, row.get("most_m")?);
            Ok(FlightSummary {
                letter: self.letter(),
                kind: self.kind,
                state,
                first_s,
                last_s: row.get("last_s")?,
                frames: count(row, "frames")?,
                unplaced_frames: count(row, "unplaced")?,
                level_frames: count(row, "level")?,
                heights_m: heights_m.map(Into::into),
                launch,
            })
        })?)
    }

    /// Gives what a scan must be given to search this flight again. Some of it may be gone.
    pub fn footage(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT name, path FROM sources WHERE bytes > 0";
        let files: Vec<(String, PathBuf)> =
            self.rows(sql, [], |row| Ok((row.get("name")?, path(row, "path")?)))?;
        let given = |(name, path): &(String, PathBuf)| {
            let depth =
                if files.len() > MOST_FILES_NAMED { Path::new(name).iter().count() } else { 0 };
            path.ancestors().nth(depth).map(Path::to_owned)
        };
        let recordings = [FRAMES_FOLDER, RECORDING_FOLDER].map(|name| self.folder.join(name));
        let has_files =
            |folder: &PathBuf| folder.read_dir().is_ok_and(|mut files| files.next().is_some());
        let all: BTreeSet<_> = files
            .iter()
            .filter_map(given)
            .chain(recordings.into_iter().filter(has_files))
            .collect();
        Ok(all.into_iter().collect())
    }

    pub fn last_scan(&self) -> Result<LastScan> {
        let sql = "SELECT settings FROM runs WHERE kind = 'scan' ORDER BY id DESC LIMIT 1";
        let mut scans: Vec<LastScan> = self.rows(sql, [], |row| json(row, "settings"))?;
        Ok(scans.pop().unwrap_or_default())
    }
}

impl MissionSummary {
    /// It only reads, so that listing missions migrates none of them.
    pub fn of(folder: &Path) -> Result<Self> {
        let mut summary = MissionSummary::default();
        for folder in flight_folders(folder)? {
            let flight = FlightRecord::open_with(&folder, || Older::Copy)?;
            if !flight.is_check {
                let flown_s = flight.flown_s()?;
                summary.flights += 1;
                summary.state = summary.state.max(Some(flight.state()?));
                summary.last_flown_s =
                    Some(summary.last_flown_s.map_or(flown_s, |last_s| last_s.max(flown_s)));
            }
        }
        Ok(summary)
    }
}
