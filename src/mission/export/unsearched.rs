//! The footage that went unsearched, which every export must own up to.

use anyhow::Result;

use crate::mission::store::Mission;
use crate::pipeline::{FrameProblems, name_some};

/// Gives a line for each kind of loss in each mission.
pub fn unsearched(missions: &[Mission]) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for mission in missions {
        let problems = FrameProblems::of(mission.unread_frames()?.values());
        let own = passed_over(mission)?.chain(problems.unsearched());
        lines.extend(own.map(|line| format!("{}: {line}", mission.name)));
    }
    Ok(lines)
}

/// Gives the lines for footage that has no frame in the mission.
pub fn passed_over(mission: &Mission) -> Result<impl Iterator<Item = String> + use<>> {
    let unfinished = (!mission.is_finished)
        .then(|| "UNFINISHED: its scan or flight is still running, or was interrupted".to_owned());
    Ok(unfinished
        .into_iter()
        .chain(name_some("NOT SEARCHED, another format", &mission.unsupported()?)))
}
