//! Picks the messages about pose out of a ground station's MAVLink log.
//!
//! A log is MAVLink packets, each after eight big-endian bytes of microseconds since 1970.

use crate::input::packet::Packet;
use crate::input::pose::pose_messages::StampedMessage;

const STAMP_BYTES: usize = 8;
/// The year 2100. Few other runs of eight bytes are lower.
const LATEST_STAMP_US: u64 = 4_102_444_800_000_000;

/// The records, and how many bytes were part of no whole packet.
pub fn read_records(log: &[u8]) -> (Vec<StampedMessage>, usize) {
    let (mut records, mut rest, mut lost_bytes) = (Vec::new(), log, 0);
    while !rest.is_empty() {
        let found = stamped(rest).and_then(|(stamp_s, packet)| {
            let after = &rest[STAMP_BYTES + packet.length..];
            if packet.is_sound() {
                return Some((after, StampedMessage::of(&packet, stamp_s)));
            }
            // Without its checksum, only the next packet shows that a length is true.
            (after.is_empty() || stamped(after).is_some()).then_some((after, None))
        });
        let record;
        (rest, record) = found.unwrap_or_else(|| {
            lost_bytes += 1;
            (&rest[1..], None)
        });
        records.extend(record);
    }
    (records, lost_bytes)
}

fn stamped(bytes: &[u8]) -> Option<(f64, Packet<'_>)> {
    let (stamp, packet) = bytes.split_first_chunk::<STAMP_BYTES>()?;
    let stamp_us = Some(u64::from_be_bytes(*stamp)).filter(|&stamp| stamp < LATEST_STAMP_US)?;
    Some((stamp_us as f64 / 1e6, Packet::at(packet)?))
}
