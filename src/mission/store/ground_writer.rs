//! What the ground has heard of one flight, as a mission in a folder of its own.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Row, params};

use super::columns::{Json, count, optional_json};
use super::database::{in_transaction, open_to_write};
use super::folder::{CROPS_FOLDER, UNFINISHED_EXTENSION, crop_path};
use super::inserts::{insert_frame, write_alert, write_crop};
use super::reader::FlightRecord;
use super::setup::{Kind, MissionSetup};
use super::verdicts::reopen;
use crate::domain::{Alert, PictureSize, Run, Stored};
use crate::geo::{Footprint, LatLon, SearchArea};
use crate::imaging::{BBox, Crop};
use crate::pipeline::{FrameDetails, FrameFacts};

/// A picture from an earlier pass does not count, so the aircraft sends one of the latest. A confirmed
/// alert keeps the picture that it was confirmed by.
const STORED: &str = "SELECT alerts.id, alerts.sightings, size FROM alerts JOIN sightings USING (id)
    LEFT JOIN pictures ON pictures.alert_id = alerts.id AND (pictures.pass >= sightings.pass OR 'confirmed'
        = (SELECT verdict FROM verdicts WHERE alert_id = alerts.id ORDER BY id DESC LIMIT 1))";

fn stored_row(row: &Row) -> rusqlite::Result<(usize, Stored)> {
    let stored = Stored { revision: row.get("sightings")?, picture: optional_json(row, "size")? };
    Ok((count(row, "id")?, stored))
}

/// Each change is on disk when its call returns. Whoever makes one must hold the ground's lock.
pub struct GroundWriter {
    pub mission: FlightRecord,
    stored: HashMap<usize, Stored>,
    footprint_count: u32,
}

impl GroundWriter {
    /// The mission is made under another name first, so that a reader never finds half of it.
    pub fn create(
        ground_folder: &Path,
        system_id: u8,
        run: Run,
        is_check: bool,
        areas: &[SearchArea],
    ) -> Result<Self> {
        let kind = if is_check { "check" } else { "flight" };
        let name = |number| ground_folder.join(format!("aircraft-{system_id}-{kind}-{number}"));
        let folder =
            (1..u32::MAX).map(name).find(|folder| !folder.exists()).context("no name is free")?;
        let unfinished = folder.with_extension(UNFINISHED_EXTENSION);
        _ = fs::remove_dir_all(&unfinished);
        fs::create_dir_all(unfinished.join(CROPS_FOLDER))?;
        let setup = MissionSetup {
            kind: Kind::Received,
            system_id: Some(system_id),
            run: Some(run),
            settings: serde_json::json!({}),
            sources: vec![("radio".to_owned(), PathBuf::new())],
            areas: areas.to_vec(),
            ..MissionSetup::default()
        };
        open_to_write(&unfinished, |database, _| {
            setup.insert(database).and_then(|()| setup.update_areas(database))
        })?;
        fs::rename(unfinished, &folder)?;
        _ = File::open(ground_folder).and_then(|folder| folder.sync_all());
        Self::open(&folder)
    }

    pub fn open(folder: &Path) -> Result<Self> {
        let mission = FlightRecord::open_with(folder, || true)?;
        let stored = mission.rows(STORED, [], stored_row)?;
        Ok(GroundWriter { stored, footprint_count: mission.coverage_count()?, mission })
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
        in_transaction(&mut self.mission.database, |database| {
            let sql = "SELECT count(*) FROM sightings WHERE id = ? AND pass < ?";
            if database
                .query_row(sql, params![alert.id as i64, alert.encounters], |row| row.get(0))?
            {
                reopen(database, alert.id)?;
            }
            let frame_id = insert_frame(database, &facts, &FrameDetails::default(), "{}")?;
            write_alert(database, alert, best, frame_id, Some(alert.id as i64)).map(drop)
        })?;
        let own: Vec<_> = self.mission.rows(
            &format!("{STORED} WHERE alerts.id = ?"),
            [alert.id as i64],
            stored_row,
        )?;
        self.stored.extend(own);
        Ok(())
    }

    pub fn add_picture(
        &mut self,
        alert_id: usize,
        size: PictureSize,
        person: BBox,
        crop: &Crop,
    ) -> Result<()> {
        in_transaction(&mut self.mission.database, |database| {
            // A dismissal that was given while this picture was on its way rests on the older one.
            let sql = "SELECT count(*) FROM pictures JOIN sightings USING (alert_id)
                WHERE alert_id = ? AND pictures.pass < sightings.pass";
            if database.query_row(sql, [alert_id as i64], |row| row.get(0))? {
                reopen(database, alert_id)?;
            }
            let sql = "REPLACE INTO pictures (alert_id, size, pass)
                SELECT id, ?2, pass FROM sightings WHERE id = ?1";
            database.execute(sql, params![alert_id as i64, Json(size)])?;
            write_crop(database, alert_id as i64, person, crop)
        })?;
        self.stored.entry(alert_id).or_default().picture = Some(size);
        Ok(fs::write(crop_path(&self.mission.folder, alert_id), &crop.jpeg)?)
    }

    /// A preview never takes the place of a whole picture, even one from an earlier pass.
    pub fn add_preview(&mut self, alert_id: usize, person: BBox, crop: &Crop) -> Result<()> {
        in_transaction(&mut self.mission.database, |database| {
            let sql = "SELECT count(*) FROM pictures WHERE alert_id = ?";
            match database.query_row(sql, [alert_id as i64], |row| row.get(0))? {
                true => Ok(()),
                false => write_crop(database, alert_id as i64, person, crop),
            }
        })
    }

    /// Each footprint comes with its camera's place. One that made no sense is `None`, and still
    /// counts, since the aircraft numbers them.
    pub fn add_coverage(&mut self, footprints: &[Option<(LatLon, Footprint)>]) -> Result<()> {
        in_transaction(&mut self.mission.database, |database| {
            let mut insert = database.prepare_cached(
                "INSERT INTO coverage (camera_lat, camera_lon, footprint) VALUES (?, ?, ?)",
            )?;
            for (camera, footprint) in footprints.iter().map(|own| own.clone().unzip()) {
                let (lat, lon) = camera.map(|camera| (camera.lat, camera.lon)).unzip();
                insert.execute(params![lat, lon, footprint.map(Json)])?;
            }
            Ok(())
        })?;
        self.footprint_count += footprints.len() as u32;
        Ok(())
    }
}
