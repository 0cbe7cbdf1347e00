//! Turns a scan's searched frames into alerts, stores them, and only then prints and sends them.

use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use crossbeam_channel::{Receiver, Sender};

use super::sender::Sent;
use crate::domain::Alert;
use crate::link::{SwathPicker, ToRadio};
use crate::mission::store::{AlertRow, MissionWriter};
use crate::pipeline::{
    AlertBuilder, FrameFacts, FrameProblems, LocatedFrame, Outcome, SearchedFrame,
};

/// What the person at the keyboard is told while the scan runs.
pub trait Observer: Sync {
    /// This is called at an alert's first sighting.
    fn alert(&self, alert: &Alert, crop: &Path);
    fn frame_done(&self, frame: &FrameFacts, alerts_so_far: usize);
}

/// It covers the whole mission, with whatever an interrupted scan had stored.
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
    writer: &'a mut MissionWriter,
    observer: &'a O,
    to_radio: Option<Sender<ToRadio>>,
    frames_done: &'a AtomicU32,
    swaths: SwathPicker,
    summary: Summary,
    has_told_of_horizon: bool,
}

impl<'a, O: Observer> StoreLoop<'a, O> {
    pub fn new(
        writer: &'a mut MissionWriter,
        observer: &'a O,
        to_radio: Option<Sender<ToRadio>>,
        frames_done: &'a AtomicU32,
    ) -> Self {
        let (swaths, summary) = Default::default();
        StoreLoop {
            writer,
            observer,
            to_radio,
            frames_done,
            swaths,
            summary,
            has_told_of_horizon: false,
        }
    }

    /// Counts and sends what an interrupted scan had stored.
    pub fn resume<'b>(
        &mut self,
        alerts: Vec<AlertRow>,
        frames: impl Iterator<Item = &'b FrameFacts>,
    ) {
        self.summary.alerts = alerts.len();
        alerts.iter().for_each(|row| self.send_alert(&row.alert, row.best.taken_s));
        frames.for_each(|frame| self.count_frame(frame));
    }

    pub fn run(mut self, mut builder: AlertBuilder, searched: &Receiver<SearchedFrame>) -> Summary {
        searched.iter().flat_map(|frame| builder.push(frame)).for_each(|frame| self.store(&frame));
        builder.finish().iter().for_each(|frame| self.store(frame));
        self.summary
    }

    /// A failed write stops nothing else.
    fn store(&mut self, frame: &LocatedFrame) {
        if self.summary.write_error.is_none()
            && let Err(error) = self.writer.add(frame)
        {
            tracing::error!("{error:#}; the scan goes on, and alerts are still printed and sent");
            self.summary.write_error = Some(error);
        }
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
        for tracked in &frame.sightings {
            self.send_alert(&tracked.alert, frame.facts.taken_s);
            if tracked.is_first() {
                self.summary.alerts += 1;
                self.observer.alert(&tracked.alert, &self.writer.crop_path(tracked.alert.id));
            }
        }
        self.count_frame(&frame.facts);
        self.observer.frame_done(&frame.facts, self.summary.alerts);
    }

    fn send_alert(&self, alert: &Alert, taken_s: Option<f64>) {
        if let Some(to_radio) = &self.to_radio {
            _ = to_radio.send(ToRadio::Alert(Box::new(alert.clone()), taken_s));
        }
    }

    fn count_frame(&mut self, frame: &FrameFacts) {
        self.summary.frames.count(frame);
        self.frames_done.fetch_add(1, Ordering::Release);
        if let Some(to_radio) = &self.to_radio
            && let Some(swath) = self.swaths.pick(frame.camera, frame.footprint.as_ref())
        {
            _ = to_radio.send(ToRadio::Swath(swath));
        }
    }
}
