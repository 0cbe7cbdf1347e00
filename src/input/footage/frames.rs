//! Photos and videos as one run of frames, decoded ahead of the search.

use std::num::NonZeroUsize;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::bounded;

use super::stream_times::StreamTimes;
use super::video::{VideoSettings, read_video};
use super::{Source, map_photos};
use crate::domain::{Frame, VideoMoment};

pub struct FootageFrame {
    /// Its place among the sources.
    pub source: usize,
    /// The source's name, with `#INDEX` for a frame of a video.
    pub name: String,
    pub moment: Option<VideoMoment>,
    /// Its video is one piece of a recorded stream, and its capture has its time in the whole.
    pub is_of_stream: bool,
    /// A live picture had not changed for this long.
    pub still_for_s: Option<f64>,
    pub frame: Result<Frame, Trouble>,
}

impl FootageFrame {
    /// Gives one that has no moment in a video.
    pub fn alone(source: usize, name: String, frame: Result<Frame, Trouble>) -> Self {
        FootageFrame { source, name, moment: None, is_of_stream: false, still_for_s: None, frame }
    }
}

pub enum Trouble {
    Unreadable(anyhow::Error),
    /// It follows the frames that did decode.
    DamagedVideo(String),
}

impl From<anyhow::Error> for Trouble {
    fn from(error: anyhow::Error) -> Self {
        Trouble::Unreadable(error)
    }
}

/// Hands `take`, in order, what `work` makes of each frame of the `wanted` sources. It starts the
/// first of them at `video.sampling.from_s`.
pub fn read_footage<T: Send>(
    sources: &[Source],
    wanted: &[usize],
    threads: NonZeroUsize,
    mut video: VideoSettings,
    work: impl Fn(FootageFrame) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let work = |mut footage: FootageFrame| {
        if let Ok(Frame { capture, .. }) = &mut footage.frame {
            capture.band = capture.band.or(sources[footage.source].named_band());
        }
        work(footage)
    };
    for run in wanted.chunk_by(|&a, &b| !sources[a].is_video() && !sources[b].is_video()) {
        if sources[run[0]].is_video() {
            video_ahead(&sources[run[0]], run[0], video, &mut |shot| take(work(shot)))?;
        } else {
            let photos: Vec<Source> = run.iter().map(|&source| sources[source].clone()).collect();
            let shot = |index: usize, frame: Result<Frame>| {
                let name = photos[index].name.clone();
                FootageFrame::alone(run[index], name, frame.map_err(Trouble::Unreadable))
            };
            map_photos(&photos, threads, |index, frame| work(shot(index, frame)), &mut take)?;
        }
        video.sampling.from_s = None;
    }
    Ok(())
}

fn video_ahead(
    video: &Source,
    source: usize,
    settings: VideoSettings,
    take: &mut impl FnMut(FootageFrame) -> Result<()>,
) -> Result<()> {
    let times = StreamTimes::of_piece(&video.path);
    let (times, is_of_stream) = (times.as_ref(), times.is_some());
    thread::scope(|scope| {
        let (decoded, frames) = bounded(0);
        let reader = scope.spawn(move || {
            read_video(&video.path, times, settings, |moment, frame| {
                decoded.send((moment, frame)).is_ok()
            })
        });
        let mut has_frames = false;
        for (moment, frame) in frames {
            let name = format!("{}#{}", video.name, moment.index);
            let _span = tracing::warn_span!("frame", ?name).entered();
            let still_for_s = times.and_then(|times| times.still_for_s(frame.capture.stream_s?));
            let (moment, frame) = (Some(moment), Ok(frame));
            take(FootageFrame { source, name, moment, is_of_stream, still_for_s, frame })?;
            has_frames = true;
        }
        let trouble = match reader.join().unwrap_or_else(|_| Err(anyhow!("its decoder failed"))) {
            Ok(None) if has_frames => return Ok(()),
            Ok(Some(damage)) if has_frames => Trouble::DamagedVideo(damage),
            Err(error) if has_frames => Trouble::DamagedVideo(format!("{error:#}")),
            Ok(damage) => Trouble::Unreadable(anyhow!(
                "no frame decodes ({}); copy it from the card again",
                damage.as_deref().unwrap_or("it is empty")
            )),
            Err(error) => Trouble::Unreadable(error),
        };
        let _span = tracing::warn_span!("video", name = ?video.name).entered();
        take(FootageFrame::alone(source, video.name.clone(), Err(trouble)))
    })
}
