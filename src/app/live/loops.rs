//! A live search: its threads, its channels, and what happens when each channel is full.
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
//! The last loop is the program's own. `fly` has the radio's. `watch` has one that tells the page how
//! things stand, and has no channels 4 and 5. It also has a loop that writes down its recording's times,
//! and `fly` has one that copies the flight to a USB stick. No other loop waits for either.
//!
//! Three parts that the loops are given bring threads of their own, which end when the part is
//! dropped: the detector's workers, the link's reads and writes, and a pipe's reader.

use std::sync::Arc;

use crossbeam_channel::bounded;
use parking_lot::Mutex;

use super::adjustments::{Adjuster, Adjustments};
use super::alert_writer::{AlertWriter, OnAlert, RadioEnds};
use super::disk::Storage;
use super::frame_condition::FrameCondition;
use super::frame_searcher::FrameSearcher;
use super::health::Health;
use super::hold::Hold;
use super::recording_choice::RecordingChooser;
use super::search_loop::{OnSearched, SearchLoop};
use crate::domain::uptime_s;
use crate::input::pose::Autopilot;
use crate::pipeline::{AssumedDelay, Locator, ModelChoice, RecentGround};

/// A searched frame is small, but a recording is megabytes.
const QUEUED_FOR_ALERT_WRITER: usize = 4;
/// A controller's stream is recorded as video, so only enough pictures are kept to look through.
const CONTROLLER_PICTURE_PERIOD_S: f64 = 2.0;

pub struct LiveOptions {
    /// At most this many frames are searched in a second.
    pub fps: Option<f64>,
    pub models: ModelChoice,
    pub feed: Feed,
    pub locator: Locator,
    /// With this, the lens and the delay are measured. A controller's stream may zoom at any moment.
    pub assumed_delay: Option<AssumedDelay>,
    pub hold: Hold,
    pub storage: Storage,
    /// This is called at an alert's first sighting, and again if it is then seen away from the launch point.
    /// It is told whether the alert is stored.
    pub on_alert: OnAlert,
}

/// What the frames come from.
#[derive(Clone, Copy, PartialEq)]
pub enum Feed {
    Camera,
    /// Its frames have been through a video encoder, which never repeats a picture exactly.
    StreamingCamera,
    /// This is a stream too. It may have text and icons over it, and someone watches it.
    Controller,
}

/// Where the search's results go, besides the disk.
pub enum Outlet {
    Radio(RadioEnds),
    Screen(Box<OnSearched>),
}

/// The two loops behind the camera, joined by their channel.
pub struct Loops {
    pub search: SearchLoop,
    pub alert_writer: AlertWriter,
    pub health: Arc<Mutex<Health>>,
    pub adjustments: Arc<Mutex<Adjustments>>,
}

impl LiveOptions {
    pub fn least_period_s(&self) -> f64 {
        self.fps.map_or(0.0, f64::recip)
    }

    /// Without an autopilot, a frame has only the pose that it brings.
    pub fn into_loops(self, autopilot: Option<Arc<Mutex<Autopilot>>>, outlet: Outlet) -> Loops {
        let health = Arc::new(Mutex::new(Health::new(uptime_s(), self.least_period_s())));
        let LiveOptions {
            mut models, feed, locator, assumed_delay, hold, storage, on_alert, ..
        } = self;
        let (radio, on_searched) = match outlet {
            Outlet::Radio(radio) => (Some(radio), None),
            Outlet::Screen(on_searched) => (None, Some(on_searched)),
        };
        let is_controller = feed == Feed::Controller;
        if is_controller {
            models.usual.expect_overlay();
        }
        let picture_period_s = if is_controller { CONTROLLER_PICTURE_PERIOD_S } else { 0.0 };
        let (to_alert_writer, searched) = bounded(QUEUED_FOR_ALERT_WRITER);
        let is_stream = feed != Feed::Camera;
        let adjuster = Adjuster::new(&models.usual.colour_names, storage.added_colours.clone());
        let adjustments = adjuster.shared.clone();
        let search = SearchLoop {
            recent: RecentGround::default(),
            searcher: FrameSearcher::new(
                models,
                locator,
                autopilot,
                hold,
                is_stream,
                assumed_delay,
            ),
            number: storage.history.frames + 1,
            chooser: storage.is_recording.then(|| RecordingChooser::new(picture_period_s)),
            // Spare looks would delay a picture that someone watches.
            is_paced: !is_controller,
            on_searched,
            health: health.clone(),
            adjustments: adjustments.clone(),
            alert_writer: to_alert_writer,
            before: FrameCondition::default(),
        };
        let alert_writer =
            AlertWriter::new(storage, searched, radio, hold, health.clone(), adjuster, on_alert);
        Loops { search, alert_writer, health, adjustments }
    }
}
