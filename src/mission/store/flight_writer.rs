//! The mission on board. Every start of `fly` adds to it, and it knows what the ground has received.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{OptionalExtension, Transaction, params};

use super::columns::{Json, count};
use super::writer::refuse_other_results;
use super::{DATABASE_FILE, Kind, LocatedFrame, Mission, MissionSetup, MissionWriter, Refusal};
use crate::domain::Alert;
use crate::link::{Delivery, Run};

pub const FRAMES_FOLDER: &str = "frames";

pub struct FlightWriter {
    writer: MissionWriter,
    run: Run,
}

pub struct EarlierAlert {
    pub run: Run,
    pub alert: Alert,
    pub taken_s: Option<f64>,
    pub delivery: Delivery,
}

/// What earlier runs left.
#[derive(Default)]
pub struct History {
    /// Without those that were held back.
    pub alerts: Vec<EarlierAlert>,
    pub last_alert_id: usize,
    pub frames: u32,
    /// The names and sizes of photos that stood in for a camera.
    pub photos: HashSet<(String, i64)>,
}

impl History {
    /// It only reads, so that alerts still go from a disk that has since filled up.
    pub fn read(folder: &Path) -> Result<Self> {
        if !folder.join(DATABASE_FILE).metadata().is_ok_and(|file| file.len() > 0) {
            return Ok(History::default());
        }
        let mission = Mission::open(folder)?;
        admit(&mission.settings)?;
        let rows = mission.alerts()?;
        let Some(last_alert_id) = rows.last().map(|row| row.alert.id) else {
            return mission.frames_so_far();
        };
        let deliveries: HashMap<usize, _> =
            mission.rows("SELECT * FROM deliveries WHERE NOT is_held", [], |row| {
                let (revision, has_picture, heard_texts) =
                    (row.get("revision")?, row.get("has_picture")?, row.get("heard_texts")?);
                let run = Run(row.get::<_, u32>("run")?.to_le_bytes());
                Ok((
                    count(row, "alert_id")?,
                    (run, Delivery { revision, has_picture, heard_texts }),
                ))
            })?;
        let alerts = rows.into_iter().filter_map(|row| {
            let &(run, delivery) = deliveries.get(&row.alert.id)?;
            Some(EarlierAlert { run, alert: row.alert, taken_s: row.best.taken_s, delivery })
        });
        Ok(History { alerts: alerts.collect(), last_alert_id, ..mission.frames_so_far()? })
    }
}

fn admit(settings: &serde_json::Value) -> Result<()> {
    let refusal =
        || Refusal("it already holds results that are not a flight's; give another --out".into());
    ensure!(Kind::of(settings) == Kind::Flight, refusal());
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
        let go_on = |database: &Transaction| {
            admit(
                &database
                    .query_row("SELECT settings FROM mission", [], |row| row.get::<_, Json<_>>(0))?
                    .0,
            )?;
            let stored: u32 =
                database
                    .query_row("SELECT ifnull(max(id), 0) FROM alerts", [], |row| row.get(0))?;
            ensure!(
                stored as usize <= last_alert_id,
                "it could not be read at the start; restart sarspot"
            );
            Ok(database.execute_batch("UPDATE mission SET is_finished = 0")?)
        };
        let open = || {
            refuse_other_results(folder)?;
            let writer = MissionWriter::lock_and_open(folder, setup, go_on)?;
            writer.database.execute_batch(include_str!("flown.sql"))?;
            anyhow::Ok(FlightWriter { writer, run })
        };
        open().with_context(|| format!("cannot store the flight in {}", folder.display()))
    }

    /// An alert is held back until one of its sightings is not. `held` has a flag for each sighting.
    pub fn commit(&mut self, entry: &LocatedFrame, held: &[bool]) -> Result<()> {
        let sql = "INSERT INTO deliveries (alert_id, run, is_held) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET is_held = is_held AND ?3";
        self.writer.commit(entry, |database| {
            for (seen, is_held) in entry.seen.iter().zip(held) {
                database.prepare_cached(sql)?.execute(params![
                    seen.alert.id as i64,
                    self.run.number(),
                    is_held
                ])?;
            }
            Ok(())
        })
    }

    /// Into the plain files beside the database.
    pub fn copy(&mut self, entry: &LocatedFrame) -> Result<()> {
        self.writer.copy(entry)
    }

    pub fn save(
        &self,
        alert_id: u32,
        Delivery { revision, has_picture, heard_texts }: Delivery,
    ) -> Result<()> {
        let sql = "UPDATE deliveries SET (revision, has_picture, heard_texts) = (?, ?, ?) WHERE alert_id = ?";
        self.writer.database.execute(sql, params![revision, has_picture, heard_texts, alert_id])?;
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        self.writer.finish()
    }
}

impl Mission {
    fn frames_so_far(&self) -> Result<History> {
        let sql = "SELECT name, record ->> 'photo_bytes' AS bytes FROM frames WHERE bytes NOT NULL";
        let photos = self.rows(sql, [], |row| row.try_into())?;
        Ok(History { frames: self.frame_count()?, photos, ..History::default() })
    }

    /// Where a flight recorded this frame. The quota may have taken the file since.
    pub fn recording(&self, frame_id: usize) -> Result<Option<PathBuf>> {
        let sql = "SELECT record ->> 'recording' FROM frames WHERE id = ?";
        let name: Option<Option<PathBuf>> = self
            .database
            .query_row(sql, [frame_id as i64], |row| {
                Ok(row.get::<_, Option<String>>(0)?.map(PathBuf::from))
            })
            .optional()?;
        Ok(name
            .flatten()
            .and_then(|name| Some(self.folder.join(FRAMES_FOLDER).join(name.file_name()?))))
    }
}
