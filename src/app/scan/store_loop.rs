//! Turns a scan's searched frames into alerts, stores them, and only then prints and sends them.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use crossbeam_channel::{Receiver, Sender};

use super::sender::Sent;
use crate::app::dispatcher::Dispatcher;
use crate::domain::Alert;
use crate::link::ToRadio;
use crate::mission::store::{AlertRow, ScanWriter};
use crate::pipeline::{
    AlertBuilder, FrameFacts, FrameProblems, LocatedFrame, Outcome, SearchedFrame,
};

/// What the person at the keyboard is told while the scan runs.
pub trait Observer: Sync {
    /// This is called at an alert's first sighting.
    fn alert(&self, alert: &Alert, crop: &Path, is_stored: bool);
    fn frame_done(&self, frame: &FrameFacts, alerts_so_far: usize);
}

/// It covers the whole run, with whatever an interrupted scan had stored.
#[derive(Default)]
pub struct Summary {
    pub frames: FrameProblems,
    pub alerts: usize,
    /// This is `None` without a link.
    pub sent: Option<Sent>,
    /// After one, nothing more is stored, so that the scan can be resumed without a hole in it.
    pub write_error: Option<anyhow::Error>,
}

pub struct StoreLoop<'a, O> {
    writer: &'a mut ScanWriter,
    observer: &'a O,
    dispatcher: Dispatcher,
    frames_done: &'a AtomicU32,
    summary: Summary,
    has_told_of_horizon: bool,
}

impl<'a, O: Observer> StoreLoop<'a, O> {
    pub fn new(
        writer: &'a mut ScanWriter,
        observer: &'a O,
        to_radio: Option<Sender<ToRadio>>,
        frames_done: &'a AtomicU32,
    ) -> Self {
        let (dispatcher, summary) = (Dispatcher::new(to_radio), Summary::default());
        StoreLoop { writer, observer, dispatcher, frames_done, summary, has_told_of_horizon: false }
    }

    /// Counts and sends what an interrupted scan had stored.
    pub fn resume<'b>(
        &mut self,
        alerts: Vec<AlertRow>,
        frames: impl Iterator<Item = &'b FrameFacts>,
    ) {
        self.summary.alerts = alerts.len();
        alerts.into_iter().for_each(|row| self.dispatcher.queue_alert(row.alert, row.best.taken_s));
        for frame in frames {
            self.dispatcher.queue_coverage(frame);
            self.dispatcher.hand_on_all();
            self.count_frame(frame);
        }
    }

    pub fn run(
        mut self,
        mut builder: AlertBuilder<()>,
        searched: &Receiver<SearchedFrame>,
    ) -> Summary {
        let located = searched.iter().flat_map(|frame| builder.push(frame, ()));
        located.for_each(|(frame, ())| self.take(frame));
        builder.finish().into_iter().for_each(|(frame, ())| self.take(frame));
        self.dispatcher.hand_on_all();
        self.summary
    }

    /// A failed write stops nothing else.
    fn take(&mut self, frame: LocatedFrame) {
        let frame = self.dispatcher.store_then_send(frame, |frame, _| {
            if self.summary.write_error.is_none()
                && let Err(error) = self.writer.add(&frame)
            {
                tracing::error!(
                    "{error:#}; the scan goes on, and alerts are still printed and sent"
                );
                self.summary.write_error = Some(error);
            }
            frame
        });
        self.warn_of_view(&frame);
        for tracked in frame.sightings.iter().filter(|tracked| tracked.is_first()) {
            self.summary.alerts += 1;
            let crop = self.writer.crop_path(tracked.alert.id);
            self.observer.alert(&tracked.alert, &crop, self.summary.write_error.is_none());
        }
        self.summary.alerts -=
            frame.sightings.iter().filter_map(|tracked| tracked.absorbed).count();
        self.count_frame(&frame.facts);
        self.observer.frame_done(&frame.facts, self.summary.alerts);
    }

    /// Each warning is given once in a scan.
    fn warn_of_view(&mut self, frame: &LocatedFrame) {
        if frame.facts.is_coarse && self.summary.frames.coarse.is_empty() {
            let remedy = if frame.details.is_shallow {
                "point the camera further down"
            } else {
                "fly lower, or check the height"
            };
            tracing::warn!("people in {:?} would be too small to find; {remedy}", frame.facts.name);
        }
        if frame.facts.outcome == Outcome::Unsuited && self.summary.frames.unsuited.is_empty() {
            tracing::warn!(
                "the model does not suit {:?}; leave out --model to have one chosen for each picture",
                frame.facts.name
            );
        }
        let misses_ground = frame.details.is_shallow && frame.details.cm_per_px.is_none();
        if misses_ground && !std::mem::replace(&mut self.has_told_of_horizon, true) {
            tracing::warn!(
                "{:?} looks near or above the horizon, so little of it can be placed; point the camera further down",
                frame.facts.name
            );
        }
    }

    fn count_frame(&mut self, frame: &FrameFacts) {
        self.summary.frames.count(frame);
        self.frames_done.fetch_add(1, Ordering::Release);
    }
}
