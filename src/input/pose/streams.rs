//! Joins an autopilot's separate streams into the camera's poses.

use glam::{DQuat, EulerRot};

use super::flight_log::Series;
use super::pose_messages::{Message, StampedMessage};
use crate::geo::{Attitude, Pose, rotation_of};

/// How the camera is held, when no gimbal reports itself.
#[derive(Clone, Copy)]
pub enum Mount {
    /// Yaw, pitch and roll against the airframe, in degrees.
    Fixed([f64; 3]),
    /// Level, facing where the nose does, at this pitch in degrees.
    Gimbal(f64),
}

impl Mount {
    /// With the top of the picture towards the nose.
    pub const STRAIGHT_DOWN: Mount = Mount::Fixed([0.0, -90.0, 0.0]);
}

/// A pose at every moment at which any stream has a sample, so that no detail is lost.
pub fn poses(records: &[StampedMessage], mount: Mount) -> Series<Pose> {
    fn stream<T>(records: &[StampedMessage], pick: fn(&Message) -> Option<T>) -> Series<T> {
        Series::new(
            records
                .iter()
                .filter_map(|record| Some((record.received_s, pick(&record.message)?)))
                .collect(),
        )
    }
    let places =
        stream(
            records,
            |message| if let &Message::Position(pose) = message { Some(pose) } else { None },
        );
    let airframe = stream(records, |message| {
        if let &Message::Attitude(rotation) = message { Some(rotation) } else { None }
    });
    let heights = stream(records, |message| {
        if let &Message::HeightAboveTerrain(height_m) = message { Some(height_m) } else { None }
    });
    let ranges =
        stream(
            records,
            |message| {
                if let &Message::Range(range_m) = message { Some(range_m) } else { None }
            },
        );
    let homes =
        stream(
            records,
            |message| if let &Message::Home(place) = message { Some(place) } else { None },
        );
    let gimbal = stream(records, |message| {
        if let &Message::Gimbal { rotation, is_from_north } = message {
            Some((rotation, is_from_north))
        } else {
            None
        }
    });

    let camera = |time_s: f64| {
        let airframe = airframe.around(time_s).map(|(from, to, share)| from.slerp(*to, share));
        let nose =
            airframe.map(|rotation| DQuat::from_rotation_z(rotation.to_euler(EulerRot::ZYX).0));
        if !gimbal.samples().is_empty() {
            let (from, to, share) = gimbal.around(time_s)?;
            let in_world = |&(rotation, is_from_north): &(DQuat, bool)| {
                if is_from_north { Some(rotation) } else { Some(nose? * rotation) }
            };
            return Some(in_world(from)?.slerp(in_world(to)?, share));
        }
        Some(match mount {
            Mount::Fixed(angles_deg) => airframe? * rotation_of(angles_deg),
            Mount::Gimbal(pitch_deg) => nose? * rotation_of([0.0, pitch_deg, 0.0]),
        })
    };
    let pose = |record: &StampedMessage| {
        let time_s = record.received_s;
        let mut pose = places.pose_at(time_s)?;
        pose.attitude = camera(time_s).and_then(Attitude::checked);
        // Terrain comes first, since over a forest a rangefinder measures to the treetops.
        let height = heights.around(time_s).or(ranges.around(time_s));
        pose.heights.above_ground_m = height.map(|(from, to, share)| from + share * (to - from));
        pose.launch = homes.latest(time_s).copied();
        Some((time_s, pose))
    };
    let knots = records.iter().filter(|record| {
        matches!(
            record.message,
            Message::Position(_) | Message::Attitude(_) | Message::Gimbal { .. }
        )
    });
    Series::new(knots.filter_map(pose).collect())
}
