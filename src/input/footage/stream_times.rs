//! The file beside a recorded stream that says when each of its moments was filmed, and from where.
//!
//! The pieces `stream-0001-0000.mkv` and on share `stream-0001-times.jsonl`. It only ever grows by a
//! line, so a crash costs the last line at most.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::geo::{Capture, LatLon, Lens, NoPosition, Pose};

/// Ten lines come in a second, and a stream's poses allow for a timing error of this much or more.
const POSE_HOLDS_S: f64 = 0.2;
/// This is more than a day of flight.
const MOST_BYTES: u64 = 512 << 20;
const NO_POSE: &str = "the stream had no position at this moment; give the flight's log with --log";

/// Recordings hold these as JSON, so the names here must stay.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum TimesLine {
    Recorded(RecordedMoment),
    Searched(SearchedMoment),
}

#[derive(Serialize, Deserialize)]
pub struct RecordedMoment {
    /// This is on the clock of the pieces' own timestamps.
    pub video_s: f64,
    /// This and the rest are what the live search gave the frame, or would have.
    pub stream_s: f64,
    pub taken_s: f64,
    pub pose: Option<Pose>,
}

/// What only the search of a frame could tell.
#[derive(Serialize, Deserialize)]
pub struct SearchedMoment {
    pub stream_s: f64,
    /// It changes when the pilot switches cameras.
    pub lens: Option<Lens>,
    /// The picture had not changed for this long.
    pub still_for_s: Option<f64>,
    /// The aircraft had flown on meanwhile.
    pub is_frozen: bool,
}

/// Gives `None` unless `piece` is named as the piece of a recorded stream is.
pub fn times_path(piece: &Path) -> Option<PathBuf> {
    let numbers = piece.file_name()?.to_str()?.strip_prefix("stream-")?.strip_suffix(".mkv")?;
    Some(piece.with_file_name(format!("stream-{}-times.jsonl", numbers.split_once('-')?.0)))
}

pub struct StreamTimes {
    /// There is at least one.
    recorded: Vec<RecordedMoment>,
    searched: Vec<SearchedMoment>,
}

impl StreamTimes {
    /// Gives `None` for any other video, and for a recording that kept no times.
    pub fn of_piece(piece: &Path) -> Option<Self> {
        let file = BufReader::new(File::open(times_path(piece)?).ok()?.take(MOST_BYTES));
        let (mut recorded, mut searched) = (Vec::new(), Vec::new());
        for line in file.split(b'\n').map_while(Result::ok) {
            match serde_json::from_slice(&line) {
                Ok(TimesLine::Recorded(moment)) if moment.is_sane() => recorded.push(moment),
                Ok(TimesLine::Searched(moment)) => searched.push(moment),
                _ => {}
            }
        }
        (!recorded.is_empty()).then_some(StreamTimes { recorded, searched })
    }

    /// Gives the time since 1970 at which the frame with this timestamp was exposed.
    pub fn taken_s(&self, video_s: f64) -> f64 {
        let nearest = self.nearest(video_s);
        nearest.taken_s + video_s - nearest.video_s
    }

    /// A frame between two searched ones has a lens only if both had it, and a pose only if neither was frozen.
    pub fn capture(&self, video_s: f64) -> Capture {
        let nearest = self.nearest(video_s);
        let stream_s = nearest.stream_s + video_s - nearest.video_s;
        let around = self.searched_around(stream_s);
        let pose = match nearest.pose {
            Some(_) if around.iter().any(|moment| moment.is_frozen) => {
                Err(NoPosition::Frozen.to_string())
            }
            Some(pose) if (video_s - nearest.video_s).abs() <= POSE_HOLDS_S => Ok(pose),
            _ => Err(NO_POSE.to_owned()),
        };
        let lens_of = |moment: Option<&SearchedMoment>| moment?.lens;
        let lens = (lens_of(around.first()).zip(lens_of(around.last())))
            .filter(|(before, after)| before.focal == after.focal)
            .and_then(|(lens, _)| Lens::checked(lens.focal, lens.error.clamp(0.0, 100.0)));
        let taken_s = Some(self.taken_s(video_s));
        Capture { pose, lens, taken_s, stream_s: Some(stream_s), ..Capture::without_pose("") }
    }

    /// Says for how long the picture may have stood still by then.
    pub fn still_for_s(&self, stream_s: f64) -> Option<f64> {
        let around = self.searched_around(stream_s).iter();
        let lasted_s = around.filter_map(|seen| Some(seen.still_for_s? + stream_s - seen.stream_s));
        lasted_s.reduce(f64::max).filter(|&lasted_s| lasted_s > 0.0)
    }

    fn nearest(&self, video_s: f64) -> &RecordedMoment {
        let later = self.recorded.partition_point(|moment| moment.video_s < video_s);
        let [before, after] = [later.saturating_sub(1), later.min(self.recorded.len() - 1)]
            .map(|index| &self.recorded[index]);
        if video_s - before.video_s < after.video_s - video_s { before } else { after }
    }

    /// Gives the searched frame on each side, where there is one.
    fn searched_around(&self, stream_s: f64) -> &[SearchedMoment] {
        let later = self.searched.partition_point(|moment| moment.stream_s < stream_s);
        &self.searched[later.saturating_sub(1)..(later + 1).min(self.searched.len())]
    }
}

impl RecordedMoment {
    fn is_sane(&self) -> bool {
        let is_pose_sane = |Pose { place, place_error_m, heights, attitude, launch, .. }| {
            let mut places = launch.into_iter().chain([place]);
            let heights_m = [heights.above_ground_m, heights.above_launch_m, heights.above_sea_m];
            let errors_deg = attitude.map(|turn| [turn.tilt_error_deg, turn.heading_error_deg]);
            let numbers = heights_m.into_iter().flatten().chain(errors_deg.into_iter().flatten());
            places.all(|place| LatLon::checked(place.lat, place.lon).is_some())
                && numbers.chain([place_error_m]).all(|number| number.abs() < 1e7)
                && attitude.is_none_or(|attitude| attitude.rotation.is_normalized())
        };
        [self.video_s, self.stream_s, self.taken_s].iter().all(|time_s| time_s.abs() < 1e11)
            && self.pose.is_none_or(is_pose_sane)
    }
}
