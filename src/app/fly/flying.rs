//! A flight that is under way: whether its threads still get on, and how they are stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::health::Health;
use super::reporter::FlightState;
use crate::domain::{Progress, uptime_s};

/// A frame that is still being searched by then is given up.
const STOP_WITHIN_S: f64 = 2.5;
/// Alerts that are not stored yet get this long. systemd waits a little longer.
const STORE_WITHIN_S: f64 = 8.0;

pub struct WatchedThread {
    handle: JoinHandle<()>,
    progress: Progress,
}

impl WatchedThread {
    /// `work` must advance `progress` whenever it gets something done.
    pub fn start(progress: Progress, work: impl FnOnce(&Progress) + Send + 'static) -> Self {
        let own = progress.clone();
        WatchedThread { handle: thread::spawn(move || work(&own)), progress }
    }

    fn has_ended(&self) -> bool {
        self.handle.is_finished()
    }

    pub fn join(self) {
        _ = self.handle.join();
    }
}

pub struct Flying {
    pub(super) stop: Arc<AtomicBool>,
    pub(super) state: Arc<Mutex<FlightState>>,
    pub(super) health: Arc<Mutex<Health>>,
    pub(super) camera_loop: WatchedThread,
    /// The decode loop and the search loop end with the footage, as the camera's does.
    pub(super) searching: [WatchedThread; 2],
    /// Without the alert writer or the radio loop, no alert gets out.
    pub(super) vital: [WatchedThread; 2],
}

impl Flying {
    /// Says whether the ground has all that there is so far.
    pub fn is_delivered(&self) -> bool {
        self.state.lock().is_delivered
    }

    /// Gives what the pilot is told: READY, or the faults.
    pub fn condition(&self) -> String {
        self.state.lock().words()
    }

    /// Says whether every thread has got on with its work since this last said so. One that died
    /// has not; only the end of the footage excuses those that handle frames.
    pub fn has_progressed(&self) -> bool {
        let has_footage_ended = self.state.lock().has_footage_ended;
        let on_frames = (self.searching.iter().chain([&self.camera_loop]))
            .filter(|own| !(has_footage_ended && own.has_ended()));
        Progress::have_all_advanced(on_frames.chain(&self.vital).map(|own| &own.progress))
    }

    /// Flies until `is_over`, and then closes the camera and the mission.
    pub fn until(self, mut is_over: impl FnMut(&Self) -> bool) -> Result<()> {
        let is_whole = || !self.vital.iter().any(WatchedThread::has_ended);
        while is_whole() && !is_over(&self) {
            thread::sleep(Duration::from_millis(50));
        }
        let (was_whole, stopped_s) = (is_whole(), uptime_s());
        let unstored = || self.health.lock().alerts_unstored;
        self.stop.store(true, Ordering::Relaxed);
        while uptime_s() < stopped_s + if unstored() > 0 { STORE_WITHIN_S } else { STOP_WITHIN_S }
            && !self.vital.iter().chain([&self.camera_loop]).all(WatchedThread::has_ended)
        {
            thread::sleep(Duration::from_millis(10));
        }
        ensure!(
            was_whole,
            "a flight thread failed; start sarspot again, and it sends what is stored"
        );
        ensure!(
            unstored() == 0 || self.state.lock().has_ground_every_alert,
            "the disk is full or failing, so the mission lacks {} of the alerts above; free some space",
            unstored()
        );
        Ok(())
    }
}
