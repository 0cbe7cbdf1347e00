//! Takes the newest frame, gives it its pose, and searches it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::Result;
use crossbeam_channel::Sender;
use glam::DVec3;
use parking_lot::Mutex;

use super::decode_loop::{Decoded, DecodedFrames};
use super::frame_condition::FrameCondition;
use super::health::Health;
use super::hold::Hold;
use super::recorder::file_name;
use crate::detect::Pace;
use crate::domain::{Fault, Frame, Timer, now_s, uptime_s};
use crate::geo::{Attitude, GPS_ERROR_M, Lens};
use crate::imaging::encode_recording;
use crate::input::camera::Next;
use crate::input::footage::{FootageFrame, Trouble};
use crate::input::pose::{Autopilot, geotag};
use crate::mission::store::FRAMES_FOLDER;
use crate::pipeline::{Locator, Outcome, PixelSample, Search, SearchedFrame};

/// The search waits this long for the position that follows the exposure, so that the pose lies between two.
const POSE_WAIT_S: f64 = 0.25;
const NAP: Duration = Duration::from_millis(5);
/// Within this of straight down, the camera's own position is a fair pin.
const DOWNWARD_DEG: f64 = 30.0;
/// The pilot is told this share of the height at which people become too small.
const SAFE_HEIGHT_SHARE: f64 = 0.9;

pub struct FrameSearcher {
    pub search: Search,
    pub locator: Locator,
    /// Without one, a frame has only the pose that it brings.
    pub autopilot: Option<Arc<Mutex<Autopilot>>>,
    pub hold: Hold,
}

pub enum ToAlertWriter {
    Frame(Box<(SearchedFrame, FrameCondition)>),
    /// It follows its frame, so that encoding it delays no alert.
    Recording {
        name: String,
        jpeg: Vec<u8>,
    },
}

pub struct SearchedExposure {
    pub searched: SearchedFrame,
    pub condition: FrameCondition,
    pub lens: Option<Lens>,
    /// A frame that came as a JPEG has its bytes with it.
    frame: Option<(Frame, Option<Vec<u8>>)>,
}

pub type OnSearched = dyn Fn(&Frame, &SearchedFrame, &FrameCondition) + Send;

pub struct SearchLoop {
    pub searcher: FrameSearcher,
    /// The next frame gets this number.
    pub number: u32,
    pub is_recording: bool,
    /// The search fits its time to the ground speed.
    pub is_paced: bool,
    /// Frames without a new look at someone are recorded at most this often.
    pub recording_period_s: f64,
    pub recorded: Timer,
    pub on_searched: Option<Box<OnSearched>>,
    pub health: Arc<Mutex<Health>>,
    pub alert_writer: Sender<ToAlertWriter>,
    pub before: FrameCondition,
}

impl SearchLoop {
    pub fn run(mut self, mut frames: DecodedFrames, stop: &AtomicBool) {
        let mut is_failing = false;
        while !stop.load(Ordering::Relaxed) {
            // Waiting for a frame is progress, unless the search failed on the last one.
            if !is_failing {
                self.searcher.search.progress().advance();
            }
            match frames.next() {
                Next::Frame(decoded) => {
                    let Some(has_failed) = self.turn(decoded) else { return };
                    is_failing = has_failed;
                }
                Next::NotYet => {}
                Next::Ended => return,
            }
        }
    }

    /// Says whether the search failed on a sound frame. It gives `None` if the alert writer has gone.
    pub fn turn(&mut self, decoded: Decoded) -> Option<bool> {
        let was_decoded = decoded.frame.is_ok();
        // A folder's photos are never skipped, so spare looks would only make them queue.
        let is_paced = self.is_paced && decoded.photo.is_none();
        let pace = if is_paced { self.before.next_pace(uptime_s()) } else { Pace::Usual };
        let SearchedExposure { mut searched, mut condition, frame, .. } =
            self.searcher.search(decoded, &format!("{:07}", self.number), &self.before, pace);
        let has_failed = was_decoded && searched.facts.outcome == Outcome::NotSearched;
        self.health.lock().frame_searched(uptime_s(), &condition);
        let name = file_name(self.number, !searched.alerting.is_empty());
        if let Some((tell, (frame, _))) = self.on_searched.as_ref().zip(frame.as_ref()) {
            tell(frame, &searched, &condition);
        }
        condition.is_recording_optional =
            !self.recorded.is_due(uptime_s(), self.recording_period_s);
        let frame = frame.filter(|_| {
            self.is_recording && (!condition.is_recording_optional || !searched.alerting.is_empty())
        });
        searched.details.recording = frame.as_ref().map(|_| format!("{FRAMES_FOLDER}/{name}"));
        self.alert_writer
            .send(ToAlertWriter::Frame(Box::new((searched, condition.clone()))))
            .ok()?;
        match frame.map(recording) {
            Some(Ok(jpeg)) => {
                self.alert_writer.send(ToAlertWriter::Recording { name, jpeg }).ok()?
            }
            Some(Err(error)) => tracing::warn!("cannot record {name}: {error:#}"),
            None => {}
        }
        (self.before, self.number) = (condition, self.number.saturating_add(1));
        Some(has_failed)
    }
}

impl FrameSearcher {
    /// A photo keeps its own name.
    pub fn search(
        &self,
        Decoded { frame, photo, captured_s, timing_error_s, .. }: Decoded,
        name: &str,
        before: &FrameCondition,
        pace: Pace,
    ) -> SearchedExposure {
        let name = photo.as_ref().map_or(name, |photo| &photo.name).to_owned();
        let _span = tracing::warn_span!("frame", ?name).entered();
        let mut condition = FrameCondition { captured_s, ..FrameCondition::default() };
        let (frame, shown) = match frame {
            Ok((mut frame, jpeg)) => {
                frame.capture.stream_s =
                    frame.capture.stream_s.or(photo.is_none().then_some(captured_s));
                self.place(&mut frame, &mut condition, timing_error_s);
                look_over(&mut frame, &mut condition, before, photo.is_none());
                (Some((frame.clone(), jpeg)), Ok(frame))
            }
            Err(error) => (None, Err(Trouble::Unreadable(error))),
        };
        let start_s = uptime_s();
        let mut searched = SearchedFrame::new(
            FootageFrame { source: 0, name, moment: None, frame: shown },
            &self.search,
            &self.locator,
            pace,
            false,
        );
        condition.search_s = uptime_s() - start_s;
        searched.details.photo_bytes =
            photo.and_then(|photo| Some(photo.path.metadata().ok()?.len()));
        if let Ok(view) = &searched.view {
            condition.footprint = view.footprint(searched.coarsest_cm_per_px, searched.best_chance);
            let cm_per_px = view.cm_per_px(view.size_px / 2.0).filter(|_| searched.facts.is_coarse);
            let top_m = |cm_per_px| {
                SAFE_HEIGHT_SHARE * view.height.above_ground_m * searched.coarsest_cm_per_px
                    / cm_per_px
            };
            condition
                .symptoms
                .extend(cm_per_px.map(|own| Fault::TooHigh { top_m: top_m(own) as u16 }));
        }
        condition.symptoms.extend(
            matches!(searched.facts.outcome, Outcome::Damaged | Outcome::NotSearched)
                .then_some(Fault::Garbled),
        );
        if searched.facts.outcome == Outcome::Blank
            && !condition.symptoms.contains(&Fault::BlownOut)
            && !condition.symptoms.contains(&Fault::Black)
        {
            condition.symptoms.push(Fault::Black);
        }
        condition.follow(before);
        SearchedExposure {
            searched,
            condition,
            lens: frame.as_ref().and_then(|(frame, _)| frame.capture.lens),
            frame,
        }
    }

    /// A photo's own pose wins if it is whole.
    fn place(&self, frame: &mut Frame, condition: &mut FrameCondition, timing_error_s: f64) {
        frame.capture.lens = self.locator.lens_of(frame);
        let (capture, captured_s) = (&mut frame.capture, condition.captured_s);
        condition.is_geotagged = capture.pose.as_ref().is_ok_and(|pose| pose.attitude.is_some());
        if !condition.is_geotagged {
            capture.taken_s = Some(now_s() - uptime_s() + captured_s);
        }
        if let Some(autopilot) = self.autopilot.as_ref().filter(|_| !condition.is_geotagged) {
            let is_behind = || {
                autopilot.lock().position(captured_s).is_some_and(|(time_s, _)| time_s < captured_s)
            };
            while uptime_s() < captured_s + POSE_WAIT_S && is_behind() {
                thread::sleep(NAP);
            }
            let autopilot = autopilot.lock();
            capture.pose = autopilot
                .pose_at(captured_s, timing_error_s)
                .or_else(|reason| capture.pose.clone().or(Err(reason)));
            capture.taken_s = autopilot.utc_s(captured_s).or(capture.taken_s);
        }
        if let Ok(pose) = &mut capture.pose {
            pose.launch = self.locator.ground.launch.or(pose.launch);
            if capture.lens.is_none() {
                let looks_down = |own: &mut Attitude| {
                    (own.rotation * DVec3::X).z > DOWNWARD_DEG.to_radians().cos()
                };
                pose.looks_down = pose.attitude.take_if(looks_down).is_some();
                condition.symptoms.push(Fault::NoLens);
            }
            let over_terrain = self
                .locator
                .ground
                .height(pose)
                .ok()
                .filter(|height| height.altitude_m.is_some() && height.is_trusted());
            condition.is_low =
                self.hold.is_low(pose, over_terrain.map(|height| height.above_ground_m));
        }
        condition.pose = capture.pose.clone().ok();
    }
}

/// A frozen picture would put its people wherever the aircraft has flown to since.
fn look_over(
    frame: &mut Frame,
    condition: &mut FrameCondition,
    before: &FrameCondition,
    is_live: bool,
) {
    let (look, place) = (PixelSample::at(&frame.picture), condition.pose.map(|pose| pose.place));
    let repeated =
        before.unchanged_since.filter(|&(fingerprint, _)| fingerprint == look.fingerprint);
    let first_place = repeated.and_then(|(_, place)| place).or(place);
    condition.unchanged_since = Some((look.fingerprint, first_place));
    condition.symptoms.extend(look.fault.or(repeated.map(|_| Fault::Frozen)));
    if is_live
        && first_place.zip(place).is_some_and(|(first, now)| first.distance_m(now) > GPS_ERROR_M)
    {
        frame.capture.pose = Err("the camera was frozen".to_owned());
    }
}

fn recording((frame, jpeg): (Frame, Option<Vec<u8>>)) -> Result<Vec<u8>> {
    geotag(jpeg.map_or_else(|| encode_recording(&frame.picture), Ok)?, &frame.capture)
}
