//! `sarspot bench`

use std::env::consts::{ARCH, OS};
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use serde_json::json;

use super::config::Config;
use super::console::count;
use super::options::ModelOptions;
use crate::app::bench::{
    FlightRate, NetworkTimes, StageTimes, repeat_network, time_flight, time_network, time_stages,
};
use crate::detect::Effort;
use crate::imaging::SCENE;
use crate::pipeline::all_cores;
use crate::system::hardware_name;

#[derive(clap::Args)]
pub struct Args {
    /// A photo from your camera [default: a synthetic scene of 1920x1080]
    photo: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// Report the best of this many rounds
    #[arg(long, value_name = "N", default_value = "10")]
    rounds: NonZeroUsize,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
    /// For a profiler: only run the model's Nth network, once a round, and print its multiply-adds
    #[arg(long, value_name = "N", conflicts_with = "photo")]
    only: Option<NonZeroUsize>,
    /// Run that network on stock tract
    #[arg(long, requires = "only")]
    stock: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let model = args.model.load(&Config::default(), Effort::Quick)?;
    let mut stdout = io::stdout().lock();
    if let Some(place) = args.only {
        let count = model.networks.len();
        let file = model.networks.get(place.get() - 1);
        let file = file
            .with_context(|| format!("--only counts this model's networks, from 1 to {count}"))?;
        let multiply_adds = repeat_network(file, args.stock, args.rounds.get())?;
        writeln!(
            stdout,
            "{}",
            json!({ "file": file.path.display().to_string(), "multiply_adds": multiply_adds })
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut scene = None;
    let photo = match &args.photo {
        Some(photo) => photo,
        None => {
            let file = scene.insert(tempfile::NamedTempFile::with_suffix(".jpg")?);
            file.write_all(SCENE)?;
            file.path()
        }
    };
    let stages = time_stages(&model, photo, args.rounds)?;
    let flight = time_flight(&model, photo, all_cores(), args.rounds)?;
    let networks = model.networks.iter().map(|file| time_network(file, args.rounds));
    let networks = networks.collect::<Result<Vec<_>>>()?;
    if args.json {
        writeln!(
            stdout,
            "{:#}",
            json!({ "networks": networks, "stages": stages, "flight": flight })
        )?;
    } else {
        let (version, hardware) = (env!("CARGO_PKG_VERSION"), hardware_name());
        writeln!(stdout, "sarspot {version} for {ARCH} {OS}, with the model {}", model.title())?;
        writeln!(stdout, "on {}\n", hardware.as_deref().unwrap_or("unnamed hardware"))?;
        print_tables(&mut stdout, &networks, &stages)?;
        let FlightRate { threads, frames_per_s } = flight;
        let cores = count(threads.get(), "core");
        writeln!(stdout, "In flight, on {cores}: {frames_per_s:.2} such frames a second.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print_tables(
    out: &mut impl Write,
    networks: &[NetworkTimes],
    stages: &StageTimes,
) -> io::Result<()> {
    writeln!(
        out,
        "{:<32} {:<10} {:<12} {:>9} {:>15} {:>7}",
        "Network, one thread", "input", "kernel", "tuned ms", "stock tract ms", "ratio"
    )?;
    for NetworkTimes {
        file, input_shape: [_, rows, columns, _], engine, tuned_ms, stock_ms, ..
    } in networks
    {
        let (input, ratio) = (format!("{columns}x{rows}"), stock_ms / tuned_ms);
        writeln!(
            out,
            "{file:<32} {input:<10} {engine:<12} {tuned_ms:>9.2} {stock_ms:>15.2} {ratio:>6.1}x"
        )?;
    }
    writeln!(
        out,
        "\n{:<30} {:>9}",
        format!("Stage, {}x{} photo", stages.width, stages.height),
        "ms"
    )?;
    let rows = [
        ("decode", stages.decode_ms),
        ("first pass", stages.first_pass_ms),
        (&format!("{} second looks", stages.second_looks), stages.second_look_ms),
        ("merge", stages.merge_ms),
        ("total", stages.total_ms),
    ];
    rows.iter().try_for_each(|(stage, ms)| writeln!(out, "{stage:<30} {ms:>9.2}"))?;
    stages.gmac.iter().try_for_each(|gmac| writeln!(out, "\nThe networks did {gmac:.1} GMAC."))
}
