//! The flight's mission folder, which is opened again and again until the disk allows it.

use std::path::PathBuf;

use anyhow::{Context, Result};

use super::recorder::Recorder;
use crate::domain::{Delivery, Run, Timer, uptime_s};
use crate::imaging::{BBox, Crop};
use crate::mission::store::{FRAMES_FOLDER, FlightWriter, History, Kind, Mission, MissionSetup};
use crate::pipeline::LocatedFrame;

const REOPEN_PERIOD_S: f64 = 5.0;

pub struct FlightFolder {
    path: PathBuf,
    setup: MissionSetup,
    pub run: Run,
    /// Recorded frames may take this much. With 0, none is recorded.
    pub quota_bytes: u64,
    last_alert_id: usize,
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
            last_alert_id: 0,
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
        self.last_alert_id = history.last_alert_id;
        Ok(History { frames: history.frames.max(self.recorder().last_number), ..history })
    }

    pub(super) fn claim(&mut self) -> Result<()> {
        self.writer().map(drop)
    }

    fn recorder(&mut self) -> &mut Recorder {
        self.recorder
            .get_or_insert_with(|| Recorder::open(&self.path.join(FRAMES_FOLDER), self.quota_bytes))
    }

    fn writer(&mut self) -> Result<&mut FlightWriter> {
        if self.writer.is_none() && self.reopen.is_due(uptime_s(), REOPEN_PERIOD_S) {
            self.writer =
                Some(FlightWriter::open(&self.path, &self.setup, self.run, self.last_alert_id)?);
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
        Mission::open(&self.path)?.best_crop(alert_id as usize)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.writer.take().map_or(Ok(()), FlightWriter::finish)
    }
}
