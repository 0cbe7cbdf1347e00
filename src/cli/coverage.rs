//! `sarspot coverage`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::areas::AreaOptions;
use super::config::Config;
use crate::mission::export::CoverageReport;
use crate::mission::store::FlightRecord;
use crate::pipeline::AreaCoverage;

#[derive(clap::Args)]
pub struct Args {
    /// Folders that `scan`, `fly` or `ground` wrote
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// Print JSON instead of words
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let given = args.areas.read(&Config::default())?;
    let CoverageReport { areas, assumptions, warnings, far_areas, .. } =
        CoverageReport::of(&FlightRecord::open_searches(&args.missions)?, &given)?;
    if let Some(swapped) = far_areas.iter().find(|own| own.is_swapped) {
        bail!("{}; these formats put longitude first", swapped.warning);
    }
    warnings.iter().for_each(|own| tracing::warn!("{own}"));
    let lines: Vec<String> = match &areas[..] {
        _ if args.json => vec![
            json!({ "areas": areas, "assumptions": assumptions, "warnings": warnings }).to_string(),
        ],
        [] => {
            vec!["No frame could be placed on a map, so no ground counts as searched.".to_owned()]
        }
        _ => areas
            .iter()
            .map(AreaCoverage::in_words)
            .chain([String::new()])
            .chain(assumptions)
            .collect(),
    };
    writeln!(io::stdout(), "{}", lines.join("\n"))?;
    Ok(ExitCode::SUCCESS)
}
