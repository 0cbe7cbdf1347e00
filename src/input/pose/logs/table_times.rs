//! The moment of each row of a CSV log, from a clock that may be coarse and spelled in many ways.

use std::sync::LazyLock;

use anyhow::{Result, bail, ensure};
use regex::Regex;

use crate::domain::find_moment_s;

static DATE_AND_TIME: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"(\d+)([-./])(\d\d?)[-./](\d+)";
    let time = r"(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)?\s*([AaPp][Mm])?\s*([-+][\d:]+)?";
    Regex::new(&format!("(?-u){date}[ Tt_,]+{time}")).expect("a valid pattern")
});

pub struct RowTime {
    pub clock: String,
    /// This counts from the start of the log, and is finer than the clock.
    pub elapsed_s: Option<f64>,
}

/// A row whose time cannot be read gets `None`.
pub fn times_s(rows: &[RowTime]) -> Result<Vec<Option<f64>>> {
    let [day_first, month_first] = [true, false].map(|is_day_first| {
        rows.iter().map(|row| moment(&row.clock, is_day_first)).collect::<Vec<_>>()
    });
    let example = rows.first().map_or("", |row| row.clock.trim());
    let read = |moments: &[Option<(f64, bool)>]| moments.iter().flatten().count();
    ensure!(
        day_first == month_first || read(&day_first) != read(&month_first),
        "its date {example:?} may have the day or the month first; write the dates like 2026-06-23, or export the log again"
    );
    let moments = if read(&day_first) > read(&month_first) { day_first } else { month_first };
    ensure!(
        rows.is_empty() || read(&moments) > 0,
        "its time {example:?} has no date that can be read; write it like 2026-06-23 16:33:04"
    );
    let has_seconds = moments.iter().flatten().all(|&(_, has_seconds)| has_seconds);
    let clocks_s = moments.into_iter().map(|moment| moment.map(|(clock_s, _)| clock_s));
    let rows: Vec<_> = clocks_s.zip(rows.iter().map(|row| row.elapsed_s)).collect();

    let (mut times_s, has_elapsed) = (Vec::new(), rows.iter().any(|row| row.1.is_some()));
    if !has_seconds && (!has_elapsed || rows.iter().all(|row| row.0 == rows[0].0)) {
        bail!(
            "its time {example:?} has lost its seconds, as in a spreadsheet; export the log again"
        );
    }
    if has_elapsed {
        // A coarse clock is truest just after it ticks. The count starts again with each flight.
        for flight in rows.chunk_by(|a, b| a.1 <= b.1) {
            let start_s = flight
                .iter()
                .filter_map(|&(clock_s, elapsed_s)| Some(clock_s? - elapsed_s?))
                .reduce(f64::max);
            times_s.extend(flight.iter().map(|row| Some(start_s? + row.1?)));
        }
    } else {
        // Rows that share a second are spread over it.
        for same in rows.chunk_by(|a, b| a.0 == b.0) {
            let spread = |(index, row): (usize, &(Option<f64>, _))| {
                row.0.map(|clock_s| {
                    clock_s
                        + if clock_s.fract() == 0.0 {
                            index as f64 / same.len() as f64
                        } else {
                            0.0
                        }
                })
            };
            times_s.extend(same.iter().enumerate().map(spread));
        }
    }
    Ok(times_s)
}

/// Also says whether the seconds are given.
fn moment(text: &str, is_day_first: bool) -> Option<(f64, bool)> {
    if let Ok(since_1970) = text.trim().replace(',', ".").parse::<f64>() {
        let in_units = [1.0, 1e3, 1e6].map(|per_s| since_1970 / per_s);
        return in_units
            .into_iter()
            .find(|utc_s| (1e9..4e9).contains(utc_s))
            .map(|utc_s| (utc_s, true));
    }
    let parts = DATE_AND_TIME.captures(text)?;
    let part = |index: usize| parts.get(index).map_or("", |found| found.as_str());
    // Those who write dates with dots put the day first.
    let [year, month, day] = match part(1).len() {
        4 => [1, 3, 4],
        _ if is_day_first || part(2) == "." => [4, 3, 1],
        _ => [4, 1, 3],
    }
    .map(part);
    let hour = match (part(5).parse::<u8>().ok()?, part(8).to_lowercase().as_str()) {
        (hour, "am") => hour % 12,
        (hour, "pm") => hour % 12 + 12,
        (hour, _) => hour,
    };
    let (century, has_seconds) = (if year.len() == 2 { "20" } else { "" }, !part(7).is_empty());
    let seconds = if has_seconds { part(7) } else { ":00" };
    let plain = format!("{century}{year}-{month}-{day} {hour}:{}{seconds}{}", part(6), part(9));
    Some((find_moment_s(&plain)?, has_seconds))
}
