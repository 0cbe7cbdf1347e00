//! Tells the page and the terminal how the stream and the search are doing.

use std::net::SocketAddr;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use super::trouble::Trouble;
use crate::app::live::{CameraState, Health};
use crate::app::page::{AircraftView, Live, LiveView, StreamView};
use crate::domain::{Fault, Timer, uptime_s};
use crate::input::pose::Autopilot;
use crate::input::stream::{Origin, StreamState};
use crate::link::RadioLoop;
use crate::system::network_addresses;

const REPORT_PERIOD_S: f64 = 0.1;
/// A hotspot may be switched on after sarspot has started.
const ADDRESS_PERIOD_S: f64 = 2.0;
const STOPPED_S: f64 = 1.5;
/// Something that has happened is shown for this long.
const SHOWN_S: f64 = 15.0;
/// After a pause the search is idle, but not stalled.
const RESUMING_S: f64 = 5.0;
const LATE_S: f64 = 3.0;

pub struct StatusLoop {
    origin: Origin,
    stream: Arc<Mutex<StreamState>>,
    camera: Arc<Mutex<CameraState>>,
    health: Arc<Mutex<Health>>,
    link: Option<(RadioLoop, Arc<Mutex<Autopilot>>)>,
    live: Arc<Live>,
    reported: Timer,
    last_stopped: Timer,
    addresses: Vec<String>,
    addresses_listed: Timer,
    /// The terminal has been told of these.
    troubles: Vec<Trouble>,
    was_running: bool,
}

/// Lists what may be typed into a controller, which is one address for each network that reaches the listener.
pub fn addresses_for(origin: &Origin) -> Vec<String> {
    let Origin::Pushed { address, path } = origin else { return Vec::new() };
    let mut hosts = if address.ip().is_unspecified() { network_addresses() } else { Vec::new() };
    hosts.resize(hosts.len().max(1), address.ip());
    hosts
        .into_iter()
        .map(|host| format!("rtmp://{}/{path}", SocketAddr::new(host, address.port())))
        .collect()
}

impl StatusLoop {
    pub fn new(
        origin: Origin,
        stream: Arc<Mutex<StreamState>>,
        camera: Arc<Mutex<CameraState>>,
        health: Arc<Mutex<Health>>,
        link: Option<(RadioLoop, Arc<Mutex<Autopilot>>)>,
        live: Arc<Live>,
    ) -> Self {
        let (reported, last_stopped, addresses, addresses_listed, troubles, was_running) =
            Default::default();
        StatusLoop {
            origin,
            stream,
            camera,
            health,
            link,
            live,
            reported,
            last_stopped,
            addresses,
            addresses_listed,
            troubles,
            was_running,
        }
    }

    /// A turn takes about 10 ms.
    pub fn turn(&mut self) {
        match &mut self.link {
            Some((radio_loop, _)) => _ = radio_loop.turn(|_, _| None::<()>),
            None => thread::sleep(Duration::from_millis(10)),
        }
        let now_s = uptime_s();
        if self.reported.is_due(now_s, REPORT_PERIOD_S) {
            let stream = self.stream_view(now_s);
            let view = LiveView {
                stream: Some(stream),
                aircraft: self.aircraft(now_s).into_iter().collect(),
                ..LiveView::default()
            };
            self.live.show(view);
        }
    }

    fn aircraft(&self, now_s: f64) -> Option<AircraftView> {
        let autopilot = self.link.as_ref()?.1.lock();
        let (heard_s, pose) = autopilot.position(now_s)?;
        Some(AircraftView {
            system: autopilot.system()?,
            heard_s_ago: (now_s - heard_s).max(0.0).round(),
            place: Some(pose.place),
            above_launch_m: pose.heights.above_launch_m.map(|height_m| height_m.round() as i16),
            ..AircraftView::default()
        })
    }

    fn stream_view(&mut self, now_s: f64) -> StreamView {
        let camera = self.camera.lock().clone();
        let pose_fault =
            self.link.as_ref().and_then(|(_, autopilot)| autopilot.lock().fault(now_s));
        let ((mut faults, _), counts) = {
            let health = self.health.lock();
            (health.judge(now_s, &camera, pose_fault, &[]), health.status(&camera))
        };
        let stream = self.stream.lock();
        let is_running = stream.last_frame_s.is_some_and(|last_s| now_s - last_s < STOPPED_S);
        if !is_running {
            self.last_stopped.start(now_s);
        }
        faults.retain(|&fault| {
            fault != Fault::SearchStalled || !self.last_stopped.is_within(now_s, RESUMING_S)
        });
        let undecoded = stream.arrival.as_ref().and_then(|arrival| arrival.undecoded(now_s));
        let stopped = match (camera.has_ended, undecoded, camera.last_frame_s) {
            (true, ..) => Trouble::Ended,
            (_, Some(undecoded), _) => Trouble::Undecoded(undecoded),
            (.., Some(_)) => Trouble::Stopped,
            (.., None) => Trouble::NoStreamYet,
        };
        let shown_late_s = self.live.picture().map_or(0.0, |(_, picture)| picture.behind_s);
        let behind_s = stream.late_s.max(shown_late_s);
        let refusal = stream.refusal.clone().filter(|(_, at_s)| now_s - at_s < SHOWN_S);
        let of_stream = [
            (!is_running).then_some(stopped),
            camera.trouble.map(Trouble::Unreadable),
            refusal.map(|(words, _)| Trouble::Refusal(words)),
            stream.fell_behind.is_within(now_s, SHOWN_S).then_some(Trouble::PartsLost),
            (is_running && behind_s > LATE_S).then_some(if stream.paused_s > behind_s / 2.0 {
                Trouble::Paused
            } else {
                Trouble::Late { behind_s }
            }),
            stream.recording_trouble.clone().map(|cause| Trouble::NotRecorded { cause }),
            stream.times_lost.is_within(now_s, SHOWN_S).then_some(Trouble::TimesLost),
        ];
        let troubles = of_stream.into_iter().chain(faults.into_iter().map(Trouble::of));
        let frames_skipped = stream.frames.saturating_sub(counts.frames_searched.into());
        drop(stream);
        self.log_changes(is_running, troubles.flatten().collect());
        if !is_running && self.addresses_listed.is_due(now_s, ADDRESS_PERIOD_S) {
            self.addresses = addresses_for(&self.origin);
        }
        StreamView {
            is_running,
            addresses: self.addresses.clone(),
            frames_searched: counts.frames_searched,
            frames_skipped,
            fps: (is_running && counts.frame_period_ms > 0)
                .then(|| 1e3 / f64::from(counts.frame_period_ms)),
            behind_s,
            troubles: self.troubles.iter().map(Trouble::to_string).collect(),
        }
    }

    fn log_changes(&mut self, is_running: bool, troubles: Vec<Trouble>) {
        if !std::mem::replace(&mut self.was_running, is_running) && is_running {
            tracing::info!("the stream is running, and is being searched");
        }
        for trouble in &troubles {
            // The camera's loop logs its own trouble.
            let is_logged = matches!(trouble, Trouble::Unreadable(_));
            if !is_logged && !self.troubles.iter().any(|told| told.is_like(trouble)) {
                tracing::warn!("{trouble}");
            }
        }
        self.troubles = troubles;
    }
}
