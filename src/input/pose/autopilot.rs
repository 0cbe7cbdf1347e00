//! The camera's pose in flight, from the last few seconds of the autopilot's messages.

use std::collections::{BTreeMap, VecDeque};

use super::flight_log::FlightLog;
use super::mount::{Gimbals, Mount};
use super::own_aircraft::OwnAircraft;
use super::pose_messages::{GimbalReport, Message, StampedMessage};
use super::streams::{gps_error_m, poses};
use crate::domain::Fault;
use crate::geo::{LatLon, Pose};
use crate::input::packet::{Packet, id};

/// Each message that gives pose, and how often it is wanted a second.
pub const WANTED_RATES: [(u32, f64); 10] = [
    (id::GLOBAL_POSITION_INT, 10.0),
    (id::ATTITUDE, 10.0),
    (id::GPS_RAW_INT, 2.0),
    (id::HOME_POSITION, 0.2),
    (id::GIMBAL_DEVICE_ATTITUDE_STATUS, 5.0),
    (id::TERRAIN_REPORT, 1.0),
    (id::DISTANCE_SENSOR, 2.0),
    (id::SYSTEM_TIME, 0.2),
    // ArduPilot up to 4.5 sends its terrain reports at the rate that is asked for this message.
    (id::TERRAIN_REQUEST, 1.0),
    (id::GPS2_RAW, 1.0),
];

const KEPT_S: f64 = 10.0;
const MAX_RECORDS: usize = 2000;
const FRESH_S: f64 = 3.0;
/// A message that seems later than this shows that the autopilot restarted.
const MAX_DELAY_S: f64 = 2.0;
/// Far more than two crystals drift apart, in seconds a second.
const DRIFT: f64 = 1e-3;
/// Below this, the first fix is taken as the launch point until the autopilot names it.
const LANDED_WITHIN_M: f64 = 3.0;

pub struct Autopilot {
    aircraft: OwnAircraft,
    mount: Mount,
    /// Stamped with when they were sent, on our clock.
    records: VecDeque<StampedMessage>,
    /// The last heartbeat, and the last word of each gimbal and GPS receiver, are kept however old.
    /// So a gimbal that falls silent is not taken for a fixed camera.
    last_reports: BTreeMap<(u32, u8), StampedMessage>,
    /// Our clock less the autopilot's, by its quickest message, and when that was worked out.
    lag_s: Option<(f64, f64)>,
    utc_ahead_s: Option<f64>,
    launch: Option<LatLon>,
    has_had_fix: bool,
}

impl Autopilot {
    pub fn new(system: Option<u8>, mount: Mount) -> Self {
        Autopilot {
            aircraft: OwnAircraft::new(system),
            mount,
            records: VecDeque::new(),
            last_reports: BTreeMap::new(),
            lag_s: None,
            utc_ahead_s: None,
            launch: None,
            has_had_fix: false,
        }
    }

    pub fn system(&self) -> Option<u8> {
        self.aircraft.system
    }

    pub fn component(&self) -> Option<u8> {
        self.aircraft.component
    }

    /// Says whether the aircraft that it follows is known to be ours.
    pub fn is_certain(&self) -> bool {
        self.aircraft.is_certain()
    }

    /// Lists the other aircraft that may be ours.
    pub fn rivals(&self) -> impl Iterator<Item = u8> {
        self.aircraft.rivals.iter().copied()
    }

    /// Says what the user should settle about the gimbals that are heard, if anything.
    pub fn gimbal_doubt(&self) -> Option<String> {
        Gimbals::of(&self.last_reports.values().cloned().collect::<Vec<_>>()).doubt(self.mount)
    }

    /// By the autopilot's GPS, since a Pi may not know the date.
    pub fn utc_s(&self, time_s: f64) -> Option<f64> {
        Some(time_s + self.utc_ahead_s?)
    }

    pub fn receive(&mut self, now_s: f64, packet: &Packet) {
        self.aircraft.receive(now_s, packet);
        if self.aircraft.system != Some(packet.system) {
            return;
        }
        if packet.id == id::SYSTEM_TIME && self.aircraft.component == Some(packet.component) {
            // Without a fix it counts from 1970.
            let utc_s = u64::from_le_bytes(packet.field(0)) as f64 / 1e6;
            self.utc_ahead_s = (1e9..4e9).contains(&utc_s).then_some(utc_s - now_s);
        }
        let believed = StampedMessage::of(packet, now_s)
            .filter(|stamped| stamped.is_believed(self.aircraft.component));
        let Some(mut record) = believed else { return };
        record.received_s = record.sent_s.map_or(now_s, |sent_s| self.our_time_s(sent_s, now_s));
        match record.message {
            Message::Home(place) => self.launch = Some(place),
            Message::Gimbal(GimbalReport { id: which, .. }) | Message::Gps(which, _) => {
                _ = self.last_reports.insert((packet.id, which), record.clone())
            }
            Message::Heartbeat(_) => _ = self.last_reports.insert((packet.id, 0), record.clone()),
            Message::Position(pose) if !std::mem::replace(&mut self.has_had_fix, true) => {
                let is_landed =
                    pose.heights.above_launch_m.is_some_and(|m| m.abs() < LANDED_WITHIN_M);
                self.launch = self.launch.or(is_landed.then_some(pose.place));
            }
            _ => {}
        }
        self.records.push_back(record);
        while self.records.len() > MAX_RECORDS || self.records[0].received_s < now_s - KEPT_S {
            self.records.pop_front();
        }
    }

    fn our_time_s(&mut self, sent_s: f64, now_s: f64) -> f64 {
        let latest_lag_s = now_s - sent_s;
        let known_s = self.lag_s.map(|(lag_s, since_s)| lag_s + DRIFT * (now_s - since_s));
        let lag_s = known_s
            .filter(|lag_s| latest_lag_s - lag_s < MAX_DELAY_S)
            .unwrap_or(latest_lag_s)
            .min(latest_lag_s);
        self.lag_s = Some((lag_s, now_s));
        sent_s + lag_s
    }

    fn positions(&self) -> impl DoubleEndedIterator<Item = (f64, Pose)> {
        self.records.iter().filter_map(|record| match record.message {
            Message::Position(pose) => Some((record.received_s, pose)),
            _ => None,
        })
    }

    /// The latest, with its time, unless it is stale.
    pub fn position(&self, now_s: f64) -> Option<(f64, Pose)> {
        let is_fresh = |(time_s, _): &(f64, Pose)| now_s - time_s <= FRESH_S;
        self.positions().next_back().filter(is_fresh).filter(|_| self.aircraft.is_certain())
    }

    pub fn is_heard(&self, now_s: f64) -> bool {
        self.aircraft.last_heard_s().is_some_and(|heard_s| now_s - heard_s <= FRESH_S)
    }

    /// Whether position and attitude each come at least a few times a second.
    pub fn is_quick(&self, now_s: f64) -> bool {
        let recent = || self.records.iter().filter(|record| now_s - record.received_s <= 2.0);
        recent().filter(|record| matches!(record.message, Message::Position(_))).count() >= 6
            && recent().filter(|record| matches!(record.message, Message::Attitude(_))).count() >= 6
    }

    fn has_fix(&self) -> bool {
        let receivers = self.last_reports.values().filter_map(|report| match report.message {
            Message::Gps(_, error_m) => Some(error_m),
            _ => None,
        });
        gps_error_m(receivers).is_some()
    }

    /// Says why a frame taken now would lack a full pose.
    pub fn fault(&self, now_s: f64) -> Option<Fault> {
        match self.position(now_s) {
            None if !self.aircraft.rivals.is_empty() => Some(Fault::SeveralAircraft),
            None if self.is_heard(now_s) && self.aircraft.is_certain() => Some(Fault::NoFix),
            None => Some(Fault::NoAutopilot),
            Some(_) if !self.has_fix() => Some(Fault::GpsLost),
            Some((time_s, _)) => {
                let has_attitude =
                    |time_s| self.pose_at(time_s, 0.0).is_ok_and(|pose| pose.attitude.is_some());
                (!has_attitude(time_s)).then_some(Fault::NoAttitude)
            }
        }
    }

    pub fn is_armed(&self, now_s: f64) -> bool {
        self.is_heard(now_s) && self.aircraft.is_armed
    }

    fn log_around(&self, time_s: f64) -> FlightLog {
        let is_near = |record: &&StampedMessage| (record.received_s - time_s).abs() <= FRESH_S;
        let near = self.records.iter().filter(is_near).chain(self.last_reports.values());
        FlightLog::of(poses(&near.cloned().collect::<Vec<_>>(), self.mount))
    }

    /// Gives a pose for each of these moments, which must lie close together, or else for none.
    pub fn poses_at(&self, times_s: &[f64]) -> Option<Vec<Pose>> {
        let log = self.log_around(*times_s.first().filter(|_| self.aircraft.is_certain())?);
        let pose = |&time_s: &f64| Some(Pose { launch: self.launch, ..log.poses.pose_at(time_s)? });
        times_s.iter().map(pose).collect()
    }

    /// The errors allow for `timing_error_s`, and for the time since the last position.
    pub fn pose_at(&self, time_s: f64, timing_error_s: f64) -> Result<Pose, String> {
        if !self.aircraft.rivals.is_empty() {
            return Err("several aircraft are heard on the link; set `link.system_id`".to_owned());
        }
        let log = self.log_around(time_s);
        let last_s = self.positions().next_back().map_or(time_s, |(last_s, _)| last_s.min(time_s));
        let pose = log.pose_at(time_s, timing_error_s + 2.0 * (time_s - last_s));
        pose.filter(|_| self.aircraft.is_certain())
            .map(|pose| Pose { launch: self.launch, ..pose })
            .ok_or_else(|| "the autopilot had given no position at that moment".to_owned())
    }
}

#[cfg(test)]
mod tests {
    use glam::dvec2;
    use mavlink::dialects::common::{
        ATTITUDE_DATA, DISTANCE_SENSOR_DATA, GIMBAL_DEVICE_ATTITUDE_STATUS_DATA,
        GLOBAL_POSITION_INT_DATA, MavMessage, MavSensorOrientation,
    };

    use super::*;
    use crate::input::packet::packet_from;

    const START: LatLon = LatLon { lat: 46.55, lon: 7.98 };

    fn hear(autopilot: &mut Autopilot, now_s: f64, system: u8, message: MavMessage) {
        autopilot.receive(now_s, &Packet::at(&packet_from([system, 1], &message)).unwrap());
    }

    /// North at 10 m/s from `START` at our time 100, with each message late by up to 0.15 s.
    fn fly(autopilot: &mut Autopilot, from_s: f64, to_s: f64, booted_s: f64) {
        for step in 0..((to_s - from_s) * 5.0) as u32 {
            let time_s = from_s + f64::from(step) / 5.0;
            let (place, time_boot_ms) = (
                START.moved(dvec2(10.0 * (time_s - 100.0), 0.0)),
                ((time_s - booted_s) * 1e3) as u32,
            );
            let (lat, lon) = ((place.lat * 1e7) as i32, (place.lon * 1e7) as i32);
            let position = GLOBAL_POSITION_INT_DATA {
                time_boot_ms,
                lat,
                lon,
                relative_alt: 40_000,
                ..Default::default()
            };
            let now_s = time_s + 0.05 * f64::from(step % 4);
            hear(autopilot, now_s, 7, MavMessage::GLOBAL_POSITION_INT(position.clone()));
            hear(
                autopilot,
                now_s,
                7,
                MavMessage::ATTITUDE(ATTITUDE_DATA { time_boot_ms, ..Default::default() }),
            );
            let other = GLOBAL_POSITION_INT_DATA { lat: lat + 5000, ..position };
            hear(autopilot, now_s, 8, MavMessage::GLOBAL_POSITION_INT(other));
        }
    }

    fn north_m(autopilot: &Autopilot, time_s: f64) -> f64 {
        START.offset_to(autopilot.pose_at(time_s, 0.0).unwrap().place).x
    }

    #[test]
    fn the_pose_is_that_of_the_moment_despite_delays_a_restart_and_another_aircraft() {
        let mut autopilot = Autopilot::new(None, Mount::UNSTATED);
        fly(&mut autopilot, 100.0, 104.0, 30.0);
        assert!((north_m(&autopilot, 102.73) - 27.3).abs() < 0.1);
        fly(&mut autopilot, 110.0, 114.0, 109.0);
        assert!((north_m(&autopilot, 112.55) - 125.5).abs() < 0.1);
        assert!(autopilot.pose_at(107.0, 0.0).is_err() && autopilot.pose_at(116.0, 0.0).is_err());
        assert_eq!(
            [114.0, 118.0].map(|now_s| autopilot.fault(now_s)),
            [None, Some(Fault::NoAutopilot)]
        );

        let late = autopilot.pose_at(114.7, 0.0).unwrap();
        assert!(late.place_error_m >= 147.0 - START.offset_to(late.place).x);
    }

    #[test]
    fn a_gimbal_that_falls_silent_is_not_taken_for_a_fixed_camera() {
        let mut autopilot = Autopilot::new(Some(7), Mount::UNSTATED);
        let gimbal =
            GIMBAL_DEVICE_ATTITUDE_STATUS_DATA { q: [1.0, 0.0, 0.0, 0.0], ..Default::default() };
        hear(&mut autopilot, 100.0, 7, MavMessage::GIMBAL_DEVICE_ATTITUDE_STATUS(gimbal));
        fly(&mut autopilot, 100.0, 130.0, 0.0);
        assert_eq!(autopilot.fault(130.0), Some(Fault::NoAttitude));
    }

    #[test]
    fn only_a_rangefinder_that_looks_down_and_is_in_range_gives_the_height() {
        use MavSensorOrientation::{MAV_SENSOR_ROTATION_NONE, MAV_SENSOR_ROTATION_PITCH_270};
        let height_m = |orientation, current_distance| {
            let mut autopilot = Autopilot::new(Some(7), Mount::UNSTATED);
            fly(&mut autopilot, 100.0, 101.0, 0.0);
            let range = DISTANCE_SENSOR_DATA {
                max_distance: 9000,
                current_distance,
                orientation,
                ..Default::default()
            };
            hear(&mut autopilot, 100.9, 7, MavMessage::DISTANCE_SENSOR(range));
            autopilot.pose_at(100.7, 0.0).unwrap().heights.above_ground_m
        };
        assert_eq!(height_m(MAV_SENSOR_ROTATION_PITCH_270, 5500), Some(55.0));
        assert_eq!(height_m(MAV_SENSOR_ROTATION_PITCH_270, 9000), None);
        assert_eq!(height_m(MAV_SENSOR_ROTATION_NONE, 5500), None);
    }
}
