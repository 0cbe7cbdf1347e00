//! `sarspot review`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::areas::AreaOptions;
use super::config::{Config, Listen};
use super::console::say;
use super::page::PageOptions;
use crate::app::page::PageSetup;
use crate::mission::store::{Mission, TerrainFiles};

#[derive(clap::Args)]
pub struct Args {
    /// The mission, or several to take together
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// Where to serve the page; 0.0.0.0:8080 lets phones on this network in, with a token
    #[arg(long, value_name = "ADDRESS:PORT", default_value = "127.0.0.1:8080")]
    listen: Listen,
    #[command(flatten)]
    page: PageOptions,
    /// Where the photos and videos are now, if they have moved since the scan; may be repeated
    #[arg(long, value_name = "DIR")]
    footage: Vec<PathBuf>,
    #[command(flatten)]
    areas: AreaOptions,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let given = args.areas.read(&Config::default())?;
    if let Err(error) =
        Mission::open(&args.missions)?.keep(&given.or(Vec::new()), &TerrainFiles::default())
    {
        tracing::warn!("the mission cannot keep the area, so give it again next time: {error:#}");
    }
    let setup = PageSetup { footage: args.footage, areas: given, ..args.page.setup(args.missions) };
    let server = args.page.listen(setup, Some(args.listen))?;
    say("Verdicts are saved as they are given. Ctrl-C stops the page.");
    server.run()?;
    Ok(ExitCode::SUCCESS)
}
