//! One alert's way to the ground: when its text and its message are next due.

use crate::domain::{Alert, Delivery, PictureSize, Timer};
use crate::geo::Position;
use crate::link::protocol::{AlertKey, AlertMessage};
use crate::link::text::status_text;

/// Before each sending of the text. Nothing acknowledges a STATUSTEXT, so it is repeated.
const TEXT_GAPS_S: [f64; 4] = [0.0, 5.0, 15.0, 45.0];
/// A pin that moves less than this, or than its radius, is not worth a new text.
const MOVED_M: f64 = 15.0;
const MOST_NEW_TEXTS: u8 = 3;
const FIRST_RETRY_S: f64 = 1.5;
const LONGEST_RETRY_S: f64 = 24.0;
/// For a link that only works downwards.
const TRIES_UNANSWERED: u32 = 3;
/// Loss alone hardly explains more than this many. Such an alert must not block every picture.
const URGENT_TRIES: u32 = 12;
/// Someone in view is seen again in every frame.
const REVISION_GAP_S: f64 = 5.0;

/// Who is known to be listening.
#[derive(Clone, Copy)]
pub struct Listeners {
    /// This is false if the outbox sends the texts by itself, once each.
    pub wants_texts: bool,
    pub has_station: bool,
    pub has_receiver: bool,
    /// With a key, no message can be addressed until a receiver has answered once.
    pub can_address: bool,
}

/// What an alert has to send next. The most urgent comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    FirstText,
    NewAlert,
    FirstHeardText,
    Revision,
    RepeatedText,
}

pub struct PendingAlert {
    pub message: AlertMessage,
    pub strength: f64,
    pub delivery: Delivery,
    pub is_larger_wanted: bool,
    pub is_picture_lost: bool,
    pub read_failed: Timer,
    text: String,
    /// As the text last gave it.
    told: Option<Position>,
    new_texts: u8,
    unheard_texts: u8,
    text_sent_s: f64,
    tries: u32,
    /// This counts the answers in a row in which the ground said that it could not store the alert.
    refusals: u32,
    message_sent_s: f64,
}

impl PendingAlert {
    pub fn new(key: AlertKey, alert: &Alert, taken_s: Option<f64>, delivery: Delivery) -> Self {
        PendingAlert {
            message: AlertMessage::of(key, alert, taken_s),
            strength: alert.strength(),
            delivery,
            is_larger_wanted: false,
            is_picture_lost: false,
            read_failed: Timer::default(),
            text: status_text(alert),
            told: alert.position,
            new_texts: 0,
            unheard_texts: u8::from(delivery != Delivery::default()),
            text_sent_s: f64::NEG_INFINITY,
            tries: 0,
            refusals: 0,
            message_sent_s: f64::NEG_INFINITY,
        }
    }

    pub fn revise(&mut self, alert: &Alert, taken_s: Option<f64>) {
        (self.message, self.strength, self.text) = (
            AlertMessage::of(self.message.key, alert, taken_s),
            alert.strength(),
            status_text(alert),
        );
        let has_moved = alert.position.is_some_and(|now| {
            self.told
                .is_none_or(|told| told.place.distance_m(now.place) > MOVED_M.max(now.radius_m))
        });
        if has_moved && self.new_texts < MOST_NEW_TEXTS {
            (self.told, self.unheard_texts, self.delivery.heard_texts) = (alert.position, 0, 0);
            self.new_texts += 1;
        }
    }

    pub fn is_acknowledged(&self) -> bool {
        self.delivery.revision > 0
    }

    /// Says whether the ground lacks it, and is likely to store the next try.
    pub fn is_unanswered(&self) -> bool {
        !self.is_acknowledged() && self.failures() == 0
    }

    /// Counts the tries that failed for some other reason than a lost packet.
    fn failures(&self) -> u32 {
        self.refusals.max(self.tries.saturating_sub(URGENT_TRIES))
    }

    pub fn due(&self, now_s: f64, listeners: Listeners) -> Option<Due> {
        let text = self.text_due(now_s, listeners).filter(|_| listeners.wants_texts);
        [text, self.message_due(now_s, listeners)].into_iter().flatten().min()
    }

    /// Sendings that nobody may have heard are counted apart, so an outage cannot use them all up.
    fn text_due(&self, now_s: f64, listeners: Listeners) -> Option<Due> {
        let heard = self.delivery.heard_texts;
        let count = if listeners.has_station { heard } else { self.unheard_texts.max(heard) };
        match count {
            0 if self.unheard_texts == 0 && self.new_texts == 0 => Some(Due::FirstText),
            0 => Some(Due::FirstHeardText),
            _ if self.is_acknowledged() => None,
            _ => (now_s - self.text_sent_s >= *TEXT_GAPS_S.get(usize::from(count))?)
                .then_some(Due::RepeatedText),
        }
    }

    fn message_due(&self, now_s: f64, listeners: Listeners) -> Option<Due> {
        let may_try =
            listeners.has_receiver || listeners.can_address && self.tries < TRIES_UNANSWERED;
        let (due, least_s) = match self.delivery.revision {
            0 => (Due::NewAlert, 0.0),
            _ => (Due::Revision, REVISION_GAP_S),
        };
        // A ground that is heard has only lost a packet, so the tries slow down only if it refuses.
        let failures = if listeners.has_receiver { self.failures() } else { self.tries };
        let backoff_s = FIRST_RETRY_S * f64::from(failures.saturating_sub(1)).exp2();
        let is_due = now_s - self.message_sent_s >= backoff_s.clamp(least_s, LONGEST_RETRY_S);
        (self.delivery.revision < self.message.revision && may_try && is_due).then_some(due)
    }

    pub fn send_text(&mut self, now_s: f64, listeners: Listeners) -> &str {
        *(if listeners.has_station {
            &mut self.delivery.heard_texts
        } else {
            &mut self.unheard_texts
        }) += 1;
        self.text_sent_s = now_s;
        &self.text
    }

    pub fn send_message(&mut self, now_s: f64) -> AlertMessage {
        (self.tries, self.message_sent_s) = (self.tries.saturating_add(1), now_s);
        self.message.clone()
    }

    pub fn retry_soon(&mut self) {
        (self.tries, self.refusals) = (0, 0);
    }

    /// It is believed even if it says less than the last, since the ground may have a new folder.
    pub fn acknowledge(&mut self, revision: u32, picture: Option<PictureSize>) {
        if revision != self.delivery.revision {
            self.retry_soon();
        } else if revision == 0 {
            self.refusals = self.refusals.saturating_add(1);
        }
        self.delivery = Delivery { revision, has_picture: picture.is_some(), ..self.delivery };
        self.is_larger_wanted &= picture < Some(PictureSize::Larger);
    }

    pub fn wanted_picture(&self) -> Option<PictureSize> {
        let thumbnail = (!self.delivery.has_picture).then_some(PictureSize::Thumbnail);
        thumbnail
            .or(self.is_larger_wanted.then_some(PictureSize::Larger))
            .filter(|_| self.is_acknowledged() && !self.is_picture_lost)
    }
}
