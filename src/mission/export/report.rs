//! A report to print: a map, and each alert with its picture and position.

use anyhow::Result;
use minijinja::context;
use minijinja::value::Serde;

use super::paper::Paper;
use super::printed_map::PrintedMap;
use super::{CoverageReport, Only, RankedAlert};
use crate::mission::store::Verdict;
use crate::pipeline::AreaCoverage;

/// More would be over fifty pages. The rest are listed without pictures.
const MAX_PICTURES: usize = 300;
pub(super) const VERDICTS: [Verdict; 3] =
    [Verdict::Confirmed, Verdict::Unreviewed, Verdict::Dismissed];

pub fn page(
    paper: &Paper,
    alerts: &[RankedAlert],
    only: Only,
    report: &CoverageReport,
) -> Result<String> {
    let with = |verdict| alerts.iter().filter(move |alert| alert.verdict == verdict);
    let listed = VERDICTS.into_iter().flat_map(with).filter(|alert| only.has(alert));
    let find = |(index, alert): (usize, &RankedAlert)| {
        paper.find(alert, index < MAX_PICTURES && alert.verdict != Verdict::Dismissed)
    };
    let regions = [&report.coverage.searched, &report.coverage.coarse, &report.coverage.gaps];
    let areas = report.areas.iter().filter(|_| report.has_areas);
    let page = context! {
        counts => VERDICTS.map(|verdict| with(verdict).count()).to_vec(),
        hectares => regions.map(|region| format!("{:.2}", region.hectares())).to_vec(),
        warnings => Serde(&report.warnings),
        map => PrintedMap::of(paper, report, &report.map.bands()).draw(alerts, only, None)?,
        areas => areas.map(AreaCoverage::in_words).collect::<Vec<_>>(),
        assumptions => report.assumptions.join(" "),
        finds => listed.enumerate().map(find).collect::<Result<Vec<_>>>()?,
    };
    paper.render("report.html", page)
}
