//! Finds the settings with which a video that has no index decodes: its own, or a whole clip's.

use std::io::{Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result};

use super::camera_names::NamedCamera;
use super::ffmpeg::{ffmpeg, input};
use super::files::{has_extension, walk};
use super::recovery::{Codec, Recovery, START_CODE};

const MOST_CLIPS_TRIED: usize = 8;
const MOST_FILES_LISTED: usize = 20_000;
/// This holds the first few frames of any camera.
pub const TRIED_BYTES: u64 = 12 << 20;

pub fn find_recovery(path: &Path) -> Result<Recovery> {
    let lent =
        whole_clips(path).into_iter().filter_map(|clip| settings_of(&clip)).take(MOST_CLIPS_TRIED);
    let in_itself =
        [Codec::H264, Codec::Hevc].map(|codec| Recovery { codec, settings: Vec::new(), fps: None });
    lent.chain(in_itself).find(|recovery| decodes(path, recovery)).context(
        "the recording was cut off before its index was written; put a whole clip from the same camera and settings beside it, and scan again",
    )
}

/// The same camera's clips come first, and then those nearest in name. On a card, the folders
/// beside the video's own count too.
fn whole_clips(path: &Path) -> Vec<PathBuf> {
    let path = std::path::absolute(path).unwrap_or_default();
    let card = path
        .ancestors()
        .find(|folder| folder.file_name().is_some_and(|name| name.eq_ignore_ascii_case("DCIM")));
    let Some(root) = card.or(path.parent()) else { return Vec::new() };
    let files = walk(root, |_| card.is_none())
        .take(MOST_FILES_LISTED)
        .flatten()
        .map(|entry| entry.into_path());
    let clips: Vec<PathBuf> =
        files.filter(|file| has_extension(file, &["mp4", "mov", "m4v"])).collect();
    let at = clips.iter().position(|clip| *clip == path).unwrap_or(0);
    let mut others: Vec<_> =
        clips.into_iter().enumerate().filter(|(_, clip)| *clip != path).collect();
    others.sort_by_key(|(index, clip)| {
        (NamedCamera::of(clip) != NamedCamera::of(&path), index.abs_diff(at))
    });
    others.into_iter().map(|(_, clip)| clip).collect()
}

fn settings_of(clip: &Path) -> Option<Recovery> {
    let mut ask = Command::new("ffprobe");
    ask.args([
        "-v",
        "quiet",
        "-of",
        "json",
        "-select_streams",
        "v:0",
        "-show_entries",
        "stream=codec_name,r_frame_rate",
    ]);
    let facts: serde_json::Value =
        serde_json::from_slice(&ask.args(input(clip)).output().ok()?.stdout).ok()?;
    let stream = &facts["streams"][0];
    let codec = [Codec::H264, Codec::Hevc]
        .into_iter()
        .find(|codec| stream["codec_name"] == codec.name())?;
    let (frames, seconds) = stream["r_frame_rate"].as_str()?.split_once('/')?;
    let fps = Some(frames.parse::<f64>().ok()? / seconds.parse::<f64>().ok()?)
        .filter(|fps| fps.is_normal());

    let mut copy = ffmpeg("quiet");
    copy.args(input(clip)).args(["-map", "0:v:0", "-c", "copy", "-frames:v", "1", "-bsf:v"]);
    let first = copy
        .args([&format!("{}_mp4toannexb", codec.name()), "-f", codec.name(), "pipe:1"])
        .output()
        .ok()?
        .stdout;
    let starts: Vec<usize> =
        memchr::memmem::find_iter(&first, &START_CODE[1..]).chain([first.len()]).collect();
    let units = starts.windows(2).map(|pair| &first[pair[0]..pair[1]]);
    let settings = units.filter(|unit| codec.is_settings(&unit[3..])).collect::<Vec<_>>().concat();
    Some(Recovery { codec, settings, fps })
}

/// With the wrong settings, H.264 gives errors in the very first frame. H.265 gives a garbled
/// picture and stops reading early, which shows in that the frame's last bytes then change nothing.
fn decodes(path: &Path, recovery: &Recovery) -> bool {
    let mut stream = Vec::new();
    let written = recovery.write_stream(path, TRIED_BYTES, &mut stream).ok();
    let Some(checksum) = written.and_then(|()| first_frame(&stream, recovery.codec)) else {
        return false;
    };
    recovery.codec == Codec::H264
        || first_frame(&with_ends_spoilt(stream), Codec::Hevc) != Some(checksum)
}

fn with_ends_spoilt(mut stream: Vec<u8>) -> Vec<u8> {
    const LEAST_FRAME_BYTES: usize = 256;
    const PADDING: [u8; 3] = [0, 0, 3];
    let starts: Vec<usize> =
        memchr::memmem::find_iter(&stream, &START_CODE).chain([stream.len()]).collect();
    for pair in starts.windows(2) {
        let (start, mut end) = (pair[0], pair[1]);
        while stream[start..end].ends_with(&PADDING) {
            end -= PADDING.len();
        }
        if end - start >= LEAST_FRAME_BYTES
            && !Codec::Hevc.is_settings(&stream[start + START_CODE.len()..])
        {
            stream[end - 32..end].fill(0x55);
        }
    }
    stream
}

/// Gives the checksum of the first frame, if it decodes without an error.
fn first_frame(stream: &[u8], codec: Codec) -> Option<String> {
    let mut file = tempfile::tempfile().ok()?;
    file.write_all(stream).and_then(|()| file.rewind()).ok()?;
    let mut decode = ffmpeg("error");
    decode.args(["-threads", "1", "-probesize", "32", "-f", codec.name(), "-i", "pipe:0"]);
    let output =
        decode.args(["-frames:v", "1", "-f", "framecrc", "pipe:1"]).stdin(file).output().ok()?;
    let checksum = String::from_utf8_lossy(&output.stdout)
        .lines()
        .find(|line| !line.starts_with('#'))?
        .to_owned();
    output.stderr.is_empty().then_some(checksum)
}
