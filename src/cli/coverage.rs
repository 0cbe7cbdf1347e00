//! `sarspot coverage`

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail};
use serde_json::json;

use super::areas::AreaOptions;
use super::config::Config;
use crate::mission::export::CoverageReport;
use crate::mission::store::Mission;
use crate::pipeline::AreaCoverage;

#[derive(clap::Args)]
pub struct Args {
    /// The mission, or several to take together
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
        CoverageReport::of(&Mission::open(&args.missions)?, &given)?;
    if let Some(swapped) = far_areas.iter().find(|area| area.is_swapped) {
        bail!("{}; these formats put longitude first", swapped.warning);
    }
    warnings.iter().for_each(|warning| tracing::warn!("{warning}"));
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
