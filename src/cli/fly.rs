//! `sarspot fly`

use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};

use super::aircraft::AircraftOptions;
use super::config::{Config, FlightSettings};
use super::console::{alert_line, say, stop_flag};
use super::events::EventOptions;
use super::options::StartedSearch;
use super::service::Service;
use crate::app::events::Events;
use crate::app::fly::{Flying, StickSetup, announce_failure};
use crate::app::live::{AircraftLink, Feed, FlightFolder, LiveOptions, LiveSetup, Storage};
use crate::detect::Effort;
use crate::geo::SearchArea;
use crate::input::camera::{self, FrameSource};
use crate::input::footage::Source;
use crate::input::pose::Autopilot;
use crate::link::Radio;
use crate::mission::store::{RunSettings, RunSetup, is_own_output};
use crate::pipeline::AssumedDelay;

const FOLDER_FPS: f64 = 1.0;

/// What the pilot is told to fix, when an error has no time to say more.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Remedy(&'static str);

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub events: EventOptions,
    #[command(flatten)]
    pub aircraft: AircraftOptions,
}

pub fn run(options: &AircraftOptions, events: &Events) -> Result<ExitCode> {
    let stop = stop_flag()?;
    let (live, source, link, stick) = prepare(options, events).inspect_err(|error| {
        let config = (options.search.config())
            .unwrap_or_else(|_| Config::salvage_link(options.search.config_path()));
        let link = options.link.for_failure(&config.link);
        let remedy = error.downcast_ref().map_or("run sarspot check", |Remedy(remedy)| remedy);
        announce_failure(options.connection(&config), &link, options.system_id(&config), remedy);
    })?;
    // Earlier alerts may be of another search.
    events.follow(&stick.mission, live.storage.history.last_alert_id);
    let (flying, mut service) =
        (Flying::start(live, source, link, Some(stick)), Service::started());
    flying.until(|flying| {
        service.report(|| flying.has_progressed(), || flying.condition());
        events.set_faults(|| flying.troubles());
        stop.load(Ordering::Relaxed)
    })?;
    tracing::info!("stopped; alerts that the ground has not acknowledged go at the next start");
    Ok(ExitCode::SUCCESS)
}

fn prepare(
    options: &AircraftOptions,
    events: &Events,
) -> Result<(LiveOptions, Box<dyn FrameSource>, AircraftLink, StickSetup)> {
    let config = options.search.config().context(Remedy("fix the config file"))?;
    let link = options.link.or(&config.link).context(Remedy("fix the key file"))?;
    let (locator, mount, flight) =
        options.locator(&config).context(Remedy("fix the terrain settings"))?;
    let StartedSearch { model, models, setup } = (options.search)
        .start(&config, Effort::Quick, options.thresholds, &options.colours)
        .context(Remedy("fix the model"))?;
    let (camera, onboard) =
        (options.camera.or(&config.camera), options.onboard.or(&config.onboard));
    let areas = options.areas.to_keep(&config).context(Remedy("fix the search area"))?;
    let setup = live_setup(setup, &flight, areas)?;
    let storage =
        Storage::start(FlightFolder::new(onboard.out.clone(), setup, onboard.quota_bytes))
            .context(Remedy("fix the mission folder"))?;
    let is_new = |photo: &Source| {
        !storage.history.photos.contains(&(
            photo.name.clone(),
            photo.path.metadata().map_or(0, |file| file.len() as i64),
        ))
    };
    let is_output = |folder: &Path| {
        is_own_output(folder)
            || folder
                .canonicalize()
                .is_ok_and(|whole| onboard.out.canonicalize().is_ok_and(|out| whole == out))
    };
    let source =
        camera::open(&camera, is_output, is_new).context(Remedy("fix the camera settings"))?;
    storage.disk.claim().context(Remedy("fix the mission folder"))?;
    tracing::info!(
        "searching with model {} on {}, into {}",
        model.title(),
        model.engine(),
        onboard.out.display()
    );
    let events = events.clone();
    let live = LiveOptions {
        fps: camera.fps.or((!source.is_live()).then_some(FOLDER_FPS)),
        models,
        feed: if camera.is_stream() { Feed::StreamingCamera } else { Feed::Camera },
        locator,
        assumed_delay: Some(AssumedDelay {
            delay_s: camera::delay_s(&camera),
            is_given: camera.delay_s.is_some(),
        }),
        hold: onboard.hold,
        storage,
        on_alert: Box::new(move |alert, is_stored| {
            if !is_stored {
                events.unstored(alert, "");
            }
            say(&alert_line(alert));
        }),
    };
    let link = AircraftLink {
        radio: Radio::start(options.connection(&config)),
        settings: link,
        autopilot: Autopilot::new(options.system_id(&config), mount),
    };
    Ok((live, source, link, StickSetup { mission: onboard.out, folder: onboard.stick }))
}

pub fn live_setup(
    run: RunSetup,
    flight: &FlightSettings,
    areas: Vec<SearchArea>,
) -> Result<LiveSetup> {
    let settings = RunSettings { positions: flight.to_keep()?.0, ..run.settings };
    Ok(LiveSetup { run: RunSetup { settings, ..run }, areas, terrain: flight.terrain.clone() })
}
