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
use crossbeam_channel::bounded;
use parking_lot::Mutex;

use super::alert_writer::AlertWriter;
use super::camera_loop::{CameraLoop, CameraState};
use super::decode_loop::{DecodeLoop, DecodedFrames};
use super::disk::{Disk, DiskJob};
use super::flight_folder::FlightFolder;
use super::flying::{Flying, WatchedThread};
use super::health::Health;
use super::hold::Hold;
use super::reporter::Reporter;
use super::search_loop::FrameSearcher;
use crate::domain::{Alert, Progress, Run, uptime_s};
use crate::input::camera::FrameSource;
use crate::input::pose::{Autopilot, Mount};
use crate::link::{Connection, LinkSettings, Outbox, RadioLoop};
use crate::mission::store::History;
use crate::pipeline::{Locator, Search};

/// A searched frame is small, but a recording is megabytes.
const QUEUED_FOR_ALERT_WRITER: usize = 4;
const QUEUED_FOR_RADIO: usize = 256;
const QUEUED_STORE_REQUESTS: usize = 16;

pub struct Flight {
    pub source: Box<dyn FrameSource>,
    /// The flight searches at most this many frames in a second.
    pub fps: Option<f64>,
    pub search: Search,
    pub locator: Locator,
    pub mount: Mount,
    pub hold: Hold,
    pub connection: Connection,
    pub link: LinkSettings,
    /// Without this, the flight takes the autopilot's.
    pub system_id: Option<u8>,
    pub storage: Storage,
    /// This is called at an alert's first sighting with whether it is held back, and again if it is let go.
    pub on_alert: fn(&Alert, bool),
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
}

/// The disk's thread starts first, since the other threads need to know what earlier runs left.
pub fn start_disk(mut folder: FlightFolder) -> Result<Storage> {
    let (run, is_recording) = (folder.run, folder.quota_bytes > 0);
    let (jobs, queued_jobs) = bounded::<DiskJob>(1);
    thread::spawn(move || queued_jobs.iter().for_each(|job| job(&mut folder)));
    let mut disk = Disk::new(jobs);
    Ok(Storage { history: disk.read_history()?, disk, run, is_recording })
}

/// Once `stop` is set, the source is closed and both threads end. `check` and `bench` use this too.
pub fn start_camera(
    source: Box<dyn FrameSource>,
    least_period_s: f64,
    stop: Arc<AtomicBool>,
) -> CameraThreads {
    let is_live = source.is_live();
    let (newest, exposures) = bounded(usize::from(is_live));
    let (decoded, frames) = bounded(0);
    let state = Arc::new(Mutex::new(CameraState { is_live, ..CameraState::default() }));
    let search_s = Arc::<Mutex<f64>>::default();
    let camera =
        CameraLoop { source, newest, unsearched: exposures.clone(), state: state.clone(), stop };
    let decoder = DecodeLoop { exposures, least_period_s, search_s: search_s.clone(), decoded };
    CameraThreads {
        frames: DecodedFrames::new(frames, search_s),
        state,
        camera_loop: WatchedThread::start(Progress::default(), |progress| camera.run(progress)),
        decode_loop: WatchedThread::start(Progress::default(), |progress| decoder.run(progress)),
    }
}

impl Flight {
    pub fn start(self) -> Flying {
        let Flight { hold, on_alert, .. } = self;
        let Storage { disk, history, run, is_recording } = self.storage;
        let (stop, least_period_s) =
            (Arc::<AtomicBool>::default(), self.fps.map_or(0.0, f64::recip));
        let autopilot = Arc::new(Mutex::new(Autopilot::new(self.system_id, self.mount)));
        let health = Arc::new(Mutex::new(Health::new(uptime_s(), least_period_s)));
        let (to_alert_writer, searched_frames) = bounded(QUEUED_FOR_ALERT_WRITER);
        let (to_radio, for_radio) = bounded(QUEUED_FOR_RADIO);
        let (to_store, store_requests) = bounded(QUEUED_STORE_REQUESTS);

        let CameraThreads { frames, state: camera, camera_loop, decode_loop } =
            start_camera(self.source, least_period_s, stop.clone());

        let searcher = FrameSearcher {
            search: self.search,
            locator: self.locator,
            autopilot: autopilot.clone(),
            hold,
        };
        let search_loop = WatchedThread::start(searcher.search.progress().clone(), {
            let (health, stop, first_number) = (health.clone(), stop.clone(), history.frames + 1);
            move |_| {
                _ = searcher.run(
                    frames,
                    (first_number, is_recording),
                    &health,
                    &to_alert_writer,
                    &stop,
                )
            }
        });

        let mut outbox = Outbox::new(&self.link, run, uptime_s());
        for earlier in &history.alerts {
            outbox.raise(earlier.run, &earlier.alert, earlier.taken_s, earlier.delivery);
        }

        let alert_writer = WatchedThread::start(Progress::default(), {
            let (health, stop) = (health.clone(), stop.clone());
            move |progress| {
                AlertWriter::new(disk, &history, hold, health, on_alert, progress.clone()).run(
                    &searched_frames,
                    &store_requests,
                    &to_radio,
                    &stop,
                );
            }
        });

        let mut radio = RadioLoop::new(self.connection, outbox, Some(autopilot.clone()));
        let mut reporter = Reporter::new(autopilot, health, camera);
        let state = reporter.state.clone();
        let radio_loop = WatchedThread::start(Progress::default(), move |progress| {
            radio.run(|radio, now_s| {
                progress.advance();
                let has_alert_writer = radio.take_from(&for_radio, run);
                reporter.report(now_s, radio);
                while !to_store.is_full()
                    && let Some(request) = radio.outbox.next_request()
                {
                    _ = to_store.send(request);
                }
                (!has_alert_writer).then_some(())
            });
        });

        let (searching, vital) = ([decode_loop, search_loop], [alert_writer, radio_loop]);
        Flying { stop, state, camera_loop, searching, vital }
    }
}
