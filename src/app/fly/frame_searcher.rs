//! Gives one live frame its model and its pose, searches it, and says what it shows of the flight.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use glam::DVec3;
use parking_lot::Mutex;

use super::decode_loop::Decoded;
use super::frame_condition::FrameCondition;
use super::hold::Hold;
use super::stillness::{Look, Stillness};
use crate::detect::Pace;
use crate::domain::{Fault, Frame, now_s, uptime_s};
use crate::geo::{Attitude, Band, Lens, NoPosition};
use crate::input::footage::{FootageFrame, Source, Trouble};
use crate::input::pose::Autopilot;
use crate::pipeline::{Locator, ModelChoice, Outcome, PixelSample, SearchedFrame};

/// The search waits this long for the position that follows the exposure, so that the pose lies between two.
const POSE_WAIT_S: f64 = 0.25;
const NAP: Duration = Duration::from_millis(5);
/// Within this of straight down, the camera's own position is a fair pin.
const DOWNWARD_DEG: f64 = 30.0;
/// The pilot is told this share of the height at which people become too small.
const SAFE_HEIGHT_SHARE: f64 = 0.9;
/// The picture from an aircraft in the air is not still for this long.
const STILL_S: f64 = 2.5;
/// If the autopilot says that it hovers, a good gimbal may hold the picture for this long.
const STILL_IN_HOVER_S: f64 = 20.0;
/// A camera's JPEG of ground takes at least this, however little one of a parked aircraft's blur takes.
const JPEG_BYTES_A_PIXEL: f64 = 0.3;
/// A raw frame is recorded more finely.
const RAW_BYTES_A_PIXEL: f64 = 0.6;

pub struct FrameSearcher {
    pub models: ModelChoice,
    pub locator: Locator,
    /// Without one, a frame has only the pose that it brings.
    pub autopilot: Option<Arc<Mutex<Autopilot>>>,
    pub hold: Hold,
    /// The frames have been through a video encoder.
    pub is_stream: bool,
}

pub struct SearchedExposure {
    pub searched: SearchedFrame,
    pub condition: FrameCondition,
    pub lens: Option<Lens>,
    /// A frame that came as a JPEG has its bytes with it.
    pub(super) frame: Option<(Frame, Option<Vec<u8>>)>,
}

impl FrameSearcher {
    /// A photo keeps its own name.
    pub fn search(
        &mut self,
        Decoded { frame, photo, captured_s, timing_error_s, .. }: Decoded,
        name: &str,
        before: &FrameCondition,
        pace: Pace,
    ) -> SearchedExposure {
        let name = photo.as_ref().map_or(name, |photo| &photo.name).to_owned();
        let _span = tracing::warn_span!("frame", ?name).entered();
        let mut condition = FrameCondition { captured_s, ..FrameCondition::default() };
        let (mut shown, jpeg) = match frame {
            Ok((mut frame, jpeg)) => {
                frame.capture.stream_s =
                    frame.capture.stream_s.or(photo.is_none().then_some(captured_s));
                frame.capture.band =
                    frame.capture.band.or(photo.as_ref().and_then(Source::named_band));
                (Ok(frame), jpeg)
            }
            Err(error) => (Err(Trouble::Unreadable(error)), None),
        };
        let search = self.models.choose(&mut shown);
        if let Ok(frame) = &mut shown {
            // Once the pilot has switched cameras, the one lens that was set is not the thermal camera's.
            self.locator.is_lens_visible_only |=
                frame.capture.band == Some(Band::Visible) && !search.is_thermal;
            self.place(frame, &mut condition, timing_error_s);
            self.look_over(frame, &mut condition, before, photo.is_none());
            let pixels = frame.size_px().element_product();
            let least_bytes = |jpeg: &Vec<u8>| (JPEG_BYTES_A_PIXEL * pixels).max(jpeg.len() as f64);
            condition.recording_bytes =
                jpeg.as_ref().map_or(RAW_BYTES_A_PIXEL * pixels, least_bytes) as u64;
        }
        let frame = shown.as_ref().ok().map(|frame| (frame.clone(), jpeg));
        let start_s = uptime_s();
        let mut searched = SearchedFrame::new(
            FootageFrame { source: 0, name, moment: None, frame: shown },
            search,
            &self.locator,
            pace,
            false,
        );
        condition.search_s = uptime_s() - start_s;
        searched.details.photo_bytes =
            photo.and_then(|photo| Some(photo.path.metadata().ok()?.len()));
        searched.details.still_for_s =
            condition.stillness.as_ref().map(|own| own.lasted_s).filter(|&own| own > 0.0);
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
        let is_blank_told =
            [Fault::BlownOut, Fault::Black].iter().any(|own| condition.symptoms.contains(own));
        condition.symptoms.extend(match searched.facts.outcome {
            Outcome::Damaged | Outcome::NotSearched => Some(Fault::Garbled),
            Outcome::Unsuited => Some(Fault::WrongModel),
            Outcome::Blank if !is_blank_told => Some(Fault::Black),
            _ => None,
        });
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
            pose.launch = self.locator.surface.launch.or(pose.launch);
            if capture.lens.is_none() {
                let looks_down = |own: &mut Attitude| {
                    (own.rotation * DVec3::X).z > DOWNWARD_DEG.to_radians().cos()
                };
                pose.looks_down = pose.attitude.take_if(looks_down).is_some();
                condition.symptoms.push(Fault::NoLens);
            }
            let over_terrain = self
                .locator
                .surface
                .height(pose)
                .ok()
                .filter(|height| height.altitude_m.is_some() && height.is_trusted());
            [condition.is_low, condition.is_landed] = [self.hold, Hold::LANDED]
                .map(|own| own.is_low(pose, over_terrain.map(|height| height.above_ground_m)));
        }
        condition.pose = capture.pose.clone().ok();
    }

    fn look_over(
        &self,
        frame: &mut Frame,
        condition: &mut FrameCondition,
        before: &FrameCondition,
        is_live: bool,
    ) {
        let sample = PixelSample::at(&frame.picture);
        let look = Look {
            fingerprint: sample.fingerprint,
            streamed: self.is_stream.then_some(&frame.picture),
            captured_s: condition.captured_s,
            place: condition.pose.map(|pose| pose.place),
        };
        let still = Stillness::after(before.stillness.as_ref(), look);
        let hears_autopilot =
            self.autopilot.as_ref().is_some_and(|own| own.lock().is_heard(uptime_s()));
        let longest_still_s = match condition.pose {
            Some(_) if !condition.is_landed => STILL_IN_HOVER_S,
            None if !hears_autopilot => STILL_S,
            // The aircraft is parked, or may be while it waits for a fix.
            _ => f64::INFINITY,
        };
        let is_frozen = still.is_exact || still.has_moved || still.lasted_s > longest_still_s;
        condition.symptoms.extend(sample.fault.or(is_frozen.then_some(Fault::Frozen)));
        if is_live && still.has_moved {
            frame.capture.pose = Err(NoPosition::Frozen.to_string());
        }
        condition.stillness = Some(still);
    }
}
