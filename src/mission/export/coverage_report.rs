//! The ground that a mission's flights covered, as the review page and every export show it.

use std::cmp::Ordering;
use std::collections::BTreeMap;

use anyhow::Result;
use serde::Serialize;

use super::unsearched::unsearched;
use crate::geo::{Footprint, LatLon, Marker, SearchArea};
use crate::mission::store::{FlightRecord, Mission};
use crate::pipeline::{
    ASSUMED_RECALL, AreaCoverage, Coverage, CoverageMap, FrameFacts, FrameProblems, NamedProblem,
};

/// An area that is further than this from every frame is hardly the one that was flown.
const FAR_M: f64 = 50_000.0;

/// What the user says about the areas, over what the mission holds.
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
    pub markers: Vec<Marker>,
    /// These say what the probabilities rest on.
    pub assumptions: Vec<String>,
    /// The camera's way is one line for each flight.
    pub tracks: Vec<Vec<LatLon>>,
    pub warnings: Vec<String>,
    /// These are among the warnings too.
    #[serde(skip)]
    pub far_areas: Vec<FarArea>,
    /// Each flight has its own. The radio brings none.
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
    /// Gives these, or else the `kept` ones, each with its factor.
    pub fn or(&self, mut kept: Vec<SearchArea>) -> Vec<SearchArea> {
        for factor in kept.iter_mut().flat_map(|area| &mut area.cover_factor) {
            *factor = factor.min(self.cover_factor.unwrap_or(1.0));
        }
        let mut areas = if self.areas.is_empty() { kept } else { self.areas.clone() };
        areas
            .iter_mut()
            .for_each(|area| area.cover_factor = area.cover_factor.or(self.cover_factor));
        areas
    }
}

/// What one flight saw.
struct Flown {
    frames: BTreeMap<usize, FrameFacts>,
    /// These came over the radio, each with its camera's place.
    received: Vec<(Option<LatLon>, Footprint)>,
    of_earlier_runs: Vec<Footprint>,
}

impl Flown {
    fn of(flight: &FlightRecord) -> Result<Self> {
        let (frames, received) = (flight.frames()?, flight.coverage_received()?);
        Ok(Flown { frames, received, of_earlier_runs: flight.earlier_footprints()? })
    }

    fn footprints(&self) -> Vec<&Footprint> {
        let of_frames = self.frames.values().filter_map(|frame| frame.footprint.as_ref());
        let received = self.received.iter().map(|(_, footprint)| footprint);
        of_frames.chain(received).chain(&self.of_earlier_runs).collect()
    }

    /// A later run may have searched frames that lie between an earlier one's.
    fn track(&self) -> Vec<LatLon> {
        let mut frames: Vec<_> =
            self.frames.values().filter(|frame| frame.camera.is_some()).collect();
        if frames.iter().all(|frame| frame.taken_s.is_some()) {
            frames.sort_by(|a, b| a.taken_s.partial_cmp(&b.taken_s).unwrap_or(Ordering::Equal));
        }
        let received = self.received.iter().filter_map(|(camera, _)| *camera);
        frames.iter().filter_map(|frame| frame.camera).chain(received).collect()
    }
}

/// Gives only the map of these flights.
pub fn coverage_map(flights: &[FlightRecord], areas: &[SearchArea]) -> Result<CoverageMap> {
    let flown = flights.iter().map(Flown::of).collect::<Result<Vec<_>>>()?;
    Ok(CoverageMap::of(&flown.iter().map(Flown::footprints).collect::<Vec<_>>(), areas))
}

impl CoverageReport {
    pub fn of(mission: &Mission, given: &GivenAreas) -> Result<Self> {
        let (flights, prepared) = (&mission.flights, mission.prepared()?);
        let flown = flights.iter().map(Flown::of).collect::<Result<Vec<_>>>()?;
        let footprints: Vec<_> = flown.iter().map(Flown::footprints).collect();
        let tracks: Vec<_> = flown.iter().map(Flown::track).collect();
        let mut warnings = unsearched(flights, NamedProblem::in_full)?;
        for (flight, flown) in flights.iter().zip(&flown) {
            let doubts = FrameProblems::of(flown.frames.values()).doubts().into_iter();
            warnings.extend(doubts.map(|warning| format!("{}: {warning}", flight.title())));
        }
        let areas = given.or(prepared.areas());
        let starts: Vec<LatLon> =
            tracks.iter().filter_map(|track| track.first().copied()).collect();
        let far_areas: Vec<_> = areas.iter().filter_map(|area| far_from(area, &starts)).collect();
        warnings.extend(far_areas.iter().map(|area| area.warning.clone()));
        let (map, assumptions) = (CoverageMap::of(&footprints, &areas), assumptions(&footprints));
        let mut by_area = map.by_area(&areas);
        for outline in by_area.iter_mut().filter(|_| areas.is_empty()) {
            (outline.cover_factor, outline.pod_with_cover) =
                (given.cover_factor, given.cover_factor.map(|factor| factor * outline.pod));
        }
        Ok(CoverageReport {
            coverage: map.coverage(&areas),
            areas: by_area,
            has_areas: !areas.is_empty(),
            assumptions,
            tracks,
            warnings,
            far_areas,
            frames: flown.into_iter().map(|flown| flown.frames).collect(),
            markers: prepared.markers(),
            map,
        })
    }
}

fn far_from(area: &SearchArea, starts: &[LatLon]) -> Option<FarArea> {
    let nearest_m = |place: LatLon| {
        starts.iter().map(|start| start.distance_m(place)).fold(f64::INFINITY, f64::min)
    };
    let corner = area.places().next()?;
    let apart_m = area
        .places()
        .take(100)
        .map(nearest_m)
        .reduce(f64::min)
        .filter(|apart_m| apart_m.is_finite() && *apart_m > FAR_M)?;
    let is_swapped =
        LatLon::checked(corner.lon, corner.lat).is_some_and(|swapped| nearest_m(swapped) < FAR_M);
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
    if footprints.iter().flatten().any(|footprint| footprint.sightlines.is_none()) {
        lines.push(format!(
            "Coverage that came over the radio, or from an earlier release, does not say how well it was seen, and counts as {:.0}%.",
            100.0 * ASSUMED_RECALL
        ));
    }
    lines
}
