//! A card's geotagged photos as a log of the flight, for a live stream that had no poses.

use anyhow::{Result, ensure};

use super::flight_log::{FlightLog, MAX_GAP_S, Series};
use crate::geo::{Attitude, Pose};

/// Over a longer break, the aircraft may have been anywhere.
const LONGEST_GAP_S: f64 = 15.0;

/// Each photo comes with its time on the camera's clock.
pub fn log_of_photos(photos: Vec<(f64, Pose)>) -> Result<FlightLog> {
    let photos = Series::new(photos);
    let mut samples = photos.samples().to_vec();
    ensure!(samples.len() > 1, "fewer than two of the photos have both a time and a position");
    for pair in photos.samples().windows(2) {
        let ([(from_s, from), (to_s, to)], gap_s) = ([pair[0], pair[1]], pair[1].0 - pair[0].0);
        if gap_s <= MAX_GAP_S || gap_s > LONGEST_GAP_S {
            continue;
        }
        // The aircraft may have turned a corner in between, so the errors grow away from each photo.
        let ends = Series::new(vec![(0.0, from), (1.0, to)]);
        let turned_deg = (from.attitude.zip(to.attitude))
            .map_or(0.0, |(from, to)| from.rotation.angle_between(to.rotation).to_degrees());
        let steps = (gap_s / MAX_GAP_S).ceil().max(2.0) as u32 + 1;
        for share in (1..steps).map(|step| f64::from(step) / f64::from(steps)) {
            let Some(mut pose) = ends.pose_at(share) else { continue };
            let doubt = share.min(1.0 - share);
            pose.place_error_m =
                pose.place_error_m.hypot(2.0 * doubt * from.place.distance_m(to.place));
            pose.attitude = pose.attitude.map(|attitude| Attitude {
                tilt_error_deg: attitude.tilt_error_deg.hypot(2.0 * doubt * turned_deg),
                ..attitude
            });
            samples.push((from_s + share * (to_s - from_s), pose));
        }
    }
    Ok(FlightLog::of(Series::new(samples)))
}
