//! Events for other programs, as lines of JSON.
//!
//! Alerts and verdicts are read back from the mission, so each is as an export gives it. While a reader
//! stalls they wait there, and the search goes on. Only what has no place in the mission can be dropped.

mod mission_events;
mod writer;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};
use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::domain::{Alert, timed};
use crate::mission::export::title_of;
use crate::system::widen_pipe;
use mission_events::MissionEvents;
use writer::{Counts, Writer};

const QUEUED_EVENTS: usize = 256;
const LOOK_EVERY: Duration = Duration::from_millis(200);
/// Reading a large mission may take at most one part in this many of a core.
const REST_FACTOR: u32 = 10;
/// At the end, a reader that takes nothing for this long is left.
const PATIENCE: Duration = Duration::from_secs(5);

/// The default tells nobody. No call waits.
#[derive(Clone, Default)]
pub struct Events(Option<Arc<Shared>>);

struct Shared {
    queue: Sender<Value>,
    steps: Sender<Step>,
    counts: Arc<Counts>,
    file: Option<PathBuf>,
    /// It closes when the last line has been written.
    ended: Receiver<()>,
    /// Each goes by its words without their numbers, so that a changing speed is not a new fault.
    faults: Mutex<BTreeMap<String, String>>,
}

enum Step {
    Follow(PathBuf, usize),
    End(Value),
}

impl Events {
    /// `None` stands for standard output.
    pub fn start(file: Option<&Path>) -> Result<Self> {
        let writer = Writer::open(file)?;
        let ((queue, queued), (steps, next_steps)) = (bounded(QUEUED_EVENTS), bounded(2));
        let ((to_writer, of_mission), (running, ended)) = (bounded(0), bounded(0));
        let (counts, for_follower) = (writer.counts.clone(), writer.counts.clone());
        thread::spawn(move || follow(&next_steps, &to_writer, &for_follower));
        thread::spawn(move || {
            writer.run(&queued, &of_mission);
            drop(running);
        });
        let file = file.map(Path::to_owned);
        Ok(Events(Some(Arc::new(Shared {
            queue,
            steps,
            counts,
            file,
            ended,
            faults: Mutex::default(),
        }))))
    }

    /// Call it once the mission is there. The alerts that it has now, up to this id, are not told.
    pub fn follow(&self, mission: &Path, last_untold_id: usize) {
        if let Some(shared) = &self.0 {
            _ = shared.steps.try_send(Step::Follow(mission.to_owned(), last_untold_id));
        }
    }

    /// Tells of an alert that the disk has not taken. `prefix` is its flight's.
    pub fn unstored(&self, alert: &Alert, prefix: &str) {
        let (position, title) = (alert.position, title_of(alert, &format!("{prefix}{}", alert.id)));
        self.push(json!({
            "event": "alert",
            "title": title,
            "id": alert.id,
            "lat": position.map(|position| position.place.lat),
            "lon": position.map(|position| position.place.lon),
            "radius_m": position.map(|position| position.radius_m),
            "peak": alert.best.peak,
            "label": alert.best.label,
            "is_stored": false,
        }));
    }

    /// Call it often. `now` lists all that is wrong, and only the changes are told.
    pub fn set_faults(&self, now: impl FnOnce() -> Vec<String>) {
        let Some(shared) = &self.0 else { return };
        let keyed =
            |words: String| (words.replace(|letter: char| letter.is_ascii_digit(), ""), words);
        let (now, mut told): (BTreeMap<_, _>, _) =
            (now().into_iter().map(keyed).collect(), shared.faults.lock());
        for (_, words) in told.extract_if(.., |key, _| !now.contains_key(key)) {
            self.push(json!({ "event": "fault_over", "text": words }));
        }
        for (key, words) in now {
            told.entry(key).or_insert_with(|| {
                self.push(json!({ "event": "fault", "text": words }));
                words
            });
        }
    }

    fn push(&self, event: Value) {
        if let Some(shared) = self.0.as_ref().filter(|shared| shared.queue.try_send(event).is_err())
        {
            shared.counts.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Waits for the last events, for as long as the reader takes any.
    pub fn end(&self, status: u8, error: Option<String>) {
        let Some(shared) = &self.0 else { return };
        _ = shared
            .steps
            .try_send(Step::End(json!({ "event": "end", "status": status, "error": error })));
        // A reader that has stalled can then still have the rest once this program has gone.
        widen_pipe(shared.file.as_deref());
        let mut written = shared.counts.written.load(Ordering::Relaxed);
        while shared.ended.recv_timeout(PATIENCE) == Err(RecvTimeoutError::Timeout) {
            if std::mem::replace(&mut written, shared.counts.written.load(Ordering::Relaxed))
                == written
            {
                return tracing::warn!(
                    "the reader of --events has stalled, and lacks the last of them; `sarspot export` gives every alert"
                );
            }
        }
    }
}

/// Hands the writer the mission's changes, at the reader's pace, and then the last event.
fn follow(steps: &Receiver<Step>, to_writer: &Sender<Value>, counts: &Counts) -> Option<()> {
    let (mut mission, mut rest) = (None, LOOK_EVERY);
    loop {
        let step = steps.recv_timeout(rest);
        if let Ok(Step::Follow(folder, last_untold_id)) = &step {
            mission = Some(MissionEvents::new(folder.clone(), *last_untold_id));
        }
        if let Some(mission) = &mut mission {
            if counts.has_new_reader.swap(false, Ordering::Relaxed) {
                mission.forget();
            }
            let (changes, took) = timed(|| mission.changes());
            rest = LOOK_EVERY.max(REST_FACTOR * took);
            let changes =
                changes.inspect_err(|error| tracing::debug!("no events this time: {error:#}"));
            changes.into_iter().flatten().try_for_each(|event| to_writer.send(event).ok())?;
        }
        match step {
            Ok(Step::End(event)) => return to_writer.send(event).ok(),
            Err(RecvTimeoutError::Disconnected) => return None,
            _ => {}
        }
    }
}
