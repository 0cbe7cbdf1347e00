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
use super::same_search::{Answer, SameSearch, Whereabouts};
use super::search_loop::ToAlertWriter;
use super::unstored::Unstored;
use crate::domain::{Alert, PictureSize, Progress, Timer, now_s, uptime_s};
use crate::input::pose::Autopilot;
use crate::link::{RadioPicture, StoreRequest, SwathPicker, ToRadio};
use crate::mission::store::{History, LastFrame};
use crate::pipeline::{
    AlertBuilder, LocatedFrame, ResumeState, SearchedFrame, TrackedSighting, Tracker,
};

/// A photo's own heading may be wrong, so it waits this long for the next, as in a scan.
const GEOTAGGED_WAIT_S: f64 = 10.0;
/// The writer waits this long for a frame that is being searched when the program is told to stop.
const LAST_FRAME_WAIT_S: f64 = 1.5;
/// During a hover, later sightings keep a crop only if they are the best yet, or start an encounter.
const CROPS_AN_ALERT: usize = 10;
const DISK_DOUBTED_S: f64 = 10.0;
const ROOM_PERIOD_S: f64 = 2.0;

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
    on_alert: fn(&Alert),
    /// These belong to the frames that the builder holds.
    waiting: VecDeque<FrameCondition>,
    /// These alerts have been seen only at the launch point.
    near_launch: BTreeSet<usize>,
    /// The last frame had a sighting whose picture a reviewer will need.
    was_telling: bool,
    has_raised: bool,
    has_had_frame: bool,
    /// This is asked for as long as the mission may be another search's.
    question: Option<(SameSearch, Arc<Mutex<Autopilot>>)>,
    /// The radio gets this before any alert, since a new mission uses the same ids again.
    unsent_answer: Option<ToRadio>,
    room_checked: Timer,
    swaths: SwathPicker,
    unstored: Unstored,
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
        on_alert: fn(&Alert),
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
            near_launch: history
                .recent
                .iter()
                .filter(|own| own.0.is_near_launch)
                .map(|own| own.0.id)
                .collect(),
            was_telling: false,
            has_raised: false,
            has_had_frame: false,
            question: None,
            unsent_answer: None,
            room_checked: Timer::default(),
            swaths: SwathPicker::default(),
            unstored: Unstored::default(),
            disk_failed: Timer::default(),
            unsent_alerts: BTreeMap::new(),
            unsent: VecDeque::new(),
        }
    }

    /// The radio withholds the mission's alerts until this has an answer.
    pub fn ask_if_same_search(&mut self, last: LastFrame, autopilot: Arc<Mutex<Autopilot>>) {
        self.question = Some((SameSearch::new(last, uptime_s()), autopilot));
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
        self.hand_on();
        if self.unstored.alert_count() > 0
            && self.disk.run(FlightFolder::move_to_refuge).is_ok_and(|own| own)
        {
            self.store();
            self.write(FlightFolder::finish);
        }
    }

    /// Waits at most `wait` for something to do. It gives false once the radio's loop has gone.
    pub fn turn(&mut self, wait: Duration) -> bool {
        self.progress.advance();
        select! {
            recv(self.channels.searched.clone().unwrap_or_else(never)) -> message => match message {
                Ok(ToAlertWriter::Frame(frame)) => self.take(*frame),
                Ok(ToAlertWriter::Recording { is_optional: true, .. }) if !self.was_telling => {}
                Ok(ToAlertWriter::Recording { name, jpeg, .. }) => _ = self.write(move |folder| folder.record(&name, &jpeg)),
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
        if self.room_checked.is_due(uptime_s(), ROOM_PERIOD_S) {
            let room_bytes = self.disk.run(FlightFolder::room_bytes).ok().flatten();
            self.health.lock().room_bytes = room_bytes;
        }
        self.settle_search(None);
        self.hand_on();
        true
    }

    /// Acts on what the autopilot says of the place and the day, and on what a new frame does.
    fn settle_search(&mut self, frame: Option<(&SearchedFrame, &FrameCondition)>) {
        let Some((question, autopilot)) = &mut self.question else { return };
        let (time_s, autopilot) = (uptime_s(), autopilot.lock());
        let geotagged = frame.filter(|(_, own)| own.is_geotagged);
        let here = Whereabouts {
            place: frame
                .and_then(|(_, own)| own.pose)
                .or(autopilot.position(time_s).map(|own| own.1))
                .map(|own| own.place),
            date_s: geotagged.and_then(|(own, _)| own.facts.taken_s).or(autopilot.utc_s(time_s)),
            hears_autopilot: autopilot.is_heard(time_s),
            knows_camera: self.has_had_frame || self.channels.searched.is_none(),
            clock_s: now_s(),
        };
        drop(autopilot);
        let had_let_go = question.is_presumed;
        let Some(answer) = question.judge(time_s, here) else { return };
        self.question.take_if(|_| answer != Answer::PresumedSame);
        if answer != Answer::Other {
            return self.unsent_answer = Some(ToRadio::SendEarlier);
        }
        self.unsent_answer = Some(ToRadio::ForgetEarlier);
        // Once the radio has used a number, the new mission must count on from it.
        if !had_let_go && !self.has_raised && self.waiting.is_empty() {
            self.builder = AlertBuilder::new(Tracker::default(), ResumeState::default());
            self.near_launch.clear();
        }
        self.disk.begin_new_mission();
        self.write(FlightFolder::claim);
    }

    fn take(&mut self, (frame, condition): (SearchedFrame, FrameCondition)) {
        self.settle_search(Some((&frame, &condition)));
        self.has_had_frame = true;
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

        let mut to_tell = Vec::new();
        for tracked in &mut frame.sightings {
            let is_spare = tracked.alert.sightings > CROPS_AN_ALERT && !tracked.is_telling();
            tracked.crop.take_if(|_| is_spare);
            let (is_new, TrackedSighting { sighting, alert, .. }) = (tracked.is_first(), tracked);
            let may_be_crew = condition.is_low
                || condition.pose.is_some_and(|pose| self.hold.is_at_launch(&pose, sighting));
            let was_near_launch = self.near_launch.remove(&alert.id);
            alert.is_near_launch = may_be_crew && (is_new || was_near_launch);
            self.near_launch.extend(alert.is_near_launch.then_some(alert.id));
            to_tell
                .extend((is_new || was_near_launch != alert.is_near_launch).then(|| alert.clone()));
            self.unsent_alerts
                .insert(alert.id, ToRadio::Alert(Box::new(alert.clone()), frame.facts.taken_s));
            self.has_raised = true;
        }
        self.was_telling = frame.sightings.iter().any(TrackedSighting::is_telling);
        frame.details.recording.take_if(|_| condition.is_recording_optional && !self.was_telling);
        self.unstored.push(frame);
        self.store();
        to_tell.iter().for_each(self.on_alert);
    }

    /// Stores the frames in order. While the disk refuses, frames with sightings wait for it and the rest are dropped.
    fn store(&mut self) {
        while let Some((serial, frame)) = self.unstored.first()
            && self.write(move |folder| folder.add(serial, &frame))
        {
            self.unstored.note_first_stored();
        }
        self.unstored.trim();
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
        let best = match self.unstored.best_crop(id as usize) {
            Some(own) => own,
            None => self.disk.run(move |folder| folder.best_crop(id))?,
        };
        Ok(best.and_then(|(person, crop)| RadioPicture::fitted(person, &crop, size).ok()))
    }

    fn hand_on(&mut self) {
        let to_radio = &self.channels.to_radio;
        while !to_radio.is_full()
            && let Some(news) = (self.unsent_answer.take())
                .or_else(|| self.unsent_alerts.pop_first().map(|(_, news)| news))
                .or_else(|| self.unsent.pop_front())
        {
            _ = to_radio.send(news);
        }
        let mut health = self.health.lock();
        health.has_disk_failed = self.disk_failed.is_within(uptime_s(), DISK_DOUBTED_S);
        health.alerts_held = self.near_launch.len() as u32;
        health.alerts_unstored = self.unstored.alert_count();
    }
}
