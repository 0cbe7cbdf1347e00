//! The options that `fly` and `check` share.

use std::num::NonZeroU8;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::{CameraConfig, Config, FlightSettings, LinkConfig, OnboardConfig};
use super::options::{ColourOptions, SearchOptions, ThresholdOptions};
use crate::input::pose::Mount;
use crate::link::{Connection, LinkUrl};
use crate::pipeline::Locator;

#[derive(clap::Args)]
pub struct AircraftOptions {
    /// To the autopilot: serial:PATH:BAUD, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT
    /// [default: serial:/dev/serial0:57600]
    #[arg(long = "link", value_name = "URL")]
    link_url: Option<LinkUrl>,
    /// The vehicle's MAVLink system id [default: the autopilot's]
    #[arg(long = "system-id", value_name = "ID")]
    vehicle: Option<NonZeroU8>,
    #[command(flatten)]
    pub search: SearchOptions,
    #[command(flatten)]
    pub thresholds: ThresholdOptions,
    #[command(flatten)]
    pub colours: ColourOptions,
    #[command(flatten)]
    pub areas: AreaOptions,
    #[command(flatten)]
    pub camera: CameraConfig,
    #[command(flatten)]
    pub link: LinkConfig,
    #[command(flatten)]
    pub onboard: OnboardConfig,
    #[command(flatten)]
    flight: FlightSettings,
}

impl AircraftOptions {
    pub fn connection(&self, config: &Config) -> Connection {
        // A Raspberry Pi's pins, at the rate that autopilots' telemetry ports start with.
        let usual = LinkUrl::Serial { path: "/dev/serial0".into(), baud: 57_600 };
        Connection::to(self.link_url.as_ref().or(config.link.url.as_ref()).unwrap_or(&usual))
    }

    pub fn system_id(&self, config: &Config) -> Option<u8> {
        self.vehicle.or(config.link.system_id).map(NonZeroU8::get)
    }

    /// With the settings, for the mission to keep. A log is only for footage after landing.
    pub fn locator(&self, config: &Config) -> Result<(Locator, Mount, FlightSettings)> {
        if let Some(flag) = self.flight.flag_for_footage() {
            anyhow::bail!(
                "{flag} has no effect in flight; leave it out, and give it to `sarspot scan` after landing"
            );
        }
        let mut flight = self.flight.or(&config.flight);
        flight.tlog.clear();
        Ok((flight.locator()?, flight.mount(), flight))
    }
}
