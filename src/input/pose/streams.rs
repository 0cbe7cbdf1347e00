//! Joins an autopilot's separate streams into the camera's poses.

use super::flight_log::Series;
use super::mount::{Gimbals, Mount};
use super::pose_messages::{Message, StampedMessage};
use crate::geo::{GPS_ERROR_M, Pose};

/// Gives the series of what the `pattern` binds, from those messages that match it.
macro_rules! stream {
    ($messages:expr, $pattern:pat => $value:expr) => {
        Series::new(
            ($messages.iter())
                .filter_map(|stamped| {
                    if let $pattern = stamped.message {
                        Some((stamped.received_s, $value))
                    } else {
                        None
                    }
                })
                .collect(),
        )
    };
}

/// Gives a pose at every moment at which any stream has a sample, so that no detail is lost.
pub fn poses(messages: &[StampedMessage], mount: Mount) -> Series<Pose> {
    let places = stream!(messages, Message::Position(pose) => pose);
    let airframe = stream!(messages, Message::Attitude(rotation) => rotation);
    let heights = stream!(messages, Message::HeightAboveTerrain(height_m) => height_m);
    let ranges = stream!(messages, Message::Range(range_m) => range_m);
    let homes = stream!(messages, Message::Home(place) => place);
    let receivers = [
        stream!(messages, Message::Gps(0, error_m) => error_m),
        stream!(messages, Message::Gps(1, error_m) => error_m),
    ];
    let gimbals = Gimbals::of(messages);

    let pose = |message: &StampedMessage| {
        let time_s = message.received_s;
        let mut pose = places.pose_at(time_s)?;
        pose.place_error_m =
            gps_error_m(receivers.iter().filter_map(|receiver| receiver.latest(time_s).copied()))?;
        let airframe = airframe.around(time_s).map(|(from, to, share)| from.slerp(*to, share));
        pose.attitude = gimbals.camera(mount, time_s, airframe);
        // Terrain comes first, since over a forest a rangefinder measures to the treetops.
        let (terrain, range) = (heights.around(time_s), ranges.around(time_s));
        pose.heights.above_ground_m =
            terrain.or(range).map(|(from, to, share)| from + share * (to - from));
        pose.heights.is_by_rangefinder = terrain.is_none() && range.is_some();
        pose.launch = homes.latest(time_s).copied();
        Some((time_s, pose))
    };
    let knots = messages.iter().filter(|stamped| {
        matches!(stamped.message, Message::Position(_) | Message::Attitude(_) | Message::Gimbal(_))
    });
    Series::new(knots.filter_map(pose).collect())
}

/// Gives the best receiver's error, or `None` if none has a fix. An autopilot's position goes on
/// without one, by dead reckoning, and nothing says how far it has drifted.
pub fn gps_error_m(receivers: impl Iterator<Item = Option<f64>>) -> Option<f64> {
    let mut receivers = receivers.peekable();
    match receivers.peek() {
        None => Some(GPS_ERROR_M),
        Some(_) => receivers.flatten().reduce(f64::min),
    }
}
