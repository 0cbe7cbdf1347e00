//! Fits the position settings to the footage that `scan` or `locate` is given.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::clocks::{Clock, tie_clocks};
use super::config::FlightSettings;
use crate::geo::{Band, LatLon, Pose, Terrain};
use crate::input::footage::{Glance, Source, find_poses, probe, recorded_poses, stamps};
use crate::input::pose::{FlightLog, Mount, find_launch, lacks_launch};
use crate::pipeline::Locator;

#[derive(Debug, thiserror::Error)]
#[error(
    "the heights are counted from a launch point that the flight does not record, so they cannot be put on the elevation model; give --launch LAT,LON"
)]
pub struct UnknownLaunch;

/// `settings` are the `flags` with others beneath them. Only a flag must take effect, since the
/// config may be the aircraft's too.
pub fn check_flags(
    flags: &FlightSettings,
    settings: &FlightSettings,
    sources: &[Source],
) -> Result<()> {
    let has_poses = |source: &Source| {
        let poses = || probe(&source.path).and_then(|probe| find_poses(&source.path, &probe));
        source.is_video() && poses().is_ok_and(|poses| poses.is_some())
    };
    if !settings.tlog.is_empty() {
        return Ok(());
    }
    if let Some(flag) = flags.flag_for_logs() {
        bail!("{flag} has no effect without a log; give --log FILE, or leave it out");
    }
    if matches!(flags.mount(), Mount::Fixed(_)) && !sources.iter().any(has_poses) {
        bail!(
            "--mount has no effect without a log or a video's subtitles; give --log FILE, or for photos --gimbal-pitch"
        );
    }
    Ok(())
}

/// `mount` is the one that was given for this very footage.
pub fn footage_locator(
    settings: &FlightSettings,
    mount: Mount,
    terrain: Option<Arc<Terrain>>,
    bands: impl Iterator<Item = Band> + Clone,
) -> Result<Locator> {
    let locator = settings.locator_over(terrain)?;
    let has_angles =
        |log: &FlightLog| log.poses.samples().iter().any(|(_, pose)| pose.attitude.is_some());
    let mount_deg = if let Mount::Fixed(angles_deg) = mount { Some(angles_deg) } else { None };
    let has = |wanted| bands.clone().any(|band| band == wanted);
    Ok(Locator {
        mount_deg: mount_deg.filter(|_| !locator.log.as_ref().is_some_and(has_angles)),
        is_lens_visible_only: has(Band::Thermal) && has(Band::Visible),
        ..locator
    })
}

/// Ties the camera's clock to the locator's log, if it has one. `given_s` is the user's own figure.
pub fn with_cameras_clock(
    locator: Locator,
    glances: &[&Glance],
    given_s: Option<f64>,
) -> Result<Locator> {
    let Some(log) = &locator.log else { return Ok(locator) };
    let clock_offset = tie_clocks(log, &stamps(glances), Clock::Camera, given_s)?.offset;
    Ok(Locator { clock_offset, ..locator })
}

/// Heights above the launch point mean nothing on an elevation model without that point.
pub fn launch_for(
    Locator { surface, log, .. }: &Locator,
    glances: &[&Glance],
) -> Result<Option<LatLon>, UnknownLaunch> {
    let is_settled = surface.launch.is_some() || surface.height_m.is_some();
    let Some(terrain) = surface.terrain.as_ref().filter(|_| !is_settled) else {
        return Ok(surface.launch);
    };
    let (logged, recorded) = (logged_poses(log.as_ref()), recorded_poses(glances));
    let is_needed = |pose: &Pose| lacks_launch(pose) && terrain.elevation_m(pose.place).is_some();
    // A log may name its home only after its first positions.
    let has_home = logged.iter().any(|pose| pose.launch.is_some());
    if !recorded.iter().chain(logged.iter().filter(|_| !has_home)).any(is_needed) {
        return Ok(None);
    }
    let found = find_launch(&[logged, recorded]);
    let launch =
        found.filter(|&launch| terrain.elevation_m(launch).is_some()).ok_or(UnknownLaunch)?;
    tracing::info!("the flight took off at {:.5}, {:.5}", launch.lat, launch.lon);
    Ok(Some(launch))
}

pub fn logged_poses(log: Option<&FlightLog>) -> Vec<Pose> {
    log.iter().flat_map(|log| log.poses.samples()).map(|&(_, pose)| pose).collect()
}
