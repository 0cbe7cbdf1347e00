//! Live frames: from a V4L2 device, a pipe, a program that sarspot keeps running, or a paced folder.

mod csi;
mod folder;
mod mjpeg;
mod open;
mod pipe;
mod pixels;
mod programs;
mod settings;
#[cfg(target_os = "linux")]
mod v4l2;

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, bail};
use crossbeam_channel::Receiver;

use crate::domain::Frame;
use crate::geo::Capture;
use crate::imaging::Buffer;
use crate::input::footage::{Source, is_padding, read_photo, read_picture};
pub use folder::Folder;
pub use open::{delay_s, is_path, open};
pub use pipe::end_program;
pub use pixels::{Layout, PixelFormat};
pub use settings::{CameraSettings, FrameSize};

/// The longest that a source keeps its caller waiting, so that the program can stop promptly.
pub const PATIENCE: Duration = Duration::from_millis(200);

pub trait FrameSource: Send {
    /// After an error, the next call opens the source again.
    fn next(&mut self) -> Result<Next>;

    /// Whether a newer frame may replace one that has not been searched yet.
    fn is_live(&self) -> bool {
        true
    }
}

pub enum Next<T = Exposure> {
    Frame(T),
    NotYet,
    Ended,
}

impl<T> Next<T> {
    /// Waits a moment.
    pub fn on(frames: &Receiver<T>) -> Self {
        match frames.recv_timeout(PATIENCE) {
            Ok(frame) => Next::Frame(frame),
            Err(error) if error.is_timeout() => Next::NotYet,
            Err(_) => Next::Ended,
        }
    }
}

/// A frame as it came. Most are replaced by a newer one, so decoding waits for the search.
pub struct Exposure {
    pub content: Content,
    /// On the clock of `uptime_s`.
    pub captured_s: f64,
    pub timing_error_s: f64,
}

pub enum Content {
    Jpeg(Vec<u8>),
    Raw(Layout, Buffer),
    Photo(Source),
    Decoded(Box<Frame>),
    /// The driver says that it is corrupt.
    #[cfg_attr(not(target_os = "linux"), expect(dead_code, reason = "only V4L2 says so"))]
    Spoilt,
}

impl Content {
    /// With its bytes, if it came as a JPEG.
    pub fn decode(self) -> Result<(Frame, Option<Vec<u8>>)> {
        match self {
            Content::Jpeg(bytes) => {
                let mut frame = read_picture(&bytes)?;
                frame.damage.take_if(|damage| is_padding(damage));
                Ok((frame, Some(bytes)))
            }
            Content::Raw(layout, bytes) => {
                let (picture, capture) =
                    (Arc::new(layout.picture(&bytes)?), Capture::without_pose(""));
                Ok((Frame::new(picture, capture), None))
            }
            Content::Photo(Source { error: Some(error), .. }) => bail!("{error}"),
            Content::Photo(Source { path, .. }) => {
                let frame = read_photo(&path)?;
                Ok((
                    frame,
                    std::fs::read(path).ok().filter(|bytes| bytes.starts_with(&mjpeg::START)),
                ))
            }
            Content::Decoded(frame) => Ok((*frame, None)),
            Content::Spoilt => {
                bail!("the camera's driver marked the frame as corrupt; check the cable")
            }
        }
    }
}
