//! A scan's uplink: each alert's text once, in order, whenever the link is up.

use std::time::{Duration, Instant};

use crossbeam_channel::{Receiver, RecvTimeoutError};

use super::LinkSettings;
use super::connection::Connection;
use super::encoder::Encoder;
use super::text::status_text;
use super::url::LinkUrl;
use crate::domain::Alert;

const HEARTBEAT_PERIOD: Duration = Duration::from_secs(1);
const RETRY_PERIOD: Duration = Duration::from_millis(100);
/// Bounds the time spent on a peer that never stops talking.
const MAX_READS: usize = 4;

#[derive(Clone, Debug)]
pub struct UplinkSettings {
    pub url: LinkUrl,
    pub system_id: u8,
    /// How long to keep trying a dead link after the last alert was raised.
    pub patience: Duration,
}

pub struct Uplink {
    settings: UplinkSettings,
    encoder: Encoder,
    connection: Connection,
    last_heartbeat: Option<Instant>,
}

impl Uplink {
    pub fn new(settings: UplinkSettings) -> Self {
        let (encoder, connection) =
            (Encoder::aircraft(settings.system_id), Connection::to(&settings.url));
        Uplink { settings, encoder, connection, last_heartbeat: None }
    }

    /// Runs until `raised` closes and every alert is sent, or patience ends. Returns how many went.
    ///
    /// `raised` may skip alerts when it is full: `stored` finds any alert by its id.
    pub fn run(
        mut self,
        raised: &Receiver<Alert>,
        stored: impl Fn(usize) -> Option<Alert>,
    ) -> usize {
        let mut sent = 0;
        let mut give_up_at = None;
        loop {
            let mut is_up = self.advance();
            if !is_up {
                // They are all in the store, and only an empty channel shows that it has closed.
                raised.try_iter().for_each(drop);
            }
            let wait =
                if is_up && stored(sent + 1).is_some() { Duration::ZERO } else { RETRY_PERIOD };
            let fresh = match raised.recv_timeout(wait) {
                Ok(alert) => Some(alert).filter(|alert| alert.id == sent + 1),
                Err(RecvTimeoutError::Timeout) => None,
                Err(RecvTimeoutError::Disconnected) => {
                    give_up_at.get_or_insert_with(|| Instant::now() + self.settings.patience);
                    None
                }
            };
            let next = fresh.or_else(|| stored(sent + 1));
            if let Some(alert) = next.as_ref().filter(|_| is_up) {
                let packet = self.encoder.alert(&status_text(alert));
                is_up = self.send(&packet);
                sent += usize::from(is_up);
            }
            match give_up_at {
                Some(_) if next.is_none() => return sent,
                Some(deadline) if !is_up && Instant::now() >= deadline => return sent,
                Some(_) if !is_up => std::thread::sleep(RETRY_PERIOD),
                _ => {}
            }
        }
    }

    /// Sends a heartbeat if one is due, as it always is while the link is down. True if it is up.
    fn advance(&mut self) -> bool {
        let is_due = self.last_heartbeat.is_none_or(|last| last.elapsed() >= HEARTBEAT_PERIOD);
        if is_due || self.connection.trouble().is_some() {
            self.last_heartbeat = Some(Instant::now());
            let packet = self.encoder.heartbeat();
            self.send(&packet);
        }
        self.connection.trouble().is_none()
    }

    fn send(&mut self, packet: &[u8]) -> bool {
        // Reading is the only way to learn that a peer has left before a write is lost to it.
        (0..MAX_READS).all(|_| matches!(self.connection.receive(&mut [0; 8192]), Some(1..)));
        let has_gone = self.connection.trouble().is_none() && self.connection.send(packet);
        if has_gone && matches!(self.settings.url, LinkUrl::Serial { .. }) {
            let time_s = packet.len() as f64 / LinkSettings::default().bytes_per_s;
            std::thread::sleep(Duration::from_secs_f64(time_s));
        }
        has_gone
    }
}
