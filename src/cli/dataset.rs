//! `sarspot dataset`

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;

use super::console::say;
use crate::mission::export::{Written, write_dataset};
use crate::mission::store::Mission;

#[derive(clap::Args)]
pub struct Args {
    /// Folders that `scan`, `fly` or `ground` wrote
    #[arg(required = true, value_name = "DIR")]
    missions: Vec<PathBuf>,
    /// A new folder for the pictures and their labels
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
}

pub fn run(args: &Args) -> Result<ExitCode> {
    let Written { confirmed, dismissed } =
        write_dataset(&Mission::open_all(&args.missions)?, &args.out)?;
    say(&format!(
        "{} holds pictures of alerts: {confirmed} confirmed and {dismissed} dismissed.",
        args.out.display()
    ));
    if dismissed > 0 {
        say(
            "Before training, delete any dismissed picture that shows a person, such as a searcher.",
        );
    }
    Ok(ExitCode::SUCCESS)
}
