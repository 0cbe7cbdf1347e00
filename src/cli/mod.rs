//! Flags, the config file and printing, with one file for each command. The work is done in `app`.

mod aircraft;
mod areas;
mod bench;
mod calibrate;
mod check;
mod clocks;
mod config;
mod console;
mod coverage;
mod dataset;
mod demo;
mod eval;
mod events;
mod export;
mod fly;
mod footage_locator;
mod for_page;
mod ground;
mod labels;
mod locate;
mod lying_recall;
mod manual;
mod merge;
mod options;
mod page;
mod place;
mod plan;
mod prepare;
mod review;
mod scan;
mod scan_output;
mod scoring;
mod service;
mod start;
mod telemetry;
mod terrain_download;
mod watch;

use std::io::{self, ErrorKind};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::app::page::News;

/// Finds people in drone photos and radios the alerts to the search team.
///
/// Exit status: 0 done, 1 failed, 2 bad usage, 3 done but some footage was not searched.
#[derive(Parser)]
#[command(version, bin_name = "sarspot")]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log each frame's timings and other details
    #[arg(short, long, global = true, display_order = 100)]
    verbose: bool,
    /// Tell the page that started this command how it goes
    #[arg(long, hide = true)]
    for_page: bool,
}

#[derive(Subcommand)]
enum Command {
    /// On the aircraft: search the camera, and radio the alerts
    Fly(fly::Args),
    /// On the ground: receive the alerts, and show them live in a browser
    Ground(ground::Args),
    /// Before a flight: test all that `fly` needs, with the same options
    Check(aircraft::AircraftOptions),
    /// Give a mission its areas, markers, launch point and maps, and fetch its terrain
    Prepare(prepare::Args),
    /// Search a flight's photos and videos for people
    Scan(scan::Args),
    /// Open the page, in which a whole search is done without a terminal
    Start(start::Args),
    /// On a laptop: search a controller's live stream, and show it in a browser
    Watch(watch::Args),
    /// Give a mission's alerts their positions, from a log, subtitles or photos that came later
    Place(place::Args),
    /// Look through the alerts on a map, in a browser
    Review(review::Args),
    /// Write the alerts for a map, a GPS unit or a printer
    Export(export::Args),
    /// Say how much of each search area was searched, and how well
    Coverage(coverage::Args),
    /// Plan a flight over a search area, or over what earlier flights left
    Plan(plan::Args),
    /// Say which spot on the ground a pixel of a photo shows
    Locate(locate::Args),
    /// List the poses in DJI subtitles or a flight log, as JSON lines
    Telemetry(telemetry::Args),
    /// Fly a simulated search, to see sarspot work
    Demo(demo::Args),
    /// Merge any detector's overlapping boxes with MOB or NMS
    Merge(merge::Args),
    /// Score a model, or any detector's output, against labels
    Eval(eval::Args),
    /// Choose a threshold for a goal, and compare ways to merge
    Calibrate(calibrate::Args),
    /// Write the reviewed alerts as a labelled folder, to train the next model on
    Dataset(dataset::Args),
    /// List a labelled folder's photos and boxes as JSON lines, whatever its format
    Labels(labels::Args),
    /// Time each network, each stage and the frame rate on this machine
    Bench(bench::Args),
    /// Print the script that lets a shell complete sarspot's commands
    Completions(manual::CompletionsArgs),
    /// Write the man pages
    Man(manual::ManArgs),
}

/// Runs the `sarspot` program on this process's arguments.
pub fn run() -> ExitCode {
    // Windows' shells leave wildcards to the program.
    let mut arguments: Vec<_> = wild::args_os().collect();
    if arguments.get(1..).is_some_and(start::is_implied) {
        arguments.insert(1, "start".into());
    }
    let cli = Cli::parse_from(arguments);
    if cli.for_page {
        for_page::begin();
    }
    console::start_logging(cli.verbose);
    let outcome = match cli.command {
        Command::Fly(args) => args.events.around(|events| fly::run(&args.aircraft, events)),
        Command::Ground(args) => args.events.clone().around(|events| ground::run(args, events)),
        Command::Check(args) => check::run(&args),
        Command::Prepare(args) => prepare::run(&args),
        Command::Scan(args) => args.events.around(|events| scan::run(&args, events)),
        Command::Start(args) => start::run(&args),
        Command::Watch(args) => args.events.around(|events| watch::run(&args, events)),
        Command::Place(args) => place::run(&args),
        Command::Review(args) => review::run(args),
        Command::Export(args) => export::run(&args),
        Command::Coverage(args) => coverage::run(&args),
        Command::Plan(args) => plan::run(&args),
        Command::Locate(args) => locate::run(&args),
        Command::Telemetry(args) => telemetry::run(&args),
        Command::Demo(args) => demo::run(args),
        Command::Merge(args) => merge::run(&args),
        Command::Eval(args) => eval::run(&args),
        Command::Calibrate(args) => calibrate::run(&args),
        Command::Dataset(args) => dataset::run(&args),
        Command::Labels(args) => labels::run(&args),
        Command::Bench(args) => bench::run(&args),
        Command::Completions(args) => manual::completions(&args, Cli::command()),
        Command::Man(args) => manual::man(&args, Cli::command()),
    };
    outcome.unwrap_or_else(|error| {
        // The reader has all it wants, as with `| head`.
        if error
            .root_cause()
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return ExitCode::SUCCESS;
        }
        if for_page::is_on() {
            for_page::tell(&News::Failure(format!("{error:#}")));
        } else {
            tracing::error!("{error:#}");
        }
        ExitCode::FAILURE
    })
}
