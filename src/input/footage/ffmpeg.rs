//! Finds the ffmpeg program, and starts its command lines.

use std::ffi::OsString;
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use anyhow::{Context, Result};

use crate::system::HOW_TO_GET_FFMPEG;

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
    INSTALLED.with_context(|| {
        format!("video needs the programs ffmpeg and ffprobe; {HOW_TO_GET_FFMPEG}")
    })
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
