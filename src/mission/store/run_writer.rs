//! The one run that may add to a flight: a scan, or a start of a live search.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use rusqlite::Transaction;

use super::copies::Copies;
use super::database::{Older, in_transaction};
use super::earlier_runs::EarlierRuns;
use super::folder::{crop_path, lock_flight};
use super::inserts::{
    FrameHome, absorb, insert_frame, insert_overview, insert_weak, sighting_in, write_alert,
    write_crop,
};
use super::reader::FlightRecord;
use super::verdicts::reopen;
use crate::mission::json_lines::line_of;
use crate::pipeline::{LocatedFrame, TrackedSighting};

/// A flight, with the lock that keeps other runs out of it.
pub struct LockedFlight {
    pub record: FlightRecord,
    _lock: File,
}

impl LockedFlight {
    pub fn open(folder: &Path) -> Result<Self> {
        // This comes first, so that a newer release's folder does not even gain a lock file.
        FlightRecord::open(folder)?;
        let lock = lock_flight(folder)?;
        Ok(LockedFlight {
            record: FlightRecord::open_with(folder, || Older::Migrate)?,
            _lock: lock,
        })
    }

    pub(super) fn write<T>(&mut self, write: impl FnOnce(&Transaction) -> Result<T>) -> Result<T> {
        in_transaction(&mut self.record.database, write)
    }
}

pub struct RunWriter {
    pub(super) flight: LockedFlight,
    pub(super) run_id: i64,
    pub(super) earlier: Arc<EarlierRuns>,
    copies: Copies,
}

impl RunWriter {
    pub(super) fn new(flight: LockedFlight, run_id: i64, earlier: EarlierRuns) -> Result<Self> {
        Ok(RunWriter {
            copies: Copies::of(&flight.record)?,
            flight,
            run_id,
            earlier: earlier.into(),
        })
    }

    pub fn folder(&self) -> &Path {
        &self.flight.record.folder
    }

    pub fn crop_path(&self, alert_id: usize) -> PathBuf {
        crop_path(self.folder(), alert_id)
    }

    /// The frame and its alerts are on disk, power cut or not, when this returns. What `more` writes
    /// joins the same transaction.
    pub(super) fn commit(
        &mut self,
        frame: &LocatedFrame,
        more: impl FnOnce(&Transaction) -> Result<()>,
    ) -> Result<()> {
        let home = FrameHome {
            run_id: self.run_id,
            source_id: self.earlier.source_id(&frame.facts),
            picture_id: self.earlier.picture_id(&frame.facts),
        };
        self.flight.write(|database| {
            let line = line_of(frame)?;
            let frame_id = insert_frame(database, home, &frame.facts, &frame.details, &line)?;
            if let Some(jpeg) = &frame.overview_jpeg {
                insert_overview(database, frame_id, jpeg)?;
            }
            for (index, detection) in frame.detections.iter().enumerate() {
                if frame.sighting_of(index).is_none() {
                    insert_weak(database, frame_id, detection)?;
                }
            }
            for tracked in &frame.sightings {
                let TrackedSighting { sighting, crop, alert, absorbed, .. } = tracked;
                let replaced = sighting_in(database, frame.details.replaces, alert.id)?;
                let sighting_id = write_alert(database, alert, sighting, frame_id, replaced)?;
                if let Some(crop) = crop {
                    write_crop(database, sighting_id, sighting.bbox, crop)?;
                }
                absorbed.map_or(Ok(()), |young| absorb(database, young, alert))?;
                if tracked.starts_encounter {
                    reopen(database, alert.id)?;
                }
            }
            more(database)
        })
    }

    /// Writes the frame into the plain files beside the database.
    pub(super) fn copy(&mut self, frame: &LocatedFrame) -> Result<()> {
        for tracked in &frame.sightings {
            if let Some(crop) = tracked.crop.as_ref().filter(|_| tracked.is_best()) {
                self.copies.set_crop(tracked.alert.id, &crop.jpeg)?;
            }
            tracked.absorbed.inspect(|&young| _ = fs::remove_file(self.crop_path(young)));
        }
        // A picture that has a line already gets its new one when the run ends.
        if self.earlier.picture_id(&frame.facts).is_none() {
            self.copies.add_line(&line_of(frame)?)?;
        }
        Ok(())
    }

    pub(super) fn copy_afresh(&mut self) -> Result<()> {
        Copies::of(&self.flight.record).map(|copies| self.copies = copies)
    }

    pub(super) fn finish(mut self) -> Result<()> {
        self.copies.sync()?;
        let sql = "UPDATE runs SET is_finished = 1 WHERE id = ?";
        self.flight.write(|database| Ok(database.execute(sql, [self.run_id]).map(drop)?))
    }
}
