//! When, and if they say so where, a sample of a card's pictures were taken.

use std::fs::File;
use std::io::BufReader;

use super::listing::Source;
use super::probe::probe;
use super::video::find_subtitles;
use crate::input::pose::{Stamp, read_metadata};

/// Reading a card is slow, and this many settle a clock.
const MOST_PHOTOS: usize = 80;
const MOST_VIDEOS: usize = 4;
const STAMPS_A_VIDEO: usize = 20;

/// Keeps the first and the last, and others evenly between them.
fn sample<T>(all: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = all.len().min(most);
    (0..count).map(move |index| &all[index * (all.len() - 1) / (count - 1).max(1)])
}

/// A file that cannot be read is passed over here, and reported by the scan.
pub fn stamps(sources: &[Source]) -> Vec<Stamp> {
    let (videos, photos): (Vec<&Source>, Vec<&Source>) =
        sources.iter().partition(|own| own.is_video());
    let of_photo = |photo: &&Source| {
        let capture =
            read_metadata(&mut BufReader::new(File::open(&photo.path).ok()?)).capture([1.0; 2]);
        Some(Stamp {
            taken_s: capture.taken_s?,
            place: capture.pose.ok().map(|pose| pose.place),
            is_still: true,
        })
    };
    let of_video = |video: &&Source| {
        let probe = probe(&video.path).ok()?;
        let subtitles = find_subtitles(&video.path, &probe).ok().flatten();
        let start_s = subtitles.as_ref().and_then(|own| own.start_s).or(probe.created_s)?;
        let poses =
            subtitles.iter().flat_map(|own| sample(own.log.poses.samples(), STAMPS_A_VIDEO));
        let placed = poses
            .map(|(time_s, pose)| (start_s + time_s, Some(pose.place)))
            .chain([(start_s, None)]);
        Some(
            placed
                .map(|(taken_s, place)| Stamp { taken_s, place, is_still: false })
                .collect::<Vec<_>>(),
        )
    };
    let of_videos = sample(&videos, MOST_VIDEOS).filter_map(of_video).flatten();
    sample(&photos, MOST_PHOTOS).filter_map(of_photo).chain(of_videos).collect()
}
