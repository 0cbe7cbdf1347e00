//! The one loop that works the sending end of a link, for `fly`, `check` and `scan` alike.

use std::sync::Arc;

use crossbeam_channel::{Receiver, TryRecvError};
use parking_lot::Mutex;

use super::encoder::Notice;
use super::outbox::Outbox;
use super::protocol::{RadioPicture, Swath};
use super::radio::Radio;
use crate::domain::{Alert, Delivery, PictureSize, Run, Timer, uptime_s};
use crate::input::pose::{Autopilot, WANTED_RATES};

/// An autopilot forgets the rates when it restarts, and an old one ignores them.
const ASK_AGAIN_S: f64 = 30.0;

/// What other threads give the loop to send.
pub enum ToRadio {
    /// The alert comes with when it was seen, in seconds since 1970.
    Alert(Box<Alert>, Option<f64>),
    /// This answers the outbox's request for an alert's picture.
    Picture(u32, PictureSize, Option<RadioPicture>),
    /// The disk failed to give this alert's picture.
    PictureUnread(u32),
    Swath(Swath),
    /// The alerts of earlier runs are of this search, as far as is known.
    SendEarlier,
    /// They are of another search.
    ForgetEarlier,
}

pub struct RadioLoop {
    pub radio: Radio,
    pub outbox: Outbox,
    autopilot: Option<Arc<Mutex<Autopilot>>>,
    rates_asked: Timer,
}

impl RadioLoop {
    /// `autopilot` is given all that is heard, and the outbox speaks as part of its vehicle.
    pub fn new(radio: Radio, outbox: Outbox, autopilot: Option<Arc<Mutex<Autopilot>>>) -> Self {
        RadioLoop { radio, outbox, autopilot, rates_asked: Timer::default() }
    }

    /// Takes turns until `each_turn` gives a result.
    pub fn run<T>(&mut self, mut each_turn: impl FnMut(&mut Self, f64) -> Option<T>) -> T {
        loop {
            if let Some(result) = self.turn(&mut each_turn) {
                return result;
            }
        }
    }

    /// Listens, calls `work` with the time, and sends unless that gives a result.
    ///
    /// A turn takes about 10 ms, and never waits for the link.
    pub fn turn<T>(&mut self, work: impl FnOnce(&mut Self, f64) -> Option<T>) -> Option<T> {
        self.radio.receive(|heard_s, packet| {
            if let Some(autopilot) = &self.autopilot {
                autopilot.lock().receive(heard_s, &packet);
            }
            self.outbox.receive(heard_s, &packet);
        });
        let now_s = uptime_s();
        self.follow_autopilot(now_s);
        let result = work(self, now_s);
        if result.is_none() {
            self.radio.send(|| self.outbox.poll(now_s));
        }
        result
    }

    /// Moves all that waits into the outbox, with alerts under `run`. It gives false once the
    /// channel has closed.
    pub fn take_from(&mut self, channel: &Receiver<ToRadio>, run: Run) -> bool {
        loop {
            match channel.try_recv() {
                Ok(ToRadio::Alert(alert, taken_s)) => {
                    self.outbox.raise(run, &alert, taken_s, Delivery::default())
                }
                Ok(ToRadio::Picture(id, size, picture)) => self.outbox.supply(id, size, picture),
                Ok(ToRadio::PictureUnread(id)) => self.outbox.postpone_picture(uptime_s(), id),
                Ok(ToRadio::Swath(swath)) => self.outbox.add_swath(swath),
                Ok(ToRadio::SendEarlier) => self.outbox.let_all_go(),
                Ok(ToRadio::ForgetEarlier) => {
                    let notice = Notice::NewMission(self.outbox.forget_earlier());
                    self.outbox.announce(notice);
                }
                Err(error) => return error == TryRecvError::Empty,
            }
        }
    }

    /// Asks the autopilot for its pose at first, and again whenever that comes slowly.
    fn follow_autopilot(&mut self, now_s: f64) {
        let Some(autopilot) = self.autopilot.as_ref().map(|shared| shared.lock()) else { return };
        if let Some(system) = autopilot.system() {
            self.outbox.set_system(system);
        }
        if let Some(component) = autopilot.component() {
            self.outbox.set_autopilot_component(component);
        }
        if !autopilot.is_heard(now_s) || !autopilot.is_certain() {
            return self.rates_asked = Timer::default();
        }
        let again_s = if autopilot.is_quick(now_s) { f64::INFINITY } else { ASK_AGAIN_S };
        if self.rates_asked.is_due(now_s, again_s) {
            self.outbox.ask_autopilot(&WANTED_RATES);
        }
    }
}
