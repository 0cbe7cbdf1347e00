//! `sarspot scan`: searches a flight's photos and videos into a mission.
//!
//! ```text
//! lanes (decode, then tiles on the workers) ──► store loop ──► radio loop, if there is a link
//! ```
//!
//! A full channel makes its sender wait, so nothing is dropped. The radio loop empties its channel
//! whether or not the link is up, so a dead link never holds the scan back.

mod annotate;
mod sender;
mod store_loop;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::AtomicU32;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::bounded;

use crate::input::footage::{FootageFrame, Source, VideoSettings, read_footage};
use crate::mission::store::{Mission, MissionWriter};
use crate::pipeline::{AlertBuilder, FrameFacts, Heading, Locator, Search, SearchedFrame, Tracker};
pub use annotate::annotate;
pub use sender::ScanLink;
use store_loop::StoreLoop;
pub use store_loop::{Observer, Summary};

const QUEUED_FRAMES: usize = 8;
const QUEUED_FOR_RADIO: usize = 256;

pub struct Scan<'a> {
    pub sources: &'a [Source],
    pub video: VideoSettings,
    pub locator: &'a Locator,
    pub search: &'a Search,
    pub threads: NonZeroUsize,
    pub link: Option<ScanLink>,
}

impl Scan<'_> {
    /// A resumed scan sends its stored alerts again, since nothing says which of them arrived.
    pub fn run(mut self, writer: &mut MissionWriter, observer: &impl Observer) -> Result<Summary> {
        let mission = writer.mission()?;
        let stored = mission.frames()?;
        let builder = resumed_builder(&mission, &stored)?;
        let last = stored
            .values()
            .next_back()
            .inspect(|last| tracing::info!("resuming after {:?}", last.name));
        let first_source = self.resume_at(last);
        let (earlier_alerts, frames_done) = (mission.alerts()?, &AtomicU32::default());

        thread::scope(|scope| {
            let (to_store, searched_frames) = bounded(QUEUED_FRAMES);
            let (to_radio, for_radio) = bounded(QUEUED_FOR_RADIO);
            let radio_loop = (self.link.as_ref()).map(|link| {
                scope.spawn(move || sender::send(link, mission, &for_radio, frames_done))
            });
            let to_radio = radio_loop.is_some().then_some(to_radio);
            let mut store_loop = StoreLoop::new(writer, observer, to_radio, frames_done);
            store_loop.resume(earlier_alerts, stored.values());
            let store_loop = scope.spawn(move || store_loop.run(builder, &searched_frames));

            let search = |frame: FootageFrame| {
                let is_stored = last.is_some_and(|last| last.name == frame.name);
                SearchedFrame::new(frame, self.search, self.locator, is_stored)
            };
            read_footage(self.sources, first_source, self.threads, self.video, search, |frame| {
                to_store.send(frame).map_err(|_| anyhow!("the store's thread failed"))
            })?;
            drop(to_store);

            let summary = store_loop.join().map_err(|_| anyhow!("the store's thread failed"))?;
            let sent = radio_loop.map(|radio_loop| radio_loop.join().unwrap_or_default());
            Ok(Summary { sent, ..summary })
        })
    }

    /// Gives the source to go on from. A video's own row comes after all its frames.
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

/// Goes on from what the mission holds, whose frames are `frames`.
fn resumed_builder(
    mission: &Mission,
    frames: &BTreeMap<usize, FrameFacts>,
) -> Result<AlertBuilder> {
    let mut tracker = Tracker::default();
    for row in mission.sightings()? {
        let is_in_last_frame = frames.keys().next_back() == Some(&row.frame_id);
        tracker.restore(row.alert_id, row.pass, &row.sighting, is_in_last_frame);
    }
    Ok(AlertBuilder::new(tracker, frames.values().any(|frame| frame.heading == Heading::Corrected)))
}
