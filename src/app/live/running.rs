//! A live search that is under way: whether its threads still get on, and how they are stopped.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use anyhow::{Result, ensure};
use parking_lot::Mutex;

use super::camera_threads::CameraThreads;
use super::health::Health;
use super::loops::Loops;
use super::watched_thread::WatchedThread;
use crate::domain::{Progress, uptime_s};

/// A frame that is still being searched by then is given up.
const STOP_WITHIN_S: f64 = 2.5;
/// Alerts that are not stored yet get this long. systemd waits a little longer.
const STORE_WITHIN_S: f64 = 8.0;

pub struct Running {
    stop: Arc<AtomicBool>,
    health: Arc<Mutex<Health>>,
    camera_loop: WatchedThread,
    /// The decode loop and the search loop end with the footage, as the camera's does.
    searching: [WatchedThread; 2],
    /// Without the alert writer or the last loop, nobody learns of an alert.
    vital: [WatchedThread; 2],
}

impl Running {
    /// `report` takes one turn of the last loop, and gives false when that is to end.
    pub fn start(
        CameraThreads { frames, camera_loop, decode_loop, stop, .. }: CameraThreads,
        Loops { search, alert_writer, health, .. }: Loops,
        mut report: impl FnMut() -> bool + Send + 'static,
    ) -> Self {
        let [for_search, for_writer] = [stop.clone(), stop.clone()];
        let search_loop =
            WatchedThread::start(search.searcher.models.usual.progress().clone(), move |_| {
                search.run(frames, &for_search)
            });
        let alert_writer = WatchedThread::start(alert_writer.progress().clone(), move |_| {
            alert_writer.run(&for_writer)
        });
        let last_loop = WatchedThread::start(Progress::default(), move |progress| {
            while report() {
                progress.advance();
            }
        });
        let (searching, vital) = ([decode_loop, search_loop], [alert_writer, last_loop]);
        Running { stop, health, camera_loop, searching, vital }
    }

    /// Says whether every thread has got on with its work since this last said so. One that died
    /// has not; only the end of the footage excuses those that handle frames.
    pub fn has_progressed(&self, has_footage_ended: bool) -> bool {
        let on_frames = (self.searching.iter().chain([&self.camera_loop]))
            .filter(|thread| !(has_footage_ended && thread.has_ended()));
        Progress::have_all_advanced(on_frames.chain(&self.vital).map(|thread| &thread.progress))
    }

    /// Searches until `is_over`, and then closes the camera and the mission.
    ///
    /// It fails if the mission lacks an alert, unless `has_ground_every_alert`.
    pub fn until(
        &self,
        mut is_over: impl FnMut() -> bool,
        has_ground_every_alert: impl FnOnce() -> bool,
    ) -> Result<()> {
        let is_whole = || !self.vital.iter().any(WatchedThread::has_ended);
        while is_whole() && !is_over() {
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
            unstored() == 0 || has_ground_every_alert(),
            "the disk is full or failing, so the mission lacks {} of the alerts above; free some space",
            unstored()
        );
        Ok(())
    }
}
