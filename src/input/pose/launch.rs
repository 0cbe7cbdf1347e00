//! Works out from a flight's own poses where it took off, which ties its heights to the terrain.

use crate::geo::{LatLon, Pose};

/// Homes that are this close together are one.
const SAME_HOME_M: f64 = 30.0;
const ON_THE_GROUND_M: f64 = 1.0;
const CLIMBED_M: f64 = 10.0;
/// The altitude less the height above launch stays within this in one flight.
pub const SAME_LEVEL_M: f64 = 5.0;

/// Says whether this pose's height means nothing on an elevation model without a launch point.
pub fn lacks_launch(pose: &Pose) -> bool {
    pose.launch.is_none()
        && pose.heights.above_launch_m.is_some()
        && pose.heights.above_ground_m.is_none()
}

/// Gives the launch point's altitude as the aircraft reckons it, which differs from day to day.
pub fn launch_level_m(pose: &Pose) -> Option<f64> {
    Some(pose.heights.above_sea_m? - pose.heights.above_launch_m?)
}

/// Each track has one source's poses in order. It gives `None` unless all may be of one flight.
pub fn find_launch(tracks: &[Vec<Pose>]) -> Option<LatLon> {
    let is_one_flight = |track: &Vec<Pose>| {
        let levels_m = track.iter().filter(|pose| lacks_launch(pose)).filter_map(launch_level_m);
        let (low_m, high_m) =
            levels_m.fold((f64::MAX, f64::MIN), |(a, b), level_m| (a.min(level_m), b.max(level_m)));
        high_m <= low_m + SAME_LEVEL_M
    };
    let mut homes: Vec<LatLon> = tracks.iter().flatten().filter_map(|pose| pose.launch).collect();
    homes.dedup();
    homes.extend(tracks.iter().filter_map(|track| take_off(track)));
    let first = *homes.first()?;
    let is_one_home = homes.iter().all(|home| home.distance_m(first) <= SAME_HOME_M);
    (is_one_home && tracks.iter().all(is_one_flight)).then_some(first)
}

/// Gives the place of a track that starts on the ground and then climbs.
fn take_off(track: &[Pose]) -> Option<LatLon> {
    let first = track.first()?;
    let has_climbed = track.iter().any(|pose| pose.heights.above_launch_m > Some(CLIMBED_M));
    (first.heights.above_launch_m?.abs() <= ON_THE_GROUND_M && has_climbed).then_some(first.place)
}
