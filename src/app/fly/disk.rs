//! The disk, behind a thread that nobody waits on for long: a dying card can hang for minutes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use crossbeam_channel::{Sender, bounded};
use serde_json::Value;

use super::Destination;
use super::recorder::Recorder;
use crate::domain::{Timer, uptime_s};
use crate::imaging::{BBox, Crop};
use crate::link::{Delivery, Run};
use crate::mission::store::{
    FRAMES_FOLDER, FlightWriter, History, Kind, LocatedFrame, Mission, MissionSetup, Refusal,
};

/// A healthy card pauses for a second or two now and then.
const PATIENCE: Duration = Duration::from_secs(5);
/// Reading a long mission at the start may take longer.
const OPENING_PATIENCE: Duration = Duration::from_secs(30);
const REOPEN_PERIOD_S: f64 = 5.0;

/// What the mission says about itself.
pub struct FlightSetup {
    pub model: String,
    pub model_sha256: String,
    pub settings: Value,
    /// For recorded frames. With 0, none is.
    pub quota_bytes: u64,
}

pub struct FlightFolder {
    to: Destination,
    setup: FlightSetup,
    last_alert_id: usize,
    store: Option<FlightWriter>,
    reopen: Timer,
    recorder: Option<Recorder>,
    /// A write that was given up on may yet have gone through.
    stored_serial: u64,
}

type Job = Box<dyn FnOnce(&mut FlightFolder) + Send>;

pub struct Disk {
    jobs: Sender<Job>,
    is_busy: Arc<AtomicBool>,
    pub run: Run,
    pub first_frame_number: u32,
    pub is_recording: bool,
}

impl Disk {
    /// It fails only if the folder is someone else's. A dead disk is no reason not to search.
    pub fn open(to: Destination, mut setup: FlightSetup) -> Result<(Self, History)> {
        setup.settings["kind"] = serde_json::json!(Kind::Flight);
        let ((jobs, queue), run, is_recording) = (bounded::<Job>(1), to.run, setup.quota_bytes > 0);
        let mut folder = FlightFolder {
            to,
            setup,
            last_alert_id: 0,
            store: None,
            reopen: Timer::default(),
            recorder: None,
            stored_serial: 0,
        };
        thread::spawn(move || queue.iter().for_each(|job| job(&mut folder)));
        let mut disk =
            Disk { jobs, is_busy: Arc::default(), run, first_frame_number: 1, is_recording };
        let (history, last_number) =
            unless_refused(disk.run_within(OPENING_PATIENCE, FlightFolder::look_back))?;
        disk.first_frame_number += last_number;
        Ok((disk, history))
    }

    /// Makes the mission, or takes it over.
    pub fn claim(&self) -> Result<()> {
        unless_refused(self.run_within(OPENING_PATIENCE, |folder| folder.store().map(drop)))
    }

    pub(super) fn run<T: Send + 'static>(
        &self,
        job: impl FnOnce(&mut FlightFolder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        self.run_within(PATIENCE, job)
    }

    fn run_within<T: Send + 'static>(
        &self,
        patience: Duration,
        job: impl FnOnce(&mut FlightFolder) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        const HUNG: &str = "the disk does not answer";
        ensure!(!self.is_busy.swap(true, Ordering::AcqRel), HUNG);
        let ((done, outcome), is_busy) = (bounded(1), self.is_busy.clone());
        let job = move |folder: &mut FlightFolder| {
            let result = job(folder);
            is_busy.store(false, Ordering::Release);
            _ = done.send(result);
        };
        self.jobs.send(Box::new(job)).map_err(|_| anyhow!(HUNG))?;
        outcome.recv_timeout(patience).context(HUNG)?
    }
}

fn unless_refused<T: Default>(outcome: Result<T>) -> Result<T> {
    outcome.or_else(|error| {
        if error.is::<Refusal>() {
            return Err(error);
        }
        tracing::error!("{error:#}; alerts are still sent");
        Ok(T::default())
    })
}

impl FlightFolder {
    /// With the number of the last recorded frame.
    fn look_back(&mut self) -> Result<(History, u32)> {
        let folder = &self.to.folder;
        let history = History::read(folder)
            .with_context(|| format!("cannot fly into {}", folder.display()))?;
        self.last_alert_id = history.last_alert_id;
        Ok((history, self.recorder().last_number))
    }

    fn recorder(&mut self) -> &mut Recorder {
        self.recorder.get_or_insert_with(|| {
            Recorder::open(&self.to.folder.join(FRAMES_FOLDER), self.setup.quota_bytes)
        })
    }

    fn store(&mut self) -> Result<&mut FlightWriter> {
        if self.store.is_none() && self.reopen.is_due(uptime_s(), REOPEN_PERIOD_S) {
            let (FlightSetup { model, model_sha256, settings, .. }, frames) =
                (&self.setup, self.to.folder.join(FRAMES_FOLDER));
            let setup = MissionSetup {
                model,
                model_sha256,
                settings: settings.clone(),
                sources: vec![("camera", &frames)],
            };
            self.store =
                Some(FlightWriter::open(&self.to.folder, &setup, self.to.run, self.last_alert_id)?);
        }
        self.store.as_mut().context("the mission is not open")
    }

    /// `serial` rises from 1. `held` has a flag for each sighting.
    pub fn add(&mut self, serial: u64, entry: &LocatedFrame, held: &[bool]) -> Result<()> {
        if serial > self.stored_serial {
            self.store()?.commit(entry, held)?;
            self.stored_serial = serial;
            self.store()?.copy(entry)?;
        }
        Ok(())
    }

    pub fn record(&mut self, name: String, jpeg: &[u8]) -> Result<()> {
        self.store()?;
        self.recorder().keep(name, jpeg)
    }

    pub fn save(&mut self, alert_id: u32, delivery: Delivery) -> Result<()> {
        self.store()?.save(alert_id, delivery)
    }

    /// Of its best sighting, with the person's box.
    pub fn crop(&self, alert_id: u32) -> Result<Option<(BBox, Crop)>> {
        let mission = Mission::open(&self.to.folder)?;
        let Some(best) =
            mission.sightings_of(alert_id as usize)?.into_iter().find(|row| row.crop_box.is_some())
        else {
            return Ok(None);
        };
        Ok(best
            .crop_box
            .zip(mission.crop(best.id)?)
            .map(|(view, jpeg)| (best.sighting.bbox, Crop { view, jpeg })))
    }

    pub fn finish(&mut self) -> Result<()> {
        self.store.take().map_or(Ok(()), FlightWriter::finish)
    }
}
