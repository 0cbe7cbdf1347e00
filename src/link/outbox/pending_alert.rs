//! One alert's way to the pilot and to each ground: when its text and its message are next due.

use std::collections::BTreeMap;

use super::grounds::{GroundId, Grounds};
use super::progress::GroundProgress;
use crate::domain::{Alert, Delivery, Label, PictureSize, Stored, Timer};
use crate::geo::Position;
use crate::link::protocol::{AlertKey, AlertMessage};
use crate::link::text::status_text;

/// Before each sending of the text. Nothing acknowledges a STATUSTEXT, so it is repeated.
const TEXT_GAPS_S: [f64; 4] = [0.0, 5.0, 15.0, 45.0];
/// A pin that moves less than this, or than its radius, is not worth a new text.
const MOVED_M: f64 = 15.0;
const MOST_NEW_TEXTS: u8 = 3;

/// Who is known to be listening.
#[derive(Clone, Copy)]
pub struct Listeners {
    pub has_station: bool,
    pub has_receiver: bool,
    /// With a key, a message can be read only by the ground that it is addressed to.
    pub has_key: bool,
    /// With a key, no message can be addressed until a receiver has answered once.
    pub can_address: bool,
}

/// What an alert has to send next. The most urgent comes first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Due {
    FirstText,
    NewAlert,
    FirstHeardText,
    /// One ground has it, and another may not.
    CatchUp,
    Revision,
    RepeatedText,
    /// This waits for pictures too.
    NearLaunch,
}

pub struct PendingAlert {
    pub message: AlertMessage,
    pub strength: f64,
    pub is_colour: bool,
    /// This is the most that any ground has said.
    pub delivery: Delivery,
    /// It may be of another search, and nothing of it goes until that is known.
    pub is_withheld: bool,
    pub is_picture_lost: bool,
    pub read_failed: Timer,
    progress: BTreeMap<GroundId, GroundProgress>,
    text: String,
    /// As the text last gave it.
    told: Option<Position>,
    new_texts: u8,
    unheard_texts: u8,
    text_sent_s: f64,
}

impl PendingAlert {
    pub fn new(key: AlertKey, alert: &Alert, taken_s: Option<f64>, delivery: Delivery) -> Self {
        let picture = delivery.has_picture.then_some(PictureSize::Thumbnail);
        let earlier = GroundProgress::having(Stored { revision: delivery.revision, picture });
        PendingAlert {
            message: AlertMessage::of(key, alert, taken_s),
            strength: alert.strength(),
            delivery,
            is_colour: alert.best.label == Label::Colour,
            is_withheld: false,
            is_picture_lost: false,
            read_failed: Timer::default(),
            progress: BTreeMap::from([(None, earlier)]),
            text: status_text(alert),
            told: alert.position,
            new_texts: 0,
            unheard_texts: u8::from(delivery != Delivery::default()),
            text_sent_s: f64::NEG_INFINITY,
        }
    }

    pub fn revise(&mut self, alert: &Alert, taken_s: Option<f64>) {
        (self.message, self.strength, self.text) = (
            AlertMessage::of(self.message.key, alert, taken_s),
            alert.strength(),
            status_text(alert),
        );
        self.is_withheld = false;
        let has_moved = alert.position.is_some_and(|now| {
            self.told
                .is_none_or(|told| told.place.distance_m(now.place) > MOVED_M.max(now.radius_m))
        });
        if has_moved && self.new_texts < MOST_NEW_TEXTS && !alert.is_near_launch {
            (self.told, self.unheard_texts, self.delivery.heard_texts) = (alert.position, 0, 0);
            self.new_texts += 1;
        }
    }

    /// Gives how far it has got with each ground that is served, or with none while it is withheld.
    fn with<'a>(
        &'a self,
        grounds: &'a Grounds,
    ) -> impl Iterator<Item = (GroundId, GroundProgress)> + 'a {
        let served = grounds.served().iter().filter(|_| !self.is_withheld);
        served.map(|ground| (ground.id, self.progress.get(&ground.id).copied().unwrap_or_default()))
    }

    pub fn with_ground(&mut self, ground: GroundId) -> &mut GroundProgress {
        self.progress.entry(ground).or_default()
    }

    /// Forgets those that `grounds` has, so that strangers cannot fill the memory.
    pub fn keep_only(&mut self, grounds: &Grounds) {
        self.progress.retain(|&id, _| grounds.is_known(id));
    }

    pub fn is_waiting(&self, grounds: &Grounds) -> bool {
        self.with(grounds).any(|(_, progress)| progress.stored.revision == 0)
    }

    pub fn is_behind(&self, grounds: &Grounds) -> bool {
        self.with(grounds).any(|(_, progress)| progress.stored.revision < self.message.revision)
    }

    /// Says whether the radio is to be kept clear for its next try.
    pub fn is_urgent(&self, grounds: &Grounds) -> bool {
        !self.message.is_near_launch
            && self.with(grounds).any(|(_, progress)| progress.is_unanswered())
    }

    pub fn due(&self, now_s: f64, listeners: Listeners, grounds: &Grounds) -> Option<Due> {
        let lacking =
            self.due_for(now_s, listeners, grounds).map(|(_, progress)| progress.stored.revision);
        if self.message.is_near_launch {
            return lacking.min().map(|_| Due::NearLaunch);
        }
        let message = lacking.min().map(|revision| match (revision, self.delivery.revision) {
            (0, 0) => Due::NewAlert,
            (0, _) => Due::CatchUp,
            _ => Due::Revision,
        });
        [self.text_due(now_s, listeners), message].into_iter().flatten().min()
    }

    /// Says whether its text is due, and is not just a repeat.
    pub fn is_untold(&self, now_s: f64, listeners: Listeners) -> bool {
        self.text_due(now_s, listeners).is_some_and(|due| due != Due::RepeatedText)
    }

    /// Sendings that nobody may have heard are counted apart, so an outage cannot use them all up.
    fn text_due(&self, now_s: f64, listeners: Listeners) -> Option<Due> {
        if self.is_withheld || self.message.is_near_launch {
            return None;
        }
        let heard = self.delivery.heard_texts;
        let count = if listeners.has_station { heard } else { self.unheard_texts.max(heard) };
        match count {
            0 if self.unheard_texts == 0 && self.new_texts == 0 => Some(Due::FirstText),
            0 => Some(Due::FirstHeardText),
            _ if self.delivery.revision > 0 => None,
            _ => (now_s - self.text_sent_s >= *TEXT_GAPS_S.get(usize::from(count))?)
                .then_some(Due::RepeatedText),
        }
    }

    /// Gives the grounds that its message may go to now.
    fn due_for<'a>(
        &'a self,
        now_s: f64,
        listeners: Listeners,
        grounds: &'a Grounds,
    ) -> impl Iterator<Item = (GroundId, GroundProgress)> + 'a {
        self.with(grounds).filter(move |(_, progress)| {
            progress.stored.revision < self.message.revision
                && listeners.can_address
                && progress.may_try(now_s, listeners.has_receiver)
        })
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

    /// Gives the ground that has waited longest. Without a key, all the others can read it too.
    pub fn send_message(
        &mut self,
        now_s: f64,
        listeners: Listeners,
        grounds: &Grounds,
    ) -> (GroundId, AlertMessage) {
        let mut due: Vec<_> = self.due_for(now_s, listeners, grounds).collect();
        due.sort_by(|a, b| {
            a.1.sent_s.unwrap_or(f64::MIN).total_cmp(&b.1.sent_s.unwrap_or(f64::MIN))
        });
        due.truncate(if listeners.has_key { 1 } else { usize::MAX });
        due.iter().for_each(|&(id, _)| self.with_ground(id).note_try(now_s));
        (due.first().and_then(|&(id, _)| id), self.message.clone())
    }

    pub fn acknowledge(&mut self, ground: GroundId, stored: Stored) {
        self.with_ground(ground).acknowledge(stored);
        let all = || self.progress.values().map(|progress| progress.stored);
        self.delivery.revision = all().map(|progress| progress.revision).max().unwrap_or(0);
        self.delivery.has_picture = all().any(|progress| progress.picture.is_some());
    }

    pub fn is_larger_wanted(&self, grounds: &Grounds) -> bool {
        self.with(grounds).any(|(_, progress)| progress.wants_larger)
    }

    /// Gives the smallest picture that some ground lacks.
    pub fn wanted_picture(&self, grounds: &Grounds) -> Option<PictureSize> {
        let wanted = self.with(grounds).filter_map(|(_, progress)| progress.wanted_picture());
        wanted.min().filter(|_| !self.is_picture_lost)
    }

    pub fn grounds_wanting(&self, size: PictureSize, grounds: &Grounds) -> Vec<GroundId> {
        let wanting =
            self.with(grounds).filter(|(_, progress)| progress.wanted_picture() == Some(size));
        wanting.map(|(id, _)| id).collect()
    }
}
