//! `sarspot scan`

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Instant;

use anyhow::{Result, ensure};

use super::areas::AreaOptions;
use super::config::{Config, FlightSettings, LinkConfig, Within};
use super::console::{count, progress_bar};
use super::footage_locator::footage_locator;
use super::options::{ColourOptions, SearchOptions, ThresholdOptions};
use super::scan_output::{footage_in_words, print_summary};
use crate::app::scan::{Scan, ScanLink, annotate};
use crate::detect::Effort;
use crate::domain::{Run, find_moment_s};
use crate::input::footage::{Sampling, Source, VideoSettings, list_sources, require_ffmpeg};
use crate::link::LinkUrl;
use crate::mission::export::{CoverageReport, GivenAreas, passed_over};
use crate::mission::store::{
    ANNOTATED_FOLDER, Kind, MissionSetup, MissionWriter, is_own_output, recording_gaps,
};

pub const SOME_UNREADABLE: u8 = 3;

#[derive(clap::Args)]
pub struct Args {
    /// Photos, videos, or folders to search at any depth
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The mission folder; an interrupted scan there is resumed, and a finished one is refused
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    options: Options,
}

#[derive(clap::Args)]
struct Options {
    #[command(flatten)]
    search: SearchOptions,
    #[command(flatten)]
    thresholds: ThresholdOptions,
    #[command(flatten)]
    colours: ColourOptions,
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
    video_fps: Option<Within<1, 100_000>>,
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
    find_moment_s(text).ok_or("write it like 2026-06-23T16:33:04")
}

pub fn run(Args { inputs, out, options }: &Args) -> Result<ExitCode> {
    let start = Instant::now();
    let config = options.search.config()?;
    let mut listing = list_sources(inputs, is_own_output)?;
    listing.sort_by_camera();
    let sources = &listing.sources[..];
    let video = options.video(sources)?;
    let flight = options.flight.or(&config.flight);
    let locator = &footage_locator(&options.flight, &flight, sources, options.video_start)?;
    let (model, mut models) =
        options.search.start(&config, Effort::Thorough, options.thresholds)?;
    let may_choose = !options.search.model.is_chosen(&config);
    let (threads, method) =
        (options.search.threads(&config), options.search.merge(&config).method());
    let run = Run::random();
    let link = options.link(&config, run)?;
    let mut setup = MissionSetup {
        kind: Kind::Scan,
        system_id: None,
        run: Some(run),
        model: model.manifest.name.clone(),
        model_sha256: model.sha256(),
        replaced_sha256: model.replaces(),
        settings: serde_json::json!({
            "threshold": models.usual.alert_threshold(),
            "merge": method,
            "every": options.every,
            "video_fps": options.video_fps,
            "video_start_s": options.video_start,
            "flight": flight,
        }),
        sources: sources.iter().map(|source| (source.name.clone(), source.path.clone())).collect(),
        unsupported: listing.unsupported.iter().map(|own| own.name.clone()).collect(),
        unrecorded: recording_gaps(sources.iter().map(|own| own.path.as_path()))?,
        terrain: flight.terrain.clone(),
        areas: options.areas.to_keep(&config)?,
    };
    // Without the key, a scan that an earlier release began with a user's model still resumes.
    if let Some(effort) = model.manifest.effort {
        setup.settings["effort"] = effort.name().into();
    }
    options.thresholds.add_to(&mut setup.settings, &config);
    options.colours.add_to(&mut models.usual, &mut setup.settings, &config)?;
    let mut store = MissionWriter::open(out, &setup)?;

    let (footage, engine) = (footage_in_words(sources), model.engine());
    tracing::info!(
        "searching {footage} with model {} on {engine}, {}{}",
        model.title(),
        count(threads.get(), "thread"),
        if may_choose { "; any heat pictures get their own model" } else { "" }
    );
    let bar = progress_bar(sources.len());
    let summary = Scan { sources, video, locator, models, threads, link }.run(&mut store, &bar);
    bar.finish_and_clear();
    let (summary, mission) = (summary?, [store.mission()?]);
    let passed_over = passed_over(&mission[0])?;
    let is_whole = passed_over.is_empty() && summary.frames.unsearched().next().is_none();
    print_summary(
        &summary,
        &listing,
        passed_over,
        &CoverageReport::of(&mission, &GivenAreas::default())?,
        start.elapsed(),
        out,
    );

    if let Some(error) = summary.write_error {
        return Err(error.context(
            "the results are incomplete; free some space, and resume with the same command",
        ));
    }
    if options.annotate {
        tracing::info!("marking the alerts in {}", out.join(ANNOTATED_FOLDER).display());
        annotate(&mission[0], sources, video.sampling, &out.join(ANNOTATED_FOLDER))?;
    }
    store.finish()?;
    let unsent = summary.sent.map_or(0, |sent| summary.alerts - sent.texts);
    ensure!(
        unsent == 0,
        "{} could not be sent, because the link was down; all are kept in {}",
        count(unsent, "alert"),
        out.display()
    );
    Ok(if is_whole { ExitCode::SUCCESS } else { ExitCode::from(SOME_UNREADABLE) })
}

impl Options {
    /// The config's key is read only with `--link`, so that a scan without one never needs it.
    fn link(&self, config: &Config, run: Run) -> Result<Option<ScanLink>> {
        let Some(url) = self.link.clone() else { return Ok(None) };
        let (settings, patience_s) = (self.radio.or(&config.link)?, self.link_wait.into());
        Ok(Some(ScanLink { url, settings, system_id: self.system_id, patience_s, run }))
    }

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
