//! `sarspot start`, which is also what a double click or a dropped folder runs.

use std::ffi::OsString;
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::console::{say, stop_flag};
use crate::app::start::Start;
use crate::system::is_started_from_desktop;

const NAP: Duration = Duration::from_millis(200);

#[derive(clap::Args)]
pub struct Args {
    /// A card, folder or mission to have chosen already
    #[arg(value_name = "FOLDER")]
    given: Vec<PathBuf>,
    /// Where new missions are made [default: sarspot-missions in your home folder]
    #[arg(long, value_name = "DIR")]
    missions: Option<PathBuf>,
    /// Only print the page's address
    #[arg(long)]
    no_browser: bool,
}

/// A desktop gives no command: either nothing, or the whole paths of what was dropped on the program.
pub fn is_implied(arguments: &[OsString]) -> bool {
    let is_dropped = |path: &OsString| Path::new(path).is_absolute() && Path::new(path).exists();
    if arguments.is_empty() { is_started_from_desktop() } else { arguments.iter().all(is_dropped) }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let usual = || Some(std::env::home_dir()?.join("sarspot-missions"));
    let missions = args
        .missions
        .clone()
        .or_else(usual)
        .context("you have no home folder; give --missions DIR")?;
    for path in &args.given {
        ensure!(
            path.exists(),
            "there is no {}; give a card, a folder or a mission",
            path.display()
        );
    }
    let (stop, given) = (stop_flag()?, args.given.iter().map(absolute).collect::<Result<_, _>>()?);
    let start = Start::new(absolute(missions)?, given, stop.clone());
    let server = start.clone().listen()?;
    let url = server.url();
    server.run_beside();
    say(&format!("Open {url}"));
    say("Leave this window open while you work. Ctrl-C, or Quit on the page, stops sarspot.");
    if !args.no_browser {
        // A browser that was not running yet may not return until it is closed.
        thread::spawn(|| {
            open::that(url).inspect_err(|error| {
                tracing::warn!("cannot start a browser ({error}); open the address yourself")
            })
        });
    }
    while !stop.load(Ordering::Relaxed) {
        thread::sleep(NAP);
    }
    start.stop_scan();
    // The answer to Quit may still be on its way.
    thread::sleep(NAP);
    Ok(ExitCode::SUCCESS)
}
