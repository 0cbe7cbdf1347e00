//! The ground's end of one link. It acknowledges only what has been stored.

mod colour_wishes;
mod lasting_troubles;
mod reassembly;

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::LinkSettings;
use super::budget::Budget;
use super::encoder::{Encoder, ONBOARD_COMPUTER};
use super::envelope::{Direction, Envelope, Opened};
use super::protocol::{
    AlertKey, AlertMessage, CheckHeld, CheckReport, ColourWish, Colours, FromAircraft, FromGround,
    RadioPicture, Status, Swath, decode, encode,
};
use crate::domain::{PictureSize, Run, Stored, Timer};
use crate::input::packet::Packet;
use colour_wishes::ColourWishes;
use lasting_troubles::LastingTroubles;
use reassembly::Reassembly;

/// The longest silent is forgotten first.
const MAX_CONTACTS: usize = 64;
/// Of each kind of answer. An aircraft that gets none asks again.
const MAX_WAITING: usize = 256;
/// An aircraft that comes back into range speaks first.
const GREETED_FOR_S: f64 = 10.0;
const PIECES_ACK_DELAY_S: f64 = 1.0;
const ACK_REPEAT_S: f64 = 0.2;
const REQUEST_PERIOD_S: f64 = 4.0;

/// Where the ground keeps what it hears. What it fails to keep does not count as stored.
pub trait GroundStore {
    fn stored(&self, key: AlertKey) -> Stored;
    fn swaths_stored(&self, run: Run) -> u32;
    fn add_alert(&mut self, system: u8, message: &AlertMessage);
    fn add_picture(&mut self, key: AlertKey, size: PictureSize, picture: &RadioPicture);
    /// This is shown until the picture is whole. It does not count as stored.
    fn add_preview(&mut self, key: AlertKey, preview: &RadioPicture);
    /// These follow on from those that it has stored.
    fn add_swaths(&mut self, system: u8, run: Run, swaths: &[Swath]);
}

/// What someone at the ground wants of an aircraft. None of it changes how the aircraft flies.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Request {
    LargerPicture(AlertKey),
    Colour { system: u8, name: String, is_wanted: bool },
    Check { system: u8 },
}

/// One run of an aircraft's program.
#[derive(Clone, Debug)]
pub struct Contact {
    pub system: u8,
    pub run: Run,
    pub first_heard_s: f64,
    pub heard_s: f64,
    pub status: Option<Status>,
    /// This is its latest check, with when that came.
    pub check: Option<(Arc<CheckReport>, f64)>,
    wants_newer_check: bool,
    greeted_s: f64,
}

impl Contact {
    pub fn awaits_check(&self) -> bool {
        let offered = self.status.as_ref().and_then(|status| status.check_edition);
        self.wants_newer_check || offered.is_some() && offered != self.check_edition()
    }

    fn check_edition(&self) -> Option<u8> {
        self.check.as_ref().map(|(report, _)| report.edition)
    }
}

/// Who an answer is for.
type Address = (u8, Run);

pub struct Inbox {
    encoder: Encoder,
    envelope: Envelope,
    budget: Budget,
    contacts: BTreeMap<Run, Contact>,
    knocks: VecDeque<Address>,
    /// Each comes with when it is due.
    acks: BTreeMap<AlertKey, (Address, f64)>,
    /// These are acknowledged twice, which costs the aircraft far less than sending one again.
    acks_to_repeat: BTreeSet<AlertKey>,
    /// Larger pictures, and when each was last asked for or heard of.
    requests: BTreeMap<AlertKey, Timer>,
    /// The aircraft has said that it cannot meet these requests.
    unmet: BTreeSet<AlertKey>,
    pictures: Reassembly,
    colour_wishes: ColourWishes,
    refused: LastingTroubles,
    unreached: LastingTroubles,
    heartbeat: Timer,
}

impl Inbox {
    pub fn new(settings: &LinkSettings, run: Run, now_s: f64) -> Self {
        Inbox {
            encoder: Encoder::ground().with(settings),
            envelope: Envelope::new(run, settings.key.as_deref()),
            budget: Budget::new(settings, now_s),
            contacts: BTreeMap::new(),
            knocks: VecDeque::new(),
            acks: BTreeMap::new(),
            acks_to_repeat: BTreeSet::new(),
            requests: BTreeMap::new(),
            unmet: BTreeSet::new(),
            pictures: Reassembly::default(),
            colour_wishes: ColourWishes::default(),
            refused: LastingTroubles::default(),
            unreached: LastingTroubles::default(),
            heartbeat: Timer::default(),
        }
    }

    pub fn contacts(&self) -> impl Iterator<Item = &Contact> {
        self.contacts.values()
    }

    /// Systems that keep speaking our protocol, but not with our key.
    pub fn strangers(&self, now_s: f64) -> impl Iterator<Item = u8> {
        self.refused.lasting(now_s)
    }

    /// Systems that we hear, and that do not hear us. QGroundControl forwards only one way.
    pub fn unreached(&self, now_s: f64) -> impl Iterator<Item = u8> {
        self.unreached.lasting(now_s)
    }

    pub fn ask(&mut self, request: Request) {
        match request {
            Request::LargerPicture(key) => self.ask_for_larger(key),
            Request::Colour { system, name, is_wanted } => {
                self.colour_wishes.add(system, name, is_wanted)
            }
            Request::Check { system } => {
                let runs = self.contacts.values_mut().filter(|contact| contact.system == system);
                runs.for_each(|contact| contact.wants_newer_check = contact.check.is_some());
            }
        }
    }

    /// Lists the changes of colour that this aircraft has yet to show.
    pub fn colour_wishes(&self, Contact { system, status, .. }: &Contact) -> Vec<ColourWish> {
        let colours = status.as_ref().and_then(|status| status.colours.as_ref());
        colours.iter().flat_map(|colours| self.colour_wishes.open(*system, colours)).collect()
    }

    pub fn ask_for_larger(&mut self, key: AlertKey) {
        self.unmet.remove(&key);
        if self.requests.len() < MAX_WAITING {
            self.requests.entry(key).or_default();
        }
    }

    pub fn requests(&self) -> impl Iterator<Item = AlertKey> {
        self.requests.keys().copied()
    }

    pub fn unmet_requests(&self) -> impl Iterator<Item = AlertKey> {
        self.unmet.iter().copied()
    }

    pub fn receive(&mut self, now_s: f64, packet: &Packet, store: &mut impl GroundStore) {
        let system = packet.system;
        self.encoder.hear(packet);
        match self.envelope.open(Direction::FromAircraft, packet) {
            Opened::Nothing => return,
            Opened::Refused => return self.refused.note(system, now_s),
            Opened::Knock { from } => {
                self.unreached.note(system, now_s);
                if self.knocks.len() < MAX_WAITING && !self.knocks.contains(&(system, from)) {
                    self.knocks.push_back((system, from));
                }
            }
            Opened::Message { from, body } => {
                let Some(message) = decode(&body) else { return };
                self.take(now_s, (system, from), message, store);
            }
        }
        self.refused.end(system);
    }

    fn take(
        &mut self,
        now_s: f64,
        from @ (system, run): Address,
        message: FromAircraft,
        store: &mut impl GroundStore,
    ) {
        if self.contacts.len() >= MAX_CONTACTS && !self.contacts.contains_key(&run) {
            let oldest = self.contacts.values().min_by(|a, b| a.heard_s.total_cmp(&b.heard_s));
            self.contacts.remove(&oldest.map_or(run, |oldest| oldest.run));
        }
        let never_s = f64::NEG_INFINITY;
        let new = Contact {
            system,
            run,
            first_heard_s: now_s,
            heard_s: now_s,
            status: None,
            check: None,
            wants_newer_check: false,
            greeted_s: never_s,
        };
        let contact = self.contacts.entry(run).or_insert(new);
        (contact.system, contact.heard_s) = (system, now_s);
        let (key, ack_s) = match message {
            FromAircraft::Status(mut status) => {
                // A status may have been overtaken on its way.
                let known = contact.status.take().and_then(|last| last.colours);
                let is_later = |known: &Colours| {
                    status.colours.as_ref().is_none_or(|told| known.is_later_than(told))
                };
                status.colours = known.filter(is_later).or(status.colours);
                match status.hears_ground {
                    true => self.unreached.end(system),
                    false => self.unreached.note(system, now_s),
                }
                status
                    .colours
                    .iter()
                    .for_each(|colours| self.colour_wishes.settle(system, colours));
                return contact.status = Some(status);
            }
            FromAircraft::CheckPiece(piece) => {
                if let Some(report) = self.pictures.add(piece) {
                    (contact.check, contact.wants_newer_check) =
                        (Some((Arc::new(report), now_s)), false);
                }
                return;
            }
            FromAircraft::NoPicture(key) => {
                return self.unmet.extend(self.requests.remove(&key).map(|_| key));
            }
            FromAircraft::Swaths { first, swaths } => {
                let stored = store.swaths_stored(run).checked_sub(first);
                if let Some(new @ [_, ..]) = stored.and_then(|stored| swaths.get(stored as usize..))
                {
                    store.add_swaths(system, run, new);
                }
                return contact.greeted_s = never_s;
            }
            FromAircraft::Alert(message) => {
                if message.revision > store.stored(message.key).revision {
                    store.add_alert(system, &message);
                }
                if self.acks.len() < MAX_WAITING && store.stored(message.key).revision > 0 {
                    self.acks_to_repeat.insert(message.key);
                }
                (message.key, now_s)
            }
            FromAircraft::Piece(piece) => {
                let (key, size, stored) = (piece.key, piece.size, store.stored(piece.key));
                self.requests.entry(key).and_modify(|asked| {
                    if size == PictureSize::Larger {
                        asked.start(now_s);
                    }
                });
                let is_wanted = stored.revision > 0 && stored.picture < Some(size);
                match is_wanted.then(|| self.pictures.add::<RadioPicture>(piece)).flatten() {
                    Some(picture) => {
                        store.add_picture(key, size, &picture);
                        (key, now_s)
                    }
                    None => {
                        if let Some(preview) = self.pictures.take_preview(key) {
                            store.add_preview(key, &preview);
                        }
                        (key, now_s + PIECES_ACK_DELAY_S)
                    }
                }
            }
        };
        if self.acks.len() < MAX_WAITING || self.acks.contains_key(&key) {
            let due_s = self.acks.get(&key).map_or(ack_s, |(_, due_s)| due_s.min(ack_s));
            self.acks.insert(key, (from, due_s));
        }
    }

    /// The packet to send now, if there is one and the budget allows it.
    pub fn poll(&mut self, now_s: f64, store: &impl GroundStore) -> Option<Vec<u8>> {
        self.budget.allows(now_s).then_some(())?;
        // ArduPilot forwards to a link only once it has heard from it.
        let packet = if self.heartbeat.is_due(now_s, 1.0) {
            self.encoder.heartbeat()
        } else {
            let ((system, run), message) = self
                .ack(now_s, store)
                .or_else(|| self.hello(now_s, store))
                .or_else(|| self.request(now_s, store))?;
            let (payload_type, data) =
                self.envelope.wrap(Direction::FromGround, Some(run), &encode(&message));
            self.encoder.tunnel([system, ONBOARD_COMPUTER], payload_type, &data)
        };
        self.budget.spend(&packet);
        Some(packet)
    }

    fn ack(&mut self, now_s: f64, store: &impl GroundStore) -> Option<(Address, FromGround)> {
        let (&key, &(to, _)) = self.acks.iter().find(|(_, (_, due_s))| *due_s <= now_s)?;
        self.acks.remove(&key);
        if self.acks_to_repeat.remove(&key) {
            self.acks.insert(key, (to, now_s + ACK_REPEAT_S));
        }
        let Stored { revision, picture } = store.stored(key);
        Some((
            to,
            FromGround::Ack { key, revision, picture, pieces: self.pictures.pieces_held(key) },
        ))
    }

    fn hello(&mut self, now_s: f64, store: &impl GroundStore) -> Option<(Address, FromGround)> {
        let is_due = |contact: &&mut Contact| {
            now_s - contact.heard_s < GREETED_FOR_S && now_s - contact.greeted_s >= 1.0
        };
        let due = self
            .contacts
            .values_mut()
            .filter(is_due)
            .min_by(|a, b| a.greeted_s.total_cmp(&b.greeted_s));
        let greeted = due.map(|contact| {
            contact.greeted_s = now_s;
            (contact.system, contact.run)
        });
        let to @ (_, run) = greeted.or_else(|| self.knocks.pop_front())?;
        let contact = self.contacts.get(&run);
        let has_check = |contact: &&Contact| {
            contact.status.as_ref().is_some_and(|status| status.check_edition.is_some())
        };
        let check = contact.filter(has_check).map(|contact| CheckHeld {
            edition: contact.check_edition(),
            wants_newer: contact.wants_newer_check,
            pieces: self.pictures.pieces_held(CheckReport::key(run)),
        });
        let colour = contact.and_then(|contact| self.colour_wishes(contact).pop());
        Some((to, FromGround::Hello { run, swaths: store.swaths_stored(run), check, colour }))
    }

    /// An alert from before a reboot is with whichever run now flies, so they take turns to be asked.
    fn request(&mut self, now_s: f64, store: &impl GroundStore) -> Option<(Address, FromGround)> {
        self.requests.retain(|&key, _| store.stored(key).picture < Some(PictureSize::Larger));
        let (&key, asked) = self
            .requests
            .iter_mut()
            .find(|(_, asked)| !asked.is_within(now_s, REQUEST_PERIOD_S))?;
        let heard: Vec<&Contact> = self
            .contacts
            .values()
            .filter(|contact| now_s - contact.heard_s < GREETED_FOR_S)
            .collect();
        let turn = ((now_s / REQUEST_PERIOD_S) as usize).checked_rem(heard.len())?;
        let contact = heard.iter().find(|contact| contact.run == key.run).unwrap_or(&heard[turn]);
        asked.start(now_s);
        Some(((contact.system, contact.run), FromGround::SendLarger(key)))
    }
}
