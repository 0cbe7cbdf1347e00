//! Tells the pilot, the ground and systemd how the flight is doing.
//!
//! It runs in the radio's loop, and judges from what the other threads last did, so a thread that
//! has stalled is still reported.

use std::path::Path;
use std::sync::Arc;

use parking_lot::Mutex;

use super::announcer::Announcer;
use super::own_check::{Observed, OwnCheck};
use super::stick::StickNotes;
use crate::app::live::{Adjustments, CameraState, Health, Loops, board_faults};
use crate::domain::{Fault, Run, Timer, uptime_s};
use crate::input::pose::{Autopilot, Mount};
use crate::link::{
    Colours, Connection, LinkSettings, Notice, Outbox, Point, Radio, RadioLoop, Status,
};

const HEALTH_PERIOD_S: f64 = 0.25;
const BOARD_PERIOD_S: f64 = 2.0;
/// A crew raises several alerts at once, and the pilot needs to hear of them only now and then.
const HELD_PERIOD_S: f64 = 5.0;
const FAILURE_TOLD_FOR_S: f64 = 2.0;

/// How things stood at the last report.
#[derive(Default)]
pub struct FlightState {
    pub is_delivered: bool,
    pub has_ground_every_alert: bool,
    pub has_footage_ended: bool,
    pub is_ready: bool,
    pub faults: Vec<Fault>,
    pub link_trouble: Option<String>,
}

impl FlightState {
    /// Gives what the pilot is told: READY, or the faults.
    pub fn words(&self) -> String {
        let ready = self.is_ready.then_some(Notice::Ready);
        let notices = ready.into_iter().chain(self.faults.iter().copied().map(Notice::Fault));
        let texts = notices.map(|notice| notice.text()).chain(self.link_trouble.clone());
        texts.collect::<Vec<_>>().join(" | ")
    }
}

pub struct Reporter {
    autopilot: Arc<Mutex<Autopilot>>,
    health: Arc<Mutex<Health>>,
    camera: Arc<Mutex<CameraState>>,
    adjustments: Arc<Mutex<Adjustments>>,
    pub stick: Arc<Mutex<StickNotes>>,
    pub state: Arc<Mutex<FlightState>>,
    own_check: OwnCheck,
    has_told_of_lens: bool,
    announcer: Announcer,
    board_faults: Vec<Fault>,
    board_checked: Timer,
    reported: Timer,
    /// The pilot was last told that this many alerts are near the launch point.
    held_told: u32,
    held_timer: Timer,
}

impl Reporter {
    pub fn new(
        autopilot: Arc<Mutex<Autopilot>>,
        loops: &Loops,
        camera: Arc<Mutex<CameraState>>,
    ) -> Self {
        Reporter {
            autopilot,
            health: loops.health.clone(),
            camera,
            adjustments: loops.adjustments.clone(),
            stick: Arc::default(),
            own_check: OwnCheck::new(uptime_s()),
            has_told_of_lens: false,
            state: Arc::default(),
            announcer: Announcer::default(),
            board_faults: Vec::new(),
            board_checked: Timer::default(),
            reported: Timer::default(),
            held_told: 0,
            held_timer: Timer::default(),
        }
    }

    /// Call it at every turn of the radio's loop. It reports a few times a second.
    pub fn report(&mut self, now_s: f64, RadioLoop { radio, outbox, .. }: &mut RadioLoop) {
        if !self.reported.is_due(now_s, HEALTH_PERIOD_S) {
            return;
        }
        if self.board_checked.is_due(now_s, BOARD_PERIOD_S) {
            self.board_faults = board_faults(Path::new("/sys"));
        }
        let (camera, autopilot, health) =
            (self.camera.lock().clone(), self.autopilot.lock(), self.health.lock());
        let (stick, stick_news) = {
            let mut notes = self.stick.lock();
            (notes.is_armed, notes.is_search_settled) =
                (autopilot.is_armed(now_s), health.is_search_settled);
            (notes.state, notes.news(now_s))
        };
        let others = [&self.board_faults[..], stick.fault().as_slice()].concat();
        let (faults, is_ready) = health.judge(now_s, &camera, autopilot.fault(now_s), &others);
        let observed = Observed { health: &health, autopilot: &autopilot, faults: &faults, stick };
        self.own_check.tend(now_s, &observed, outbox);
        let (pose, counts) =
            (autopilot.position(now_s).map(|(_, pose)| pose), health.status(&camera));
        let seen = health.last_seen.as_ref();
        let is_thermal = seen.is_some_and(|seen| seen.is_thermal);
        let measured_lens = seen.filter(|seen| seen.is_lens_measured).and_then(|seen| seen.lens);
        drop((autopilot, health));
        if let Some(lens) =
            measured_lens.filter(|_| !std::mem::replace(&mut self.has_told_of_lens, true))
        {
            tracing::info!("the lens measures {:.1} degrees across", lens.field_of_view_deg());
            outbox.announce(Notice::LensMeasured(lens.field_of_view_deg().round() as u8));
        }
        let has_station = outbox.hears_station(now_s);
        for (notice, is_new) in
            self.announcer.due(now_s, &faults, is_ready, stick_news, has_station)
        {
            match notice {
                Notice::Ready | Notice::Stick(_) if is_new => tracing::info!("{}", notice.text()),
                _ if is_new => tracing::warn!("{}", notice.text()),
                _ => {}
            }
            outbox.announce(notice);
        }
        self.held_told = self.held_told.min(counts.alerts_held);
        if counts.alerts_held > self.held_told && self.held_timer.is_due(now_s, HELD_PERIOD_S) {
            self.held_told = counts.alerts_held;
            outbox.announce(Notice::NearLaunch(counts.alerts_held));
        }
        let above_launch_m = pose.and_then(|pose| pose.heights.above_launch_m);
        outbox.set_status(Status {
            place: pose.map(|pose| Point::of(pose.place)),
            above_launch_m: above_launch_m.map(|height_m| height_m.round() as i16),
            faults: faults.clone(),
            colours: Some(Colours { is_thermal, ..self.adjustments.lock().colours_in_use.clone() }),
            ..counts
        });
        *self.state.lock() = FlightState {
            is_delivered: outbox.is_delivered(),
            has_ground_every_alert: outbox.alerts_waiting() == 0,
            has_footage_ended: camera.has_ended,
            is_ready,
            faults,
            link_trouble: radio.trouble(),
        };
    }
}

/// Tells the pilot why there will be no search, so that nobody needs a shell at a trailhead.
pub fn announce_failure(
    connection: Connection,
    link: &LinkSettings,
    system_id: Option<u8>,
    cause: &str,
) {
    let (start_s, mut told) = (uptime_s(), Timer::default());
    let outbox = Outbox::new(link, Run::random(), start_s);
    let autopilot = Arc::new(Mutex::new(Autopilot::new(system_id, Mount::UNSTATED)));
    RadioLoop::new(Radio::start(connection), outbox, Some(autopilot)).run(|radio_loop, now_s| {
        if told.is_due(now_s, 0.7 * FAILURE_TOLD_FOR_S) {
            radio_loop.outbox.announce(Notice::CannotStart(cause.to_owned()));
        }
        (now_s >= start_s + FAILURE_TOLD_FOR_S).then_some(())
    });
}
