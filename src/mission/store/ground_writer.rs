//! What the ground has heard of one flight, as a mission in a folder of its own.

use std::collections::HashMap;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{OpenFlags, TransactionBehavior, params, params_from_iter};
use serde_json::json;

use super::columns::{Json, count, json, position_values};
use super::copies::{CROPS_FOLDER, crop_path};
use super::writer::{GROUND_LOCK_FILE, create, lock};
use super::{DATABASE_FILE, Kind, Mission, MissionSetup, connect};
use crate::link::{AlertMessage, PictureSize, RadioPicture, Run, Stored, Swath};

/// Each change is on disk when its call returns.
pub struct GroundWriter {
    pub mission: Mission,
    held: HashMap<usize, Stored>,
    swaths: u32,
}

pub fn lock_ground_folder(folder: &Path) -> Result<File> {
    let locked = || {
        ensure!(
            !folder.join(DATABASE_FILE).exists(),
            "it already holds results of another kind; give another --out"
        );
        lock(folder, GROUND_LOCK_FILE, "`sarspot ground`")
    };
    locked().with_context(|| format!("cannot receive into {}", folder.display()))
}

/// By name. `None` unless it is the ground's folder.
pub(super) fn flights_in(folder: &Path) -> Option<Result<Vec<PathBuf>>> {
    let list = || {
        let mut flights =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        flights.retain(|flight| {
            flight.join(DATABASE_FILE).exists() && flight.extension().is_none_or(|own| own != "new")
        });
        flights.sort();
        Ok(flights)
    };
    folder.join(GROUND_LOCK_FILE).exists().then(list)
}

impl GroundWriter {
    /// It is made under another name first, so that a reader never finds half a mission.
    pub fn create(ground_folder: &Path, system: u8, run: Run) -> Result<Self> {
        let name = |number| ground_folder.join(format!("aircraft-{system}-flight-{number}"));
        let folder =
            (1..u32::MAX).map(name).find(|folder| !folder.exists()).context("no name is free")?;
        let unfinished = folder.with_extension("new");
        _ = fs::remove_dir_all(&unfinished);
        fs::create_dir_all(unfinished.join(CROPS_FOLDER))?;
        let settings = json!({ "kind": Kind::Received, "system": system, "run": run });
        let (mut database, _) = connect(&unfinished, OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = database.transaction()?;
        create(
            &transaction,
            &MissionSetup {
                model: "",
                model_sha256: "",
                settings,
                sources: vec![("radio", Path::new(""))],
            },
        )?;
        transaction.execute_batch(concat!(
            include_str!("received.sql"),
            "UPDATE mission SET is_finished = 1"
        ))?;
        transaction.commit()?;
        drop(database);
        fs::rename(unfinished, &folder)?;
        _ = File::open(ground_folder).and_then(|folder| folder.sync_all());
        Self::of(Mission::open(&folder)?)
    }

    pub fn of(mission: Mission) -> Result<Self> {
        let pictures = mission.pictures_received()?;
        let revisions: Vec<(usize, u32)> =
            mission.rows("SELECT id, sightings FROM alerts", [], |row| {
                Ok((count(row, "id")?, row.get("sightings")?))
            })?;
        let held = revisions
            .into_iter()
            .map(|(id, revision)| (id, Stored { revision, picture: pictures.get(&id).copied() }));
        let swaths = mission.database.query_row(
            "SELECT count(*) FROM frames WHERE name = ''",
            [],
            |row| row.get(0),
        )?;
        Ok(GroundWriter { held: held.collect(), mission, swaths })
    }

    pub fn stored(&self, alert_id: u32) -> Stored {
        self.held.get(&(alert_id as usize)).copied().unwrap_or_default()
    }

    pub fn swaths(&self) -> u32 {
        self.swaths
    }

    pub fn add_alert(&mut self, record: &AlertMessage) -> Result<()> {
        let (alert, id) = (record.alert(), record.key.id);
        let (best, camera, at) = (&alert.best, alert.best.camera, position_values(alert.position));
        let database =
            self.mission.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let frame_id = database
            .prepare_cached("INSERT INTO frames VALUES (NULL, 0, ?, NULL, NULL, ?, 'searched', ?, ?, 'absent', 0, NULL, '{}')")?
            .insert(params![format!("{:?<1}", best.frame), record.taken_s, camera.map(|own| own.lat), camera.map(|own| own.lon)])?;
        let values = params![id, record.revision];
        database.execute(
            "INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
             SET (sightings, lat, lon, radius_m, basis, height_source) = (?2, ?3, ?4, ?5, ?6, ?7)",
            params_from_iter(values.iter().copied().chain(at.iter().map(Box::as_ref))),
        )?;
        // Once there is a picture, the box stays the one that it shows.
        database.execute(
            "INSERT INTO sightings (id, alert_id, frame_id, label, box, peak, no_position) VALUES (?1, ?1, ?2, ?3, ?4, ?5, ?6)
             ON CONFLICT DO UPDATE SET (frame_id, box, peak, no_position) = (?2, iif(crop_box ISNULL, ?4, box), ?5, ?6)",
            params![id, frame_id, best.label, Json(best.bbox), best.peak, best.position.as_ref().err()],
        )?;
        database.commit()?;
        self.held.entry(alert.id).or_default().revision = record.revision;
        Ok(())
    }

    pub fn add_picture(
        &mut self,
        id: u32,
        size: PictureSize,
        picture: &RadioPicture,
    ) -> Result<()> {
        let [person, view] = picture.boxes().map(Json);
        let database =
            self.mission.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        database.execute(
            "UPDATE sightings SET (box, crop_box) = (?, ?) WHERE id = ?",
            params![person, view, id],
        )?;
        database.execute("REPLACE INTO crops VALUES (?, ?)", params![id, picture.jpeg])?;
        database.execute("REPLACE INTO pictures VALUES (?, ?)", params![id, Json(size)])?;
        database.commit()?;
        self.held.entry(id as usize).or_default().picture = Some(size);
        Ok(fs::write(crop_path(&self.mission.folder, id as usize), &picture.jpeg)?)
    }

    /// Each is a frame without a name.
    pub fn add_swaths(&mut self, swaths: &[Swath]) -> Result<()> {
        let database =
            self.mission.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        for swath in swaths {
            let (camera, footprint) = swath.footprint().unzip();
            database
                .prepare_cached("INSERT INTO frames VALUES (NULL, 0, '', NULL, NULL, NULL, 'searched', ?, ?, 'absent', 0, ?, '{}')")?
                .execute(params![camera.map(|own| own.lat), camera.map(|own| own.lon), footprint.map(Json)])?;
        }
        database.commit()?;
        self.swaths += swaths.len() as u32;
        Ok(())
    }
}

impl Mission {
    /// The aircraft's run, if the mission came over the radio.
    pub fn run_received(&self) -> Option<Run> {
        serde_json::from_value(self.settings["run"].clone())
            .ok()
            .filter(|_| self.kind == Kind::Received)
    }

    /// By alert.
    pub fn pictures_received(&self) -> Result<HashMap<usize, PictureSize>> {
        match self.kind {
            Kind::Received => self.rows("SELECT * FROM pictures", [], |row| {
                Ok((count(row, "alert_id")?, json(row, "size")?))
            }),
            _ => Ok(HashMap::new()),
        }
    }
}
