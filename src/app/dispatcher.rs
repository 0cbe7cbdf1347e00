//! Has each frame stored, and only then hands its alerts and its coverage to the radio.
//!
//! A scan and a live search both go through here. They differ in what they do when the disk fails,
//! and neither can hold an alert back because of it.

use std::collections::{BTreeMap, VecDeque};

use crossbeam_channel::Sender;

use crate::domain::Alert;
use crate::link::{Swath, SwathPicker, ToRadio};
use crate::pipeline::{FrameFacts, LocatedFrame};

/// A search's way to its radio's loop, with whatever that loop has had no room for.
#[derive(Default)]
pub struct Dispatcher {
    to_radio: Option<Sender<ToRadio>>,
    swaths: SwathPicker,
    ahead_of_alerts: Option<ToRadio>,
    /// A later revision replaces an earlier.
    alerts: BTreeMap<usize, ToRadio>,
    behind_alerts: VecDeque<ToRadio>,
}

impl Dispatcher {
    /// Without a radio, it only has frames stored.
    pub fn new(to_radio: Option<Sender<ToRadio>>) -> Self {
        Dispatcher { to_radio, ..Dispatcher::default() }
    }

    /// `store` is also told whether the frame adds to the coverage that is sent. The alerts go
    /// whatever comes of it.
    pub fn store_then_send<T>(
        &mut self,
        frame: LocatedFrame,
        store: impl FnOnce(LocatedFrame, bool) -> T,
    ) -> T {
        let (swath, taken_s) = (self.swath_of(&frame.facts), frame.facts.taken_s);
        let alerts: Vec<Alert> =
            frame.sightings.iter().map(|tracked| tracked.alert.clone()).collect();
        let outcome = store(frame, swath.is_some());
        alerts.into_iter().for_each(|alert| self.queue_alert(alert, taken_s));
        self.behind_alerts.extend(swath.map(ToRadio::Swath));
        self.hand_on();
        outcome
    }

    /// Takes an alert that is stored already.
    pub fn queue_alert(&mut self, alert: Alert, taken_s: Option<f64>) {
        self.alerts.insert(alert.id, ToRadio::Alert(Box::new(alert), taken_s));
    }

    /// Takes a frame that is stored already.
    pub fn queue_coverage(&mut self, frame: &FrameFacts) {
        let swath = self.swath_of(frame);
        self.behind_alerts.extend(swath.map(ToRadio::Swath));
    }

    /// It replaces an earlier one that has not gone yet.
    pub fn queue_ahead_of_alerts(&mut self, news: ToRadio) {
        self.ahead_of_alerts = Some(news);
    }

    pub fn queue_behind_alerts(&mut self, news: ToRadio) {
        self.behind_alerts.push_back(news);
    }

    /// Hands on as much as the radio's channel has room for, and never waits.
    pub fn hand_on(&mut self) {
        while !self.to_radio.as_ref().is_some_and(Sender::is_full) && self.hand_on_next() {}
    }

    /// Waits for the radio's loop, which empties its channel whether or not the link is up.
    pub fn hand_on_all(&mut self) {
        while self.hand_on_next() {}
    }

    /// Gives false if nothing was waiting.
    fn hand_on_next(&mut self) -> bool {
        let next = (self.ahead_of_alerts.take())
            .or_else(|| self.alerts.pop_first().map(|(_, news)| news))
            .or_else(|| self.behind_alerts.pop_front());
        let Some(news) = next else { return false };
        if let Some(to_radio) = &self.to_radio {
            _ = to_radio.send(news);
        }
        true
    }

    fn swath_of(&mut self, frame: &FrameFacts) -> Option<Swath> {
        self.swaths.pick(frame.camera, frame.footprint.as_ref())
    }
}
