//! Chooses which frames of a video to search, and gives each its pose.

use std::path::Path;

use anyhow::{Result, ensure};

use super::chapters::start_s;
use super::ffmpeg_frames::Pixels;
use super::probe::probe;
use super::stream_times::StreamTimes;
use super::video_decoder::{Sampling, VideoDecoder};
use super::video_tracks::find_poses;
use crate::domain::{Frame, VideoMoment};
use crate::geo::{Band, Capture};
use crate::imaging::{Features, Motion, overview};

/// Of the picture's shorter side. Each spot of ground is then in about four searched frames.
const MOST_SHIFT: f64 = 0.2;
/// Someone may step out from under a tree while the aircraft hovers.
const LONGEST_GAP_S: f64 = 1.0;

#[derive(Clone, Copy, Default)]
pub struct VideoSettings {
    pub sampling: Sampling,
    /// The camera's clock at the first frame, instead of what the file says.
    pub start_s: Option<f64>,
}

/// Hands frames to `take` until it returns false. Gives the reason if part of the video is damaged.
pub fn read_video(
    path: &Path,
    times: Option<&StreamTimes>,
    settings: VideoSettings,
    mut take: impl FnMut(VideoMoment, Frame) -> bool,
) -> Result<Option<String>> {
    let probe = probe(path)?;
    let poses =
        find_poses(path, &probe).inspect_err(|error| tracing::warn!("{error:#}")).ok().flatten();
    if let Some(damage) = poses.as_ref().and_then(|poses| poses.log.damage.as_ref()) {
        tracing::warn!("{}: {damage}", path.display());
    }
    if probe.is_raw
        && probe.recovery.as_ref().is_none_or(|recovery| recovery.fps.is_none())
        && settings.sampling.raw_fps.is_none()
    {
        ensure!(
            settings.start_s.is_none(),
            "it has no timestamps to look up in the log; give --video-fps"
        );
        tracing::warn!(
            "{} has no timestamps; if its times matter, give --video-fps",
            path.display()
        );
    }
    let stated_s = start_s(path, &probe, poses.as_ref());
    let start_s = settings.start_s.or(stated_s.filter(|_| times.is_none()));
    let mut decoder = VideoDecoder::start(path, &probe, settings.sampling)?;
    let (mut chooser, mut passed_over) = (Chooser::default(), None);
    while let Some((moment, picture)) = decoder.next_frame()? {
        let mut capture = match (times, &poses) {
            (Some(times), _) => times.capture(probe.first_timestamp_s + moment.time_s),
            (None, Some(poses)) => {
                poses.capture(moment.time_s, [picture.width(), picture.height()].map(f64::from))
            }
            (None, None) => Capture::without_pose(
                "the video has no DJI subtitles, inside or beside it, and no track of poses; switch on video captions, or give --log",
            ),
        };
        capture.taken_s = start_s.map(|start_s| start_s + moment.time_s).or(capture.taken_s);
        capture.stream_s = capture.stream_s.or(Some(moment.time_s));
        capture.band = matches!(probe.pixels, Pixels::DeepGrey).then_some(Band::Thermal);
        let frame = Frame::new(picture, capture);
        passed_over = None;
        if settings.sampling.every.is_none() && !chooser.wants(moment, &frame)? {
            passed_over = Some((moment, frame));
        } else if !take(moment, frame) {
            return Ok(None);
        }
    }
    // The last frame shows ground that no other does.
    passed_over.map(|(moment, frame)| take(moment, frame));
    Ok(decoder.damage())
}

/// Goes by the picture itself, so it needs no pose and is not fooled by a wrong one.
#[derive(Default)]
struct Chooser {
    last_chosen: Option<(f64, Features)>,
}

impl Chooser {
    fn wants(&mut self, moment: VideoMoment, frame: &Frame) -> Result<bool> {
        let size_px = frame.size_px();
        let features = Features::of(&overview(&frame.picture)?, size_px);
        let adds_little = |(chosen_s, chosen): &(f64, Features)| {
            (moment.time_s - chosen_s).abs() < LONGEST_GAP_S
                && Motion::between(chosen, &features)
                    .is_some_and(|motion| motion.is_within(MOST_SHIFT, size_px))
        };
        if self.last_chosen.as_ref().is_some_and(adds_little) {
            return Ok(false);
        }
        self.last_chosen = Some((moment.time_s, features));
        Ok(true)
    }
}
