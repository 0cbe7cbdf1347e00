//! A live flight's folder, which is opened again and again until the disk allows it.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use fs4::FileExt;

use super::recorder::{Recorder, move_later_frames};
use crate::domain::{
    Delivery, Run, Timer, clock_text, now_s, read_settings, uptime_s, write_whole,
};
use crate::geo::SearchArea;
use crate::imaging::{BBox, Crop};
use crate::mission::store::{
    FRAMES_FOLDER, FlightRecord, History, LiveWriter, Mission, Prepared, RunSetup, TerrainFiles,
    free_flight_folder, mission_folder_of, put_aside,
};
use crate::pipeline::LocatedFrame;

const REOPEN_PERIOD_S: f64 = 5.0;
/// This holds the alerts of a long flight, with their pictures.
const RESERVE_BYTES: u64 = 32 << 20;

/// A flight that cannot go on at the top of its mission gets a folder with this name and a number.
const LATE: &str = "late";
const COLOURS_FILE: &str = "colours.json";
const NOT_OPEN: &str = "the mission is not open";

/// This run numbers its alerts and frames on from these.
#[derive(Clone, Copy, Default)]
pub(super) struct Numbering {
    pub last_alert_id: usize,
    pub frames: u32,
    /// The mission that they came from has turned out to be another search's.
    pub is_new_search: bool,
}

/// What a live run keeps of how it was started.
#[derive(Default)]
pub struct LiveSetup {
    pub run: RunSetup,
    pub areas: Vec<SearchArea>,
    /// These are the files of its elevation models.
    pub terrain: Vec<PathBuf>,
}

pub struct FlightFolder {
    path: PathBuf,
    setup: LiveSetup,
    /// The mission had this before the run gave it its areas, which may be another search's.
    prepared_before: Option<Prepared>,
    pub run: Run,
    /// Recorded frames may take this much. With 0, none is recorded.
    pub quota_bytes: u64,
    pub(super) numbering: Numbering,
    writer: Option<LiveWriter>,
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
    /// Nothing touches the disk yet.
    pub fn new(path: PathBuf, setup: LiveSetup, quota_bytes: u64) -> Self {
        FlightFolder {
            path,
            setup,
            prepared_before: None,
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
    /// It then gets a flight of its own inside that folder, so that it overwrites nothing.
    fn step_aside_if_late(&mut self) -> Result<()> {
        let History { last_alert_id, frames, .. } = self.read_history()?;
        if last_alert_id > self.numbering.last_alert_id || frames > self.numbering.frames {
            (self.path, self.recorder) = (free_flight_folder(&self.path, LATE, 1), None);
            tracing::warn!(
                "the disk was late, so this flight is stored in {}",
                self.path.display()
            );
        }
        Ok(())
    }

    fn writer(&mut self) -> Result<&mut LiveWriter> {
        if self.writer.is_none() && self.reopen.is_due(uptime_s(), REOPEN_PERIOD_S) {
            self.step_aside_if_late()?;
            self.writer = Some(self.open()?);
        }
        if self.numbering.is_new_search && !self.has_left_earlier_search {
            self.leave_earlier_search()?;
        }
        self.writer.as_mut().context(NOT_OPEN)
    }

    fn open(&mut self) -> Result<LiveWriter> {
        let writer =
            LiveWriter::open(&self.path, &self.setup.run, self.run, self.numbering.last_alert_id)?;
        self.keep_what_was_given();
        Ok(writer)
    }

    fn keep_what_was_given(&mut self) {
        let LiveSetup { areas, terrain, .. } = &self.setup;
        let kept = Mission::open_to_add(&self.path).and_then(|mission| {
            self.prepared_before = Some(mission.prepared()?).filter(|_| !areas.is_empty());
            mission.keep(areas, &TerrainFiles::of(terrain, std::iter::empty())?)
        });
        if let Err(error) = kept {
            tracing::warn!(
                "the mission cannot keep its area and terrain, so give them to `sarspot prepare`: {error:#}"
            );
        }
    }

    /// Begins a new mission under the same name, with what this run has stored so far.
    fn leave_earlier_search(&mut self) -> Result<()> {
        let left = self.writer.take().context(NOT_OPEN)?.leave();
        let flown_s =
            FlightRecord::open(&self.path).and_then(|flight| flight.flown_s()).unwrap_or(now_s());
        let earlier = put_aside(&self.path, &clock_text(flown_s)[..10]).unwrap_or_else(|_| {
            // A disk's top folder cannot be renamed.
            let inside = free_flight_folder(&self.path, LATE, 1);
            std::mem::replace(&mut self.path, inside)
        });
        (self.has_left_earlier_search, self.recorder) = (true, None);
        tracing::warn!(
            "this is another search, so it is stored in a new mission, {}; the last one is kept in {}",
            self.path.display(),
            earlier.display()
        );
        self.writer =
            Some(LiveWriter::take_over(&self.path, (&earlier, left), &self.setup.run, self.run)?);
        self.prepared_before.take().map_or(Ok(()), |prepared| prepared.write(&earlier))?;
        self.keep_what_was_given();
        let [from, to] = [&earlier, &self.path].map(|flight| flight.join(FRAMES_FOLDER));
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

    pub(super) fn added_colours(&self) -> Result<Vec<String>> {
        Ok(serde_json::from_str(&read_settings(
            &mission_folder_of(&self.path).join(COLOURS_FILE),
        )?)?)
    }

    pub(super) fn keep_added_colours(&mut self, names: &[String]) -> Result<()> {
        self.writer()?;
        let path = mission_folder_of(&self.path).join(COLOURS_FILE);
        Ok(write_whole(&path, &serde_json::to_vec(names)?)?)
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
        self.writer.take().map_or(Ok(()), LiveWriter::finish)
    }
}

fn reserve_in(folder: &Path) -> Option<File> {
    let bytes = RESERVE_BYTES.min(fs4::available_space(folder).ok()? / 8);
    tempfile::tempfile_in(folder).ok().filter(|file| file.allocate(bytes).is_ok())
}
