//! Turns searched frames into alerts, stores them, and only then hands them to the radio.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, never, select};
use parking_lot::Mutex;

use super::disk::Disk;
use super::flight_folder::FlightFolder;
use super::frame_condition::FrameCondition;
use super::health::Health;
use super::hold::Hold;
use super::search_loop::ToAlertWriter;
use crate::domain::{Alert, PictureSize, Progress, Timer, uptime_s};
use crate::link::{RadioPicture, StoreRequest, SwathPicker, ToRadio};
use crate::mission::store::History;
use crate::pipeline::{
    AlertBuilder, LocatedFrame, ResumeState, SearchedFrame, TrackedSighting, Tracker,
};

/// A photo's own heading may be wrong, so it waits this long for the next, as in a scan.
const GEOTAGGED_WAIT_S: f64 = 10.0;
/// The writer waits this long for a frame that is being searched when the program is told to stop.
const LAST_FRAME_WAIT_S: f64 = 1.5;
/// Sightings that the disk has refused may take this much. Past it, their alerts still go, but without pictures.
const MAX_UNSTORED_BYTES: usize = 24 << 20;
/// During a hover, later sightings keep a crop only if they are the best yet, or start a pass.
const CROPS_AN_ALERT: usize = 10;
const DISK_DOUBTED_S: f64 = 10.0;

struct Unstored {
    serial: u64,
    frame: LocatedFrame,
    held: Vec<bool>,
}

pub struct Channels {
    /// This is `None` once the search has ended.
    pub searched: Option<Receiver<ToAlertWriter>>,
    pub requests: Receiver<StoreRequest>,
    pub to_radio: Sender<ToRadio>,
}

pub struct AlertWriter {
    pub progress: Progress,
    channels: Channels,
    disk: Disk,
    builder: AlertBuilder,
    hold: Hold,
    health: Arc<Mutex<Health>>,
    on_alert: fn(&Alert, bool),
    /// These belong to the frames that the builder holds.
    waiting: VecDeque<FrameCondition>,
    held: BTreeSet<usize>,
    /// The last frame's recording, which follows it, is not wanted.
    drops_recording: bool,
    swaths: SwathPicker,
    serial: u64,
    unstored: VecDeque<Arc<Unstored>>,
    disk_failed: Timer,
    retry: Timer,
    /// The radio's channel has had no room for these. A later revision replaces an earlier.
    unsent_alerts: BTreeMap<usize, ToRadio>,
    unsent: VecDeque<ToRadio>,
}

impl AlertWriter {
    pub fn new(
        disk: Disk,
        history: &History,
        hold: Hold,
        health: Arc<Mutex<Health>>,
        on_alert: fn(&Alert, bool),
        channels: Channels,
    ) -> Self {
        AlertWriter {
            progress: Progress::default(),
            channels,
            retry: Timer::default(),
            disk,
            builder: AlertBuilder::new(
                Tracker::after(history.last_alert_id, &history.recent),
                ResumeState::default(),
            ),
            hold,
            health,
            on_alert,
            waiting: VecDeque::new(),
            held: history.recent_held.clone(),
            drops_recording: false,
            swaths: SwathPicker::default(),
            serial: 0,
            unstored: VecDeque::new(),
            disk_failed: Timer::default(),
            unsent_alerts: BTreeMap::new(),
            unsent: VecDeque::new(),
        }
    }

    pub fn run(mut self, stop: &AtomicBool) {
        let mut stopped_s = None;
        while stopped_s.is_none_or(|stopped_s| {
            self.channels.searched.is_some() && uptime_s() < stopped_s + LAST_FRAME_WAIT_S
        }) && self.turn(Duration::from_millis(50))
        {
            stopped_s = stopped_s.or(stop.load(Ordering::Relaxed).then(uptime_s));
        }
        self.write_waiting_frames();
        self.store();
        let saves = self
            .channels
            .requests
            .try_iter()
            .filter(|request| matches!(request, StoreRequest::Save(..)));
        saves.collect::<Vec<_>>().into_iter().for_each(|request| self.serve(request));
        self.write(FlightFolder::finish);
    }

    /// Waits at most `wait` for something to do. It gives false once the radio's loop has gone.
    pub fn turn(&mut self, wait: Duration) -> bool {
        self.progress.advance();
        select! {
            recv(self.channels.searched.clone().unwrap_or_else(never)) -> message => match message {
                Ok(ToAlertWriter::Frame(frame)) => self.take(*frame),
                Ok(ToAlertWriter::Recording { .. }) if self.drops_recording => {}
                Ok(ToAlertWriter::Recording { name, jpeg }) => _ = self.write(move |folder| folder.record(name, &jpeg)),
                Err(_) => self.channels.searched = None,
            },
            recv(self.channels.requests.clone()) -> request => match request {
                Ok(request) => self.serve(request),
                Err(_) => return false,
            },
            default(wait) => {}
        }
        if self.waiting.front().is_some_and(|condition| {
            self.channels.searched.is_none() || uptime_s() > condition.captured_s + GEOTAGGED_WAIT_S
        }) {
            self.write_waiting_frames();
        }
        if self.retry.is_due(uptime_s(), DISK_DOUBTED_S / 2.0) {
            self.store();
        }
        self.hand_on();
        true
    }

    fn take(&mut self, (frame, condition): (SearchedFrame, FrameCondition)) {
        let can_wait = condition.is_geotagged;
        self.waiting.push_back(condition);
        let located = self.builder.push(frame);
        self.write_frames(located);
        if !can_wait {
            self.write_waiting_frames();
        }
    }

    fn write_waiting_frames(&mut self) {
        let located = self.builder.finish();
        self.write_frames(located);
    }

    fn write_frames(&mut self, located: Vec<LocatedFrame>) {
        for frame in located {
            let condition = self.waiting.pop_front().unwrap_or_default();
            self.write_frame(frame, &condition);
        }
    }

    fn write_frame(&mut self, mut frame: LocatedFrame, condition: &FrameCondition) {
        let swath = self.swaths.pick(frame.facts.camera, frame.facts.footprint.as_ref());
        frame.overview_jpeg.take_if(|_| swath.is_none());
        self.unsent.extend(swath.map(ToRadio::Swath));

        let (mut held, mut to_tell) = (Vec::new(), Vec::new());
        for tracked in &mut frame.sightings {
            let is_spare = tracked.alert.sightings > CROPS_AN_ALERT && !tracked.is_telling();
            tracked.crop.take_if(|_| is_spare);
            let (TrackedSighting { sighting, alert, .. }, is_new) = (&*tracked, tracked.is_first());
            let is_crew = condition.is_low
                || condition.pose.is_some_and(|pose| self.hold.is_at_launch(&pose, sighting));
            let was_held = self.held.remove(&alert.id);
            let is_held = is_crew && (is_new || was_held);
            held.push(is_held);
            to_tell.extend((is_new || was_held && !is_held).then(|| (alert.clone(), is_held)));
            if is_held {
                self.held.insert(alert.id);
            } else {
                self.unsent_alerts
                    .insert(alert.id, ToRadio::Alert(Box::new(alert.clone()), frame.facts.taken_s));
            }
        }
        self.drops_recording = condition.is_recording_optional
            && !frame.sightings.iter().any(TrackedSighting::is_telling);
        frame.details.recording.take_if(|_| self.drops_recording);
        self.serial += 1;
        self.unstored.push_back(Arc::new(Unstored { serial: self.serial, frame, held }));
        self.store();
        to_tell.iter().for_each(|(alert, is_held)| (self.on_alert)(alert, *is_held));
    }

    /// Stores the frames in order. While the disk refuses, frames with sightings wait for it and the rest are dropped.
    fn store(&mut self) {
        while let Some(first) = self.unstored.front().cloned()
            && self.write(move |folder| folder.add(first.serial, &first.frame, &first.held))
        {
            self.unstored.pop_front();
        }
        let bytes = |own: &Arc<Unstored>| {
            let crops = own
                .frame
                .sightings
                .iter()
                .map(|tracked| 1000 + tracked.crop.as_ref().map_or(0, |crop| crop.jpeg.len()));
            crops.sum::<usize>() + own.frame.overview_jpeg.as_ref().map_or(0, Vec::len) + 10_000
        };
        self.unstored.retain(|own| own.frame.sightings.iter().any(TrackedSighting::is_telling));
        while self.unstored.iter().map(bytes).sum::<usize>() > MAX_UNSTORED_BYTES {
            let is_revision =
                |own: &Arc<Unstored>| own.frame.sightings.iter().all(|tracked| !tracked.is_first());
            self.unstored.remove(self.unstored.iter().position(is_revision).unwrap_or(0));
        }
    }

    /// Gives false if the job failed.
    fn write(
        &mut self,
        job: impl FnOnce(&mut FlightFolder) -> Result<()> + Send + 'static,
    ) -> bool {
        let outcome = self.disk.run(job);
        self.progress.advance();
        if let Err(error) = &outcome {
            if !self.disk_failed.is_within(uptime_s(), 6.0 * DISK_DOUBTED_S) {
                tracing::error!("{error:#}; the search goes on, and alerts are still sent");
            }
            self.disk_failed.start(uptime_s());
        }
        outcome.is_ok()
    }

    fn serve(&mut self, request: StoreRequest) {
        match request {
            StoreRequest::Save(id, delivery) => {
                _ = self.write(move |folder| folder.save(id, delivery))
            }
            StoreRequest::Picture(id, size) => {
                let answer =
                    self.picture(id, size).map(|picture| ToRadio::Picture(id, size, picture));
                self.unsent.push_back(answer.unwrap_or(ToRadio::PictureUnread(id)));
            }
        }
    }

    fn picture(&self, id: u32, size: PictureSize) -> Result<Option<RadioPicture>> {
        let mut unstored = self.unstored.iter().rev().flat_map(|own| &own.frame.sightings);
        let best = match unstored
            .find(|tracked| tracked.alert.id == id as usize && tracked.is_telling())
        {
            Some(tracked) => tracked.crop.clone().map(|crop| (tracked.sighting.bbox, crop)),
            None => self.disk.run(move |folder| folder.best_crop(id))?,
        };
        Ok(best.and_then(|(person, crop)| RadioPicture::fitted(person, &crop, size).ok()))
    }

    fn hand_on(&mut self) {
        let to_radio = &self.channels.to_radio;
        while !to_radio.is_full()
            && let Some(news) = self
                .unsent_alerts
                .pop_first()
                .map(|(_, news)| news)
                .or_else(|| self.unsent.pop_front())
        {
            _ = to_radio.send(news);
        }
        let mut health = self.health.lock();
        health.has_disk_failed = self.disk_failed.is_within(uptime_s(), DISK_DOUBTED_S);
        health.alerts_held = self.held.len() as u32;
    }
}
