//! Searches a flight's photos and videos into a mission.
//!
//! ```text
//! lanes (decode, then tiles on the workers) ──block──► builder and store ──skip──► uplink
//! ```

mod annotate;

use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Sender, bounded};
use parking_lot::Mutex;

use crate::domain::Alert;
use crate::input::footage::{FootageFrame, Source, VideoSettings, read_footage};
use crate::link::{Uplink, UplinkSettings};
use crate::mission::store::{FrameFacts, LocatedFrame, MissionWriter, TrackedSighting};
use crate::pipeline::{AlertBuilder, FrameProblems, Locator, Search, SearchedFrame};
pub use annotate::annotate;

const QUEUED_REPORTS: usize = 8;
const QUEUED_ALERTS: usize = 64;

pub struct Scan<'a> {
    pub sources: &'a [Source],
    pub video: VideoSettings,
    pub locator: &'a Locator,
    pub search: &'a Search,
    pub threads: NonZeroUsize,
    pub link: Option<UplinkSettings>,
}

/// What the person at the keyboard is told while the scan runs.
pub trait Observer: Sync {
    /// At an alert's first sighting.
    fn alert(&self, alert: &Alert, crop: &Path);
    fn frame_done(&self, frame: &FrameFacts, alerts_so_far: usize);
}

/// Of the whole mission, with whatever an interrupted scan had stored.
#[derive(Default)]
pub struct Summary {
    pub frames: FrameProblems,
    pub alerts: usize,
    /// `None` without a link.
    pub alerts_sent: Option<usize>,
    /// Alerts that found the uplink's channel full, and were left for it to fetch.
    pub alerts_deferred: usize,
    /// After one, nothing more is stored, so that the scan can be resumed without a hole in it.
    pub write_error: Option<anyhow::Error>,
}

/// Every alert so far, in order. It outlives a failed disk, so that the uplink can still catch up.
struct Ledger(Mutex<Vec<Alert>>);

impl Ledger {
    fn add(&self, alert: Alert) {
        self.0.lock().push(alert);
    }

    fn get(&self, id: usize) -> Option<Alert> {
        self.0.lock().get(id.checked_sub(1)?).cloned()
    }
}

impl Scan<'_> {
    /// A resumed scan sends its stored alerts again, since nothing says which of them arrived.
    pub fn run(mut self, store: &mut MissionWriter, observer: &impl Observer) -> Result<Summary> {
        let mission = store.mission()?;
        let stored = mission.frames()?;
        let mut builder = AlertBuilder::resume(&mission, &stored)?;
        let ledger = &Ledger(Mutex::new(builder.alerts().cloned().collect()));
        let summary = Summary {
            frames: FrameProblems::of(stored.values()),
            alerts: builder.alerts().count(),
            ..Summary::default()
        };
        let last = stored
            .into_values()
            .next_back()
            .inspect(|last| tracing::info!("resuming after {:?}", last.name));
        let first_source = self.resume_at(last.as_ref());

        thread::scope(|scope| {
            let (raised, to_send) = bounded(QUEUED_ALERTS);
            let uplink = self.link.map(move |link| {
                scope.spawn(move || Uplink::new(link).run(&to_send, |id| ledger.get(id)))
            });

            let (reported, reports) = bounded(QUEUED_REPORTS);
            let keeper = scope.spawn(move || {
                let mut keeper = Keeper { store, ledger, raised, observer, summary };
                reports
                    .iter()
                    .filter_map(|report| builder.push(report))
                    .for_each(|entry| keeper.keep(&entry));
                builder.finish().inspect(|entry| keeper.keep(entry));
                keeper.summary
            });

            let search = |shot: FootageFrame| {
                let is_stored = last.as_ref().is_some_and(|last| last.name == shot.name);
                SearchedFrame::new(shot, self.search, self.locator, is_stored)
            };
            read_footage(self.sources, first_source, self.threads, self.video, search, |report| {
                reported.send(report).map_err(|_| anyhow!("the store's thread failed"))
            })?;
            drop(reported);

            let mut summary = keeper.join().map_err(|_| anyhow!("the store's thread failed"))?;
            summary.alerts_sent = uplink.map(|uplink| uplink.join().unwrap_or(0));
            Ok(summary)
        })
    }

    /// The source of the last stored frame. A video's own row comes after all its frames.
    fn resume_at(&mut self, last: Option<&FrameFacts>) -> usize {
        let Some(last) = last else { return 0 };
        self.video.sampling.from_s = last.moment.map(|moment| moment.time_s);
        last.source
            + usize::from(
                last.moment.is_none()
                    && self.sources.get(last.source).is_some_and(Source::is_video),
            )
    }
}

struct Keeper<'a, O> {
    store: &'a mut MissionWriter,
    ledger: &'a Ledger,
    raised: Sender<Alert>,
    observer: &'a O,
    summary: Summary,
}

impl<O: Observer> Keeper<'_, O> {
    /// Stores each alert and only then hands it on. A failed write stops nothing else.
    fn keep(&mut self, entry: &LocatedFrame) {
        if self.summary.write_error.is_none() {
            let told = |error: &anyhow::Error| {
                tracing::error!(
                    "{error:#}; the scan goes on, and alerts are still printed and sent"
                )
            };
            self.summary.write_error = self.store.add(entry).inspect_err(told).err();
        }
        if entry.frame.is_coarse && self.summary.frames.coarse.is_empty() {
            tracing::warn!(
                "people in {:?} would be too small to find; fly lower, or check the height",
                entry.frame.name
            );
        }
        self.summary.frames.count(&entry.frame);
        for TrackedSighting { alert, .. } in
            entry.seen.iter().filter(|seen| seen.alert.sightings == 1)
        {
            self.ledger.add(alert.clone());
            let skipped = self.raised.try_send(alert.clone()).is_err_and(|error| error.is_full());
            self.summary.alerts_deferred += usize::from(skipped);
            self.summary.alerts += 1;
            self.observer.alert(alert, &self.store.crop_path(alert.id));
        }
        self.observer.frame_done(&entry.frame, self.summary.alerts);
    }
}
