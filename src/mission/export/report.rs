//! A report to print: a map, and each alert with its picture and position.

use anyhow::Result;
use base64::Engine;
use minijinja::value::Serde;
use minijinja::{Environment, context};

use super::printed_map::PrintedMap;
use super::{CoverageReport, Only, RankedAlert};
use crate::domain::{clock_text, now_s};
use crate::imaging::BBox;
use crate::mission::store::{Mission, Verdict};
use crate::pipeline::AreaCoverage;

/// More would be over fifty pages. The rest are listed without pictures.
const MAX_PICTURES: usize = 300;

/// Gives how far a box is from the top, right, bottom and left of its crop, for CSS.
fn insets([person, view]: [BBox; 2]) -> String {
    let [width, height] = view.size();
    let shares = [
        (person.top - view.top) / height,
        (view.right - person.right) / width,
        (view.bottom - person.bottom) / height,
        (person.left - view.left) / width,
    ];
    shares.map(|share| format!("{:.1}%", 100.0 * share)).join(" ")
}

pub fn page(
    alerts: &[RankedAlert],
    only: Only,
    mission: &Mission,
    report: &CoverageReport,
) -> Result<String> {
    let with = |verdict| alerts.iter().filter(move |alert| alert.verdict == verdict);
    let ordered =
        with(Verdict::Confirmed).chain(with(Verdict::Unreviewed)).chain(with(Verdict::Dismissed));
    let entry = |(index, alert): (usize, &RankedAlert)| {
        let has_picture = index < MAX_PICTURES && alert.verdict != Verdict::Dismissed;
        let jpeg = has_picture
            .then(|| mission.flights[alert.flight_index].crop(alert.sighting_id))
            .transpose()?
            .flatten();
        Ok(context! {
            row => Serde(alert), remarks => alert.exported_remarks(),
            within_m => alert.within_m(),
            insets => alert.boxes.map(insets),
            degrees => alert.place().map(|place| format!("{:.5}, {:.5}", place.lat, place.lon)),
            base64 => jpeg.map(|jpeg| base64::engine::general_purpose::STANDARD.encode(jpeg)),
        })
    };
    let regions = [&report.coverage.searched, &report.coverage.coarse, &report.coverage.gaps];
    let page = context! {
        name => mission.name(),
        printed => clock_text(now_s()),
        counts => [Verdict::Confirmed, Verdict::Unreviewed, Verdict::Dismissed].map(|verdict| with(verdict).count()).to_vec(),
        hectares => regions.map(|region| format!("{:.2}", region.hectares())).to_vec(),
        warnings => Serde(&report.warnings),
        map => PrintedMap::of(report, &report.map.bands())?.svg(alerts, only, None)?,
        areas => report.areas.iter().map(AreaCoverage::in_words).collect::<Vec<_>>(),
        assumptions => report.assumptions.join(" "),
        alerts => ordered.filter(|alert| only.has(alert)).enumerate().map(entry).collect::<Result<Vec<_>>>()?,
    };
    Ok(Environment::new().render_named_str("report.html", include_str!("report.html"), page)?)
}
