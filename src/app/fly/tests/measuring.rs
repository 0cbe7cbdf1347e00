//! Flights whose lens and delay nobody has given, through the real search loop and alert writer.
//!
//! The ground rolls, the wind rocks the aircraft, and every sensor has a bias and a noise.

use std::f64::consts::{PI, TAU};
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use glam::{DQuat, DVec2, DVec3, dvec2, dvec3};
use image::{Rgb, RgbImage};
use mavlink::dialects::common::*;
use parking_lot::Mutex;

use super::world::START;
use crate::app::live::{
    Disk, Feed, FlightFolder, Hold, LiveOptions, LiveSetup, Loops, Outlet, Storage, decode,
};
use crate::detect::{Cleared, Detector, Pace, Work};
use crate::domain::{Detection, Fault, SIMULATED_CLOCKS_S};
use crate::geo::rotation_of;
use crate::imaging::{BBox, Picture};
use crate::input::camera::{Content, Exposure, Layout, PixelFormat};
use crate::input::packet::{Packet, packet_from};
use crate::input::pose::{Autopilot, Mount};
use crate::mission::store::FlightRecord;
use crate::pipeline::{
    AssumedDelay, CameraMeasurement, LensSetting, Locator, ModelChoice, Search, all_cores,
};

const SIZE_PX: [u32; 2] = [320, 240];
const FLIGHT_S: f64 = 60.0;
const POSE_PERIOD_S: f64 = 0.1;
const UNTOLD: AssumedDelay = AssumedDelay { delay_s: 0.15, is_given: false };

#[derive(Clone, Copy, Debug)]
struct Sortie {
    seed: u64,
    fov_deg: f64,
    delay_s: f64,
    has_gimbal: bool,
    height_m: f64,
    /// The ground lies this far below the launch point.
    drop_m: f64,
    top_m_per_s: f64,
    lane_s: f64,
    frame_period_s: f64,
    gust_periods_s: [f64; 2],
}

impl Sortie {
    fn seeded(seed: u64) -> Self {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut within = |least: f64, most: f64| least + (most - least) * rng.f64();
        Sortie {
            seed,
            fov_deg: within(40.0, 100.0),
            delay_s: within(0.0, 0.4),
            has_gimbal: seed.is_multiple_of(3),
            height_m: within(40.0, 80.0),
            drop_m: 0.0,
            top_m_per_s: within(6.0, 11.0),
            lane_s: within(20.0, 35.0),
            frame_period_s: within(0.6, 1.0),
            gust_periods_s: [within(1.7, 3.0), within(3.0, 5.0)],
        }
    }

    /// It flies lanes to the north and back, and edges east.
    fn place_m(&self, time_s: f64) -> DVec3 {
        let north_m = self.top_m_per_s * self.lane_s / PI * (PI * time_s / self.lane_s).sin();
        dvec3(north_m, time_s, -self.height_m - 0.5 * (time_s / 3.0).sin())
    }

    /// Gives yaw, pitch and roll. It leans into its speed.
    fn angles_deg(&self, time_s: f64) -> [f64; 3] {
        let [quick, slow] =
            self.gust_periods_s.map(|period_s| 1.5 * (TAU * time_s / period_s).sin());
        let lean_deg = -0.8 * self.top_m_per_s * (PI * time_s / self.lane_s).cos();
        [30.0 * (PI * time_s / self.lane_s).sin(), lean_deg + slow, quick]
    }

    fn ground_seen(&self, time_s: f64) -> impl Fn(DVec2) -> DVec2 {
        let (angles_deg @ [yaw, ..], from_m) = (self.angles_deg(time_s), self.place_m(time_s));
        let held: DQuat = rotation_of(if self.has_gimbal { [yaw, 0.0, 0.0] } else { angles_deg });
        let (camera, size_px) =
            (held * rotation_of([0.0, -90.0, 0.0]), DVec2::from(SIZE_PX.map(f64::from)));
        let (focal_px, drop_m) =
            (size_px.x / 2.0 / (self.fov_deg / 2.0).to_radians().tan(), self.drop_m);
        move |pixel| {
            let ray =
                camera * dvec3(focal_px, pixel.x - size_px.x / 2.0, pixel.y - size_px.y / 2.0);
            let at = |down_m: f64| from_m.truncate() + ray.truncate() * (down_m - from_m.z) / ray.z;
            let level = at(drop_m);
            at(drop_m + 1.5 * (level.x / 17.0 + level.y / 29.0).sin())
        }
    }

    fn picture(&self, time_s: f64) -> RgbImage {
        let seen = self.ground_seen(time_s);
        let cell_m = self.height_m * (self.fov_deg / 2.0).to_radians().tan() / 25.0;
        RgbImage::from_fn(SIZE_PX[0], SIZE_PX[1], |x, y| {
            let cell = seen(dvec2(x.into(), y.into()) + 0.5) / cell_m + 1e4;
            let level = fastrand::Rng::with_seed((cell.x as u64) << 32 | cell.y as u64).u8(60..180);
            Rgb([level - 20, level, level - 40])
        })
    }

    fn messages(&self, time_s: f64, rng: &mut fastrand::Rng) -> [MavMessage; 2] {
        let mut biases = fastrand::Rng::with_seed(!self.seed);
        let mut off = |bias: f64, noise: f64| {
            bias * (2.0 * biases.f64() - 1.0) + noise * (2.0 * rng.f64() - 1.0)
        };
        let at_m = self.place_m(time_s) + dvec3(off(2.5, 0.15), off(2.5, 0.15), off(0.8, 0.15));
        let (place, time_boot_ms) = (START.moved(at_m.truncate()), (1e3 * time_s).round() as u32);
        let [lat, lon] = [place.lat, place.lon].map(|degrees| (degrees * 1e7) as i32);
        let angles_deg = DVec3::from(self.angles_deg(time_s))
            + dvec3(off(3.0, 0.3), off(1.0, 0.2), off(1.0, 0.2));
        let [yaw, pitch, roll] = angles_deg.to_array().map(|degrees| degrees.to_radians() as f32);
        let relative_alt = (-1e3 * at_m.z) as i32;
        [
            MavMessage::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
                time_boot_ms,
                lat,
                lon,
                relative_alt,
                ..Default::default()
            }),
            MavMessage::ATTITUDE(ATTITUDE_DATA {
                time_boot_ms,
                yaw,
                pitch,
                roll,
                ..Default::default()
            }),
        ]
    }
}

/// It finds one person in each frame, wherever it is told.
struct ToldDetector(Arc<Mutex<DVec2>>);

impl Detector for ToldDetector {
    fn detect(
        &self,
        _: &Arc<Picture>,
        _: f64,
        _: f64,
        _: Pace,
        _: &mut Cleared,
        _: &mut Work,
    ) -> Result<Vec<Detection>> {
        Ok(vec![Detection::new("person", BBox::around(self.0.lock().to_array(), [4.0; 2]), 0.9)])
    }
}

#[derive(Debug)]
struct Outcome {
    measured: CameraMeasurement,
    /// These are for each frame. The first is `None` if it has no pin.
    holds: Vec<Option<bool>>,
    counts_ground: Vec<bool>,
    had_lens: Vec<bool>,
    last_symptoms: Vec<Fault>,
}

fn fly(sortie: Sortie, fov_deg: Option<f64>, assumed: AssumedDelay) -> Outcome {
    let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
    SIMULATED_CLOCKS_S.set(Some([0.0, 1.8e9]));
    let flight_folder =
        Mutex::new(FlightFolder::new(folder.path().into(), LiveSetup::default(), 0));
    let (run, person_px) = (flight_folder.lock().run, Arc::<Mutex<DVec2>>::default());
    let disk = Disk::new(Box::new(move |job, _| job(&mut flight_folder.lock())));
    let options = LiveOptions {
        fps: None,
        models: ModelChoice::new(Search::with(ToldDetector(person_px.clone())), None),
        feed: Feed::Camera,
        locator: Locator { lens: fov_deg.map(LensSetting::FieldOfViewDeg), ..Locator::default() },
        assumed_delay: Some(assumed),
        hold: Hold::default(),
        storage: Storage::open(disk, run, false).unwrap(),
        on_alert: Box::new(|_, _| {}),
    };
    let mount = if sortie.has_gimbal { Mount::Level(-90.0) } else { Mount::UNSTATED };
    let autopilot = Arc::new(Mutex::new(Autopilot::new(Some(1), mount)));
    let Loops { mut search, mut alert_writer, adjustments, .. } =
        options.into_loops(Some(autopilot.clone()), Outlet::Screen(Box::new(|_, _, _| {})));
    let (mut rng, mut posed_s, mut people_m, mut had_lens) =
        (fastrand::Rng::with_seed(sortie.seed), 0.0, Vec::new(), Vec::new());
    for exposed_s in (0..)
        .map(|frame| 2.0 + sortie.frame_period_s * f64::from(frame))
        .take_while(|&time_s| time_s < FLIGHT_S)
    {
        let came_s = exposed_s + sortie.delay_s + 0.02 * rng.f64();
        while posed_s < came_s + 0.3 {
            for message in sortie.messages(posed_s, &mut rng) {
                autopilot
                    .lock()
                    .receive(posed_s, &Packet::at(&packet_from([1, 1], &message)).unwrap());
            }
            posed_s += POSE_PERIOD_S;
        }
        SIMULATED_CLOCKS_S.set(Some([posed_s, 1.8e9 + posed_s]));
        *person_px.lock() = SIZE_PX.map(|length| f64::from(rng.u32(2..length - 2))).into();
        people_m.push(sortie.ground_seen(exposed_s)(*person_px.lock()));
        had_lens.push(adjustments.lock().measured.lens.is_some());
        let layout = Layout::new(PixelFormat::Rgb, SIZE_PX, None).unwrap();
        let content = Content::Raw(layout, sortie.picture(exposed_s).into_raw().into());
        search.turn(decode(Exposure {
            content,
            captured_s: came_s - assumed.delay_s,
            timing_error_s: 0.15,
        }));
        alert_writer.turn(Duration::ZERO);
    }
    SIMULATED_CLOCKS_S.set(None);
    let flight = FlightRecord::open(folder.path()).unwrap();
    let pins = flight.sightings().unwrap().into_iter().map(|row| row.sighting.position.ok());
    let holds = pins.zip(people_m).map(|(pin, person_m)| {
        pin.map(|pin| pin.place.distance_m(START.moved(person_m)) <= pin.radius_m)
    });
    Outcome {
        measured: adjustments.lock().measured,
        holds: holds.collect(),
        counts_ground: flight
            .frames()
            .unwrap()
            .values()
            .map(|frame| frame.footprint.is_some())
            .collect(),
        had_lens,
        last_symptoms: search.before.symptoms.clone(),
    }
}

fn angle_error(sortie: Sortie, outcome: &Outcome) -> f64 {
    outcome
        .measured
        .lens
        .map_or(f64::MAX, |lens| (lens.field_of_view_deg() / sortie.fov_deg - 1.0).abs())
}

fn share_held(holds: &[Option<bool>]) -> f64 {
    holds.iter().filter(|&&holds| holds == Some(true)).count() as f64 / holds.len() as f64
}

#[test]
fn in_a_hundred_flights_the_lens_is_found_within_three_percent_and_radii_hold_throughout() {
    let cores = all_cores().get();
    let flights: Vec<(Sortie, Outcome)> = std::thread::scope(|scope| {
        let flown = |sortie| (sortie, fly(sortie, None, UNTOLD));
        let share = |core| {
            scope.spawn(move || {
                Vec::from_iter((core..100).step_by(cores).map(Sortie::seeded).map(flown))
            })
        };
        Vec::from_iter((0..cores as u64).map(share))
            .into_iter()
            .flat_map(|core| core.join().unwrap())
            .collect()
    });
    let worst = |of: &dyn Fn(Sortie, &Outcome) -> f64| {
        flights.iter().map(|(sortie, outcome)| of(*sortie, outcome)).fold(0.0, f64::max)
    };
    let delay_error_s = |sortie: Sortie, outcome: &Outcome| {
        outcome.measured.delay.map(|delay| (delay.delay_s - sortie.delay_s).abs())
    };
    println!(
        "at worst: angle {:.3}, known after {:.0} s, radii missed {:.3}, delay {:.3} s out; {} delays found",
        worst(&angle_error),
        worst(&|sortie, outcome| sortie.frame_period_s
            * outcome.had_lens.partition_point(|had| !had) as f64),
        worst(&|_, outcome| 1.0 - share_held(&outcome.holds)),
        worst(&|sortie, outcome| delay_error_s(sortie, outcome).unwrap_or(0.0)),
        flights.iter().filter(|(_, outcome)| outcome.measured.delay.is_some()).count(),
    );
    for (sortie, outcome) in &flights {
        let story = format!("{sortie:?} {:?}", outcome.measured);
        assert!(
            angle_error(*sortie, outcome) <= 0.03 && share_held(&outcome.holds) >= 0.95,
            "{story}"
        );
        assert_eq!(outcome.counts_ground, outcome.had_lens, "{story}");
        let delay = outcome
            .measured
            .delay
            .map(|delay| delay_error_s(*sortie, outcome) <= Some(delay.error_s));
        assert!(delay.unwrap_or(sortie.has_gimbal), "{story}");
    }
}

#[test]
fn a_plainly_wrong_setting_is_a_fault_and_gives_way_and_a_right_one_is_none() {
    for sortie in
        [1, 2, 3].map(|seed| Sortie { fov_deg: 50.0, delay_s: 0.4, ..Sortie::seeded(seed) })
    {
        let given = |delay_s| AssumedDelay { delay_s, is_given: true };
        assert_eq!(fly(sortie, Some(51.0), given(0.37)).last_symptoms, []);
        let wrong = fly(sortie, Some(100.0), given(0.0));
        let faults = [Fault::WrongLens, Fault::WrongDelay];
        assert!(
            wrong.last_symptoms.starts_with(&faults[..if sortie.has_gimbal { 1 } else { 2 }]),
            "{wrong:?}"
        );
        assert!(share_held(&wrong.holds[20..]) >= 0.95, "{wrong:?}");
    }
}

#[test]
fn steady_flight_with_a_noisy_attitude_claims_no_delay() {
    for seed in 0..6 {
        let calm = Sortie {
            lane_s: 1e4,
            gust_periods_s: [1e4; 2],
            has_gimbal: false,
            ..Sortie::seeded(seed)
        };
        let outcome = fly(calm, None, UNTOLD);
        assert!(
            outcome.measured.delay.is_none() && angle_error(calm, &outcome) <= 0.05,
            "{calm:?} {outcome:?}"
        );
    }
}

#[test]
fn ground_far_below_the_launch_point_neither_bends_a_fixed_cameras_lens_nor_loses_a_gimbals_pins() {
    for sortie in (0..6).map(|seed| Sortie { drop_m: 15.0, height_m: 50.0, ..Sortie::seeded(seed) })
    {
        let outcome = fly(sortie, None, UNTOLD);
        assert!(
            sortie.has_gimbal || angle_error(sortie, &outcome) <= 0.05,
            "{sortie:?} {outcome:?}"
        );
        assert!(share_held(&outcome.holds) >= 0.95, "{sortie:?} {outcome:?}");
    }
}
