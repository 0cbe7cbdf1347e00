//! A debrief to print: one page for each search area.

use anyhow::{Result, ensure};
use geo::{Area, Distance, Euclidean, Point};
use minijinja::value::Serde;
use minijinja::{Value, context};

use super::paper::Paper;
use super::printed_map::PrintedMap;
use super::report::VERDICTS;
use super::{CoverageReport, Only, RankedAlert};
use crate::domain::clock_text;
use crate::mission::store::{FieldState, FlightRecord, Verdict};
use crate::pipeline::AreaCoverage;

/// Of the alerts that are neither confirmed nor followed up, these many are listed. The report has them all.
const MOST_OTHER_ALERTS: usize = 6;
const MOST_GAPS: usize = 3;

fn is_find(alert: &RankedAlert) -> bool {
    alert.verdict == Verdict::Confirmed || alert.field_state != FieldState::None
}

fn flight_row(flight: &FlightRecord) -> Result<Value> {
    let summary = flight.summary()?;
    let minute =
        |moment_s: f64| clock_text(moment_s).rsplit_once(':').unwrap_or_default().0.to_owned();
    Ok(context! {
        from => minute(summary.first_s),
        minutes => summary.last_s.map(|last_s| ((last_s - summary.first_s) / 60.0).ceil() as i64),
        heights_m => summary.heights_m.map(|heights_m| heights_m.map(|height_m| height_m.round() as i32).to_vec()),
        summary => Serde(&summary),
    })
}

pub fn pages(
    paper: &Paper,
    alerts: &[RankedAlert],
    only: Only,
    report: &CoverageReport,
) -> Result<String> {
    ensure!(
        !report.areas.is_empty(),
        "no frame could be placed on a map, and there is no search area; give --area"
    );
    let (plane, bands) = (report.map.plane, report.map.bands());
    let map = PrintedMap::of(paper, report, &bands);
    let mut is_on_a_page = vec![false; alerts.len()];
    let page = |area: &AreaCoverage| -> Result<Value> {
        let shape = plane.shape(&area.polygons);
        // An alert belongs to every area that its circle reaches into.
        let reaches = |alert: &&RankedAlert| {
            alert.place().zip(alert.radius_m).is_some_and(|(place, radius_m)| {
                Euclidean.distance(&Point(plane.point(place)), &shape) <= radius_m
            })
        };
        let inside: Vec<&RankedAlert> = alerts.iter().filter(reaches).collect();
        inside.iter().for_each(|alert| is_on_a_page[alert.rank - 1] = true);
        let with = |verdict| inside.iter().filter(move |alert| alert.verdict == verdict);
        let listed =
            VERDICTS.into_iter().flat_map(with).filter(|alert| only.has(alert) || is_find(alert));
        let (finds, others): (Vec<&RankedAlert>, Vec<_>) = listed.partition(|alert| is_find(alert));

        let mut gaps = report.map.unsearched_in(&shape).0;
        gaps.retain(|gap| gap.unsigned_area() >= 25.0);
        gaps.sort_by(|a, b| b.unsigned_area().total_cmp(&a.unsigned_area()));
        let gap = |gap: &geo::Polygon| {
            let place = plane.place(geo::InteriorPoint::interior_point(gap)?.0);
            let grid = paper.prepared.particulars.notation.write(place);
            Some(format!("{:.2} ha at {grid}", gap.unsigned_area() / 1e4))
        };
        Ok(context! {
            area => Serde(area),
            words => area.in_words(),
            map => map.draw(alerts, only, Some(area))?,
            counts => VERDICTS.map(|verdict| with(verdict).count()).to_vec(),
            finds => finds.iter().map(|alert| paper.find(alert, true)).collect::<Result<Vec<_>>>()?,
            others => others.iter().take(MOST_OTHER_ALERTS).map(|alert| paper.find(alert, false)).collect::<Result<Vec<_>>>()?,
            more_others => others.len().saturating_sub(MOST_OTHER_ALERTS),
            gap_count => gaps.len(),
            gaps => gaps.iter().take(MOST_GAPS).filter_map(gap).collect::<Vec<_>>(),
        })
    };
    let sheets = report.areas.iter().map(page).collect::<Result<Vec<_>>>()?;
    let elsewhere = alerts.iter().filter(|alert| is_find(alert) && !is_on_a_page[alert.rank - 1]);
    let all = context! {
        sheets,
        finds_elsewhere => elsewhere.map(|alert| paper.find(alert, true)).collect::<Result<Vec<_>>>()?,
        flights => paper.mission.flights.iter().map(flight_row).collect::<Result<Vec<_>>>()?,
        assumptions => report.assumptions.join(" "),
        warnings => Serde(&report.warnings),
        unplaced => alerts.iter().filter(|alert| alert.lat.is_none() && alert.verdict != Verdict::Dismissed).count(),
    };
    paper.render("debrief.html", all)
}
