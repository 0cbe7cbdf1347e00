//! The MAVLink 2 messages that sarspot sends. None of them changes how the aircraft flies.

use mavlink::MavHeader;
use mavlink::dialects::common::{
    COMMAND_LONG_DATA, HEARTBEAT_DATA, MavAutopilot, MavCmd, MavMessage, MavModeFlag, MavState,
    MavType, STATUSTEXT_DATA,
};

use super::LinkSettings;
use super::severity::{Severities, Severity};
use super::signing::Signer;
use super::text::{TEXT_BYTES, printable};
use crate::domain::Fault;
use crate::input::packet::{Packet, crc_extra, id};

pub const ONBOARD_COMPUTER: u8 = 191;
const USUAL_AUTOPILOT: u8 = 1;
/// Clear of QGroundControl and Mission Planner at 255, and of MAVSDK at 245.
const GROUND_SYSTEM: u8 = 253;
const FIRST_USER_COMPONENT: u8 = 25;

/// Says whether `sarspot ground` sent this heartbeat.
pub fn is_grounds_heartbeat(packet: &Packet) -> bool {
    (packet.id, packet.system, packet.component)
        == (id::HEARTBEAT, GROUND_SYSTEM, FIRST_USER_COMPONENT)
}

/// For the pilot, and not about a person.
#[derive(Clone, Debug, PartialEq)]
pub enum Notice {
    Ready,
    Fault(Fault),
    CannotStart(String),
    /// This many alerts are at the launch point, and so have no text of their own.
    NearLaunch(u32),
    /// The last search's mission has been put aside, with this many alerts that no ground had.
    NewMission(usize),
    Stick(StickNews),
    /// The lens has been measured at this many degrees across.
    LensMeasured(u8),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StickNews {
    Copying,
    SafeToPull,
}

impl Notice {
    /// Whatever their numbers.
    pub fn is_like(&self, other: &Notice) -> bool {
        match (self, other) {
            (Notice::Fault(fault), Notice::Fault(other)) => fault.is_like(*other),
            (Notice::NearLaunch(_), Notice::NearLaunch(_))
            | (Notice::Stick(_), Notice::Stick(_)) => true,
            _ => self == other,
        }
    }

    pub fn text(&self) -> String {
        match self {
            Notice::Ready => "SARSPOT READY".to_owned(),
            Notice::Fault(fault) => format!("SARSPOT {fault}"),
            Notice::NearLaunch(count) => format!("SARSPOT HOLDING BACK texts near launch: {count}"),
            Notice::NewMission(0) => "SARSPOT NEW MISSION".to_owned(),
            Notice::NewMission(unsent) => {
                format!("SARSPOT NEW MISSION; old alerts unsent: {unsent}")
            }
            Notice::Stick(StickNews::Copying) => {
                "SARSPOT STICK COPYING: leave it in, power on".to_owned()
            }
            Notice::Stick(StickNews::SafeToPull) => {
                "SARSPOT STICK UP TO DATE: safe to pull".to_owned()
            }
            Notice::LensMeasured(angle_deg) => format!("SARSPOT LENS MEASURED: {angle_deg} deg"),
            Notice::CannotStart(cause) => format!("SARSPOT FAILED: {cause}"),
        }
    }
}

/// Why an autopilot that signs its own messages will drop ours.
#[derive(Clone, Copy, PartialEq, thiserror::Error, Debug)]
pub enum SigningTrouble {
    #[error(
        "the autopilot uses MAVLink signing, and drops what is unsigned; set `link.signing_key_file`"
    )]
    NoKey,
    #[error("the autopilot signs with another key; correct the link's signing key")]
    OtherKey,
}

pub struct Encoder {
    pub system: u8,
    component: u8,
    sequence: u8,
    /// Commands go to this component of the system.
    pub autopilot: u8,
    severities: Severities,
    signer: Option<Signer>,
}

impl Encoder {
    pub fn new(system: u8, component: u8) -> Self {
        Encoder {
            system,
            component,
            sequence: 0,
            autopilot: USUAL_AUTOPILOT,
            severities: Severities::default(),
            signer: None,
        }
    }

    pub fn with(self, settings: &LinkSettings) -> Self {
        let signer = settings.signing_key.clone().map(Signer::new);
        Encoder { severities: settings.severities, signer, ..self }
    }

    /// Give it every packet that is heard. It says if that one's signature does not match our key.
    pub fn hear(&mut self, packet: &Packet) -> Option<SigningTrouble> {
        packet.signed?;
        match &mut self.signer {
            Some(signer) => (!signer.hear(packet)).then_some(SigningTrouble::OtherKey),
            None => Some(SigningTrouble::NoKey),
        }
    }

    fn signed(&mut self, packet: Vec<u8>) -> Vec<u8> {
        match &mut self.signer {
            Some(signer) => signer.sign(packet),
            None => packet,
        }
    }

    pub fn aircraft(system: u8) -> Self {
        Self::new(system, ONBOARD_COMPUTER)
    }

    pub fn ground() -> Self {
        Self::new(GROUND_SYSTEM, FIRST_USER_COMPONENT)
    }

    /// The ground's is not of type GCS: PX4 would take it for the pilot's, and skip its failsafe.
    pub fn heartbeat(&mut self) -> Vec<u8> {
        let mavtype = match self.component {
            ONBOARD_COMPUTER => MavType::MAV_TYPE_ONBOARD_CONTROLLER,
            _ => MavType::MAV_TYPE_GENERIC,
        };
        self.encode(&MavMessage::HEARTBEAT(HEARTBEAT_DATA {
            custom_mode: 0,
            mavtype,
            autopilot: MavAutopilot::MAV_AUTOPILOT_INVALID,
            base_mode: MavModeFlag::empty(),
            system_status: MavState::MAV_STATE_ACTIVE,
            mavlink_version: 3,
        }))
    }

    pub fn alert(&mut self, text: &str) -> Vec<u8> {
        self.text(self.severities.alert, text)
    }

    pub fn notice(&mut self, notice: &Notice) -> Vec<u8> {
        let severity = match notice {
            Notice::Fault(_) | Notice::CannotStart(_) => self.severities.fault,
            _ => self.severities.ready,
        };
        self.text(severity, &notice.text())
    }

    fn text(&mut self, Severity(severity): Severity, text: &str) -> Vec<u8> {
        let mut text = printable(text);
        text.truncate(TEXT_BYTES);
        self.encode(&MavMessage::STATUSTEXT(STATUSTEXT_DATA {
            severity,
            text: text.as_str().into(),
        }))
    }

    /// Asks our own autopilot to send a message at this rate, on our port.
    pub fn ask_for(&mut self, message: u32, per_s: f64) -> Vec<u8> {
        self.encode(&MavMessage::COMMAND_LONG(COMMAND_LONG_DATA {
            command: MavCmd::MAV_CMD_SET_MESSAGE_INTERVAL,
            param1: message as f32,
            param2: (1e6 / per_s) as f32,
            target_system: self.system,
            target_component: self.autopilot,
            ..Default::default()
        }))
    }

    /// Packed here, since the crate has no name for a payload type in the range for private use.
    pub fn tunnel(&mut self, target: [u8; 2], payload_type: u16, data: &[u8]) -> Vec<u8> {
        let payload =
            [&payload_type.to_le_bytes(), &target[..], &[data.len() as u8], data].concat();
        let header = [0xfd, payload.len() as u8, 0, 0, self.next(), self.system, self.component];
        let mut packet = [&header[..], &id::TUNNEL.to_le_bytes()[..3], &payload].concat();
        let checksum = mavlink::calculate_crc(&packet[1..], crc_extra(id::TUNNEL).unwrap_or(0));
        packet.extend(checksum.to_le_bytes());
        self.signed(packet)
    }

    pub fn encode(&mut self, message: &MavMessage) -> Vec<u8> {
        let (system_id, component_id) = (self.system.into(), self.component);
        let mut raw = mavlink::MAVLinkV2MessageRaw::new();
        raw.serialize_message(
            MavHeader { system_id, component_id, sequence: self.next() },
            message,
        );
        self.signed(raw.raw_bytes().to_vec())
    }

    fn next(&mut self) -> u8 {
        let sequence = self.sequence;
        self.sequence = sequence.wrapping_add(1);
        sequence
    }
}
