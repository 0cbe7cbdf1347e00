//! Reads one flight of a mission, even while a run is adding to it.
//!
//! Several runs may have searched one picture. Outside the store it is one frame, with one id.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, OptionalExtension, Params, Row};

use super::columns::{Json, count, json, optional_json, place, position};
use super::database::{Older, open};
use super::folder::is_being_written;
use super::rows::{AlertRow, Kind, LAST_DETECTED_ID, SightingRow};
use crate::domain::{Alert, Label, PictureSize, Run, Sighting, VideoMoment};
use crate::geo::{Footprint, LatLon};
use crate::imaging::{BBox, Crop};
use crate::pipeline::FrameFacts;
use crate::system::real_path;

pub(super) const SIGHTINGS: &str =
    "SELECT sightings.*, picture_id, name, taken_s, video_time_s, camera_lat, camera_lon, kind
    FROM sightings JOIN frames ON frames.id = frame_id JOIN runs ON runs.id = run_id";
/// A frame of the radio's only names an alert's picture, which is on the aircraft.
pub(super) const IS_SEARCHED_HERE: &str =
    "run_id IN (SELECT id FROM runs WHERE kind != 'received')";
/// This finds the row that speaks for the picture with the id `?1`.
pub(super) const LATEST_ROW: &str =
    "(SELECT id FROM frames WHERE picture_id = ?1 ORDER BY is_latest DESC, id DESC LIMIT 1)";

pub struct FlightRecord {
    pub(super) database: Connection,
    pub folder: PathBuf,
    pub kind: Kind,
    /// This is its folder's name.
    pub name: String,
    /// This is the same in every copy of the flight, and in no other.
    pub uid: String,
    /// This names its alerts on the radio. A live flight's alerts each have their own.
    pub run: Option<Run>,
    /// A received flight came from this aircraft.
    pub system_id: Option<u8>,
    /// This counts from 1 in its mission, and gives its letter.
    pub number: Option<u32>,
    /// This is its mission's name, if that was opened after another.
    pub other_mission: Option<String>,
    pub started_s: f64,
    /// It holds only the alert that `sarspot check` sent to the ground.
    pub is_check: bool,
}

impl FlightRecord {
    /// A flight from an earlier release is migrated, unless that release is still writing to it.
    pub fn open(folder: &Path) -> Result<Self> {
        let older = || if is_being_written(folder) { Older::Copy } else { Older::MigrateOrCopy };
        Self::open_with(folder, older)
    }

    /// It leaves a flight from an earlier release as it is.
    pub fn open_unchanged(folder: &Path) -> Result<Self> {
        Self::open_with(folder, || Older::Copy)
    }

    pub(super) fn open_with(folder: &Path, older: impl FnOnce() -> Older) -> Result<Self> {
        let opened = || {
            let database = open(folder, older)?;
            let name = real_path(folder)?.file_name().unwrap_or_default().display().to_string();
            let sql = "SELECT uid, kind, run, system_id, number, started_s,
                kind = 'received' AND (SELECT label FROM sightings WHERE id = 1) IS ? FROM mission";
            let (uid, Json(kind), run, system_id, number, started_s, is_check) =
                database.query_row(sql, [Json(Label::Test)], |row| row.try_into())?;
            anyhow::Ok(FlightRecord {
                database,
                folder: folder.to_owned(),
                kind,
                name,
                uid,
                run: Option::map(run, Run::from_number),
                system_id,
                number,
                other_mission: None,
                started_s,
                is_check,
            })
        };
        opened().with_context(|| format!("cannot open the mission {}", folder.display()))
    }

    pub(super) fn rows<T, C: FromIterator<T>>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl FnMut(&Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        let query =
            || self.database.prepare(sql)?.query_map(values, read)?.collect::<Result<C, _>>();
        query().with_context(|| format!("cannot read the mission {}", self.name))
    }

    /// Gives the first column of the first row.
    pub(super) fn value<T: rusqlite::types::FromSql>(
        &self,
        sql: &str,
        values: impl Params,
    ) -> Result<T> {
        Ok(self.database.query_row(sql, values, |row| row.get(0))?)
    }

    /// It is not if its latest run was stopped, or if no finished run has searched one of its files.
    pub fn is_finished(&self) -> Result<bool> {
        let sql =
            "SELECT (SELECT is_finished FROM runs ORDER BY id DESC LIMIT 1) IS 1 AND NOT EXISTS (
            SELECT id FROM sources WHERE id > 0 OR (SELECT kind FROM mission) = 'scan'
            EXCEPT SELECT value FROM runs, json_each(source_ids) WHERE is_finished)";
        self.value(sql, [])
    }

    /// They come by id, which is the order of the first search.
    pub fn frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        self.latest_frames(IS_SEARCHED_HERE)
    }

    /// Gives only those that say that a file was damaged or unreadable.
    pub fn unread_frames(&self) -> Result<BTreeMap<usize, FrameFacts>> {
        self.latest_frames("outcome IN ('damaged', 'not-searched')")
    }

    fn latest_frames(&self, filter: &str) -> Result<BTreeMap<usize, FrameFacts>> {
        let sql = format!("SELECT * FROM frames WHERE is_latest AND {filter}");
        self.rows(&sql, [], |row| Ok((count(row, "picture_id")?, frame_row(row)?)))
    }

    pub fn frame(&self, id: usize) -> Result<Option<FrameFacts>> {
        let sql = format!("SELECT * FROM frames WHERE id = {LATEST_ROW}");
        Ok(self.database.query_row(&sql, [id as i64], frame_row).optional()?)
    }

    /// Gives the footprints that an earlier run has of pictures that were searched again. It may have
    /// searched them better.
    pub fn earlier_footprints(&self) -> Result<Vec<Footprint>> {
        let sql = "SELECT footprint FROM frames WHERE NOT is_latest AND NOT is_superseded AND footprint NOT NULL";
        self.rows(sql, [], |row| json(row, "footprint"))
    }

    /// Names the files that a scan passed over for their format.
    pub fn unsupported(&self) -> Result<Vec<String>> {
        let sql = "SELECT unsupported FROM mission";
        Ok(self.database.query_row(sql, [], |row| json(row, "unsupported"))?)
    }

    /// Names the stretches of frames that the recording lacked, if one was scanned.
    pub fn unrecorded(&self) -> Result<Vec<String>> {
        let sql = "SELECT unrecorded FROM mission";
        Ok(self.database.query_row(sql, [], |row| json(row, "unrecorded"))?)
    }

    /// Gives when its first picture was taken, or else when it joined its mission.
    pub fn flown_s(&self) -> Result<f64> {
        let first_s: Option<f64> = self.value("SELECT min(taken_s) FROM frames", [])?;
        Ok(first_s.unwrap_or(self.started_s))
    }

    /// These are the detector's, in the order in which they were made.
    pub fn sightings(&self) -> Result<Vec<SightingRow>> {
        let all = self.sightings_with_added()?.into_iter();
        Ok(all.filter(|row| row.alert_id <= LAST_DETECTED_ID).collect())
    }

    pub fn sightings_with_added(&self) -> Result<Vec<SightingRow>> {
        let mut sightings = self.best_in_each_frame("1")?;
        sightings.sort_by_key(|row| row.id);
        Ok(sightings)
    }

    /// The best comes first.
    pub fn sightings_of(&self, alert_id: usize) -> Result<Vec<SightingRow>> {
        self.best_in_each_frame(&format!("alert_id = {alert_id}"))
    }

    /// An alert that two runs saw in one picture was seen once.
    fn best_in_each_frame(&self, filter: &str) -> Result<Vec<SightingRow>> {
        let sql = format!("{SIGHTINGS} WHERE {filter} ORDER BY peak DESC, sightings.id");
        let (mut sightings, mut seen): (Vec<_>, _) =
            (self.rows(&sql, [], sighting_row)?, HashSet::new());
        sightings.retain(|row| seen.insert((row.alert_id, row.frame_id)));
        Ok(sightings)
    }

    /// These are the detector's, by id.
    pub fn alerts(&self) -> Result<Vec<AlertRow>> {
        let all = self.alerts_with_added()?.into_iter();
        Ok(all.filter(|row| row.alert.id <= LAST_DETECTED_ID).collect())
    }

    pub fn alerts_with_added(&self) -> Result<Vec<AlertRow>> {
        let _one_moment = self.database.unchecked_transaction()?;
        let best_ids = "SELECT (SELECT id FROM sightings WHERE alert_id = alerts.id ORDER BY peak DESC, id LIMIT 1) FROM alerts";
        let sql = format!("{SIGHTINGS} WHERE sightings.id IN ({best_ids})");
        let mut best: HashMap<usize, SightingRow> =
            self.rows(&sql, [], |row| Ok((count(row, "alert_id")?, sighting_row(row)?)))?;
        let sql = "SELECT alerts.*, max(encounter) AS encounters, max(has_colour) AS has_colour,
            alerts.id <= ? AND run_id IS (SELECT max(id) FROM runs WHERE kind = 'scan' AND id > 1) AS is_new
            FROM alerts JOIN sightings ON alert_id = alerts.id GROUP BY alerts.id";
        self.rows(sql, [LAST_DETECTED_ID as i64], |row| {
            let id = count(row, "id")?;
            let best = best.remove(&id).ok_or(rusqlite::Error::QueryReturnedNoRows)?;
            let alert = Alert {
                id,
                best: best.sighting.clone(),
                sightings: count(row, "sightings")?,
                encounters: row.get("encounters")?,
                has_colour: row.get("has_colour")?,
                is_near_launch: row.get("is_near_launch")?,
                position: position(row)?,
            };
            Ok(AlertRow { alert, best, is_new: row.get("is_new")? })
        })
    }

    pub fn crop(&self, sighting_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM crops WHERE sighting_id = ?", sighting_id)
    }

    /// One is kept for each frame that has a footprint or a sighting.
    pub fn overview(&self, frame_id: usize) -> Result<Option<Vec<u8>>> {
        self.jpeg("SELECT jpeg FROM overviews WHERE frame_id = ?", frame_id)
    }

    /// Gives the best crop of the alert's latest encounter that has one, with the person's box.
    pub fn best_crop(&self, alert_id: usize) -> Result<Option<(BBox, Crop)>> {
        let sightings = self.sightings_of(alert_id)?.into_iter();
        let with_crops = sightings.filter_map(|row| Some((row.crop_box?, row)));
        let Some((view, best)) = with_crops.min_by_key(|(_, row)| Reverse(row.encounter)) else {
            return Ok(None);
        };
        Ok(self.crop(best.id)?.map(|jpeg| (best.sighting.bbox, Crop { view, jpeg })))
    }

    /// Says which picture of each alert has come over the radio, and in which encounter.
    pub fn pictures_received(&self) -> Result<HashMap<usize, (PictureSize, u32)>> {
        self.rows("SELECT * FROM pictures", [], |row| {
            Ok((count(row, "alert_id")?, (json(row, "size")?, row.get("encounter")?)))
        })
    }

    /// Gives the footprints that came over the radio, each with its camera's place, as they were flown.
    /// They no longer count once the aircraft's own frames have come, which can be placed again.
    pub fn coverage_received(&self) -> Result<Vec<(Option<LatLon>, Footprint)>> {
        let sql = "SELECT * FROM coverage WHERE footprint NOT NULL
            AND NOT EXISTS (SELECT 1 FROM runs WHERE kind = 'flight') ORDER BY id";
        self.rows(sql, [], |row| {
            Ok((place(row, ["camera_lat", "camera_lon"])?, json(row, "footprint")?))
        })
    }

    fn jpeg(&self, sql: &str, id: usize) -> Result<Option<Vec<u8>>> {
        Ok(self.database.query_row(sql, [id as i64], |row| row.get(0)).optional()?)
    }
}

pub(super) fn frame_row(row: &Row) -> rusqlite::Result<FrameFacts> {
    let moment = row.get::<_, Option<u32>>("video_index")?.zip(row.get("video_time_s")?);
    Ok(FrameFacts {
        source: count(row, "source_id")?,
        name: row.get("name")?,
        moment: moment.map(|(index, time_s)| VideoMoment { index: index.into(), time_s }),
        taken_s: row.get("taken_s")?,
        outcome: json(row, "outcome")?,
        model: row.get("model")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        heading: json(row, "heading")?,
        is_coarse: row.get("is_coarse")?,
        footprint: optional_json(row, "footprint")?,
    })
}

pub(super) fn sighting_row(row: &Row) -> rusqlite::Result<SightingRow> {
    let sighting = Sighting {
        frame: row.get("name")?,
        label: row.get::<_, String>("label")?.into(),
        bbox: json(row, "box")?,
        peak: row.get("peak")?,
        appearance: optional_json(row, "appearance")?,
        has_colour: row.get("has_colour")?,
        warmest_c: row.get("warmest_c")?,
        camera: place(row, ["camera_lat", "camera_lon"])?,
        position: position(row)?
            .ok_or(row.get::<_, Option<String>>("no_position")?.unwrap_or_default()),
    };
    Ok(SightingRow {
        id: count(row, "id")?,
        alert_id: count(row, "alert_id")?,
        frame_id: count(row, "picture_id")?,
        sighting,
        encounter: row.get("encounter")?,
        taken_s: row.get("taken_s")?,
        video_time_s: row.get("video_time_s")?,
        crop_box: optional_json(row, "crop_box")?,
        run_kind: json(row, "kind")?,
    })
}
