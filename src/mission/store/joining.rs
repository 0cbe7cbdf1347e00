//! A new flight joins a mission, and gets the number that its letter comes from.

use std::path::{Path, PathBuf};

use anyhow::Result;
use rusqlite::params;

use super::columns::Json;
use super::database::create;
use super::folder::{
    free_flight_folder, is_being_written, is_top_free, lock_mission, refuse_other_results,
};
use super::inserts::{insert_run, write_source};
use super::letters::numbered_flights;
use super::mission::Mission;
use super::reader::FlightRecord;
use super::rows::{Kind, SourceRow};
use super::run_setup::RunSetup;
use crate::domain::{Run, now_s};

/// A stream that starts again within this time is taken for the same flight.
const SAME_FLIGHT_S: f64 = 600.0;

/// Where a new flight's files go.
pub enum Home<'a> {
    /// This is the top of the mission if that is free, and otherwise a folder of its own.
    Any,
    /// This is a folder with such a start to its name, and the next free number.
    Named(&'a str),
    At(&'a Path),
}

#[derive(Default)]
pub struct NewFlight {
    pub kind: Kind,
    /// A received flight came from this aircraft.
    pub system_id: Option<u8>,
    /// This names its alerts on the radio. A live flight's alerts go by the run that raised them.
    pub run: Option<Run>,
    /// What `sarspot check` sends takes no letter.
    pub is_check: bool,
    pub sources: Vec<SourceRow>,
}

fn next_number(flights: &[FlightRecord]) -> u32 {
    1 + flights.iter().filter_map(|flight| flight.number).max().unwrap_or(0)
}

fn next_folder(mission: &Path, number: u32) -> PathBuf {
    if is_top_free(mission) {
        mission.to_owned()
    } else {
        free_flight_folder(mission, "flight", number)
    }
}

impl Mission {
    /// A stream is a new flight, unless the last live one searched nothing or has only just stopped.
    pub fn folder_to_watch(&self) -> Result<PathBuf> {
        let is_free =
            |flight: &&FlightRecord| flight.kind == Kind::Live && !is_being_written(&flight.folder);
        if let Some(flight) = self.flights.iter().rfind(is_free) {
            let sql = "SELECT count(*) = 0 OR ifnull(max(taken_s), 0) >= ? FROM frames";
            if flight.value(sql, [now_s() - SAME_FLIGHT_S])? {
                return Ok(flight.folder.clone());
            }
        }
        Ok(next_folder(self.folder(), next_number(&self.flights)))
    }
}

impl NewFlight {
    /// Gives the flight's folder.
    pub fn join(&self, mission: &Path, home: Home) -> Result<PathBuf> {
        refuse_other_results(mission)?;
        let _lock = lock_mission(mission)?;
        let number = next_number(&numbered_flights(mission)?);
        let folder = match home {
            Home::Any => next_folder(mission, number),
            Home::Named(stem) => free_flight_folder(mission, stem, 1),
            Home::At(folder) => folder.to_owned(),
        };
        create(&folder, |database| {
            database.execute(
                "INSERT INTO mission (uid, sarspot, started_s, kind, system_id, run, number)
                 VALUES (lower(hex(randomblob(8))), ?, ?, ?, ?, ?, ?)",
                params![
                    env!("CARGO_PKG_VERSION"),
                    now_s(),
                    Json(self.kind),
                    self.system_id,
                    self.run.map(Run::number),
                    if self.is_check { 0 } else { number },
                ],
            )?;
            if self.kind != Kind::Scan {
                let name = if self.kind == Kind::Live { "camera" } else { "radio" };
                let sql = "INSERT INTO sources (id, name, path, bytes) VALUES (0, ?, '', 0)";
                database.execute(sql, [name])?;
            }
            if self.kind == Kind::Received {
                // The ground never learns that a flight is over, and all that it has is whole.
                insert_run(database, Kind::Received, None, &RunSetup::default())?;
                database.execute("UPDATE runs SET is_finished = 1", [])?;
            }
            self.sources
                .iter()
                .try_for_each(|source| write_source(database, None, source).map(drop))
        })?;
        Ok(folder)
    }
}
