//! The footage that went unsearched, which every export must own up to.

use anyhow::Result;

use crate::mission::store::FlightRecord;
use crate::pipeline::{FrameProblems, NamedProblem};

const UNFINISHED: &str =
    "UNFINISHED: its scan or flight is unfinished, so there may be more alerts than these";

/// Lists the footage that has no frame in the flight.
pub fn passed_over(flight: &FlightRecord) -> Result<Vec<NamedProblem>> {
    let lists = [
        ("NOT SEARCHED, another format", flight.unsupported()?),
        ("NOT SEARCHED, missing from the flight's recording", flight.unrecorded()?),
    ];
    Ok(lists.iter().filter_map(|(problem, names)| NamedProblem::of(problem, names)).collect())
}

/// Gives a line for each kind of loss in each flight. `words` says how many of its files to name.
pub fn unsearched(
    flights: &[FlightRecord],
    words: fn(&NamedProblem) -> String,
) -> Result<Vec<String>> {
    let mut lines = Vec::new();
    for flight in flights {
        let unread = FrameProblems::of(flight.unread_frames()?.values());
        let problems = passed_over(flight)?.into_iter().chain(unread.unsearched());
        let unfinished = (!flight.is_finished()?).then(|| UNFINISHED.to_owned());
        let losses = unfinished.into_iter().chain(problems.map(|problem| words(&problem)));
        lines.extend(losses.map(|line| format!("{}: {line}", flight.title())));
    }
    Ok(lines)
}
