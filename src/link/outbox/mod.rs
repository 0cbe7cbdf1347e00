//! The aircraft's end: whenever the budget allows a packet, it picks the most urgent.

mod pending_alert;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::LinkSettings;
use super::budget::Budget;
use super::encoder::{Encoder, Notice, SigningTrouble, is_grounds_heartbeat};
use super::envelope::{Direction, Envelope, Opened};
use super::protocol::{
    AlertKey, FromAircraft, FromGround, MAX_BODY_BYTES, RadioPicture, Status, Swath, decode, encode,
};
use super::text::status_text;
use crate::domain::{Alert, Delivery, PictureSize, Run, Timer};
use crate::input::packet::Packet;
use pending_alert::{Due, Listeners, PendingAlert};
use transfer::Transfer;

/// Both send once a second. A station's is short, so that few texts are wasted as an outage begins.
const STATION_LOST_S: f64 = 3.0;
const RECEIVER_LOST_S: f64 = 6.0;
const STATUS_PERIOD_S: f64 = 2.0;
/// With nobody answering, the status is only a beacon.
const BEACON_PERIOD_S: f64 = 4.0;
/// A ground whose heartbeat is heard, and which has not answered yet, is called this often.
const CALLING_PERIOD_S: f64 = 0.5;
const SWATH_PERIOD_S: f64 = 2.0;
/// A picture that has not come from the disk by then is asked for again.
const LOADING_S: f64 = 10.0;
/// One that the disk failed to give waits this long, so that the others get their turn.
const REREAD_S: f64 = 10.0;
const MAX_TRANSFERS: usize = 32;
/// Everyone on the link, so that the autopilot forwards it without having heard the ground.
const EVERYONE: [u8; 2] = [0, 0];

/// What the outbox wants from the mission folder.
#[derive(Debug, PartialEq)]
pub enum StoreRequest {
    /// Answer with [`Outbox::supply`].
    Picture(u32, PictureSize),
    Save(u32, Delivery),
}

/// How each alert's line of text goes to stock ground stations.
#[derive(Clone, Copy, PartialEq)]
pub enum Texts {
    /// A flight repeats it, strongest first, since a radio loses packets.
    Repeated,
    /// A scan sends it once, in order. Only a radio needs it kept within the budget.
    Once { is_paced: bool },
}

pub struct Outbox {
    encoder: Encoder,
    envelope: Envelope,
    budget: Budget,
    texts: Texts,
    /// Under `Texts::Once`, these have yet to go.
    single_texts: VecDeque<String>,
    alerts: BTreeMap<u32, PendingAlert>,
    transfers: BTreeMap<u32, Transfer>,
    loading: Option<(u32, PictureSize, f64)>,
    to_load: Option<StoreRequest>,
    unsaved: BTreeSet<u32>,
    lost_pictures: BTreeSet<AlertKey>,
    notices: VecDeque<Notice>,
    rates_to_ask: VecDeque<(u32, f64)>,
    status: Option<Status>,
    swaths: Vec<Swath>,
    swaths_stored: usize,
    receiver: Option<Run>,
    timers: Timers,
    signing_trouble: Option<SigningTrouble>,
}

#[derive(Default)]
struct Timers {
    heartbeat: Timer,
    knock: Timer,
    status: Timer,
    swaths: Timer,
    station_heard: Timer,
    receiver_heard: Timer,
    ground_heartbeat: Timer,
}

impl Outbox {
    pub fn new(settings: &LinkSettings, run: Run, now_s: f64) -> Self {
        Outbox {
            encoder: Encoder::aircraft(1).with(settings),
            envelope: Envelope::new(run, settings.key.as_deref()),
            budget: Budget::new(settings, now_s),
            texts: Texts::Repeated,
            single_texts: VecDeque::new(),
            alerts: BTreeMap::new(),
            transfers: BTreeMap::new(),
            loading: None,
            to_load: None,
            unsaved: BTreeSet::new(),
            lost_pictures: BTreeSet::new(),
            notices: VecDeque::new(),
            rates_to_ask: VecDeque::new(),
            status: None,
            swaths: Vec::new(),
            swaths_stored: 0,
            receiver: None,
            timers: Timers::default(),
            signing_trouble: None,
        }
    }

    pub fn with_texts(self, texts: Texts) -> Self {
        Outbox { texts, ..self }
    }

    pub fn set_system(&mut self, system: u8) {
        self.encoder.system = system;
    }

    pub fn set_autopilot_component(&mut self, component: u8) {
        self.encoder.autopilot = component;
    }

    pub fn signing_trouble(&self) -> Option<SigningTrouble> {
        self.signing_trouble
    }

    /// Takes a new alert, or a new revision of one. `delivery` is what an earlier run got through.
    pub fn raise(&mut self, run: Run, alert: &Alert, taken_s: Option<f64>, delivery: Delivery) {
        let key = AlertKey { run, id: alert.id as u32 };
        if self.texts != Texts::Repeated && !self.alerts.contains_key(&key.id) {
            self.single_texts.push_back(status_text(alert));
        }
        // A picture that is on its way shows the pass before.
        if self.alerts.get(&key.id).is_some_and(|pending| pending.message.passes() < alert.passes) {
            self.transfers.remove(&key.id);
        }
        self.alerts
            .entry(key.id)
            .and_modify(|pending| pending.revise(alert, taken_s))
            .or_insert_with(|| PendingAlert::new(key, alert, taken_s, delivery));
    }

    pub fn announce(&mut self, notice: Notice) {
        // What is still waiting from an outage may no longer be true.
        let stays = |waiting: &Notice| {
            let both = [waiting, &notice];
            let is_unrelated = both.iter().any(|own| matches!(own, Notice::Held(_)));
            !waiting.is_like(&notice) && (is_unrelated || !both.contains(&&Notice::Ready))
        };
        self.notices.retain(stays);
        self.notices.push_back(notice);
    }

    /// Each is a message's id and how often it is wanted a second.
    pub fn ask_autopilot(&mut self, rates: &[(u32, f64)]) {
        self.rates_to_ask = rates.iter().copied().collect();
    }

    pub fn set_status(&mut self, status: Status) {
        if status.has_ended && self.status.as_ref().is_none_or(|last| !last.has_ended) {
            self.timers.status = Timer::default();
        }
        self.status = Some(status);
    }

    pub fn add_swath(&mut self, swath: Swath) {
        self.swaths.push(swath);
    }

    pub fn next_request(&mut self) -> Option<StoreRequest> {
        self.to_load.take().or_else(|| {
            let id = self.unsaved.pop_first()?;
            Some(StoreRequest::Save(id, self.alerts.get(&id)?.delivery))
        })
    }

    pub fn supply(&mut self, id: u32, size: PictureSize, picture: Option<RadioPicture>) {
        self.loading.take_if(|loading| (loading.0, loading.1) == (id, size));
        let Some(pending) = self.alerts.get_mut(&id) else { return };
        match picture.and_then(|picture| Transfer::new(size, &picture)) {
            Some(transfer) => _ = self.transfers.insert(id, transfer),
            None => pending.is_picture_lost = true,
        }
    }

    /// The disk failed to give this alert's picture, and may do better later.
    pub fn postpone_picture(&mut self, now_s: f64, id: u32) {
        self.loading.take_if(|loading| loading.0 == id);
        self.alerts.entry(id).and_modify(|pending| pending.read_failed.start(now_s));
    }

    pub fn alert_count(&self) -> usize {
        self.alerts.len()
    }

    /// Under `Texts::Once`, counts the texts that have not gone yet.
    pub fn texts_waiting(&self) -> usize {
        self.single_texts.len()
    }

    /// Counts the alerts that the ground has not acknowledged.
    pub fn alerts_waiting(&self) -> usize {
        self.alerts.values().filter(|pending| !pending.is_acknowledged()).count()
    }

    /// Counts the revisions, pictures and swaths that the ground still lacks.
    pub fn undelivered_count(&self) -> usize {
        let lacking = |pending: &PendingAlert| {
            let is_behind = pending.delivery.revision < pending.message.revision;
            usize::from(is_behind) + usize::from(pending.wanted_picture().is_some())
        };
        let swaths = self.swaths.len().saturating_sub(self.swaths_stored);
        self.alerts.values().map(lacking).sum::<usize>() + swaths
    }

    pub fn is_delivered(&self) -> bool {
        self.undelivered_count() == 0
    }

    pub fn hears_station(&self, now_s: f64) -> bool {
        self.timers.station_heard.is_within(now_s, STATION_LOST_S)
    }

    pub fn hears_receiver(&self, now_s: f64) -> bool {
        self.timers.receiver_heard.is_within(now_s, RECEIVER_LOST_S)
    }

    pub fn receive(&mut self, now_s: f64, packet: &Packet) {
        let trouble = self.encoder.hear(packet);
        if packet.is_autopilot_heartbeat() && packet.system == self.encoder.system {
            if let Some(trouble) = trouble.filter(|_| self.signing_trouble.is_none()) {
                tracing::error!("{trouble}");
            }
            self.signing_trouble = trouble;
        }
        if is_grounds_heartbeat(packet) {
            // A station shares the ground's radio, so after an outage it is back when the ground is.
            let is_back = !self.timers.ground_heartbeat.is_within(now_s, STATION_LOST_S);
            if is_back && self.timers.station_heard.is_within(now_s, f64::INFINITY) {
                self.timers.station_heard.start(now_s);
            }
            self.timers.ground_heartbeat.start(now_s);
        }
        if packet.is_station_heartbeat() {
            self.timers.station_heard.start(now_s);
        }
        let Opened::Message { from, body } = self.envelope.open(Direction::FromGround, packet)
        else {
            return;
        };
        match decode(&body) {
            Some(FromGround::Hello { run, swaths }) if run == self.envelope.run => {
                if swaths as usize > self.swaths_stored && self.swaths.len() > swaths as usize + 2 {
                    self.timers.swaths = Timer::default();
                }
                self.swaths_stored = swaths as usize;
            }
            Some(FromGround::Ack { key, revision, picture, pieces }) => {
                let Some(pending) = self.pending(key) else { return };
                let before = pending.delivery;
                pending.acknowledge(revision, picture);
                let (has_changed, wanted) = (pending.delivery != before, pending.wanted_picture());
                self.unsaved.extend(has_changed.then_some(key.id));
                match (self.transfers.get_mut(&key.id), pieces) {
                    (Some(transfer), _) if wanted != Some(transfer.size) => {
                        _ = self.transfers.remove(&key.id)
                    }
                    (Some(transfer), Some((digest, held))) if digest == transfer.digest => {
                        transfer.acknowledge(&held)
                    }
                    (Some(transfer), _) => transfer.acknowledge(&[]),
                    (None, _) => {}
                }
            }
            Some(FromGround::SendLarger(key)) => {
                let Some(pending) = self.pending(key) else { return };
                pending.is_larger_wanted = true;
                // The ground has the record, even if its acknowledgement was lost.
                pending.delivery.revision = pending.delivery.revision.max(1);
                let is_lost = pending.is_picture_lost;
                self.lost_pictures.extend(is_lost.then_some(key));
            }
            _ => return,
        }
        if !self.hears_receiver(now_s) || self.receiver != Some(from) {
            self.alerts.values_mut().for_each(PendingAlert::retry_soon);
        }
        self.receiver = Some(from);
        self.timers.receiver_heard.start(now_s);
    }

    fn pending(&mut self, key: AlertKey) -> Option<&mut PendingAlert> {
        self.alerts.get_mut(&key.id).filter(|pending| pending.message.key == key)
    }

    /// Gives the packet to send now, if there is one and the budget allows it.
    pub fn poll(&mut self, now_s: f64) -> Option<Vec<u8>> {
        if self.texts == (Texts::Once { is_paced: false }) && !self.single_texts.is_empty() {
            return self.choose(now_s);
        }
        self.budget
            .allows(now_s)
            .then(|| self.choose(now_s))?
            .inspect(|packet| self.budget.spend(packet))
    }

    fn choose(&mut self, now_s: f64) -> Option<Vec<u8>> {
        if self.timers.heartbeat.is_due(now_s, 1.0) {
            return Some(self.encoder.heartbeat());
        }
        if let Some(notice) = self.notices.pop_front() {
            return Some(self.encoder.notice(&notice));
        }
        if let Some(text) = self.single_texts.pop_front() {
            return Some(self.encoder.alert(&text));
        }
        let listeners = Listeners {
            wants_texts: self.texts == Texts::Repeated,
            has_station: self.hears_station(now_s),
            has_receiver: self.hears_receiver(now_s),
            can_address: !self.envelope.has_key() || self.receiver.is_some(),
        };
        if let Some(packet) = self.presence(now_s, listeners) {
            return Some(packet);
        }
        let all_due = self
            .alerts
            .values_mut()
            .filter_map(|pending| Some((pending.due(now_s, listeners)?, pending)));
        let first =
            all_due.min_by(|a, b| a.0.cmp(&b.0).then(b.1.strength.total_cmp(&a.1.strength)));
        if !matches!(first, Some((Due::FirstText, _)))
            && let Some((message, per_s)) = self.rates_to_ask.pop_front()
        {
            return Some(self.encoder.ask_for(message, per_s));
        }
        let message = match first {
            Some((Due::NewAlert | Due::Revision, pending)) => {
                FromAircraft::Alert(pending.send_message(now_s))
            }
            Some((_, pending)) => {
                self.unsaved.extend(listeners.has_station.then_some(pending.message.key.id));
                return Some(self.encoder.alert(pending.send_text(now_s, listeners)));
            }
            // While the ground lacks an alert, the radio is kept clear for its next try.
            None => {
                if !listeners.has_receiver || self.alerts.values().any(PendingAlert::is_unanswered)
                {
                    return None;
                }
                self.picture(now_s).or_else(|| self.coverage(now_s))?
            }
        };
        Some(self.tunnel(self.receiver, &encode(&message)))
    }

    /// Lets a receiver know that we are here.
    fn presence(&mut self, now_s: f64, listeners: Listeners) -> Option<Vec<u8>> {
        let is_calling = self.timers.ground_heartbeat.is_within(now_s, STATION_LOST_S);
        let calling_s = is_calling.then_some(CALLING_PERIOD_S);
        if self.envelope.has_key()
            && !listeners.has_receiver
            && self.timers.knock.is_due(now_s, calling_s.unwrap_or(STATUS_PERIOD_S))
        {
            return Some(self.tunnel(None, &[]));
        }
        let period_s = match calling_s {
            _ if listeners.has_receiver => STATUS_PERIOD_S,
            Some(calling_s) if !self.envelope.has_key() => calling_s,
            _ => BEACON_PERIOD_S,
        };
        let status = self
            .status
            .as_ref()
            .filter(|_| listeners.can_address && self.timers.status.is_due(now_s, period_s))?;
        let status = Status {
            alerts_waiting: self.alerts_waiting() as u32,
            hears_ground: listeners.has_receiver,
            ..status.clone()
        };
        Some(self.tunnel(self.receiver, &encode(&FromAircraft::Status(status))))
    }

    /// A picture that the operator is waiting for goes first, and then the strongest alert's.
    fn picture(&mut self, now_s: f64) -> Option<FromAircraft> {
        if let Some(key) = self.lost_pictures.pop_first() {
            return Some(FromAircraft::NoPicture(key));
        }
        let has_work = |id: &u32| match self.transfers.get(id) {
            Some(transfer) => transfer.due(now_s).is_some(),
            None => self.transfers.len() < MAX_TRANSFERS,
        };
        let wanted = self.alerts.iter().filter(|(id, pending)| {
            pending.wanted_picture().is_some()
                && !pending.read_failed.is_within(now_s, REREAD_S)
                && has_work(id)
        });
        let (&id, pending) = wanted.min_by(|(_, a), (_, b)| {
            b.is_larger_wanted.cmp(&a.is_larger_wanted).then(b.strength.total_cmp(&a.strength))
        })?;
        if let Some(transfer) = self.transfers.get_mut(&id) {
            return transfer.send(now_s, pending.message.key).map(FromAircraft::Piece);
        }
        if self.loading.is_none_or(|(.., since_s)| now_s - since_s > LOADING_S) {
            let size = pending.wanted_picture()?;
            (self.loading, self.to_load) =
                (Some((id, size, now_s)), Some(StoreRequest::Picture(id, size)));
        }
        None
    }

    fn coverage(&mut self, now_s: f64) -> Option<FromAircraft> {
        let waiting =
            self.swaths.get(self.swaths_stored..).filter(|waiting| !waiting.is_empty())?;
        self.timers.swaths.is_due(now_s, SWATH_PERIOD_S).then_some(())?;
        let first = self.swaths_stored as u32;
        let batch = |count| FromAircraft::Swaths {
            first,
            swaths: waiting.iter().take(count).copied().collect(),
        };
        (1..=4).rev().map(batch).find(|message| encode(message).len() <= MAX_BODY_BYTES)
    }

    fn tunnel(&mut self, to: Option<Run>, body: &[u8]) -> Vec<u8> {
        let (payload_type, data) = self.envelope.wrap(Direction::FromAircraft, to, body);
        self.encoder.tunnel(EVERYONE, payload_type, &data)
    }
}
