//! Streams frames out of ffmpeg, each with its true number and time.
//!
//! Pixels come through one pipe. Numbers and times come through the log, from a `showinfo` filter
//! before the selection and another after it, which their pixel aspect ratios tell apart.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, ChildStderr, ChildStdout, Command, Stdio};
use std::thread::JoinHandle;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use regex::Regex;

use super::ffmpeg::{ffmpeg, require_ffmpeg};
use crate::domain::VideoMoment;
use crate::imaging::{Buffer, Picture, VideoLevels, check_size, restore_colours, stretched_bytes};

/// Far more than ffmpeg can be ahead of the pipe.
const QUEUED_FRAMES: usize = 4096;
/// A frame's line is written before its pixels, so this passes only if the line was not understood.
const LOG_TIMEOUT: Duration = Duration::from_secs(60);

/// Many cameras' MJPEG gives the first, and an uneven frame rate the second. Neither loses a pixel.
const HARMLESS_ERRORS: [&str; 2] =
    ["unable to decode APP fields", "non monotonically increasing dts"];

/// The form in which pixels leave ffmpeg.
#[derive(Clone, Copy, Default)]
pub enum Pixels {
    /// ffmpeg can make this of any video.
    #[default]
    Rgb,
    /// This is RGB of a video with more than 8 bits, which cameras use for their flat profiles.
    DeepColour,
    /// Thermal cameras record grey of more than 8 bits.
    DeepGrey,
    /// These are the video's own 4:2:0 planes, with ffmpeg's name for them, so that it converts nothing.
    Planes(&'static str, VideoLevels),
}

pub struct FfmpegFrames {
    pixels: BufReader<ChildStdout>,
    announced: Receiver<(VideoMoment, [u32; 2])>,
    log: Option<JoinHandle<Log>>,
    /// ffmpeg scales every frame to the size of the first.
    size: Option<[u32; 2]>,
    /// The last frame had another size before that.
    pub is_rescaled: bool,
    form: Pixels,
}

#[derive(Default)]
pub struct Log {
    pub first_error: Option<String>,
    pub end_s: f64,
}

/// Gives ffmpeg's expression for the first frame in each of this many parts of a second.
pub fn by_time(parts: u32) -> String {
    format!("isnan(prev_t)+not(eq(floor(t*{parts}),floor(prev_t*{parts})))")
}

impl FfmpegFrames {
    /// The caller adds the input to this, and any output of its own.
    pub fn command() -> Result<Command> {
        Ok(ffmpeg(if require_ffmpeg()?.is_old { "repeat+info" } else { "repeat+level+info" }))
    }

    /// Gives the frames for which the expression `wanted` is true.
    pub fn start(mut command: Command, wanted: &str, form: Pixels) -> Result<(Child, Self)> {
        let installed = require_ffmpeg()?;
        let show = if installed.is_old { "showinfo" } else { "showinfo=checksum=0" };
        let filters = format!("settb=AVTB,setsar=1,{show},select='{wanted}',setsar=2,{show}");
        let format = match form {
            Pixels::Rgb | Pixels::DeepColour => "rgb24",
            Pixels::DeepGrey => "gray16le",
            Pixels::Planes(name, _) => name,
        };
        command.args([
            "-map",
            "0:V:0",
            "-vf",
            &filters,
            installed.frame_rate_option,
            "passthrough",
        ]);
        command.args(["-pix_fmt", format, "-f", "rawvideo", "pipe:1"]);
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let frame_line =
            Regex::new(r"(?-u)n: *\d+ pts: *([!-~]+) [ -~]*sar:([12])/1 s:(\d+)x(\d+)")?;
        let mut process = command.spawn().context("cannot start ffmpeg")?;
        let (stdout, stderr) =
            process.stdout.take().zip(process.stderr.take()).context("ffmpeg has no pipes")?;
        let (announce, announced) = bounded(QUEUED_FRAMES);
        let log = Some(std::thread::spawn(move || read_log(stderr, &frame_line, &announce)));
        let pixels = BufReader::new(stdout);
        Ok((process, FfmpegFrames { pixels, announced, log, size: None, is_rescaled: false, form }))
    }

    pub fn next(&mut self) -> Result<Option<(VideoMoment, Picture)>> {
        if self.pixels.fill_buf()?.is_empty() {
            return Ok(None);
        }
        let (moment, size) = self.announced.recv_timeout(LOG_TIMEOUT).context(
            "this ffmpeg does not report its frames as expected; install version 3.4 or later",
        )?;
        let [width, height] = *self.size.get_or_insert(size);
        self.is_rescaled = size != [width, height];
        check_size(width.into(), height.into())?;
        let (columns, count) = (width as usize, width as usize * height as usize);
        let mut bytes = Buffer::stale(match self.form {
            Pixels::Rgb | Pixels::DeepColour => 3 * count,
            Pixels::DeepGrey => 2 * count,
            Pixels::Planes(..) => 3 * count / 2,
        });
        self.pixels.read_exact(&mut bytes).context("ffmpeg stopped in the middle of a frame")?;
        let picture = match self.form {
            Pixels::Rgb => Picture::from_rgb([width, height], bytes),
            Pixels::DeepColour => {
                restore_colours(bytes.as_chunks_mut().0);
                Picture::from_rgb([width, height], bytes)
            }
            Pixels::DeepGrey => {
                stretched_bytes([width, height], (2 * columns).max(1), &bytes).into()
            }
            Pixels::Planes(_, levels) => {
                ensure!(
                    count > 0 && (width | height).is_multiple_of(2),
                    "its frames are not of the size that it states"
                );
                levels.to_jpegs(columns, &mut bytes);
                Picture::from_planes([width, height], 2, bytes)
            }
        };
        Ok(Some((moment, picture)))
    }

    /// Waits for ffmpeg to end.
    pub fn log(&mut self) -> Log {
        self.log.take().and_then(|log| log.join().ok()).unwrap_or_default()
    }
}

pub(super) fn is_harmless(error: &str) -> bool {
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
