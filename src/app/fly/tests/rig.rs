//! A whole flight on one thread and a simulated clock, with one fault in it.
//!
//! The loops, their channels, the radio's protocol and both ends' databases are the real ones.
//! Each turn of a loop is a step, and so is each side of a job for the disk.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{fs, mem};

use crossbeam_channel::Receiver;
use glam::{DVec2, dvec2};
use image::RgbImage;
use mavlink::dialects::common::{HEARTBEAT_DATA, MavMessage, MavType};
use parking_lot::Mutex;

use super::world::*;
use crate::app::fly::flight_radio::FlightRadio;
use crate::app::ground::ReceivedFlights;
use crate::app::live::{
    AircraftLink, AlertWriter, CameraLoop, Disk, DiskJob, Feed, FlightFolder, Hold, LiveOptions,
    LiveSetup, Loops, NO_QUOTA, SearchLoop, Storage, decode,
};
use crate::domain::{Progress, Run, SIMULATED_CLOCKS_S, Timer, uptime_s};
use crate::input::camera::Exposure;
use crate::input::packet::{Packet, id};
use crate::input::pose::{Autopilot, Mount};
use crate::link::{Encoder, Inbox, LinkSettings, Radio};
use crate::mission::store::{FlightRecord, lock_ground};
use crate::pipeline::{AssumedDelay, LensSetting, Locator, ModelChoice, Search};

const TICK_S: f64 = 0.05;
/// The people lie along the first part of the flight, so that the last alert has time to arrive.
const PEOPLE_UNTIL_S: f64 = 24.0;
const LEAST_FLIGHT_S: f64 = 45.0;
const LONGEST_FLIGHT_S: f64 = 200.0;
const LOSS: f64 = 0.1;
const DATE_S: f64 = 1.8e9;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Injected {
    Kill,
    FullDisk,
    SlowDisk,
    SilentRadio,
    /// The link to the autopilot fails, so there are no poses either.
    BrokenLink,
    StalledCamera,
    UnpluggedCamera,
    FrozenCamera,
    BlackCamera,
    /// The board's date and the autopilot's jump by this much.
    DateJump(f64),
    /// The autopilot's time since boot starts again.
    BootTimeJump,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub seed: u64,
    pub fault: Injected,
    pub at_step: u32,
    /// A full or slow disk may never come back.
    pub lasts_s: f64,
    pub sortie: Sortie,
}

#[derive(Clone, Copy, Debug)]
pub struct Sortie {
    pub frame_period_s: f64,
    /// The aircraft is at its home and on the ground from the first of these times to the second.
    pub parked_s: Option<[f64; 2]>,
    pub quota_bytes: u64,
}

impl Sortie {
    pub const SHORT: Sortie = Sortie { frame_period_s: 1.0, parked_s: None, quota_bytes: NO_QUOTA };

    fn lands_s(self) -> f64 {
        self.parked_s.map_or(f64::INFINITY, |[from_s, _]| from_s)
    }
}

/// What happened, for the rules to be checked against.
#[derive(Default)]
pub struct Record {
    pub fault_s: Option<f64>,
    /// A picture of the ground was searched that was taken at each of these times.
    pub searched_s: Vec<f64>,
    /// The flight said READY, or named no fault, at each of these times.
    pub healthy_s: Vec<f64>,
    /// The pilot's station was sent these.
    pub texts: Vec<String>,
    /// These alerts were sent before they were on disk.
    pub sent_unstored: BTreeSet<usize>,
    pub commands: BTreeSet<u16>,
    pub steps_among_people: u32,
}

/// All of the aircraft's program but its alert writer, which may be waiting for the disk.
struct Program {
    camera: CameraLoop,
    exposures: Receiver<Exposure>,
    search: SearchLoop,
    radio: FlightRadio,
    carry: Box<Carry>,
    /// Its loops began at this uptime.
    running_s: f64,
}

/// This stands for the link's thread, as `Radio::by_hand` says.
type Carry = dyn FnMut(Vec<u8>, bool) -> Option<Vec<u8>> + Send;

pub struct Rig {
    plan: Plan,
    folder: tempfile::TempDir,
    pub people_m: Vec<DVec2>,
    pub record: Record,
    rng: fastrand::Rng,
    time_s: f64,
    started_s: f64,
    step: u32,
    program: Option<Program>,
    flight_folder: Option<FlightFolder>,
    hung_job: Option<DiskJob>,
    offer: Arc<Mutex<Offer>>,
    /// The camera's newest picture was taken at this time, and shows the ground or not.
    newest: (f64, bool),
    filmed: Timer,
    posed: Timer,
    autopilot: Encoder,
    for_aircraft: Vec<u8>,
    inbox: Inbox,
    ground: ReceivedFlights,
}

impl Rig {
    /// Flies until the fault is over and the ground has everything, or for far longer than that takes.
    pub fn fly(plan: Plan) -> Rig {
        let shared = Arc::new(Mutex::new(Rig::new(plan)));
        let mut alert_writer = None;
        while !shared.lock().is_over() {
            if shared.lock().program.is_none() {
                drop(alert_writer.take());
                if !shared.lock().is(Injected::Kill) {
                    alert_writer = Some(start_program(&shared));
                }
            }
            shared.lock().tick();
            for writer in alert_writer.iter_mut() {
                writer.turn(Duration::ZERO);
                shared.lock().next_step();
            }
        }
        drop(alert_writer);
        SIMULATED_CLOCKS_S.set(None);
        Arc::into_inner(shared).unwrap().into_inner()
    }

    fn new(plan: Plan) -> Self {
        // A database's many small writes are quickest in memory.
        let folder = tempfile::tempdir_in("/dev/shm").or_else(|_| tempfile::tempdir()).unwrap();
        let mut rng = fastrand::Rng::with_seed(plan.seed);
        let gap_m = SPEED_M_PER_S * PEOPLE_UNTIL_S / 5.0;
        let person = |number: u8| {
            dvec2(gap_m * (f64::from(number) + 0.3 * rng.f64()), 30.0 * rng.f64() - 15.0)
        };
        lock_ground(&folder.path().join("ground")).unwrap();
        Rig {
            people_m: (1..5).map(person).collect(),
            ground: ReceivedFlights::open(&folder.path().join("ground"), Box::new(|_, _, _| {}))
                .unwrap(),
            inbox: Inbox::new(&LinkSettings::default(), Run::random(), 0.0),
            autopilot: Encoder::new(1, 1),
            plan,
            folder,
            rng,
            record: Record::default(),
            time_s: 0.0,
            started_s: 0.0,
            step: 0,
            program: None,
            flight_folder: None,
            hung_job: None,
            offer: Arc::default(),
            newest: (0.0, false),
            filmed: Timer::default(),
            posed: Timer::default(),
            for_aircraft: Vec::new(),
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn is(&self, fault: Injected) -> bool {
        self.plan.fault == fault
            && self.record.fault_s.is_some_and(|from_s| self.time_s < from_s + self.plan.lasts_s)
    }

    fn is_over(&self) -> bool {
        if let Some([_, until_s]) = self.plan.sortie.parked_s {
            return self.time_s > until_s;
        }
        let is_delivered = |program: &Program| program.radio.reporter.state.lock().is_delivered;
        let lasts_s = if self.plan.lasts_s.is_finite() { self.plan.lasts_s } else { 0.0 };
        let least_s = LEAST_FLIGHT_S.max(self.record.fault_s.unwrap_or(0.0) + lasts_s + 15.0);
        self.time_s > LONGEST_FLIGHT_S
            || self.time_s > least_s && self.program.as_ref().is_some_and(is_delivered)
    }

    fn date_s(&self) -> f64 {
        match (self.plan.fault, self.record.fault_s) {
            (Injected::DateJump(by_s), Some(_)) => DATE_S + self.time_s + by_s,
            _ => DATE_S + self.time_s,
        }
    }

    fn next_step(&mut self) {
        if self.step == self.plan.at_step {
            self.record.fault_s = Some(self.time_s);
            if self.plan.fault == Injected::Kill {
                (self.program, self.flight_folder) = (None, None);
            }
        }
        self.step += 1;
        self.record.steps_among_people += u32::from(self.time_s < PEOPLE_UNTIL_S);
        SIMULATED_CLOCKS_S.set(Some([self.time_s - self.started_s, self.date_s()]));
    }

    /// A hung disk holds the alert writer up, while all else goes on.
    fn run_job(&mut self, job: DiskJob, patience: Duration) {
        self.next_step();
        self.hung_job = Some(job);
        let give_up_s = self.time_s + patience.as_secs_f64();
        while self.is(Injected::SlowDisk) && self.time_s < give_up_s {
            self.tick();
        }
        self.work_disk();
        self.next_step();
    }

    /// On a full disk, SQLite cannot make its journal, and a recording meets a real ENOSPC.
    fn work_disk(&mut self) {
        let (is_full, is_slow) = (self.is(Injected::FullDisk), self.is(Injected::SlowDisk));
        let Some(job) = self.hung_job.take_if(|_| !is_slow) else { return };
        let blocked =
            ["air/mission.db-journal", "air/frames/writing.part"].map(|name| self.path(name));
        if is_full {
            fs::create_dir_all(self.path("air/frames")).unwrap();
            symlink("missing/journal", &blocked[0]).unwrap();
            symlink("/dev/full", &blocked[1]).unwrap();
        }
        if let Some(folder) = &mut self.flight_folder {
            job(folder);
        }
        blocked.iter().filter(|_| is_full).for_each(|path| _ = fs::remove_file(path));
    }

    fn tick(&mut self) {
        self.time_s += TICK_S;
        self.next_step();
        self.work_disk();
        self.film();
        self.next_step();
        self.search();
        self.next_step();
        self.work_radio();
    }

    fn film(&mut self) {
        let sortie = self.plan.sortie;
        if self.filmed.is_due(self.time_s, 0.99 * sortie.frame_period_s)
            && !self.is(Injected::StalledCamera)
        {
            let is_black = self.is(Injected::BlackCamera);
            // A frozen camera repeats its last picture.
            let taken_s = if self.is(Injected::FrozenCamera) { self.newest.0 } else { self.time_s };
            self.newest = (taken_s, !is_black);
            *self.offer.lock() = match () {
                _ if self.is(Injected::UnpluggedCamera) => Offer::Error,
                _ if is_black => Offer::Picture(RgbImage::new(SIZE_PX[0], SIZE_PX[1])),
                _ if taken_s > sortie.lands_s() => {
                    Offer::Picture(with_noise(picture(&[], sortie.lands_s()), &mut self.rng))
                }
                _ => Offer::Picture(picture(&self.people_m, taken_s)),
            };
        }
        match &mut self.program {
            Some(program) => _ = program.camera.turn(&Progress::default()),
            None => *self.offer.lock() = Offer::Nothing,
        }
    }

    /// A search takes 0.3 s, and waits while the alert writer's channel is full.
    fn search(&mut self) {
        let Some(Program { search, exposures, .. }) = &mut self.program else { return };
        let has_room = search.alert_writer.capacity() >= Some(search.alert_writer.len() + 3);
        if has_room
            && !self.filmed.is_within(self.time_s, 0.3)
            && let Ok(exposure) = exposures.try_recv()
        {
            search.turn(decode(exposure));
            self.record.searched_s.extend(self.newest.1.then_some(self.newest.0));
        }
    }

    fn work_radio(&mut self) {
        let (is_up, is_silent) = (!self.is(Injected::BrokenLink), self.is(Injected::SilentRadio));
        let is_heard = |rng: &mut fastrand::Rng| !is_silent && rng.f64() >= LOSS;
        if self.posed.is_due(self.time_s, 0.19) {
            let jumped_s =
                self.record.fault_s.filter(|_| self.plan.fault == Injected::BootTimeJump);
            for message in autopilot_messages(
                self.time_s,
                self.time_s - jumped_s.unwrap_or(-600.0),
                self.date_s(),
                self.plan.sortie.lands_s(),
            ) {
                self.for_aircraft.extend(self.autopilot.encode(&message));
            }
            let station = HEARTBEAT_DATA { mavtype: MavType::MAV_TYPE_GCS, ..Default::default() };
            if is_heard(&mut self.rng) {
                self.for_aircraft
                    .extend(Encoder::new(255, 190).encode(&MavMessage::HEARTBEAT(station)));
            }
        }
        if let Some(packet) =
            self.inbox.poll(self.time_s, &self.ground).filter(|_| is_heard(&mut self.rng))
        {
            self.for_aircraft.extend(packet);
        }
        let heard = Some(mem::take(&mut self.for_aircraft)).filter(|_| is_up).unwrap_or_default();
        let Some(program) = &mut self.program else { return };
        let sent = (program.carry)(heard, is_up);
        program.radio.turn();
        let state = program.radio.reporter.state.lock();
        self.record.healthy_s.extend(
            (state.is_ready || state.faults.is_empty() && uptime_s() > program.running_s + 10.0)
                .then_some(self.time_s),
        );
        drop(state);
        let Some(packet) = sent.as_deref().and_then(Packet::at) else { return };
        self.note(&packet);
        if is_heard(&mut self.rng) {
            self.inbox.receive(self.time_s, &packet, &mut self.ground);
        }
    }

    /// An alert's text is the first that is sent of it.
    fn note(&mut self, packet: &Packet) {
        const COMMAND_LONG: u32 = 76;
        if packet.id == COMMAND_LONG {
            self.record.commands.insert(u16::from_le_bytes(packet.field(28)));
        } else if packet.id == id::STATUSTEXT {
            let text =
                String::from_utf8_lossy(&packet.field::<50>(1)).trim_end_matches('\0').to_owned();
            if let Some(id) =
                text.strip_prefix("PERSON #").and_then(|rest| rest.split(' ').next()?.parse().ok())
            {
                let stored = FlightRecord::open(&self.path("air"))
                    .and_then(|mission| mission.sightings_of(id));
                self.record
                    .sent_unstored
                    .extend(stored.unwrap_or_default().is_empty().then_some(id));
            }
            self.record.texts.push(text);
        } else {
            assert!(
                [id::HEARTBEAT, id::TUNNEL].contains(&packet.id),
                "it sent message {}",
                packet.id
            );
        }
    }
}

fn start_program(shared: &Arc<Mutex<Rig>>) -> AlertWriter {
    let (run, offer) = {
        let mut rig = shared.lock();
        rig.started_s = rig.time_s;
        let folder =
            FlightFolder::new(rig.path("air"), LiveSetup::default(), rig.plan.sortie.quota_bytes);
        (rig.flight_folder.insert(folder).run, rig.offer.clone())
    };
    let for_disk = shared.clone();
    let disk = Disk::new(Box::new(move |job, patience| for_disk.lock().run_job(job, patience)));
    let storage = Storage::open(disk, run, true).unwrap();
    storage.disk.claim().unwrap();
    let options = LiveOptions {
        fps: None,
        models: ModelChoice::new(Search::with(JacketDetector), None),
        feed: Feed::Camera,
        locator: Locator {
            lens: Some(LensSetting::FieldOfViewDeg(FIELD_OF_VIEW_DEG)),
            ..Locator::default()
        },
        assumed_delay: Some(AssumedDelay { delay_s: 0.0, is_given: true }),
        hold: Hold::default(),
        storage,
        on_alert: Box::new(|_, _| {}),
    };
    let ((camera, exposures), (radio, carry)) =
        (CameraLoop::new(Box::new(Camera(offer)), Arc::default()), Radio::by_hand());
    let autopilot = Autopilot::new(Some(1), Mount::UNSTATED);
    let link = AircraftLink { radio, settings: LinkSettings::default(), autopilot };
    let (radio, Loops { search, alert_writer, .. }) =
        FlightRadio::with_loops(options, link, camera.state.clone());
    let mut rig = shared.lock();
    // It may have been killed while it started.
    rig.program = rig.flight_folder.is_some().then(|| Program {
        camera,
        exposures,
        search,
        radio,
        carry: Box::new(carry),
        running_s: uptime_s(),
    });
    alert_writer
}
