//! `sarspot completions` and `sarspot man`, both made from the commands' own help.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use clap::Command;
use clap_complete::Shell;

#[derive(clap::Args)]
pub struct CompletionsArgs {
    #[arg(value_enum, ignore_case = true)]
    shell: Shell,
}

#[derive(clap::Args)]
pub struct ManArgs {
    /// The folder for them, such as ~/.local/share/man/man1
    #[arg(value_name = "DIR")]
    out: PathBuf,
}

pub fn completions(args: &CompletionsArgs, mut program: Command) -> Result<ExitCode> {
    // Into memory, since the generator panics at a closed pipe.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "sarspot", &mut script);
    io::stdout().write_all(&script)?;
    Ok(ExitCode::SUCCESS)
}

pub fn man(ManArgs { out }: &ManArgs, program: Command) -> Result<ExitCode> {
    std::fs::create_dir_all(out)
        .and_then(|()| clap_mangen::generate_to(program, out))
        .with_context(|| format!("cannot write to {}; give another folder", out.display()))?;
    Ok(ExitCode::SUCCESS)
}
