//! Stores a live search's frames in order, and keeps those with alerts for as long as the disk refuses.

use anyhow::Result;

use super::disk::Disk;
use super::flight_folder::FlightFolder;
use super::health::Health;
use super::unstored::Unstored;
use crate::domain::{Progress, Timer, uptime_s};
use crate::imaging::{BBox, Crop};
use crate::pipeline::LocatedFrame;

const DISK_DOUBTED_S: f64 = 10.0;
const ROOM_PERIOD_S: f64 = 2.0;

pub struct FrameStore {
    /// This advances with each job, so a slow disk is not taken for a hang.
    pub progress: Progress,
    disk: Disk,
    unstored: Unstored,
    failed: Timer,
    retried: Timer,
    room_checked: Timer,
    room_bytes: Option<u64>,
}

impl FrameStore {
    pub fn new(disk: Disk) -> Self {
        let (progress, unstored, failed, retried, room_checked, room_bytes) = Default::default();
        FrameStore { progress, disk, unstored, failed, retried, room_checked, room_bytes }
    }

    pub fn add(&mut self, frame: LocatedFrame) {
        self.unstored.push(frame);
        self.store_waiting();
    }

    /// While the disk refuses, frames with sightings wait for it and the rest are dropped.
    pub fn store_waiting(&mut self) {
        while let Some((serial, frame)) = self.unstored.first()
            && self.write(move |folder| folder.add(serial, &frame))
        {
            self.unstored.note_first_stored();
        }
        self.unstored.trim();
    }

    /// Call it often. Now and then it tries the disk again, and measures the room on it.
    pub fn tend(&mut self) {
        if self.retried.is_due(uptime_s(), DISK_DOUBTED_S / 2.0) {
            self.store_waiting();
        }
        if self.room_checked.is_due(uptime_s(), ROOM_PERIOD_S) {
            self.room_bytes = self.disk.run(FlightFolder::room_bytes).ok().flatten();
        }
    }

    /// Gives false if the job failed.
    pub fn write(
        &mut self,
        job: impl FnOnce(&mut FlightFolder) -> Result<()> + Send + 'static,
    ) -> bool {
        let outcome = self.disk.run(job);
        self.progress.advance();
        if let Err(error) = &outcome {
            if !self.failed.is_within(uptime_s(), 6.0 * DISK_DOUBTED_S) {
                tracing::error!("{error:#}; the search goes on, and alerts are still sent");
            }
            self.failed.start(uptime_s());
        }
        outcome.is_ok()
    }

    pub fn has_stored(&self, alert_id: usize) -> bool {
        !self.unstored.has(alert_id)
    }

    /// Puts the last search's mission aside.
    pub fn begin_new_mission(&mut self) {
        self.disk.begin_new_mission();
        self.write(FlightFolder::claim);
    }

    pub fn best_crop(&self, alert_id: u32) -> Result<Option<(BBox, Crop)>> {
        match self.unstored.best_crop(alert_id as usize) {
            Some(in_memory) => Ok(in_memory),
            None => self.disk.run(move |folder| folder.best_crop(alert_id)),
        }
    }

    /// As a last resort, stores elsewhere the alerts that the mission's disk has not taken.
    pub fn rescue_unstored(&mut self) {
        if self.unstored.alert_count() > 0
            && self.disk.run(FlightFolder::move_to_refuge).is_ok_and(|has_moved| has_moved)
        {
            self.store_waiting();
            self.write(FlightFolder::finish);
        }
    }

    pub fn report(&self, health: &mut Health) {
        health.has_disk_failed = self.failed.is_within(uptime_s(), DISK_DOUBTED_S);
        health.alerts_unstored = self.unstored.alert_count();
        health.room_bytes = self.room_bytes;
    }
}
