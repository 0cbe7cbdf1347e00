//! `sarspot dataset`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::console::{count, say};
use crate::mission::export::{Written, write_dataset};
use crate::mission::store::Mission;

#[derive(clap::Args)]
pub struct Args {
    /// The mission, or several to take together
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// A new folder for the pictures and their labels
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let Written { confirmed, dismissed, left_out } =
        write_dataset(&Mission::open(&args.missions)?.flights, &args.out)?;
    say(&format!(
        "{} holds pictures of alerts: {confirmed} confirmed and {dismissed} dismissed.",
        args.out.display()
    ));
    if left_out > 0 {
        say(&format!(
            "Left out, being disputed or not dismissed as \"not a person\": {}.",
            count(left_out, "alert")
        ));
    }
    Ok(ExitCode::SUCCESS)
}
