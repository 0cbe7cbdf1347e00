//! A mission's alerts in the formats that maps, GPS units and spreadsheets take.

mod card;
mod coverage_report;
mod dataset;
mod debrief;
mod earlier;
mod geojson;
mod markup;
mod paper;
mod printed_map;
mod qr_code;
mod ranked_alerts;
mod relief;
mod report;
mod spoken;
mod table;
mod twins;
mod unsearched;
mod views;

use anyhow::Result;
use serde::Deserialize;

use crate::mission::store::{FlightRecord, Mission, Verdict};
use crate::pipeline::NamedProblem;
pub use card::card;
pub use coverage_report::{CoverageReport, GivenAreas, coverage_map};
pub use dataset::{Written, write_dataset};
pub use markup::{events, removals};
pub use paper::Paper;
pub use qr_code::qr_code;
pub use ranked_alerts::{RankedAlert, title_of};
pub use relief::Relief;
pub use twins::Twins;
pub use unsearched::{passed_over, unsearched};
pub use views::views_of;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    /// For CalTopo and GIS programs
    Geojson,
    /// For Google Earth, with each radius as a circle
    Kml,
    /// The same, with each alert's picture
    Kmz,
    /// Waypoints for a GPS unit
    Gpx,
    /// For a spreadsheet
    Csv,
    /// Cursor-on-Target for TAK, one event a line
    Cot,
    /// A report to print, in one file
    #[value(alias = "report")]
    Html,
    /// The ground searched and the gaps, as GeoJSON
    Coverage,
    /// The probability of detection, as GeoJSON
    Pod,
    /// One page to print for each search area
    Debrief,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Only {
    /// The alerts that anyone holds confirmed
    Confirmed,
    /// The alerts that are not dismissed
    #[default]
    Open,
    /// Every alert
    All,
}

impl Only {
    pub fn has(self, alert: &RankedAlert) -> bool {
        match self {
            Only::Confirmed => alert.verdict == Verdict::Confirmed,
            Only::Open => alert.verdict != Verdict::Dismissed,
            Only::All => true,
        }
    }
}

impl Format {
    pub fn file_name(self) -> &'static str {
        match self {
            Format::Geojson => "alerts.geojson",
            Format::Kml => "alerts.kml",
            Format::Kmz => "alerts.kmz",
            Format::Gpx => "alerts.gpx",
            Format::Csv => "alerts.csv",
            Format::Cot => "alerts.cot",
            Format::Html => "report.html",
            Format::Coverage => "coverage.geojson",
            Format::Pod => "pod.geojson",
            Format::Debrief => "debrief.html",
        }
    }
}

/// The strongest comes first.
pub fn ranked_alerts(flights: &[FlightRecord]) -> Result<Vec<RankedAlert>> {
    let mut alerts = ranked_alerts::by_strength(flights)?;
    if flights.len() > 1 {
        earlier::compare_with_earlier(&mut alerts, flights)?;
    }
    Ok(alerts)
}

pub fn export(
    mission: &Mission,
    given: &GivenAreas,
    format: Format,
    only: Only,
) -> Result<Vec<u8>> {
    let mut alerts = ranked_alerts(&mission.flights)?;
    // Printed pages count the alerts that they do not list.
    alerts.retain(|alert| only.has(alert) || matches!(format, Format::Html | Format::Debrief));
    // TAK gets the warnings again with every marker.
    let words = if format == Format::Cot { NamedProblem::in_brief } else { NamedProblem::in_full };
    let mut warnings = unsearched(&mission.flights, words)?;
    let unplaced =
        alerts.iter().filter(|alert| alert.lat.is_none()).map(|alert| alert.title.clone());
    let problem = "NOT IN THIS FILE, which cannot hold an alert without a position; see the report";
    if let Some(left_out) = NamedProblem::of(problem, &unplaced.collect::<Vec<_>>())
        && matches!(format, Format::Gpx | Format::Cot)
    {
        tracing::warn!("{}", left_out.in_brief());
        warnings.push(words(&left_out));
    }
    let warnings = &warnings;
    let report = || CoverageReport::of(mission, given);
    let text = match format {
        Format::Geojson => geojson::alerts(&alerts, warnings)?,
        Format::Coverage => geojson::coverage(&report()?, warnings),
        Format::Kml => markup::kml(&alerts, mission, warnings)?,
        Format::Kmz => return markup::kmz(&alerts, mission, warnings),
        Format::Gpx => markup::gpx(&alerts, mission, warnings)?,
        Format::Cot => markup::events(&alerts, mission, warnings)?,
        Format::Csv => table::csv(alerts)?,
        Format::Html => report::page(&Paper::of(mission)?, &alerts, only, &report()?)?,
        Format::Pod => geojson::chances(&report()?, warnings),
        Format::Debrief => debrief::pages(&Paper::of(mission)?, &alerts, only, &report()?)?,
    };
    Ok(text.into())
}
