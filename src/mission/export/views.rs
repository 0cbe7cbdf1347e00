//! Every frame that shows an alert's spot, so that a reviewer can see whether the thing has moved.
//!
//! These are only for looking at. Nothing here changes an alert, since someone who has moved or is
//! under a tree shows in one frame alone.

use std::collections::{HashMap, HashSet};

use anyhow::{Context, Result};
use glam::DVec2;
use serde::Serialize;

use crate::geo::{Basis, Position};
use crate::imaging::{BBox, Features, Motion};
use crate::mission::store::{FlightRecord, FrameView, SightingRow};
use crate::pipeline::Estimate;

/// Two tight pins that are this close are on one spot. Further apart, the pictures must show it.
pub(super) const SAME_PIN_M: f64 = 2.5;
/// Where more frames show a spot, this many are spread evenly over them.
pub const MOST_VIEWS: usize = 48;
/// Of the frames whose pose cannot say where the spot is, this many are tried by their content.
const MOST_GUESSES: usize = 32;
/// A frame is matched with this many of the nearest in which the spot is known.
const MOST_TRIES: usize = 2;
/// No camera is further than this from a spot that it shows well enough to judge.
const REACH_M: f64 = 1000.0;
/// A vaguer pin is seldom in the picture that it falls in.
const MOST_RADIUS_M: f64 = 30.0;

/// An alert's spot in one frame.
#[derive(Debug, Serialize)]
pub struct SpotView {
    /// This is the frame's flight.
    pub uid: String,
    pub frame_id: usize,
    pub frame: String,
    pub taken_s: Option<f64>,
    /// This is the thing's box, in the frame's pixels. If it is found by position, it holds the pin's circle.
    #[serde(rename = "box")]
    pub bbox: BBox,
    /// Some alert has a sighting there.
    pub is_detected: bool,
    pub found_by: FoundBy,
    /// This way in the frame, of length 1, is up in the alert's best picture, if that is known.
    pub up: Option<DVec2>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum FoundBy {
    /// It is one of the alert's sightings.
    Sighting,
    /// The ground round it matches a frame in which the spot is known.
    Content,
    /// Only the frame's pose puts the pin there.
    Position,
}

/// A frame that may show the spot, and what is known of where.
struct Lead {
    flight_index: usize,
    frame: FrameView,
    spot: Option<(BBox, FoundBy)>,
}

impl Lead {
    fn key(&self) -> (usize, usize) {
        (self.flight_index, self.frame.id)
    }

    fn north(&self) -> Option<DVec2> {
        self.frame.view.as_ref()?.north_at(self.spot?.0)
    }

    /// This orders frames by how much ground they are likely to share.
    fn apart(&self, other: &Lead) -> (u64, usize) {
        let cameras = self.frame.camera.zip(other.frame.camera);
        let apart_m = cameras.map_or(u64::MAX, |(one, other)| one.distance_m(other) as u64);
        let is_same_flight = self.flight_index == other.flight_index;
        (apart_m, if is_same_flight { self.frame.id.abs_diff(other.frame.id) } else { usize::MAX })
    }
}

/// Gives the frames of all the flights that show an alert's spot, in the order of time, and at most
/// [`MOST_VIEWS`] of them. An alert that does not exist has none.
pub fn views_of(
    flights: &[FlightRecord],
    flight_index: usize,
    alert_id: usize,
) -> Result<Vec<SpotView>> {
    let flight = flights.get(flight_index).context("there is no such flight")?;
    let mut sightings = flight.sightings_of(alert_id)?;
    let Some(best_frame_id) = sightings.first().map(|best| best.frame_id) else {
        return Ok(Vec::new());
    };
    sightings.sort_by_key(|row| row.id);
    let mut estimate = Estimate::default();
    let positions = sightings.iter().filter_map(|row| row.sighting.position.clone().ok());
    let pin = positions.fold(None, |_, position| Some(estimate.add(position)));

    let best = (flight_index, best_frame_id);
    let (placed, mut guesses): (Vec<_>, Vec<_>) = leads(flights, flight_index, &sightings, pin)?
        .into_iter()
        .partition(|lead| lead.spot.is_some());
    let (mut known, mut open): (Vec<_>, Vec<_>) = (thinned(placed, best).into_iter())
        .partition(|lead| matches!(lead.spot, Some((_, FoundBy::Sighting))));
    let from_known = |lead: &Lead| known.iter().map(|other| other.apart(lead)).min();
    guesses.sort_by_cached_key(from_known);
    open.extend(guesses.into_iter().take(MOST_GUESSES));
    open.sort_by_cached_key(from_known);

    // Each frame that is matched helps to match those that lie further out.
    let (mut matcher, mut by_position) =
        (Matcher { flights, features: HashMap::new() }, Vec::new());
    for lead in open {
        match matcher.find(&lead, &known)? {
            Match::At(bbox) => known.push(Lead { spot: Some((bbox, FoundBy::Content)), ..lead }),
            Match::Outside => {}
            Match::Unknown => by_position.extend(lead.spot.is_some().then_some(lead)),
        }
    }
    known.extend(by_position);
    let known = thinned(known, best);
    let ups = matcher.ups(&known, best)?;
    let views = known.into_iter().zip(ups).map(|(lead, up)| spot_view(flights, lead, pin, up));
    views.filter_map(Result::transpose).collect()
}

/// Gives each picture that may show the spot once, however many runs or flights hold it.
fn leads(
    flights: &[FlightRecord],
    sighted_in: usize,
    sightings: &[SightingRow],
    pin: Option<Position>,
) -> Result<Vec<Lead>> {
    let sighted: HashMap<usize, BBox> =
        sightings.iter().map(|row| (row.frame_id, row.sighting.bbox)).collect();
    let tight = pin.filter(|pin| pin.radius_m <= MOST_RADIUS_M && pin.basis != Basis::Camera);
    let mut leads = Vec::new();
    for (flight_index, flight) in flights.iter().enumerate() {
        let is_home = flight_index == sighted_in;
        let near = pin.filter(|_| !is_home).map(|pin| pin.place);
        if !is_home && near.is_none() {
            continue;
        }
        for frame in flight.frame_views(near, REACH_M)? {
            let sighting = sighted.get(&frame.id).filter(|_| is_home);
            let by_position = || frame.view.as_ref()?.box_round(tight?);
            let spot = (sighting.map(|&bbox| (bbox, FoundBy::Sighting)))
                .or_else(|| Some((by_position()?, FoundBy::Position)));
            let may_show =
                || frame.view.as_ref().zip(pin).map_or(is_home, |(view, pin)| view.may_show(pin));
            if spot.is_some() || frame.has_overview && may_show() {
                leads.push(Lead { flight_index, frame, spot });
            }
        }
    }
    leads.sort_by_key(|lead| {
        (!matches!(lead.spot, Some((_, FoundBy::Sighting))), lead.flight_index != sighted_in)
    });
    let mut pictures = HashSet::new();
    leads.retain(|Lead { frame, flight_index, .. }| {
        // Without a time, a name says that two pictures are one only within a flight.
        pictures.insert((frame.name.clone(), frame.taken_s.map(f64::to_bits).ok_or(*flight_index)))
    });
    Ok(leads)
}

/// Puts them in the order of time, and keeps an even spread that has the `best` frame in it.
fn thinned(mut leads: Vec<Lead>, best: (usize, usize)) -> Vec<Lead> {
    let time_s = |lead: &Lead| lead.frame.taken_s.unwrap_or(f64::INFINITY);
    leads.sort_by(|a, b| time_s(a).total_cmp(&time_s(b)).then(a.key().cmp(&b.key())));
    let count = leads.len();
    let in_slots =
        leads.into_iter().zip(0..).map(|(lead, index)| (index * MOST_VIEWS / count, lead));
    let mut kept: Vec<(usize, Lead)> = Vec::new();
    for (slot, lead) in in_slots {
        match kept.last_mut().filter(|(last_slot, _)| *last_slot == slot) {
            Some((_, last)) if lead.key() == best => *last = lead,
            Some(_) => {}
            None => kept.push((slot, lead)),
        }
    }
    kept.into_iter().map(|(_, lead)| lead).collect()
}

fn spot_view(
    flights: &[FlightRecord],
    lead: Lead,
    pin: Option<Position>,
    up: Option<DVec2>,
) -> Result<Option<SpotView>> {
    let (flight, FrameView { id, name, taken_s, view, .. }) =
        (&flights[lead.flight_index], lead.frame);
    let Some((bbox, found_by)) = lead.spot else { return Ok(None) };
    let is_on_spot = |sighted: BBox| match found_by {
        FoundBy::Sighting | FoundBy::Content => bbox.lengths_off(sighted).is_some(),
        FoundBy::Position => {
            let position = view.as_ref().and_then(|view| view.locate_box(sighted).ok());
            position
                .zip(pin)
                .is_some_and(|(one, other)| one.place.distance_m(other.place) <= SAME_PIN_M)
        }
    };
    let is_detected = found_by == FoundBy::Sighting
        || (flight.boxes_in(id)?.iter())
            .any(|listed| listed.alert_id.is_some() && is_on_spot(listed.bbox));
    let (uid, bbox) = (flight.uid.clone(), bbox.rounded());
    Ok(Some(SpotView { uid, frame_id: id, frame: name, taken_s, bbox, is_detected, found_by, up }))
}

/// Gives `None` for a frame that kept no overview.
pub(super) fn features_of(flight: &FlightRecord, frame_id: usize) -> Result<Option<Features>> {
    let overview = flight.sized_overview(frame_id)?;
    Ok(overview.and_then(|(jpeg, size_px)| Features::of_jpeg(&jpeg, size_px)))
}

enum Match {
    At(BBox),
    /// The pictures match, and the spot lies beyond this one's edge.
    Outside,
    Unknown,
}

/// Finds each frame's features once.
struct Matcher<'a> {
    flights: &'a [FlightRecord],
    features: HashMap<(usize, usize), Option<Features>>,
}

impl Matcher<'_> {
    fn find(&mut self, lead: &Lead, known: &[Lead]) -> Result<Match> {
        let mut nearest: Vec<&Lead> = known
            .iter()
            .filter(|other| other.frame.has_overview && lead.frame.has_overview)
            .collect();
        nearest.sort_by_cached_key(|other| other.apart(lead));
        for other in nearest.into_iter().take(MOST_TRIES) {
            let Some(((motion, size_px), (bbox, _))) = self.motion(other, lead)?.zip(other.spot)
            else {
                continue;
            };
            let middle = motion.carry(bbox.centre().into());
            if middle.clamp(DVec2::ZERO, size_px) != middle {
                return Ok(Match::Outside);
            }
            if let Some(carried) = motion.carry_box(bbox) {
                return Ok(Match::At(carried.clipped(size_px.into())));
            }
        }
        Ok(Match::Unknown)
    }

    /// Also gives the size of the frame that it leads to.
    fn motion(&mut self, from: &Lead, to: &Lead) -> Result<Option<(Motion, DVec2)>> {
        for key @ (flight_index, frame_id) in [from.key(), to.key()] {
            if !self.features.contains_key(&key) {
                self.features.insert(key, features_of(&self.flights[flight_index], frame_id)?);
            }
        }
        let [Some(then), Some(now)] = [from, to].map(|lead| &self.features[&lead.key()]) else {
            return Ok(None);
        };
        Ok(Motion::over_same_ground(then, now).map(|motion| (motion, now.size_px)))
    }

    /// Gives the way in each frame that is up in the `best` one: by their poses, or else by their content.
    fn ups(&mut self, leads: &[Lead], best: (usize, usize)) -> Result<Vec<Option<DVec2>>> {
        let mut ups = vec![None; leads.len()];
        let Some(first) = leads.iter().position(|lead| lead.key() == best) else { return Ok(ups) };
        ups[first] = Some(DVec2::NEG_Y);
        let from_north =
            leads[first].north().map(|north| DVec2::from_angle(north.angle_to(DVec2::NEG_Y)));
        let mut order: Vec<usize> = (0..leads.len()).filter(|&index| index != first).collect();
        order.sort_by_key(|&index| leads[index].apart(&leads[first]));
        for index in order {
            let lead = &leads[index];
            ups[index] = from_north.zip(lead.north()).map(|(turn, north)| turn.rotate(north));
            let turned = leads
                .iter()
                .zip(&ups)
                .filter_map(|(other, up)| Some((other, other.spot?.0, (*up)?)));
            if let (None, Some((other, bbox, up))) =
                (ups[index], turned.min_by_key(|(other, ..)| other.apart(lead)))
            {
                let middle = DVec2::from(bbox.centre());
                let carried =
                    |(motion, _): (Motion, _)| motion.carry(middle + up) - motion.carry(middle);
                ups[index] = self.motion(other, lead)?.map(carried).and_then(DVec2::try_normalize);
            }
        }
        Ok(ups)
    }
}
