//! `sarspot scan`: searches a card's photos and videos into a mission, as one run of each of its flights.
//!
//! ```text
//! lanes (decode, then tiles on the workers) ──► store loop ──► radio loop, if there is a link
//! ```
//!
//! A full channel makes its sender wait, so nothing is dropped. The radio loop empties its channel
//! whether or not the link is up, so a dead link never holds the scan back.

mod annotate;
mod jobs;
mod remaining;
mod sender;
mod store_loop;

use std::collections::{BTreeMap, HashSet};
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::bounded;

use crate::detect::Pace;
use crate::input::footage::{FootageFrame, Source, VideoSettings, read_footage};
use crate::mission::store::{FlightRecord, ScanWriter, Verdict};
use crate::pipeline::{
    AlertBuilder, FrameFacts, FrameProblems, Heading, Locator, ModelChoice, SearchedFrame, Tracker,
};
pub use annotate::annotate;
pub use jobs::{Card, Job};
use remaining::Remaining;
pub use sender::ScanLink;
use store_loop::StoreLoop;
pub use store_loop::{Observer, Summary};

const QUEUED_FRAMES: usize = 8;
const QUEUED_FOR_RADIO: usize = 256;

pub struct Scan<'a> {
    pub sources: &'a [Source],
    pub video: VideoSettings,
    pub locator: &'a Locator,
    pub models: &'a ModelChoice,
    pub threads: NonZeroUsize,
    pub link: Option<ScanLink>,
}

impl Scan<'_> {
    /// A resumed scan sends its stored alerts again, since nothing says which of them arrived.
    pub fn run(mut self, writer: &mut ScanWriter, observer: &impl Observer) -> Result<Summary> {
        let (flight, stored) = (FlightRecord::open(&writer.flight().folder)?, writer.frames()?);
        let mut builder = resumed_builder(writer, &stored)?;
        let remaining = &Remaining::after(&stored, self.sources);
        remaining.remind(&mut builder, writer)?;
        if let Some(last) = stored.values().next_back() {
            tracing::info!("resuming after {:?}", last.name);
        }
        self.video.sampling.from_s = remaining.from_s;
        let (earlier_alerts, frames_done) = (flight.alerts()?, &AtomicU32::default());
        let mut still_unread = HashSet::new();

        let mut summary = thread::scope(|scope| {
            let (to_store, searched_frames) = bounded(QUEUED_FRAMES);
            let (to_radio, for_radio) = bounded(QUEUED_FOR_RADIO);
            let radio_loop = (self.link.as_ref()).map(|link| {
                scope.spawn(move || sender::send(link, flight, &for_radio, frames_done))
            });
            let to_radio = radio_loop.is_some().then_some(to_radio);
            let mut store_loop = StoreLoop::new(writer, observer, to_radio, frames_done);
            store_loop.resume(earlier_alerts, stored.values());
            let store_loop = scope.spawn(move || store_loop.run(builder, &searched_frames));

            let search = |frame: FootageFrame| self.search(frame, remaining);
            read_footage(
                self.sources,
                &remaining.sources,
                self.threads,
                self.video,
                search,
                |mut frame| {
                    if !remaining.admit(&mut frame) {
                        still_unread.insert(frame.facts.source);
                        if !frame.is_stored {
                            return Ok(());
                        }
                    }
                    to_store.send(frame).map_err(|_| anyhow!("the store's thread failed"))
                },
            )?;
            drop(to_store);

            let summary = store_loop.join().map_err(|_| anyhow!("the store's thread failed"))?;
            let sent = radio_loop.map(|radio_loop| radio_loop.join().unwrap_or_default());
            anyhow::Ok(Summary { sent, ..summary })
        })?;
        if remaining.has_unread() && summary.write_error.is_none() {
            writer.supersede(&remaining.superseded(&still_unread))?;
            summary.frames = FrameProblems::of(writer.frames()?.values());
        }
        Ok(summary)
    }

    fn search(&self, mut footage: FootageFrame, remaining: &Remaining) -> SearchedFrame {
        let search = self.models.choose(&mut footage.frame);
        let is_stored = remaining.is_stored(footage.source, &footage.name);
        SearchedFrame::new(footage, search, self.locator, Pace::Usual, is_stored)
    }
}

/// Goes on from what the flight holds. `frames` are this run's.
fn resumed_builder(
    writer: &ScanWriter,
    frames: &BTreeMap<usize, FrameFacts>,
) -> Result<AlertBuilder<()>> {
    let (flight, mut tracker) = (writer.flight(), Tracker::default());
    for row in flight.sightings()? {
        tracker.restore(row.alert_id, row.encounter, &row.sighting);
    }
    tracker.count_on_from(writer.last_retired_id()?);
    tracker.count_on_from(writer.last_earlier_alert_id);
    for (alert_id, judgement) in flight.judgements()? {
        if alert_id <= writer.last_earlier_alert_id && judgement.is_held(Verdict::Dismissed) {
            tracker.keep_to_its_spot(alert_id);
        }
    }
    let mut state = writer.resume_state().unwrap_or_default();
    state.headings.is_suspect = frames.values().any(|frame| frame.heading == Heading::Corrected);
    let earlier = writer.earlier_runs();
    Ok(AlertBuilder::new(tracker, state)
        .knowing(move |frame, size_px| earlier.alerts_in(frame, size_px.x)))
}
