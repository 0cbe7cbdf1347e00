//! What the aircraft keeps and holds back: flags, or the `[onboard]` table.

use std::path::PathBuf;

use serde::Deserialize;

use super::ranges::{HoldBelowM, HoldRadiusM, RecordMb};
use super::values::as_flag;
use crate::app::fly::{Hold, NO_QUOTA};

/// systemd/sarspot-stick@.service makes this on a stick that is named SARSPOT.
const PACKAGED_STICK: &str = "/media/sarspot-stick/flights";

#[derive(Clone, Debug, Default, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "On board")]
pub struct OnboardConfig {
    /// The mission folder; the same search's is added to, and another's is moved aside [default: mission]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// A folder on a USB stick, to which the flights are copied whenever it is there [default: /media/sarspot-stick/flights]
    #[arg(long, value_name = "DIR")]
    pub stick: Option<PathBuf>,
    /// Below this height at the launch point, alerts go last, and give the pilot no text [default: 10]
    #[arg(long = "hold-below", value_name = "M")]
    #[serde(deserialize_with = "as_flag")]
    hold_below_m: Option<HoldBelowM>,
    /// The same for people this near the launch point [default: 30]
    #[arg(long = "hold-radius", value_name = "M")]
    #[serde(deserialize_with = "as_flag")]
    hold_radius_m: Option<HoldRadiusM>,
    /// The most disk for the mission's recorded frames; 0 records none [default: all but a reserve]
    #[arg(long, value_name = "MB")]
    #[serde(deserialize_with = "as_flag")]
    record_mb: Option<RecordMb>,
}

pub struct OnboardSettings {
    pub out: PathBuf,
    pub stick: PathBuf,
    pub hold: Hold,
    pub quota_bytes: u64,
}

impl OnboardConfig {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &OnboardConfig) -> OnboardSettings {
        let usual = Hold::default();
        OnboardSettings {
            out: self.out.clone().or(file.out.clone()).unwrap_or("mission".into()),
            stick: self.stick.clone().or(file.stick.clone()).unwrap_or(PACKAGED_STICK.into()),
            hold: Hold {
                below_m: self
                    .hold_below_m
                    .or(file.hold_below_m)
                    .map_or(usual.below_m, |height| height.0),
                launch_radius_m: self
                    .hold_radius_m
                    .or(file.hold_radius_m)
                    .map_or(usual.launch_radius_m, |radius| radius.0),
            },
            quota_bytes: self
                .record_mb
                .or(file.record_mb)
                .map_or(NO_QUOTA, |quota_mb| (1e6 * quota_mb.0) as u64),
        }
    }
}
