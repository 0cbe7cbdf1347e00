//! The aircraft's end: whenever the budget allows a packet, it picks the most urgent.

mod check_offer;
mod grounds;
mod pending_alert;
mod progress;
mod transfer;

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::LinkSettings;
use super::budget::Budget;
use super::encoder::{Encoder, Notice, SigningTrouble, is_grounds_heartbeat};
use super::envelope::{Direction, Envelope, Opened};
use super::protocol::{
    AlertKey, ColourWish, Finding, FromAircraft, FromGround, MAX_BODY_BYTES, RadioPicture, Status,
    Swath, decode, encode,
};
use crate::domain::{Alert, Delivery, PictureSize, Run, Stored, Timer};
use crate::input::packet::Packet;
use check_offer::CheckOffer;
use grounds::{GroundId, Grounds};
use pending_alert::{Due, Listeners, PendingAlert};
use transfer::Transfer;

/// It sends once a second. This is short, so that few texts are wasted as an outage begins.
const STATION_LOST_S: f64 = 3.0;
const STATUS_PERIOD_S: f64 = 2.0;
/// With nobody answering, the status is only a beacon.
const BEACON_PERIOD_S: f64 = 4.0;
/// A ground whose heartbeat is heard, and which has not answered yet, is called this often.
const CALLING_PERIOD_S: f64 = 0.5;
const SWATH_PERIOD_S: f64 = 2.0;
/// With a key, a further ground can answer only a knock.
const INVITATION_PERIOD_S: f64 = 5.0;
/// One delivered alert goes again this often, for a ground that cannot answer or whose answer was forged.
const REMINDER_PERIOD_S: f64 = 4.0;
/// A picture that has not come from the disk by then is asked for again.
const LOADING_S: f64 = 10.0;
/// One that the disk failed to give waits this long, so that the others get their turn.
const REREAD_S: f64 = 10.0;
const MAX_TRANSFERS: usize = 32;
/// Everyone on the link, so that the autopilot forwards it without having heard the ground.
const EVERYONE: [u8; 2] = [0, 0];

/// With a key, only this ground can read the message.
type Addressed = (GroundId, FromAircraft);

/// What the outbox wants from the mission folder.
#[derive(Debug, PartialEq)]
pub enum StoreRequest {
    /// Answer with [`Outbox::supply`].
    Picture(u32, PictureSize),
    Save(u32, Delivery),
    /// Once it is granted, the status shows it.
    Colour(ColourWish),
}

pub struct Outbox {
    encoder: Encoder,
    envelope: Envelope,
    budget: Budget,
    alerts: BTreeMap<u32, PendingAlert>,
    transfers: BTreeMap<u32, Transfer>,
    loading: Option<(u32, PictureSize, f64)>,
    to_load: Option<StoreRequest>,
    unsaved: BTreeSet<u32>,
    lost_pictures: BTreeMap<AlertKey, GroundId>,
    notices: VecDeque<Notice>,
    rates_to_ask: VecDeque<(u32, f64)>,
    status: Option<Status>,
    pub check: CheckOffer,
    colour_wish: Option<ColourWish>,
    swaths: Vec<Swath>,
    grounds: Grounds,
    /// This alert was the last to go again unasked.
    reminded_id: u32,
    /// This counts the messages for which the grounds take turns.
    turn: usize,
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
    reminder: Timer,
    ground_heartbeat: Timer,
}

impl Outbox {
    pub fn new(settings: &LinkSettings, run: Run, now_s: f64) -> Self {
        Outbox {
            encoder: Encoder::aircraft(1).with(settings),
            envelope: Envelope::new(run, settings.key.as_deref()),
            budget: Budget::new(settings, now_s),
            alerts: BTreeMap::new(),
            transfers: BTreeMap::new(),
            loading: None,
            to_load: None,
            unsaved: BTreeSet::new(),
            lost_pictures: BTreeMap::new(),
            notices: VecDeque::new(),
            rates_to_ask: VecDeque::new(),
            status: None,
            check: CheckOffer::default(),
            colour_wish: None,
            swaths: Vec::new(),
            grounds: Grounds::default(),
            reminded_id: 0,
            turn: 0,
            timers: Timers::default(),
            signing_trouble: None,
        }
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
        // A picture that is on its way shows the encounter before.
        if self
            .alerts
            .get(&key.id)
            .is_some_and(|pending| pending.message.encounters() < alert.encounters)
        {
            self.transfers.remove(&key.id);
        }
        self.alerts
            .entry(key.id)
            .and_modify(|pending| pending.revise(alert, taken_s))
            .or_insert_with(|| PendingAlert::new(key, alert, taken_s, delivery));
    }

    /// Nothing more goes of the alerts so far, until they are seen again, let go or forgotten.
    pub fn withhold_all(&mut self) {
        self.alerts.values_mut().for_each(|pending| pending.is_withheld = true);
    }

    pub fn let_all_go(&mut self) {
        self.alerts.values_mut().for_each(|pending| pending.is_withheld = false);
    }

    /// Forgets the alerts of earlier runs, and gives how many of them no ground has had.
    pub fn forget_earlier(&mut self) -> usize {
        let run = self.envelope.run;
        let earlier = self.alerts.extract_if(.., |_, pending| pending.message.key.run != run);
        let is_unsent = |pending: &PendingAlert| {
            pending.delivery.revision == 0 && !pending.message.is_near_launch
        };
        let unsent = earlier.filter(|(_, pending)| is_unsent(pending)).count();
        self.transfers.retain(|id, _| self.alerts.contains_key(id));
        unsent
    }

    pub fn announce(&mut self, notice: Notice) {
        // What is still waiting from an outage may no longer be true.
        let stays = |waiting: &Notice| {
            let both = [waiting, &notice];
            let is_unrelated = both.iter().any(|notice| {
                matches!(
                    notice,
                    Notice::NearLaunch(_)
                        | Notice::NewMission(_)
                        | Notice::Stick(_)
                        | Notice::LensMeasured(_)
                )
            });
            !waiting.is_like(&notice) && (is_unrelated || !both.contains(&&Notice::Ready))
        };
        self.notices.retain(stays);
        self.notices.push_back(notice);
    }

    /// Each is a message's id and how often it is wanted a second.
    pub fn ask_autopilot(&mut self, rates: &[(u32, f64)]) {
        self.rates_to_ask = rates.iter().copied().collect();
    }

    pub fn set_status(&mut self, mut status: Status) {
        // The newest faults go last, since a ground may misread whatever follows one that it does not know.
        status.faults.sort();
        let last = self.status.as_ref();
        if status.has_ended && last.is_none_or(|last| !last.has_ended)
            || last.is_some_and(|last| last.colours != status.colours)
        {
            self.hasten_status();
        }
        self.status = Some(status);
    }

    fn hasten_status(&mut self) {
        self.timers.status = Timer::default();
        self.grounds
            .served_mut()
            .iter_mut()
            .for_each(|ground| ground.status_sent = Timer::default());
    }

    /// It takes the place of the last check, and goes when the radio has little else to do.
    pub fn offer_check(&mut self, findings: Vec<Finding>, jpeg: Vec<u8>) {
        self.check.renew(findings, jpeg);
        self.hasten_status();
    }

    pub fn add_swath(&mut self, swath: Swath) {
        self.swaths.push(swath);
    }

    pub fn next_request(&mut self) -> Option<StoreRequest> {
        self.to_load.take().or_else(|| self.colour_wish.take().map(StoreRequest::Colour)).or_else(
            || {
                let id = self.unsaved.pop_first()?;
                Some(StoreRequest::Save(id, self.alerts.get(&id)?.delivery))
            },
        )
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

    /// Counts the alerts whose text has not gone yet, or not since their pin moved.
    pub fn texts_waiting(&self, now_s: f64) -> usize {
        let listeners = self.listeners(now_s);
        self.alerts.values().filter(|pending| pending.is_untold(now_s, listeners)).count()
    }

    /// Counts the alerts that some ground has not acknowledged.
    pub fn alerts_waiting(&self) -> usize {
        self.alerts.values().filter(|pending| pending.is_waiting(&self.grounds)).count()
    }

    /// Counts the revisions, pictures and swaths that some ground still lacks.
    pub fn undelivered_count(&self) -> usize {
        let lacking = |pending: &PendingAlert| {
            usize::from(pending.is_behind(&self.grounds))
                + usize::from(pending.wanted_picture(&self.grounds).is_some())
        };
        let stored = self.grounds.served().iter().map(|ground| ground.swaths_stored).min();
        let swaths = self.swaths.len().saturating_sub(stored.unwrap_or(0));
        self.alerts.values().map(lacking).sum::<usize>() + swaths
    }

    pub fn is_delivered(&self) -> bool {
        self.undelivered_count() == 0
    }

    pub fn hears_station(&self, now_s: f64) -> bool {
        self.timers.station_heard.is_within(now_s, STATION_LOST_S)
    }

    pub fn hears_receiver(&self, now_s: f64) -> bool {
        self.grounds.are_heard(now_s)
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
        if let Opened::Message { from, body } = self.envelope.open(Direction::FromGround, packet)
            && let Some(message) = decode(&body).filter(|message| self.is_for_us(message))
        {
            self.take(now_s, from, message);
        }
    }

    fn is_for_us(&self, message: &FromGround) -> bool {
        match message {
            FromGround::Hello { run, .. } => *run == self.envelope.run,
            FromGround::Ack { key, .. } | FromGround::SendLarger(key) => {
                self.alerts.get(&key.id).is_some_and(|pending| pending.message.key == *key)
            }
        }
    }

    fn take(&mut self, now_s: f64, from: Run, message: FromGround) {
        let (ground, has_arrived) = self.grounds.hear(from, now_s);
        let id = ground.id;
        match message {
            FromGround::Hello { swaths, check, colour, .. } => {
                let swaths = swaths as usize;
                if swaths > ground.swaths_stored && self.swaths.len() > swaths.saturating_add(2) {
                    self.timers.swaths = Timer::default();
                }
                ground.swaths_stored = swaths;
                check.into_iter().for_each(|held| self.check.hear(now_s, id, held, &self.grounds));
                self.colour_wish = colour.or(self.colour_wish.take());
            }
            FromGround::Ack { key, revision, picture, pieces } => {
                let Some(pending) = self.alerts.get_mut(&key.id) else { return };
                let before = pending.delivery;
                pending.acknowledge(id, Stored { revision, picture });
                self.unsaved.extend((pending.delivery != before).then_some(key.id));
                if let Some(transfer) = self.transfers.get_mut(&key.id) {
                    transfer.acknowledge(id, pieces, &self.grounds);
                }
            }
            FromGround::SendLarger(key) => {
                let Some(pending) = self.alerts.get_mut(&key.id) else { return };
                let progress = pending.with_ground(id);
                // The ground has the record, even if its acknowledgement was lost.
                (progress.wants_larger, progress.stored.revision) =
                    (true, progress.stored.revision.max(1));
                self.lost_pictures.extend(pending.is_picture_lost.then_some((key, id)));
            }
        }
        for pending in self.alerts.values_mut().filter(|_| has_arrived) {
            pending.keep_only(&self.grounds);
            pending.with_ground(id).retry_soon();
        }
    }

    /// Gives the packet to send now, if there is one and the budget allows it.
    pub fn poll(&mut self, now_s: f64) -> Option<Vec<u8>> {
        self.budget
            .allows(now_s)
            .then(|| self.choose(now_s))?
            .inspect(|packet| self.budget.spend(packet))
    }

    fn listeners(&self, now_s: f64) -> Listeners {
        let has_key = self.envelope.has_key();
        Listeners {
            has_station: self.hears_station(now_s),
            has_receiver: self.hears_receiver(now_s),
            has_key,
            can_address: !has_key || self.grounds.served().iter().all(|ground| ground.id.is_some()),
        }
    }

    fn choose(&mut self, now_s: f64) -> Option<Vec<u8>> {
        if self.timers.heartbeat.is_due(now_s, 1.0) {
            return Some(self.encoder.heartbeat());
        }
        if let Some(notice) = self.notices.pop_front() {
            return Some(self.encoder.notice(&notice));
        }
        let listeners = self.listeners(now_s);
        if let Some(packet) = self.presence(now_s, listeners) {
            return Some(packet);
        }
        let all_due = self.alerts.iter().filter_map(|(&id, pending)| {
            Some((pending.due(now_s, listeners, &self.grounds)?, pending, id))
        });
        // However many patches of a colour there are, they hold up no person.
        let turn =
            |due: Due, pending: &PendingAlert| (due == Due::NearLaunch, pending.is_colour, due);
        let first = all_due
            .min_by(|a, b| {
                turn(a.0, a.1).cmp(&turn(b.0, b.1)).then(b.1.strength.total_cmp(&a.1.strength))
            })
            .map(|(due, _, id)| (due, id));
        if !matches!(first, Some((Due::FirstText, ..)))
            && let Some((message, per_s)) = self.rates_to_ask.pop_front()
        {
            return Some(self.encoder.ask_for(message, per_s));
        }
        let (to, message) = match first {
            Some((Due::FirstText | Due::FirstHeardText | Due::RepeatedText, id)) => {
                self.unsaved.extend(listeners.has_station.then_some(id));
                return Some(
                    self.encoder.alert(self.alerts.get_mut(&id)?.send_text(now_s, listeners)),
                );
            }
            Some((Due::NewAlert | Due::CatchUp | Due::Revision, id)) => {
                self.alert_message(now_s, listeners, id)?
            }
            Some((Due::NearLaunch, ..)) | None => {
                if listeners.has_key && self.timers.knock.is_due(now_s, INVITATION_PERIOD_S) {
                    return Some(self.tunnel(None, &[]));
                }
                self.least_urgent(now_s, listeners, first.map(|(.., id)| id))?
            }
        };
        Some(self.tunnel(to, &encode(&message)))
    }

    fn alert_message(&mut self, now_s: f64, listeners: Listeners, id: u32) -> Option<Addressed> {
        let (to, message) = self.alerts.get_mut(&id)?.send_message(now_s, listeners, &self.grounds);
        Some((to, FromAircraft::Alert(message)))
    }

    /// `near_launch` is an alert whose message is due.
    fn least_urgent(
        &mut self,
        now_s: f64,
        listeners: Listeners,
        near_launch: Option<u32>,
    ) -> Option<Addressed> {
        // While a ground lacks an alert, the radio is kept clear for its next try.
        if listeners.has_receiver
            && self.alerts.values().any(|pending| pending.is_urgent(&self.grounds))
        {
            return None;
        }
        let picture = |outbox: &mut Self, is_near_launch| {
            listeners.has_receiver.then(|| outbox.picture(now_s, is_near_launch))?
        };
        picture(self, false)
            .or_else(|| self.alert_message(now_s, listeners, near_launch?))
            .or_else(|| listeners.has_receiver.then(|| self.coverage(now_s))?)
            .or_else(|| self.reminder(now_s, listeners))
            .or_else(|| {
                let (to, piece) = self.check.piece(now_s, self.envelope.run)?;
                Some((to, FromAircraft::CheckPiece(piece)))
            })
            .or_else(|| picture(self, true))
    }

    /// Lets each ground know that we are here.
    fn presence(&mut self, now_s: f64, listeners: Listeners) -> Option<Vec<u8>> {
        let is_calling = self.timers.ground_heartbeat.is_within(now_s, STATION_LOST_S);
        let calling_s = is_calling.then_some(CALLING_PERIOD_S);
        if listeners.has_key
            && !listeners.has_receiver
            && self.timers.knock.is_due(now_s, calling_s.unwrap_or(STATUS_PERIOD_S))
        {
            return Some(self.tunnel(None, &[]));
        }
        let period_s = match calling_s {
            _ if listeners.has_receiver => STATUS_PERIOD_S,
            Some(calling_s) if !listeners.has_key => calling_s,
            _ => BEACON_PERIOD_S,
        };
        let status = self.status.as_ref().filter(|_| listeners.can_address)?;
        let to = if listeners.has_key {
            let mut grounds = self.grounds.served_mut().iter_mut();
            grounds.find_map(|ground| {
                ground.status_sent.is_due(now_s, period_s).then_some(ground.id)
            })?
        } else {
            self.timers.status.is_due(now_s, period_s).then_some(None)?
        };
        let status = Status {
            alerts_waiting: self.alerts_waiting() as u32,
            hears_ground: listeners.has_receiver,
            check_edition: self.check.edition(),
            ..status.clone()
        };
        Some(self.tunnel(to, &encode(&FromAircraft::Status(status))))
    }

    /// A picture that an operator is waiting for goes first, and then the strongest alert's.
    fn picture(&mut self, now_s: f64, with_near_launch: bool) -> Option<Addressed> {
        if let Some((key, to)) = self.lost_pictures.pop_first() {
            return Some((to, FromAircraft::NoPicture(key)));
        }
        let (alerts, grounds) = (&self.alerts, &self.grounds);
        self.transfers.retain(|id, transfer| {
            alerts.get(id).and_then(|pending| pending.wanted_picture(grounds))
                == Some(transfer.size)
        });
        let has_work = |id: &u32, pending: &PendingAlert| match self.transfers.get(id) {
            Some(transfer) => {
                transfer.due(now_s, &pending.grounds_wanting(transfer.size, grounds)).is_some()
            }
            None => self.transfers.len() < MAX_TRANSFERS,
        };
        let wanted = alerts.iter().filter(|(id, pending)| {
            pending.wanted_picture(grounds).is_some()
                && (with_near_launch
                    || !pending.message.is_near_launch
                    || pending.is_larger_wanted(grounds))
                && !pending.read_failed.is_within(now_s, REREAD_S)
                && has_work(id, pending)
        });
        let (&id, pending) = wanted.min_by(|(_, a), (_, b)| {
            let asked = b.is_larger_wanted(grounds).cmp(&a.is_larger_wanted(grounds));
            asked.then(b.strength.total_cmp(&a.strength))
        })?;
        let size = pending.wanted_picture(grounds)?;
        if let Some(transfer) = self.transfers.get_mut(&id) {
            let sent =
                transfer.send(now_s, pending.message.key, pending.grounds_wanting(size, grounds));
            return sent.map(|(to, piece)| (to, FromAircraft::Piece(piece)));
        }
        if self.loading.is_none_or(|(.., since_s)| now_s - since_s > LOADING_S) {
            (self.loading, self.to_load) =
                (Some((id, size, now_s)), Some(StoreRequest::Picture(id, size)));
        }
        None
    }

    fn coverage(&mut self, now_s: f64) -> Option<Addressed> {
        let served = self.grounds.served().iter().map(|ground| (ground.id, ground.swaths_stored));
        let mut behind: Vec<_> = served.filter(|&(_, stored)| stored < self.swaths.len()).collect();
        (!behind.is_empty() && self.timers.swaths.is_due(now_s, SWATH_PERIOD_S)).then_some(())?;
        behind.sort();
        self.turn += 1;
        let (to, first) = behind[self.turn % behind.len()];
        let batch = |count| FromAircraft::Swaths {
            first: first as u32,
            swaths: self.swaths[first..].iter().take(count).copied().collect(),
        };
        let fitting =
            (1..=4).rev().map(batch).find(|message| encode(message).len() <= MAX_BODY_BYTES);
        fitting.map(|message| (to, message))
    }

    /// Without a key, nothing proves who acknowledged, so the alerts that seem delivered take turns to go again.
    fn reminder(&mut self, now_s: f64, listeners: Listeners) -> Option<Addressed> {
        (!listeners.has_key && self.timers.reminder.is_due(now_s, REMINDER_PERIOD_S))
            .then_some(())?;
        let later = self.alerts.range(self.reminded_id.saturating_add(1)..);
        let (&id, pending) = later
            .chain(&self.alerts)
            .find(|(_, pending)| pending.delivery.revision > 0 && !pending.is_withheld)?;
        self.reminded_id = id;
        Some((None, FromAircraft::Alert(pending.message.clone())))
    }

    fn tunnel(&mut self, to: GroundId, body: &[u8]) -> Vec<u8> {
        let (payload_type, data) = self.envelope.wrap(Direction::FromAircraft, to, body);
        self.encoder.tunnel(EVERYONE, payload_type, &data)
    }
}
