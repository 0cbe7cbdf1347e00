//! Turns searched frames into alerts, has them stored and sent, and answers the radio's requests.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, never, select};
use glam::DVec2;
use parking_lot::Mutex;

use super::adjustments::Adjuster;
use super::disk::Storage;
use super::flight_folder::FlightFolder;
use super::frame_condition::FrameCondition;
use super::frame_store::FrameStore;
use super::health::Health;
use super::hold::Hold;
use super::same_search::{Answer, SameSearch, Whereabouts};
use super::search_loop::ToAlertWriter;
use crate::app::dispatcher::Dispatcher;
use crate::domain::{Alert, PictureSize, Progress, now_s, uptime_s};
use crate::input::pose::Autopilot;
use crate::link::{RadioPicture, StoreRequest, ToRadio};
use crate::pipeline::{
    AlertBuilder, LocatedFrame, ResumeState, SearchedFrame, TrackedSighting, Tracker,
};

/// A photo's own heading may be wrong, so it waits this long for the next, as in a scan.
const GEOTAGGED_WAIT_S: f64 = 10.0;
/// The writer waits this long for a frame that is being searched when the program is told to stop.
const LAST_FRAME_WAIT_S: f64 = 1.5;
/// During a hover, later sightings keep a crop only if they are the best yet, or start an encounter.
const CROPS_AN_ALERT: usize = 10;

pub type OnAlert = Box<dyn Fn(&Alert, bool) + Send>;

/// What the alert writer has of a radio's loop.
pub struct RadioEnds {
    pub to_radio: Sender<ToRadio>,
    pub requests: Receiver<StoreRequest>,
    /// Its place and date decide whether the mission's earlier alerts are of this search. The radio
    /// withholds them until then.
    pub autopilot: Arc<Mutex<Autopilot>>,
}

pub struct AlertWriter {
    /// This is `None` once the search has ended.
    searched: Option<Receiver<ToAlertWriter>>,
    requests: Option<Receiver<StoreRequest>>,
    builder: AlertBuilder<FrameCondition>,
    /// The builder holds frames, and has given none back since the one that was exposed at this time.
    waiting_since_s: Option<f64>,
    store: FrameStore,
    dispatcher: Dispatcher,
    hold: Hold,
    health: Arc<Mutex<Health>>,
    adjuster: Adjuster,
    on_alert: OnAlert,
    /// These alerts have been seen only at the launch point.
    near_launch: BTreeSet<usize>,
    /// The last frame had a sighting whose picture a reviewer will need.
    was_telling: bool,
    has_raised: bool,
    has_had_frame: bool,
    /// This is asked for as long as the mission may be another search's.
    question: Option<(SameSearch, Arc<Mutex<Autopilot>>)>,
}

impl AlertWriter {
    pub fn new(
        Storage { disk, history, .. }: Storage,
        searched: Receiver<ToAlertWriter>,
        radio: Option<RadioEnds>,
        hold: Hold,
        health: Arc<Mutex<Health>>,
        adjuster: Adjuster,
        on_alert: OnAlert,
    ) -> Self {
        let tracker = Tracker::after(history.last_alert_id, &history.recent);
        let near_launch = history.recent.iter().filter(|(alert, _)| alert.is_near_launch);
        let question = (history.last_frame.zip(radio.as_ref()))
            .map(|(last, radio)| (SameSearch::new(last, uptime_s()), radio.autopilot.clone()));
        let (to_radio, requests) = radio.map(|radio| (radio.to_radio, radio.requests)).unzip();
        AlertWriter {
            searched: Some(searched),
            requests,
            builder: AlertBuilder::new(tracker, ResumeState::default()),
            waiting_since_s: None,
            store: FrameStore::new(disk),
            dispatcher: Dispatcher::new(to_radio),
            hold,
            health,
            adjuster,
            on_alert,
            near_launch: near_launch.map(|(alert, _)| alert.id).collect(),
            was_telling: false,
            has_raised: false,
            has_had_frame: false,
            question,
        }
    }

    pub fn progress(&self) -> &Progress {
        &self.store.progress
    }

    pub fn run(mut self, stop: &AtomicBool) {
        let mut stopped_s = None;
        while stopped_s.is_none_or(|stopped_s| {
            self.searched.is_some() && uptime_s() < stopped_s + LAST_FRAME_WAIT_S
        }) && self.turn(Duration::from_millis(50))
        {
            stopped_s = stopped_s.or(stop.load(Ordering::Relaxed).then(uptime_s));
        }
        self.write_waiting_frames();
        self.store.store_waiting();
        let requests = self.requests.iter().flat_map(Receiver::try_iter);
        let saves = requests.filter(|request| matches!(request, StoreRequest::Save(..)));
        saves.collect::<Vec<_>>().into_iter().for_each(|request| self.serve(request));
        self.store.write(FlightFolder::finish);
        self.hand_on();
        self.store.rescue_unstored();
    }

    /// Waits at most `wait` for something to do. It gives false once the radio's loop has gone.
    pub fn turn(&mut self, wait: Duration) -> bool {
        self.progress().advance();
        select! {
            recv(self.searched.clone().unwrap_or_else(never)) -> message => match message {
                Ok(ToAlertWriter::Frame(frame)) => self.take(*frame),
                Ok(ToAlertWriter::Recording { is_optional: true, .. }) if !self.was_telling => {}
                Ok(ToAlertWriter::Recording { name, jpeg, .. }) => _ = self.store.write(move |folder| folder.record(&name, &jpeg)),
                Err(_) => self.searched = None,
            },
            recv(self.requests.clone().unwrap_or_else(never)) -> request => match request {
                Ok(request) => self.serve(request),
                Err(_) => return false,
            },
            default(wait) => {}
        }
        let is_overdue =
            |since_s| self.searched.is_none() || uptime_s() > since_s + GEOTAGGED_WAIT_S;
        if self.waiting_since_s.is_some_and(is_overdue) {
            self.write_waiting_frames();
        }
        self.store.tend();
        self.settle_search(None);
        self.hand_on();
        true
    }

    /// Acts on what the autopilot says of the place and the day, and on what a new frame does.
    fn settle_search(&mut self, frame: Option<(&SearchedFrame, &FrameCondition)>) {
        let Some((question, autopilot)) = &mut self.question else { return };
        let (time_s, autopilot) = (uptime_s(), autopilot.lock());
        let geotagged = frame.filter(|(_, condition)| condition.is_geotagged);
        let here = Whereabouts {
            place: frame
                .and_then(|(_, condition)| condition.pose)
                .or(autopilot.position(time_s).map(|(_, pose)| pose))
                .map(|pose| pose.place),
            date_s: geotagged
                .and_then(|(photo, _)| photo.facts.taken_s)
                .or(autopilot.utc_s(time_s)),
            hears_autopilot: autopilot.is_heard(time_s),
            knows_camera: self.has_had_frame || self.searched.is_none(),
            clock_s: now_s(),
        };
        drop(autopilot);
        let had_let_go = question.is_presumed;
        let Some(answer) = question.judge(time_s, here) else { return };
        self.question.take_if(|_| answer != Answer::PresumedSame);
        // The answer goes before any alert, since a new mission uses the same ids again.
        if answer != Answer::Other {
            return self.dispatcher.queue_ahead_of_alerts(ToRadio::SendEarlier);
        }
        self.dispatcher.queue_ahead_of_alerts(ToRadio::ForgetEarlier);
        // Once the radio has used a number, the new mission must count on from it.
        if !had_let_go && !self.has_raised && self.waiting_since_s.is_none() {
            self.builder = AlertBuilder::new(Tracker::default(), ResumeState::default());
            self.near_launch.clear();
        }
        self.store.begin_new_mission();
        self.adjuster.begin_new_search(&mut self.store);
    }

    fn take(&mut self, (frame, condition): (SearchedFrame, FrameCondition)) {
        self.settle_search(Some((&frame, &condition)));
        self.has_had_frame = true;
        let (can_wait, captured_s) = (condition.is_geotagged, condition.captured_s);
        let located = self.builder.push(frame, condition);
        self.write_frames(located);
        self.waiting_since_s.get_or_insert(captured_s);
        if !can_wait {
            self.write_waiting_frames();
        }
    }

    fn write_waiting_frames(&mut self) {
        let located = self.builder.finish();
        self.write_frames(located);
    }

    fn write_frames(&mut self, located: Vec<(LocatedFrame, FrameCondition)>) {
        for (frame, condition) in located {
            self.waiting_since_s = None;
            let size_px = DVec2::from(frame.details.size_px.unwrap_or_default().map(f64::from));
            let motion = frame.details.measured.as_ref().and_then(|kept| kept.motion(size_px));
            let camera = (size_px, frame.details.is_thermal);
            self.write_frame(frame, &condition);
            self.adjuster
                .measure(|measurer| measurer.push(camera, condition.possible_poses, motion));
        }
    }

    fn write_frame(&mut self, mut frame: LocatedFrame, condition: &FrameCondition) {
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
            self.has_raised = true;
        }
        self.was_telling = frame.sightings.iter().any(TrackedSighting::is_telling);
        frame.details.recording.take_if(|_| condition.is_recording_optional && !self.was_telling);
        self.dispatcher.store_then_send(frame, |mut frame, adds_coverage| {
            frame.overview_jpeg.take_if(|_| !adds_coverage);
            self.store.add(frame);
            to_tell
                .iter()
                .for_each(|alert| (self.on_alert)(alert, self.store.has_stored(alert.id)));
        });
    }

    fn serve(&mut self, request: StoreRequest) {
        match request {
            StoreRequest::Save(id, delivery) => {
                _ = self.store.write(move |folder| folder.save(id, delivery))
            }
            StoreRequest::Colour(wish) => self.adjuster.grant(&wish, &mut self.store),
            StoreRequest::Picture(id, size) => {
                let answer =
                    self.picture(id, size).map(|picture| ToRadio::Picture(id, size, picture));
                self.dispatcher.queue_behind_alerts(answer.unwrap_or(ToRadio::PictureUnread(id)));
            }
        }
    }

    fn picture(&self, id: u32, size: PictureSize) -> Result<Option<RadioPicture>> {
        let best = self.store.best_crop(id)?;
        Ok(best.and_then(|(person, crop)| RadioPicture::fitted(person, &crop, size).ok()))
    }

    fn hand_on(&mut self) {
        self.dispatcher.hand_on();
        let mut health = self.health.lock();
        self.store.report(&mut health);
        health.is_search_settled =
            self.question.as_ref().is_none_or(|(asked, _)| asked.is_presumed);
        health.alerts_held = self.near_launch.len() as u32;
    }
}
