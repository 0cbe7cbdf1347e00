//! The disk, behind a thread that nobody waits on for long: a dying card can hang for minutes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Sender, bounded};

use super::flight_folder::{FlightFolder, Numbering};
use crate::domain::Run;
use crate::mission::store::{History, Refusal};

/// A healthy card pauses for a second or two now and then.
const PATIENCE: Duration = Duration::from_secs(5);
/// Reading a long mission at the start may take longer.
const OPENING_PATIENCE: Duration = Duration::from_secs(30);

pub type DiskJob = Box<dyn FnOnce(&mut FlightFolder) + Send>;

/// Hands a job to the disk's thread, and waits at most this long for it to end.
pub type JobRunner = Box<dyn Fn(DiskJob, Duration) + Send>;

/// The disk's thread, with what it found in the mission folder.
pub struct Storage {
    pub disk: Disk,
    pub history: History,
    /// A ground added these before this start.
    pub(super) added_colours: Vec<String>,
    pub run: Run,
    pub(super) is_recording: bool,
}

impl Storage {
    /// The disk's thread starts first, since the other threads need to know what earlier runs left.
    pub fn start(mut folder: FlightFolder) -> Result<Self> {
        let (run, is_recording) = (folder.run, folder.quota_bytes > 0);
        // A job's sender is dropped when the job ends.
        let (jobs, queued_jobs) = bounded::<(DiskJob, Sender<()>)>(1);
        thread::spawn(move || queued_jobs.iter().for_each(|(job, _running)| job(&mut folder)));
        let runner = move |job, patience| {
            let (running, ended) = bounded(0);
            _ = jobs.send((job, running));
            _ = ended.recv_timeout(patience);
        };
        Storage::open(Disk::new(Box::new(runner)), run, is_recording)
    }

    pub fn open(mut disk: Disk, run: Run, is_recording: bool) -> Result<Self> {
        let history = disk.read_history()?;
        let added_colours = disk.run(|folder| folder.added_colours()).unwrap_or_default();
        Ok(Storage { history, added_colours, disk, run, is_recording })
    }
}

pub struct Disk {
    runner: JobRunner,
    is_busy: Arc<AtomicBool>,
    /// It goes with each job, since only this side knows whether the history came in time.
    numbering: Numbering,
}

impl Disk {
    pub fn new(runner: JobRunner) -> Self {
        Disk { runner, is_busy: Arc::default(), numbering: Numbering::default() }
    }

    /// It fails only if the folder is someone else's. A dead disk is no reason not to search.
    pub fn read_history(&mut self) -> Result<History> {
        let history =
            unless_refused(self.run_within(OPENING_PATIENCE, FlightFolder::read_history))?;
        self.numbering = Numbering {
            last_alert_id: history.last_alert_id,
            frames: history.frames,
            is_new_search: false,
        };
        Ok(history)
    }

    /// Makes the mission, or takes it over. It too fails only if the folder is someone else's.
    pub fn claim(&self) -> Result<()> {
        unless_refused(self.run_within(OPENING_PATIENCE, FlightFolder::claim))
    }

    /// The next job that needs the mission puts the last search's aside first.
    pub(super) fn begin_new_mission(&mut self) {
        self.numbering.is_new_search = true;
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
        let numbering = self.numbering;
        let job = move |folder: &mut FlightFolder| {
            folder.numbering = numbering;
            let result = job(folder);
            is_busy.store(false, Ordering::Release);
            _ = done.send(result);
        };
        (self.runner)(Box::new(job), patience);
        outcome.try_recv().context(HUNG)?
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
