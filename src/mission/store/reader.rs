//! Reads a mission, even while a scan is adding to it.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags, OptionalExtension, Params, Row};
use serde::{Deserialize, Serialize};

use super::columns::{count, json, optional_json, place, position};
use super::ground_writer::flights_in;
use super::{AlertRow, DATABASE_FILE, FrameFacts, SightingRow, SourceRow, connect};
use crate::domain::{Alert, Sighting, VideoMoment};

const SIGHTINGS: &str = "SELECT sightings.*, name, taken_s, video_time_s, camera_lat, camera_lon
    FROM sightings JOIN frames ON frames.id = frame_id";

/// What made a mission. Its settings say so, under `kind`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Scan,
    Flight,
    /// What the ground heard of one flight.
    Received,
}

pub struct Mission {
    pub(super) database: Connection,
    pub folder: PathBuf,
    pub kind: Kind,
    /// Its folder's.
    pub name: String,
    /// The same in every copy of it, and in no other mission.
    pub uid: String,
    pub is_finished: bool,
    pub settings: serde_json::Value,
}

impl Kind {
    pub(super) fn of(settings: &serde_json::Value) -> Self {
        Kind::deserialize(&settings["kind"]).unwrap_or_default()
    }
}

impl Mission {
    pub fn open(folder: &Path) -> Result<Self> {
        let open = || {
            ensure!(
                folder.join(DATABASE_FILE).is_file(),
                "it has no {DATABASE_FILE}; give the folder that `sarspot scan`, `fly` or `ground` wrote"
            );
            let (database, exists) = connect(folder, OpenFlags::empty())?;
            ensure!(exists, "its scan stopped before it began; run the scan again");
            let name = folder
                .canonicalize()?
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned();
            let facts =
                |row: &Row| Ok((row.get("uid")?, row.get("is_finished")?, json(row, "settings")?));
            let (uid, is_finished, settings) =
                database.query_row("SELECT * FROM mission", [], facts)?;
            let (folder, kind) = (folder.to_owned(), Kind::of(&settings));
            Ok(Mission { database, folder, kind, name, uid, is_finished, settings })
        };
        open().with_context(|| format!("cannot open the mission {}", folder.display()))
    }

    /// The ground's folder stands for every flight in it. Two copies of one mission are refused,
    /// since its alerts would all show twice.
    pub fn open_all(folders: &[PathBuf]) -> Result<Vec<Self>> {
        let within =
            |folder: &PathBuf| flights_in(folder).unwrap_or_else(|| Ok(vec![folder.clone()]));
        let folders = &folders.iter().map(within).collect::<Result<Vec<_>>>()?.concat();
        let missions: Vec<Mission> =
            folders.iter().map(|folder| Self::open(folder)).collect::<Result<_>>()?;
        let mut seen = HashMap::new();
        for (mission, folder) in missions.iter().zip(folders) {
            if let Some(twin) = seen.insert(&mission.uid, folder) {
                bail!(
                    "{} and {} are the same mission; give only one",
                    twin.display(),
                    folder.display()
                );
            }
        }
        Ok(missions)
    }

    pub(super) fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: fn(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        let query =
            || self.database.prepare(sql)?.query_map(values, read)?.collect::<Result<C, _>>();
        query().with_context(|| format!("cannot read the mission {}", self.name))
    }

    /// By id, which is the order of the search.
    pub fn frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        self.rows("SELECT * FROM frames", [], |row| Ok((count(row, "id")?, frame_row(row)?)))
    }

    pub fn frame_count(&self) -> Result<u32> {
        Ok(self
            .database
            .query_row("SELECT ifnull(max(id), 0) FROM frames", [], |row| row.get(0))?)
    }

    pub fn frame(&self, id: usize) -> Result<Option<(FrameFacts, SourceRow)>> {
        let sql = "SELECT frames.*, sources.name AS file, path, bytes FROM frames JOIN sources ON sources.id = source_id WHERE frames.id = ?";
        let read = |row: &Row| {
            let path = row.get::<_, String>("path")?.into();
            Ok((
                frame_row(row)?,
                SourceRow { name: row.get("file")?, path, bytes: row.get("bytes")? },
            ))
        };
        Ok(self.database.query_row(sql, [id as i64], read).optional()?)
    }

    /// In the order in which they were made.
    pub fn sightings(&self) -> Result<Vec<SightingRow>> {
        self.rows(&format!("{SIGHTINGS} ORDER BY sightings.id"), [], sighting_row)
    }

    /// Best first.
    pub fn sightings_of(&self, alert_id: usize) -> Result<Vec<SightingRow>> {
        self.rows(
            &format!("{SIGHTINGS} WHERE alert_id = ? ORDER BY peak DESC, sightings.id"),
            [alert_id as i64],
            sighting_row,
        )
    }

    /// By id.
    pub fn alerts(&self) -> Result<Vec<AlertRow>> {
        let _one_moment = self.database.unchecked_transaction()?;
        let best_ids = "SELECT (SELECT id FROM sightings WHERE alert_id = alerts.id ORDER BY peak DESC, id LIMIT 1) FROM alerts";
        let best: Vec<SightingRow> = self.rows(
            &format!("{SIGHTINGS} WHERE sightings.id IN ({best_ids}) ORDER BY alert_id"),
            [],
            sighting_row,
        )?;
        let totals: HashMap<usize, _> = self.rows("SELECT * FROM alerts", [], |row| {
            Ok((count(row, "id")?, (count(row, "sightings")?, position(row)?)))
        })?;
        let join = |best: SightingRow| {
            let &(sightings, position) = totals.get(&best.alert_id)?;
            Some(AlertRow {
                alert: Alert {
                    id: best.alert_id,
                    best: best.sighting.clone(),
                    sightings,
                    position,
                },
                best,
            })
        };
        Ok(best.into_iter().filter_map(join).collect())
    }

    pub fn crop(&self, sighting_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM crops WHERE sighting_id = ?", sighting_id)
    }

    /// Kept for each frame that has a footprint or a sighting.
    pub fn overview(&self, frame_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM overviews WHERE frame_id = ?", frame_id)
    }

    fn jpeg(&self, sql: &str, id: usize) -> Result<Option<Vec<u8>>> {
        Ok(self.database.query_row(sql, [id as i64], |row| row.get(0)).optional()?)
    }
}

fn frame_row(row: &Row) -> rusqlite::Result<FrameFacts> {
    let moment = row.get::<_, Option<u32>>("video_index")?.zip(row.get("video_time_s")?);
    Ok(FrameFacts {
        source: count(row, "source_id")?,
        name: row.get("name")?,
        moment: moment.map(|(index, time_s)| VideoMoment { index: index.into(), time_s }),
        taken_s: row.get("taken_s")?,
        outcome: json(row, "outcome")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        heading: json(row, "heading")?,
        is_coarse: row.get("is_coarse")?,
        footprint: optional_json(row, "footprint")?,
    })
}

fn sighting_row(row: &Row) -> rusqlite::Result<SightingRow> {
    let sighting = Sighting {
        frame: row.get("name")?,
        label: row.get("label")?,
        bbox: json(row, "box")?,
        peak: row.get("peak")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        position: position(row)?
            .ok_or(row.get::<_, Option<String>>("no_position")?.unwrap_or_default()),
    };
    Ok(SightingRow {
        id: count(row, "id")?,
        alert_id: count(row, "alert_id")?,
        frame_id: count(row, "frame_id")?,
        sighting,
        taken_s: row.get("taken_s")?,
        video_time_s: row.get("video_time_s")?,
        crop_box: optional_json(row, "crop_box")?,
    })
}
