//! The flight's mission folder, which is opened again and again until the disk allows it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::recorder::Recorder;
use crate::domain::{Delivery, Run, Timer, uptime_s};
use crate::imaging::{BBox, Crop};
use crate::mission::store::{
    FRAMES_FOLDER, FlightWriter, History, Kind, Mission, MissionSetup, free_late_folder,
};
use crate::pipeline::LocatedFrame;

const REOPEN_PERIOD_S: f64 = 5.0;

/// This run numbers its alerts and frames on from these.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    pub last_alert_id: usize,
    pub frames: u32,
}

pub struct FlightFolder {
    path: PathBuf,
    setup: MissionSetup,
    pub run: Run,
    /// Recorded frames may take this much. With 0, none is recorded.
    pub quota_bytes: u64,
    pub(super) numbering: Numbering,
    writer: Option<FlightWriter>,
    reopen: Timer,
    recorder: Option<Recorder>,
    /// A write that was given up on may yet have gone through.
    stored_serial: u64,
}

impl FlightFolder {
    /// `setup` needs only its model and settings. Nothing touches the disk yet.
    pub fn new(path: PathBuf, setup: MissionSetup, quota_bytes: u64) -> Self {
        let sources = vec![("camera".to_owned(), path.join(FRAMES_FOLDER))];
        FlightFolder {
            path,
            setup: MissionSetup { kind: Kind::Flight, sources, ..setup },
            run: Run::random(),
            quota_bytes,
            numbering: Numbering::default(),
            writer: None,
            reopen: Timer::default(),
            recorder: None,
            stored_serial: 0,
        }
    }

    /// Its count of frames includes any that were recorded and never stored.
    pub(super) fn read_history(&mut self) -> Result<History> {
        let history = History::read(&self.path)
            .with_context(|| format!("cannot fly into {}", self.path.display()))?;
        // The disk may have come since the last look.
        self.recorder = None;
        Ok(History { frames: history.frames.max(self.recorder().last_number), ..history })
    }

    pub(super) fn claim(&mut self) -> Result<()> {
        self.writer().map(drop)
    }

    fn recorder(&mut self) -> &mut Recorder {
        self.recorder
            .get_or_insert_with(|| Recorder::open(&self.path.join(FRAMES_FOLDER), self.quota_bytes))
    }

    /// If the folder could not be read in time, this run has used numbers that are taken there.
    /// It then gets a mission of its own inside that folder, so that it overwrites nothing.
    fn step_aside_if_late(&mut self) -> Result<()> {
        let History { last_alert_id, frames, .. } = self.read_history()?;
        if last_alert_id > self.numbering.last_alert_id || frames > self.numbering.frames {
            (self.path, self.recorder) = (free_late_folder(&self.path), None);
            tracing::warn!(
                "the disk was late, so this flight is stored in {}",
                self.path.display()
            );
        }
        Ok(())
    }

    fn writer(&mut self) -> Result<&mut FlightWriter> {
        if self.writer.is_none() && self.reopen.is_due(uptime_s(), REOPEN_PERIOD_S) {
            self.step_aside_if_late()?;
            self.writer = Some(FlightWriter::open(
                &self.path,
                &self.setup,
                self.run,
                self.numbering.last_alert_id,
            )?);
        }
        self.writer.as_mut().context("the mission is not open")
    }

    /// `serial` rises from 1. `held` has a flag for each sighting.
    pub(super) fn add(&mut self, serial: u64, frame: &LocatedFrame, held: &[bool]) -> Result<()> {
        if serial > self.stored_serial {
            self.writer()?.commit(frame, held)?;
            self.stored_serial = serial;
            self.writer()?.copy(frame)?;
        }
        Ok(())
    }

    pub(super) fn record(&mut self, name: String, jpeg: &[u8]) -> Result<()> {
        self.claim()?;
        self.recorder().keep(name, jpeg)
    }

    pub(super) fn save(&mut self, alert_id: u32, delivery: Delivery) -> Result<()> {
        self.writer()?.save(alert_id, delivery)
    }

    pub(super) fn best_crop(&self, alert_id: u32) -> Result<Option<(BBox, Crop)>> {
        anyhow::ensure!(
            self.writer.is_some() || self.numbering.last_alert_id >= alert_id as usize,
            "it is not stored"
        );
        Mission::open(&self.path)?.best_crop(alert_id as usize)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), FlightWriter::finish)
    }
}
