//! Runs sarspot's own commands for the page, each as a process that can be stopped and cannot take the page down.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::live::Live;
use super::live_picture::LivePicture;
use super::news::{News, ScanSummary};
use crate::domain::{SOME_UNREADABLE, uptime_s};

const KEPT_LINES: usize = 20;
/// A stream gets this long to close its recording.
const ENDING_S: f64 = 8.0;

/// One job of each kind runs at a time, and the page shows the latest of each.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum JobKind {
    Scan,
    Log,
    Stream,
    Radio,
    Terrain,
    Basemap,
    /// This places the flights again.
    Placing,
}

/// A job that is yet to start.
pub struct Task {
    pub kind: JobKind,
    pub arguments: Vec<OsString>,
    /// These flights were asked for, but not all of their footage is on this computer.
    pub flights_away: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
enum JobState {
    Running,
    Stopped,
    Done,
    Incomplete,
    Failed,
}

/// What a job has said so far.
#[derive(Clone, Default, Serialize)]
struct Told {
    share: Option<f64>,
    doing: String,
    summary: Option<ScanSummary>,
    outcomes: Vec<String>,
    failure: Option<String>,
    warnings: Vec<String>,
    #[serde(skip)]
    live: Option<Arc<Live>>,
}

#[derive(Serialize)]
pub struct JobView {
    kind: JobKind,
    state: JobState,
    flights_away: Vec<String>,
    #[serde(flatten)]
    told: Told,
}

struct Job {
    kind: JobKind,
    flights_away: Vec<String>,
    process: Child,
    /// The job ends when this is closed, as it also is if this process is killed.
    input: Arc<Mutex<Option<ChildStdin>>>,
    told: Arc<Mutex<Told>>,
    readers: Vec<JoinHandle<()>>,
    was_stopped: bool,
}

#[derive(Default)]
pub struct Jobs(Mutex<Vec<Job>>);

fn push_line(lines: &mut Vec<String>, line: String) {
    lines.drain(..lines.len().saturating_sub(KEPT_LINES - 1));
    lines.push(line);
}

impl Told {
    fn add(&mut self, news: News) {
        match news {
            News::Progress { share, words } => (self.share, self.doing) = (Some(share), words),
            News::Summary(summary) => self.summary = Some(summary),
            News::Outcome(words) => push_line(&mut self.outcomes, words),
            News::Failure(words) => self.failure = Some(words),
            News::Live(view) => self.live.get_or_insert_default().show(view),
            News::Picture { boxes, jpeg_base64 } => {
                if let Some((live, jpeg)) =
                    self.live.as_ref().zip(BASE64_STANDARD.decode(jpeg_base64).ok())
                {
                    live.show_picture(LivePicture::of_jpeg(jpeg, boxes));
                }
            }
        }
    }
}

fn read_lines(
    pipe: impl Read + Send + 'static,
    take: impl FnMut(String) + Send + 'static,
) -> JoinHandle<()> {
    thread::spawn(move || BufReader::new(pipe).lines().map_while(Result::ok).for_each(take))
}

impl Job {
    fn start(Task { kind, arguments, flights_away }: Task) -> Result<Self> {
        let mut command = Command::new(std::env::current_exe()?);
        command.arg("--for-page").args(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut process = command.spawn().context("cannot start another sarspot")?;
        let (input, told) =
            (Arc::new(Mutex::new(process.stdin.take())), Arc::<Mutex<Told>>::default());
        let (of_news, of_log, to_job) = (told.clone(), told.clone(), input.clone());
        let take_news = move |line: String| {
            let Ok(news) = serde_json::from_str(&line) else { return };
            of_news.lock().add(news);
            let live = of_news.lock().live.clone();
            for request in live.map(|live| live.take_requests()).unwrap_or_default() {
                _ = to_job
                    .lock()
                    .as_mut()
                    .map(|input| writeln!(input, "{}", serde_json::json!(request)));
            }
        };
        let take_warning =
            move |line: String| push_line(&mut of_log.lock().warnings, line.trim().to_owned());
        let readers = [
            process.stdout.take().map(|news| read_lines(news, take_news)),
            process.stderr.take().map(|log| read_lines(log, take_warning)),
        ];
        Ok(Job {
            kind,
            flights_away,
            process,
            input,
            told,
            readers: readers.into_iter().flatten().collect(),
            was_stopped: false,
        })
    }

    fn is_running(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Each frame is stored whole or not at all, so even killing it loses nothing.
    fn stop(&mut self) {
        self.was_stopped |= self.is_running();
        self.input.lock().take();
        let give_up_s = uptime_s() + ENDING_S;
        while self.is_running() && uptime_s() < give_up_s {
            thread::sleep(Duration::from_millis(20));
        }
        _ = self.process.kill();
        _ = self.process.wait();
    }

    fn view(&mut self) -> JobView {
        let is_all_read = self.readers.first().is_none_or(JoinHandle::is_finished);
        let ended = self.process.try_wait().ok().flatten();
        let state = match ended.map(|status| u8::try_from(status.code()?).ok()) {
            Some(_) if !is_all_read => JobState::Running,
            Some(_) if self.was_stopped && self.told.lock().failure.is_none() => JobState::Stopped,
            Some(Some(0)) if self.flights_away.is_empty() => JobState::Done,
            Some(Some(0 | SOME_UNREADABLE)) => JobState::Incomplete,
            Some(_) => JobState::Failed,
            None => JobState::Running,
        };
        JobView {
            kind: self.kind,
            state,
            flights_away: self.flights_away.clone(),
            told: self.told.lock().clone(),
        }
    }
}

impl Jobs {
    pub fn start(&self, task: Task) -> Result<()> {
        let (mut jobs, kind) = (self.0.lock(), task.kind);
        // Placing again makes an earlier try at it needless.
        jobs.iter_mut()
            .filter(|job| job.kind == kind && kind == JobKind::Placing)
            .for_each(Job::stop);
        ensure!(
            !jobs.iter_mut().any(|job| job.kind == kind && job.is_running()),
            "the last one is still running; wait for it, or stop it"
        );
        let job = Job::start(task)?;
        jobs.retain(|job| job.kind != kind);
        jobs.push(job);
        Ok(())
    }

    /// A job that has ended is taken off the page.
    pub fn stop_or_clear(&self, kind: JobKind) {
        let mut jobs = self.0.lock();
        jobs.retain_mut(|job| job.kind != kind || job.is_running());
        jobs.iter_mut().filter(|job| job.kind == kind).for_each(Job::stop);
    }

    pub fn stop_all(&self) {
        self.0.lock().iter_mut().for_each(Job::stop);
    }

    /// Clears them all, unless any is running.
    pub fn clear(&self) -> Result<()> {
        let mut jobs = self.0.lock();
        ensure!(
            !jobs.iter_mut().any(Job::is_running),
            "something is still running in this mission; stop it first"
        );
        jobs.clear();
        Ok(())
    }

    pub fn views(&self) -> Vec<JobView> {
        self.0.lock().iter_mut().map(Job::view).collect()
    }

    pub fn lives(&self) -> Vec<Arc<Live>> {
        let live_of =
            |job: &mut Job| job.is_running().then(|| job.told.lock().live.clone()).flatten();
        self.0.lock().iter_mut().filter_map(live_of).collect()
    }
}
