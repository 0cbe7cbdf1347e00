//! Takes the newest frame, has it searched, and hands it on with its recording.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use crossbeam_channel::Sender;
use parking_lot::Mutex;

use super::adjustments::Adjustments;
use super::decode_loop::{Decoded, DecodedFrames};
use super::frame_condition::FrameCondition;
use super::frame_searcher::{FrameSearcher, SearchedExposure};
use super::health::Health;
use super::recorder::file_name;
use super::recording_choice::{Choice, Recordable, RecordingChooser};
use crate::detect::Pace;
use crate::domain::{Frame, uptime_s};
use crate::imaging::encode_recording;
use crate::input::camera::Next;
use crate::input::pose::geotag;
use crate::mission::store::FRAMES_FOLDER;
use crate::pipeline::{Outcome, RecentGround, SearchedFrame};

pub enum ToAlertWriter {
    Frame(Box<(SearchedFrame, FrameCondition)>),
    /// It follows its frame, so that encoding it delays no alert.
    Recording {
        name: String,
        jpeg: Vec<u8>,
        /// It adds no new view, and is kept only if a reviewer will need it for an alert.
        is_optional: bool,
    },
}

pub type OnSearched = dyn Fn(&Frame, &SearchedFrame, &FrameCondition) + Send;

pub struct SearchLoop {
    pub searcher: FrameSearcher,
    /// The next frame gets this number.
    pub number: u32,
    /// This is `None` if nothing is recorded.
    pub chooser: Option<RecordingChooser>,
    /// The search fits its time to the ground speed.
    pub is_paced: bool,
    pub on_searched: Option<Box<OnSearched>>,
    pub health: Arc<Mutex<Health>>,
    pub adjustments: Arc<Mutex<Adjustments>>,
    pub alert_writer: Sender<ToAlertWriter>,
    pub before: FrameCondition,
    pub recent: RecentGround,
}

impl SearchLoop {
    pub fn run(mut self, mut frames: DecodedFrames, stop: &AtomicBool) {
        let mut is_failing = false;
        while !stop.load(Ordering::Relaxed) {
            // Waiting for a frame is progress, unless the search failed on the last one.
            if !is_failing {
                self.searcher.models.usual.progress().advance();
            }
            match frames.next() {
                Next::Frame(decoded) => {
                    let Some(has_failed) = self.turn(decoded) else { return };
                    is_failing = has_failed;
                }
                Next::NotYet => self.take_up_adjustments(),
                Next::Ended => break,
            }
        }
        if let Some(last) = self.chooser.as_mut().and_then(RecordingChooser::finish) {
            self.record(last, false);
        }
    }

    fn take_up_adjustments(&mut self) {
        let mut adjustments = self.adjustments.lock();
        let Adjustments { measured, colours_granted: granted, colours_in_use: in_use } =
            &mut *adjustments;
        self.searcher.measured = *measured;
        if granted.revision != in_use.revision {
            let colours: Vec<_> =
                granted.added.iter().filter_map(|name| name.parse().ok()).collect();
            self.searcher.models.usual.add_colours(&colours);
            in_use.clone_from(granted);
        }
    }

    /// Says whether the search failed on a sound frame. It gives `None` if the alert writer has gone.
    pub fn turn(&mut self, decoded: Decoded) -> Option<bool> {
        self.take_up_adjustments();
        let was_decoded = decoded.frame.is_ok();
        // A folder's photos are never skipped, so spare looks would only make them queue.
        let is_paced = self.is_paced && decoded.photo.is_none();
        let pace = if is_paced { self.before.next_pace(uptime_s()) } else { Pace::Usual };
        let SearchedExposure { mut searched, mut condition, seen, frame } = self.searcher.search(
            decoded,
            &format!("{:07}", self.number),
            &self.before,
            pace,
            &mut self.recent,
        );
        let has_failed = was_decoded && searched.facts.outcome == Outcome::NotSearched;
        self.health.lock().frame_searched(uptime_s(), &condition, seen);
        let name = file_name(self.number, !searched.alerting.is_empty());
        if let Some((tell, (frame, _))) = self.on_searched.as_ref().zip(frame.as_ref()) {
            tell(frame, &searched, &condition);
        }
        let mut recordable = frame.map(|(frame, jpeg)| (name.clone(), frame, jpeg));
        let picture = searched.overview.as_ref().map(|overview| (overview, searched.size_px()));
        let choice = (self.chooser.as_mut().zip(recordable.as_ref()))
            .map(|(chooser, frame)| chooser.choose(&condition, picture, frame));
        let has_alert = choice.is_some() && !searched.alerting.is_empty() && !condition.is_landed;
        let Choice { is_new_view, earlier } =
            choice.unwrap_or(Choice { is_new_view: false, earlier: None });
        recordable.take_if(|_| !is_new_view && !has_alert);
        // The alert writer holds a geotagged photo back, and so cannot judge its recording in time.
        let is_optional = !is_new_view && !condition.is_geotagged;
        condition.is_recording_optional = is_optional;
        searched.details.recording = recordable.as_ref().map(|_| format!("{FRAMES_FOLDER}/{name}"));
        self.alert_writer
            .send(ToAlertWriter::Frame(Box::new((searched, condition.clone()))))
            .ok()?;
        earlier.map_or(Some(()), |frame| self.record(frame, false))?;
        recordable.map_or(Some(()), |frame| self.record(frame, is_optional))?;
        (self.before, self.number) = (condition, self.number.saturating_add(1));
        Some(has_failed)
    }

    /// Gives `None` if the alert writer has gone.
    fn record(&self, (name, frame, jpeg): Recordable, is_optional: bool) -> Option<()> {
        let encoded = || -> Result<Vec<u8>> {
            geotag(jpeg.map_or_else(|| encode_recording(&frame.picture), Ok)?, &frame.capture)
        };
        match encoded() {
            Ok(jpeg) => {
                self.alert_writer.send(ToAlertWriter::Recording { name, jpeg, is_optional }).ok()?
            }
            Err(error) => tracing::warn!("cannot record {name}: {error:#}"),
        }
        Some(())
    }
}
