//! Finds the ffmpeg program, and asks it about a file.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::domain::find_moment_s;

#[derive(Clone, Copy)]
pub struct Installed {
    /// This stops ffmpeg from dropping or repeating frames. Version 5.1 renamed it.
    pub frame_rate_option: &'static str,
    /// Before version 4.2, as on JetPack 4, it cannot mark its errors or leave out checksums.
    pub is_old: bool,
}

static INSTALLED: LazyLock<Option<Installed>> = LazyLock::new(|| {
    Command::new("ffprobe").arg("-version").output().ok()?;
    let help = Command::new("ffmpeg").args(["-h", "long"]).stdin(Stdio::null()).output().ok()?;
    let has_fps_mode = String::from_utf8_lossy(&help.stdout).contains("-fps_mode");
    let has_checksum_option = || {
        let help = ffmpeg("info").args(["-h", "filter=showinfo"]).output();
        help.is_ok_and(|help| String::from_utf8_lossy(&help.stdout).contains("checksum"))
    };
    Some(Installed {
        frame_rate_option: if has_fps_mode { "-fps_mode" } else { "-vsync" },
        is_old: !has_fps_mode && !has_checksum_option(),
    })
});

pub fn require_ffmpeg() -> Result<Installed> {
    INSTALLED.context("video needs the programs ffmpeg and ffprobe; install them with `sudo apt install ffmpeg`, or `brew install ffmpeg` on a Mac")
}

pub fn ffmpeg(log_level: &str) -> Command {
    let mut command = Command::new("ffmpeg");
    command
        .args(["-hide_banner", "-nostdin", "-nostats", "-loglevel", log_level])
        .stdin(Stdio::null());
    command
}

/// So that no file's name is taken for an option or an address.
pub fn file_url(path: &Path) -> OsString {
    [OsString::from("file:"), path.into()].into_iter().collect()
}

/// Playlists are left out: one named like a video could make ffmpeg open other files.
pub fn input(path: &Path) -> Vec<OsString> {
    let formats = "mov,matroska,avi,mpegts,h264,hevc,mjpeg,mpjpeg,jpeg_pipe";
    ["-format_whitelist", formats, "-i"]
        .map(OsString::from)
        .into_iter()
        .chain([file_url(path)])
        .collect()
}

pub struct Probe {
    /// What the header promises.
    pub duration_s: Option<f64>,
    pub created_s: Option<f64>,
    pub has_subtitles: bool,
    /// Raw streams have neither an index nor times.
    pub is_raw: bool,
    /// Grey of more than 8 bits, as thermal cameras record.
    pub is_deep_grey: bool,
}

pub fn probe(path: &Path) -> Result<Probe> {
    require_ffmpeg()?;
    let entries = "format=format_name:format_tags=creation_time:stream=codec_type,duration,pix_fmt";
    let output = Command::new("ffprobe")
        .args(["-v", "error", "-of", "json", "-show_entries", entries])
        .args(input(path))
        .output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    ensure!(
        !log.contains("moov atom not found"),
        "the recording was cut off before its index was written; put the card back in the aircraft and switch on, which may repair it, or use the program untrunc"
    );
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
    })
}
