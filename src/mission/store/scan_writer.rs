//! A scan's run of one flight. It is a new one, or the same one again where that was interrupted.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use glam::DVec2;
use rusqlite::{OptionalExtension, Transaction, params};

use super::columns::{Json, count, optional_json};
use super::earlier_runs::EarlierRuns;
use super::inserts::{insert_run, supersede, write_source};
use super::placing::restate_alerts;
use super::reader::{FlightRecord, SIGHTINGS, frame_row, sighting_row};
use super::rows::{Kind, LAST_DETECTED_ID, SightingRow, SourceRow};
use super::run_setup::RunSetup;
use super::run_writer::{LockedFlight, RunWriter};
use crate::geo::LatLon;
use crate::pipeline::{FrameFacts, LocatedFrame, ResumeState, StoredFrame};

/// An aircraft may yet radio the next numbers, so what is found after landing is numbered from a
/// multiple of this, at least half as far on.
const AFTER_LANDING_STEP: usize = 1000;

pub struct ScanSetup<'a> {
    pub run: RunSetup,
    /// Each comes with its id in the flight, if it has one yet.
    pub sources: Vec<(Option<usize>, SourceRow)>,
    /// These files are footage of a format that cannot be searched.
    pub unsupported: &'a [String],
    /// A recording that is scanned lacks these stretches of frames.
    pub unrecorded: Option<&'a [String]>,
    pub launch: Option<LatLon>,
    /// This names the terrain and the launch point that the scan places its frames with.
    pub placed_with: String,
}

pub struct ScanWriter {
    writer: RunWriter,
    /// This gives each source's place in the scan, by its id in the flight.
    source_indexes: HashMap<usize, usize>,
    /// The run's own alerts have higher ids.
    pub last_earlier_alert_id: usize,
    /// The same scan had come to its end before.
    pub was_finished: bool,
}

/// Gives the id of the run that has this very setup, and whether it is finished.
fn same_run(database: &Transaction, run: &RunSetup, ids: &[usize]) -> Result<Option<(i64, bool)>> {
    // Schema 4 noted each setting that was left open, and the terrain and launch point too.
    let stated = |settings: &str| {
        format!(
            "json_remove(json_patch('{{}}', {settings}), '$.flight.terrain', '$.flight.launch')"
        )
    };
    let sql = format!(
        "SELECT id, is_finished, {}, {} FROM runs
         WHERE kind = 'scan' AND model_sha256 = ?2 AND source_ids = ?3 ORDER BY id DESC",
        stated("settings"),
        stated("?1")
    );
    let mut query = database.prepare(&sql)?;
    let values = params![Json(&run.settings), run.model_sha256, Json(ids)];
    for row in query.query_map(values, |row| row.try_into())? {
        let (id, is_finished, Json::<serde_json::Value>(stored), Json::<serde_json::Value>(given)) =
            row?;
        if stored == given {
            return Ok(Some((id, is_finished)));
        }
    }
    Ok(None)
}

/// Gives the id that a new run numbers its alerts on from.
fn last_alert_id(database: &Transaction) -> Result<usize> {
    let sql = "SELECT max(ifnull(max(alerts.id), 0), (SELECT last_alert_id FROM mission)) AS id,
        ifnull(runs.kind, (SELECT kind FROM mission)) = 'scan' AS is_scans
        FROM alerts JOIN runs ON runs.id = run_id WHERE alerts.id <= ?";
    let (id, is_scans): (usize, bool) =
        database.query_row(sql, [LAST_DETECTED_ID as i64], |row| {
            Ok((count(row, "id")?, row.get("is_scans")?))
        })?;
    Ok(if is_scans {
        id
    } else {
        (id + AFTER_LANDING_STEP / 2).next_multiple_of(AFTER_LANDING_STEP)
    })
}

impl ScanSetup<'_> {
    /// Gives the run's id, and whether it was finished.
    fn begin(&self, database: &Transaction, source_ids: &[usize]) -> Result<(i64, bool)> {
        if let Some((run_id, was_finished)) = same_run(database, &self.run, source_ids)? {
            // Another run may have raised alerts since, and those keep their names too.
            let sql = "UPDATE runs SET last_earlier_alert_id = ?2
                WHERE id = ?1 AND id < (SELECT max(id) FROM runs)";
            database.execute(sql, [run_id, last_alert_id(database)? as i64])?;
            return Ok((run_id, was_finished));
        }
        let last_id = last_alert_id(database)? as i64;
        let run_id = insert_run(database, Kind::Scan, None, &self.run)?;
        let sql = "UPDATE runs SET source_ids = ?, last_earlier_alert_id = ? WHERE id = ?";
        database.execute(sql, params![Json(source_ids), last_id, run_id])?;
        Ok((run_id, false))
    }

    fn note_in_flight(&self, database: &Transaction) -> Result<()> {
        // Frames that were placed with anything else are placed again when the scan is over.
        let sql = "UPDATE mission SET launch = ifnull(?1, launch), positions = ?2, unrecorded = ifnull(?5, unrecorded),
            placed_with = iif(NOT EXISTS (SELECT 1 FROM frames) OR placed_with = ?3 AND positions = ?2, ?3, NULL),
            unsupported = (SELECT json_group_array(value) FROM (SELECT value FROM json_each(unsupported)
                UNION SELECT value FROM json_each(?4)))";
        let values = params![
            self.launch.map(Json),
            Json(&self.run.settings.positions),
            self.placed_with,
            Json(self.unsupported),
            self.unrecorded.map(Json)
        ];
        Ok(database.execute(sql, values).map(drop)?)
    }
}

impl ScanWriter {
    pub fn open(folder: &Path, setup: &ScanSetup) -> Result<Self> {
        let opened = || {
            let mut flight = LockedFlight::open(folder)?;
            let (source_ids, (run_id, was_finished)) = flight.write(|database| {
                let write = |(id, source): &(_, SourceRow)| write_source(database, *id, source);
                let source_ids: Vec<usize> =
                    setup.sources.iter().map(write).collect::<Result<_>>()?;
                setup.note_in_flight(database)?;
                setup.begin(database, &source_ids).map(|run| (source_ids, run))
            })?;
            let sql = "SELECT last_earlier_alert_id FROM runs WHERE id = ?";
            let last_earlier_alert_id = flight.record.value::<u32>(sql, [run_id])? as usize;
            let source_indexes = source_ids.iter().copied().zip(0..).collect();
            let earlier = EarlierRuns::of(&flight.record, run_id, source_ids)?;
            let writer = RunWriter::new(flight, run_id, earlier)?;
            anyhow::Ok(ScanWriter { writer, source_indexes, last_earlier_alert_id, was_finished })
        };
        opened().with_context(|| format!("cannot scan into {}", folder.display()))
    }

    pub fn flight(&self) -> &FlightRecord {
        &self.writer.flight.record
    }

    pub fn earlier_runs(&self) -> Arc<EarlierRuns> {
        self.writer.earlier.clone()
    }

    pub fn is_first_run(&self) -> bool {
        self.writer.run_id == 1
    }

    pub fn crop_path(&self, alert_id: usize) -> PathBuf {
        self.writer.crop_path(alert_id)
    }

    /// Gives this run's frames so far by their rows' ids, with its sources counted from 0.
    pub fn frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        let sql = "SELECT * FROM frames WHERE run_id = ? AND NOT is_superseded";
        self.flight().rows(sql, [self.writer.run_id], |row| {
            Ok((count(row, "id")?, self.counted(frame_row(row)?)))
        })
    }

    /// A file that this scan does not have counts as one after its last.
    pub fn counted(&self, frame: FrameFacts) -> FrameFacts {
        let source = self.source_indexes.get(&frame.source).copied();
        FrameFacts { source: source.unwrap_or(self.source_indexes.len()), ..frame }
    }

    /// Hands over the rows with these ids, and those of any run that have a sighting, in order. Each
    /// comes with its overview and its size, if it has one.
    pub fn recall(
        &self,
        ids: impl Iterator<Item = usize>,
        mut take: impl FnMut(usize, StoredFrame, Option<(Vec<u8>, DVec2)>),
    ) -> Result<()> {
        let mut rows: BTreeMap<usize, Vec<_>> = ids.map(|id| (id, Vec::new())).collect();
        let sql = format!("{SIGHTINGS} WHERE alert_id <= {LAST_DETECTED_ID} ORDER BY sightings.id");
        self.flight().rows::<(), ()>(&sql, [], |row| {
            let SightingRow { alert_id, sighting, .. } = sighting_row(row)?;
            rows.entry(count(row, "frame_id")?).or_default().push((alert_id, sighting));
            Ok(())
        })?;
        let mut query = self.flight().database.prepare("SELECT * FROM frames WHERE id = ?")?;
        for (id, sightings) in rows {
            let (picture_id, facts, view) = query.query_row([id as i64], |row| {
                Ok((count(row, "picture_id")?, frame_row(row)?, optional_json(row, "view")?))
            })?;
            let stored = StoredFrame { facts: self.counted(facts), view, sightings };
            take(id, stored, self.flight().sized_overview(picture_id)?);
        }
        Ok(())
    }

    /// No alert of the flight has had a higher id, even one that has since proved to be another.
    pub fn last_retired_id(&self) -> Result<usize> {
        Ok(self.flight().value::<u32>("SELECT last_alert_id FROM mission", [])? as usize)
    }

    /// It is missing if the scan was begun before schema 3.
    pub fn resume_state(&self) -> Option<ResumeState> {
        let sql = "SELECT resume_state FROM runs WHERE id = ?";
        let read = |row: &rusqlite::Row| optional_json(row, "resume_state");
        self.flight().database.query_row(sql, [self.writer.run_id], read).optional().ok()??
    }

    /// The frame and its alerts are on disk, power cut or not, when this returns.
    pub fn add(&mut self, frame: &LocatedFrame) -> Result<()> {
        let run_id = self.writer.run_id;
        let note = |database: &Transaction| {
            database
                .prepare_cached("UPDATE runs SET resume_state = ?, is_finished = 0 WHERE id = ?")?
                .execute(params![Json(&frame.resume_state), run_id])?;
            Ok(())
        };
        let added = self.writer.commit(frame, note).and_then(|()| self.writer.copy(frame));
        added.with_context(|| format!("cannot write to {}", self.writer.folder().display()))
    }

    /// These frames said that their files could not be read, and that is no longer so.
    pub fn supersede(&mut self, frame_ids: &[usize]) -> Result<()> {
        let supersede_all =
            |database: &Transaction| frame_ids.iter().try_for_each(|&id| supersede(database, id));
        self.writer.flight.write(supersede_all).and_then(|()| self.writer.copy_afresh())
    }

    pub fn finish(mut self) -> Result<()> {
        let run_id = self.writer.run_id;
        if self.flight().value("SELECT count(*) > 1 FROM runs", [])? {
            // A video that another run could not read whole has no row here if this one could.
            let sql = "UPDATE frames SET is_latest = 0 WHERE outcome IN ('damaged', 'not-searched')
                AND run_id != ?1 AND source_id IN (SELECT source_id FROM frames WHERE run_id = ?1
                    AND NOT is_superseded GROUP BY source_id HAVING count(video_index) = count(*))";
            self.writer.flight.write(|database| Ok(database.execute(sql, [run_id])?))?;
            restate_alerts(&mut self.writer.flight)?;
            self.writer.copy_afresh()?;
        }
        self.writer.finish()
    }
}
