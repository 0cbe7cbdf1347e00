//! `sarspot scan`

use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::areas::AreaOptions;
use super::config::ranges::VideoFps;
use super::config::{Config, FlightSettings, LinkConfig};
use super::console::count;
use super::events::EventOptions;
use super::footage_locator::{
    UnknownLaunch, check_flags, footage_locator, launch_for, logged_poses, with_cameras_clock,
};
use super::options::{ColourOptions, SearchOptions, StartedSearch, ThresholdOptions};
use super::prepare::place_again;
use super::scan_output::{Output, Searched, footage_in_words, tell_summary};
use crate::app::events::Events;
use crate::app::scan::{Card, Job, Scan, ScanLink, annotate};
use crate::detect::Effort;
use crate::domain::{DateOrder, Run, SOME_UNREADABLE, parse_moment};
use crate::input::footage::{
    Sampling, Source, VideoSettings, list_sources, recorded_poses, require_ffmpeg,
};
use crate::link::LinkUrl;
use crate::mission::export::passed_over;
use crate::mission::store::{
    ANNOTATED_FOLDER, Elevation, KeptFile, Mission, RunSettings, RunSetup, ScanSetup, ScanWriter,
    is_own_output,
};
use crate::pipeline::Locator;

#[derive(clap::Args)]
pub struct Args {
    /// Photos, videos, or folders to search at any depth
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The mission folder; footage that it has is searched again, and other footage is another flight
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    thresholds: ThresholdOptions,
    #[command(flatten)]
    colours: ColourOptions,
    #[command(flatten)]
    pub events: EventOptions,
    /// Send alerts as MAVLink: serial:PATH:BAUD, udpin:HOST:PORT, udpout:HOST:PORT or tcp:HOST:PORT
    #[arg(long, value_name = "URL")]
    link: Option<LinkUrl>,
    /// The vehicle's MAVLink system id
    #[arg(long, value_name = "ID", default_value_t = 1, value_parser = clap::value_parser!(u8).range(1..))]
    system_id: u8,
    /// How long to wait for a dead link after the last frame
    #[arg(long, value_name = "SECONDS", default_value_t = 10)]
    link_wait: u32,
    /// Also write the videos, and the photos with alerts, with the alerts marked
    #[arg(long)]
    annotate: bool,
    /// Search every Nth frame [default: enough to see each spot of ground about four times]
    #[arg(long, value_name = "N", help_heading = "Video")]
    every: Option<NonZeroU64>,
    /// The frame rate of raw H.264 or MJPEG, which has no timestamps
    #[arg(long, value_name = "FPS", help_heading = "Video")]
    video_fps: Option<VideoFps>,
    /// The camera's clock at the first frame, for --log [default: from the file]
    #[arg(long, value_name = "TIME", value_parser = moment, help_heading = "Video")]
    video_start: Option<f64>,
    #[command(flatten)]
    areas: AreaOptions,
    #[command(flatten)]
    flight: FlightSettings,
    #[command(flatten)]
    radio: LinkConfig,
}

fn moment(text: &str) -> Result<f64, &'static str> {
    let [one, other] =
        [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| parse_moment(text, order));
    let moment = one.filter(|moment| moment.has_seconds && one == other);
    Ok(moment.ok_or("write it like 2026-06-23T16:33:04")?.since_1970_s)
}

/// This is one flight's part of the scan, with all that could be refused already settled.
struct Part {
    job: Job,
    sources: Vec<Source>,
    locator: Locator,
    run: RunSetup,
    logs: Vec<KeptFile>,
}

/// This is what all the parts of one command share.
struct Session<'a> {
    args: &'a Args,
    config: Config,
    /// These are the flags for positions, with the config's beneath them.
    given: FlightSettings,
    card: Card<'a>,
    video: VideoSettings,
    mission: Mission,
    elevation: Elevation,
    search: StartedSearch,
}

pub fn run(args: &Args, events: &Events) -> Result<ExitCode> {
    let (start, config) = (Instant::now(), args.search.config()?);
    let mut listing = list_sources(&args.inputs, is_own_output)?;
    listing.sort_by_camera();
    let (video, areas) = (args.video(&listing.sources)?, args.areas.to_keep(&config)?);
    let (given, mission) = (args.flight.or(&config.flight), Mission::open_to_add(&args.out)?);
    let may_fit = mission.exists() || !given.terrain.is_empty() || !given.tlog.is_empty();
    let card = Card::of(&listing.sources, may_fit)?;
    let terrain =
        mission.terrain_with(&[given.terrain.clone(), card.recorders_terrain()?].concat())?;
    let search = args.search.start(&config, Effort::Thorough, args.thresholds, &args.colours)?;
    let elevation = Elevation::read(terrain)?;
    let session = Session { args, config, given, card, video, mission, elevation, search };
    let jobs = session.card.jobs_in(&session.mission)?;
    let is_only_job = jobs.len() == 1;
    let mut parts = jobs
        .into_iter()
        .map(|job| session.part(job, is_only_job, &listing.sources))
        .collect::<Result<Vec<_>>>()?;
    session.link()?;

    // Every flight joins before any is searched, so that one that is never reached shows as unfinished.
    let Session { card, mission, elevation, search, .. } = &session;
    mission.keep(&areas, &elevation.files)?;
    let folders = parts
        .iter_mut()
        .map(|part| card.join(&mut part.job, mission))
        .collect::<Result<Vec<_>>>()?;
    let mission = Mission::open_to_add(&args.out)?;
    let listed = mission
        .flights
        .iter()
        .map(|flight| flight.unsupported())
        .collect::<Result<Vec<_>>>()?
        .concat();
    let mut unsupported: Vec<String> =
        listing.unsupported.iter().map(|file| file.name.clone()).collect();
    unsupported.retain(|name| !listed.contains(name) || is_only_job);
    tracing::info!(
        "searching {} with model {} on {}, {}{}",
        footage_in_words(&listing.sources),
        search.model.title(),
        search.model.engine(),
        count(args.search.threads(&session.config).get(), "thread"),
        if args.search.model.is_chosen(&session.config) {
            ""
        } else {
            "; any heat pictures get their own model"
        }
    );
    events.follow(&args.out, 0);
    let (mut output, mut searched) =
        (Output::new(listing.sources.len(), events.clone()), Vec::new());
    for (part, folder) in parts.iter().zip(&folders).filter(|(part, _)| part.job.has_files()) {
        let flight = mission.flights.iter().find(|flight| flight.folder == *folder);
        output.begin_flight(
            flight.map(|flight| flight.alert_prefix()).unwrap_or_default(),
            &searched,
        );
        let letter = flight.map(|flight| flight.letter()).unwrap_or_default();
        searched.push(session.search_part(
            part,
            folder,
            letter,
            &std::mem::take(&mut unsupported),
            &output,
        )?);
    }
    output.end_progress();

    let write_error = searched.iter_mut().find_map(|flight| flight.summary.write_error.take());
    // The mission may have been given more terrain while this ran.
    let terrain = mission.terrain_with(&[])?;
    let is_newer =
        terrain.name_with(None) != elevation.files.name_with(None) && write_error.is_none();
    let newer = is_newer.then(|| Elevation::read(terrain)).transpose()?;
    let elevation = newer.as_ref().unwrap_or(elevation);
    let placing =
        if write_error.is_none() { place_again(&mission, elevation)? } else { Vec::new() };
    let placing: Vec<String> = placing.into_iter().map(|(_, words)| words).collect();
    tell_summary(&searched, &listing, &mission, placing, start.elapsed(), events)?;
    if let Some(error) = write_error {
        return Err(error.context(
            "the results are incomplete; free some space, and resume with the same command",
        ));
    }
    let unsent: usize = searched.iter().map(Searched::unsent).sum();
    ensure!(
        unsent == 0,
        "{} could not be sent, because the link was down; all are kept in {}",
        count(unsent, "alert"),
        args.out.display()
    );
    let is_whole = listing.unsupported.is_empty() && searched.iter().all(Searched::is_whole);
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::from(SOME_UNREADABLE) })
}

impl Session<'_> {
    /// What a flight was searched or placed with before holds for it, unless the user says otherwise.
    fn part(&self, job: Job, is_only_job: bool, all_sources: &[Source]) -> Result<Part> {
        let Session { args, card, given, mission, elevation, .. } = self;
        let flight = job.flight(mission);
        let kept = flight.map(FlightSettings::kept_by).transpose()?.unwrap_or_default();
        let settings = given.or_kept(&kept);
        check_flags(&args.flight, &settings, all_sources)?;
        let (sources, glances) = (card.sources_of(&job), card.glances_of(&job));
        let bands = sources.iter().filter_map(Source::named_band);
        let locator = footage_locator(
            &settings,
            args.flight.or(&kept).mount(),
            elevation.terrain.clone(),
            bands,
        )?;
        // A start that the user gives is on the log's clock unless they say otherwise.
        let given_s = settings.clock_offset_s().or(args.video_start.map(|_| 0.0));
        let mut locator = with_cameras_clock(locator, &Vec::from_iter(&card.glances), given_s)?;
        locator.surface.launch = match launch_for(&locator, &glances) {
            Ok(launch) => launch,
            Err(UnknownLaunch) => {
                let poses = [recorded_poses(&glances), logged_poses(locator.log.as_ref())].concat();
                let flown_s = glances
                    .iter()
                    .flat_map(|glance| &glance.samples)
                    .find_map(|sample| sample.taken_s);
                let prepared = mission.prepared_launch_for(&poses, flown_s)?;
                // Terrain that was not asked for here must not hold up the search. The launch point can come later.
                ensure!(prepared.is_some() || given.terrain.is_empty(), UnknownLaunch);
                // Which of several new flights took off there is settled once they are stored.
                prepared.filter(|_| is_only_job)
            }
        };
        let (positions, logs) = settings.to_keep()?;
        let run = self.search.setup.clone();
        let settings = RunSettings {
            every: args.every.map(NonZeroU64::get),
            video_fps: self.video.sampling.raw_fps,
            video_start_s: args.video_start,
            positions,
            ..run.settings
        };
        Ok(Part { job, sources, locator, run: RunSetup { settings, ..run }, logs })
    }

    fn search_part(
        &self,
        Part { job, sources, locator, run, logs }: &Part,
        folder: &Path,
        letter: String,
        unsupported: &[String],
        output: &Output,
    ) -> Result<Searched> {
        let launch = locator.surface.launch;
        let setup = ScanSetup {
            run: run.clone(),
            sources: self.card.rows(job),
            unsupported,
            unrecorded: job.unrecorded.as_deref(),
            launch,
            placed_with: self.elevation.files.name_with(launch),
        };
        let mut writer = ScanWriter::open(folder, &setup)?;
        logs.iter().try_for_each(|log| log.keep_in(folder))?;
        let (models, threads) = (&self.search.models, self.args.search.threads(&self.config));
        let scan =
            Scan { sources, video: self.video, locator, models, threads, link: self.link()? };
        let summary = scan.run(&mut writer, output)?;
        let alerts = writer.flight().alerts()?;
        let searched = Searched {
            letter,
            files: sources.len(),
            alerts: if summary.write_error.is_some() { summary.alerts } else { alerts.len() },
            new_alerts: (!writer.is_first_run())
                .then(|| alerts.iter().filter(|row| row.is_new).count()),
            was_finished: writer.was_finished,
            passed_over: passed_over(writer.flight())?,
            summary,
        };
        if searched.summary.write_error.is_none() {
            if self.args.annotate {
                let annotated = folder.join(ANNOTATED_FOLDER);
                tracing::info!("marking the alerts in {}", annotated.display());
                annotate(&writer, sources, self.video.sampling, &annotated)?;
            }
            writer.finish()?;
        }
        Ok(searched)
    }

    /// The config's key is read only with `--link`, so that a scan without one never needs it.
    fn link(&self) -> Result<Option<ScanLink>> {
        let Args { link, radio, link_wait, system_id, .. } = self.args;
        let Some(url) = link.clone() else { return Ok(None) };
        let (settings, patience_s) = (radio.or(&self.config.link)?, (*link_wait).into());
        Ok(Some(ScanLink { url, settings, system_id: *system_id, patience_s, run: Run::random() }))
    }
}

impl Args {
    /// Without ffmpeg, photos are still searched and each video is named as unread.
    fn video(&self, sources: &[Source]) -> Result<VideoSettings> {
        if sources.iter().all(Source::is_video) {
            require_ffmpeg()?;
        }
        let videos = sources.iter().filter(|source| source.is_video()).count();
        ensure!(
            videos <= 1 || self.video_start.is_none(),
            "--video-start fits one video, and there are {videos}; scan each on its own"
        );
        let sampling =
            Sampling { every: self.every, raw_fps: self.video_fps.map(|fps| fps.0), from_s: None };
        Ok(VideoSettings { sampling, start_s: self.video_start })
    }
}
