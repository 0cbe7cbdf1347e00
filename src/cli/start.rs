//! `sarspot start`, which is also what a double click or a dropped folder runs.

use std::ffi::OsString;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf, absolute};
use std::process::ExitCode;
use std::sync::atomic::Ordering;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use super::console::{say, stop_flag};
use super::page::PageOptions;
use crate::app::page::{Home, Page, PageSetup, made_up_token};
use crate::mission::store::is_mission;
use crate::system::is_started_from_desktop;

/// A browser keeps a reviewer's name and theme by the page's address, so that should be the same every time.
const USUAL_PORT: u16 = 8079;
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
    #[command(flatten)]
    page: PageOptions,
}

/// A desktop gives no command: either nothing, or the whole paths of what was dropped on the program.
pub fn is_implied(arguments: &[OsString]) -> bool {
    let is_dropped = |path: &OsString| Path::new(path).is_absolute() && Path::new(path).exists();
    if arguments.is_empty() { is_started_from_desktop() } else { arguments.iter().all(is_dropped) }
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let usual = || Some(std::env::home_dir()?.join("sarspot-missions"));
    let folder = args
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
    let given = args.given.iter().map(absolute).collect::<Result<Vec<_>, _>>()?;
    let (missions, dropped): (Vec<_>, Vec<_>) =
        given.into_iter().partition(|path| is_mission(path));
    let stop = stop_flag()?;
    let home =
        Some(Home { folder: absolute(folder)?, dropped: dropped.clone(), stop: stop.clone() });
    let page = Page::new(PageSetup { home, footage: dropped, ..args.page.setup(missions) })?;
    let token = args.page.token.clone().map_or_else(made_up_token, |token| Ok(token.0))?;
    let listen = |port: u16| page.listen((Ipv4Addr::LOCALHOST, port).into(), Some(token.clone()));
    let server = listen(USUAL_PORT).or_else(|_| listen(0))?;
    let url = server.operators_url();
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
    page.stop_jobs();
    // The answer to Quit may still be on its way.
    thread::sleep(NAP);
    Ok(ExitCode::SUCCESS)
}
