//! MAVLink 1 and 2 packets as they arrive.
//!
//! Fields are read by their offsets: the `mavlink` crate drops a whole message for one new flag.

/// With a header, a full payload, the checksum and a signature.
const LONGEST_BYTES: usize = 280;

/// The messages that sarspot reads, sends or asks for.
pub mod id {
    pub const HEARTBEAT: u32 = 0;
    pub const SYSTEM_TIME: u32 = 2;
    pub const GPS_RAW_INT: u32 = 24;
    pub const ATTITUDE: u32 = 30;
    pub const GLOBAL_POSITION_INT: u32 = 33;
    pub const COMMAND_LONG: u32 = 76;
    pub const CAMERA_TRIGGER: u32 = 112;
    pub const GPS2_RAW: u32 = 124;
    pub const DISTANCE_SENSOR: u32 = 132;
    pub const TERRAIN_REQUEST: u32 = 133;
    pub const TERRAIN_REPORT: u32 = 136;
    pub const MOUNT_STATUS: u32 = 158;
    pub const CAMERA_FEEDBACK: u32 = 180;
    pub const HOME_POSITION: u32 = 242;
    pub const STATUSTEXT: u32 = 253;
    pub const CAMERA_IMAGE_CAPTURED: u32 = 263;
    pub const MOUNT_ORIENTATION: u32 = 265;
    pub const GIMBAL_DEVICE_ATTITUDE_STATUS: u32 = 285;
    pub const TUNNEL: u32 = 385;
}

/// The byte that each message's definition adds to its checksum.
pub fn crc_extra(message: u32) -> Option<u8> {
    Some(match message {
        id::HEARTBEAT => 50,
        id::SYSTEM_TIME | id::GIMBAL_DEVICE_ATTITUDE_STATUS => 137,
        id::GPS_RAW_INT => 24,
        id::ATTITUDE => 39,
        id::COMMAND_LONG => 152,
        id::GPS2_RAW => 87,
        id::STATUSTEXT => 83,
        id::GLOBAL_POSITION_INT | id::HOME_POSITION => 104,
        id::DISTANCE_SENSOR => 85,
        id::TERRAIN_REPORT => 1,
        id::MOUNT_STATUS => 134,
        id::MOUNT_ORIENTATION => 26,
        id::CAMERA_TRIGGER => 174,
        id::CAMERA_FEEDBACK => 52,
        id::CAMERA_IMAGE_CAPTURED => 133,
        id::TUNNEL => 147,
        _ => return None,
    })
}

pub struct Packet<'a> {
    pub system: u8,
    pub component: u8,
    pub id: u32,
    /// With any signature.
    pub length: usize,
    /// From after the start byte to the end of the payload.
    checked: &'a [u8],
    payload: &'a [u8],
    checksum: u16,
    /// If the packet is signed, this is the whole of it.
    pub signed: Option<&'a [u8]>,
}

impl<'a> Packet<'a> {
    /// What has the shape of a whole packet at the start of `bytes`.
    pub fn at(bytes: &'a [u8]) -> Option<Self> {
        let (header_bytes, signature_bytes, system, component, id) = match *bytes {
            [0xfe, _, _, system, component, id, ..] => (6, 0, system, component, id.into()),
            [0xfd, _, signed @ (0 | 1), _, _, system, component, low, middle, high, ..] => {
                let id = u32::from_le_bytes([low, middle, high, 0]);
                (10, 13 * usize::from(signed), system, component, id)
            }
            _ => return None,
        };
        let end = header_bytes + usize::from(bytes[1]);
        let checksum = u16::from_le_bytes(*bytes.get(end..)?.first_chunk()?);
        let (checked, payload, length) =
            (&bytes[1..end], &bytes[header_bytes..end], end + 2 + signature_bytes);
        let signed = Some(bytes.get(..length)?).filter(|_| signature_bytes > 0);
        Some(Packet { system, component, id, length, checked, payload, checksum, signed })
    }

    /// Says whether it is a message that sarspot knows, and passes its checksum.
    pub fn is_sound(&self) -> bool {
        crc_extra(self.id)
            .is_some_and(|extra| mavlink::calculate_crc(self.checked, extra) == self.checksum)
    }

    /// MAVLink 2 leaves trailing zeros out.
    pub fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|index| self.payload.get(offset + index).copied().unwrap_or(0))
    }

    /// From a pilot's ground station, such as QGroundControl.
    pub fn is_station_heartbeat(&self) -> bool {
        const MAV_TYPE_GCS: u8 = 6;
        self.id == id::HEARTBEAT && self.field(4) == [MAV_TYPE_GCS]
    }

    pub fn is_autopilot_heartbeat(&self) -> bool {
        const MAV_AUTOPILOT_INVALID: u8 = 8;
        const MAV_TYPE_ANTENNA_TRACKER: u8 = 5;
        self.id == id::HEARTBEAT
            && self.field(4) != [MAV_TYPE_ANTENNA_TRACKER]
            && self.field(5) != [MAV_AUTOPILOT_INVALID]
            && !self.is_station_heartbeat()
    }
}

/// Picks the sound packets out of a stream.
///
/// It never waits on a start byte, so a false one cannot hold up or swallow what follows it.
#[derive(Default)]
pub struct Parser {
    pending: Vec<u8>,
}

impl Parser {
    pub fn push(&mut self, bytes: &[u8], mut take: impl FnMut(Packet)) {
        self.pending.extend(bytes);
        let (mut start, mut used) = (0, self.pending.len().saturating_sub(LONGEST_BYTES));
        while start < self.pending.len() {
            match Packet::at(&self.pending[start..]).filter(Packet::is_sound) {
                Some(packet) => {
                    start += packet.length;
                    used = used.max(start);
                    take(packet);
                }
                None => start += 1,
            }
        }
        self.pending.drain(..used);
    }
}

/// Tests build the packets that they hear with the `mavlink` crate.
#[cfg(test)]
pub fn packet_from(
    [system, component_id]: [u8; 2],
    message: &mavlink::dialects::common::MavMessage,
) -> Vec<u8> {
    let mut raw = mavlink::MAVLinkV2MessageRaw::new();
    let header = mavlink::MavHeader { system_id: system.into(), component_id, sequence: 0 };
    raw.serialize_message(header, message);
    raw.raw_bytes().to_vec()
}

#[cfg(test)]
mod tests {
    use mavlink::dialects::common::MavMessage;

    use super::*;

    #[test]
    fn every_packet_among_noise_arrives_with_its_last_byte_and_the_noise_is_not_kept() {
        for seed in 0..200 {
            let (mut rng, mut parser) = (fastrand::Rng::with_seed(seed), Parser::default());
            for system in 1..20 {
                let mut stream = vec![0; rng.usize(..2000)];
                rng.fill(&mut stream);
                // The start of a long packet that never ends.
                stream.extend([0xfd, 0xff, 0, 0, 0, 1, 1, 33, 0, 0]);
                stream.extend(packet_from([system, 1], &MavMessage::HEARTBEAT(Default::default())));
                let mut heard = Vec::new();
                for piece in stream.chunks(rng.usize(1..300)) {
                    parser.push(piece, |packet| heard.push(packet.system));
                    assert!(parser.pending.len() <= LONGEST_BYTES);
                }
                assert_eq!(heard, [system], "seed {seed}");
            }
        }
    }
}
