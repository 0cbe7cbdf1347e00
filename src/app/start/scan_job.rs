//! `sarspot scan` as a program of its own, so that it can be stopped and cannot take the page down.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::folders::progress_of;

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
    /// These are the last lines that it printed, without those of its alerts.
    lines: Arc<Mutex<VecDeque<String>>>,
    was_stopped: bool,
    _uploads: TempDir,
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
        command.arg("scan").arg("--out").arg(&mission);
        if let Some(Upload { name, base64 }) = &form.area {
            let path = uploads
                .path()
                .join(Path::new(name).file_name().context("the area's file has no name")?);
            fs::write(&path, BASE64_STANDARD.decode(base64)?)
                .with_context(|| format!("cannot copy {name}"))?;
            command.arg("--area").arg(path);
        }
        command.args(form.colour.iter().map(|own| format!("--colour={own}")));
        command.args(form.is_quick.then_some("--effort=quick")).arg("--").args(&form.inputs);
        let (output, writer) = io::pipe()?;
        let process = command
            .stdin(Stdio::null())
            .stdout(writer.try_clone()?)
            .stderr(writer)
            .spawn()
            .context("cannot start the scan")?;
        let lines = Arc::<Mutex<VecDeque<String>>>::default();
        let (kept, crops) = (lines.clone(), mission.display().to_string());
        thread::spawn(move || {
            for line in BufReader::new(output).lines().map_while(Result::ok) {
                let is_alert = line.contains(&crops) && line.ends_with(".jpg");
                if !is_alert && !line.is_empty() && !line.starts_with("Next: ") {
                    let mut kept = kept.lock();
                    let surplus = kept.len().saturating_sub(KEPT_LINES - 1);
                    kept.drain(..surplus);
                    kept.push_back(line.trim().to_owned());
                }
            }
        });
        Ok(ScanJob { process, mission, lines, was_stopped: false, _uploads: uploads })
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

    pub fn status(&mut self) -> Value {
        let state = match self.process.try_wait().ok().flatten().map(|status| status.code()) {
            None => "running",
            Some(_) if self.was_stopped => "stopped",
            Some(Some(0)) => "done",
            Some(Some(3)) => "incomplete",
            Some(_) => "failed",
        };
        let progress = progress_of(&self.mission);
        json!({ "state": state, "mission": self.mission.to_string_lossy(), "progress": progress, "lines": *self.lines.lock() })
    }
}
