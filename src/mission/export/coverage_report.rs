//! The ground that one or several missions covered, as the review page and every export show it.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::unsearched::unsearched;
use crate::geo::{Footprint, LatLon, SearchArea};
use crate::mission::store::{FlightRecord, Kind};
use crate::pipeline::{
    ASSUMED_RECALL, AreaCoverage, Coverage, CoverageMap, FrameFacts, FrameProblems, NamedProblem,
};

/// An area that is further than this from every frame is hardly the one that was flown.
const FAR_M: f64 = 50_000.0;

/// What the user says about the areas, over what the missions hold.
#[derive(Clone, Default)]
pub struct GivenAreas {
    pub areas: Vec<SearchArea>,
    /// This is for the areas that have none of their own. It also lowers one that a mission keeps.
    pub cover_factor: Option<f64>,
}

#[derive(Serialize)]
pub struct CoverageReport {
    pub coverage: Coverage,
    /// Without search areas, this has the outline round the flights.
    pub areas: Vec<AreaCoverage>,
    pub has_areas: bool,
    /// These say what the probabilities rest on.
    pub assumptions: Vec<String>,
    /// The camera's way is one line for each mission.
    pub tracks: Vec<Vec<LatLon>>,
    pub warnings: Vec<String>,
    /// These are among the warnings too.
    #[serde(skip)]
    pub far_areas: Vec<FarArea>,
    /// The ground has only those frames that raised an alert, so none of a received mission's is here.
    #[serde(skip)]
    pub frames: Vec<BTreeMap<usize, FrameFacts>>,
    #[serde(skip)]
    pub map: CoverageMap,
}

pub struct FarArea {
    pub warning: String,
    /// It would be near the flights with its latitude and longitude the other way round.
    pub is_swapped: bool,
}

impl GivenAreas {
    /// A later mission's area replaces an earlier one of the same name.
    pub fn or_kept_by(&self, missions: &[FlightRecord]) -> Result<Vec<SearchArea>> {
        let mut areas = self.areas.clone();
        for mission in missions.iter().filter(|_| self.areas.is_empty()) {
            for own in mission.areas()? {
                areas.retain(|other| other.name != own.name);
                let cover_factor =
                    own.cover_factor.map(|kept| kept.min(self.cover_factor.unwrap_or(1.0)));
                areas.push(SearchArea { cover_factor, ..own });
            }
        }
        areas.iter_mut().for_each(|own| own.cover_factor = own.cover_factor.or(self.cover_factor));
        Ok(areas)
    }
}

impl CoverageReport {
    pub fn of(missions: &[FlightRecord], given: &GivenAreas) -> Result<Self> {
        let frames_of = |mission: &FlightRecord| match mission.kind {
            Kind::Received => Ok(BTreeMap::new()),
            Kind::Scan | Kind::Flight => mission.frames(),
        };
        let frames: Vec<_> = missions.iter().map(frames_of).collect::<Result<_>>()?;
        let received: Vec<_> =
            missions.iter().map(FlightRecord::coverage_received).collect::<Result<_>>()?;
        let (mut footprints, mut tracks, mut warnings) =
            (Vec::new(), Vec::<Vec<LatLon>>::new(), unsearched(missions, NamedProblem::in_full)?);
        for ((mission, frames), received) in missions.iter().zip(&frames).zip(&received) {
            let views = || {
                let own = frames.values().map(|frame| (frame.camera, frame.footprint.as_ref()));
                own.chain(received.iter().map(|(camera, footprint)| (*camera, Some(footprint))))
            };
            footprints.push(views().filter_map(|(_, own)| own).collect::<Vec<&Footprint>>());
            tracks.push(views().filter_map(|(camera, _)| camera).collect());
            let own = FrameProblems::of(frames.values()).doubts().into_iter();
            warnings.extend(own.map(|warning| format!("{}: {warning}", mission.name)));
        }
        let areas = given.or_kept_by(missions)?;
        let starts: Vec<LatLon> = tracks.iter().filter_map(|own| own.first().copied()).collect();
        let far_areas: Vec<_> = areas.iter().filter_map(|own| far_from(own, &starts)).collect();
        warnings.extend(far_areas.iter().map(|own| own.warning.clone()));
        let (map, assumptions) = (CoverageMap::of(&footprints, &areas), assumptions(&footprints));
        let mut by_area = map.by_area(&areas);
        for own in by_area.iter_mut().filter(|_| areas.is_empty()) {
            (own.cover_factor, own.pod_with_cover) =
                (given.cover_factor, given.cover_factor.map(|factor| factor * own.pod));
        }
        Ok(CoverageReport {
            coverage: map.coverage(&areas),
            areas: by_area,
            has_areas: !areas.is_empty(),
            assumptions,
            tracks,
            warnings,
            far_areas,
            frames,
            map,
        })
    }
}

fn far_from(area: &SearchArea, starts: &[LatLon]) -> Option<FarArea> {
    let nearest_m = |place: LatLon| {
        starts.iter().map(|own| own.distance_m(place)).fold(f64::INFINITY, f64::min)
    };
    let corner = area.places().next()?;
    let apart_m = area
        .places()
        .take(100)
        .map(nearest_m)
        .reduce(f64::min)
        .filter(|own| own.is_finite() && *own > FAR_M)?;
    let is_swapped =
        LatLon::checked(corner.lon, corner.lat).is_some_and(|own| nearest_m(own) < FAR_M);
    let cause = if is_swapped {
        "its latitude and longitude are swapped"
    } else {
        "check that it is the right one"
    };
    let warning =
        format!("THE AREA {:?} IS {:.0} KM FROM THE FLIGHTS; {cause}", area.name, apart_m / 1e3);
    Some(FarArea { warning, is_swapped })
}

fn assumptions(footprints: &[Vec<&Footprint>]) -> Vec<String> {
    let mut lines = vec![
        "The probability of detection is for a person lying in the open. Trees, bushes and snow cover lower it, by a factor that the team must judge.".to_owned(),
        "It is the model's recall on a few hundred people, lowered for each frame's resolution, angle, light and blur. Each spot counts only its best frame.".to_owned(),
        "It is the chance of an alert, and takes it that every alert was looked at. Ground behind a ridge is left out only if the scan had an elevation model.".to_owned(),
    ];
    if footprints.iter().flatten().any(|own| own.sightlines.is_none()) {
        lines.push(format!(
            "Coverage that came over the radio, or from an earlier release, does not say how well it was seen, and counts as {:.0}%.",
            100.0 * ASSUMED_RECALL
        ));
    }
    lines
}
