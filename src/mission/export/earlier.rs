//! What earlier missions, opened together with a later one, say about its alerts.

use anyhow::Result;

use super::coverage_report::{CoverageReport, GivenAreas};
use super::ranked_alerts::{Dismissed, RankedAlert};
use crate::mission::store::{FlightRecord, Verdict};

/// Vaguer pins could be of anything.
const MOST_APART_M: f64 = 30.0;

/// It never changes a verdict: someone may have come to yesterday's rock since.
pub fn compare_with_earlier(alerts: &mut [RankedAlert], missions: &[FlightRecord]) -> Result<()> {
    let flown_s: Vec<f64> = missions.iter().map(FlightRecord::flown_s).collect::<Result<_>>()?;
    let is_earlier = |one: usize, other: usize| (flown_s[one], one) < (flown_s[other], other);
    let mut maps = Vec::new();
    for index in 0..missions.len() {
        let is_needed = alerts.iter().any(|own| is_earlier(index, own.mission_index));
        maps.push(
            is_needed
                .then(|| CoverageReport::of(&missions[index..=index], &GivenAreas::default()))
                .transpose()?,
        );
    }
    let mut by_latitude: Vec<usize> =
        (0..alerts.len()).filter(|&own| alerts[own].lat.is_some()).collect();
    by_latitude
        .sort_by(|&a, &b| alerts[a].lat.unwrap_or(0.0).total_cmp(&alerts[b].lat.unwrap_or(0.0)));
    for &index in &by_latitude {
        let own = &alerts[index];
        let Some((place, radius_m)) = own.place().zip(own.radius_m) else { continue };
        let span_deg = 1.1 * MOST_APART_M / crate::geo::METRES_A_DEGREE;
        let [first, last] = [-span_deg, span_deg].map(|by| {
            by_latitude.partition_point(|&other| alerts[other].lat < Some(place.lat + by))
        });
        let earlier = by_latitude[first..last]
            .iter()
            .map(|&other| &alerts[other])
            .filter(|other| is_earlier(other.mission_index, own.mission_index));
        let near = earlier.filter_map(|other| {
            let apart_m = other.place()?.distance_m(place);
            (apart_m <= radius_m.hypot(other.radius_m?).min(MOST_APART_M))
                .then_some((apart_m, other))
        });
        let near: Vec<_> = near.collect();
        let dismissed = near
            .iter()
            .filter(|(_, other)| other.verdict == Verdict::Dismissed)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let dismissed = dismissed.map(|(_, other)| Dismissed {
            title: other.title.clone(),
            note: other.note.clone(),
            mission_index: other.mission_index,
            sighting_id: other.sighting_id,
        });
        let was_searched = |(other, ground): (usize, &Option<CoverageReport>)| {
            is_earlier(other, own.mission_index)
                && ground.as_ref().is_some_and(|ground| ground.map.is_searched(place))
        };
        let is_new = near.is_empty()
            && radius_m <= MOST_APART_M
            && maps.iter().enumerate().any(was_searched);
        (alerts[index].dismissed_before, alerts[index].is_new) = (dismissed, is_new);
    }
    Ok(())
}
