//! Which of the systems on a link is the aircraft that sarspot rides on.

use std::collections::BTreeSet;

use crate::input::packet::{Packet, id};

/// Every autopilot sends a heartbeat each second, so by then all on the link have been heard.
const LISTENING_S: f64 = 1.2;
/// Other aircraft are heard only through ours, so one that was alone for this long is ours.
const ALONE_S: f64 = 10.0;
const SAFETY_ARMED: u8 = 128;

#[derive(Default)]
pub struct OwnAircraft {
    /// This is the one that the user named, or else the first that was heard.
    pub system: Option<u8>,
    is_named: bool,
    /// The autopilot is the component whose heartbeat says so, or else the one that gives positions.
    pub component: Option<u8>,
    /// It was first and last heard at these times.
    heard_s: Option<[f64; 2]>,
    /// These other aircraft were heard so early that any of them may be ours.
    pub rivals: BTreeSet<u8>,
    pub is_armed: bool,
}

impl OwnAircraft {
    pub fn new(named: Option<u8>) -> Self {
        OwnAircraft { system: named, is_named: named.is_some(), ..OwnAircraft::default() }
    }

    pub fn receive(&mut self, now_s: f64, packet: &Packet) {
        let is_heartbeat = packet.is_autopilot_heartbeat();
        if !is_heartbeat && packet.id != id::GLOBAL_POSITION_INT {
            return;
        }
        if *self.system.get_or_insert(packet.system) == packet.system {
            self.heard_s = Some([self.heard_s.map_or(now_s, |[first_s, _]| first_s), now_s]);
            if is_heartbeat || self.component.is_none() {
                self.component = Some(packet.component);
            }
            if is_heartbeat {
                let [base_mode] = packet.field(6);
                self.is_armed = base_mode & SAFETY_ARMED != 0;
            }
        } else if is_heartbeat && !self.is_named && self.heard_for_s() < ALONE_S {
            self.rivals.insert(packet.system);
        }
    }

    fn heard_for_s(&self) -> f64 {
        self.heard_s.map_or(0.0, |[first_s, last_s]| last_s - first_s)
    }

    pub fn last_heard_s(&self) -> Option<f64> {
        self.heard_s.map(|[_, last_s]| last_s)
    }

    /// Until this is true, the poses may be another aircraft's.
    pub fn is_certain(&self) -> bool {
        self.is_named || self.rivals.is_empty() && self.heard_for_s() >= LISTENING_S
    }
}
