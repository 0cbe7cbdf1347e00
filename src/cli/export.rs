//! `sarspot export`

use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::Config;
use crate::mission::export::{Format, Only, export, unsearched};
use crate::mission::store::Mission;
use crate::pipeline::NamedProblem;

#[derive(clap::Args)]
pub struct Args {
    /// The mission, or several to take together
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// What to write to standard output
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,
    /// Which alerts to write [default: open]
    #[arg(long, value_enum, ignore_case = true)]
    only: Option<Only>,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    anyhow::ensure!(
        args.format != Format::Kmz || !io::stdout().is_terminal(),
        "a KMZ is not text; add `> alerts.kmz`"
    );
    let given = args.areas.read(&Config::default())?;
    let has_coverage =
        matches!(args.format, Format::Html | Format::Coverage | Format::Pod | Format::Debrief);
    anyhow::ensure!(
        has_coverage || given.areas.is_empty() && given.cover_factor.is_none(),
        "this format has only alerts, so an area has no effect on it; give --format debrief, html, coverage or pod"
    );
    anyhow::ensure!(
        args.only.is_none_or(|only| only == Only::All)
            || !matches!(args.format, Format::Coverage | Format::Pod),
        "this format has no alerts, so --only has no effect on it; leave it out"
    );
    let mission = Mission::open(&args.missions)?;
    unsearched(&mission.flights, NamedProblem::in_full)?
        .iter()
        .for_each(|line| tracing::warn!("{line}"));
    if mission.flights.is_empty() {
        tracing::warn!("the mission has no flight yet, so nothing has been searched");
    }
    let bytes = export(&mission, &given, args.format, args.only.unwrap_or_default())?;
    io::stdout().write_all(&bytes)?;
    Ok(ExitCode::SUCCESS)
}
