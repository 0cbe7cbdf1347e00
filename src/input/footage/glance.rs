//! What a card's files show before they are searched: which files they are, and when and where they were taken.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use sha2::{Digest, Sha256};

use super::chapters::start_s;
use super::listing::Source;
use super::probe::probe;
use super::stream_times::StreamTimes;
use super::video_tracks::find_poses;
use crate::geo::Pose;
use crate::input::pose::{SAME_LEVEL_M, Stamp, launch_level_m, read_metadata};

/// A file's size, and this much of each of its ends, tell it from any other.
const END_BYTES: u64 = 16 << 10;
/// These many settle a clock.
const MOST_STAMPS: usize = 160;
const SAMPLES_A_VIDEO: usize = 20;
/// After this long without a picture, the aircraft has landed.
const LANDED_S: f64 = 600.0;
/// It takes longer than this to land, and take off from somewhere else.
const LEAST_MOVE_S: f64 = 60.0;

/// What one picture records.
#[derive(Clone, Copy)]
pub struct Sample {
    pub taken_s: Option<f64>,
    pub pose: Option<Pose>,
    is_still: bool,
}

/// A file that cannot be read gives an empty one, and is reported by the scan.
#[derive(Default)]
pub struct Glance {
    pub bytes: i64,
    pub fingerprint: Option<String>,
    /// A photo has one, and a video some from its start to its end.
    pub samples: Vec<Sample>,
}

/// Keeps the first and the last, and others evenly between them.
fn evenly<T>(all: &[T], most: usize) -> impl Iterator<Item = &T> {
    let count = all.len().min(most);
    (0..count).map(move |index| &all[index * (all.len() - 1) / (count - 1).max(1)])
}

fn fingerprint(path: &Path, bytes: u64) -> io::Result<String> {
    let (mut file, mut ends) = (File::open(path)?, bytes.to_le_bytes().to_vec());
    for start in [0, bytes.saturating_sub(END_BYTES)] {
        file.seek(SeekFrom::Start(start))?;
        file.by_ref().take(END_BYTES).read_to_end(&mut ends)?;
    }
    Ok(hex::encode(&Sha256::digest(ends)[..12]))
}

fn photo_sample(path: &Path) -> Option<Sample> {
    let capture = read_metadata(&mut BufReader::new(File::open(path).ok()?)).capture([1.0; 2]);
    Some(Sample { taken_s: capture.taken_s, pose: capture.pose.ok(), is_still: true })
}

fn video_samples(path: &Path) -> Option<Vec<Sample>> {
    let probe = probe(path).ok()?;
    if let Some(times) = StreamTimes::of_piece(path) {
        let at = |second: usize| {
            let capture = times.capture(probe.first_timestamp_s + second as f64);
            Sample { taken_s: capture.taken_s, pose: capture.pose.ok(), is_still: false }
        };
        return Some((0..SAMPLES_A_VIDEO).map(at).collect());
    }
    let found = find_poses(path, &probe).ok().flatten();
    let start_s = start_s(path, &probe, found.as_ref());
    let poses = found.iter().flat_map(|found| evenly(found.log.poses.samples(), SAMPLES_A_VIDEO));
    let moments = poses.map(|&(time_s, pose)| (time_s, Some(pose))).chain([(0.0, None)]);
    let at = |(time_s, pose)| Sample {
        taken_s: start_s.map(|start_s| start_s + time_s),
        pose,
        is_still: false,
    };
    Some(moments.map(at).collect())
}

impl Glance {
    /// Subtitles inside a video take a whole reading of it, so they are read only `if_needed`.
    pub fn at(source: &Source, if_needed: bool) -> Self {
        let path = &source.path;
        let file = path.metadata().ok().filter(|file| file.is_file() && file.len() > 0);
        let Some(bytes) = file.map(|file| file.len()) else { return Glance::default() };
        let samples = if !source.is_video() {
            Vec::from_iter(photo_sample(path))
        } else if if_needed
            || ["SRT", "srt"].iter().any(|ending| path.with_extension(ending).exists())
            || probe(path).is_ok_and(|probe| probe.djmd_stream.is_some())
        {
            video_samples(path).unwrap_or_default()
        } else {
            Vec::new()
        };
        Glance { bytes: bytes as i64, fingerprint: fingerprint(path, bytes).ok(), samples }
    }

    /// Gives its first and last times in the air, and its launch point's altitude if it records that.
    fn stretch(&self) -> Option<([f64; 2], Option<f64>)> {
        let placed = || self.samples.iter().filter_map(|sample| sample.taken_s.zip(sample.pose));
        let ((first_s, pose), (last_s, _)) = (placed().next()?, placed().next_back()?);
        Some(([first_s, last_s], launch_level_m(&pose)))
    }
}

pub fn stamps(glances: &[&Glance]) -> Vec<Stamp> {
    let stamp = |&Sample { taken_s, pose, is_still }| {
        Some(Stamp { taken_s: taken_s?, place: pose.map(|pose| pose.place), is_still })
    };
    let all: Vec<Stamp> =
        glances.iter().flat_map(|glance| &glance.samples).filter_map(stamp).collect();
    evenly(&all, MOST_STAMPS).copied().collect()
}

/// They come in order of time, where that is known.
pub fn recorded_poses(glances: &[&Glance]) -> Vec<Pose> {
    let mut all: Vec<_> = glances.iter().flat_map(|glance| &glance.samples).collect();
    all.sort_by(|a, b| a.taken_s.unwrap_or(f64::MAX).total_cmp(&b.taken_s.unwrap_or(f64::MAX)));
    all.into_iter().filter_map(|sample| sample.pose).collect()
}

/// Numbers each file that has a time and a place by the flight that it shows itself to be from.
pub fn take_offs(glances: &[Glance]) -> Vec<Option<usize>> {
    let stretches =
        glances.iter().enumerate().filter_map(|(index, glance)| Some((index, glance.stretch()?)));
    let mut stretches: Vec<_> = stretches.collect();
    stretches.sort_by(|(_, a), (_, b)| a.0[0].total_cmp(&b.0[0]));
    let (mut numbers, mut number) = (vec![None; glances.len()], 0);
    let mut before: Option<(f64, Option<f64>)> = None;
    for (index, ([first_s, last_s], level_m)) in stretches {
        let (end_s, earlier_level_m) = before.unwrap_or((first_s, None));
        let has_moved =
            level_m.zip(earlier_level_m).is_some_and(|(a, b)| (a - b).abs() > SAME_LEVEL_M);
        number += usize::from(first_s - end_s > if has_moved { LEAST_MOVE_S } else { LANDED_S });
        (numbers[index], before) = (Some(number), Some((end_s.max(last_s), level_m)));
    }
    numbers
}
