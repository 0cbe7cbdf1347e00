//! Tells the page and the terminal how the stream and the search are doing.

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::Mutex;

use crate::app::fly::{CameraState, Health};
use crate::app::review::{AircraftView, Live, LiveView, StreamView};
use crate::domain::{Fault, Timer, uptime_s};
use crate::input::pose::Autopilot;
use crate::input::stream::{Origin, StreamState};
use crate::link::RadioLoop;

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
    /// The terminal has been told of these, which are without their numbers.
    told: Vec<String>,
    was_running: bool,
}

/// Lists what may be typed into a controller, which is one address for each network that reaches the listener.
pub fn addresses_for(origin: &Origin) -> Vec<String> {
    let Origin::Pushed { address, path } = origin else { return Vec::new() };
    let all = if address.ip().is_unspecified() {
        if_addrs::get_if_addrs().unwrap_or_default()
    } else {
        Vec::new()
    };
    let mut hosts: Vec<IpAddr> =
        all.iter().map(|own| own.ip()).filter(|own| own.is_ipv4() && !own.is_loopback()).collect();
    hosts.resize(hosts.len().max(1), address.ip());
    hosts
        .into_iter()
        .map(|host| format!("rtmp://{}/{path}", SocketAddr::new(host, address.port())))
        .collect()
}

/// A flight's own words send the pilot to the camera's cable.
fn in_words(fault: Fault) -> Option<String> {
    Some(match fault {
        Fault::NoCamera | Fault::FootageEnded => return None,
        Fault::Frozen => "THE PICTURE IS FROZEN, unless the aircraft stands still: check the controller's own picture".to_owned(),
        Fault::Garbled => "THE PICTURE CANNOT BE SEARCHED: see sarspot's messages".to_owned(),
        Fault::SearchStalled => "THE SEARCH HAS STALLED: start sarspot again".to_owned(),
        Fault::NoAutopilot => "NO POSE, no pins: check that MAVLink is forwarded to --link".to_owned(),
        Fault::NoLens => "NO LENS SET, vague pins: give --fov, and --thermal-fov for a second, thermal camera".to_owned(),
        Fault::WrongModel => "WRONG MODEL, which does not suit this picture, so nobody will be found: leave out --model".to_owned(),
        Fault::Disk => "DISK FULL OR BAD, so new alerts show only as boxes and in the terminal: free some space".to_owned(),
        other => other.to_string(),
    })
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
        let (reported, last_stopped, addresses, addresses_listed, told, was_running) =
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
            told,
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
            self.log_changes(&stream);
            let view = LiveView {
                stream: Some(stream),
                aircraft: self.aircraft(now_s).into_iter().collect(),
                ..LiveView::default()
            };
            let mut state = self.live.state.lock();
            (state.view, state.shown_s) = (view, now_s);
        }
    }

    fn aircraft(&self, now_s: f64) -> Option<AircraftView> {
        let autopilot = self.link.as_ref()?.1.lock();
        let (heard_s, pose) = autopilot.position(now_s)?;
        Some(AircraftView {
            system: autopilot.system()?,
            heard_s_ago: (now_s - heard_s).max(0.0).round(),
            place: Some(pose.place),
            above_launch_m: pose.heights.above_launch_m.map(|own| own.round() as i16),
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
        let is_running = stream.last_frame_s.is_some_and(|own| now_s - own < STOPPED_S);
        if !is_running {
            self.last_stopped.start(now_s);
        }
        faults.retain(|&own| {
            own != Fault::SearchStalled || !self.last_stopped.is_within(now_s, RESUMING_S)
        });
        let stopped = match (camera.has_ended, camera.last_frame_s) {
            (true, _) => "THE VIDEO HAS ENDED. The alerts stay here until sarspot is stopped",
            (_, Some(_)) => {
                "THE STREAM HAS STOPPED, so nothing is being searched. sarspot goes on when it returns"
            }
            (_, None) => "NO STREAM YET, so nothing is being searched",
        };
        let behind_s = stream.late_s.max(self.live.picture().map_or(0.0, |own| own.1.behind_s));
        let troubles = [
            (!is_running).then(|| stopped.to_owned()),
            camera.trouble,
            stream.refusal.clone().filter(|(_, at_s)| now_s - at_s < SHOWN_S).map(|own| own.0),
            stream.fell_behind.is_within(now_s, SHOWN_S).then(|| "PARTS OF THE STREAM ARE LOST, since this computer falls behind: lower the stream's resolution".to_owned()),
            (is_running && behind_s > LATE_S).then(|| format!("THE PICTURE IS {behind_s:.0} s LATE: lower the stream's quality")),
            stream.recording_trouble.as_ref().map(|cause| format!("THE STREAM IS NOT BEING RECORDED: {cause}")),
        ];
        let frames_skipped = stream.frames.saturating_sub(counts.frames_searched.into());
        drop(stream);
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
            troubles: troubles
                .into_iter()
                .flatten()
                .chain(faults.into_iter().filter_map(in_words))
                .collect(),
        }
    }

    fn log_changes(&mut self, view: &StreamView) {
        if !std::mem::replace(&mut self.was_running, view.is_running) && view.is_running {
            tracing::info!("the stream is running, and is being searched");
        }
        let without_numbers = |words: &String| words.replace(char::is_numeric, "");
        // The camera's loop logs its own trouble.
        let logged = self.camera.lock().trouble.clone();
        let is_new = |own: &&String| {
            !self.told.contains(&without_numbers(own)) && Some(*own) != logged.as_ref()
        };
        view.troubles.iter().filter(is_new).for_each(|own| tracing::warn!("{own}"));
        self.told = view.troubles.iter().map(without_numbers).collect();
    }
}
