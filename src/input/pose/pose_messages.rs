//! What an autopilot's MAVLink messages say about pose.

use glam::DQuat;

use crate::geo::{GPS_ERROR_M, Heights, LatLon, Pose, rotation_of};
use crate::input::packet::{Packet, id};

#[derive(Clone)]
pub struct StampedMessage {
    pub received_s: f64,
    /// Since the sender started, where the message says.
    pub sent_s: Option<f64>,
    pub system: u8,
    pub component: u8,
    pub message: Message,
}

#[derive(Clone)]
pub enum Message {
    Position(Pose),
    Attitude(DQuat),
    Gimbal(GimbalReport),
    /// The log shows that there is a gimbal, and does not hold its reports.
    UnloggedGimbal,
    /// Only an autopilot's heartbeat is kept.
    Heartbeat(Firmware),
    /// The first or second receiver has this error, or `None` if it has no fix.
    Gps(u8, Option<f64>),
    HeightAboveTerrain(f64),
    /// From a rangefinder that looks down.
    Range(f64),
    Home(LatLon),
    /// A photo was taken.
    Trigger,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Firmware {
    ArduPilot,
    Px4,
    Other,
}

#[derive(Clone, Copy)]
pub struct GimbalReport {
    /// This is its device id if the autopilot speaks for it, and otherwise its component.
    pub id: u8,
    pub rotation: DQuat,
    pub yaw_from: YawFrom,
}

#[derive(Clone, Copy, PartialEq)]
pub enum YawFrom {
    Nose,
    North,
    /// The report says only that the yaw is locked, which by the specification means from north.
    Locked,
}

impl YawFrom {
    /// Takes MAVLink's GIMBAL_DEVICE_FLAGS.
    pub fn of_flags(flags: u16) -> Self {
        match [64, 32, 16].map(|flag| flags & flag != 0) {
            [true, ..] => YawFrom::North,
            [false, false, true] => YawFrom::Locked,
            _ => YawFrom::Nose,
        }
    }
}

impl StampedMessage {
    /// For a message from an autopilot's own log.
    pub fn logged(time_s: f64, message: Message) -> Self {
        StampedMessage { received_s: time_s, sent_s: None, system: 1, component: 1, message }
    }

    /// A gimbal or a camera shares the aircraft's system, and may send an ATTITUDE of its own.
    pub fn is_believed(&self, autopilot_component: Option<u8>) -> bool {
        matches!(self.message, Message::Gimbal(_) | Message::Range(_) | Message::Trigger)
            || autopilot_component == Some(self.component)
    }

    /// For a sound packet. `None` if it says nothing about pose.
    pub fn of(packet: &Packet, received_s: f64) -> Option<Self> {
        let message = match packet.id {
            id::HEARTBEAT if packet.is_autopilot_heartbeat() => Some(heartbeat(packet)),
            id::GPS_RAW_INT => Some(gps(packet, 0, [28, 20, 34])),
            id::GPS2_RAW => Some(gps(packet, 1, [32, 24, 41])),
            id::ATTITUDE => attitude(packet),
            id::GLOBAL_POSITION_INT => global_position_int(packet),
            id::DISTANCE_SENSOR => distance_sensor(packet),
            id::TERRAIN_REPORT => terrain_report(packet),
            id::MOUNT_STATUS => mount_status(packet),
            id::HOME_POSITION => place(packet, 0).map(Message::Home),
            id::MOUNT_ORIENTATION => mount_orientation(packet),
            id::GIMBAL_DEVICE_ATTITUDE_STATUS => gimbal_device_attitude_status(packet),
            id::CAMERA_TRIGGER | id::CAMERA_FEEDBACK | id::CAMERA_IMAGE_CAPTURED => {
                Some(Message::Trigger)
            }
            _ => None,
        }?;
        let sent_s = matches!(packet.id, id::ATTITUDE | id::GLOBAL_POSITION_INT)
            .then(|| f64::from(u32::from_le_bytes(packet.field(0))) / 1e3);
        Some(StampedMessage {
            received_s,
            sent_s,
            system: packet.system,
            component: packet.component,
            message,
        })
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

fn heartbeat(packet: &Packet) -> Message {
    Message::Heartbeat(match packet.field(5) {
        [3] => Firmware::ArduPilot,
        [12] => Firmware::Px4,
        _ => Firmware::Other,
    })
}

/// The offsets are of the fix's type, the HDOP in hundredths, and the accuracy in millimetres.
fn gps(packet: &Packet, receiver: u8, [fix_at, hdop_at, accuracy_at]: [usize; 3]) -> Message {
    const FIX_3D: u8 = 3;
    // A receiver states one standard deviation, and each unit of HDOP is worth about 3 m.
    let error_m = match (
        u32::from_le_bytes(packet.field(accuracy_at)),
        u16::from_le_bytes(packet.field(hdop_at)),
    ) {
        (0 | u32::MAX, u16::MAX) => 0.0,
        (0 | u32::MAX, hdop) => 3.0 * f64::from(hdop) / 100.0,
        (accuracy_mm, _) => 2.0 * f64::from(accuracy_mm) / 1e3,
    };
    Message::Gps(receiver, (packet.field(fix_at) >= [FIX_3D]).then_some(error_m.max(GPS_ERROR_M)))
}

fn attitude(packet: &Packet) -> Option<Message> {
    let [yaw, pitch, roll] = [12, 8, 4].map(|offset| float(packet, offset));
    Some(Message::Attitude(rotation_of([yaw?, pitch?, roll?].map(f64::to_degrees))))
}

fn global_position_int(packet: &Packet) -> Option<Message> {
    let heights = Heights {
        above_sea_m: Some(int(packet, 12) / 1e3),
        above_launch_m: Some(int(packet, 16) / 1e3),
        ..Heights::default()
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
    let rotation = rotation_of([8, 0, 4].map(|offset| int(packet, offset) / 100.0));
    Some(Message::Gimbal(GimbalReport { id: packet.component, rotation, yaw_from: YawFrom::Nose }))
}

fn mount_orientation(packet: &Packet) -> Option<Message> {
    let [roll, pitch, yaw, from_north] = [4, 8, 12, 16].map(|offset| float(packet, offset));
    Some(Message::Gimbal(GimbalReport {
        id: packet.component,
        rotation: rotation_of([yaw.or(from_north)?, pitch?, roll?]),
        yaw_from: if yaw.is_some() { YawFrom::Nose } else { YawFrom::North },
    }))
}

fn gimbal_device_attitude_status(packet: &Packet) -> Option<Message> {
    let yaw_from = YawFrom::of_flags(u16::from_le_bytes(packet.field(36)));
    let id = match packet.field(48) {
        [0] => packet.component,
        [device] => device,
    };
    let [w, x, y, z] = [4, 8, 12, 16].map(|offset| float(packet, offset));
    let rotation = DQuat::from_xyzw(x?, y?, z?, w?).normalize();
    rotation.is_finite().then_some(Message::Gimbal(GimbalReport { id, rotation, yaw_from }))
}
