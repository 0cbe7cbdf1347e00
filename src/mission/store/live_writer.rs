//! One start of `fly` or `watch`, as a run of a live flight. It knows what the ground has received.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::params;

use super::columns::Json;
use super::copies::Copies;
use super::earlier_runs::EarlierRuns;
use super::folder::{Refusal, crop_path, has_database, is_top_free, mission_folder_of};
use super::inserts::insert_run;
use super::joining::{Home, NewFlight};
use super::rows::{Kind, LAST_DETECTED_ID};
use super::run_setup::RunSetup;
use super::run_writer::{LockedFlight, RunWriter};
use crate::domain::{Delivery, Run};
use crate::pipeline::LocatedFrame;

pub struct LiveWriter {
    writer: RunWriter,
    run: Run,
}

/// A live run whose flight has been closed, so that its folder can be moved.
pub struct LeftRun(i64);

pub(super) fn admit(kind: Kind) -> Result<()> {
    let refusal =
        || Refusal("it already holds results that are not a flight's; give another --out".into());
    ensure!(kind == Kind::Live, refusal());
    Ok(())
}

/// Makes the flight in this folder if there is none.
fn locked(folder: &Path) -> Result<LockedFlight> {
    if !has_database(folder) {
        admit(if is_top_free(folder) { Kind::Live } else { Kind::Received })?;
        let flight = NewFlight { kind: Kind::Live, ..NewFlight::default() };
        flight.join(&mission_folder_of(folder), Home::At(folder))?;
    }
    let flight = LockedFlight::open(folder)?;
    admit(flight.record.kind).map(|()| flight)
}

impl LiveWriter {
    /// `last_alert_id` is the one that this run counts on from.
    pub fn open(folder: &Path, setup: &RunSetup, run: Run, last_alert_id: usize) -> Result<Self> {
        let opened = || {
            let mut flight = locked(folder)?;
            let sql = "SELECT ifnull(max(id), 0) FROM alerts WHERE id <= ?";
            ensure!(
                flight.record.value::<u32>(sql, [LAST_DETECTED_ID as i64])? as usize
                    <= last_alert_id,
                "it could not be read at the start; restart sarspot"
            );
            let run_id = flight.write(|database| {
                let sql = "UPDATE mission SET placed_with = '', positions = ?1";
                database.execute(sql, [Json(&setup.settings.positions)])?;
                insert_run(database, Kind::Live, Some(run), setup)
            })?;
            Ok(LiveWriter { writer: RunWriter::new(flight, run_id, EarlierRuns::default())?, run })
        };
        opened().with_context(|| format!("cannot store the flight in {}", folder.display()))
    }

    pub fn commit(&mut self, frame: &LocatedFrame) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO deliveries (alert_id, run) VALUES (?, ?)";
        self.writer.commit(frame, |database| {
            for tracked in &frame.sightings {
                let values = params![tracked.alert.id as i64, self.run.number()];
                database.prepare_cached(sql)?.execute(values)?;
            }
            Ok(())
        })
    }

    /// Writes the frame into the plain files beside the database.
    pub fn copy(&mut self, frame: &LocatedFrame) -> Result<()> {
        self.writer.copy(frame)
    }

    pub fn save(&self, alert_id: u32, delivery: Delivery) -> Result<()> {
        let Delivery { revision, has_picture, heard_texts } = delivery;
        let sql = "UPDATE deliveries SET (revision, has_picture, heard_texts) = (?, ?, ?)
            WHERE alert_id = ?";
        let values = params![revision, has_picture, heard_texts, alert_id];
        Ok(self.writer.flight.record.database.execute(sql, values).map(drop)?)
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }

    pub fn leave(self) -> LeftRun {
        LeftRun(self.writer.run_id)
    }

    /// Begins a flight in `folder` with what the run stored in the `earlier` one, before it knew that
    /// this is another search. That flight is then as the run found it.
    pub fn take_over(
        folder: &Path,
        (earlier, LeftRun(run_id)): (&Path, LeftRun),
        setup: &RunSetup,
        run: Run,
    ) -> Result<Self> {
        let (mut from, mut flight) = (LockedFlight::open(earlier)?, locked(folder)?);
        if !flight.copy_run(&from.record, run_id)? {
            flight.write(|database| insert_run(database, Kind::Live, Some(run), setup))?;
        }
        from.remove_run(run_id)?;
        for row in flight.record.alerts()? {
            _ = fs::remove_file(crop_path(earlier, row.alert.id));
        }
        Copies::of(&from.record)?;
        let run_id = flight.record.value("SELECT max(id) FROM runs", [])?;
        Ok(LiveWriter { writer: RunWriter::new(flight, run_id, EarlierRuns::default())?, run })
    }
}
