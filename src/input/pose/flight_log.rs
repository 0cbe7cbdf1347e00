//! Poses over time, and the pose at any moment between them.

use crate::geo::{Attitude, Facing, Heights, LatLon, Pose};

/// Subtitles come once a second. Over a longer silence, an aircraft can turn a corner unseen.
pub const MAX_GAP_S: f64 = 3.0;
/// How long the first and last samples hold.
const MAX_OVERHANG_S: f64 = 1.0;
/// A shorter move in two seconds may be only a hover's drift.
const LEAST_TRACK_M: f64 = 3.0;

/// Values in order of time.
pub struct Series<T>(Vec<(f64, T)>);

impl<T> Series<T> {
    pub fn new(mut samples: Vec<(f64, T)>) -> Self {
        samples.sort_by(|a, b| a.0.total_cmp(&b.0));
        Series(samples)
    }

    pub fn samples(&self) -> &[(f64, T)] {
        &self.0
    }

    /// The samples on each side and the share of the way between them; `None` if they are stale.
    pub fn around(&self, time_s: f64) -> Option<(&T, &T, f64)> {
        let later = self.0.partition_point(|(sampled_s, _)| *sampled_s <= time_s);
        match (self.0[..later].last(), self.0.get(later)) {
            (Some((sampled_s, only)), _) if *sampled_s == time_s => Some((only, only, 0.0)),
            (Some((from_s, from)), Some((to_s, to))) => (to_s - from_s <= MAX_GAP_S)
                .then(|| (from, to, (time_s - from_s) / (to_s - from_s))),
            (Some((sampled_s, only)), None) | (None, Some((sampled_s, only))) => {
                ((time_s - sampled_s).abs() <= MAX_OVERHANG_S).then_some((only, only, 0.0))
            }
            (None, None) => None,
        }
    }

    /// The last value at or before the moment, however old.
    pub fn latest(&self, time_s: f64) -> Option<&T> {
        Some(&self.0[..self.0.partition_point(|(sampled_s, _)| *sampled_s <= time_s)].last()?.1)
    }
}

pub struct FlightLog {
    pub poses: Series<Pose>,
    /// The log saw a photo taken at each of these moments, to within the error beside it.
    pub triggers: Series<f64>,
    /// Why part of the log may be missing.
    pub damage: Option<String>,
}

impl FlightLog {
    pub fn of(poses: Series<Pose>) -> Self {
        FlightLog { poses, triggers: Series::new(Vec::new()), damage: None }
    }

    /// Gives the moment and the error of the one trigger that is this near, if only one is.
    pub fn trigger_near(&self, time_s: f64, within_s: f64) -> Option<(f64, f64)> {
        let first =
            self.triggers.0.partition_point(|(trigger_s, _)| *trigger_s < time_s - within_s);
        let mut near = self.triggers.0[first..]
            .iter()
            .take_while(|(trigger_s, _)| *trigger_s <= time_s + within_s);
        near.next().copied().filter(|_| near.next().is_none())
    }

    fn track_at(&self, time_s: f64) -> Option<Facing> {
        let moved_m = self
            .poses
            .pose_at(time_s - 1.0)?
            .place
            .offset_to(self.poses.pose_at(time_s + 1.0)?.place);
        (moved_m.length() > LEAST_TRACK_M)
            .then(|| Facing::by_track(moved_m.to_angle().to_degrees()))
    }

    pub fn span_s(&self) -> Option<[f64; 2]> {
        Some([self.poses.0.first()?.0, self.poses.0.last()?.0])
    }

    /// Gives a distance from `place` within which the aircraft stayed throughout.
    pub fn reach_from_m(&self, place: LatLon) -> f64 {
        const SAMPLES: usize = 1000;
        let samples = self.poses.0.iter().step_by(self.poses.0.len() / SAMPLES + 1);
        // A tenth is added for the way between two of those.
        1.1 * samples.map(|(_, sample)| sample.place.distance_m(place)).fold(0.0, f64::max)
    }

    /// The errors grow by however much the aircraft moved within `timing_error_s` of the moment.
    pub fn pose_at(&self, time_s: f64, timing_error_s: f64) -> Option<Pose> {
        let mut pose = self.poses.pose_at(time_s)?;
        if pose.attitude.is_none() {
            pose.facing = pose.facing.or_else(|| self.track_at(time_s));
        }
        let (mut moved_m, mut turned_deg) = (0.0_f64, 0.0_f64);
        for other in [-timing_error_s, timing_error_s]
            .into_iter()
            .filter_map(|shift_s| self.poses.pose_at(time_s + shift_s))
        {
            moved_m = moved_m.max(pose.place.distance_m(other.place));
            if let Some((attitude, other)) = pose.attitude.zip(other.attitude) {
                turned_deg =
                    turned_deg.max(attitude.rotation.angle_between(other.rotation).to_degrees());
            }
        }
        pose.place_error_m = pose.place_error_m.hypot(moved_m);
        pose.attitude = pose.attitude.map(|attitude| Attitude {
            tilt_error_deg: attitude.tilt_error_deg.hypot(turned_deg),
            ..attitude
        });
        Some(pose)
    }
}

impl Series<Pose> {
    pub fn pose_at(&self, time_s: f64) -> Option<Pose> {
        let (from, to, share) = self.around(time_s)?;
        let height = |of: fn(Heights) -> Option<f64>| {
            of(from.heights).zip(of(to.heights)).map(|(from, to)| from + share * (to - from))
        };
        let attitude = |(from, to): (Attitude, Attitude)| Attitude {
            rotation: from.rotation.slerp(to.rotation, share),
            heading_error_deg: from.heading_error_deg.max(to.heading_error_deg),
            ..from
        };
        Some(Pose {
            place: from.place.moved(share * from.place.offset_to(to.place)),
            heights: Heights {
                above_ground_m: height(|heights| heights.above_ground_m),
                above_launch_m: height(|heights| heights.above_launch_m),
                above_sea_m: height(|heights| heights.above_sea_m),
                is_by_rangefinder: from.heights.is_by_rangefinder || to.heights.is_by_rangefinder,
            },
            attitude: from.attitude.zip(to.attitude).map(attitude),
            place_error_m: from.place_error_m.max(to.place_error_m),
            ..*from
        })
    }
}
