//! The envelope round each message: who sent it and, with a shared key, proof that they just did.
//!
//! The proof covers the receiver's run, so nothing recorded before the receiver started passes, and
//! a counter, so nothing passes twice. A sender that does not know that run knocks: the knock proves
//! nothing, and only asks for an answer.

use std::collections::BTreeMap;

use hmac::{Hmac, KeyInit, Mac};
use sha2::Sha256;

use crate::domain::Run;
use crate::input::packet::{Packet, id};

/// MAVLink leaves TUNNEL's payload types above 32767 for private use. With a key, each is one more.
#[derive(Clone, Copy)]
pub enum Direction {
    FromAircraft = 53_410,
    FromGround = 53_412,
}

const PROOF_BYTES: usize = 8;

pub enum Opened {
    Message {
        from: Run,
        body: Vec<u8>,
    },
    Knock {
        from: Run,
    },
    /// Forged, made with another key or none, or meant for another run.
    Refused,
    /// Someone else's traffic, or a message that has come before.
    Nothing,
}

pub struct Envelope {
    pub run: Run,
    key: Option<Hmac<Sha256>>,
    counter: u32,
    /// Only a holder of the key can add to this, once for each of its starts.
    windows: BTreeMap<Run, ReplayWindow>,
}

/// The highest counter, and a bit for it and each of the 63 below it.
#[derive(Default)]
struct ReplayWindow(u32, u64);

impl ReplayWindow {
    fn is_new(&mut self, counter: u32) -> bool {
        if counter > self.0 {
            *self = ReplayWindow(counter, self.1.unbounded_shl(counter - self.0));
        }
        let bit = 1_u64.unbounded_shl(self.0 - counter) & !self.1;
        self.1 |= bit;
        bit != 0
    }
}

impl Envelope {
    pub fn new(run: Run, key: Option<&str>) -> Self {
        let key =
            key.map(|key| Hmac::new_from_slice(key.as_bytes()).expect("HMAC takes any length"));
        Envelope { run, key, counter: 0, windows: BTreeMap::new() }
    }

    pub fn has_key(&self) -> bool {
        self.key.is_some()
    }

    /// A TUNNEL's payload type and data. With a key and no `to`, it is a knock.
    pub fn wrap(&mut self, direction: Direction, to: Option<Run>, body: &[u8]) -> (u16, Vec<u8>) {
        let Some(key) = &self.key else { return (direction as u16, [&self.run.0, body].concat()) };
        self.counter = self.counter.saturating_add(1);
        let mut data = [&self.run.0, &self.counter.to_le_bytes(), body].concat();
        data.extend(&proof(key, direction, to, &data).finalize().into_bytes()[..PROOF_BYTES]);
        (direction as u16 + 1, data)
    }

    pub fn open(&mut self, direction: Direction, packet: &Packet) -> Opened {
        let payload_type = u16::from_le_bytes(packet.field(0));
        if packet.id != id::TUNNEL || payload_type & !1 != direction as u16 {
            return Opened::Nothing;
        }
        let (all, [length]) = (packet.field::<128>(5), packet.field(4));
        let data = all.get(..length.into()).filter(|_| (payload_type & 1 == 1) == self.has_key());
        data.and_then(|data| self.check(direction, data)).unwrap_or(Opened::Refused)
    }

    fn check(&mut self, direction: Direction, data: &[u8]) -> Option<Opened> {
        let from = Run(*data.first_chunk()?);
        let Some(key) = &self.key else {
            return Some(Opened::Message { from, body: data[4..].to_vec() });
        };
        let (proven, given) = data.split_last_chunk::<PROOF_BYTES>()?;
        let (counter, body) = proven.get(4..)?.split_first_chunk()?;
        let is_for = |to| proof(key, direction, to, proven).verify_truncated_left(given).is_ok();
        if !is_for(Some(self.run)) {
            return is_for(None).then_some(Opened::Knock { from });
        }
        let is_new = self.windows.entry(from).or_default().is_new(u32::from_le_bytes(*counter));
        Some(if is_new { Opened::Message { from, body: body.to_vec() } } else { Opened::Nothing })
    }
}

fn proof(key: &Hmac<Sha256>, direction: Direction, to: Option<Run>, data: &[u8]) -> Hmac<Sha256> {
    key.clone()
        .chain_update((direction as u16).to_le_bytes())
        .chain_update(to.unwrap_or_default().0)
        .chain_update(data)
}
