//! `sarspot place`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, bail, ensure};

use super::clocks::{Clock, Tie, count_within, tie_clocks};
use super::config::{Config, FlightSettings};
use super::console::{count, say, say_outcome};
use super::footage_locator::{footage_locator, logged_poses};
use super::prepare::place_again;
use crate::domain::clock_text;
use crate::geo::{Band, Lens};
use crate::input::footage::{Glance, has_extension, list_sources, read_photo};
use crate::input::pose::{FlightLog, Stamp, VideoPoses, find_launch, log_of_photos, read_srt_file};
use crate::mission::store::{Elevation, FlightRecord, Kind, LockedFlight, Mission, is_own_output};
use crate::pipeline::{Locator, MeasuredFrame};

/// A frame within this of the log is of its flight, and loses any place that a worse offset gave it.
const OWN_FLIGHT_S: f64 = 30.0;
/// A camera may crop its video, so a photo's lens is the stream's only to within this share.
const PHOTOS_LENS_ERROR: f64 = 0.25;
/// These many settle a clock.
const MOST_STAMPS: usize = 160;

#[derive(clap::Args)]
pub struct Args {
    /// The mission
    #[arg(value_name = "DIR")]
    mission: PathBuf,
    /// The card, whose geotagged photos stand in for a log of a live stream; may be repeated
    #[arg(long, value_name = "DIR", conflicts_with = "tlog")]
    photos: Vec<PathBuf>,
    /// The letter of the flight that the log is of [default: whichever it fits]
    #[arg(long = "flight", value_name = "LETTER")]
    letter: Option<String>,
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    flight: FlightSettings,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let given = args.flight.or(&Config::load_or_default(args.config.as_deref())?.flight);
    ensure!(
        !given.tlog.is_empty() || !args.photos.is_empty(),
        "give the flight's log or its videos' subtitles with --log FILE, or its geotagged photos with --photos DIR"
    );
    let mission = Mission::open(std::slice::from_ref(&args.mission))?;
    let elevation = Elevation::read(mission.terrain_with(&given.terrain)?)?;
    let chosen = args.letter.as_deref().map(|letter| mission.flight(letter)).transpose()?;
    let mut flights = Vec::new();
    for flight in
        mission.flights.iter().filter(|flight| chosen.is_none_or(|chosen| chosen.uid == flight.uid))
    {
        let frames = flight.measured_frames()?;
        if frames.iter().any(|frame| frame.capture_for_log().is_some()) {
            flights.push((flight, frames));
        }
    }
    ensure!(
        !flights.is_empty(),
        "{} has no frames that have a time and lack a pose",
        args.mission.display()
    );

    let subtitles = given.tlog.iter().filter(|path| has_extension(path, &["srt"]));
    let subtitles = subtitles.map(|path| read_srt_file(path)).collect::<Result<Vec<_>>>()?;
    let (photos_log, photos_lens) = args.photos_as_log()?.unzip();
    let is_log_local = photos_log.is_some() || !subtitles.is_empty();
    let mut log = photos_log.or(given.locator_over(None)?.log);
    let covered =
        covered_flights(log.as_ref().context("the log is empty")?, flights, &given, is_log_local)?;
    mission.keep(&[], &elevation.files)?;

    let (mut placed, mut all) = (0, 0);
    for (flight, tie) in covered {
        let settings =
            given.or_kept(&FlightSettings::kept_by(flight)?).with_logs(given.tlog.clone());
        let mut locked = LockedFlight::open(&flight.folder).with_context(|| {
            format!(
                "cannot change {} unless its search has stopped and the disk can be written",
                flight.folder.display()
            )
        })?;
        let mut frames = locked.record.measured_frames()?;
        let bands = frames.iter().filter_map(|frame| frame.measured.as_ref());
        let bands =
            bands.map(|measured| if measured.is_thermal { Band::Thermal } else { Band::Visible });
        // The log is read again, since the flight's own settings may say how its camera was mounted.
        let locator =
            footage_locator(&settings, args.flight.mount(), elevation.terrain.clone(), bands)?;
        let locator =
            Locator { clock_offset: tie.offset, log: locator.log.or(log.take()), ..locator };
        placed += look_up(&mut frames, &locator, &tie, &subtitles, photos_lens.flatten());
        all += frames.iter().filter(|frame| frame.capture_for_log().is_some()).count();

        let found = || find_launch(&[logged_poses(locator.log.as_ref())]);
        let launch = given.launch.or(flight.launch()?).or_else(found);
        launch.map_or(Ok(()), |launch| flight.set_launch(launch))?;
        let sure_s = (!tie.is_doubtful).then_some(tie.offset.ahead_s);
        let (positions, logs) = settings.with_clock_offset(sure_s).to_keep()?;
        logs.iter().try_for_each(|file| file.keep_in(&flight.folder))?;
        locked.place(&frames, &elevation.footing(launch), Some(&positions))?;
        say(&format!("The pictures' clock is {:+.1} s from the log's.", tie.offset.ahead_s));
        log = locator.log;
    }
    place_again(&mission, &elevation)?.iter().for_each(|(_, words)| say(words));

    let mut alerts = Vec::new();
    mission
        .flights
        .iter()
        .try_for_each(|flight| flight.alerts_with_added().map(|rows| alerts.extend(rows)))?;
    let pins = alerts.iter().filter(|row| row.alert.position.is_some()).count();
    say_outcome(&format!(
        "The log covers {placed} of {}. {pins} of {} now have a position.",
        count(all, "frame"),
        count(alerts.len(), "alert")
    ));
    say(&format!("Next: sarspot review {}", args.mission.display()));
    Ok(ExitCode::SUCCESS)
}

impl Args {
    /// Also gives the first photo's lens.
    fn photos_as_log(&self) -> Result<Option<(FlightLog, Option<Lens>)>> {
        if self.photos.is_empty() {
            return Ok(None);
        }
        let mut photos = list_sources(&self.photos, is_own_output)?.sources;
        photos.retain(|source| !source.is_video() && source.named_band() != Some(Band::Thermal));
        let samples = photos.iter().flat_map(|photo| Glance::at(photo, false).samples);
        let log = log_of_photos(
            samples.filter_map(|sample| sample.taken_s.zip(sample.pose)).collect(),
        )
        .context("the photos cannot stand in for a log; give the flight's with --log FILE")?;
        let lens = photos
            .iter()
            .find_map(|photo| read_photo(&photo.path).ok())
            .and_then(|frame| frame.capture.lens);
        Ok(Some((log, lens.and_then(|lens| Lens::checked(lens.focal, PHOTOS_LENS_ERROR)))))
    }
}

fn stamps_of(frames: &[MeasuredFrame]) -> Vec<Stamp> {
    let stamp = |frame: &MeasuredFrame| {
        let capture = frame.capture_for_log()?;
        let place = capture.pose.ok().map(|pose| pose.place);
        Some(Stamp { taken_s: capture.taken_s?, place, is_still: capture.stream_s.is_none() })
    };
    frames.iter().filter_map(stamp).collect()
}

/// Gives the flights that the log is of. All cards are taken to have one clock, and all live searches another.
fn covered_flights<'a>(
    log: &FlightLog,
    flights: Vec<(&'a FlightRecord, Vec<MeasuredFrame>)>,
    given: &FlightSettings,
    is_log_local: bool,
) -> Result<Vec<(&'a FlightRecord, Tie)>> {
    let (cards, live): (Vec<_>, Vec<_>) =
        flights.into_iter().partition(|(flight, _)| flight.kind == Kind::Scan);
    let shift = |frame: &MeasuredFrame| Some((frame.taken_s?, frame.unplaced?.shift_per_s?));
    let shifts: Vec<_> = live.iter().flat_map(|(_, frames)| frames).filter_map(shift).collect();
    let (mut covered, mut all_stamps) = (Vec::new(), Vec::new());
    for (flights, clock) in
        [(&live, Clock::Computer { shifts: &shifts, is_log_local }), (&cards, Clock::Camera)]
    {
        let stamps: Vec<Vec<Stamp>> = flights.iter().map(|(_, frames)| stamps_of(frames)).collect();
        let together = stamps.concat();
        let most = if let Clock::Camera = clock { MOST_STAMPS } else { usize::MAX };
        let sample: Vec<_> =
            together.iter().copied().step_by(together.len().div_ceil(most).max(1)).collect();
        if sample.is_empty() {
            continue;
        }
        let tie = tie_clocks(log, &sample, clock, given.clock_offset_s())?;
        let mut spans_s: Vec<[f64; 2]> = Vec::new();
        for ((flight, _), stamps) in flights.iter().zip(&stamps) {
            if count_within(log, stamps, tie.offset.ahead_s) > 0 {
                let [first_s, last_s] = span_s(stamps);
                ensure!(
                    spans_s.iter().all(|&[from_s, to_s]| last_s < from_s || to_s < first_s),
                    "several flights were in the air during the log; say which it is of, with --flight LETTER"
                );
                spans_s.push([first_s, last_s]);
                covered.push((*flight, tie));
            }
        }
        all_stamps.extend(together);
    }
    if covered.is_empty() {
        let [[from, to], [first, last]] = [span_s(&all_stamps), log.span_s().unwrap_or_default()]
            .map(|span_s| span_s.map(clock_text));
        bail!(
            "the pictures are from {from} to {to}, and the log from {first} to {last}, so nothing was changed; give this flight's log, or --clock-offset"
        );
    }
    Ok(covered)
}

fn span_s(stamps: &[Stamp]) -> [f64; 2] {
    let times_s = || stamps.iter().map(|stamp| stamp.taken_s);
    [times_s().reduce(f64::min), times_s().reduce(f64::max)].map(Option::unwrap_or_default)
}

/// Counts the frames that have a pose by the log. Those from before or after it keep what their own logs gave them.
fn look_up(
    frames: &mut [MeasuredFrame],
    locator: &Locator,
    tie: &Tie,
    subtitles: &[VideoPoses],
    photos_lens: Option<Lens>,
) -> usize {
    let Some(log) = &locator.log else { return 0 };
    let ([first_s, last_s], mut placed) = (log.span_s().unwrap_or_default(), 0);
    for frame in frames.iter_mut().filter(|frame| frame.capture_for_log().is_some()) {
        let Some((taken_s, size_px)) = frame.taken_s.zip(frame.size_px) else { continue };
        let time_s = taken_s - tie.offset.ahead_s;
        if (first_s - OWN_FLIGHT_S..=last_s + OWN_FLIGHT_S).contains(&time_s) {
            let of_subtitles = |subtitles: &VideoPoses| {
                subtitles.capture(time_s - subtitles.start_s?, size_px.into()).lens
            };
            let is_thermal = frame.measured.as_ref().is_some_and(|measured| measured.is_thermal);
            let lens =
                subtitles.iter().find_map(of_subtitles).or(photos_lens.filter(|_| !is_thermal));
            frame.look_up(locator, lens, tie.is_doubtful);
            placed += usize::from(log.poses.around(time_s).is_some());
        }
    }
    placed
}
