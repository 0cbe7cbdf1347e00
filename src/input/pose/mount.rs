//! Which way the camera looks, from how it is mounted and what the airframe and gimbals report.

use std::collections::BTreeMap;
use std::str::FromStr;

use glam::{DQuat, EulerRot};
use serde::Serialize;

use super::flight_log::Series;
use super::pose_messages::{Firmware, GimbalReport, Message, StampedMessage, YawFrom};
use crate::geo::{Attitude, rotation_of};

/// An autopilot may repeat a gimbal's report under another id. Two that differ by more are two.
const SAME_GIMBAL_DEG: f64 = 5.0;
/// An aircraft that faces within this of north gives much the same yaw either way.
const NEAR_NORTH_DEG: f64 = 3.0;

/// What the user has said about how the camera is held.
#[derive(Clone, Copy)]
pub enum Mount {
    /// It is fixed at this yaw, pitch and roll against the airframe, in degrees.
    Fixed([f64; 3]),
    /// It is on a gimbal that does not report itself: level, facing the nose, at this pitch.
    Level(f64),
    /// It is on the gimbal that reports under this id.
    Gimbal(u8, Option<GimbalFrame>),
    /// It is taken to be on the gimbal if one reports itself, and otherwise fixed at these angles.
    Unstated([f64; 3], Option<GimbalFrame>),
}

impl Mount {
    /// With these the camera looks down, with the top of the picture towards the nose.
    pub const STRAIGHT_DOWN_DEG: [f64; 3] = [0.0, -90.0, 0.0];
    pub const UNSTATED: Mount = Mount::Unstated(Self::STRAIGHT_DOWN_DEG, None);
}

/// What a gimbal's angles are measured from.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GimbalFrame {
    /// The gimbal follows MAVLink's specification.
    Horizon,
    /// It gives its servos' angles against the airframe, whatever its flags say.
    Body,
}

impl FromStr for GimbalFrame {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim().to_lowercase().as_str() {
            "horizon" => Ok(GimbalFrame::Horizon),
            "body" => Ok(GimbalFrame::Body),
            _ => Err("give horizon or body"),
        }
    }
}

/// A report, and the firmware that sent it if that was the autopilot and not the gimbal itself.
type Spoken = (GimbalReport, Option<Firmware>);

pub struct Gimbals {
    reports: BTreeMap<u8, Series<Spoken>>,
    /// There is one, and no report says where it points.
    pub is_unlogged: bool,
}

/// Each of these firmwares sends a servo gimbal's angles from the body, under flags that deny it.
fn may_be_from_body((report, firmware): Spoken) -> bool {
    match firmware {
        Some(Firmware::ArduPilot) => report.yaw_from == YawFrom::Nose,
        Some(Firmware::Px4) => report.yaw_from == YawFrom::Locked,
        _ => false,
    }
}

fn nose_of(airframe: DQuat) -> DQuat {
    DQuat::from_rotation_z(airframe.to_euler(EulerRot::ZYX).0)
}

/// If the report can be read in more than one way, the errors are widened to hold them all.
fn in_world(
    spoken @ (report, _): Spoken,
    frame: Option<GimbalFrame>,
    airframe: Option<DQuat>,
) -> Option<Attitude> {
    let from_body = || Some(airframe? * report.rotation);
    let from_nose = || Some(nose_of(airframe?) * report.rotation);
    match frame {
        Some(GimbalFrame::Body) => Attitude::checked(from_body()?),
        None if may_be_from_body(spoken) => {
            let mut attitude = Attitude::checked(from_nose()?)?;
            attitude.tilt_error_deg += attitude.rotation.angle_between(from_body()?).to_degrees();
            let turn_deg = attitude.rotation.angle_between(report.rotation).to_degrees();
            let is_yaw_open = report.yaw_from == YawFrom::Locked && turn_deg > NEAR_NORTH_DEG;
            Some(if is_yaw_open { attitude.without_heading() } else { attitude })
        }
        _ if report.yaw_from == YawFrom::Nose => Attitude::checked(from_nose()?),
        _ => Attitude::checked(report.rotation),
    }
}

impl Gimbals {
    pub fn of(messages: &[StampedMessage]) -> Self {
        let autopilot = messages.iter().find_map(|stamped| match stamped.message {
            Message::Heartbeat(firmware) => Some((stamped.component, firmware)),
            _ => None,
        });
        let mut reports: BTreeMap<u8, Vec<_>> = BTreeMap::new();
        for stamped in messages {
            if let Message::Gimbal(report) = stamped.message {
                let firmware =
                    autopilot.filter(|&(component, _)| component == stamped.component).unzip().1;
                reports
                    .entry(report.id)
                    .or_default()
                    .push((stamped.received_s, (report, firmware)));
            }
        }
        let has_one =
            messages.iter().any(|stamped| matches!(stamped.message, Message::UnloggedGimbal));
        Gimbals {
            is_unlogged: has_one && reports.is_empty(),
            reports: reports.into_iter().map(|(id, series)| (id, Series::new(series))).collect(),
        }
    }

    /// Gives `None` if the camera's gimbal is silent, or if it may be on any of several.
    pub fn camera(&self, mount: Mount, time_s: f64, airframe: Option<DQuat>) -> Option<Attitude> {
        let on = |reports: &Series<Spoken>, frame| {
            let (from, to, share) = reports.around(time_s)?;
            let (from, to) = (in_world(*from, frame, airframe)?, in_world(*to, frame, airframe)?);
            Some(Attitude { rotation: from.rotation.slerp(to.rotation, share), ..from })
        };
        match mount {
            Mount::Gimbal(id, frame) => on(self.reports.get(&id)?, frame),
            Mount::Unstated(..) if self.is_unlogged => None,
            Mount::Unstated(_, frame) if !self.reports.is_empty() => {
                let agreed = |one: Option<Attitude>, other: Option<Attitude>| {
                    let apart_deg = one?.rotation.angle_between(other?.rotation).to_degrees();
                    one.filter(|_| apart_deg <= SAME_GIMBAL_DEG)
                };
                self.reports.values().map(|reports| on(reports, frame)).reduce(agreed)?
            }
            Mount::Fixed(angles_deg) | Mount::Unstated(angles_deg, _) => {
                Attitude::checked(airframe? * rotation_of(angles_deg))
            }
            Mount::Level(pitch_deg) => {
                Attitude::checked(nose_of(airframe?) * rotation_of([0.0, pitch_deg, 0.0]))
            }
        }
    }

    /// Says what the user should settle about these gimbals, if anything.
    pub fn doubt(&self, mount: Mount) -> Option<String> {
        let ids = self.reports.keys().map(u8::to_string).collect::<Vec<_>>().join(" and ");
        match mount {
            Mount::Gimbal(id, _) if !self.reports.contains_key(&id) => {
                let others =
                    if ids.is_empty() { "no other".to_owned() } else { format!("only {ids}") };
                Some(format!("gimbal {id} is not heard, and {others} is; correct `flight.gimbal`"))
            }
            Mount::Gimbal(id, None) if may_be_from_body(self.reports[&id].samples().first()?.1) => {
                Some(format!(
                    "gimbal {id} may give its angles from the airframe, so pins are wider; set `flight.gimbal_frame` to body if it has servos, and otherwise to horizon"
                ))
            }
            Mount::Gimbal(..) => None,
            _ if self.reports.is_empty() => None,
            Mount::Fixed(_) | Mount::Level(_) => Some(format!(
                "gimbal {ids} is heard and not used; if the camera is on it, set `flight.gimbal` in place of the camera's angles"
            )),
            Mount::Unstated(..) => Some(format!(
                "gimbal {ids} is heard, and nothing says whether the camera is on it; set `flight.gimbal`, or `flight.mount_deg` for a fixed camera"
            )),
        }
    }
}
