//! The whole flight: its threads, its channels, and what happens when each channel is full.
//!
//! ```text
//! camera_loop ─1─► decode_loop ─2─► search_loop ─3─► alert_writer ─4─► radio_loop ◄─7─► link
//!                                        ▲              │     ▲            │  │
//!                                        │              6     └──────5─────┘  │
//!                                        │              ▼                     │
//!                                        │          disk_loop                 │
//!                                        └───────── the autopilot's poses ────┘
//! ```
//!
//! | | Carries | Holds | When it is full |
//! |---|---|---|---|
//! | 1 | Frames as they came | 1 | The newer replaces the older, which is counted. A folder's photos wait instead |
//! | 2 | Decoded frames | 0 | The decoder waits. It starts so late that a frame is ready as the last search ends |
//! | 3 | Searched frames, recordings | 4 | The search waits, so no sighting is lost |
//! | 4 | Alerts, pictures, coverage | 256 | The alert writer keeps the rest, and a later revision replaces an earlier |
//! | 5 | Requests for the store | 16 | The outbox keeps the rest |
//! | 6 | Jobs for the disk | 1 | A job fails after 5 s. Its sightings wait in memory, and are sent unstored |
//! | 7 | Packets | 1 | The outbox picks no packet until the link has taken the last |
//!
//! No thread waits on the link, and only the alert writer waits on the disk.
//!
//! The six loops start here. Three parts that they are given bring threads of their own, which end
//! when the part is dropped: the detector's workers, the link's reads and writes, and a pipe's reader.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::thread;

use anyhow::Result;
use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;

use super::alert_writer::{AlertWriter, Channels};
use super::camera_loop::{CameraLoop, CameraState};
use super::decode_loop::{DecodeLoop, DecodedFrames};
use super::disk::{Disk, DiskJob};
use super::flight_folder::FlightFolder;
use super::flying::{Flying, WatchedThread};
use super::frame_condition::FrameCondition;
use super::frame_searcher::FrameSearcher;
use super::health::Health;
use super::hold::Hold;
use super::recording_choice::RecordingChooser;
use super::reporter::Reporter;
use super::search_loop::SearchLoop;
use crate::domain::{Alert, Progress, Run, uptime_s};
use crate::input::camera::FrameSource;
use crate::input::pose::{Autopilot, Mount};
use crate::link::{Connection, LinkSettings, Outbox, Radio, RadioLoop, StoreRequest, ToRadio};
use crate::mission::store::History;
use crate::pipeline::{Locator, ModelChoice};

/// A searched frame is small, but a recording is megabytes.
const QUEUED_FOR_ALERT_WRITER: usize = 4;
const QUEUED_FOR_RADIO: usize = 256;
const QUEUED_STORE_REQUESTS: usize = 16;

pub struct Flight {
    /// The flight searches at most this many frames in a second.
    pub fps: Option<f64>,
    pub models: ModelChoice,
    /// The frames have been through a video encoder.
    pub is_stream: bool,
    pub locator: Locator,
    pub mount: Mount,
    pub hold: Hold,
    pub link: LinkSettings,
    /// Without this, the flight takes the autopilot's.
    pub system_id: Option<u8>,
    pub storage: Storage,
    /// This is called at an alert's first sighting, and again if it is then seen away from the launch point.
    pub on_alert: fn(&Alert),
}

/// The disk's thread, with what it found in the mission folder.
pub struct Storage {
    pub disk: Disk,
    pub history: History,
    run: Run,
    is_recording: bool,
}

/// The camera's and the decoder's threads, and the frames that come out of them.
pub struct CameraThreads {
    pub frames: DecodedFrames,
    pub state: Arc<Mutex<CameraState>>,
    pub camera_loop: WatchedThread,
    decode_loop: WatchedThread,
    stop: Arc<AtomicBool>,
}

/// The search and the alert writer, with the ends of their channels. `watch` has these too.
pub struct Searching {
    pub search: SearchLoop,
    pub alert_writer: AlertWriter,
    pub autopilot: Arc<Mutex<Autopilot>>,
    pub for_radio: Receiver<ToRadio>,
    pub to_store: Sender<StoreRequest>,
}

/// The three loops behind the camera, joined by their channels.
pub(super) struct Loops {
    pub search: SearchLoop,
    pub alert_writer: AlertWriter,
    pub radio: FlightRadio,
}

/// The radio's loop, with all else that it does in a flight.
pub(super) struct FlightRadio {
    radio_loop: RadioLoop,
    pub reporter: Reporter,
    for_radio: Receiver<ToRadio>,
    to_store: Sender<StoreRequest>,
    run: Run,
}

impl FlightRadio {
    /// Gives false once the alert writer has gone.
    pub fn turn(&mut self) -> bool {
        let ended = self.radio_loop.turn(|radio_loop, now_s| {
            let has_alert_writer = radio_loop.take_from(&self.for_radio, self.run);
            self.reporter.report(now_s, radio_loop);
            while !self.to_store.is_full()
                && let Some(request) = radio_loop.outbox.next_request()
            {
                _ = self.to_store.send(request);
            }
            (!has_alert_writer).then_some(())
        });
        ended.is_none()
    }
}

/// The disk's thread starts first, since the other threads need to know what earlier runs left.
pub fn start_disk(mut folder: FlightFolder) -> Result<Storage> {
    let (run, is_recording) = (folder.run, folder.quota_bytes > 0);
    // A job's sender is dropped when the job ends.
    let (jobs, queued_jobs) = bounded::<(DiskJob, Sender<()>)>(1);
    thread::spawn(move || queued_jobs.iter().for_each(|(job, _running)| job(&mut folder)));
    let runner = move |job, patience| {
        let (running, ended) = bounded(0);
        _ = jobs.send((job, running));
        _ = ended.recv_timeout(patience);
    };
    Storage::open(Disk::new(Box::new(runner)), run, is_recording)
}

impl Storage {
    pub(super) fn open(mut disk: Disk, run: Run, is_recording: bool) -> Result<Self> {
        Ok(Storage { history: disk.read_history()?, disk, run, is_recording })
    }
}

/// Once `stop` is set, the source is closed and both threads end. `check` and `bench` use this too.
pub fn start_camera(
    source: Box<dyn FrameSource>,
    least_period_s: f64,
    stop: Arc<AtomicBool>,
) -> CameraThreads {
    let (camera, exposures) = CameraLoop::new(source, stop.clone());
    let (decoded, frames) = bounded(0);
    let search_s = Arc::<Mutex<f64>>::default();
    let decoder = DecodeLoop { exposures, least_period_s, search_s: search_s.clone(), decoded };
    CameraThreads {
        frames: DecodedFrames::new(frames, search_s),
        stop,
        state: camera.state.clone(),
        camera_loop: WatchedThread::start(Progress::default(), |progress| camera.run(progress)),
        decode_loop: WatchedThread::start(Progress::default(), |progress| decoder.run(progress)),
    }
}

impl Flight {
    pub fn start(self, source: Box<dyn FrameSource>, connection: Connection) -> Flying {
        let camera = start_camera(source, self.least_period_s(), Arc::default());
        let Loops { search, alert_writer, mut radio } =
            self.loops(camera.state.clone(), Radio::start(connection));
        let state = radio.reporter.state.clone();
        Flying { state, ..camera.start_rest(search, alert_writer, move || radio.turn()) }
    }

    pub fn least_period_s(&self) -> f64 {
        self.fps.map_or(0.0, f64::recip)
    }

    pub(super) fn loops(self, camera: Arc<Mutex<CameraState>>, radio: Radio) -> Loops {
        let run = self.storage.run;
        let mut outbox = Outbox::new(&self.link, run, uptime_s());
        for earlier in &self.storage.history.alerts {
            outbox.raise(earlier.run, &earlier.alert, earlier.taken_s, earlier.delivery);
        }
        let last_frame = self.storage.history.last_frame;
        let Searching { search, mut alert_writer, autopilot, for_radio, to_store } =
            self.searching();
        if let Some(last) = last_frame {
            outbox.withhold_all();
            alert_writer.ask_if_same_search(last, autopilot.clone());
        }
        let radio_loop = RadioLoop::new(radio, outbox, Some(autopilot.clone()));
        let reporter = Reporter::new(autopilot, search.health.clone(), camera);
        Loops {
            search,
            alert_writer,
            radio: FlightRadio { radio_loop, reporter, for_radio, to_store, run },
        }
    }

    pub fn searching(self) -> Searching {
        let health = Arc::new(Mutex::new(Health::new(uptime_s(), self.least_period_s())));
        let autopilot = Arc::new(Mutex::new(Autopilot::new(self.system_id, self.mount)));
        let Flight { models, is_stream, locator, hold, on_alert, .. } = self;
        let Storage { disk, history, is_recording, .. } = self.storage;
        let (to_alert_writer, searched) = bounded(QUEUED_FOR_ALERT_WRITER);
        let (to_radio, for_radio) = bounded(QUEUED_FOR_RADIO);
        let (to_store, requests) = bounded(QUEUED_STORE_REQUESTS);
        let search = SearchLoop {
            searcher: FrameSearcher {
                models,
                locator,
                autopilot: Some(autopilot.clone()),
                hold,
                is_stream,
            },
            number: history.frames + 1,
            chooser: is_recording.then(RecordingChooser::default),
            is_paced: true,
            on_searched: None,
            health: health.clone(),
            alert_writer: to_alert_writer,
            before: FrameCondition::default(),
        };
        let channels = Channels { searched: Some(searched), requests, to_radio };
        let alert_writer = AlertWriter::new(disk, &history, hold, health, on_alert, channels);
        Searching { search, alert_writer, autopilot, for_radio, to_store }
    }
}

impl CameraThreads {
    /// `report` takes one turn of the last loop, and gives false once the alert writer has gone.
    pub fn start_rest(
        self,
        search: SearchLoop,
        alert_writer: AlertWriter,
        mut report: impl FnMut() -> bool + Send + 'static,
    ) -> Flying {
        let CameraThreads { frames, camera_loop, decode_loop, stop, .. } = self;
        let health = search.health.clone();
        let [for_search, for_writer] = [stop.clone(), stop.clone()];
        let search_loop =
            WatchedThread::start(search.searcher.models.usual.progress().clone(), move |_| {
                search.run(frames, &for_search)
            });
        let alert_writer = WatchedThread::start(alert_writer.progress.clone(), move |_| {
            alert_writer.run(&for_writer)
        });
        let last_loop = WatchedThread::start(Progress::default(), move |progress| {
            while report() {
                progress.advance();
            }
        });
        let (searching, vital) = ([decode_loop, search_loop], [alert_writer, last_loop]);
        Flying { stop, state: Arc::default(), health, camera_loop, searching, vital }
    }
}
