//! `sarspot fly`

use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use serde_json::json;

use super::aircraft::AircraftOptions;
use super::config::{Config, FlightSettings};
use super::console::{alert_line, say, stop_flag};
use super::service::Service;
use crate::app::fly::{Flight, FlightFolder, announce_failure, start_disk};
use crate::detect::merge::MethodName;
use crate::detect::{Effort, Model};
use crate::domain::Alert;
use crate::input::camera::{self, FrameSource};
use crate::input::footage::Source;
use crate::link::Connection;
use crate::mission::store::{MissionSetup, is_own_output};
use crate::pipeline::Search;

const FOLDER_FPS: f64 = 1.0;

/// What the pilot is told to fix, when an error has no time to say more.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Remedy(&'static str);

pub fn run(options: &AircraftOptions) -> Result<ExitCode> {
    let stop = stop_flag()?;
    let (flight, source, connection) = prepare(options).inspect_err(|error| {
        let config = (options.search.config())
            .unwrap_or_else(|_| Config::salvage_link(options.search.config_path()));
        let link = options.link.for_failure(&config.link);
        let remedy = error.downcast_ref().map_or("run sarspot check", |Remedy(remedy)| remedy);
        announce_failure(options.connection(&config), &link, options.system_id(&config), remedy);
    })?;
    let (flying, mut service) = (flight.start(source, connection), Service::started());
    flying.until(|flying| {
        service.report(|| flying.has_progressed(), || flying.condition());
        stop.load(Ordering::Relaxed)
    })?;
    tracing::info!("stopped; alerts that the ground has not acknowledged go at the next start");
    Ok(ExitCode::SUCCESS)
}

fn prepare(options: &AircraftOptions) -> Result<(Flight, Box<dyn FrameSource>, Connection)> {
    let config = options.search.config().context(Remedy("fix the config file"))?;
    let link = options.link.or(&config.link).context(Remedy("fix the key file"))?;
    let (locator, mount, flight) =
        options.locator(&config).context(Remedy("fix the terrain settings"))?;
    let (model, mut models) = options
        .search
        .start(&config, Effort::Quick, options.thresholds)
        .context(Remedy("fix the model"))?;
    let (camera, onboard) =
        (options.camera.or(&config.camera), options.onboard.or(&config.onboard));
    let mut setup = setup_of(&model, &models.usual, options.search.merge(&config), &flight);
    options.thresholds.add_to(&mut setup.settings, &config);
    setup.areas = options.areas.to_keep(&config).context(Remedy("fix the search area"))?;
    options
        .colours
        .add_to(&mut models.usual, &mut setup.settings, &config)
        .context(Remedy("fix the colour"))?;
    let storage = start_disk(FlightFolder::new(onboard.out.clone(), setup, onboard.quota_bytes))
        .context(Remedy("fix the mission folder"))?;
    let is_new = |photo: &Source| {
        !storage.history.photos.contains(&(
            photo.name.clone(),
            photo.path.metadata().map_or(0, |file| file.len() as i64),
        ))
    };
    let is_own = |folder: &Path| {
        is_own_output(folder)
            || folder
                .canonicalize()
                .is_ok_and(|own| onboard.out.canonicalize().is_ok_and(|out| own == out))
    };
    let source =
        camera::open(&camera, is_own, is_new).context(Remedy("fix the camera settings"))?;
    storage.disk.claim().context(Remedy("fix the mission folder"))?;
    tracing::info!(
        "searching with model {} on {}, into {}",
        model.title(),
        model.engine(),
        onboard.out.display()
    );
    let flight = Flight {
        fps: camera.fps.or((!source.is_live()).then_some(FOLDER_FPS)),
        models,
        is_stream: camera.is_stream(),
        locator,
        mount,
        hold: onboard.hold,
        link,
        system_id: options.system_id(&config),
        storage,
        on_alert: print_alert,
    };
    Ok((flight, source, options.connection(&config)))
}

/// Gives what a live mission keeps of how it was searched.
pub fn setup_of(
    model: &Model,
    search: &Search,
    merge: MethodName,
    flight: &FlightSettings,
) -> MissionSetup {
    MissionSetup {
        model: model.manifest.name.clone(),
        model_sha256: model.sha256(),
        settings: json!({
            "threshold": search.alert_threshold(),
            "merge": merge.method(),
            "flight": flight,
            "effort": model.manifest.effort,
        }),
        terrain: flight.terrain.clone(),
        ..MissionSetup::default()
    }
}

fn print_alert(alert: &Alert) {
    say(&alert_line(alert));
}
