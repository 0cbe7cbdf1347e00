//! The moment of each row of a CSV log, from a clock that may be coarse and spelled in many ways.

use anyhow::{Result, bail, ensure};

use crate::domain::{DateOrder, Moment, parse_moment};

pub struct RowTime {
    pub clock: String,
    /// This counts from the start of the log, and is finer than the clock.
    pub elapsed_s: Option<f64>,
}

/// A row whose time cannot be read gets `None`.
pub fn times_s(rows: &[RowTime], is_flight_reader: bool) -> Result<Vec<Option<f64>>> {
    let [day_first, month_first] = [DateOrder::DayFirst, DateOrder::MonthFirst]
        .map(|order| rows.iter().map(|row| moment(&row.clock, order)).collect::<Vec<_>>());
    let example = rows.first().map_or("", |row| row.clock.trim());
    let read = |moments: &[Option<Moment>]| moments.iter().flatten().count();
    let is_american = is_flight_reader && example.trim_end_matches('.').ends_with(['m', 'M']);
    ensure!(
        day_first == month_first || read(&day_first) != read(&month_first) || is_american,
        "its date {example:?} may have the day or the month first; write the dates like 2026-06-23, or export the log again"
    );
    let moments = if read(&day_first) > read(&month_first) { day_first } else { month_first };
    ensure!(
        rows.is_empty() || read(&moments) > 0,
        "its time {example:?} has no date, or a form or time zone that is not known; write it like 2026-06-23 16:33:04+02:00"
    );
    let has_seconds = moments.iter().flatten().all(|moment| moment.has_seconds);
    let clocks_s = moments.into_iter().map(|moment| Some(moment?.since_1970_s));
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

fn moment(text: &str, order: DateOrder) -> Option<Moment> {
    let Ok(since_1970) = text.trim().replace(',', ".").parse::<f64>() else {
        return parse_moment(text, order);
    };
    let mut in_units = [1.0, 1e3, 1e6, 1e9].into_iter().map(|per_s| since_1970 / per_s);
    let since_1970_s = in_units.find(|utc_s| (1e9..4e9).contains(utc_s))?;
    Some(Moment { since_1970_s, has_seconds: true })
}
