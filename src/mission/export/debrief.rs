//! A debrief to print: one page for each search area.

use anyhow::{Result, ensure};
use geo::{Area, Distance, Euclidean, Point};
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::printed_map::PrintedMap;
use super::{CoverageReport, Only, RankedAlert};
use crate::domain::{clock_text, now_s};
use crate::mission::store::{Mission, Verdict};
use crate::pipeline::AreaCoverage;

/// These many fit on the page. The report has them all.
const MOST_FINDS: usize = 8;
const MOST_GAPS: usize = 3;
const MOST_WARNINGS: usize = 3;
const VERDICTS: [Verdict; 3] = [Verdict::Confirmed, Verdict::Unreviewed, Verdict::Dismissed];

pub fn pages(
    alerts: &[RankedAlert],
    only: Only,
    mission: &Mission,
    report: &CoverageReport,
) -> Result<String> {
    ensure!(
        !report.areas.is_empty(),
        "no frame could be placed on a map, and there is no search area; give --area"
    );
    let (plane, bands) = (report.map.plane, report.map.bands());
    let map = PrintedMap::of(report, &bands)?;
    let page = |area: &AreaCoverage| -> Result<Value> {
        let shape = plane.shape(&area.polygons);
        // An alert belongs to every area that its circle reaches into.
        let reaches = |alert: &&RankedAlert| {
            alert.place().zip(alert.radius_m).is_some_and(|(place, radius_m)| {
                Euclidean.distance(&Point(plane.point(place)), &shape) <= radius_m
            })
        };
        let inside: Vec<&RankedAlert> = alerts.iter().filter(reaches).collect();
        let with = |verdict| inside.iter().filter(move |alert| alert.verdict == verdict);
        let finds: Vec<_> =
            VERDICTS.into_iter().flat_map(with).filter(|alert| only.has(alert)).collect();

        let mut gaps = report.map.unsearched_in(&shape).0;
        gaps.retain(|gap| gap.unsigned_area() >= 25.0);
        gaps.sort_by(|a, b| b.unsigned_area().total_cmp(&a.unsigned_area()));
        let gap = |gap: &geo::Polygon| {
            let place = plane.place(geo::InteriorPoint::interior_point(gap)?.0);
            let grid =
                place.mgrs().unwrap_or_else(|| format!("{:.5}, {:.5}", place.lat, place.lon));
            Some(format!("{:.2} ha at {grid}", gap.unsigned_area() / 1e4))
        };
        Ok(context! {
            area => Serde(area),
            words => area.in_words(),
            map => map.svg(alerts, only, Some(area))?,
            counts => VERDICTS.map(|verdict| with(verdict).count()).to_vec(),
            finds => finds.iter().take(MOST_FINDS).map(|alert| context! { row => Serde(alert), within_m => alert.within_m(), is_disputed => alert.dispute.is_some() }).collect::<Vec<_>>(),
            more_finds => finds.len().saturating_sub(MOST_FINDS),
            gap_count => gaps.len(),
            gaps => gaps.iter().take(MOST_GAPS).filter_map(gap).collect::<Vec<_>>(),
        })
    };
    let all = context! {
        name => mission.name(),
        printed => clock_text(now_s()),
        assumptions => report.assumptions.join(" "),
        warnings => report.warnings.iter().take(MOST_WARNINGS).cloned().collect::<Vec<_>>(),
        more_warnings => report.warnings.len().saturating_sub(MOST_WARNINGS),
        unplaced => alerts.iter().filter(|alert| alert.lat.is_none() && alert.verdict != Verdict::Dismissed).count(),
        pages => report.areas.iter().map(page).collect::<Result<Vec<_>>>()?,
    };
    Ok(Environment::new().render_named_str("debrief.html", include_str!("debrief.html"), all)?)
}
