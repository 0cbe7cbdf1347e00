//! Finds the pictures that `watch` kept of moments that its video holds too.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use super::probe::frame_times_s;
use super::stream_times::{StreamTimes, times_path};
use crate::input::pose::read_metadata;

/// The video and the pictures have their times from one clock, which agrees with itself this well.
const SAME_MOMENT_S: f64 = 0.1;

/// The times since 1970 of the frames that some pieces really hold, by the folder of their mission.
///
/// A recording that failed, or that a crash cut short, leaves out moments of which there is only a picture.
pub struct Filmed<'a>(BTreeMap<&'a Path, Vec<f64>>);

/// Both the pieces and the pictures are in a folder inside their mission's.
fn mission_of(file: &Path) -> Option<&Path> {
    file.parent()?.parent()
}

impl<'a> Filmed<'a> {
    /// It reads only the videos that have some of the `photos` beside them.
    pub fn in_videos(videos: &[&'a Path], photos: &[&Path]) -> Self {
        let mut filmed = BTreeMap::<_, Vec<f64>>::new();
        for pieces in videos.chunk_by(|a, b| times_path(a) == times_path(b)) {
            if let Some(mission) = mission_of(pieces[0])
                && photos.iter().any(|photo| mission_of(photo) == Some(mission))
                && let Some(times) = StreamTimes::of_piece(pieces[0])
            {
                let held_s = pieces.iter().flat_map(|piece| frame_times_s(piece));
                let taken_s = held_s.map(|video_s| times.taken_s(video_s));
                filmed.entry(mission).or_default().extend(taken_s);
            }
        }
        filmed.values_mut().for_each(|times_s| times_s.sort_by(f64::total_cmp));
        Filmed(filmed)
    }

    pub fn covers(&self, photo: &Path) -> bool {
        let is_covered = || {
            let times_s = self.0.get(mission_of(photo)?)?;
            let metadata = read_metadata(&mut BufReader::new(File::open(photo).ok()?));
            let capture = metadata.capture([1.0; 2]);
            // A camera's own photo has no time in a stream, and is finer than the video.
            let taken_s = capture.stream_s.and(capture.taken_s)?;
            let later = times_s.partition_point(|&time_s| time_s < taken_s - SAME_MOMENT_S);
            Some(*times_s.get(later)? <= taken_s + SAME_MOMENT_S)
        };
        is_covered().unwrap_or(false)
    }
}
