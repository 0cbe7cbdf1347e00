//! `sarspot ground`

use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::atomic::Ordering;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::{Config, GroundConfig, LinkConfig};
use super::console::{alert_line, named, say, stop_flag};
use super::events::EventOptions;
use super::page::PageOptions;
use super::service::Service;
use crate::app::events::Events;
use crate::app::ground::GroundLoop;
use crate::domain::Alert;
use crate::link::Connection;
use crate::mission::store::{FlightRecord, Mission, TerrainFiles};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    ground: GroundConfig,
    #[command(flatten)]
    page: PageOptions,
    #[command(flatten)]
    pub events: EventOptions,
    /// A TOML file of settings; flags override it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    #[command(flatten)]
    radio: LinkConfig,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: Args, events: &Events) -> Result<ExitCode> {
    let (stop, config) = (stop_flag()?, Config::load_or_default(args.config.as_deref())?);
    let (settings, link) = (args.ground.or(&config.ground), args.radio.or(&config.link)?);
    let areas = args.areas.to_keep(&config)?;
    let for_alerts = events.clone();
    let ground = GroundLoop::open(
        &settings.out,
        settings.links.iter().map(Connection::to).collect(),
        &link,
        Box::new(move |flight, alert, is_stored| tell_alert(flight, alert, is_stored, &for_alerts)),
    )?;
    if let Err(error) = Mission::open_to_add(&settings.out)?.keep(&areas, &TerrainFiles::default())
    {
        tracing::warn!("the mission cannot keep the area, so the page does not show it: {error:#}");
    }
    events.follow(&settings.out, 0);
    args.page.or(&config.ground).show_live(
        settings.out,
        ground.live.clone(),
        Some(settings.listen),
    )?;
    let mut service = Service::started();
    ground.run_until(|ground| {
        service.report(|| true, || ground.condition());
        events.set_faults(|| ground.live.view().troubles());
        stop.load(Ordering::Relaxed)
    });
    Ok(ExitCode::SUCCESS)
}

fn tell_alert(flight: Option<&FlightRecord>, alert: &Alert, is_stored: bool, events: &Events) {
    let prefix = flight.map(FlightRecord::alert_prefix).unwrap_or_default();
    if !is_stored {
        events.unstored(alert, &prefix);
    }
    let name = flight.filter(|_| is_stored).map_or("not stored", |flight| &flight.name);
    say(&format!("{}  {name}", named(alert_line(alert), &prefix)));
}
