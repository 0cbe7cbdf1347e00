//! What earlier flights say about a later one's alerts.

use std::collections::BTreeMap;
use std::collections::hash_map::{Entry, HashMap};

use anyhow::Result;
use geo::{Contains, LineString, Point, Polygon};
use glam::DVec3;
use parking_lot::Mutex;
use rstar::primitives::GeomWithData;
use rstar::{AABB, RTree};

use super::ranked_alerts::{Dismissed, RankedAlert};
use super::views::{SAME_PIN_M, features_of};
use crate::geo::LatLon;
use crate::imaging::Motion;
use crate::mission::store::{FlightRecord, SightingRow, Verdict};
use crate::pipeline::in_space;

/// Vaguer pins could be of anything.
const MOST_APART_M: f64 = 30.0;
/// One thing's boxes differ in length on the ground by less than this factor.
const MOST_SIZE_RATIO: f64 = 1.6;
const MOST_KEPT_MATCHES: usize = 10_000;

/// This is a flight's uid and the id of one of its sightings.
type SightingKey = (String, usize);
/// Matching two pictures is too slow to do at every request, and its answer never changes.
static MATCHES: Mutex<BTreeMap<[SightingKey; 2], bool>> = Mutex::new(BTreeMap::new());

/// An alert that has a position.
#[derive(Clone, Copy)]
struct Pin {
    alert_index: usize,
    flight_index: usize,
    place: LatLon,
    radius_m: f64,
}

type Pins = RTree<GeomWithData<[f64; 3], Pin>>;

/// It never changes a verdict: someone may have come to yesterday's rock since.
pub fn compare_with_earlier(alerts: &mut [RankedAlert], flights: &[FlightRecord]) -> Result<()> {
    let flown_s: Vec<f64> = flights.iter().map(FlightRecord::flown_s).collect::<Result<_>>()?;
    let is_earlier = |one: usize, other: usize| (flown_s[one], one) < (flown_s[other], other);
    let pin_of = |(alert_index, alert): (usize, &RankedAlert)| {
        let (place, radius_m) = alert.place().zip(alert.radius_m)?;
        let pin = Pin { alert_index, flight_index: alert.flight_index, place, radius_m };
        Some(GeomWithData::new(in_space(place), pin))
    };
    let pins = Pins::bulk_load(alerts.iter().enumerate().filter_map(pin_of).collect());

    let (mut things, mut alone) = (Things { flights, by_alert: HashMap::new() }, Vec::new());
    for entry in &pins {
        let (pin, here) = (entry.data, *entry.geom());
        let mut near: Vec<(f64, Pin)> = (pins.locate_within_distance(here, MOST_APART_M.powi(2)))
            .filter(|other| is_earlier(other.data.flight_index, pin.flight_index))
            .map(|other| (DVec3::from(here).distance((*other.geom()).into()), other.data))
            .filter(|(apart_m, other)| *apart_m <= pin.radius_m.hypot(other.radius_m))
            .collect();
        alone.extend((near.is_empty() && pin.radius_m <= MOST_APART_M).then_some(*entry));
        near.retain(|(_, other)| alerts[other.alert_index].verdict == Verdict::Dismissed);
        near.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.alert_index.cmp(&b.1.alert_index)));
        for (apart_m, other) in near {
            let (earlier, later) = (&alerts[other.alert_index], &alerts[pin.alert_index]);
            let is_same_pin =
                apart_m <= SAME_PIN_M && pin.radius_m.max(other.radius_m) <= MOST_APART_M;
            if things.are_one(earlier, later, is_same_pin)? {
                alerts[pin.alert_index].dismissed_before = Some(Dismissed {
                    title: earlier.title.clone(),
                    note: earlier.note.clone(),
                    flight_index: earlier.flight_index,
                    sighting_id: earlier.sighting_id,
                });
                break;
            }
        }
    }

    let alone = Pins::bulk_load(alone);
    for (flight_index, flight) in flights.iter().enumerate() {
        let is_open = |pin: &Pin| {
            is_earlier(flight_index, pin.flight_index) && !alerts[pin.alert_index].is_new
        };
        if alone.iter().any(|entry| is_open(&entry.data)) {
            for pin in searched_by(flight, &alone, is_open)? {
                alerts[pin.alert_index].is_new = true;
            }
        }
    }
    Ok(())
}

/// Gives the wanted pins that lie on ground which the flight searched.
fn searched_by(
    flight: &FlightRecord,
    pins: &Pins,
    is_wanted: impl Fn(&Pin) -> bool,
) -> Result<Vec<Pin>> {
    let mut searched = HashMap::new();
    for outline in flight.searched_outlines()? {
        let Some(&first) = outline.searched.first() else { continue };
        let [mut least, mut most] = [first; 2];
        for place in &outline.searched {
            let lon = place.lon_near(first);
            least = LatLon { lat: least.lat.min(place.lat), lon: least.lon.min(lon) };
            most = LatLon { lat: most.lat.max(place.lat), lon: most.lon.max(lon) };
        }
        let [one, other] = [least, most].map(|corner| DVec3::from(in_space(corner)));
        let (middle, reach_m) = (one.midpoint(other), one.distance(other) / 2.0 + 1.0);
        let round = AABB::from_corners((middle - reach_m).into(), (middle + reach_m).into());
        for pin in pins.locate_in_envelope(round).map(|entry| entry.data).filter(&is_wanted) {
            if let Entry::Vacant(entry) = searched.entry(pin.alert_index)
                && holds(&outline.searched, pin.place)
                && !outline.hidden.iter().any(|hidden| holds(hidden, pin.place))
            {
                entry.insert(pin);
            }
        }
    }
    Ok(searched.into_values().collect())
}

fn holds(outline: &[LatLon], place: LatLon) -> bool {
    let ring: LineString =
        outline.iter().map(|corner| (corner.lon_near(place), corner.lat)).collect();
    Polygon::new(ring, Vec::new()).contains(&Point::new(place.lon, place.lat))
}

/// What an alert's best sighting shows.
struct Thing {
    best: SightingRow,
    length_m: Option<f64>,
}

/// Reads each alert's thing once.
struct Things<'a> {
    flights: &'a [FlightRecord],
    by_alert: HashMap<(usize, usize), Option<Thing>>,
}

impl Things<'_> {
    /// The two must be of one kind, look and size, and be on one spot by their pins or their pictures.
    fn are_one(
        &mut self,
        earlier: &RankedAlert,
        later: &RankedAlert,
        is_same_pin: bool,
    ) -> Result<bool> {
        let keys = [earlier, later].map(|alert| (alert.flight_index, alert.id));
        keys.iter().try_for_each(|&key| self.read(key))?;
        let [Some(then), Some(now)] = keys.map(|key| self.by_alert[&key].as_ref()) else {
            return Ok(false);
        };
        let sizes_differ = (then.length_m.zip(now.length_m)).is_some_and(|(one_m, other_m)| {
            one_m.max(other_m) > MOST_SIZE_RATIO * one_m.min(other_m)
        });
        let (one, other) = (&then.best.sighting, &now.best.sighting);
        if sizes_differ || !one.is_of_same_kind(other) || one.looks_unlike(other) {
            return Ok(false);
        }
        let [first, second] = keys.map(|(flight_index, _)| &self.flights[flight_index]);
        Ok(is_same_pin || is_same_spot([(first, &then.best), (second, &now.best)])?)
    }

    fn read(&mut self, key @ (flight_index, alert_id): (usize, usize)) -> Result<()> {
        let Entry::Vacant(entry) = self.by_alert.entry(key) else { return Ok(()) };
        let flight = &self.flights[flight_index];
        let measured = |best: SightingRow| {
            let view = flight.view(best.frame_id)?;
            let length_m = view.and_then(|view| view.length_m(best.sighting.bbox));
            anyhow::Ok(Thing { best, length_m })
        };
        entry.insert(flight.sightings_of(alert_id)?.into_iter().next().map(measured).transpose()?);
        Ok(())
    }
}

/// Says whether the ground round two sightings shows them to be on one spot.
fn is_same_spot(both: [(&FlightRecord, &SightingRow); 2]) -> Result<bool> {
    let key = both.map(|(flight, row)| (flight.uid.clone(), row.id));
    if let Some(&is_same) = MATCHES.lock().get(&key) {
        return Ok(is_same);
    }
    let [then, now] = both.map(|(flight, row)| features_of(flight, row.frame_id));
    let [earlier_box, later_box] = both.map(|(_, row)| row.sighting.bbox);
    let lengths_off = then?.zip(now?).and_then(|(then, now)| {
        Motion::over_same_ground(&then, &now)?.carry_box(earlier_box)?.lengths_off(later_box)
    });
    let mut matches = MATCHES.lock();
    if matches.len() >= MOST_KEPT_MATCHES {
        matches.clear();
    }
    Ok(*matches.entry(key).or_insert(lengths_off.is_some()))
}
