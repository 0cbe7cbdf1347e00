//! The flight: every thread and channel is started here.
//!
//! ```text
//! camera ─newest─► decoder ─block─► searcher ─block─► keeper ─skip─► operator ◄─► radio
//!                                      ▲               │  ▲            │
//!                                      │         disk ◄┘  └── needs ───┤
//!                                      └────────── autopilot ◄─────────┘
//! ```
//!
//! The searcher searches frames, the keeper turns sightings into stored alerts, and the operator
//! works the radio. None waits on the radio, and only the keeper waits on the disk, for seconds at most.

mod alert_writer;
mod announcer;
mod board;
mod camera_loop;
mod decode_loop;
mod disk;
mod frame_condition;
mod health;
mod hold;
mod radio_task;
mod recorder;
mod search_loop;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, ensure};
use crossbeam_channel::bounded;
use parking_lot::Mutex;

use crate::domain::{Alert, Progress, uptime_s};
use crate::input::camera::FrameSource;
use crate::input::pose::{Autopilot, Mount};
use crate::link::{Connection, LinkSettings, Outbox, Radio, Run};
use crate::mission::store::History;
use crate::pipeline::{Locator, Search};
use alert_writer::AlertWriter;
pub use board::board_faults;
pub use camera_loop::NewestFrame;
pub use decode_loop::Decoder;
pub use disk::{Disk, FlightSetup};
pub use frame_condition::{COVERED_SHARE, FrameCondition};
use health::Health;
pub use hold::Hold;
use radio_task::{FlightState, Operator};
pub use radio_task::{announce_failure, follow_autopilot};
pub use recorder::reserve_bytes;
pub use search_loop::{FrameSearcher, Searched};

/// A report is small, but a recorded frame is megabytes.
const QUEUED_FOR_KEEPER: usize = 4;
const QUEUED_FOR_OPERATOR: usize = 256;
const QUEUED_NEEDS: usize = 16;
/// A frame that is still being searched by then is given up.
const STOP_WITHIN_S: f64 = 2.5;

pub struct Flight {
    pub source: Box<dyn FrameSource>,
    /// The most frames to search in a second.
    pub fps: Option<f64>,
    pub search: Search,
    pub locator: Locator,
    pub mount: Mount,
    pub hold: Hold,
    pub connection: Connection,
    pub link: LinkSettings,
    /// Without it, the autopilot's.
    pub system_id: Option<u8>,
    pub disk: Disk,
    pub history: History,
    /// Called at an alert's first sighting, with whether it is held back, and if it is let go later.
    pub on_alert: fn(&Alert, bool),
}

pub struct Flying {
    stop: Arc<AtomicBool>,
    state: Arc<Mutex<FlightState>>,
    /// The camera, the decoder and the searcher, which end with the footage.
    seeing: [Watched; 3],
    /// Without either of these, no alert gets out.
    vital: [Watched; 2],
}

struct Watched {
    thread: JoinHandle<()>,
    progress: Progress,
}

/// The mission folder, and the run that writes to it.
pub struct Destination {
    pub folder: PathBuf,
    pub run: Run,
}

impl Flight {
    pub fn start(self) -> Flying {
        let (stop, state) =
            (Arc::new(AtomicBool::new(false)), Arc::<Mutex<FlightState>>::default());
        let least_period_s = self.fps.map_or(0.0, f64::recip);
        let autopilot = Arc::new(Mutex::new(Autopilot::new(self.system_id, self.mount)));
        let health = Arc::new(Mutex::new(Health::new(uptime_s(), least_period_s)));
        let (searched, to_keep) = bounded(QUEUED_FOR_KEEPER);
        let (news, to_send) = bounded(QUEUED_FOR_OPERATOR);
        let (needs, to_fetch) = bounded(QUEUED_NEEDS);

        let (feed, camera) = NewestFrame::start(self.source, stop.clone());
        let (run, history) = (self.disk.run, self.history);
        let mut outbox = Outbox::new(&self.link, run, uptime_s());
        for stored in &history.alerts {
            outbox.raise(stored.run, &stored.alert, stored.taken_s, stored.delivery);
        }
        let operator = Operator {
            radio: Radio::start(self.connection),
            outbox,
            run,
            autopilot: autopilot.clone(),
            health: health.clone(),
            camera: feed.state.clone(),
            state: state.clone(),
            progress: Progress::default(),
        };
        let searcher = FrameSearcher {
            search: self.search,
            locator: self.locator,
            autopilot,
            hold: self.hold,
        };
        let recording =
            (self.disk.first_frame_number.max(history.frames + 1), self.disk.is_recording);
        let keeper = AlertWriter::new(
            self.disk,
            history.last_alert_id,
            self.hold,
            health.clone(),
            self.on_alert,
        );

        let camera = Watched { thread: camera, progress: feed.progress.clone() };
        let (decoder, decoding) = Decoder::start(feed, least_period_s);
        let decoding = Watched { thread: decoding, progress: decoder.progress.clone() };
        let [for_lookout, for_keeper] = [stop.clone(), stop.clone()];
        let searcher = Watched::start(searcher.search.progress().clone(), move || {
            _ = searcher.run(decoder, recording, &health, &searched, &for_lookout);
        });
        let vital = [
            Watched::start(keeper.progress.clone(), move || {
                keeper.run(&to_keep, &to_fetch, &news, &for_keeper);
            }),
            Watched::start(operator.progress.clone(), move || operator.run(&to_send, &needs)),
        ];
        Flying { stop, state, seeing: [camera, decoding, searcher], vital }
    }
}

impl Watched {
    fn start(progress: Progress, work: impl FnOnce() + Send + 'static) -> Self {
        Watched { thread: thread::spawn(work), progress }
    }

    fn has_ended(&self) -> bool {
        self.thread.is_finished()
    }
}

impl Flying {
    /// Whether the ground has all that there is so far.
    pub fn is_delivered(&self) -> bool {
        self.state.lock().is_delivered
    }

    /// What the pilot is told: READY, or the faults.
    pub fn condition(&self) -> String {
        self.state.lock().condition.clone()
    }

    /// Whether every thread has got on with its work since this was last true. One that died has
    /// not; only the end of the footage excuses those that see.
    pub fn has_progressed(&self) -> bool {
        let has_footage_ended = self.state.lock().has_footage_ended;
        let seeing = self.seeing.iter().filter(|own| !(has_footage_ended && own.has_ended()));
        Progress::have_all_advanced(seeing.chain(&self.vital).map(|own| &own.progress))
    }

    /// Flies until `is_over`, and then closes the camera and the mission.
    pub fn until(self, mut is_over: impl FnMut(&Self) -> bool) -> Result<()> {
        let is_whole = || !self.vital.iter().any(Watched::has_ended);
        while is_whole() && !is_over(&self) {
            thread::sleep(Duration::from_millis(50));
        }
        let (was_whole, give_up_s) = (is_whole(), uptime_s() + STOP_WITHIN_S);
        self.stop.store(true, Ordering::Relaxed);
        while uptime_s() < give_up_s
            && !self.vital.iter().chain(&self.seeing[..1]).all(Watched::has_ended)
        {
            thread::sleep(Duration::from_millis(10));
        }
        ensure!(
            was_whole,
            "a flight thread failed; start sarspot again, and it sends what is stored"
        );
        Ok(())
    }
}
