//! Asks ffprobe about a video.

use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::Value;

use super::ffmpeg::{input, require_ffmpeg};
use super::lent_settings::find_recovery;
use super::recovery::Recovery;
use crate::domain::find_moment_s;

#[derive(Default)]
pub struct Probe {
    /// What the header promises.
    pub duration_s: Option<f64>,
    pub created_s: Option<f64>,
    pub has_subtitles: bool,
    /// Raw streams have neither an index nor times.
    pub is_raw: bool,
    /// Grey of more than 8 bits, as thermal cameras record.
    pub is_deep_grey: bool,
    /// The file has lost its index, and can be read this way.
    pub recovery: Option<Recovery>,
}

pub fn probe(path: &Path) -> Result<Probe> {
    require_ffmpeg()?;
    let entries = "format=format_name:format_tags=creation_time:stream=codec_type,duration,pix_fmt";
    let output = Command::new("ffprobe")
        .args(["-v", "error", "-of", "json", "-show_entries", entries])
        .args(input(path))
        .output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    if log.contains("moov atom not found") {
        let recovery = Some(find_recovery(path)?);
        return Ok(Probe { recovery, is_raw: true, ..Probe::default() });
    }
    let facts: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let stream = |kind: &str| {
        facts["streams"].as_array()?.iter().find(|stream| stream["codec_type"] == kind)
    };
    let video = stream("video")
        .context("it is not a video that ffmpeg reads; copy it from the card again")?;
    let format = facts["format"]["format_name"].as_str().unwrap_or_default();
    let is_raw = ["h264", "hevc", "mjpeg", "mpjpeg", "jpeg_pipe"].contains(&format);
    Ok(Probe {
        duration_s: video["duration"]
            .as_str()
            .and_then(|text| text.parse().ok())
            .filter(|_| !is_raw),
        created_s: facts["format"]["tags"]["creation_time"].as_str().and_then(find_moment_s),
        has_subtitles: stream("subtitle").is_some(),
        is_raw,
        is_deep_grey: video["pix_fmt"].as_str().is_some_and(|name| name.starts_with("gray1")),
        recovery: None,
    })
}
