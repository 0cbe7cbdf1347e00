//! Sends a scan's alerts over a link as a flight does, and decides when waiting is of no more use.

use std::sync::atomic::{AtomicU32, Ordering};

use crossbeam_channel::Receiver;

use crate::domain::{Run, uptime_s};
use crate::link::{
    Connection, LinkSettings, LinkUrl, Outbox, Radio, RadioLoop, RadioPicture, Status,
    StoreRequest, ToRadio,
};
use crate::mission::store::FlightRecord;

/// A ground that is there answers within this long, and a link that works opens within it.
const ANSWER_S: f64 = 2.0;
/// A ground that is heard, and stores nothing for this long, has a full disk.
const STALLED_S: f64 = 120.0;
/// The last status gets this long to go.
const FAREWELL_S: f64 = 1.0;

pub struct ScanLink {
    pub url: LinkUrl,
    pub settings: LinkSettings,
    pub system_id: u8,
    /// After the last frame, the scan waits this long for a dead link or a silent ground.
    pub patience_s: f64,
    /// This names this start of the scan.
    pub run: Run,
}

#[derive(Clone, Copy, Default)]
pub struct Sent {
    pub texts: usize,
    /// A ground has stored this many of the alerts. It is `None` if no ground answered.
    pub stored: Option<usize>,
}

/// Runs until `channel` has closed and all is sent, or until waiting is of no more use.
pub fn send(
    link: &ScanLink,
    flight: FlightRecord,
    channel: &Receiver<ToRadio>,
    frames: &AtomicU32,
) -> Sent {
    let mut outbox = Outbox::new(&link.settings, link.run, uptime_s());
    outbox.set_system(link.system_id);
    // A resumed scan's alerts keep their first run, so that the ground knows those that it has.
    let alerts_run = flight.run.unwrap_or(link.run);
    let (mut sent, mut wait) = (Sent::default(), Wait::new(link.patience_s));
    let mut radio_loop = RadioLoop::new(Radio::start(Connection::to(&link.url)), outbox, None);
    let mut status = Status::default();
    radio_loop.run(|radio_loop, now_s| {
        status.frames_searched = frames.load(Ordering::Acquire);
        let is_scanning = radio_loop.take_from(channel, alerts_run);
        let RadioLoop { radio, outbox, .. } = radio_loop;
        while let Some(request) = outbox.next_request() {
            if let StoreRequest::Picture(id, size) = request {
                let Ok(crop) = flight.best_crop(id as usize) else {
                    outbox.postpone_picture(now_s, id);
                    continue;
                };
                let fitted = |(person, crop)| RadioPicture::fitted(person, &crop, size).ok();
                outbox.supply(id, size, crop.and_then(fitted));
            }
        }
        if status.frames_searched > 0 {
            outbox.set_status(status.clone());
        }
        if radio.is_idle() {
            sent.texts = outbox.alert_count() - outbox.texts_waiting(now_s);
        }
        if outbox.hears_receiver(now_s) {
            sent.stored = Some(outbox.alert_count() - outbox.alerts_waiting());
        }
        let turn = Turn {
            is_scanning,
            is_link_up: radio.trouble().is_none(),
            has_texts_left: sent.texts < outbox.alert_count(),
            is_offering: status.frames_searched > 0,
            hears_ground: outbox.hears_receiver(now_s),
            undelivered: outbox.undelivered_count(),
        };
        wait.is_over(now_s, turn).then_some(())
    });
    if sent.stored.is_some() {
        radio_loop.outbox.set_status(Status { has_ended: true, ..status });
        let end_s = uptime_s() + FAREWELL_S;
        radio_loop.run(|_, now_s| (now_s > end_s).then_some(()));
    }
    radio_loop.radio.close();
    sent
}

/// How things stand at one turn of the radio's loop.
#[derive(Clone, Copy)]
struct Turn {
    is_scanning: bool,
    is_link_up: bool,
    has_texts_left: bool,
    /// This is true once the status goes out, which is what a ground answers.
    is_offering: bool,
    hears_ground: bool,
    undelivered: usize,
}

/// Decides when a scan may stop sending.
#[derive(Default)]
struct Wait {
    patience_s: f64,
    first_s: Option<f64>,
    scanning_s: f64,
    /// Since then, a ground that is there could have answered.
    offered_s: Option<f64>,
    ground_heard_s: Option<f64>,
    /// This holds what the ground lacks, and since when.
    undelivered: (usize, f64),
}

impl Wait {
    fn new(patience_s: f64) -> Self {
        Wait { patience_s, ..Wait::default() }
    }

    fn is_over(&mut self, now_s: f64, turn: Turn) -> bool {
        let first_s = *self.first_s.get_or_insert(now_s);
        if turn.is_link_up && turn.is_offering && !turn.has_texts_left {
            self.offered_s.get_or_insert(now_s);
        }
        if turn.hears_ground {
            self.ground_heard_s = Some(now_s);
        }
        if turn.is_scanning || turn.has_texts_left || turn.undelivered != self.undelivered.0 {
            self.undelivered = (turn.undelivered, now_s);
        }
        if turn.is_scanning {
            self.scanning_s = now_s;
            return false;
        }
        let has_waited = |since_s: f64| now_s >= since_s.max(self.scanning_s) + self.patience_s;
        match self.ground_heard_s {
            _ if turn.has_texts_left => {
                !turn.is_link_up && has_waited(0.0) && now_s >= first_s + ANSWER_S
            }
            Some(_) if turn.undelivered == 0 => true,
            Some(_) if turn.hears_ground => now_s >= self.undelivered.1 + STALLED_S,
            Some(heard_s) => has_waited(heard_s),
            None => {
                let since_s = self.offered_s.unwrap_or(self.scanning_s);
                now_s >= since_s + ANSWER_S
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Gives the second at which a scan that ends at second 5 stops, if the rest goes as `later` says.
    fn stops_s(later: impl Fn(f64, &mut Turn)) -> Option<u32> {
        let mut wait = Wait::new(10.0);
        (0..1000).find(|&second| {
            let mut turn = Turn {
                is_scanning: second <= 5,
                is_link_up: true,
                has_texts_left: false,
                is_offering: true,
                hears_ground: false,
                undelivered: 9,
            };
            later(second.into(), &mut turn);
            wait.is_over(second.into(), turn)
        })
    }

    #[test]
    fn a_scan_waits_only_as_long_as_waiting_can_deliver_something() {
        assert_eq!(stops_s(|_, _| {}), Some(6));
        assert_eq!(
            stops_s(|_, turn| (turn.has_texts_left, turn.is_link_up) = (true, false)),
            Some(15)
        );
        assert_eq!(stops_s(|now_s, turn| turn.has_texts_left = now_s < 300.0), Some(302));
        assert_eq!(stops_s(|now_s, turn| turn.hears_ground = now_s <= 20.0), Some(30));
        assert_eq!(stops_s(|_, turn| turn.hears_ground = true), Some(125));
        let slow_ground = |now_s: f64, turn: &mut Turn| {
            (turn.hears_ground, turn.undelivered) = (true, 9 - (now_s / 100.0) as usize);
        };
        assert_eq!(stops_s(slow_ground), Some(900));
    }
}
