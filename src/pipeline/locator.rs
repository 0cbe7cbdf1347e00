//! Joins what a frame recorded with the user's settings and log, into a view of the ground.

use glam::DVec2;

use crate::domain::{Frame, clock_text};
use crate::geo::{
    Attitude, Band, Capture, Facing, Footprint, LatLon, Lens, NoPosition, Pose, Surface, View,
};
use crate::input::pose::{ClockOffset, FlightLog};

/// Cameras' clocks count whole seconds, or are set to the second at best.
const CLOCK_ERROR_S: f64 = 0.5;
/// A photo that is this near a trigger in the log was taken at that trigger.
const TRIGGER_WITHIN_S: f64 = 0.8;
/// An airframe leans by about this much in steady flight.
const LEAN_DEG: f64 = 8.0;
/// Two receivers on one aircraft agree better than this if the clocks do.
const MOST_DISAGREEMENT_M: f64 = 30.0;
/// A place that is vaguer than this would only mislead.
const MOST_PLACE_ERROR_M: f64 = 800.0;

#[derive(Clone, Copy)]
pub enum LensSetting {
    Focal35mm(f64),
    /// Along the picture's longer side.
    FieldOfViewDeg(f64),
}

#[derive(Default)]
pub struct Locator {
    pub surface: Surface,
    /// Overrides the recorded one.
    pub lens: Option<LensSetting>,
    /// This overrides `lens` for a thermal frame.
    pub thermal_lens: Option<LensSetting>,
    /// The card has thermal pictures beside visible ones, so `lens` is not theirs.
    pub is_lens_visible_only: bool,
    pub log: Option<FlightLog>,
    pub clock_offset: ClockOffset,
    /// For frames that record no attitude. Their heading may have to come from the pictures.
    pub gimbal_pitch_deg: Option<f64>,
    /// This does the same with all three angles, for footage whose airframe's attitude is not known.
    pub mount_deg: Option<[f64; 3]>,
    /// For frames whose resolution cannot be worked out.
    pub cm_per_px: Option<f64>,
}

pub struct Located {
    /// This is with the log and the settings, or else says why there is none.
    pub pose: Result<Pose, String>,
    pub lens: Option<Lens>,
    pub camera: Option<LatLon>,
    pub view: Result<View, NoPosition>,
    pub resolution: Option<Resolution>,
}

/// At the middle of the picture.
#[derive(Clone, Copy, Debug)]
pub struct Resolution {
    pub cm_per_px: f64,
    /// False if the ground may be much nearer or further than it assumes.
    pub is_trusted: bool,
}

impl Locator {
    pub fn locate(&self, frame: &Frame) -> Located {
        self.locate_capture(&frame.capture, frame.size_px())
    }

    pub fn locate_capture(&self, capture: &Capture, size_px: DVec2) -> Located {
        let (pose, lens) = (self.pose(capture), self.lens_for(capture, size_px));
        let camera = pose.as_ref().ok().map(|pose| pose.place.rounded());
        let view = pose
            .clone()
            .map_err(NoPosition::NoPose)
            .and_then(|pose| View::new(pose, lens, size_px, &self.surface));
        let of_view = |view: &View| {
            let is_trusted = view.height.is_trusted() && view.pose.attitude.is_some();
            Some(Resolution { cm_per_px: view.cm_per_px(size_px / 2.0)?, is_trusted })
        };
        let set = self.cm_per_px.map(|cm_per_px| Resolution { cm_per_px, is_trusted: true });
        Located {
            pose,
            lens,
            camera,
            resolution: view.as_ref().ok().and_then(of_view).or(set),
            view,
        }
    }

    pub fn lens_of(&self, frame: &Frame) -> Option<Lens> {
        self.lens_for(&frame.capture, frame.size_px())
    }

    fn lens_for(&self, capture: &Capture, size_px: DVec2) -> Option<Lens> {
        let is_thermal = capture.band == Some(Band::Thermal);
        let general = self.lens.filter(|_| !(is_thermal && self.is_lens_visible_only));
        match self.thermal_lens.filter(|_| is_thermal).or(general) {
            Some(LensSetting::Focal35mm(focal_mm)) => {
                Lens::of_35mm_equivalent(focal_mm, size_px.into(), Lens::USUAL_ERROR)
            }
            Some(LensSetting::FieldOfViewDeg(angle)) => {
                Lens::checked(0.5 / (angle / 2.0).to_radians().tan(), Lens::USUAL_ERROR)
            }
            None => capture.lens,
        }
    }

    /// A frame's own pose wins if it is complete, since it needs no clock.
    fn pose(&self, capture: &Capture) -> Result<Pose, String> {
        let mut pose = match (&capture.pose, &self.log) {
            (Ok(recorded @ Pose { attitude: None, .. }), Some(log)) => {
                let agreeing = |logged: Pose| match logged.place.distance_m(recorded.place) {
                    apart_m if apart_m > MOST_DISAGREEMENT_M + logged.place_error_m => {
                        Err(format!(
                            "the log puts the aircraft {apart_m:.0} m from the frame's own position; check --clock-offset"
                        ))
                    }
                    _ => Ok(Pose {
                        place: if self.clock_offset.error_s.is_some() {
                            logged.place
                        } else {
                            recorded.place
                        },
                        heights: logged.heights.or(recorded.heights),
                        facing: recorded
                            .facing
                            .filter(|facing| facing.error_deg < 180.0)
                            .or(logged.facing),
                        ..logged
                    }),
                };
                self.logged_pose(log, capture)
                    .and_then(agreeing)
                    .inspect_err(|reason| tracing::warn!("{reason}"))
                    .unwrap_or(*recorded)
            }
            (Err(_), Some(log)) if self.clock_offset.error_s.is_none() => {
                somewhere_in(log, self.logged_pose(log, capture)?)?
            }
            (Err(_), Some(log)) => self.logged_pose(log, capture)?,
            (recorded, _) => recorded.clone()?,
        };
        pose.launch = self.surface.launch.or(pose.launch);
        let on_gimbal = |pitch_deg| Attitude::on_airframe(pose.facing, [0.0, pitch_deg, 0.0]);
        let fixed = |angles_deg| {
            Some(Attitude {
                tilt_error_deg: LEAN_DEG,
                ..Attitude::on_airframe(pose.facing, angles_deg)?
            })
        };
        pose.attitude = pose
            .attitude
            .or(self.gimbal_pitch_deg.and_then(on_gimbal))
            .or(self.mount_deg.and_then(fixed));
        Ok(pose)
    }

    fn logged_pose(&self, log: &FlightLog, capture: &Capture) -> Result<Pose, String> {
        let taken_s = capture.taken_s.ok_or(
            "the frame has no time to look up in the log; for a video, give --video-start",
        )?;
        let by_clock = (
            taken_s - self.clock_offset.ahead_s,
            self.clock_offset.error_s.unwrap_or(0.0).max(CLOCK_ERROR_S),
        );
        let by_trigger =
            log.trigger_near(by_clock.0, TRIGGER_WITHIN_S).filter(|_| capture.stream_s.is_none());
        let (time_s, error_s) = by_trigger.unwrap_or(by_clock);
        log.pose_at(time_s, error_s).ok_or_else(|| match log.span_s() {
            Some([first_s, last_s]) if !(first_s..=last_s).contains(&time_s) => {
                let [time, first, last] = [time_s, first_s, last_s].map(clock_text);
                format!("the frame is from {time} and the log from {first} to {last} UTC; set --clock-offset")
            }
            _ => format!("the log has no fresh position at {} UTC", clock_text(time_s)),
        })
    }
}

/// The frame may be from any moment of the log. So the clocks give the best guess, and its errors
/// hold the whole flight, with the camera turned any way.
fn somewhere_in(log: &FlightLog, guess: Pose) -> Result<Pose, String> {
    let height_m = guess.heights.above_ground_m.or(guess.heights.above_launch_m).unwrap_or(0.0);
    let place_error_m =
        (guess.place_error_m + log.reach_from_m(guess.place) + 2.0 * height_m.abs())
            .max(Footprint::VAGUE_PLACE_M);
    let attitude = guess.attitude.map(Attitude::without_heading);
    let facing = guess.facing.map(|facing| Facing::by_track(facing.heading_deg));
    (place_error_m <= MOST_PLACE_ERROR_M)
        .then_some(Pose { place_error_m, attitude, facing, ..guess })
        .ok_or("the camera's clock cannot be matched to the log; give --clock-offset".to_owned())
}
