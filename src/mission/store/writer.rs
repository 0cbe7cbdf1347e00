//! The one scan or flight that may add to a mission.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use rusqlite::{Connection, OpenFlags, Transaction, TransactionBehavior, params, params_from_iter};

use super::columns::{Json, position_values};
use super::copies::{CROPS_FOLDER, Copies, DETECTIONS_FILE, crop_path};
use super::{
    ANNOTATED_FOLDER, APPLICATION_ID, DATABASE_FILE, LocatedFrame, Mission, SCHEMA_VERSION,
    TrackedSighting, connect,
};
use crate::domain::now_s;

const LOCK_FILE: &str = "scan.lock";
pub(super) const GROUND_LOCK_FILE: &str = "ground.lock";
const LEFT_ALONE: &str = "which are left as they are; give another --out, or move them away";

/// What a scan sets out to do. It can be resumed only with the same setup.
pub struct MissionSetup<'a> {
    pub model: &'a str,
    pub model_sha256: &'a str,
    pub settings: serde_json::Value,
    /// Each one's name and path.
    pub sources: Vec<(&'a str, &'a Path)>,
}

/// The folder is someone else's, and trying again will not help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub struct MissionWriter {
    folder: PathBuf,
    pub(super) database: Connection,
    copies: Copies,
    _lock: File,
}

/// Refuses results that belong to no database, and so could not be made again.
pub(super) fn refuse_other_results(folder: &Path) -> Result<()> {
    let exists = |name: &&str| folder.join(name).symlink_metadata().is_ok();
    let has_others =
        [DETECTIONS_FILE, CROPS_FOLDER, ANNOTATED_FOLDER, GROUND_LOCK_FILE].iter().any(exists);
    let has_database = folder.join(DATABASE_FILE).metadata().is_ok_and(|file| file.len() > 0);
    ensure!(
        has_database || !has_others,
        Refusal(format!("{} already holds results, {LEFT_ALONE}", folder.display()))
    );
    Ok(())
}

/// The system lets go of it when the process ends, however it ends.
pub(super) fn lock(folder: &Path, file: &str, holder: &str) -> Result<File> {
    let lock = fs::create_dir_all(folder)
        .and_then(|()| File::create(folder.join(file)))
        .context("give another --out")?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!(Refusal(format!(
                "another {holder} is writing there; wait for it, or give another --out"
            )))
        }
        outcome => Ok(outcome.map(|()| lock)?),
    }
}

impl MissionWriter {
    /// Starts a mission, or takes up the same one where it was interrupted.
    pub fn open(folder: &Path, setup: &MissionSetup) -> Result<Self> {
        refuse_other_results(folder)?;
        Self::lock_and_open(folder, setup, |database| check_setup(database, setup))
            .with_context(|| format!("cannot scan into {}", folder.display()))
    }

    /// `admit` decides whether a mission that is already there may be added to.
    pub(super) fn lock_and_open(
        folder: &Path,
        setup: &MissionSetup,
        admit: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<Self> {
        let lock = lock(folder, LOCK_FILE, "scan or flight")?;
        let (mut database, exists) = connect(folder, OpenFlags::SQLITE_OPEN_CREATE)?;
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if exists { admit(&transaction) } else { create(&transaction, setup) }?;
        // The card may be mounted somewhere else by now.
        for (id, (_, path)) in (0..).zip(&setup.sources) {
            transaction
                .prepare_cached("UPDATE sources SET path = ? WHERE id = ?")?
                .execute(params![std::path::absolute(path)?.to_string_lossy(), id])?;
        }
        transaction.commit()?;
        let mut writer = MissionWriter {
            folder: folder.to_owned(),
            database,
            copies: Copies::create(folder)?,
            _lock: lock,
        };
        writer.copy_out()?;
        Ok(writer)
    }

    fn copy_out(&mut self) -> Result<()> {
        for line in self
            .database
            .prepare("SELECT record FROM frames ORDER BY id")?
            .query_map([], |row| row.get::<_, String>(0))?
        {
            self.copies.add_line(&line?)?;
        }
        let mission = self.mission()?;
        for row in mission.alerts()? {
            mission
                .crop(row.best.id)?
                .map(|jpeg| self.copies.set_crop(row.alert.id, &jpeg))
                .transpose()?;
        }
        Ok(())
    }

    /// What is stored so far.
    pub fn mission(&self) -> Result<Mission> {
        Mission::open(&self.folder)
    }

    pub fn crop_path(&self, alert_id: usize) -> PathBuf {
        crop_path(&self.folder, alert_id)
    }

    /// The frame and its alerts are on disk, power cut or not, when this returns.
    pub fn add(&mut self, entry: &LocatedFrame) -> Result<()> {
        let added = self.commit(entry, |_| Ok(())).and_then(|()| self.copy(entry));
        added.with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// `more` joins the same transaction.
    pub(super) fn commit(
        &mut self,
        entry: &LocatedFrame,
        more: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<()> {
        let transaction =
            self.database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let frame_id = insert_frame(&transaction, entry, &serde_json::to_string(&entry.record)?)?;
        entry.seen.iter().try_for_each(|seen| insert_sighting(&transaction, frame_id, seen))?;
        more(&transaction)?;
        Ok(transaction.commit()?)
    }

    pub(super) fn copy(&mut self, entry: &LocatedFrame) -> Result<()> {
        for TrackedSighting { crop, alert, .. } in entry.seen.iter().filter(|seen| seen.is_best()) {
            crop.as_ref().map(|crop| self.copies.set_crop(alert.id, &crop.jpeg)).transpose()?;
        }
        self.copies.add_line(&serde_json::to_string(&entry.record)?)
    }

    /// From here on, another scan into the folder is refused.
    pub fn finish(self) -> Result<()> {
        self.copies.sync()?;
        self.database.execute("UPDATE mission SET is_finished = 1", [])?;
        Ok(())
    }
}

fn bytes_of(path: &Path) -> i64 {
    path.metadata().map_or(0, |file| file.len() as i64)
}

pub(super) fn create(database: &Transaction, setup: &MissionSetup) -> Result<()> {
    database.execute_batch(include_str!("migrations/1.sql"))?;
    database.pragma_update(None, "application_id", APPLICATION_ID)?;
    database.pragma_update(None, "user_version", SCHEMA_VERSION)?;
    database.execute(
        "INSERT INTO mission VALUES (lower(hex(randomblob(8))), ?, ?, ?, ?, ?, 0)",
        params![
            env!("CARGO_PKG_VERSION"),
            now_s(),
            setup.model,
            setup.model_sha256,
            setup.settings.to_string()
        ],
    )?;
    for (id, (name, path)) in (0..).zip(&setup.sources) {
        database.prepare_cached("INSERT INTO sources VALUES (?, ?, '', ?)")?.execute(params![
            id,
            name,
            bytes_of(path)
        ])?;
    }
    Ok(())
}

fn check_setup(database: &Transaction, setup: &MissionSetup) -> Result<()> {
    let (is_finished, sha256, Json(settings)): (bool, String, Json<serde_json::Value>) = database
        .query_row(
        "SELECT is_finished, model_sha256, settings FROM mission",
        [],
        |row| row.try_into(),
    )?;
    ensure!(!is_finished, "it already holds results, {LEFT_ALONE}");
    let mut query = database.prepare("SELECT name, bytes FROM sources ORDER BY id")?;
    let stored: Vec<(String, i64)> =
        query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    let has_same_files = stored
        .into_iter()
        .eq(setup.sources.iter().map(|(name, path)| (name.to_string(), bytes_of(path))));
    let others = [
        (has_same_files, "other files".to_owned()),
        (sha256 == setup.model_sha256, "another model".to_owned()),
        (settings == setup.settings, format!("the settings {settings}")),
    ];
    if let Some((_, other)) = others.into_iter().find(|(is_same, _)| !is_same) {
        bail!(
            "it holds an unfinished scan with {other}; resume that with the same command, or give another --out"
        );
    }
    Ok(())
}

fn insert_frame(
    database: &Transaction,
    LocatedFrame { frame, overview_jpeg, .. }: &LocatedFrame,
    line: &str,
) -> Result<i64> {
    let frame_id = database
        .prepare_cached("INSERT INTO frames VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
        .insert(params![
            frame.source as i64,
            frame.name,
            frame.moment.map(|moment| moment.index as i64),
            frame.moment.map(|moment| moment.time_s),
            frame.taken_s,
            Json(frame.outcome),
            frame.camera.map(|camera| camera.lat),
            frame.camera.map(|camera| camera.lon),
            Json(frame.heading),
            frame.is_coarse,
            frame.footprint.as_ref().map(Json),
            line,
        ])?;
    if let Some(jpeg) = overview_jpeg {
        database
            .prepare_cached("INSERT INTO overviews VALUES (?, ?)")?
            .execute(params![frame_id, jpeg])?;
    }
    Ok(frame_id)
}

fn insert_sighting(
    database: &Transaction,
    frame_id: i64,
    TrackedSighting { sighting, crop, alert }: &TrackedSighting,
) -> Result<()> {
    let [alert_at, seen_at] = [alert.position, sighting.position.clone().ok()].map(position_values);
    let values = params![alert.id as i64, alert.sightings as i64];
    let mut revise = database.prepare_cached(
        "INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT DO UPDATE
         SET (sightings, lat, lon, radius_m, basis, height_source) = (?2, ?3, ?4, ?5, ?6, ?7)",
    )?;
    revise.execute(params_from_iter(
        values.iter().copied().chain(alert_at.iter().map(Box::as_ref)),
    ))?;

    let crop_box = crop.as_ref().map(|crop| Json(crop.view));
    let values = params![
        alert.id as i64,
        frame_id,
        sighting.label,
        Json(sighting.bbox),
        sighting.peak,
        crop_box,
        sighting.position.as_ref().err()
    ];
    let mut add = database.prepare_cached(
        "INSERT INTO sightings VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
    )?;
    let sighting_id = add
        .insert(params_from_iter(values.iter().copied().chain(seen_at.iter().map(Box::as_ref))))?;
    if let Some(crop) = crop {
        database
            .prepare_cached("INSERT INTO crops VALUES (?, ?)")?
            .execute(params![sighting_id, crop.jpeg])?;
    }
    Ok(())
}
