//! The mission on board. Every start of `fly` adds to it, and it knows what the ground has received.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::{Transaction, params};

use super::columns::{Json, count, json, path_value};
use super::database::in_transaction;
use super::folder::{DATABASE_FILE, Refusal, crop_path, refuse_other_results};
use super::rows::LAST_DETECTED_ID;
use super::setup::{Kind, MissionSetup};
use super::writer::MissionWriter;
use crate::domain::{Delivery, Run, now_s};
use crate::pipeline::LocatedFrame;
use crate::system::path_for_library;

pub struct FlightWriter {
    writer: MissionWriter,
    start: Start,
}

/// One start of the program, with what it changed in the mission that it found.
#[derive(Default)]
pub struct Start {
    run: Run,
    first_frame_id: i64,
    was_finished: bool,
    earlier_areas: String,
}

pub(super) fn admit(kind: Kind) -> Result<()> {
    let refusal =
        || Refusal("it already holds results that are not a flight's; give another --out".into());
    ensure!(kind == Kind::Flight, refusal());
    Ok(())
}

impl FlightWriter {
    /// `last_alert_id` is the one that this run counts on from.
    pub fn open(
        folder: &Path,
        setup: &MissionSetup,
        run: Run,
        last_alert_id: usize,
    ) -> Result<Self> {
        let mut start = Start { run, first_frame_id: 1, ..Start::default() };
        let go_on = |database: &Transaction| {
            admit(database.query_row("SELECT kind FROM mission", [], |row| json(row, "kind"))?)?;
            let sql = "SELECT ifnull(max(id), 0) AS id FROM alerts WHERE id <= ?";
            let stored_id =
                database.query_row(sql, [LAST_DETECTED_ID as i64], |row| count(row, "id"))?;
            ensure!(
                stored_id <= last_alert_id,
                "it could not be read at the start; restart sarspot"
            );
            let sql = "SELECT (SELECT ifnull(max(id), 0) + 1 FROM frames), is_finished, areas FROM mission";
            (start.first_frame_id, start.was_finished, start.earlier_areas) =
                database.query_row(sql, [], |row| row.try_into())?;
            Ok(database.execute_batch("UPDATE mission SET is_finished = 0")?)
        };
        let failed = || format!("cannot store the flight in {}", folder.display());
        let writer = refuse_other_results(folder)
            .and_then(|()| MissionWriter::lock_and_open(folder, setup, go_on))
            .with_context(failed)?;
        let MissionSetup { model, model_sha256, settings, .. } = setup;
        let values = params![
            run.number(),
            now_s(),
            start.first_frame_id,
            model,
            model_sha256,
            Json(settings)
        ];
        let sql = "INSERT INTO starts VALUES (?, ?, ?, ?, ?, ?)";
        writer.database.execute(sql, values).with_context(failed)?;
        Ok(FlightWriter { writer, start })
    }

    pub fn commit(&mut self, frame: &LocatedFrame) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO deliveries (alert_id, run) VALUES (?, ?)";
        self.writer.commit(frame, |database| {
            for tracked in &frame.sightings {
                let values = params![tracked.alert.id as i64, self.start.run.number()];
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
        self.writer.database.execute(sql, params![revision, has_picture, heard_texts, alert_id])?;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }

    /// Closes the mission, so that it can be moved.
    pub fn leave(self) -> Start {
        self.start
    }

    /// Moves here what `start` stored in the `earlier` mission before it knew that this is another
    /// search. That mission is then as the start found it.
    pub fn take_over(&mut self, earlier: &Path, start: &Start) -> Result<()> {
        let (first, run) = (start.first_frame_id, start.run.number());
        let alerts = "alert_id IN (SELECT id FROM main.alerts)";
        // A row comes after those that it refers to, and is deleted before them.
        let own_rows = [
            ("frames", format!("id >= {first}")),
            ("overviews", format!("frame_id >= {first}")),
            (
                "alerts",
                format!("id IN (SELECT alert_id FROM earlier.deliveries WHERE run = {run})"),
            ),
            ("deliveries", alerts.to_owned()),
            ("sightings", alerts.to_owned()),
            ("crops", "sighting_id IN (SELECT id FROM main.sightings)".to_owned()),
        ];
        let mut left = MissionWriter::lock_and_open(earlier, &MissionSetup::default(), |_| Ok(()))?;
        let database = &mut self.writer.database;
        let path = path_value(&path_for_library(earlier)?.join(DATABASE_FILE));
        database.execute("ATTACH ? AS earlier", [path])?;
        let moved = in_transaction(database, |database| {
            for (table, own) in &own_rows {
                let sql =
                    format!("INSERT INTO main.{table} SELECT * FROM earlier.{table} WHERE {own}");
                database.execute(&sql, [])?;
            }
            for (table, _) in own_rows.iter().rev() {
                let sql = format!(
                    "DELETE FROM earlier.{table} WHERE rowid IN (SELECT rowid FROM main.{table})"
                );
                database.execute(&sql, [])?;
            }
            database.execute("DELETE FROM earlier.starts WHERE run = ?", [run])?;
            let sql = "UPDATE earlier.mission SET (is_finished, areas) = (?, ?)";
            Ok(database.execute(sql, params![start.was_finished, start.earlier_areas])?)
        });
        database.execute("DETACH earlier", [])?;
        moved?;
        for row in self.writer.mission()?.alerts()? {
            _ = fs::remove_file(crop_path(earlier, row.alert.id));
        }
        left.copy_afresh().and_then(|()| self.writer.copy_afresh())
    }
}
