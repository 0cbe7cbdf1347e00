//! When, and if they say so where, a sample of a card's pictures were taken.

use std::fs::File;
use std::io::BufReader;

use super::listing::Source;
use super::probe::probe;
use super::video::find_subtitles;
use crate::geo::Pose;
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

/// What one picture records.
struct Sample {
    taken_s: Option<f64>,
    pose: Option<Pose>,
    is_still: bool,
}

pub fn stamps(sources: &[Source]) -> Vec<Stamp> {
    let stamp = |Sample { taken_s, pose, is_still }| {
        Some(Stamp { taken_s: taken_s?, place: pose.map(|own| own.place), is_still })
    };
    samples(sources).into_iter().filter_map(stamp).collect()
}

/// They come in order of time, where that is known.
pub fn sampled_poses(sources: &[Source]) -> Vec<Pose> {
    let mut all = samples(sources);
    all.sort_by(|a, b| a.taken_s.unwrap_or(f64::MAX).total_cmp(&b.taken_s.unwrap_or(f64::MAX)));
    all.into_iter().filter_map(|own| own.pose).collect()
}

/// A file that cannot be read is passed over here, and reported by the scan.
fn samples(sources: &[Source]) -> Vec<Sample> {
    let (videos, photos): (Vec<&Source>, Vec<&Source>) =
        sources.iter().partition(|own| own.is_video());
    let of_photo = |photo: &&Source| {
        let capture =
            read_metadata(&mut BufReader::new(File::open(&photo.path).ok()?)).capture([1.0; 2]);
        Some(Sample { taken_s: capture.taken_s, pose: capture.pose.ok(), is_still: true })
    };
    let of_video = |video: &&Source| {
        let probe = probe(&video.path).ok()?;
        let subtitles = find_subtitles(&video.path, &probe).ok().flatten();
        let start_s = subtitles.as_ref().and_then(|own| own.start_s).or(probe.created_s);
        let poses =
            subtitles.iter().flat_map(|own| sample(own.log.poses.samples(), STAMPS_A_VIDEO));
        let moments = poses.map(|&(time_s, pose)| (time_s, Some(pose))).chain([(0.0, None)]);
        let at = |(time_s, pose)| Sample {
            taken_s: start_s.map(|own| own + time_s),
            pose,
            is_still: false,
        };
        Some(moments.map(at).collect::<Vec<_>>())
    };
    let of_videos = sample(&videos, MOST_VIDEOS).filter_map(of_video).flatten();
    sample(&photos, MOST_PHOTOS).filter_map(of_photo).chain(of_videos).collect()
}
