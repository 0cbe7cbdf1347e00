//! Works the radio: listens to the autopilot and the ground, and sends what the outbox picks.

use std::path::Path;
use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, TryRecvError};
use parking_lot::Mutex;

use super::announcer::Announcer;
use super::board::board_faults;
use super::camera_loop::CameraState;
use super::health::Health;
use crate::domain::{Alert, Fault, Progress, Timer, uptime_s};
use crate::input::pose::{Autopilot, Mount, WANTED_RATES};
use crate::link::{
    Connection, Delivery, LinkSettings, Notice, Outbox, PictureSize, Point, Radio, RadioPicture,
    Run, Status, StoreRequest, Swath,
};

const HEALTH_PERIOD_S: f64 = 0.25;
const BOARD_PERIOD_S: f64 = 2.0;
/// An autopilot forgets the rates when it restarts, and an old one ignores them.
const ASK_AGAIN_S: f64 = 30.0;
const FAILURE_TOLD_FOR_S: f64 = 2.0;

pub enum ToRadio {
    /// With when it was seen, since 1970.
    Alert(Box<Alert>, Option<f64>),
    Picture(u32, PictureSize, Option<RadioPicture>),
    Swath(Swath),
}

pub struct Operator {
    pub radio: Radio,
    pub outbox: Outbox,
    pub run: Run,
    pub autopilot: Arc<Mutex<Autopilot>>,
    pub health: Arc<Mutex<Health>>,
    pub camera: Arc<Mutex<CameraState>>,
    pub state: Arc<Mutex<FlightState>>,
    pub progress: Progress,
}

/// How things stood at the operator's last report.
#[derive(Default)]
pub struct FlightState {
    pub is_delivered: bool,
    pub has_footage_ended: bool,
    pub condition: String,
}

impl Operator {
    /// Until the keeper has ended.
    pub fn run(mut self, news: &Receiver<ToRadio>, needs: &Sender<StoreRequest>) {
        let (mut announcer, mut board) = (Announcer::default(), Vec::new());
        let [mut health_checked, mut board_checked, mut asked] = <[Timer; 3]>::default();
        loop {
            self.progress.advance();
            self.radio.receive(|heard_s, packet| {
                self.autopilot.lock().receive(heard_s, &packet);
                self.outbox.receive(heard_s, &packet);
            });
            loop {
                match news.try_recv() {
                    Ok(ToRadio::Alert(alert, taken_s)) => {
                        self.outbox.raise(self.run, &alert, taken_s, Delivery::default())
                    }
                    Ok(ToRadio::Picture(id, size, picture)) => {
                        self.outbox.supply(id, size, picture)
                    }
                    Ok(ToRadio::Swath(swath)) => self.outbox.add_swath(swath),
                    Err(TryRecvError::Empty) => break,
                    Err(TryRecvError::Disconnected) => return,
                }
            }
            let now_s = uptime_s();
            if board_checked.is_due(now_s, BOARD_PERIOD_S) {
                board = board_faults(Path::new("/sys"));
            }
            if health_checked.is_due(now_s, HEALTH_PERIOD_S) {
                self.report(now_s, &mut announcer, &board);
            }
            follow_autopilot(now_s, &self.autopilot.lock(), &mut self.outbox, &mut asked);
            self.radio.send(|| self.outbox.poll(now_s));
            while !needs.is_full()
                && let Some(need) = self.outbox.next_request()
            {
                _ = needs.send(need);
            }
        }
    }

    fn report(&mut self, now_s: f64, announcer: &mut Announcer, board: &[Fault]) {
        let camera = self.camera.lock().clone();
        let (pose_fault, position) = {
            let autopilot = self.autopilot.lock();
            (autopilot.fault(now_s), autopilot.position(now_s).map(|(_, pose)| pose))
        };
        let health = self.health.lock();
        let ((faults, is_ready), counts) =
            (health.judge(now_s, &camera, pose_fault, board), health.status(&camera));
        drop(health);
        for (notice, is_new) in
            announcer.due(now_s, &faults, is_ready, self.outbox.hears_station(now_s))
        {
            match notice {
                Notice::Ready if is_new => tracing::info!("{}", notice.text()),
                _ if is_new => tracing::warn!("{}", notice.text()),
                _ => {}
            }
            self.outbox.announce(notice);
        }
        let place = position.map(|pose| Point::of(pose.place));
        let above_launch_m = position
            .and_then(|pose| pose.heights.above_launch_m)
            .map(|height_m| height_m.round() as i16);
        let ready = is_ready.then_some(Notice::Ready);
        let notices = ready.into_iter().chain(faults.iter().copied().map(Notice::Fault));
        let texts: Vec<String> =
            notices.map(|notice| notice.text()).chain(self.radio.trouble()).collect();
        self.outbox.set_status(Status { place, above_launch_m, faults, ..counts });
        *self.state.lock() = FlightState {
            is_delivered: self.outbox.is_delivered(),
            has_footage_ended: camera.has_ended,
            condition: texts.join(" | "),
        };
    }
}

/// Speaks as part of the autopilot's vehicle, and asks it for pose at first and whenever that is slow.
pub fn follow_autopilot(now_s: f64, autopilot: &Autopilot, outbox: &mut Outbox, asked: &mut Timer) {
    autopilot.system().inspect(|&system| outbox.set_system(system));
    if !autopilot.is_heard(now_s) {
        return *asked = Timer::default();
    }
    let again_s = if autopilot.is_quick(now_s) { f64::INFINITY } else { ASK_AGAIN_S };
    if asked.is_due(now_s, again_s) {
        outbox.ask_autopilot(&WANTED_RATES);
    }
}

/// Tells the pilot why there will be no search, so that nobody needs a shell at a trailhead.
pub fn announce_failure(connection: Connection, system_id: Option<u8>, cause: &str) {
    let (mut radio, start_s, mut told) = (Radio::start(connection), uptime_s(), Timer::default());
    let mut outbox = Outbox::new(&LinkSettings::default(), Run::random(), start_s);
    let mut autopilot = Autopilot::new(system_id, Mount::STRAIGHT_DOWN);
    while uptime_s() < start_s + FAILURE_TOLD_FOR_S {
        radio.receive(|heard_s, packet| autopilot.receive(heard_s, &packet));
        autopilot.system().inspect(|&system| outbox.set_system(system));
        if told.is_due(uptime_s(), 0.7 * FAILURE_TOLD_FOR_S) {
            outbox.announce(Notice::CannotStart(cause.to_owned()));
        }
        radio.send(|| outbox.poll(uptime_s()));
    }
}
