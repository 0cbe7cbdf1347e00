//! `sarspot bench`

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::options::ModelOptions;
use crate::bench::{NetworkTimes, StageTimes, time_network, time_stages};
use crate::config::Config;
use crate::picture::SCENE;

#[derive(clap::Args)]
pub struct Args {
    /// A photo to time the stages on [default: the synthetic scene]
    photo: Option<PathBuf>,
    #[command(flatten)]
    model: ModelOptions,
    /// Report the best of this many rounds
    #[arg(long, value_name = "N", default_value = "10")]
    rounds: NonZeroUsize,
    /// Print JSON instead of tables
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let model = args.model.load(&Config::default())?;
    let stages = match &args.photo {
        Some(photo) => time_stages(&model, photo, args.rounds)?,
        None => {
            let folder = tempfile::tempdir()?;
            let scene = folder.path().join("synthetic-scene.jpg");
            std::fs::write(&scene, SCENE)?;
            time_stages(&model, &scene, args.rounds)?
        }
    };
    let networks = model.networks.iter().map(|file| time_network(file, args.rounds));
    let networks = networks.collect::<Result<Vec<_>>>()?;
    let mut stdout = io::stdout().lock();
    if args.json {
        writeln!(stdout, "{:#}", serde_json::json!({ "networks": networks, "stages": stages }))?;
    } else {
        print_tables(&mut stdout, &networks, &stages)?;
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
