//! Gives one live frame its model and its pose, searches it, and says what it shows of the flight.

use std::sync::Arc;

use glam::DVec3;
use image::RgbImage;
use parking_lot::Mutex;

use super::aircraft_link::time_and_pose;
use super::decode_loop::Decoded;
use super::frame_condition::FrameCondition;
use super::hold::Hold;
use super::seen_frame::SeenFrame;
use super::stillness::{Look, Stillness};
use crate::detect::Pace;
use crate::domain::{Fault, Frame, uptime_s};
use crate::geo::{Attitude, Band, NoPosition, Pose};
use crate::imaging::overview;
use crate::input::footage::{FootageFrame, Source, Trouble};
use crate::input::pose::Autopilot;
use crate::pipeline::{
    AssumedDelay, CameraMeasurement, Locator, LookedOver, ModelChoice, Outcome, PixelSample,
    PossiblePoses, RecentGround, SearchedFrame,
};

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
    /// It has no lens of its own, so that a measured one can take the place of a wrong one.
    locator: Locator,
    /// It has only the lenses that the user gave.
    lens_settings: Locator,
    /// Without one, a frame has only the pose that it brings.
    autopilot: Option<Arc<Mutex<Autopilot>>>,
    hold: Hold,
    /// The frames have been through a video encoder.
    is_stream: bool,
    /// Without this, the camera is not measured.
    assumed_delay: Option<AssumedDelay>,
    pub(super) measured: CameraMeasurement,
}

pub struct SearchedExposure {
    pub searched: SearchedFrame,
    pub condition: FrameCondition,
    pub seen: SeenFrame,
    /// A frame that came as a JPEG has its bytes with it.
    pub(super) frame: Option<(Frame, Option<Vec<u8>>)>,
}

impl FrameSearcher {
    pub fn new(
        models: ModelChoice,
        mut locator: Locator,
        autopilot: Option<Arc<Mutex<Autopilot>>>,
        hold: Hold,
        is_stream: bool,
        assumed_delay: Option<AssumedDelay>,
    ) -> Self {
        let lens_settings = Locator {
            lens: locator.lens.take(),
            thermal_lens: locator.thermal_lens.take(),
            is_lens_visible_only: locator.is_lens_visible_only,
            ..Locator::default()
        };
        let measured = CameraMeasurement::default();
        FrameSearcher {
            models,
            locator,
            lens_settings,
            autopilot,
            hold,
            is_stream,
            assumed_delay,
            measured,
        }
    }

    /// A photo keeps its own name.
    pub fn search(
        &mut self,
        Decoded { frame, photo, captured_s, timing_error_s, .. }: Decoded,
        name: &str,
        before: &FrameCondition,
        pace: Pace,
        recent: &mut RecentGround,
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
        let (mut looked_over, mut whole_pose) = (LookedOver::default(), None);
        let mut seen = SeenFrame {
            model_name: search.model_name.clone(),
            is_thermal: search.is_thermal,
            cm_per_px: search.cm_per_px,
            ..SeenFrame::default()
        };
        if let Ok(frame) = &mut shown {
            // Once the pilot has switched cameras, the one lens that was set is not the thermal camera's.
            self.lens_settings.is_lens_visible_only |=
                frame.capture.band == Some(Band::Visible) && !search.is_thermal;
            let measured = self.measured.of_frames_like(frame.size_px(), search.is_thermal);
            self.choose_lens(frame, measured, &mut condition, &mut seen);
            let timing = match self.assumed_delay.filter(|_| photo.is_none()) {
                Some(assumed) => {
                    let (delay, fault) = measured.delay_for(assumed, timing_error_s);
                    condition.symptoms.extend(fault);
                    (captured_s + assumed.delay_s - delay.delay_s, delay.error_s)
                }
                None => (captured_s, timing_error_s),
            };
            seen.measured_delay_s = measured.delay.map(|delay| delay.delay_s);
            whole_pose = self.place(frame, &mut condition, timing);
            let sample = *looked_over.sample.insert(PixelSample::at(&frame.picture));
            let is_video = self.is_stream || photo.is_none();
            looked_over.overview = is_video.then(|| overview(&frame.picture).ok()).flatten();
            looked_over.cleared = (looked_over.overview.as_ref())
                .map(|overview| recent.follow(search, overview, frame.size_px(), captured_s));
            self.look_over(
                frame,
                sample,
                looked_over.overview.as_ref().filter(|_| self.is_stream),
                &mut condition,
                before,
                photo.is_none(),
            );
            let pixels = frame.size_px().element_product();
            let least_bytes = |jpeg: &Vec<u8>| (JPEG_BYTES_A_PIXEL * pixels).max(jpeg.len() as f64);
            seen.recording_bytes =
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
            looked_over,
        );
        condition.search_s = uptime_s() - start_s;
        let is_timed = photo.is_none() && !condition.is_geotagged;
        condition.possible_poses = whole_pose
            .filter(|_| !condition.is_low)
            .and_then(|pose| self.possible_poses(pose, is_timed.then_some(captured_s)));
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
        (seen.size_px, seen.overview, seen.error) =
            (searched.size_px(), searched.overview.clone(), searched.details.error.clone());
        SearchedExposure { searched, condition, seen, frame }
    }

    /// A photo's own lens is never doubted.
    fn choose_lens(
        &self,
        frame: &mut Frame,
        measured: CameraMeasurement,
        condition: &mut FrameCondition,
        seen: &mut SeenFrame,
    ) {
        let Locator { lens: setting, thermal_lens, .. } = self.lens_settings;
        let given = self.lens_settings.lens_of(frame);
        let (lens, fault) = match setting.or(thermal_lens) {
            Some(_) => measured.lens_for(given),
            None => (given.or(measured.lens), None),
        };
        (frame.capture.lens, seen.lens) = (lens, lens);
        seen.is_lens_measured = lens.is_some() && (given.is_none() || fault.is_some());
        condition.symptoms.extend(fault);
    }

    /// A frame that is not a photo was `captured_s` if the assumed delay is right.
    fn possible_poses(&self, pose: Pose, captured_s: Option<f64>) -> Option<PossiblePoses> {
        let (assumed_s, surface) = (self.assumed_delay?.delay_s, &self.locator.surface);
        let Some(captured_s) = captured_s else { return PossiblePoses::of(&[pose], 0.0, surface) };
        let times_s =
            PossiblePoses::delays_s(assumed_s).map(|delay_s| captured_s + assumed_s - delay_s);
        let poses = self.autopilot.as_ref()?.lock().poses_at(&times_s.collect::<Vec<_>>())?;
        PossiblePoses::of(&poses, assumed_s, surface)
    }

    /// A photo's own pose wins if it is whole. It gives the pose as it would be with a lens.
    fn place(
        &self,
        frame: &mut Frame,
        condition: &mut FrameCondition,
        (captured_s, timing_error_s): (f64, f64),
    ) -> Option<Pose> {
        let capture = &mut frame.capture;
        condition.is_geotagged = capture.pose.as_ref().is_ok_and(|pose| pose.attitude.is_some());
        if !condition.is_geotagged {
            let (taken_s, pose) =
                time_and_pose(self.autopilot.as_deref(), captured_s, timing_error_s);
            capture.taken_s = Some(taken_s);
            if let Some(pose) = pose {
                capture.pose = pose.or_else(|reason| capture.pose.clone().or(Err(reason)));
            }
        }
        let whole_pose = capture.pose.clone().ok();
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
        whole_pose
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
