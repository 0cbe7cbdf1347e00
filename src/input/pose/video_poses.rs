//! What a video's subtitles or its own track say of its camera, from moment to moment.

use super::flight_log::{FlightLog, Series};
use crate::geo::{Aircraft, Capture, Lens, Pose};

/// Newer models repeat one fix for every frame.
pub(super) const LEAST_STEP_S: f64 = 0.1;
const TIMING_ERROR_S: f64 = 0.3;
/// Video is cut from the sensor in ways that nothing records.
const VIDEO_LENS_ERROR: f64 = 0.12;

/// Times are seconds into the video.
pub struct VideoPoses {
    pub log: FlightLog,
    /// The focal length as for 35 mm film, and the digital zoom.
    pub(super) lenses: Series<(f64, Option<f64>)>,
    /// The camera's clock at the start of the video.
    pub start_s: Option<f64>,
    pub(super) aircraft: Option<&'static Aircraft>,
}

impl VideoPoses {
    pub fn capture(&self, time_s: f64, size_px: [f64; 2]) -> Capture {
        let missing = || match self.log.span_s() {
            Some(_) => "the video has no fresh position for this moment".to_owned(),
            None => "the video and its subtitles hold no positions".to_owned(),
        };
        let lens = |&(focal_mm, zoom): &(f64, Option<f64>)| {
            Some(Lens::of_35mm_equivalent(focal_mm, size_px, VIDEO_LENS_ERROR)?.zoomed(zoom))
        };
        Capture {
            pose: self.log.pose_at(time_s, TIMING_ERROR_S).ok_or_else(missing),
            lens: self.lenses.around(time_s).and_then(|(earlier, ..)| lens(earlier)),
            aircraft: self.aircraft,
            ..Capture::without_pose("")
        }
    }

    /// Subtitles know the clock, the zoom and the home point, and the `track` knows the gimbal.
    pub fn with_track(self, track: VideoPoses) -> Self {
        let ([own, tracked], aircraft) =
            ([&self, &track].map(|poses| poses.log.poses.samples()), track.aircraft);
        let has_angles =
            |poses: &[(f64, Pose)]| poses.iter().any(|(_, pose)| pose.attitude.is_some());
        let is_track_better = own.is_empty() || has_angles(tracked) && !has_angles(own);
        let launch = own.iter().find_map(|(_, pose)| pose.launch);
        let poses = Series::new(
            tracked.iter().map(|&(time_s, pose)| (time_s, Pose { launch, ..pose })).collect(),
        );
        VideoPoses {
            log: if is_track_better { FlightLog { poses, ..track.log } } else { self.log },
            lenses: if self.lenses.samples().is_empty() { track.lenses } else { self.lenses },
            start_s: self.start_s,
            aircraft,
        }
    }
}
