//! `sarspot scan` as a program of its own, so that it can be stopped and cannot take the page down.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;

use crate::app::scan::{ScanNews, ScanProgress};

const MAX_NAME_CHARACTERS: usize = 80;
const KEPT_LINES: usize = 40;

#[derive(Deserialize)]
pub struct ScanForm {
    inputs: Vec<PathBuf>,
    name: String,
    area: Option<Upload>,
    colour: Option<String>,
    #[serde(default)]
    is_quick: bool,
}

#[derive(Deserialize)]
struct Upload {
    name: String,
    base64: String,
}

pub struct ScanJob {
    process: Child,
    mission: PathBuf,
    told: Arc<Mutex<Told>>,
    readers: [Option<JoinHandle<()>>; 2],
    was_stopped: bool,
    _uploads: TempDir,
}

/// What the scan has said so far.
#[derive(Default)]
struct Told {
    progress: Option<ScanProgress>,
    summary: Vec<String>,
    /// These are its last warnings and errors, which are shown as they are.
    log: VecDeque<String>,
}

impl Told {
    fn add_news(&mut self, line: &str) {
        match serde_json::from_str(line) {
            Ok(ScanNews::Progress(progress)) => self.progress = Some(progress),
            Ok(ScanNews::Summary(summary)) => self.summary = summary,
            Err(error) => tracing::debug!("the scan said something else: {error}"),
        }
    }

    fn add_log(&mut self, line: &str) {
        self.log.drain(..self.log.len().saturating_sub(KEPT_LINES - 1));
        self.log.push_back(line.trim().to_owned());
    }
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum ScanState {
    Running,
    Stopped,
    Done,
    /// Some footage was not searched.
    Incomplete,
    Failed,
}

#[derive(Serialize)]
pub struct ScanStatus {
    state: ScanState,
    mission: String,
    /// This is `None` until the search has begun.
    progress: Option<ScanProgress>,
    lines: Vec<String>,
}

/// A mission may be copied to any system, so its name must suit them all.
fn checked_name(name: &str) -> Result<&str> {
    let (name, marks) = (name.trim(), r#"/\:*?"<>|"#);
    let has_mark = name.contains(|letter: char| letter.is_control() || marks.contains(letter));
    ensure!(
        (1..=MAX_NAME_CHARACTERS).contains(&name.chars().count())
            && !has_mark
            && name.trim_matches('.') == name,
        "give the mission a name of up to {MAX_NAME_CHARACTERS} characters, without {marks} or a dot at either end"
    );
    Ok(name)
}

impl ScanJob {
    pub fn start(form: &ScanForm, missions_folder: &Path) -> Result<Self> {
        ensure!(!form.inputs.is_empty(), "choose the card first");
        let (mission, uploads) = (missions_folder.join(checked_name(&form.name)?), TempDir::new()?);
        let mut command = Command::new(env::current_exe()?);
        command.args(["scan", "--for-page", "--out"]).arg(&mission);
        if let Some(Upload { name, base64 }) = &form.area {
            let path = uploads
                .path()
                .join(Path::new(name).file_name().context("the area's file has no name")?);
            fs::write(&path, BASE64_STANDARD.decode(base64)?)
                .with_context(|| format!("cannot copy {name}"))?;
            command.arg("--area").arg(path);
        }
        command.args(form.colour.iter().map(|colour| format!("--colour={colour}")));
        command.args(form.is_quick.then_some("--effort=quick")).arg("--").args(&form.inputs);
        let mut process =
            (command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()))
                .spawn()
                .context("cannot start the scan")?;
        let told = Arc::<Mutex<Told>>::default();
        let readers = [
            process.stdout.take().map(|news| read_lines(news, &told, Told::add_news)),
            process.stderr.take().map(|log| read_lines(log, &told, Told::add_log)),
        ];
        Ok(ScanJob { process, mission, told, readers, was_stopped: false, _uploads: uploads })
    }

    pub fn is_running(&mut self) -> bool {
        matches!(self.process.try_wait(), Ok(None))
    }

    /// Each frame is stored whole or not at all, so killing it loses nothing.
    pub fn stop(&mut self) {
        self.was_stopped |= self.is_running();
        _ = self.process.kill();
        _ = self.process.wait();
    }

    pub fn status(&mut self) -> ScanStatus {
        let is_all_read = self.readers.iter().flatten().all(JoinHandle::is_finished);
        let state = match self.process.try_wait().ok().flatten().map(|status| status.code()) {
            Some(_) if self.was_stopped => ScanState::Stopped,
            Some(Some(0)) if is_all_read => ScanState::Done,
            Some(Some(3)) if is_all_read => ScanState::Incomplete,
            Some(_) if is_all_read => ScanState::Failed,
            _ => ScanState::Running,
        };
        let told = self.told.lock();
        let lines = told.log.iter().chain(&told.summary).cloned().collect();
        ScanStatus {
            state,
            mission: self.mission.to_string_lossy().into_owned(),
            progress: told.progress,
            lines,
        }
    }
}

fn read_lines(
    pipe: impl Read + Send + 'static,
    told: &Arc<Mutex<Told>>,
    add: fn(&mut Told, &str),
) -> JoinHandle<()> {
    let told = told.clone();
    thread::spawn(move || {
        BufReader::new(pipe)
            .lines()
            .map_while(Result::ok)
            .for_each(|line| add(&mut told.lock(), &line))
    })
}
