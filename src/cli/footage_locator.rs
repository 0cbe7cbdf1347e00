//! Fits the position settings to the footage that `scan` or `locate` is given.

use anyhow::{Result, bail};

use super::config::FlightSettings;
use crate::geo::Band;
use crate::input::footage::{Source, find_subtitles, probe, stamps};
use crate::input::pose::{FlightLog, Mount, Stamp, find_clock_offset};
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
            None => warn_of_clock(log, &stamps),
        }
    }
    Ok(locator)
}

fn warn_of_clock(log: &FlightLog, stamps: &[Stamp]) {
    let Some([first_s, last_s]) = log.span_s().filter(|_| !stamps.is_empty()) else { return };
    let within = |hours: i8| {
        let is_within =
            |own: &&Stamp| (first_s..=last_s).contains(&(own.taken_s - 3600.0 * f64::from(hours)));
        stamps.iter().filter(is_within).count()
    };
    let advice = match (-14..=14).max_by_key(|&hours| (within(hours), hours == 0)) {
        Some(hours) if hours != 0 && within(hours) > 0 => format!("the pictures fit it with about --clock-offset {hours}h, plus the seconds by which the camera is fast"),
        _ if within(0) > 0 => "it is taken to show UTC exactly, and each second of error moves the pins by a second's flight; give --clock-offset".to_owned(),
        _ => "check that the log is of this flight, and give --clock-offset".to_owned(),
    };
    tracing::warn!("the offset of the camera's clock cannot be found from the log; {advice}");
}
