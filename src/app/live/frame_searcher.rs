//! Gives one live frame its model and its pose, searches it, and says what it shows of the flight.

use std::sync::Arc;

use glam::DVec3;
use image::RgbImage;
use parking_lot::Mutex;

use super::aircraft_link::time_and_pose;
use super::decode_loop::Decoded;
use super::frame_condition::FrameCondition;
use super::hold::Hold;
use super::stillness::{Look, Stillness};
use crate::detect::Pace;
use crate::domain::{Fault, Frame, uptime_s};
use crate::geo::{Attitude, Band, Lens, NoPosition};
use crate::imaging::overview;
use crate::input::footage::{FootageFrame, Source, Trouble};
use crate::input::pose::Autopilot;
use crate::pipeline::{Locator, ModelChoice, Outcome, PixelSample, SearchedFrame};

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
        let (mut sample, mut streamed) = (None, None);
        if let Ok(frame) = &mut shown {
            // Once the pilot has switched cameras, the one lens that was set is not the thermal camera's.
            self.locator.is_lens_visible_only |=
                frame.capture.band == Some(Band::Visible) && !search.is_thermal;
            self.place(frame, &mut condition, timing_error_s);
            let sample = *sample.insert(PixelSample::at(&frame.picture));
            streamed = self.is_stream.then(|| overview(&frame.picture).ok()).flatten();
            self.look_over(
                frame,
                sample,
                streamed.as_ref(),
                &mut condition,
                before,
                photo.is_none(),
            );
            let pixels = frame.size_px().element_product();
            let least_bytes = |jpeg: &Vec<u8>| (JPEG_BYTES_A_PIXEL * pixels).max(jpeg.len() as f64);
            condition.recording_bytes =
                jpeg.as_ref().map_or(RAW_BYTES_A_PIXEL * pixels, least_bytes) as u64;
        }
        let frame = shown.as_ref().ok().map(|frame| (frame.clone(), jpeg));
        let lasted_s = condition.stillness.as_ref().map(|still| still.lasted_s);
        let (still_for_s, start_s) = (lasted_s.filter(|&lasted_s| lasted_s > 0.0), uptime_s());
        let mut searched = SearchedFrame::after_look(
            FootageFrame { still_for_s, ..FootageFrame::alone(0, name, shown) },
            search,
            &self.locator,
            pace,
            false,
            (sample, streamed),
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
            condition.symptoms.extend(
                cm_per_px.map(|cm_per_px| Fault::TooHigh { top_m: top_m(cm_per_px) as u16 }),
            );
        }
        let is_blank_told =
            [Fault::BlownOut, Fault::Black].iter().any(|fault| condition.symptoms.contains(fault));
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
            let (taken_s, pose) =
                time_and_pose(self.autopilot.as_deref(), captured_s, timing_error_s);
            capture.taken_s = Some(taken_s);
            if let Some(pose) = pose {
                capture.pose = pose.or_else(|reason| capture.pose.clone().or(Err(reason)));
            }
        }
        if let Ok(pose) = &mut capture.pose {
            pose.launch = self.locator.surface.launch.or(pose.launch);
            if capture.lens.is_none() {
                let looks_down = |attitude: &mut Attitude| {
                    (attitude.rotation * DVec3::X).z > DOWNWARD_DEG.to_radians().cos()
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
                .map(|hold| hold.is_low(pose, over_terrain.map(|height| height.above_ground_m)));
        }
        condition.pose = capture.pose.clone().ok();
    }

    /// Notes whether the picture is blank or frozen.
    fn look_over(
        &self,
        frame: &mut Frame,
        sample: PixelSample,
        streamed: Option<&RgbImage>,
        condition: &mut FrameCondition,
        before: &FrameCondition,
        is_live: bool,
    ) {
        let look = Look {
            fingerprint: sample.fingerprint,
            overview: streamed,
            captured_s: condition.captured_s,
            place: condition.pose.map(|pose| pose.place),
        };
        let still = Stillness::after(before.stillness.as_ref(), look);
        let hears_autopilot =
            self.autopilot.as_ref().is_some_and(|autopilot| autopilot.lock().is_heard(uptime_s()));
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
