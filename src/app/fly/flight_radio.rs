//! The radio's loop, with all else that it does in a flight.

use std::sync::Arc;

use crossbeam_channel::{Receiver, Sender, bounded};
use parking_lot::Mutex;

use super::reporter::Reporter;
use crate::app::live::{AircraftLink, CameraState, LiveOptions, Loops, Outlet, RadioEnds};
use crate::domain::Run;
use crate::link::{RadioLoop, StoreRequest, ToRadio};

const QUEUED_FOR_RADIO: usize = 256;
const QUEUED_STORE_REQUESTS: usize = 16;

pub struct FlightRadio {
    radio_loop: RadioLoop,
    pub reporter: Reporter,
    for_radio: Receiver<ToRadio>,
    to_store: Sender<StoreRequest>,
    run: Run,
}

impl FlightRadio {
    /// Gives the radio with what earlier runs left to send, and the loops that feed it.
    pub fn with_loops(
        options: LiveOptions,
        link: AircraftLink,
        camera: Arc<Mutex<CameraState>>,
    ) -> (Self, Loops) {
        let (run, history) = (options.storage.run, &options.storage.history);
        let (mut radio_loop, autopilot) = link.open(run);
        for earlier in &history.alerts {
            radio_loop.outbox.raise(earlier.run, &earlier.alert, earlier.taken_s, earlier.delivery);
        }
        if history.last_frame.is_some() {
            radio_loop.outbox.withhold_all();
        }
        let (to_radio, for_radio) = bounded(QUEUED_FOR_RADIO);
        let (to_store, requests) = bounded(QUEUED_STORE_REQUESTS);
        let ends = RadioEnds { to_radio, requests, autopilot: autopilot.clone() };
        let loops = options.into_loops(Some(autopilot.clone()), Outlet::Radio(ends));
        let reporter = Reporter::new(autopilot, &loops, camera);
        (FlightRadio { radio_loop, reporter, for_radio, to_store, run }, loops)
    }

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
