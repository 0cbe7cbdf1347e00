//! A whole copy of a flight's database, made while a run is adding to it.

use std::path::Path;

use anyhow::{Result, ensure};
use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};
use serde::{Deserialize, Serialize};

use super::reader::FlightRecord;
use crate::system::path_for_library;

/// How far a live flight has come. A parked aircraft's frames add nothing to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extent {
    last_recorded_frame: u32,
    alerts: u32,
}

impl FlightRecord {
    pub fn extent(&self) -> Result<Extent> {
        let sql = "SELECT ifnull((SELECT id FROM frames WHERE recording NOT NULL ORDER BY id DESC LIMIT 1), 0)";
        Ok(Extent {
            last_recorded_frame: self.value(sql, [])?,
            alerts: self.value("SELECT count(*) FROM alerts", [])?,
        })
    }

    /// Counts what reviewers and scans have added to it.
    pub fn later_work(&self) -> Result<u32> {
        let sql = "SELECT (SELECT count(*) FROM statements) + (SELECT count(*) FROM looks)
            + (SELECT count(*) FROM runs WHERE kind = 'scan')";
        self.value(sql, [])
    }

    /// The run waits for this, so give it a file on the same disk. Nothing is synced.
    pub fn snapshot_to(&self, file: &Path) -> Result<()> {
        _ = std::fs::remove_file(file);
        let mut copy = Connection::open(path_for_library(file)?)?;
        copy.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")?;
        let outcome = Backup::new(&self.database, &mut copy)?.step(-1)?;
        ensure!(outcome == StepResult::Done, "the mission is busy");
        Ok(())
    }
}
