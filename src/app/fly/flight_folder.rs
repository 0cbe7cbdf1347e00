//! The flight's mission folder, which is opened again and again until the disk allows it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs4::FileExt;

use super::recorder::{Recorder, move_later_frames};
use crate::domain::{Delivery, Run, Timer, clock_text, now_s, uptime_s};
use crate::imaging::{BBox, Crop};
use crate::mission::store::{
    FRAMES_FOLDER, FlightRecord, FlightWriter, History, Kind, MissionSetup, free_late_folder,
    put_aside,
};
use crate::pipeline::LocatedFrame;

const REOPEN_PERIOD_S: f64 = 5.0;
/// This holds the alerts of a long flight, with their pictures.
const RESERVE_BYTES: u64 = 32 << 20;

const NOT_OPEN: &str = "the mission is not open";

/// This run numbers its alerts and frames on from these.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    pub last_alert_id: usize,
    pub frames: u32,
    /// The mission that they came from has turned out to be another search's.
    pub is_new_search: bool,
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
    has_left_earlier_search: bool,
    /// No radio carries the alerts, so this folder is their only record.
    is_only_record: bool,
    /// This file has no name, and only keeps room for alerts on a disk that something else fills.
    reserve: Option<File>,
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
            has_left_earlier_search: false,
            is_only_record: false,
            reserve: None,
        }
    }

    /// It then keeps room for alerts, and as a last resort stores them elsewhere.
    pub fn into_only_record(self) -> Self {
        FlightFolder { is_only_record: true, ..self }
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
        self.writer()?;
        self.reserve = self.is_only_record.then(|| reserve_in(&self.path)).flatten();
        Ok(())
    }

    /// Gives `None` if nothing is to be recorded.
    pub(super) fn room_bytes(&mut self) -> Result<Option<u64>> {
        (self.quota_bytes > 0).then(|| self.recorder().room_bytes()).transpose()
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
            self.writer = Some(self.open()?);
        }
        if self.numbering.is_new_search && !self.has_left_earlier_search {
            self.leave_earlier_search()?;
        }
        self.writer.as_mut().context(NOT_OPEN)
    }

    fn open(&self) -> Result<FlightWriter> {
        FlightWriter::open(&self.path, &self.setup, self.run, self.numbering.last_alert_id)
    }

    /// Begins a new mission under the same name, with what this run has stored so far.
    fn leave_earlier_search(&mut self) -> Result<()> {
        let start = self.writer.take().context(NOT_OPEN)?.leave();
        let flown_s =
            FlightRecord::open(&self.path).and_then(|own| own.flown_s()).unwrap_or(now_s());
        let earlier = put_aside(&self.path, &clock_text(flown_s)[..10]).unwrap_or_else(|_| {
            // A disk's top folder cannot be renamed.
            let inside = free_late_folder(&self.path);
            std::mem::replace(&mut self.path, inside)
        });
        (self.has_left_earlier_search, self.recorder) = (true, None);
        tracing::warn!(
            "this is another search, so it is stored in a new mission, {}; the last one is kept in {}",
            self.path.display(),
            earlier.display()
        );
        let [from, to] = [&earlier, &self.path].map(|own| own.join(FRAMES_FOLDER));
        let writer = self.open()?;
        self.writer.insert(writer).take_over(&earlier, &start)?;
        Ok(move_later_frames(&from, self.numbering.frames, &to)?)
    }

    /// `serial` rises from 1.
    pub(super) fn add(&mut self, serial: u64, frame: &LocatedFrame) -> Result<()> {
        if serial > self.stored_serial {
            let committed = self.writer()?.commit(frame);
            let has_alert = !frame.sightings.is_empty();
            if committed.is_err() && has_alert && self.reserve.take().is_some() {
                self.writer()?.commit(frame)?;
            } else {
                committed?;
            }
            self.stored_serial = serial;
            self.writer()?.copy(frame)?;
        }
        Ok(())
    }

    /// Goes on in a new folder among the system's temporary files. It gives false if a radio makes that needless.
    pub(super) fn move_to_refuge(&mut self) -> Result<bool> {
        if self.is_only_record {
            self.path = tempfile::Builder::new().prefix("sarspot-alerts-").tempdir()?.keep();
            self.writer = Some(self.open()?);
            tracing::error!(
                "the alerts that could not be stored go to {}; copy that folder now",
                self.path.display()
            );
        }
        Ok(self.is_only_record)
    }

    pub(super) fn record(&mut self, name: &str, jpeg: &[u8]) -> Result<()> {
        self.writer()?;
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
        FlightRecord::open(&self.path)?.best_crop(alert_id as usize)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        self.reserve = None;
        self.writer.take().map_or(Ok(()), FlightWriter::finish)
    }
}

fn reserve_in(folder: &Path) -> Option<File> {
    let bytes = RESERVE_BYTES.min(fs4::available_space(folder).ok()? / 8);
    tempfile::tempfile_in(folder).ok().filter(|file| file.allocate(bytes).is_ok())
}
