//! What the user knows about the camera and the ground: flags, or the `[flight]` table.

use std::num::NonZeroU8;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use serde::{Deserialize, Serialize, Serializer};

use super::ranges::{CmPerPx, Focal35Mm, FovDeg, HeightM, PitchDeg};
use super::values::{Angles, Seconds, as_flag};
use crate::geo::{LatLon, Surface, Terrain};
use crate::input::pose::{ClockOffset, GimbalFrame, Mount, read_logs, read_terrain};
use crate::mission::store::{FlightRecord, KeptFile};
use crate::pipeline::{LensSetting, Locator};

#[derive(Clone, Debug, Default, Serialize, Deserialize, clap::Args)]
#[serde(default, deny_unknown_fields)]
#[command(next_help_heading = "Positions")]
pub struct FlightSettings {
    /// An elevation model, as SRTM .hgt or .hgt.zip, GeoTIFF, or a folder of them; may be repeated [default: the mission's, or else level ground]
    #[arg(long, visible_alias = "dem", value_name = "FILE")]
    #[serde(serialize_with = "as_text")]
    pub terrain: Vec<PathBuf>,
    /// Where the aircraft took off, which ties its height to the elevation model [default: from the flight]
    #[arg(long, value_name = "LAT,LON", allow_hyphen_values = true)]
    #[serde(deserialize_with = "as_flag")]
    pub launch: Option<LatLon>,
    /// The height above ground in metres, instead of any that is recorded
    #[arg(long = "height", value_name = "M")]
    #[serde(deserialize_with = "as_flag")]
    height_m: Option<HeightM>,
    /// The focal length in millimetres as for 35 mm film, instead of any that is recorded
    #[arg(long, value_name = "MM", conflicts_with = "fov_deg")]
    #[serde(deserialize_with = "as_flag")]
    focal_35mm: Option<Focal35Mm>,
    /// Or the field of view along the picture's longer side, in degrees
    #[arg(long = "fov", value_name = "DEG")]
    #[serde(deserialize_with = "as_flag")]
    fov_deg: Option<FovDeg>,
    /// The same for thermal pictures beside visible ones, which have a lens of their own
    #[arg(long = "thermal-fov", value_name = "DEG")]
    #[serde(deserialize_with = "as_flag", skip_serializing_if = "Option::is_none")]
    thermal_fov_deg: Option<FovDeg>,
    /// The gimbal's pitch where none is recorded; -90 is straight down
    #[arg(
        long = "gimbal-pitch",
        value_name = "DEG",
        allow_hyphen_values = true,
        conflicts_with = "mount_deg"
    )]
    #[serde(deserialize_with = "as_flag")]
    gimbal_pitch_deg: Option<PitchDeg>,
    /// A .tlog, .BIN, .ulg, .gpx, .csv or .srt log, for frames without a full pose of their own; may be repeated
    #[arg(long = "log", visible_alias = "tlog", value_name = "FILE")]
    #[serde(alias = "log", serialize_with = "as_text")]
    pub tlog: Vec<PathBuf>,
    /// Which aircraft in the log carried the camera
    #[arg(long, value_name = "ID")]
    tlog_system: Option<u8>,
    /// How far the camera's clock is ahead of the log's UTC, such as 17 or 2h17s [default: found from the log]
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    #[serde(deserialize_with = "as_flag")]
    clock_offset: Option<Seconds>,
    /// How the camera is fixed to the airframe [default: on the gimbal if one reports, else 0,-90,0]
    #[arg(long = "mount", value_name = "YAW,PITCH,ROLL", allow_hyphen_values = true)]
    #[serde(deserialize_with = "as_flag")]
    mount_deg: Option<Angles>,
    /// Or the gimbal that the camera is on, by the id that `check` prints
    #[arg(long, value_name = "ID", conflicts_with_all = ["mount_deg", "gimbal_pitch_deg"])]
    #[serde(deserialize_with = "as_flag", skip_serializing_if = "Option::is_none")]
    gimbal: Option<NonZeroU8>,
    /// Whether the gimbal's angles are from the horizon, or from the body as a servo gimbal's are
    #[arg(long, value_name = "horizon|body")]
    #[serde(deserialize_with = "as_flag", skip_serializing_if = "Option::is_none")]
    gimbal_frame: Option<GimbalFrame>,
    /// The ground that one pixel spans, for frames that do not show it [default: the model's]
    #[arg(long, value_name = "CM")]
    #[serde(deserialize_with = "as_flag")]
    ground_cm_per_px: Option<CmPerPx>,
}

/// JSON cannot hold a path that is not UTF-8.
fn as_text<S: Serializer>(paths: &[PathBuf], out: S) -> Result<S::Ok, S::Error> {
    out.collect_seq(paths.iter().map(|path| path.to_string_lossy()))
}

impl FlightSettings {
    /// These, with `file`'s for whatever they leave open.
    pub fn or(&self, file: &FlightSettings) -> Self {
        let lens = if self.focal_35mm.is_some() || self.fov_deg.is_some() { self } else { file };
        let mount = if let Mount::Unstated(..) = self.mount() { file } else { self };
        FlightSettings {
            terrain: if self.terrain.is_empty() { file } else { self }.terrain.clone(),
            launch: self.launch.or(file.launch),
            height_m: self.height_m.or(file.height_m),
            focal_35mm: lens.focal_35mm,
            fov_deg: lens.fov_deg,
            thermal_fov_deg: self.thermal_fov_deg.or(file.thermal_fov_deg),
            gimbal_pitch_deg: mount.gimbal_pitch_deg,
            tlog: if self.tlog.is_empty() { file } else { self }.tlog.clone(),
            tlog_system: self.tlog_system.or(file.tlog_system),
            clock_offset: self.clock_offset.or(file.clock_offset),
            mount_deg: mount.mount_deg,
            gimbal: mount.gimbal,
            gimbal_frame: self.gimbal_frame.or(file.gimbal_frame),
            ground_cm_per_px: self.ground_cm_per_px.or(file.ground_cm_per_px),
        }
    }

    /// These, with a flight's `kept` ones beneath them. A log that is given has its offset found afresh.
    pub fn or_kept(&self, kept: &FlightSettings) -> Self {
        let clock_offset = kept.clock_offset.filter(|_| self.tlog.is_empty());
        self.or(&FlightSettings { clock_offset, ..kept.clone() })
    }

    pub fn check(&self) -> Result<()> {
        anyhow::ensure!(
            self.focal_35mm.is_none() || self.fov_deg.is_none(),
            "give `focal_35mm` or `fov_deg`, not both"
        );
        anyhow::ensure!(
            self.gimbal_pitch_deg.is_none() || self.mount_deg.is_none(),
            "give `gimbal_pitch_deg` or `mount_deg`, not both"
        );
        anyhow::ensure!(
            self.gimbal.is_none() || self.gimbal_pitch_deg.is_none() && self.mount_deg.is_none(),
            "give `gimbal` without `mount_deg` and `gimbal_pitch_deg`, since the gimbal reports its angles"
        );
        Ok(())
    }

    /// Says whether any of them means nothing without a pose.
    pub fn needs_poses(&self) -> bool {
        let [given, none] = [
            &FlightSettings { ground_cm_per_px: None, ..self.clone() },
            &FlightSettings::default(),
        ];
        serde_json::json!(given) != serde_json::json!(none)
    }

    pub fn clock_offset_s(&self) -> Option<f64> {
        self.clock_offset.map(|offset| offset.0)
    }

    pub fn with_clock_offset(self, ahead_s: Option<f64>) -> Self {
        FlightSettings { clock_offset: ahead_s.map(Seconds), ..self }
    }

    /// These, with other logs.
    pub fn with_logs(self, tlog: Vec<PathBuf>) -> Self {
        FlightSettings { tlog, ..self }
    }

    /// Gives these as a flight keeps them, with the logs that it is to have copies of. The terrain is
    /// the mission's, and the launch point is kept apart.
    pub fn to_keep(&self) -> Result<(toml::Table, Vec<KeptFile>)> {
        let logs = self.tlog.iter().map(|log| KeptFile::log(log)).collect::<Result<Vec<_>>>()?;
        let tlog = logs.iter().map(|log| log.path.clone()).collect();
        let kept = FlightSettings { terrain: Vec::new(), launch: None, tlog, ..self.clone() };
        Ok((toml::Table::try_from(kept)?, logs))
    }

    /// A log that an earlier release only named may be gone, and its offset then means nothing.
    pub fn kept_by(flight: &FlightRecord) -> Result<Self> {
        let kept: FlightSettings = flight.positions()?.try_into()?;
        let logs = kept.tlog.iter().map(|log| flight.folder.join(log));
        let tlog: Vec<_> = logs.filter(|log| log.is_file()).collect();
        let clock_offset = kept.clock_offset.filter(|_| !tlog.is_empty());
        Ok(FlightSettings {
            terrain: Vec::new(),
            launch: flight.launch()?,
            tlog,
            clock_offset,
            ..kept
        })
    }

    /// Names a flag that was given and is only for footage after landing, if there is one.
    pub fn flag_for_footage(&self) -> Option<&'static str> {
        let flags = [
            ("--log", !self.tlog.is_empty()),
            ("--tlog-system", self.tlog_system.is_some()),
            ("--clock-offset", self.clock_offset.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    /// Names a flag that was given and says only how to read a log, if there is one.
    pub fn flag_for_logs(&self) -> Option<&'static str> {
        let flags = [
            ("--tlog-system", self.tlog_system.is_some()),
            ("--clock-offset", self.clock_offset.is_some()),
            ("--gimbal", self.gimbal.is_some()),
            ("--gimbal-frame", self.gimbal_frame.is_some()),
        ];
        flags.into_iter().find_map(|(flag, is_given)| is_given.then_some(flag))
    }

    pub fn mount(&self) -> Mount {
        match (self.mount_deg, self.gimbal_pitch_deg, self.gimbal) {
            (Some(angles), ..) => Mount::Fixed(angles.0),
            (_, Some(pitch), _) => Mount::Level(pitch.0),
            (.., Some(id)) => Mount::Gimbal(id.get(), self.gimbal_frame),
            _ => Mount::Unstated(Mount::STRAIGHT_DOWN_DEG, self.gimbal_frame),
        }
    }

    /// Reads the elevation models and the logs.
    pub fn locator(&self) -> Result<Locator> {
        let terrain = (!self.terrain.is_empty())
            .then(|| read_terrain(&self.terrain))
            .transpose()?
            .map(Arc::new);
        self.locator_over(terrain)
    }

    /// Reads the logs. `terrain` includes these settings' own.
    pub fn locator_over(&self, terrain: Option<Arc<Terrain>>) -> Result<Locator> {
        let given_terrain = terrain.as_ref().filter(|_| !self.terrain.is_empty());
        if let Some((terrain, launch)) = given_terrain.zip(self.launch) {
            anyhow::ensure!(
                terrain.elevation_m(launch).is_some(),
                "the elevation model does not cover the launch point; check that latitude comes first"
            );
        }
        let gimbal_pitch_deg = self.gimbal_pitch_deg.map(|pitch| pitch.0);
        let log = (!self.tlog.is_empty())
            .then(|| read_logs(&self.tlog, self.tlog_system, self.mount()))
            .transpose()?;
        if let Some(damage) = log.as_ref().and_then(|log| log.damage.as_ref()) {
            tracing::warn!("{damage}; the rest of it is used");
        }
        Ok(Locator {
            surface: Surface {
                terrain,
                launch: self.launch,
                height_m: self.height_m.map(|height| height.0),
            },
            lens: self
                .focal_35mm
                .map(|focal| LensSetting::Focal35mm(focal.0))
                .or(self.fov_deg.map(|angle| LensSetting::FieldOfViewDeg(angle.0))),
            log,
            thermal_lens: self.thermal_fov_deg.map(|angle| LensSetting::FieldOfViewDeg(angle.0)),
            is_lens_visible_only: false,
            mount_deg: None,
            clock_offset: ClockOffset {
                ahead_s: self.clock_offset.map_or(0.0, |offset| offset.0),
                error_s: Some(0.0),
            },
            gimbal_pitch_deg,
            cm_per_px: self.ground_cm_per_px.map(|size| size.0),
        })
    }
}
