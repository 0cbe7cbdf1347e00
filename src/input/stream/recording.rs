//! Has ffmpeg keep the stream in short files, and notices when it does not.
//!
//! Matroska needs no index, so a piece that a crash cuts off still plays up to its last half second.
//! The pieces keep the decoder's timestamps unshifted, so that each frame can be found in the file of times.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::input::footage::times_path;

/// This much is left for the alerts and their pictures.
const RESERVE_BYTES: u64 = 500_000_000;
/// A recording begins only with this much more, since each start and stop interrupts the search.
const SPARE_BYTES: u64 = 20_000_000;
const LONGEST_STILL_S: f64 = 10.0;
/// Neither a failed write nor a slow disk may stop the frames. Each level of options unescapes once.
const PIECES: &str = r"[onfail=ignore:use_fifo=1:fifo_options=drop_pkts_on_overflow=1\\:queue_size=300:f=segment:segment_time=30:avoid_negative_ts=disabled:segment_format_options=flush_packets=1\\:cluster_time_limit=500]";

/// A frame that is in the recording, and whose time and pose are to be written beside it.
pub struct RecordedFrame {
    pub times_path: PathBuf,
    pub video_s: f64,
    pub stream_s: f64,
    pub captured_s: f64,
    pub timing_error_s: f64,
}

/// The files of one unbroken run of the stream.
pub struct Recording {
    folder: PathBuf,
    number: u32,
    /// These are the piece that is being written and its size, as they were last seen.
    written: (u32, u64),
    grew_s: Option<f64>,
}

impl Recording {
    /// It takes the next free number, so nothing is overwritten.
    pub fn begin(folder: PathBuf) -> Result<Self> {
        let files = fs::create_dir_all(&folder).and_then(|()| fs::read_dir(&folder));
        let number =
            |file: fs::DirEntry| file.file_name().to_str()?.split('-').nth(1)?.parse().ok();
        let files = files.with_context(|| format!("{} cannot be written", folder.display()))?;
        let last: u32 = files.flatten().filter_map(number).max().unwrap_or(0);
        let recording =
            Recording { folder, number: last.saturating_add(1), written: (0, 0), grew_s: None };
        ensure!(recording.free_bytes() > RESERVE_BYTES + SPARE_BYTES, "the disk is nearly full");
        Ok(recording)
    }

    fn free_bytes(&self) -> u64 {
        fs4::available_space(&self.folder).unwrap_or(u64::MAX)
    }

    pub fn has_room(&self) -> bool {
        self.free_bytes() > RESERVE_BYTES
    }

    /// A capture stick's frames are too large to keep as they come, so they are compressed.
    pub fn add_output(&self, command: &mut Command, is_raw: bool) {
        let codec = if is_raw {
            "mpeg4 -q:v 3 -r 10 -pix_fmt yuv420p -flags +global_header"
        } else {
            // Left alone, ffmpeg rounds the timestamps to the frame rate that it guesses.
            "copy -copytb 1"
        };
        let folder = self.folder.to_string_lossy().replace('%', "%%");
        let folder = ["\\", "'", "|"]
            .iter()
            .fold(folder, |text, mark| text.replace(mark, &format!("\\{mark}")));
        let outputs = format!("{PIECES}file:{folder}/stream-{:04}-%04d.mkv|[f=null]-", self.number);
        command
            .args(["-map", "0:V:0", "-c:v"])
            .args(codec.split(' '))
            .args(["-f", "tee"])
            .arg(outputs);
    }

    pub fn times_path(&self) -> Option<PathBuf> {
        times_path(&self.piece_path(0))
    }

    fn piece_path(&self, piece: u32) -> PathBuf {
        self.folder.join(format!("stream-{:04}-{piece:04}.mkv", self.number))
    }

    /// Call it now and then while frames come.
    pub fn is_growing(&mut self, now_s: f64) -> bool {
        let size = |piece: u32| Some((piece, self.piece_path(piece).metadata().ok()?.len()));
        let written = size(self.written.0 + 1).or_else(|| size(self.written.0));
        if let Some(written) = written.filter(|written| *written != self.written) {
            (self.written, self.grew_s) = (written, Some(now_s));
        }
        now_s - *self.grew_s.get_or_insert(now_s) < LONGEST_STILL_S
    }
}
