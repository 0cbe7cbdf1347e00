//! Asks ffprobe about a video.

use std::io::Seek;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::ffmpeg::{input, require_ffmpeg};
use super::ffmpeg_frames::Pixels;
use super::lent_settings::{TRIED_BYTES, find_recovery};
use super::recovery::Recovery;
use crate::domain::find_moment_s;
use crate::imaging::VideoLevels;

#[derive(Default)]
pub struct Probe {
    /// What the header promises.
    pub duration_s: Option<f64>,
    /// This is the timestamp of its first frame, from which its frames' times count.
    pub first_timestamp_s: f64,
    pub created_s: Option<f64>,
    /// This is as the frames are stored, before any turn.
    pub size_px: [u64; 2],
    pub has_subtitles: bool,
    /// This stream has DJI's poses.
    pub djmd_stream: Option<u64>,
    /// Raw streams have neither an index nor times.
    pub is_raw: bool,
    pub pixels: Pixels,
    /// The file has lost its index, and can be read this way.
    pub recovery: Option<Recovery>,
}

pub fn probe(path: &Path) -> Result<Probe> {
    require_ffmpeg()?;
    let output = ffprobe().args(input(path)).output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    if log.contains("moov atom not found") {
        let recovery = find_recovery(path)?;
        let pixels = recovered_pixels(path, &recovery)?;
        return Ok(Probe { recovery: Some(recovery), pixels, is_raw: true, ..Probe::default() });
    }
    let facts: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let stream = |key: &str, value: &str| {
        facts["streams"].as_array()?.iter().find(|stream| stream[key] == value)
    };
    let video = stream("codec_type", "video")
        .context("it is not a video that ffmpeg reads; copy it from the card again")?;
    let format = facts["format"]["format_name"].as_str().unwrap_or_default();
    let is_raw = ["h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe"].contains(&format);
    Ok(Probe {
        duration_s: video["duration"]
            .as_str()
            .and_then(|text| text.parse().ok())
            .filter(|_| !is_raw),
        first_timestamp_s: (facts["format"]["start_time"].as_str())
            .and_then(|text| text.parse().ok())
            .unwrap_or(0.0),
        created_s: facts["format"]["tags"]["creation_time"].as_str().and_then(find_moment_s),
        size_px: ["width", "height"].map(|key| video[key].as_u64().unwrap_or(0)),
        has_subtitles: stream("codec_type", "subtitle").is_some(),
        djmd_stream: stream("codec_tag_string", "djmd").and_then(|djmd| djmd["index"].as_u64()),
        is_raw,
        pixels: pixels_of(video),
        recovery: None,
    })
}

/// Gives the timestamps of the frames that a file really holds, without decoding them.
pub fn frame_times_s(path: &Path) -> Vec<f64> {
    let options =
        "-v quiet -select_streams v:0 -show_entries packet=pts_time -of default=nw=1:nk=1";
    let output = Command::new("ffprobe").args(options.split(' ')).args(input(path)).output();
    let listed = output.map(|output| output.stdout).unwrap_or_default();
    String::from_utf8_lossy(&listed).lines().filter_map(|line| line.parse().ok()).collect()
}

fn ffprobe() -> Command {
    let entries = "format=format_name,start_time:format_tags=creation_time:stream=index,codec_type,codec_tag_string,duration,pix_fmt,width,height,color_range,color_space";
    let mut command = Command::new("ffprobe");
    command.args(["-v", "error", "-of", "json", "-show_entries", entries]);
    command
}

/// A recovered video gives the very pixels that it would have given whole.
fn recovered_pixels(path: &Path, recovery: &Recovery) -> Result<Pixels> {
    let mut start = tempfile::tempfile()?;
    recovery.write_stream(path, TRIED_BYTES, &mut start)?;
    start.rewind()?;
    let output = ffprobe().args(["-f", recovery.codec.name(), "pipe:0"]).stdin(start).output()?;
    let facts: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    Ok(pixels_of(&facts["streams"][0]))
}

/// As ffmpeg does, it takes a video that names no colour standard for BT.601.
fn pixels_of(video: &Value) -> Pixels {
    let text = |key: &str| video[key].as_str().unwrap_or("unknown");
    let is_even = ["width", "height"]
        .iter()
        .all(|key| video[key].as_u64().is_some_and(|length| length % 2 == 0));
    let is_usual =
        is_even && ["unknown", "bt709", "bt470bg", "smpte170m"].contains(&text("color_space"));
    let levels =
        |is_full_range| VideoLevels { is_full_range, is_bt709: text("color_space") == "bt709" };
    match text("pix_fmt") {
        "yuv420p" if is_usual && text("color_range") != "pc" => {
            Pixels::Planes("yuv420p", levels(false))
        }
        "yuvj420p" if is_usual => Pixels::Planes("yuvj420p", levels(true)),
        name if name.starts_with("gray1") => Pixels::DeepGrey,
        name if name.contains("p10") || name.contains("p12") => Pixels::DeepColour,
        _ => Pixels::Rgb,
    }
}
