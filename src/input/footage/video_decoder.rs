//! Streams frames out of ffmpeg, each with its true number and time.
//!
//! Pixels come through one pipe. Numbers and times come through the log, from a `showinfo` filter
//! before the selection and another after it, which their pixel aspect ratios tell apart.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, BufWriter, Read};
use std::num::NonZeroU64;
use std::path::Path;
use std::process::{Child, ChildStderr, ChildStdout, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result};
use crossbeam_channel::{Receiver, Sender, bounded};
use regex::Regex;
use tempfile::NamedTempFile;

use super::ffmpeg::{ffmpeg, input, require_ffmpeg};
use super::probe::Probe;
use crate::domain::VideoMoment;
use crate::imaging::{Buffer, Picture, check_size, stretched_bytes};

/// At 20 m/s, frames are then about 3 m apart.
pub const CANDIDATES_A_SECOND: u32 = 6;
/// Far more than ffmpeg can be ahead of the pipe.
const QUEUED_FRAMES: usize = 4096;
/// A frame's line is written before its pixels, so this passes only if the line was not understood.
const LOG_TIMEOUT: Duration = Duration::from_secs(60);

/// Many cameras' MJPEG gives the first, and an uneven frame rate the second. Neither loses a pixel.
const HARMLESS_ERRORS: [&str; 2] =
    ["unable to decode APP fields", "non monotonically increasing dts"];

#[derive(Clone, Copy, Default)]
pub struct Sampling {
    /// Without it, up to `CANDIDATES_A_SECOND`.
    pub every: Option<NonZeroU64>,
    /// For a raw stream.
    pub raw_fps: Option<f64>,
    pub from_s: Option<f64>,
}

pub struct VideoDecoder {
    process: Child,
    pixels: BufReader<ChildStdout>,
    announced: Receiver<(VideoMoment, [u32; 2])>,
    log: Option<JoinHandle<Log>>,
    /// An old ffmpeg does not mark the errors in its log, but copies them to this file.
    report: Option<NamedTempFile>,
    /// ffmpeg scales every frame to the size of the first.
    size: Option<[u32; 2]>,
    duration_s: Option<f64>,
    is_deep_grey: bool,
    is_recovered: bool,
}

#[derive(Default)]
struct Log {
    first_error: Option<String>,
    end_s: f64,
}

impl VideoDecoder {
    pub fn start(path: &Path, probe: &Probe, sampling: Sampling) -> Result<Self> {
        Self::start_after(0.0, path, probe, sampling)
    }

    /// The frame at one moment, without decoding all before it where the file has an index.
    pub fn frame_at(
        path: &Path,
        probe: &Probe,
        raw_fps: Option<f64>,
        time_s: f64,
    ) -> Result<Picture> {
        let skipped_s = if probe.is_raw { 0.0 } else { (time_s - 1.0).floor().max(0.0) };
        let sampling =
            Sampling { every: Some(NonZeroU64::MIN), raw_fps, from_s: Some(time_s - skipped_s) };
        Ok(Self::start_after(skipped_s, path, probe, sampling)?
            .next_frame()?
            .context("the video ends before that frame")?
            .1)
    }

    fn start_after(skipped_s: f64, path: &Path, probe: &Probe, sampling: Sampling) -> Result<Self> {
        let by_time = format!(
            "isnan(prev_t)+not(eq(floor(t*{CANDIDATES_A_SECOND}),floor(prev_t*{CANDIDATES_A_SECOND})))"
        );
        let wanted = sampling.every.map_or(by_time, |every| format!("not(mod(n,{every}))"));
        let from =
            sampling.from_s.map_or("1".to_owned(), |from_s| format!("gte(t,{})", from_s - 0.001));
        let installed = require_ffmpeg()?;
        let show = if installed.is_old { "showinfo" } else { "showinfo=checksum=0" };
        let filters =
            format!("settb=AVTB,setsar=1,{show},select='({wanted})*{from}',setsar=2,{show}");
        let mut command =
            ffmpeg(if installed.is_old { "repeat+info" } else { "repeat+level+info" });
        let report = installed.is_old.then(NamedTempFile::new).transpose()?;
        if let Some(report) = &report {
            command.env("FFREPORT", format!("file='{}':level=16", report.path().display()));
        }
        if skipped_s > 0.0 {
            command.args(["-ss", &skipped_s.to_string()]);
        }
        let lent_fps = probe.recovery.as_ref().and_then(|recovery| recovery.fps);
        if let Some(fps) = sampling.raw_fps.or(lent_fps).filter(|_| probe.is_raw) {
            command.args(["-r", &fps.to_string()]);
        }
        match &probe.recovery {
            Some(recovery) => {
                command.args(["-f", recovery.codec.name(), "-i", "pipe:0"]).stdin(Stdio::piped())
            }
            None => command.args(input(path)),
        };
        command.args([
            "-map",
            "0:V:0",
            "-vf",
            &filters,
            installed.frame_rate_option,
            "passthrough",
        ]);
        command
            .args([
                "-pix_fmt",
                if probe.is_deep_grey { "gray16le" } else { "rgb24" },
                "-f",
                "rawvideo",
                "pipe:1",
            ])
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = command.spawn().context("cannot start ffmpeg")?;
        let (stdout, stderr) =
            process.stdout.take().zip(process.stderr.take()).context("ffmpeg has no pipes")?;
        if let Some((recovery, pipe)) = probe.recovery.clone().zip(process.stdin.take()) {
            let path = path.to_owned();
            // It ends with the file, or when ffmpeg does.
            std::thread::spawn(move || {
                recovery.write_stream(&path, u64::MAX, &mut BufWriter::new(pipe))
            });
        }
        let (announce, announced) = bounded(QUEUED_FRAMES);
        let frame_line =
            Regex::new(r"(?-u)n: *\d+ pts: *([!-~]+) [ -~]*sar:([12])/1 s:(\d+)x(\d+)")?;
        let log = Some(std::thread::spawn(move || read_log(stderr, &frame_line, &announce)));
        Ok(VideoDecoder {
            process,
            pixels: BufReader::new(stdout),
            announced,
            log,
            report,
            size: None,
            duration_s: probe.duration_s,
            is_deep_grey: probe.is_deep_grey,
            is_recovered: probe.recovery.is_some(),
        })
    }

    pub fn next_frame(&mut self) -> Result<Option<(VideoMoment, Picture)>> {
        if self.pixels.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (moment, size) = self.announced.recv_timeout(LOG_TIMEOUT).context(
            "this ffmpeg does not report its frames as expected; install version 3.4 or later",
        )?;
        let [width, height] = *self.size.get_or_insert(size);
        check_size(width.into(), height.into())?;
        let row_bytes = width as usize * if self.is_deep_grey { 2 } else { 3 };
        let mut bytes = Buffer::stale(row_bytes * height as usize);
        self.pixels.read_exact(&mut bytes).context("ffmpeg stopped in the middle of a frame")?;
        let picture = match self.is_deep_grey {
            true => stretched_bytes([width, height], row_bytes.max(1), &bytes).into(),
            false => Picture::from_rgb([width, height], bytes),
        };
        Ok(Some((moment, picture)))
    }

    /// After the last frame: why part of the video may be missing or wrong.
    pub fn damage(mut self) -> Option<String> {
        let has_failed = !self.process.wait().is_ok_and(|status| status.success());
        let Log { first_error, end_s } = self.log.take()?.join().unwrap_or_default();
        let first_error = first_error.or_else(|| {
            let lines =
                BufReader::new(self.report.as_ref()?.as_file()).lines().map_while(Result::ok);
            // The errors follow the command line.
            let mut errors = lines.skip_while(|line| line != "Command line:").skip(2);
            errors.find(|error| !is_harmless(error))
        });
        let cut_off = self
            .duration_s
            .filter(|duration_s| *duration_s > end_s + 1.0)
            .map(|duration_s| format!("of {duration_s:.1} s"));
        let unindexed = self
            .is_recovered
            .then(|| "where it was cut off before its index was written".to_owned());
        let cause = unindexed
            .or(cut_off)
            .or(first_error.map(|error| format!("and ffmpeg says: {error}")))
            .or(has_failed.then(|| "where ffmpeg failed".to_owned()))?;
        Some(format!("it decodes to {end_s:.1} s {cause}"))
    }
}

impl Drop for VideoDecoder {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

fn is_harmless(error: &str) -> bool {
    HARMLESS_ERRORS.iter().any(|words| error.contains(words))
}

fn read_log(
    stderr: ChildStderr,
    frame_line: &Regex,
    announce: &Sender<(VideoMoment, [u32; 2])>,
) -> Log {
    let (mut log, mut recent, mut index) = (Log::default(), VecDeque::<VideoMoment>::new(), 0);
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        if let Some((_, [pts_us, place, width, height])) =
            frame_line.captures(&line).map(|parts| parts.extract())
        {
            let time_s = pts_us.parse().map_or(log.end_s, |pts_us: f64| pts_us / 1e6);
            if place == "1" {
                log.end_s =
                    time_s + (time_s - recent.back().map_or(time_s, |last| last.time_s)).max(0.0);
                recent.drain(..recent.len().saturating_sub(QUEUED_FRAMES));
                recent.push_back(VideoMoment { index, time_s });
                index += 1;
            } else if let Some(&moment) =
                recent.iter().rfind(|moment| moment.time_s == time_s).or(recent.back())
            {
                _ = announce
                    .send((moment, [width, height].map(|length| length.parse().unwrap_or(0))));
            }
        } else if let Some((_, error)) = line.split_once("[error] ").or(line.split_once("[fatal] "))
            && !is_harmless(error)
        {
            log.first_error.get_or_insert_with(|| error.trim().to_owned());
        }
    }
    log
}
