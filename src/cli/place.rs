//! `sarspot place`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::config::{Config, FlightSettings};
use super::console::{count, say};
use super::footage_locator::footage_locator;
use crate::domain::clock_text;
use crate::input::footage::has_extension;
use crate::input::pose::{ClockOffset, FlightLog, find_offset_by_motion, read_srt_file};
use crate::mission::store::{FlightRecord, Placer};
use crate::pipeline::UnplacedFrame;

/// A stream's delay is known only this well.
const GIVEN_ERROR_S: f64 = 1.0;
/// A laptop that was last online some days ago is out by less.
const UNCHECKED_ERROR_S: f64 = 5.0;
/// A frame within this of the log is of its flight, and loses any place that a worse offset gave it.
const OWN_FLIGHT_S: f64 = 30.0;

#[derive(clap::Args)]
pub struct Args {
    /// The folder that `watch` wrote
    #[arg(value_name = "DIR")]
    mission: PathBuf,
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flight: FlightSettings,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let settings = args.flight.or(&Config::load_or_default(args.config.as_deref())?.flight);
    let mut locator = footage_locator(&args.flight, &settings, &[], None)?;
    let log = locator
        .log
        .as_ref()
        .context("give the flight's log or its videos' subtitles with --log FILE")?;
    let subtitles = settings.tlog.iter().filter(|path| has_extension(path, &["srt"]));
    let subtitles = subtitles.map(|path| read_srt_file(path)).collect::<Result<Vec<_>>>()?;
    let mut placer = Placer::open(&args.mission)?;
    ensure!(!placer.frames.is_empty(), "{} has no frames that lack a pose", args.mission.display());

    let shifts: Vec<_> =
        placer.frames.iter().filter_map(|own| Some((own.taken_s, own.kept.shift_per_s?))).collect();
    let offset = if settings.has_clock_offset() {
        ClockOffset { error_s: Some(GIVEN_ERROR_S), ..locator.clock_offset }
    } else if let Some(found) = find_offset_by_motion(log, &shifts) {
        say(&format!(
            "By the picture's motion, the stream's clock is {:+.1} s from the log's.",
            found.ahead_s
        ));
        found
    } else {
        let ahead_s = zone_s(log, &placer.frames, !subtitles.is_empty())?;
        tracing::warn!(
            "the picture's motion does not tie the two clocks, so they are taken to be right within {UNCHECKED_ERROR_S} s, and no ground counts as searched; check this computer's clock, and give --clock-offset {ahead_s}, plus the seconds by which it is fast"
        );
        placer.frames.iter_mut().for_each(|own| own.is_sound = false);
        ClockOffset { ahead_s, error_s: Some(UNCHECKED_ERROR_S) }
    };
    let (placed, all) = (frames_within(log, &placer.frames, offset.ahead_s), placer.frames.len());
    ensure!(placed > 0, mismatch(log, &placer.frames));
    // Frames of the mission's other flights keep what their own logs gave them.
    let [first_s, last_s] = log.span_s().unwrap_or_default().map(|own| own + offset.ahead_s);
    placer
        .frames
        .retain(|own| (first_s - OWN_FLIGHT_S..=last_s + OWN_FLIGHT_S).contains(&own.taken_s));
    locator.clock_offset = offset;
    locator.is_lens_visible_only = [true, false]
        .iter()
        .all(|&kind| placer.frames.iter().any(|own| own.kept.is_thermal == kind));
    placer.store(|frame| {
        let lens = subtitles.iter().find_map(|own| {
            own.capture(frame.taken_s - offset.ahead_s - own.start_s?, frame.size_px.into()).lens
        });
        frame.placed(&locator, lens)
    })?;

    let alerts = FlightRecord::open(&args.mission)?.alerts_with_added()?;
    let pins = alerts.iter().filter(|own| own.alert.position.is_some()).count();
    say(&format!(
        "The log covers {placed} of {}. {pins} of {} now have a position.",
        count(all, "frame"),
        count(alerts.len(), "alert")
    ));
    say(&format!("Next: sarspot review {}", args.mission.display()));
    Ok(ExitCode::SUCCESS)
}

fn frames_within(log: &FlightLog, frames: &[UnplacedFrame], ahead_s: f64) -> usize {
    frames.iter().filter(|own| log.poses.around(own.taken_s - ahead_s).is_some()).count()
}

/// A log is in UTC, as the frames are. Subtitles are in local time, and do not say which.
fn zone_s(log: &FlightLog, frames: &[UnplacedFrame], is_local: bool) -> Result<f64> {
    let zones_s = (-28..=28)
        .filter(|&own| is_local || own == 0)
        .map(|half_hours| 1800.0 * f64::from(half_hours));
    match zones_s.filter(|&own| frames_within(log, frames, own) > 0).collect::<Vec<_>>()[..] {
        [] => bail!(mismatch(log, frames)),
        [only] => Ok(only),
        _ => bail!(
            "the subtitles fit the stream in several time zones; give --clock-offset, such as -2h where local time is two hours ahead of UTC"
        ),
    }
}

fn mismatch(log: &FlightLog, frames: &[UnplacedFrame]) -> String {
    let [from, to] =
        [frames.first(), frames.last()].map(|own| clock_text(own.map_or(0.0, |own| own.taken_s)));
    let [first, last] = log.span_s().unwrap_or_default().map(clock_text);
    format!(
        "the stream ran from {from} to {to} UTC, and the log from {first} to {last}, so nothing was changed; give this flight's log, or --clock-offset"
    )
}
