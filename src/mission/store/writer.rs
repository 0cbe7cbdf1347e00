//! The one scan or flight that may add to a mission.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rusqlite::{Connection, Transaction};

use super::columns::Json;
use super::copies::Copies;
use super::database::{check_version, in_transaction, open_to_write};
use super::folder::{crop_path, has_database, lock_mission_folder, refuse_other_results};
use super::inserts::{insert_frame, insert_overview, supersede, write_alert, write_crop};
use super::kept_ground::keep_terrain;
use super::reader::FlightRecord;
use super::setup::MissionSetup;
use super::verdicts::reopen;
use crate::mission::json_lines::line_of;
use crate::pipeline::{LocatedFrame, TrackedSighting};

pub struct MissionWriter {
    folder: PathBuf,
    pub(super) database: Connection,
    copies: Copies,
    _lock: File,
}

impl MissionWriter {
    /// Starts a scan's mission, or takes up the same one where it was interrupted.
    pub fn open(folder: &Path, setup: &MissionSetup) -> Result<Self> {
        refuse_other_results(folder)?;
        Self::lock_and_open(folder, setup, |database| setup.check_resumable(database))
            .with_context(|| format!("cannot scan into {}", folder.display()))
    }

    /// `admit` decides whether a mission that is already there may be added to.
    pub(super) fn lock_and_open(
        folder: &Path,
        setup: &MissionSetup,
        admit: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<Self> {
        // This comes first, so that a newer release's folder does not even gain a lock file.
        if has_database(folder) {
            check_version(folder)?;
        }
        let lock = lock_mission_folder(folder)?;
        let database = open_to_write(folder, |database, exists| {
            if exists { admit(database) } else { setup.insert(database) }?;
            setup.update_areas(database)?;
            setup.update_footage(database)
        })?;
        if let Err(error) = keep_terrain(folder, &setup.terrain) {
            tracing::warn!(
                "the mission cannot keep its elevation model, so `sarspot plan` will ask for it: {error:#}"
            );
        }
        let copies = Copies::create(folder)?;
        let mut writer = MissionWriter { folder: folder.to_owned(), database, copies, _lock: lock };
        writer.copy_out()?;
        Ok(writer)
    }

    fn copy_out(&mut self) -> Result<()> {
        let mut lines = self
            .database
            .prepare("SELECT record FROM frames WHERE NOT is_superseded ORDER BY source_id, id")?;
        for line in lines.query_map([], |row| row.get::<_, String>(0))? {
            self.copies.add_line(&line?)?;
        }
        let mission = self.mission()?;
        for row in mission.alerts()? {
            if let Some(jpeg) = mission.crop(row.best.id)? {
                self.copies.set_crop(row.alert.id, &jpeg)?;
            }
        }
        Ok(())
    }

    /// Opens what is stored so far, for reading.
    pub fn mission(&self) -> Result<FlightRecord> {
        FlightRecord::open(&self.folder)
    }

    pub fn crop_path(&self, alert_id: usize) -> PathBuf {
        crop_path(&self.folder, alert_id)
    }

    /// The frame and its alerts are on disk, power cut or not, when this returns.
    pub fn add(&mut self, frame: &LocatedFrame) -> Result<()> {
        let note = |database: &Transaction| {
            database
                .prepare_cached("UPDATE mission SET resume_state = ?")?
                .execute([Json(&frame.resume_state)])?;
            frame.details.replaces.map_or(Ok(()), |id| supersede(database, id))
        };
        let added = self.commit(frame, note).and_then(|()| self.copy(frame));
        added.with_context(|| format!("cannot write to {}", self.folder.display()))
    }

    /// What `more` writes joins the same transaction.
    pub(super) fn commit(
        &mut self,
        frame: &LocatedFrame,
        more: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<()> {
        in_transaction(&mut self.database, |database| {
            let frame_id = insert_frame(database, &frame.facts, &frame.details, &line_of(frame)?)?;
            if let Some(jpeg) = &frame.overview_jpeg {
                insert_overview(database, frame_id, jpeg)?;
            }
            for TrackedSighting { sighting, crop, alert, starts_encounter, .. } in &frame.sightings
            {
                let sighting_id = write_alert(database, alert, sighting, frame_id, None)?;
                if let Some(crop) = crop {
                    write_crop(database, sighting_id, sighting.bbox, crop)?;
                }
                if *starts_encounter {
                    reopen(database, alert.id)?;
                }
            }
            more(database)
        })
    }

    /// Writes the frame into the plain files beside the database.
    pub(super) fn copy(&mut self, frame: &LocatedFrame) -> Result<()> {
        for tracked in frame.sightings.iter().filter(|tracked| tracked.is_best()) {
            if let Some(crop) = &tracked.crop {
                self.copies.set_crop(tracked.alert.id, &crop.jpeg)?;
            }
        }
        self.copies.add_line(&line_of(frame)?)
    }

    /// These frames said that their files could not be read, and that is no longer so.
    pub fn supersede(&mut self, frame_ids: &[usize]) -> Result<()> {
        in_transaction(&mut self.database, |database| {
            frame_ids.iter().try_for_each(|&id| supersede(database, id))
        })?;
        self.copy_afresh()
    }

    pub(super) fn copy_afresh(&mut self) -> Result<()> {
        self.copies = Copies::create(&self.folder)?;
        self.copy_out()
    }

    /// From here on, another scan into the folder is refused, unless some files could not be read.
    pub fn finish(mut self) -> Result<()> {
        self.copies.sync()?;
        in_transaction(&mut self.database, |database| {
            Ok(database.execute_batch("UPDATE mission SET is_finished = 1")?)
        })
    }
}
