//! Reads a video file through ffmpeg, and says what was wrong with it.

use std::io::{BufRead, BufReader, BufWriter};
use std::num::NonZeroU64;
use std::path::Path;
use std::process::{Child, Stdio};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use super::ffmpeg::{input, require_ffmpeg};
use super::ffmpeg_frames::{FfmpegFrames, Log, by_time, is_harmless};
use super::probe::Probe;
use crate::domain::VideoMoment;
use crate::imaging::Picture;

/// At 20 m/s, frames are then about 3 m apart.
pub const MOST_FRAMES_A_SECOND: u32 = 6;

#[derive(Clone, Copy, Default)]
pub struct Sampling {
    /// Without it, up to `MOST_FRAMES_A_SECOND`.
    pub every: Option<NonZeroU64>,
    /// For a raw stream.
    pub raw_fps: Option<f64>,
    pub from_s: Option<f64>,
}

pub struct VideoDecoder {
    process: Child,
    frames: FfmpegFrames,
    /// An old ffmpeg does not mark the errors in its log, but copies them to this file.
    report: Option<NamedTempFile>,
    duration_s: Option<f64>,
    is_recovered: bool,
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
        let wanted = sampling
            .every
            .map_or(by_time(MOST_FRAMES_A_SECOND), |every| format!("not(mod(n,{every}))"));
        let from =
            sampling.from_s.map_or("1".to_owned(), |from_s| format!("gte(t,{})", from_s - 0.001));
        let installed = require_ffmpeg()?;
        let mut command = FfmpegFrames::command()?;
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
        let (mut process, frames) =
            FfmpegFrames::start(command, &format!("({wanted})*{from}"), probe.pixels)?;
        if let Some((recovery, pipe)) = probe.recovery.clone().zip(process.stdin.take()) {
            let path = path.to_owned();
            // It ends with the file, or when ffmpeg does.
            std::thread::spawn(move || {
                recovery.write_stream(&path, u64::MAX, &mut BufWriter::new(pipe))
            });
        }
        Ok(VideoDecoder {
            process,
            frames,
            report,
            duration_s: probe.duration_s,
            is_recovered: probe.recovery.is_some(),
        })
    }

    pub fn next_frame(&mut self) -> Result<Option<(VideoMoment, Picture)>> {
        self.frames.next()
    }

    /// After the last frame: why part of the video may be missing or wrong.
    pub fn damage(mut self) -> Option<String> {
        let has_failed = !self.process.wait().is_ok_and(|status| status.success());
        let Log { first_error, end_s } = self.frames.log();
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
