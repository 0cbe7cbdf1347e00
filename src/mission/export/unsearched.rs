//! The footage that went unsearched, which every export must own up to.

use anyhow::Result;

use crate::mission::store::FlightRecord;
use crate::pipeline::{FrameProblems, NamedProblem};

const UNFINISHED: &str =
    "UNFINISHED: its scan or flight is unfinished, so there may be more alerts than these";

/// Lists the footage that has no frame in the mission.
pub fn passed_over(mission: &FlightRecord) -> Result<Vec<NamedProblem>> {
    let lists = [
        ("NOT SEARCHED, another format", mission.unsupported()?),
        ("NOT SEARCHED, missing from the flight's recording", mission.unrecorded()?),
    ];
    Ok(lists.iter().filter_map(|(problem, names)| NamedProblem::of(problem, names)).collect())
}

/// Gives a line for each kind of loss in each mission. `words` says how many of its files to name.
pub fn unsearched(
    missions: &[FlightRecord],
    words: fn(&NamedProblem) -> String,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for mission in missions {
        let unread = FrameProblems::of(mission.unread_frames()?.values());
        let problems = passed_over(mission)?.into_iter().chain(unread.unsearched());
        let unfinished = (!mission.is_finished).then(|| UNFINISHED.to_owned());
        let own = unfinished.into_iter().chain(problems.map(|own| words(&own)));
        lines.extend(own.map(|line| format!("{}: {line}", mission.name)));
    }
    Ok(lines)
}
