//! MAVLink 2's message signing. An autopilot that has it switched on drops all that is unsigned.

use std::fmt;
use std::str::FromStr;

use sha2::{Digest, Sha256};

use crate::domain::now_s;
use crate::input::packet::{Packet, crc_extra};

/// A link's id, a timestamp and a proof follow a signed packet's checksum.
pub const SIGNATURE_BYTES: usize = 13;
const PROOF_BYTES: usize = 6;
/// Timestamps count tens of microseconds from the start of 2015.
const EPOCH_S: f64 = 1_420_070_400.0;

#[derive(Clone)]
pub struct SigningKey([u8; 32]);

impl FromStr for SigningKey {
    type Err = &'static str;

    /// Takes the key as 64 hex digits, or the passphrase that ground stations make it from.
    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (text, mut key) = (text.trim(), [0; 32]);
        if text.is_empty() {
            return Err("give the autopilot's passphrase, or its key as 64 hex digits");
        }
        if hex::decode_to_slice(text, &mut key).is_err() {
            key = Sha256::digest(text).into();
        }
        Ok(SigningKey(key))
    }
}

impl fmt::Debug for SigningKey {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("SigningKey")
    }
}

pub struct Signer {
    key: SigningKey,
    timestamp: u64,
}

impl Signer {
    pub fn new(key: SigningKey) -> Self {
        Signer { key, timestamp: 0 }
    }

    fn proof(&self, signed: &[u8]) -> impl Iterator<Item = u8> + use<> {
        Sha256::new()
            .chain_update(self.key.0)
            .chain_update(signed)
            .finalize()
            .into_iter()
            .take(PROOF_BYTES)
    }

    /// Says whether the packet is signed with our key. If so its timestamp becomes ours, since a
    /// board without a clock would otherwise sign with one that is refused as too old.
    pub fn hear(&mut self, packet: &Packet) -> bool {
        let Some((signed, proof)) = packet.signed.and_then(<[u8]>::split_last_chunk::<PROOF_BYTES>)
        else {
            return false;
        };
        let is_ours = self.proof(signed).eq(*proof);
        if is_ours {
            let theirs =
                signed.iter().rev().take(6).fold(0, |sum, &byte| sum << 8 | u64::from(byte));
            self.timestamp = self.timestamp.max(theirs);
        }
        is_ours
    }

    /// `packet` is one of ours, whole and unsigned.
    pub fn sign(&mut self, mut packet: Vec<u8>) -> Vec<u8> {
        let extra = Packet::at(&packet).and_then(|parsed| crc_extra(parsed.id)).unwrap_or(0);
        self.timestamp = (self.timestamp + 1).max(((now_s() - EPOCH_S) * 1e5) as u64);
        // The flag that says so lies under the checksum.
        packet[2] = 1;
        packet.truncate(packet.len() - 2);
        packet.extend(mavlink::calculate_crc(&packet[1..], extra).to_le_bytes());
        packet.push(0);
        packet.extend(&self.timestamp.to_le_bytes()[..6]);
        packet.extend(self.proof(&packet));
        packet
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::link::Encoder;

    #[test]
    fn a_slow_clock_catches_up_with_the_autopilots_and_not_with_a_strangers() {
        let signer = |key: &str, timestamp| Signer { key: key.parse().unwrap(), timestamp };
        let mut aircraft = signer("open sesame", 0);
        for (key, timestamp) in [("other", 1 << 47), (" open sesame\r\n", 1 << 46)] {
            let packet = signer(key, timestamp).sign(Encoder::aircraft(1).heartbeat());
            assert_eq!(aircraft.hear(&Packet::at(&packet).unwrap()), key != "other");
        }
        aircraft.sign(Encoder::aircraft(1).heartbeat());
        assert_eq!(aircraft.timestamp, (1 << 46) + 2);
    }
}
