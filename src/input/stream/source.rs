//! A stream as a source of frames. Its decoder is started again whenever it ends, stalls or falls behind.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, anyhow, ensure};
use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;

use super::decoder::Decoder;
use super::lateness::Lateness;
use super::origin::{Origin, list_capture_devices};
use super::recording::{RecordedFrame, Recording};
use super::rtmp::{Feed, Listener};
use super::state::StreamState;
use crate::domain::{Frame, Timer, VideoMoment, uptime_s};
use crate::geo::Capture;
use crate::imaging::Picture;
use crate::input::camera::{Content, Exposure, FrameSource, Next};
use crate::input::footage::{FfmpegFrames, probe, require_ffmpeg};

/// Only so many frames a second leave ffmpeg, so the newest is a tenth of a second old at most.
const LEAST_FPS: u32 = 10;
/// A stream may take some seconds to reach a key frame.
const START_S: f64 = 15.0;
const STALL_S: f64 = 5.0;
/// Connecting again skips to the newest picture.
const MOST_LATE_S: f64 = 4.0;
const LEAST_TIMING_ERROR_S: f64 = 0.2;
const RECORDING_CHECK_S: f64 = 1.0;
/// A stream whose clock steps back by more than this has started again.
const CLOCK_RESTART_S: f64 = 1.0;
/// These are a minute's. With more, the page says that the recording lacks some times.
const QUEUED_RECORDED_FRAMES: usize = 600;
const NO_POSE: &str = "the stream has no positions; after landing, give the flight's log or subtitles to `sarspot place`";

pub struct StreamSettings {
    pub origin: Origin,
    /// The search takes at most this many frames in a second.
    pub fps: f64,
    /// A capture stick is asked for this size.
    pub size_px: Option<[u32; 2]>,
    pub delay_s: f64,
    pub recording_folder: Option<PathBuf>,
}

pub struct Stream {
    settings: StreamSettings,
    listener: Option<Listener>,
    running: Option<Running>,
    /// A file goes on from here if its decoder is started again.
    played_s: f64,
    pub state: Arc<Mutex<StreamState>>,
    /// Each frame that leaves the decoder while the stream is being recorded comes here too.
    pub recorded: Receiver<RecordedFrame>,
    to_recorded: Sender<RecordedFrame>,
}

struct Running {
    decoder: Decoder,
    /// It began this far into a file.
    from_s: f64,
    recording: Option<Recording>,
    recording_checked: Timer,
    lateness: Lateness,
    frames: u64,
    /// This is the timestamp of the last of those frames.
    video_s: f64,
    stalled_at_s: f64,
}

impl Stream {
    /// It fails only for what cannot come right by waiting.
    pub fn open(mut settings: StreamSettings) -> Result<Self> {
        require_ffmpeg()?;
        let (state, mut listener) = (Arc::<Mutex<StreamState>>::default(), None);
        match &mut settings.origin {
            Origin::Pushed { address, path } => {
                let started = Listener::start(*address, path.clone(), state.clone())?;
                *address = listener.insert(started).address;
            }
            Origin::Capture(name) => ensure!(
                !name.is_empty(),
                "give the capture stick's name, as in --source \"capture:USB Video\". ffmpeg lists these:\n{}",
                list_capture_devices()?
            ),
            Origin::File(path) => {
                ensure!(
                    path.is_file(),
                    "{} is not a file; a source is an rtmp or rtsp address, capture:NAME, or a video",
                    path.display()
                );
                probe(path)
                    .map_err(|error| anyhow!("cannot play {}: {error:#}", path.display()))?;
            }
            Origin::Fetched(_) => {}
        }
        let (to_recorded, recorded) = bounded(QUEUED_RECORDED_FRAMES);
        Ok(Stream {
            settings,
            listener,
            running: None,
            played_s: 0.0,
            state,
            recorded,
            to_recorded,
        })
    }

    /// A listener's port is here the one that it really has.
    pub fn settings(&self) -> &StreamSettings {
        &self.settings
    }

    fn start(&self, feed: Option<Feed>) -> Result<Running> {
        let StreamSettings { origin, size_px, fps, recording_folder, .. } = &self.settings;
        let mut command = FfmpegFrames::command()?;
        let from_s = if matches!(origin, Origin::File(_)) { self.played_s } else { 0.0 };
        if from_s > 0.0 {
            command.args(["-ss", &format!("{from_s:.3}")]);
        }
        // Each further thread would hold a frame back.
        let fed_format = feed.as_ref().map_or("", |feed| feed.format);
        origin.add_input(command.args(["-threads", "2"]), *size_px, fed_format);
        let recording = recording_folder.clone().map(Recording::begin).transpose();
        self.state.lock().recording_trouble =
            recording.as_ref().err().map(|error| format!("{error:#}"));
        let recording = recording.ok().flatten();
        if let Some(recording) = &recording {
            recording.add_output(&mut command, matches!(origin, Origin::Capture(_)));
        }
        Ok(Running {
            decoder: Decoder::start(
                command,
                feed,
                LEAST_FPS.max(fps.ceil() as u32),
                matches!(origin, Origin::File(_)),
            )?,
            from_s,
            recording,
            recording_checked: Timer::default(),
            lateness: Lateness::default(),
            frames: 0,
            video_s: 0.0,
            stalled_at_s: uptime_s() + START_S,
        })
    }

    /// Keeps the decoder, unless it has to start again.
    fn take(&mut self, mut running: Running, moment: VideoMoment, picture: Picture) -> Exposure {
        let now_s = uptime_s();
        let late_s = running.lateness.after(now_s, moment.time_s);
        // ffmpeg has to start again for its recording to end or to begin.
        let (mut must_restart, mut trouble) = (false, None);
        if let Some(folder) = &self.settings.recording_folder
            && running.recording_checked.is_due(now_s, RECORDING_CHECK_S)
        {
            match &mut running.recording {
                Some(recording) => {
                    must_restart = !recording.has_room();
                    trouble = Some(
                        (!recording.is_growing(now_s)).then(|| "its file does not grow".to_owned()),
                    );
                }
                None => must_restart = Recording::begin(folder.clone()).is_ok(),
            }
        }
        // One recording cannot hold two moments with the same timestamp. A file would only start over.
        let has_new_clock = moment.time_s < running.video_s - CLOCK_RESTART_S
            && !matches!(self.settings.origin, Origin::File(_));
        must_restart |= has_new_clock && running.recording.is_some();
        let times_path =
            running.recording.as_ref().filter(|_| !has_new_clock).and_then(Recording::times_path);
        (running.video_s, self.played_s) = (moment.time_s, running.from_s + moment.time_s);
        let is_too_late =
            late_s > MOST_LATE_S && matches!(self.settings.origin, Origin::Fetched(_));
        {
            let mut state = self.state.lock();
            state.frames += (moment.index + 1).saturating_sub(running.frames);
            (state.last_frame_s, state.late_s) = (Some(now_s), late_s);
            state.paused_s = running.lateness.paused_s;
            if let Some(arrival) = &mut state.arrival {
                (arrival.pictured_s, arrival.complaint) = (now_s, None);
            }
            if let Some(trouble) = trouble {
                state.recording_trouble = trouble;
            }
            if is_too_late && late_s - state.paused_s > MOST_LATE_S / 2.0 {
                state.fell_behind.start(now_s);
            }
        }
        (running.frames, running.stalled_at_s) = (moment.index + 1, now_s + STALL_S);
        self.running = Some(running).filter(|_| !is_too_late && !must_restart);

        // A network hands frames over in bursts, and the stream's own times even them out.
        let stream_s = now_s - late_s.min(MOST_LATE_S);
        let (video_s, captured_s) = (moment.time_s, stream_s - self.settings.delay_s);
        let timing_error_s = self.settings.delay_s.max(LEAST_TIMING_ERROR_S) + late_s;
        if let Some(times_path) = times_path {
            let frame = RecordedFrame { times_path, video_s, stream_s, captured_s, timing_error_s };
            if self.to_recorded.try_send(frame).is_err() {
                self.state.lock().times_lost.start(now_s);
            }
        }
        let capture = Capture { stream_s: Some(stream_s), ..Capture::without_pose(NO_POSE) };
        let content = Content::Decoded(Box::new(Frame::new(picture, capture)));
        Exposure { content, captured_s, timing_error_s }
    }

    /// `cause` is what ffmpeg said, if anything.
    fn stopped(&self, cause: Option<String>) -> Result<Next> {
        self.state.lock().last_frame_s = None;
        if let (Origin::File(path), Some(cause)) = (&self.settings.origin, &cause) {
            tracing::warn!(
                "{} may have been played only in part; ffmpeg says: {cause}",
                path.display()
            );
        }
        if let Some(arrival) = &mut self.state.lock().arrival {
            // The first complaint names the cause, and later runs may word it otherwise.
            arrival.complaint = arrival.complaint.take().or(cause.clone());
        }
        let cause = cause.unwrap_or_else(|| "it gives no pictures".to_owned());
        match &self.settings.origin {
            Origin::File(_) => Ok(Next::Ended),
            Origin::Pushed { .. } => {
                tracing::debug!("the decoder has stopped: {cause}");
                Ok(Next::NotYet)
            }
            // The address may hold a password.
            Origin::Fetched(url) => {
                Err(anyhow!("cannot read the stream: {}", cause.replace(url, "its address")))
            }
            Origin::Capture(name) => Err(anyhow!("cannot read {name}: {cause}")),
        }
    }
}

impl FrameSource for Stream {
    fn next(&mut self) -> Result<Next> {
        let feed =
            self.listener.as_ref().and_then(|listener| listener.new_feed(self.running.is_none()));
        let running = match self.running.take().filter(|_| feed.is_none()) {
            Some(running) => running,
            None if self.listener.is_some() && feed.is_none() => return Ok(Next::NotYet),
            None => self.start(feed)?,
        };
        match Next::on(&running.decoder.frames) {
            Next::Frame(Ok((moment, picture))) => {
                Ok(Next::Frame(self.take(running, moment, picture)))
            }
            Next::Frame(Err(error)) => self.stopped(Some(format!("{error:#}"))),
            // A file may pause for as long as its times say.
            Next::NotYet
                if uptime_s() < running.stalled_at_s
                    || matches!(self.settings.origin, Origin::File(_)) =>
            {
                self.running = Some(running);
                Ok(Next::NotYet)
            }
            Next::NotYet | Next::Ended => self.stopped(None),
        }
    }
}
