//! Writes the time and the pose of each recorded moment beside the video, whether or not it was searched.
//!
//! It has a thread to itself, so neither the stream nor the search waits for the disk on its account.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, never, select};
use parking_lot::Mutex;

use crate::app::live::time_and_pose;
use crate::domain::uptime_s;
use crate::geo::{LatLon, Pose};
use crate::input::footage::{RecordedMoment, SearchedMoment, TimesLine};
use crate::input::pose::Autopilot;
use crate::input::stream::{RecordedFrame, StreamState};

/// No frame waits this long to be written down, so by then the recording has stopped.
const STOPPED_S: f64 = 60.0;

pub struct TimesLoop {
    pub recorded: Receiver<RecordedFrame>,
    pub searched: Receiver<SearchedMoment>,
    pub autopilot: Option<Arc<Mutex<Autopilot>>>,
    /// The user gave this, and it overrides the autopilot's.
    pub launch: Option<LatLon>,
    pub stream: Arc<Mutex<StreamState>>,
}

impl TimesLoop {
    /// It ends when the search does.
    pub fn run(mut self) {
        let mut last: Option<RecordedFrame> = None;
        loop {
            select! {
                recv(self.recorded) -> frame => match frame {
                    Ok(frame) => {
                        self.write(&frame.times_path, &self.line_of(&frame));
                        last = Some(frame);
                    }
                    Err(_) => self.recorded = never(),
                },
                recv(self.searched) -> moment => {
                    let Ok(moment) = moment else { break };
                    let is_recent = |last: &&RecordedFrame| moment.stream_s < last.stream_s + STOPPED_S;
                    if let Some(last) = last.as_ref().filter(is_recent) {
                        self.write(&last.times_path, &TimesLine::Searched(moment));
                    }
                }
            }
        }
        for frame in self.recorded.try_iter() {
            self.write(&frame.times_path, &self.line_of(&frame));
        }
    }

    fn line_of(&self, frame: &RecordedFrame) -> TimesLine {
        let &RecordedFrame { video_s, stream_s, captured_s, timing_error_s, .. } = frame;
        let (taken_s, pose) = time_and_pose(self.autopilot.as_deref(), captured_s, timing_error_s);
        let pose = pose.and_then(Result::ok);
        let pose = pose.map(|pose| Pose { launch: self.launch.or(pose.launch), ..pose });
        TimesLine::Recorded(RecordedMoment { video_s, stream_s, taken_s, pose })
    }

    fn write(&self, path: &Path, line: &TimesLine) {
        let append = || -> io::Result<()> {
            let text = serde_json::to_string(line)? + "\n";
            File::options().create(true).append(true).open(path)?.write_all(text.as_bytes())
        };
        if let Err(error) = append() {
            tracing::debug!("cannot write the recording's times: {error}");
            self.stream.lock().times_lost.start(uptime_s());
        }
    }
}
