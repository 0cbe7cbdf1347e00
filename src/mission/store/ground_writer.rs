//! What the ground has heard of one run, as a flight of its mission.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::Result;
use glam::DVec2;
use rusqlite::{OptionalExtension, Transaction, params};

use super::columns::{Json, count, json, optional_json};
use super::database::{Older, in_transaction};
use super::folder::{CROPS_FOLDER, crop_path};
use super::inserts::{FrameHome, insert_frame, write_alert, write_crop};
use super::joining::{Home, NewFlight};
use super::reader::FlightRecord;
use super::rows::Kind;
use super::verdicts::{is_confirmed, reopen};
use crate::domain::{Alert, PictureSize, Run, Stored};
use crate::geo::{Footprint, LatLon};
use crate::imaging::{BBox, Crop};
use crate::pipeline::{FrameDetails, FrameFacts};

/// A received flight begins with the run and the source that stand for the radio.
const RADIO: FrameHome = FrameHome { run_id: 1, source_id: 0, picture_id: None };

/// A picture from an earlier encounter does not count, so the aircraft sends one of the latest. A
/// confirmed alert keeps the picture that it was confirmed by. One that has come with the aircraft's
/// own record needs none.
fn read_stored(flight: &FlightRecord, only: Option<usize>) -> Result<HashMap<usize, Stored>> {
    let sql = "SELECT alerts.id, radio_revision, iif(sightings.id ISNULL, 'larger', size) AS size,
            (pictures.encounter < sightings.encounter) IS 1 AS is_older
        FROM alerts LEFT JOIN sightings USING (id) LEFT JOIN pictures ON pictures.alert_id = alerts.id
        WHERE radio_revision > 0 AND alerts.id BETWEEN ? AND ?";
    let ids = only.map_or([0, i64::MAX], |alert_id| [alert_id as i64; 2]);
    let rows: Vec<(usize, Stored, bool)> = flight.rows(sql, ids, |row| {
        let stored =
            Stored { revision: row.get("radio_revision")?, picture: optional_json(row, "size")? };
        Ok((count(row, "id")?, stored, row.get("is_older")?))
    })?;
    let counted = |(alert_id, stored, is_older): (usize, Stored, bool)| {
        let counts = !is_older || is_confirmed(&flight.database, alert_id)?;
        Ok((alert_id, Stored { picture: stored.picture.filter(|_| counts), ..stored }))
    };
    rows.into_iter().map(counted).collect()
}

/// Gives an alert's box, and the part of the frame that its picture shows.
fn stored_boxes(database: &Transaction, alert_id: usize) -> Result<Option<(BBox, Option<BBox>)>> {
    let sql = "SELECT box, crop_box FROM sightings WHERE id = ?";
    let boxes = |row: &rusqlite::Row| Ok((json(row, "box")?, optional_json(row, "crop_box")?));
    Ok(database.query_row(sql, [alert_id as i64], boxes).optional()?)
}

/// A picture may be cut from another frame than the one that its alert names. Its `person` and its
/// `view` are moved together to where the alert is in that frame, since a rescan looks for it there.
fn moved_onto(alert_box: BBox, person: BBox, view: BBox) -> [BBox; 2] {
    let shift_px = DVec2::from(alert_box.centre()) - DVec2::from(person.centre());
    [person, view].map(|bbox| bbox.shifted(shift_px.into()))
}

fn write_picture(database: &Transaction, alert_id: usize, person: BBox, crop: &Crop) -> Result<()> {
    let alert_box = stored_boxes(database, alert_id)?.map_or(person, |(bbox, _)| bbox);
    let [person, view] = moved_onto(alert_box, person, crop.view);
    write_crop(database, alert_id as i64, person, &Crop { view, jpeg: crop.jpeg.clone() })
}

/// Each change is on disk when its call returns. Whoever makes one must hold the ground's lock.
pub struct GroundWriter {
    pub flight: FlightRecord,
    stored: HashMap<usize, Stored>,
    footprint_count: u32,
}

impl GroundWriter {
    pub fn create(mission: &Path, system_id: u8, run: Run, is_check: bool) -> Result<Self> {
        let stem = format!("aircraft-{system_id}-{}", if is_check { "check" } else { "flight" });
        let flight = NewFlight {
            kind: Kind::Received,
            system_id: Some(system_id),
            run: Some(run),
            is_check,
            sources: Vec::new(),
        };
        Self::open(&flight.join(mission, Home::Named(&stem))?)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let flight = FlightRecord::open_with(folder, || Older::MigrateOrCopy)?;
        let stored = read_stored(&flight, None)?;
        let footprint_count = flight.value("SELECT ifnull(max(id), 0) FROM coverage", [])?;
        Ok(GroundWriter { stored, footprint_count, flight })
    }

    pub fn stored(&self, alert_id: usize) -> Stored {
        self.stored.get(&alert_id).copied().unwrap_or_default()
    }

    pub fn footprint_count(&self) -> u32 {
        self.footprint_count
    }

    /// The ground hears only of an alert's best sighting, and keeps that under the alert's own id.
    pub fn add_alert(&mut self, alert: &Alert, taken_s: Option<f64>) -> Result<()> {
        let best = &alert.best;
        let facts =
            FrameFacts { taken_s, camera: best.camera, ..FrameFacts::named(best.frame.clone()) };
        in_transaction(&mut self.flight.database, |database| {
            // The aircraft's own record may have come meanwhile, with this and more.
            let (id, revision) = (alert.id as i64, alert.sightings as i64);
            let sql = "SELECT count(*) FROM alerts WHERE id = ? AND radio_revision >= ?";
            if database.query_row(sql, [id, revision], |row| row.get(0))? {
                return Ok(());
            }
            let sql = "SELECT ifnull(max(encounter) < ?2, 0) FROM sightings WHERE alert_id = ?1";
            if database.query_row(sql, params![id, alert.encounters], |row| row.get(0))? {
                reopen(database, alert.id)?;
            }
            let frame_id = insert_frame(database, RADIO, &facts, &FrameDetails::default(), "{}")?;
            write_alert(database, alert, best, frame_id, Some(id))?;
            if let Some((person, Some(view))) = stored_boxes(database, alert.id)? {
                let [person, view] = moved_onto(best.bbox, person, view).map(Json);
                let sql = "UPDATE sightings SET (box, crop_box) = (?, ?) WHERE id = ?";
                database.execute(sql, params![person, view, id])?;
            }
            let sql = "UPDATE alerts SET radio_revision = ?2 WHERE id = ?1";
            Ok(database.execute(sql, [id, revision]).map(drop)?)
        })?;
        self.stored.extend(read_stored(&self.flight, Some(alert.id))?);
        Ok(())
    }

    pub fn add_picture(
        &mut self,
        alert_id: usize,
        size: PictureSize,
        person: BBox,
        crop: &Crop,
    ) -> Result<()> {
        in_transaction(&mut self.flight.database, |database| {
            // A dismissal that was given while this picture was on its way rests on the older one.
            let sql =
                "SELECT count(*) FROM pictures JOIN sightings ON sightings.id = pictures.alert_id
                WHERE sightings.id = ? AND pictures.encounter < sightings.encounter";
            if database.query_row(sql, [alert_id as i64], |row| row.get(0))? {
                reopen(database, alert_id)?;
            }
            let sql = "REPLACE INTO pictures (alert_id, size, encounter)
                SELECT id, ?2, encounter FROM sightings WHERE id = ?1";
            database.execute(sql, params![alert_id as i64, Json(size)])?;
            write_picture(database, alert_id, person, crop)
        })?;
        self.stored.entry(alert_id).or_default().picture = Some(size);
        fs::create_dir_all(self.flight.folder.join(CROPS_FOLDER))?;
        Ok(fs::write(crop_path(&self.flight.folder, alert_id), &crop.jpeg)?)
    }

    /// A preview never takes the place of a whole picture, even one from an earlier encounter.
    pub fn add_preview(&mut self, alert_id: usize, person: BBox, crop: &Crop) -> Result<()> {
        in_transaction(&mut self.flight.database, |database| {
            let sql = "SELECT count(*) FROM pictures WHERE alert_id = ?";
            match database.query_row(sql, [alert_id as i64], |row| row.get(0))? {
                true => Ok(()),
                false => write_picture(database, alert_id, person, crop),
            }
        })
    }

    /// Each footprint comes with its camera's place. One that made no sense is `None`, and still
    /// counts, since the aircraft numbers them.
    pub fn add_coverage(&mut self, footprints: &[Option<(LatLon, Footprint)>]) -> Result<()> {
        in_transaction(&mut self.flight.database, |database| {
            let mut insert = database.prepare_cached(
                "INSERT INTO coverage (camera_lat, camera_lon, footprint) VALUES (?, ?, ?)",
            )?;
            for (camera, footprint) in footprints.iter().map(|seen| seen.clone().unzip()) {
                let (lat, lon) = camera.map(|camera| (camera.lat, camera.lon)).unzip();
                insert.execute(params![lat, lon, footprint.map(Json)])?;
            }
            Ok(())
        })?;
        self.footprint_count += footprints.len() as u32;
        Ok(())
    }
}
