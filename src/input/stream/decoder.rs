//! One run of ffmpeg over a live stream.

use std::io::Write;
use std::process::{Child, Command};
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, bounded};

use super::rtmp::Feed;
use crate::domain::VideoMoment;
use crate::imaging::Picture;
use crate::input::camera::end_program;
use crate::input::footage::{FfmpegFrames, Pixels, by_time};

pub struct Decoder {
    process: Child,
    /// After the last frame comes ffmpeg's first complaint, if it had one.
    pub frames: Receiver<Result<(VideoMoment, Picture)>>,
}

impl Decoder {
    /// `command` has its input, which `feed` fills if it is a pipe. The threads end when ffmpeg does.
    pub fn start(
        command: Command,
        feed: Option<Feed>,
        most_fps: u32,
        is_file: bool,
    ) -> Result<Self> {
        let (mut process, mut source) =
            FfmpegFrames::start(command, &by_time(most_fps), Pixels::Rgb)?;
        if let Some((feed, mut pipe)) = feed.zip(process.stdin.take()) {
            thread::spawn(move || feed.bytes.iter().try_for_each(|bytes| pipe.write_all(&bytes)));
        }
        let (decoded, frames) = bounded(0);
        thread::spawn(move || {
            while let Some(frame) = source.next().transpose() {
                let has_failed = frame.is_err();
                // A new run gives the new size, where this one would stretch the picture. A file would start over.
                if source.is_rescaled && !is_file || decoded.send(frame).is_err() || has_failed {
                    return;
                }
            }
            if let Some(error) = source.log().first_error {
                _ = decoded.send(Err(anyhow!(error)));
            }
        });
        Ok(Decoder { process, frames })
    }
}

impl Drop for Decoder {
    /// It is asked first, so that it closes the recording.
    fn drop(&mut self) {
        end_program(&mut self.process, || _ = self.frames.try_recv());
    }
}
