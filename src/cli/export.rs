//! `sarspot export`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::Config;
use crate::mission::export::{Format, Only, export, unsearched};
use crate::mission::store::Mission;

#[derive(clap::Args)]
pub struct Args {
    /// Folders that `scan`, `fly` or `ground` wrote
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// What to write to standard output
    #[arg(long, value_enum, ignore_case = true)]
    format: Format,
    /// Which alerts to write
    #[arg(long, value_enum, ignore_case = true, default_value = "all")]
    only: Only,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let given = args.areas.read(&Config::default())?;
    let has_ground =
        matches!(args.format, Format::Html | Format::Coverage | Format::Pod | Format::Debrief);
    anyhow::ensure!(
        has_ground || given.areas.is_empty() && given.cover_factor.is_none(),
        "this format has only alerts, so an area has no effect on it; give --format debrief, html, coverage or pod"
    );
    anyhow::ensure!(
        args.only == Only::All || !matches!(args.format, Format::Coverage | Format::Pod),
        "this format has no alerts, so --only has no effect on it; leave it out"
    );
    let missions = Mission::open_all(&args.missions)?;
    for mission in missions.iter().filter(|mission| !mission.is_finished) {
        tracing::warn!("{:?} is unfinished, so there may be more alerts than these", mission.name);
    }
    unsearched(&missions)?
        .iter()
        .filter(|line| !line.contains("UNFINISHED"))
        .for_each(|line| tracing::warn!("{line}"));
    io::stdout().write_all(export(&missions, &given, args.format, args.only)?.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
