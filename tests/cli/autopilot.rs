//! An autopilot and the pilot's ground station in one, made with the `mavlink` crate.

use std::net::UdpSocket;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use mavlink::dialects::common::*;
use mavlink::{MavHeader, MavlinkVersion, Message};

use crate::background::wait_until;
use crate::flight::{HEIGHT_M, Spot, degrees};

#[derive(Default)]
struct State {
    spot: Option<Spot>,
    height_m: f64,
    is_armed: bool,
    heard: Vec<(u8, MavMessage)>,
}

pub struct Autopilot {
    state: Arc<Mutex<State>>,
    pub url: String,
}

impl Autopilot {
    pub const SYSTEM: u8 = 17;
    pub const LAUNCH: Spot = [-100.0, 0.0];

    /// It has no fix until it is put somewhere.
    pub fn start() -> Self {
        let (socket, start) = (UdpSocket::bind("127.0.0.1:0").unwrap(), Instant::now());
        socket.set_read_timeout(Some(Duration::from_millis(50))).unwrap();
        let (url, state) =
            (format!("udpout:{}", socket.local_addr().unwrap()), Arc::<Mutex<State>>::default());
        let (shared, mut peer) = (Arc::downgrade(&state), None);
        std::thread::spawn(move || {
            while let Some(state) = shared.upgrade() {
                let mut bytes = [0; 300];
                if let Ok((_, from)) = socket.recv_from(&mut bytes) {
                    let (id, payload) = (
                        u32::from_le_bytes([bytes[7], bytes[8], bytes[9], 0]),
                        &bytes[10..10 + usize::from(bytes[1])],
                    );
                    state.lock().unwrap().heard.extend(
                        MavMessage::parse(MavlinkVersion::V2, id, payload)
                            .map(|message| (bytes[5], message)),
                    );
                    peer = Some(from);
                }
                for (message, peer) in
                    messages(&state.lock().unwrap(), start).iter().zip(peer.iter().cycle())
                {
                    let mut raw = mavlink::MAVLinkV2MessageRaw::new();
                    raw.serialize_message(
                        MavHeader { system_id: Self::SYSTEM.into(), component_id: 1, sequence: 0 },
                        message,
                    );
                    _ = socket.send_to(raw.raw_bytes(), peer);
                }
            }
        });
        Autopilot { state, url }
    }

    pub fn hover(&self, spot: Spot) {
        self.hover_at(spot, HEIGHT_M);
    }

    pub fn hover_at(&self, spot: Spot, height_m: f64) {
        let mut state = self.state.lock().unwrap();
        (state.spot, state.height_m) = (Some(spot), height_m);
    }

    pub fn arm(&self, is_armed: bool) {
        self.state.lock().unwrap().is_armed = is_armed;
    }

    /// Each with the system that sent it.
    pub fn heard(&self) -> Vec<(u8, MavMessage)> {
        self.state.lock().unwrap().heard.clone()
    }

    pub fn texts(&self) -> Vec<String> {
        let text = |(_, message)| {
            if let MavMessage::STATUSTEXT(status) = message {
                Some(status.text.to_str().unwrap().to_owned())
            } else {
                None
            }
        };
        self.heard().into_iter().filter_map(text).collect()
    }

    pub fn has_shown(&self, words: &str) -> bool {
        self.texts().iter().any(|text| text.contains(words))
    }

    #[track_caller]
    pub fn shows(&self, words: &str) {
        wait_until(|| self.has_shown(words), || format!("{words:?} is not in {:#?}", self.texts()));
    }
}

fn messages(state: &State, start: Instant) -> [MavMessage; 5] {
    let in_units = |spot| degrees(spot).map(|degrees| (degrees * 1e7) as i32);
    let ([lat, lon], [latitude, longitude]) =
        (state.spot.map_or([0; 2], in_units), in_units(Autopilot::LAUNCH));
    let (time_boot_ms, relative_alt) =
        (start.elapsed().as_millis() as u32, (state.height_m * 1e3) as i32);
    let mut base_mode = MavModeFlag::empty();
    base_mode.set(MavModeFlag::MAV_MODE_FLAG_SAFETY_ARMED, state.is_armed);
    let heartbeat = |mavtype, autopilot| {
        MavMessage::HEARTBEAT(HEARTBEAT_DATA {
            mavtype,
            autopilot,
            base_mode,
            ..Default::default()
        })
    };
    [
        heartbeat(MavType::MAV_TYPE_QUADROTOR, MavAutopilot::MAV_AUTOPILOT_ARDUPILOTMEGA),
        heartbeat(MavType::MAV_TYPE_GCS, MavAutopilot::MAV_AUTOPILOT_INVALID),
        MavMessage::HOME_POSITION(HOME_POSITION_DATA { latitude, longitude, ..Default::default() }),
        MavMessage::ATTITUDE(ATTITUDE_DATA { time_boot_ms, ..Default::default() }),
        MavMessage::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
            time_boot_ms,
            lat,
            lon,
            relative_alt,
            ..Default::default()
        }),
    ]
}
