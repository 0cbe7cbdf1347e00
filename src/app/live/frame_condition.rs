//! What one searched frame shows about the camera and the flying.

use glam::DVec2;

use super::stillness::Stillness;
use crate::detect::Pace;
use crate::domain::Fault;
use crate::geo::{Footprint, Pose};
use crate::pipeline::PossiblePoses;

/// Between frames, the aircraft should fly at most this share of a footprint's length.
pub const COVERED_SHARE: f64 = 0.8;
/// Spare looks must leave each spot of ground in this many frames, since trees hide people in some.
const LEAST_FRAMES_A_SPOT: f64 = 6.0;
/// Spare looks delay an alert, so they end this long after the search began.
const LONGEST_SEARCH_S: f64 = 1.0;
const WALKING_M_PER_S: f64 = 2.0;

#[derive(Clone, Default)]
pub struct FrameCondition {
    pub captured_s: f64,
    pub pose: Option<Pose>,
    /// A photo that brought its own whole pose.
    pub is_geotagged: bool,
    /// Taking off or landing.
    pub is_low: bool,
    /// It stands on the ground at its launch point.
    pub is_landed: bool,
    /// The camera is measured against these.
    pub possible_poses: Option<PossiblePoses>,
    /// Its recording is kept only if a reviewer will need it for an alert.
    pub is_recording_optional: bool,
    pub footprint: Option<Footprint>,
    /// At the speed since the frame before, a spot of ground stays in the footprint this long.
    pub in_view_s: Option<f64>,
    pub search_s: f64,
    /// What is wrong with this frame, which may not last.
    pub symptoms: Vec<Fault>,
    pub stillness: Option<Stillness>,
}

impl FrameCondition {
    /// Works out how fast the ground passes, and whether some went by unseen since the frame before.
    pub fn follow(&mut self, before: &FrameCondition) {
        // An aircraft that flies off a cliff's edge is as low as a parked one.
        let flown_m = before.pose.zip(self.pose).map_or(0.0, |(a, b)| a.place.distance_m(b.place));
        self.is_landed &=
            flown_m <= WALKING_M_PER_S * (self.captured_s - before.captured_s).max(1.0);
        let Some([flown_m, length_m]) = self.flown_and_footprint_m(before) else { return };
        let period_s = self.captured_s - before.captured_s;
        self.in_view_s = Some(period_s * length_m / flown_m);
        let top_m_per_s = (COVERED_SHARE * length_m / period_s).max(1.0) as u8;
        self.symptoms.extend((flown_m > length_m).then_some(Fault::TooFast { top_m_per_s }));
    }

    /// The footprint is measured along the way that was flown.
    fn flown_and_footprint_m(&self, before: &FrameCondition) -> Option<[f64; 2]> {
        let footprint = self.footprint.as_ref().filter(|_| !self.is_low && !self.is_geotagged)?;
        let place = self.pose?.place;
        let flown_m = before.pose?.place.offset_to(place);
        let along = flown_m.normalize_or(DVec2::X);
        let reach_m =
            || footprint.searched.iter().map(|&corner| place.offset_to(corner).dot(along));
        Some([flown_m.length(), reach_m().reduce(f64::max)? - reach_m().reduce(f64::min)?])
    }

    /// Gives the pace for the search of the next frame, which starts at `now_s`.
    pub fn next_pace(&self, now_s: f64) -> Pace {
        match self.in_view_s {
            Some(in_view_s) if self.search_s > COVERED_SHARE * in_view_s => Pace::Behind,
            Some(in_view_s) => Pace::Ahead {
                until_s: now_s + (in_view_s / LEAST_FRAMES_A_SPOT).min(LONGEST_SEARCH_S),
            },
            None => Pace::Usual,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::geo::LatLon;

    /// The footprint is 36 m long, and the frames are as far apart as their searches take.
    fn after_flying(m_per_s: f64, search_s: f64) -> FrameCondition {
        let frame = |captured_s: f64| {
            let place = LatLon { lat: 46.5, lon: 8.0 }.moved(DVec2::X * m_per_s * captured_s);
            let corners = [[18.0, 18.0], [18.0, -18.0], [-18.0, -18.0], [-18.0, 18.0]];
            let searched = corners.map(|corner| place.moved(corner.into())).to_vec();
            let footprint = Some(Footprint { searched, ..Footprint::default() });
            FrameCondition {
                captured_s,
                search_s,
                pose: Some(Pose::at(place)),
                footprint,
                ..Default::default()
            }
        };
        let mut second = frame(search_s);
        second.follow(&frame(0.0));
        second
    }

    #[test]
    fn the_pace_follows_the_ground_speed_and_the_pilot_is_told_what_it_can_keep_up_with() {
        let spare_s = |m_per_s| match after_flying(m_per_s, 0.2).next_pace(0.0) {
            Pace::Ahead { until_s } => (100.0 * until_s).round() / 100.0,
            other => panic!("{other:?}"),
        };
        assert_eq!([0.0, 3.0, 12.0, 20.0].map(spare_s), [1.0, 1.0, 0.5, 0.3]);
        let (nearly, past) = (after_flying(10.0, 3.0), after_flying(10.0, 4.0));
        assert_eq!([&nearly, &past].map(|condition| condition.next_pace(0.0)), [Pace::Behind; 2]);
        assert_eq!(
            [nearly.symptoms, past.symptoms],
            [vec![], vec![Fault::TooFast { top_m_per_s: 7 }]]
        );
        assert_eq!(FrameCondition::default().next_pace(0.0), Pace::Usual);
    }
}
