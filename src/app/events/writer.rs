//! Writes events for a reader that may stall or go away, and tells it when it has missed any.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, select_biased};
use serde_json::{Value, json};

use crate::domain::{now_s, uptime_s, utc_text};

/// While a reader stalls for this long, an alert may change more than once.
const STALL_S: f64 = 2.0;
const RETRY: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Counts {
    pub written: AtomicU32,
    /// The reader has not been told of these yet.
    pub dropped: AtomicU32,
    /// The last reader went away, perhaps with events unread.
    pub has_new_reader: AtomicBool,
}

pub struct Writer {
    /// This is `None` for standard output.
    path: Option<PathBuf>,
    file: Option<File>,
    pub counts: Arc<Counts>,
}

fn append_to(path: &Path) -> io::Result<File> {
    File::options().create(true).append(true).open(path)
}

impl Writer {
    /// A named pipe is opened later, since that waits for its reader.
    pub fn open(path: Option<&Path>) -> Result<Self> {
        let open = |path: &Path| {
            let file =
                fs::create_dir_all(path.parent().unwrap_or(path)).and_then(|()| append_to(path));
            file.with_context(|| format!("cannot write the events to {}", path.display()))
        };
        let plain = path.filter(|path| !path.exists() || path.is_file() || path.is_dir());
        Ok(Writer {
            file: plain.map(open).transpose()?,
            path: path.map(Path::to_owned),
            counts: Arc::default(),
        })
    }

    /// It ends with the mission's events, or when standard output is closed.
    pub fn run(mut self, queued: &Receiver<Value>, of_mission: &Receiver<Value>) {
        while let Ok(event) =
            select_biased! { recv(queued) -> event => event, recv(of_mission) -> event => event }
        {
            let is_last = event["event"] == "end";
            let Some(stalled_s) = self.write(event) else { return };
            let dropped = self.counts.dropped.swap(0, Ordering::Relaxed);
            if (dropped > 0 || stalled_s > STALL_S) && !is_last {
                self.write(json!({ "event": "missed", "stalled_s": stalled_s.round(), "dropped": dropped }));
            }
            if is_last {
                return;
            }
        }
    }

    /// Tries until the line is written, and gives how long that took.
    fn write(&mut self, mut event: Value) -> Option<f64> {
        event["time"] = utc_text(now_s()).into();
        let (line, start_s, mut has_failed) = (format!("{event}\n"), uptime_s(), false);
        while let Err(error) = self.try_to_write(line.as_bytes()) {
            if !std::mem::replace(&mut has_failed, true) {
                tracing::warn!("cannot write the events: {error}; the search goes on");
            }
            self.path.as_ref()?;
            thread::sleep(RETRY);
        }
        self.counts.has_new_reader.fetch_or(has_failed, Ordering::Relaxed);
        self.counts.written.fetch_add(1, Ordering::Relaxed);
        Some(uptime_s() - start_s)
    }

    fn try_to_write(&mut self, line: &[u8]) -> io::Result<()> {
        let Some(path) = &self.path else { return io::stdout().write_all(line) };
        let mut file = self.file.take().map_or_else(|| append_to(path), Ok)?;
        file.write_all(line).map(|()| self.file = Some(file))
    }
}
