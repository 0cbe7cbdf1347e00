//! What an autopilot's MAVLink messages say about pose.

use glam::DQuat;

use crate::geo::{Heights, LatLon, Pose, rotation_of};
use crate::input::packet::{Packet, id};

#[derive(Clone)]
pub struct StampedMessage {
    pub received_s: f64,
    /// Since the sender started, where the message says.
    pub sent_s: Option<f64>,
    pub system: u8,
    pub message: Message,
}

#[derive(Clone)]
pub enum Message {
    Position(Pose),
    Attitude(DQuat),
    /// Level with the horizon, and turned from north or else from the aircraft's nose.
    Gimbal {
        rotation: DQuat,
        is_from_north: bool,
    },
    HeightAboveTerrain(f64),
    /// From a rangefinder that looks down.
    Range(f64),
    Home(LatLon),
}

impl StampedMessage {
    /// For a sound packet. `None` if it says nothing about pose.
    pub fn of(packet: &Packet, received_s: f64) -> Option<Self> {
        let message = match packet.id {
            id::ATTITUDE => attitude(packet),
            id::GLOBAL_POSITION_INT => global_position_int(packet),
            id::DISTANCE_SENSOR => distance_sensor(packet),
            id::TERRAIN_REPORT => terrain_report(packet),
            id::MOUNT_STATUS => mount_status(packet),
            id::HOME_POSITION => place(packet, 0).map(Message::Home),
            id::MOUNT_ORIENTATION => mount_orientation(packet),
            id::GIMBAL_DEVICE_ATTITUDE_STATUS => gimbal_device_attitude_status(packet),
            _ => None,
        }?;
        let sent_s = matches!(packet.id, id::ATTITUDE | id::GLOBAL_POSITION_INT)
            .then(|| f64::from(u32::from_le_bytes(packet.field(0))) / 1e3);
        Some(StampedMessage { received_s, sent_s, system: packet.system, message })
    }
}

fn int(packet: &Packet, offset: usize) -> f64 {
    i32::from_le_bytes(packet.field(offset)).into()
}

fn float(packet: &Packet, offset: usize) -> Option<f64> {
    Some(f32::from_le_bytes(packet.field(offset)).into()).filter(|number: &f64| number.is_finite())
}

fn place(packet: &Packet, offset: usize) -> Option<LatLon> {
    LatLon::checked(int(packet, offset) / 1e7, int(packet, offset + 4) / 1e7)
}

fn attitude(packet: &Packet) -> Option<Message> {
    let [yaw, pitch, roll] = [12, 8, 4].map(|offset| float(packet, offset));
    Some(Message::Attitude(rotation_of([yaw?, pitch?, roll?].map(f64::to_degrees))))
}

fn global_position_int(packet: &Packet) -> Option<Message> {
    let heights = Heights {
        above_ground_m: None,
        above_sea_m: Some(int(packet, 12) / 1e3),
        above_launch_m: Some(int(packet, 16) / 1e3),
    };
    Some(Message::Position(Pose { heights, ..Pose::at(place(packet, 4)?) }))
}

/// Out of range, a rangefinder gives one of its limits, or a signal quality of 1.
fn distance_sensor(packet: &Packet) -> Option<Message> {
    const FACING_DOWN: u8 = 25;
    let [least_cm, most_cm, range_cm] = [4, 6, 8].map(|at| u16::from_le_bytes(packet.field(at)));
    let is_valid = least_cm < range_cm && range_cm < most_cm && packet.field(38) != [1];
    (is_valid && packet.field(12) == [FACING_DOWN])
        .then(|| Message::Range(f64::from(range_cm) / 100.0))
}

/// A grid spacing of zero means that the autopilot has no terrain here.
fn terrain_report(packet: &Packet) -> Option<Message> {
    float(packet, 12).filter(|_| packet.field(16) != [0; 2]).map(Message::HeightAboveTerrain)
}

fn mount_status(packet: &Packet) -> Option<Message> {
    Some(Message::Gimbal {
        rotation: rotation_of([8, 0, 4].map(|offset| int(packet, offset) / 100.0)),
        is_from_north: false,
    })
}

fn mount_orientation(packet: &Packet) -> Option<Message> {
    let [roll, pitch, yaw, from_north] = [4, 8, 12, 16].map(|offset| float(packet, offset));
    Some(Message::Gimbal {
        rotation: rotation_of([yaw.or(from_north)?, pitch?, roll?]),
        is_from_north: yaw.is_none(),
    })
}

fn gimbal_device_attitude_status(packet: &Packet) -> Option<Message> {
    let [yaw_lock, vehicle_frame, earth_frame] =
        [16, 32, 64].map(|flag| u16::from_le_bytes(packet.field(36)) & flag != 0);
    let [w, x, y, z] = [4, 8, 12, 16].map(|offset| float(packet, offset));
    let rotation = DQuat::from_xyzw(x?, y?, z?, w?).normalize();
    rotation.is_finite().then_some(Message::Gimbal {
        rotation,
        is_from_north: earth_frame || yaw_lock && !vehicle_frame,
    })
}
