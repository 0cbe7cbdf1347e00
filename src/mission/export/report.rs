//! A report to print: a map, and each alert with its picture and position.

use anyhow::Result;
use base64::Engine;
use glam::{DVec2, dvec2};
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use super::{RankedAlert, SearchedGround};
use crate::domain::{clock_text, now_s};
use crate::geo::LatLon;
use crate::mission::store::{Mission, Verdict};
use crate::pipeline::GroundRegion;

/// More would be over fifty pages. The rest are listed without pictures.
const MAX_PICTURES: usize = 300;
const LEAST_MAP_M: f64 = 100.0;

pub fn page(alerts: &[RankedAlert], missions: &[Mission]) -> Result<String> {
    let with = |verdict| alerts.iter().filter(move |alert| alert.verdict == verdict);
    let ordered =
        with(Verdict::Confirmed).chain(with(Verdict::Unreviewed)).chain(with(Verdict::Dismissed));
    let entry = |(index, alert): (usize, &RankedAlert)| {
        let has_picture = index < MAX_PICTURES && alert.verdict != Verdict::Dismissed;
        let jpeg = has_picture
            .then(|| missions[alert.mission_index].crop(alert.sighting_id))
            .transpose()?
            .flatten();
        Ok(context! {
            row => Serde(alert),
            degrees => alert.place().map(|place| format!("{:.5}, {:.5}", place.lat, place.lon)),
            base64 => jpeg.map(|jpeg| base64::engine::general_purpose::STANDARD.encode(jpeg)),
        })
    };
    let flights = SearchedGround::of(missions)?;
    let regions = [&flights.coverage.searched, &flights.coverage.coarse, &flights.coverage.gaps];
    let page = context! {
        name => missions.iter().map(|mission| mission.name.as_str()).collect::<Vec<_>>().join(", "),
        printed => clock_text(now_s()),
        counts => [Verdict::Confirmed, Verdict::Unreviewed, Verdict::Dismissed].map(|verdict| with(verdict).count()).to_vec(),
        hectares => regions.map(|region| format!("{:.2}", region.hectares())).to_vec(),
        warnings => Serde(&flights.warnings),
        map => map(alerts, &flights, regions),
        alerts => ordered.enumerate().map(entry).collect::<Result<Vec<_>>>()?,
    };
    Ok(Environment::new().render_named_str("report.html", include_str!("report.html"), page)?)
}

/// In metres east and south, as SVG has its axes.
fn map(
    alerts: &[RankedAlert],
    flights: &SearchedGround,
    regions: [&GroundRegion; 3],
) -> Option<Value> {
    let outlines =
        regions.into_iter().flat_map(|region| region.polygons.iter().flatten().flatten());
    let everything: Vec<LatLon> = outlines
        .chain(flights.tracks.iter().flatten())
        .copied()
        .chain(alerts.iter().filter_map(RankedAlert::place))
        .collect();
    let origin = *everything.first()?;
    let project = |place: LatLon| -origin.offset_to(place).perp();
    let (low, high) = everything
        .into_iter()
        .map(project)
        .fold((DVec2::ZERO, DVec2::ZERO), |(low, high), point| (low.min(point), high.max(point)));
    let width_m = 1.2 * ((high - low) * dvec2(1.0, 1.5)).max_element().max(LEAST_MAP_M);
    let size = dvec2(width_m, width_m / 1.5);
    let line = |line: &Vec<LatLon>| {
        let points = line
            .iter()
            .map(|&place| project(place))
            .map(|point| format!("{:.1} {:.1}", point.x, point.y));
        format!("M{}", points.collect::<Vec<_>>().join(" "))
    };
    let pin = |alert: &RankedAlert| {
        let point = project(alert.place().filter(|_| alert.verdict != Verdict::Dismissed)?);
        Some(
            context! { x => point.x, y => point.y, radius_m => alert.radius_m, id => alert.id, colour => alert.colour() },
        )
    };
    Some(context! {
        corner => (low.midpoint(high) - size / 2.0).to_array().to_vec(),
        size => size.to_array().to_vec(),
        unit => width_m / 60.0,
        scale_m => 10_u64.pow((width_m / 3.0).log10() as u32),
        regions => regions.map(|region| region.polygons.iter().flatten().map(line).collect::<String>()).to_vec(),
        tracks => flights.tracks.iter().filter(|track| !track.is_empty()).map(line).collect::<String>(),
        pins => alerts.iter().rev().filter_map(pin).collect::<Vec<_>>(),
    })
}
