//! The mission on board. Every start of `fly` adds to it, and it knows what the ground has received.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rusqlite::{Transaction, params};

use super::columns::{count, json};
use super::folder::{Refusal, has_database, refuse_other_results};
use super::reader::Mission;
use super::setup::{Kind, MissionSetup};
use super::writer::MissionWriter;
use crate::domain::{Alert, Delivery, Run};
use crate::pipeline::{LocatedFrame, RESTART_S};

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
    /// Those that were held back are left out.
    pub alerts: Vec<EarlierAlert>,
    pub last_alert_id: usize,
    /// These were in view shortly before the last run ended, and each comes with when it was last seen.
    pub recent: Vec<(Alert, f64)>,
    /// These are the ids of the recent alerts that were held back.
    pub recent_held: BTreeSet<usize>,
    pub frames: u32,
    /// These are the names and sizes of photos that stood in for a camera.
    pub photos: HashSet<(String, i64)>,
}

impl History {
    /// It only reads, so that alerts still go from a disk that has since filled up.
    pub fn read(folder: &Path) -> Result<Self> {
        if !has_database(folder) {
            return Ok(History::default());
        }
        let mission = Mission::open_with(folder, || false)?;
        admit(mission.kind)?;
        let deliveries: HashMap<usize, _> =
            mission.rows("SELECT * FROM deliveries WHERE NOT is_held", [], |row| {
                let (revision, has_picture, heard_texts) =
                    (row.get("revision")?, row.get("has_picture")?, row.get("heard_texts")?);
                let delivery = Delivery { revision, has_picture, heard_texts };
                Ok((count(row, "alert_id")?, (Run::from_number(row.get("run")?), delivery)))
            })?;
        let rows = mission.alerts()?;
        let last_alert_id = rows.last().map_or(0, |row| row.alert.id);
        let last_seen: HashMap<usize, f64> = mission.rows(
            "SELECT alert_id, max(taken_s) AS seen_s FROM sightings JOIN frames ON frames.id = frame_id
             GROUP BY alert_id HAVING abs(seen_s
                - (SELECT taken_s FROM frames WHERE taken_s NOT NULL ORDER BY id DESC LIMIT 1)) <= ?",
            [RESTART_S],
            |row| Ok((count(row, "alert_id")?, row.get("seen_s")?)),
        )?;
        let recent = rows
            .iter()
            .filter_map(|row| Some((row.alert.clone(), *last_seen.get(&row.alert.id)?)))
            .collect();
        let recent_held = last_seen.into_keys().filter(|id| !deliveries.contains_key(id)).collect();
        let alerts = rows.into_iter().filter_map(|row| {
            let &(run, delivery) = deliveries.get(&row.alert.id)?;
            Some(EarlierAlert { run, alert: row.alert, taken_s: row.best.taken_s, delivery })
        });
        let photos = "SELECT name, photo_bytes FROM frames WHERE photo_bytes NOT NULL";
        Ok(History {
            alerts: alerts.collect(),
            last_alert_id,
            recent,
            recent_held,
            frames: mission.frame_count()?,
            photos: mission.rows(photos, [], |row| row.try_into())?,
        })
    }
}

fn admit(kind: Kind) -> Result<()> {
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
        let go_on = |database: &Transaction| {
            admit(database.query_row("SELECT kind FROM mission", [], |row| json(row, "kind"))?)?;
            let sql = "SELECT ifnull(max(id), 0) AS id FROM alerts";
            ensure!(
                database.query_row(sql, [], |row| count(row, "id"))? <= last_alert_id,
                "it could not be read at the start; restart sarspot"
            );
            Ok(database.execute_batch("UPDATE mission SET is_finished = 0")?)
        };
        refuse_other_results(folder)
            .and_then(|()| MissionWriter::lock_and_open(folder, setup, go_on))
            .map(|writer| FlightWriter { writer, run })
            .with_context(|| format!("cannot store the flight in {}", folder.display()))
    }

    /// An alert is held back until one of its sightings is not. `held` has a flag for each sighting.
    pub fn commit(&mut self, frame: &LocatedFrame, held: &[bool]) -> Result<()> {
        let sql = "INSERT INTO deliveries (alert_id, run, is_held) VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET is_held = is_held AND ?3, run = iif(is_held, ?2, run)";
        self.writer.commit(frame, |database| {
            for (tracked, is_held) in frame.sightings.iter().zip(held) {
                let values = params![tracked.alert.id as i64, self.run.number(), is_held];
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
}
