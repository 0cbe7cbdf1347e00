//! Fits the position settings to the footage that `scan` or `locate` is given.

use anyhow::{Context, Result, bail};

use super::config::FlightSettings;
use crate::geo::{Band, LatLon, Pose};
use crate::input::footage::{Source, find_subtitles, probe, sampled_poses, stamps};
use crate::input::pose::{FlightLog, Mount, Stamp, find_clock_offset, find_launch, lacks_launch};
use crate::pipeline::Locator;

/// `settings` are the `flags` with the config's beneath them. Only a flag must take effect, since
/// the config may be the aircraft's too.
pub fn footage_locator(
    flags: &FlightSettings,
    settings: &FlightSettings,
    sources: &[Source],
    video_start_s: Option<f64>,
) -> Result<Locator> {
    let has_subtitles = |source: &Source| {
        source.is_video()
            && probe(&source.path)
                .and_then(|own| find_subtitles(&source.path, &own))
                .is_ok_and(|own| own.is_some())
    };
    let mount_deg =
        if let Mount::Fixed(angles_deg) = flags.mount() { Some(angles_deg) } else { None };
    if settings.tlog.is_empty() {
        if let Some(flag) = flags.flag_for_logs() {
            bail!("{flag} has no effect without a log; give --log FILE, or leave it out");
        }
        if mount_deg.is_some() && !sources.iter().any(has_subtitles) {
            bail!(
                "--mount has no effect without a log or a video's subtitles; give --log FILE, or for photos --gimbal-pitch"
            );
        }
    }
    let mut locator = settings.locator()?;
    let has_angles =
        |log: &FlightLog| log.poses.samples().iter().any(|(_, pose)| pose.attitude.is_some());
    locator.mount_deg = mount_deg.filter(|_| !locator.log.as_ref().is_some_and(has_angles));
    let has = |band| sources.iter().any(|source| source.named_band() == Some(band));
    locator.is_lens_visible_only = has(Band::Thermal) && has(Band::Visible);

    locator.surface.launch = launch_for(&locator, sources)?;

    // A start that the user gives is on the log's clock unless they say otherwise.
    if let Some(log) =
        locator.log.as_ref().filter(|_| !settings.has_clock_offset() && video_start_s.is_none())
    {
        let stamps = stamps(sources);
        match find_clock_offset(log, &stamps) {
            Some((offset, evidence)) => {
                tracing::info!(
                    "the camera's clock is {:+.1} s from the log's, by {evidence}",
                    offset.ahead_s
                );
                locator.clock_offset = offset;
            }
            None => {
                warn_of_clock(log, &stamps);
                locator.clock_offset.error_s = None;
            }
        }
    }
    Ok(locator)
}

/// Heights above the launch point mean nothing on an elevation model without that point.
fn launch_for(
    Locator { surface, log, .. }: &Locator,
    sources: &[Source],
) -> Result<Option<LatLon>> {
    let is_settled = surface.launch.is_some() || surface.height_m.is_some();
    let Some(terrain) = surface.terrain.as_ref().filter(|_| !is_settled) else {
        return Ok(surface.launch);
    };
    let logged: Vec<Pose> =
        log.iter().flat_map(|own| own.poses.samples()).map(|own| own.1).collect();
    let own = sampled_poses(sources);
    let is_needed = |pose: &Pose| lacks_launch(pose) && terrain.elevation_m(pose.place).is_some();
    // A log may name its home only after its first positions.
    let has_home = logged.iter().any(|pose| pose.launch.is_some());
    if !own.iter().chain(logged.iter().filter(|_| !has_home)).any(is_needed) {
        return Ok(None);
    }
    let launch = find_launch(&[logged, own]).filter(|&own| terrain.elevation_m(own).is_some()).context(
        "the heights are counted from a launch point that the flight does not record, so they cannot be put on the elevation model; give --launch LAT,LON",
    )?;
    tracing::info!("the flight took off at {:.5}, {:.5}", launch.lat, launch.lon);
    Ok(Some(launch))
}

fn warn_of_clock(log: &FlightLog, stamps: &[Stamp]) {
    let Some([first_s, last_s]) = log.span_s().filter(|_| !stamps.is_empty()) else { return };
    let within = |hours: i8| {
        let is_within =
            |own: &&Stamp| (first_s..=last_s).contains(&(own.taken_s - 3600.0 * f64::from(hours)));
        stamps.iter().filter(is_within).count()
    };
    let advice = match (-14..=14).max_by_key(|&hours| (within(hours), hours == 0)) {
        Some(hours) if hours != 0 && within(hours) > 0 => format!(
            "the pictures fit it with about --clock-offset {hours}h, plus the seconds by which the camera is fast"
        ),
        _ if within(0) > 0 => {
            "give --clock-offset with the seconds by which the camera is fast, or 0 if it is right"
                .to_owned()
        }
        _ => "check that the log is of this flight, and give --clock-offset".to_owned(),
    };
    tracing::warn!(
        "the offset of the camera's clock cannot be found from the log, so pins from the log hold the whole flight, and their ground does not count as searched; {advice}"
    );
}
