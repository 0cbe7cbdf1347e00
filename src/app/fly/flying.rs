//! A flight that is under way.

use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use super::flight_radio::FlightRadio;
use super::reporter::FlightState;
use super::stick::{self, StickSetup};
use crate::app::live::{AircraftLink, LiveOptions, Running, start_camera};
use crate::input::camera::FrameSource;

pub struct Flying {
    running: Running,
    state: Arc<Mutex<FlightState>>,
}

impl Flying {
    pub fn start(
        options: LiveOptions,
        source: Box<dyn FrameSource>,
        link: AircraftLink,
        stick: Option<StickSetup>,
    ) -> Self {
        let camera = start_camera(source, options.least_period_s());
        let (mut radio, loops) = FlightRadio::with_loops(options, link, camera.state.clone());
        let state = radio.reporter.state.clone();
        stick.into_iter().for_each(|setup| stick::start(setup, radio.reporter.stick.clone()));
        Flying { running: Running::start(camera, loops, move || radio.turn()), state }
    }

    /// Says whether the ground has all that there is so far.
    pub fn is_delivered(&self) -> bool {
        self.state.lock().is_delivered
    }

    /// Gives what the pilot is told: READY, or the faults.
    pub fn condition(&self) -> String {
        self.state.lock().words()
    }

    pub fn troubles(&self) -> Vec<String> {
        let state = self.state.lock();
        state.faults.iter().map(ToString::to_string).chain(state.link_trouble.clone()).collect()
    }

    pub fn has_progressed(&self) -> bool {
        let has_footage_ended = self.state.lock().has_footage_ended;
        self.running.has_progressed(has_footage_ended)
    }

    /// Flies until `is_over`, and then closes the camera and the mission.
    pub fn until(self, mut is_over: impl FnMut(&Self) -> bool) -> Result<()> {
        self.running.until(|| is_over(&self), || self.state.lock().has_ground_every_alert)
    }
}
