//! The whole pose that `sarspot fly` writes into the XMP of each frame that it records.

use serde::{Deserialize, Serialize};

use crate::geo::{Capture, LatLon, Lens, Pose};

/// The XMP reader knows the element by this name.
pub const PROPERTY: &str = "sarspotcapture";

/// This is stored as JSON, so that a scan of the recording starts from the very numbers that the flight had.
#[derive(Serialize, Deserialize)]
struct Recorded {
    pose: Option<Pose>,
    lens: Option<Lens>,
    taken_s: Option<f64>,
    stream_s: Option<f64>,
}

pub fn to_json(
    &Capture { ref pose, lens, taken_s, stream_s, .. }: &Capture,
) -> serde_json::Result<String> {
    serde_json::to_string(&Recorded { pose: pose.clone().ok(), lens, taken_s, stream_s })
}

pub fn from_json(json: &str) -> Option<Capture> {
    let Recorded { pose, lens, taken_s, stream_s } = serde_json::from_str(json).ok()?;
    let is_sane = |pose: &Pose| {
        let (heights, turn) = (
            pose.heights,
            pose.attitude.map(|attitude| [attitude.tilt_error_deg, attitude.heading_error_deg]),
        );
        let numbers = [
            heights.above_ground_m,
            heights.above_launch_m,
            heights.above_sea_m,
            Some(pose.place_error_m),
        ];
        [Some(pose.place), pose.launch]
            .into_iter()
            .flatten()
            .all(|place| LatLon::checked(place.lat, place.lon).is_some())
            && numbers
                .into_iter()
                .flatten()
                .chain(turn.into_iter().flatten())
                .all(|number| number.abs() < 1e7)
            && pose.attitude.is_none_or(|attitude| attitude.rotation.is_normalized())
    };
    Some(Capture {
        pose: pose.filter(is_sane).ok_or("the flight had no pose for this frame".to_owned()),
        lens: lens.and_then(|lens| {
            let distortion = lens.distortion.filter(|distortion| distortion.is_sane());
            Some(Lens { distortion, ..Lens::checked(lens.focal, lens.error.clamp(0.0, 100.0))? })
        }),
        taken_s,
        stream_s,
        ..Capture::without_pose("")
    })
}
