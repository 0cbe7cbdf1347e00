//! The option by which a search tells other programs what it finds.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;

use super::console::leave_standard_output;
use crate::app::events::Events;
use crate::domain::SOME_UNREADABLE;

#[derive(Clone, clap::Args)]
pub struct EventOptions {
    /// Add alerts, verdicts and faults to this file as lines of JSON; with -, they are all that goes to standard output
    #[arg(long, value_name = "FILE|-")]
    events: Option<PathBuf>,
}

impl EventOptions {
    /// The last event says how the `command` ended.
    pub fn around(&self, command: impl FnOnce(&Events) -> Result<ExitCode>) -> Result<ExitCode> {
        let Some(path) = self.events.as_deref() else { return command(&Events::default()) };
        let file = Some(path).filter(|&path| path != Path::new("-"));
        if file.is_none() {
            leave_standard_output();
        }
        let events = Events::start(file)?;
        let outcome = command(&events);
        match &outcome {
            Ok(code) if *code == ExitCode::SUCCESS => events.end(0, None),
            Ok(_) => events.end(SOME_UNREADABLE, None),
            Err(error) => events.end(1, Some(format!("{error:#}"))),
        }
        outcome
    }
}
