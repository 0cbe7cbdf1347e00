//! Finds the poses that come with a video: in subtitles, or in DJI's own track.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use super::camera_names::NamedCamera;
use super::ffmpeg::{ffmpeg, input};
use super::files::has_extension;
use super::probe::Probe;
use crate::input::pose::{DjmdReader, FilmedBy, VideoPoses, read_srt, read_srt_file};

/// A real record takes about 200 bytes.
const MOST_RECORD_BYTES: u64 = 64 << 10;
/// An hour at 240 frames a second has fewer.
const MOST_RECORDS: usize = 1_000_000;

pub fn find_poses(video: &Path, probe: &Probe) -> Result<Option<VideoPoses>> {
    let track = probe.djmd_stream.map(|stream| read_djmd(video, probe, stream));
    Ok(match (find_subtitles(video, probe), track) {
        (Ok(Some(subtitles)), Some(track)) => Some(subtitles.with_track(track)),
        (Err(error), Some(track)) => {
            tracing::warn!("{error:#}");
            Some(track)
        }
        (subtitles, track) => subtitles?.or(track),
    })
}

/// A file of the same name beside the video, or else a track inside it.
fn find_subtitles(video: &Path, probe: &Probe) -> Result<Option<VideoPoses>> {
    let stem = video.file_stem().unwrap_or_default();
    let is_twin = |path: &PathBuf| {
        has_extension(path, &["srt"])
            && path.file_stem().is_some_and(|name| name.eq_ignore_ascii_case(stem))
    };
    let neighbours = video.with_file_name(".").read_dir().into_iter().flatten().flatten();
    if let Some(path) = neighbours.map(|entry| entry.path()).find(is_twin) {
        return read_srt_file(&path)
            .map(Some)
            .with_context(|| format!("cannot read {}", path.display()));
    }
    if !probe.has_subtitles {
        return Ok(None);
    }
    let mut command = ffmpeg("quiet");
    let mut process = command
        .args(input(video))
        .args(["-map", "0:s:0", "-f", "srt", "pipe:1"])
        .stdout(Stdio::piped())
        .spawn()?;
    let subtitles = process.stdout.take().map(read_srt).transpose();
    process.wait()?;
    subtitles.with_context(|| format!("cannot read the subtitles in {}", video.display()))
}

fn read_djmd(video: &Path, probe: &Probe, stream: u64) -> VideoPoses {
    let [width, height] = probe.size_px;
    let filmed_by = match NamedCamera::of(video) {
        Some(NamedCamera::Zoom | NamedCamera::Screen) => FilmedBy::Unknown,
        Some(NamedCamera::Thermal) => FilmedBy::Thermal,
        // Thermal sensors are five by four.
        None if 4 * width == 5 * height => FilmedBy::Thermal,
        _ => FilmedBy::Wide,
    };
    let mut reader = DjmdReader::new(filmed_by, height > width);
    let outcome = read_records(video, probe, stream, &mut reader);
    reader.finish(
        outcome.err().map(|error| format!("its track of poses cannot all be read: {error:#}")),
    )
}

/// ffprobe says where each record lies, so the pictures between them are not read.
fn read_records(video: &Path, probe: &Probe, stream: u64, reader: &mut DjmdReader) -> Result<()> {
    let (mut file, mut bytes, mut last_s) = (File::open(video)?, Vec::new(), 0.0);
    let options = format!(
        "-v quiet -select_streams {stream} -show_entries packet=pts_time,size,pos -of csv=p=0"
    );
    let mut process = (Command::new("ffprobe").args(options.split(' ')).args(input(video)))
        .stdout(Stdio::piped())
        .spawn()?;
    let lines = BufReader::new(process.stdout.take().context("ffprobe has no pipe")?).lines();
    let read = |(index, line): (usize, std::io::Result<String>)| {
        ensure!(index < MOST_RECORDS, "it is over the limit of {MOST_RECORDS} records");
        let numbers: Vec<f64> = line?.split(',').map_while(|number| number.parse().ok()).collect();
        let [timestamp_s, length, start] = numbers[..] else { return Ok(()) };
        ensure!(
            length as u64 <= MOST_RECORD_BYTES,
            "a record is over the limit of {MOST_RECORD_BYTES} bytes"
        );
        last_s = timestamp_s - probe.first_timestamp_s;
        if reader.wants(last_s) {
            bytes.resize(length as usize, 0);
            file.seek(SeekFrom::Start(start as u64))?;
            file.read_exact(&mut bytes)?;
            reader.take(last_s, &bytes);
        }
        Ok(())
    };
    let outcome = lines.enumerate().try_for_each(read);
    _ = process.kill();
    process.wait()?;
    outcome?;
    // A record may come only once a second.
    ensure!(
        probe.duration_s.is_none_or(|duration_s| duration_s < last_s + 2.0),
        "it ends at {last_s:.1} s, before the video does"
    );
    Ok(())
}
