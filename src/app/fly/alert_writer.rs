//! Turns searched frames into alerts, stores them, and only then hands them to the radio.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, never, select};
use parking_lot::Mutex;

use super::disk::{Disk, FlightFolder};
use super::frame_condition::FrameCondition;
use super::health::Health;
use super::hold::Hold;
use super::radio_task::ToRadio;
use super::search_loop::ToAlertWriter;
use crate::domain::{Alert, Progress, Timer, uptime_s};
use crate::geo::LatLon;
use crate::imaging::shrink;
use crate::link::{PictureSize, RadioPicture, StoreRequest, Swath};
use crate::mission::store::{LocatedFrame, TrackedSighting};
use crate::pipeline::{AlertBuilder, SearchedFrame};

/// A photo's own heading may be wrong, so it waits this long for the next, as in a scan.
const GEOTAGGED_WAIT_S: f64 = 10.0;
/// For the frame that is being searched when the program is told to stop.
const LAST_FRAME_WAIT_S: f64 = 1.5;
/// Of sightings that the disk has refused. Past it, their alerts still go, but without pictures.
const MAX_UNSTORED_BYTES: usize = 24 << 20;
/// During a hover, later sightings keep a crop only if they are the best yet.
const CROPS_AN_ALERT: usize = 10;
/// Of a footprint's shorter side: how far it must move to be worth sending.
const SWATH_STEP: f64 = 1.0 / 3.0;
const DISK_DOUBTED_S: f64 = 10.0;

struct Unstored {
    serial: u64,
    entry: LocatedFrame,
    held: Vec<bool>,
}

pub struct AlertWriter {
    pub progress: Progress,
    disk: Disk,
    builder: AlertBuilder,
    hold: Hold,
    health: Arc<Mutex<Health>>,
    on_alert: fn(&Alert, bool),
    /// Of the frame that the builder holds.
    waiting: Option<FrameCondition>,
    held: BTreeSet<usize>,
    last_swath: Vec<LatLon>,
    serial: u64,
    unstored: VecDeque<Arc<Unstored>>,
    disk_failed: Timer,
    /// What the operator's channel has had no room for. A later revision replaces an earlier.
    unsent_alerts: BTreeMap<usize, ToRadio>,
    unsent: VecDeque<ToRadio>,
}

impl AlertWriter {
    pub fn new(
        disk: Disk,
        last_alert_id: usize,
        hold: Hold,
        health: Arc<Mutex<Health>>,
        on_alert: fn(&Alert, bool),
    ) -> Self {
        AlertWriter {
            progress: Progress::default(),
            disk,
            builder: AlertBuilder::after(last_alert_id),
            hold,
            health,
            on_alert,
            waiting: None,
            held: BTreeSet::new(),
            last_swath: Vec::new(),
            serial: 0,
            unstored: VecDeque::new(),
            disk_failed: Timer::default(),
            unsent_alerts: BTreeMap::new(),
            unsent: VecDeque::new(),
        }
    }

    pub fn run(
        mut self,
        searched: &Receiver<ToAlertWriter>,
        needs: &Receiver<StoreRequest>,
        operator: &Sender<ToRadio>,
        stop: &AtomicBool,
    ) {
        let (mut searched, mut stopped_s, mut retry) =
            (Some(searched.clone()), None, Timer::default());
        while stopped_s.is_none_or(|stopped_s| {
            searched.is_some() && uptime_s() < stopped_s + LAST_FRAME_WAIT_S
        }) {
            self.progress.advance();
            select! {
                recv(searched.clone().unwrap_or_else(never)) -> kept => match kept {
                    Ok(ToAlertWriter::SearchedFrame(report)) => self.take(*report),
                    Ok(ToAlertWriter::Recording { name, jpeg }) => _ = self.write(move |folder| folder.record(name, &jpeg)),
                    Err(_) => searched = None,
                },
                recv(needs) -> need => match need {
                    Ok(need) => self.serve(need),
                    Err(_) => break,
                },
                default(Duration::from_millis(50)) => {}
            }
            if self.waiting.as_ref().is_some_and(|condition| {
                searched.is_none() || uptime_s() > condition.captured_s + GEOTAGGED_WAIT_S
            }) {
                self.hurry();
            }
            if retry.is_due(uptime_s(), DISK_DOUBTED_S / 2.0) {
                self.store();
            }
            self.hand_on(operator);
            stopped_s = stopped_s.or(stop.load(Ordering::Relaxed).then(uptime_s));
        }
        self.hurry();
        self.store();
        needs
            .try_iter()
            .filter(|need| matches!(need, StoreRequest::Save(..)))
            .for_each(|need| self.serve(need));
        self.write(FlightFolder::finish);
    }

    fn take(&mut self, (report, condition): (SearchedFrame, FrameCondition)) {
        let can_wait = condition.is_geotagged;
        if let Some((entry, condition)) =
            self.builder.push(report).zip(self.waiting.replace(condition))
        {
            self.keep(entry, &condition);
        }
        if !can_wait {
            self.hurry();
        }
    }

    fn hurry(&mut self) {
        if let Some((entry, condition)) = self.builder.finish().zip(self.waiting.take()) {
            self.keep(entry, &condition);
        }
    }

    fn keep(&mut self, mut entry: LocatedFrame, condition: &FrameCondition) {
        entry.frame.footprint.take_if(|_| condition.is_blind());
        let swath = self.swath(&entry);
        entry.overview_jpeg.take_if(|_| swath.is_none());
        self.unsent.extend(swath.map(ToRadio::Swath));

        let (mut held, mut to_tell) = (Vec::new(), Vec::new());
        for seen in &mut entry.seen {
            let is_spare = seen.alert.sightings > CROPS_AN_ALERT && !seen.is_best();
            seen.crop.take_if(|_| is_spare);
            let (TrackedSighting { sighting, alert, .. }, is_new) =
                (&*seen, seen.alert.sightings == 1);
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
                    .insert(alert.id, ToRadio::Alert(Box::new(alert.clone()), entry.frame.taken_s));
            }
        }
        self.serial += 1;
        self.unstored.push_back(Arc::new(Unstored { serial: self.serial, entry, held }));
        self.store();
        to_tell.iter().for_each(|(alert, is_held)| (self.on_alert)(alert, *is_held));
    }

    fn swath(&mut self, entry: &LocatedFrame) -> Option<Swath> {
        let swath = Swath::of(entry.frame.camera?, entry.frame.footprint.as_ref()?)?;
        let corners = swath.footprint()?.1.seen;
        let step_m =
            SWATH_STEP * corners[0].distance_m(corners[1]).min(corners[1].distance_m(corners[2]));
        let has_moved = corners
            .iter()
            .zip(&self.last_swath)
            .any(|(now, before)| now.distance_m(*before) > step_m);
        (has_moved || self.last_swath.is_empty()).then(|| {
            self.last_swath = corners;
            swath
        })
    }

    /// In order. While the disk refuses, frames with sightings wait for it and the rest are dropped.
    fn store(&mut self) {
        while let Some(first) = self.unstored.front().cloned()
            && self.write(move |folder| folder.add(first.serial, &first.entry, &first.held))
        {
            self.unstored.pop_front();
        }
        let bytes = |own: &Arc<Unstored>| {
            let crops = own
                .entry
                .seen
                .iter()
                .map(|seen| 1000 + seen.crop.as_ref().map_or(0, |crop| crop.jpeg.len()));
            crops.sum::<usize>() + own.entry.overview_jpeg.as_ref().map_or(0, Vec::len) + 10_000
        };
        self.unstored.retain(|own| own.entry.seen.iter().any(TrackedSighting::is_best));
        while self.unstored.iter().map(bytes).sum::<usize>() > MAX_UNSTORED_BYTES {
            let is_revision =
                |own: &Arc<Unstored>| own.entry.seen.iter().all(|seen| seen.alert.sightings > 1);
            self.unstored.remove(self.unstored.iter().position(is_revision).unwrap_or(0));
        }
    }

    /// False if it failed.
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

    fn serve(&mut self, need: StoreRequest) {
        match need {
            StoreRequest::Save(id, delivery) => {
                _ = self.write(move |folder| folder.save(id, delivery))
            }
            StoreRequest::Picture(id, size) => {
                // With no answer the outbox asks again, by when the disk may be back.
                if let Ok(picture) = self.picture(id, size) {
                    self.unsent.push_back(ToRadio::Picture(id, size, picture));
                }
            }
        }
    }

    fn picture(&self, id: u32, size: PictureSize) -> Result<Option<RadioPicture>> {
        let mut unstored = self.unstored.iter().rev().flat_map(|own| &own.entry.seen);
        let best = match unstored.find(|seen| seen.alert.id == id as usize && seen.is_best()) {
            Some(seen) => seen.crop.clone().map(|crop| (seen.sighting.bbox, crop)),
            None => self.disk.run(move |folder| Ok(folder.crop(id).ok().flatten()))?,
        };
        let context = if size == PictureSize::Thumbnail { 1.8 } else { 100.0 };
        Ok(best.and_then(|(person, crop)| {
            let small = shrink(&crop, person, context, size.most_jpeg_bytes()).ok()?;
            Some(RadioPicture::new(person, small.view, small.jpeg))
        }))
    }

    fn hand_on(&mut self, operator: &Sender<ToRadio>) {
        while !operator.is_full()
            && let Some(news) = self
                .unsent_alerts
                .pop_first()
                .map(|(_, news)| news)
                .or_else(|| self.unsent.pop_front())
        {
            _ = operator.send(news);
        }
        let mut health = self.health.lock();
        health.has_disk_failed = self.disk_failed.is_within(uptime_s(), DISK_DOUBTED_S);
        health.alerts_held = self.held.len() as u32;
    }
}
