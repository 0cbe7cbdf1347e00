//! Two frames in a row, and how far their picture's motion is from what a guess at the camera predicts.

use std::f64::consts::PI;

use glam::{DQuat, DVec2, DVec3, DVec4, dvec2, dvec3, dvec4};

use crate::geo::{HeightSource, LatLon, Pose, Surface};
use crate::imaging::{Motion, Similarity};

/// A frame has a pose for each of these delays, which span a second.
const DELAY_STEP_S: f64 = 0.05;
const DELAYS: u32 = 21;
const KEPT_TIES: usize = 12;
const LEAST_HEIGHT_M: f64 = 5.0;
/// A smaller move is mostly the receiver's noise.
const LEAST_MOVE_M: f64 = 0.5;
/// A smaller change of the camera's axis is mostly the attitude's noise.
const LEAST_TILT_DEG: f64 = 2.0;
/// A ray must dip by this much for the ground's level to place it.
const LEAST_DIP_DEG: f64 = 10.0;
/// These are the usual errors of a change from one frame to the next.
const TILT_NOISE_DEG: f64 = 0.3;
const MOVE_NOISE_M: f64 = 0.2;
const TURN_NOISE_DEG: f64 = 0.8;
const GROWTH_NOISE: f64 = 0.015;
/// Trees and slopes change the picture's motion by this share.
const RELIEF_SHARE: f64 = 0.04;
pub(super) const USUAL_FOCAL: f64 = 0.8;

/// One guess at the camera.
#[derive(Clone, Copy)]
pub(super) struct Guess {
    /// This is the log of the focal length that the motion would show if the heights were right.
    pub log_reach: f64,
    pub log_focal: f64,
    pub delay_s: f64,
    /// The compass is this far out, in radians.
    pub turn: f64,
}

#[derive(Clone, Copy)]
struct Camera {
    /// This is north, east and down, in metres from the frame's origin.
    at_m: DVec3,
    above_ground_m: f64,
    rotation: DQuat,
}

/// Where the camera was for one frame, under each delay that it may have.
#[derive(Clone)]
pub struct PossiblePoses {
    origin: LatLon,
    cameras: Vec<Camera>,
    least_delay_s: f64,
    /// This is as a share of the height.
    height_error: f64,
}

impl PossiblePoses {
    /// Lists the delays for which `of` needs a pose.
    pub fn delays_s(assumed_s: f64) -> impl Iterator<Item = f64> + Clone {
        (0..DELAYS).map(move |step| (assumed_s - 0.5).max(0.0) + DELAY_STEP_S * f64::from(step))
    }

    /// A photo has only one pose. It gives `None` unless each pose is whole and well above the ground.
    pub fn of(poses: &[Pose], assumed_delay_s: f64, surface: &Surface) -> Option<Self> {
        let (origin, mut height_error) = (poses.first()?.place, 0.0);
        let camera = |pose: &Pose| {
            let height = surface.height(pose).ok().filter(|height| {
                height.source != HeightSource::Assumed && height.above_ground_m >= LEAST_HEIGHT_M
            })?;
            height_error = height.error_m / height.above_ground_m;
            let up_m = pose.heights.above_launch_m.or(pose.heights.above_sea_m);
            Some(Camera {
                at_m: origin.offset_to(pose.place).extend(-up_m.unwrap_or(height.above_ground_m)),
                above_ground_m: height.above_ground_m,
                rotation: pose.attitude.filter(|angles| angles.heading_error_deg < 90.0)?.rotation,
            })
        };
        let cameras = poses.iter().map(camera).collect::<Option<_>>()?;
        let least_delay_s = Self::delays_s(assumed_delay_s).next()?;
        Some(PossiblePoses { origin, cameras, least_delay_s, height_error })
    }

    fn at(&self, delay_s: f64) -> Camera {
        let last = self.cameras.len() - 1;
        let place = ((delay_s - self.least_delay_s) / DELAY_STEP_S).clamp(0.0, last as f64);
        let (from, to) = (self.cameras[place as usize], self.cameras[last.min(place as usize + 1)]);
        let share = place.fract();
        Camera {
            at_m: from.at_m.lerp(to.at_m, share),
            rotation: from.rotation.lerp(to.rotation, share),
            ..from
        }
    }

    fn half_turned(&self) -> Self {
        let mut turned = self.clone();
        for camera in &mut turned.cameras {
            camera.rotation = DQuat::from_rotation_z(PI) * camera.rotation;
        }
        turned
    }
}

pub(super) struct Pair {
    poses: [PossiblePoses; 2],
    /// This is from the earlier frame's origin to the later one's.
    between_m: DVec3,
    /// These are from the picture's middle, in lengths of its longer side.
    ties: Vec<[DVec2; 2]>,
}

impl Pair {
    /// It gives `None` if the aircraft did too little to show anything.
    pub fn between(
        earlier: &PossiblePoses,
        later: &PossiblePoses,
        motion: &Motion,
        size_px: DVec2,
    ) -> Option<Self> {
        let from_middle = |pixel: DVec2| (pixel - size_px / 2.0) / size_px.max_element();
        let pair = |poses| {
            let ties = motion.ties.iter().step_by(motion.ties.len().div_ceil(KEPT_TIES).max(1));
            let between_m = earlier.origin.offset_to(later.origin).extend(0.0);
            Pair { poses, between_m, ties: ties.map(|tie| tie.map(from_middle)).collect() }
        };
        let mut readings = vec![pair([earlier.clone(), later.clone()])];
        // A photo's own heading may be half a turn out.
        if later.cameras.len() == 1 {
            readings.push(pair([earlier.half_turned(), later.clone()]));
            readings.push(pair([earlier.clone(), later.half_turned()]));
            readings.push(pair([earlier.half_turned(), later.half_turned()]));
        }
        let usual = Guess::plain(USUAL_FOCAL, later.least_delay_s);
        let misfit = |pair: &Pair| pair.misfit(usual).map_or(f64::MAX, DVec4::length);
        let best = readings.into_iter().min_by(|a, b| misfit(a).total_cmp(&misfit(b)))?;
        (best.moved_m(usual) >= LEAST_MOVE_M || best.is_tilting(usual)).then_some(best)
    }

    pub fn height_error(&self) -> f64 {
        self.poses[0].height_error
    }

    /// Gives the least and the most delay that it can test. They are the same for photos.
    pub fn delays_s(&self) -> [f64; 2] {
        let PossiblePoses { least_delay_s, cameras, .. } = &self.poses[0];
        [*least_delay_s, least_delay_s + DELAY_STEP_S * (cameras.len() - 1) as f64]
    }

    fn cameras(&self, guess: Guess) -> [Camera; 2] {
        let [from, to] = self.poses.each_ref().map(|poses| poses.at(guess.delay_s));
        [from, Camera { at_m: to.at_m + self.between_m, ..to }]
    }

    fn moved_m(&self, guess: Guess) -> f64 {
        let [from, to] = self.cameras(guess);
        from.at_m.distance(to.at_m)
    }

    fn tilt(&self, guess: Guess) -> f64 {
        let [from, to] = self.cameras(guess).map(|camera| camera.rotation * DVec3::X);
        from.angle_between(to)
    }

    pub fn is_tilting(&self, guess: Guess) -> bool {
        self.tilt(guess) >= LEAST_TILT_DEG.to_radians()
    }

    /// Gives the shift across and down, the turn and the growth by which the picture differs from the
    /// guess. The ties share their errors, so they count as one.
    pub fn misfit(&self, guess: Guess) -> Option<DVec4> {
        let ([from, to], compass) = (self.cameras(guess), DQuat::from_rotation_z(guess.turn));
        let (out_of, into) = (compass * from.rotation, (compass * to.rotation).inverse());
        let (focal, drop_m) = (
            guess.log_focal.exp(),
            from.above_ground_m * (guess.log_focal - guess.log_reach).exp(),
        );
        let predicted = |&[before, after]: &[DVec2; 2]| {
            let ray = (out_of * dvec3(focal, before.x, before.y)).normalize();
            let seen = into * (from.at_m + ray * drop_m / ray.z - to.at_m);
            (ray.z >= LEAST_DIP_DEG.to_radians().sin() && seen.x > 0.0)
                .then(|| [focal * dvec2(seen.y, seen.z) / seen.x, after])
        };
        let ties: Vec<_> = self.ties.iter().filter_map(predicted).collect();
        let Similarity { turn, .. } =
            Similarity::fit(&ties).filter(|_| 2 * ties.len() > self.ties.len())?;
        let shift =
            ties.iter().map(|&[guessed, seen]| seen - guessed).sum::<DVec2>() / ties.len() as f64;
        Some(dvec4(shift.x, shift.y, turn.to_angle(), turn.length().ln()))
            .filter(|misfit| misfit.is_finite())
    }

    /// Gives the usual size of each part of the misfit, if the guess is right.
    pub fn noise(&self, guess: Guess) -> DVec4 {
        let of_tilt = TILT_NOISE_DEG.to_radians().hypot(RELIEF_SHARE * self.tilt(guess));
        let of_move = MOVE_NOISE_M.hypot(RELIEF_SHARE * self.moved_m(guess))
            / self.poses[0].cameras[0].above_ground_m;
        let shift = (guess.log_focal.exp() * of_tilt).hypot(guess.log_reach.exp() * of_move);
        dvec4(shift, shift, TURN_NOISE_DEG.to_radians().hypot(of_move), GROWTH_NOISE.hypot(of_move))
    }
}

impl Guess {
    /// The heights and the compass are taken to be right.
    pub fn plain(focal: f64, delay_s: f64) -> Self {
        Guess { log_reach: focal.ln(), log_focal: focal.ln(), delay_s, turn: 0.0 }
    }

    /// The steps are in the order of its fields.
    pub fn moved(self, steps: DVec4) -> Self {
        Guess {
            log_reach: self.log_reach + steps.x,
            log_focal: self.log_focal + steps.y,
            delay_s: self.delay_s + steps.z,
            turn: self.turn + steps.w,
        }
    }
}
