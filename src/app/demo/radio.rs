//! An autopilot with ordinary errors, which routes between the aircraft and a bad radio.

use std::ops::Range;
use std::time::Duration;
use std::{io, thread};

use crossbeam_channel::{Receiver, Sender, bounded};
use glam::{DVec2, dvec2};
use mavlink::dialects::common::{
    ATTITUDE_DATA, GLOBAL_POSITION_INT_DATA, HOME_POSITION_DATA, MavMessage,
};

use super::Route;
use crate::domain::{Timer, uptime_s};
use crate::link::{Connection, Encoder, Transport};

/// The share of packets that is lost, each way.
pub const LOSS: f64 = 0.2;
/// Seconds into the flight during which nothing gets through.
pub const OUTAGE_S: Range<f64> = 12.0..24.0;
const GPS_ERROR_M: DVec2 = dvec2(1.2, -0.8);
const HEIGHT_ERROR_M: f64 = 1.0;
const COMPASS_ERROR_DEG: f32 = 2.0;

#[derive(Clone)]
struct End(Sender<Vec<u8>>, Receiver<Vec<u8>>);

impl Transport for End {
    fn send(&mut self, packet: &[u8]) -> io::Result<()> {
        _ = self.0.try_send(packet.to_vec());
        Ok(())
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let packet = self.1.recv_timeout(Duration::from_millis(10)).unwrap_or_default();
        io::Read::read(&mut &packet[..], buffer)
    }
}

fn wire() -> (Connection, End) {
    let ((out, heard), (back, answered)) = (bounded(256), bounded(256));
    let near = End(out, answered);
    (
        Connection::new(
            "to the simulated radio".into(),
            Box::new(move || Ok(Box::new(near.clone()))),
        ),
        End(back, heard),
    )
}

/// The aircraft's end and the ground's.
pub fn connect(route: Route) -> [Connection; 2] {
    let ((aircraft, on_board), (ground, on_ground)) = (wire(), wire());
    let (mut rng, mut autopilot, mut posed) =
        (fastrand::Rng::with_seed(1), Encoder::new(1, 1), Timer::default());
    thread::spawn(move || {
        loop {
            let now_s = uptime_s();
            if posed.is_due(now_s, 0.1) {
                pose(route, now_s)
                    .iter()
                    .for_each(|message| _ = on_board.0.try_send(autopilot.encode(message)));
            }
            for (from, to) in [(&on_board, &on_ground), (&on_ground, &on_board)] {
                let arriving = from
                    .1
                    .try_iter()
                    .filter(|_| rng.f64() >= LOSS && !OUTAGE_S.contains(&(now_s - route.start_s)));
                arriving.for_each(|packet| _ = to.0.try_send(packet));
            }
            thread::sleep(Duration::from_millis(10));
        }
    });
    [aircraft, ground]
}

fn pose(route: Route, now_s: f64) -> [MavMessage; 3] {
    let as_gps = |spot_m: DVec2| {
        let place = Route::LAUNCH.moved(spot_m + GPS_ERROR_M);
        [place.lat, place.lon].map(|degrees| (degrees * 1e7) as i32)
    };
    let ([lat, lon], [latitude, longitude]) = (as_gps(route.spot_m(now_s)), as_gps(DVec2::ZERO));
    let (time_boot_ms, relative_alt) =
        ((now_s * 1e3) as u32, ((Route::HEIGHT_M + HEIGHT_ERROR_M) * 1e3) as i32);
    [
        MavMessage::GLOBAL_POSITION_INT(GLOBAL_POSITION_INT_DATA {
            time_boot_ms,
            lat,
            lon,
            relative_alt,
            ..Default::default()
        }),
        MavMessage::ATTITUDE(ATTITUDE_DATA {
            time_boot_ms,
            yaw: COMPASS_ERROR_DEG.to_radians(),
            ..Default::default()
        }),
        MavMessage::HOME_POSITION(HOME_POSITION_DATA { latitude, longitude, ..Default::default() }),
    ]
}
