//! Finds the alerts that several records of one flight each have, so that each is shown once.
//!
//! The ground's record, the aircraft's folder and a scan of its recording may be separate folders.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::Result;

use crate::mission::store::{ByPicture, FlightRecord, Judgement, SightingRow};
use crate::pipeline::same_box;

/// This is a flight's index, and an alert's id in it.
pub type AlertId = (usize, usize);

/// Each set of twins goes by the alert of its earliest flight.
#[derive(Default)]
pub struct Twins {
    /// Each of the others leads to that one.
    firsts: HashMap<AlertId, AlertId>,
}

/// Gives the pairs that the radio calls by one name.
fn by_radio(flights: &[FlightRecord]) -> Result<Vec<[AlertId; 2]>> {
    let (mut named, mut pairs) = (HashMap::new(), Vec::new());
    for (index, flight) in flights.iter().enumerate() {
        for (id, run) in flight.radio_runs()? {
            pairs.push([*named.entry((run, id)).or_insert((index, id)), (index, id)]);
        }
    }
    Ok(pairs)
}

/// Gives the pairs that have the same box in the same picture, with those that have most such first.
fn by_pictures(flights: &[FlightRecord]) -> Result<Vec<[AlertId; 2]>> {
    let marks = flights.iter().map(FlightRecord::marks_of_sightings).collect::<Result<Vec<_>>>()?;
    let (mut pictures, mut shared) = (ByPicture::<(usize, usize)>::default(), HashSet::new());
    for (index, frames) in marks.iter().enumerate() {
        for (frame_id, marks) in frames {
            shared.extend(pictures.get(marks).map(|&earlier| [earlier, (index, *frame_id)]));
        }
        frames.iter().for_each(|(frame_id, marks)| pictures.insert(marks, (index, *frame_id)));
    }
    // Two aircraft that start together number their frames alike.
    shared.retain(|[(one, _), (other, _)]| {
        flights[*one].system_id.zip(flights[*other].system_id).is_none_or(|(a, b)| a == b)
    });
    let mut sightings: HashMap<(usize, usize), Vec<SightingRow>> = HashMap::new();
    for index in shared.iter().flatten().map(|frame| frame.0).collect::<HashSet<_>>() {
        for row in flights[index].sightings_with_added()? {
            sightings.entry((index, row.frame_id)).or_default().push(row);
        }
    }
    let mut likeness: BTreeMap<[AlertId; 2], f64> = BTreeMap::new();
    for [earlier, later] in shared {
        let rows = |frame| sightings.get(&frame).into_iter().flatten();
        for (a, b) in rows(earlier).flat_map(|a| rows(later).map(move |b| (a, b))) {
            let cost = same_box(a.sighting.bbox, b.sighting.bbox);
            if let Some(cost) = cost.filter(|_| a.sighting.is_of_same_kind(&b.sighting)) {
                *likeness.entry([(earlier.0, a.alert_id), (later.0, b.alert_id)]).or_default() +=
                    2.0 - cost;
            }
        }
    }
    let mut pairs: Vec<_> = likeness.into_iter().collect();
    pairs.sort_by(|a, b| b.1.total_cmp(&a.1));
    Ok(pairs.into_iter().map(|(pair, _)| pair).collect())
}

impl Twins {
    /// Two alerts of one flight are never twins, since one box may lie round two people.
    pub fn among(flights: &[FlightRecord]) -> Result<Self> {
        let mut twins = Twins::default();
        if flights.len() < 2 {
            return Ok(twins);
        }
        let mut sets: HashMap<AlertId, Vec<AlertId>> = HashMap::new();
        for pair in by_radio(flights)?.into_iter().chain(by_pictures(flights)?) {
            let [a, b] = pair.map(|alert| twins.first(alert));
            let [first, other] = [a.min(b), a.max(b)];
            let members = |alert| sets.get(&alert).cloned().unwrap_or(vec![alert]);
            let (kept, joining) = (members(first), members(other));
            if joining.iter().all(|a| kept.iter().all(|b| a.0 != b.0)) {
                twins.firsts.extend(joining.iter().map(|&alert| (alert, first)));
                sets.insert(first, [kept, joining].concat());
            }
        }
        Ok(twins)
    }

    /// Gives the alert that this one is shown as.
    pub fn first(&self, alert: AlertId) -> AlertId {
        self.firsts.get(&alert).copied().unwrap_or(alert)
    }

    /// Gives what stands for each alert that is shown, from all that was said of it and of its twins.
    pub fn judgements(&self, flights: &[FlightRecord]) -> Result<HashMap<AlertId, Judgement>> {
        let mut said: HashMap<AlertId, Vec<_>> = HashMap::new();
        for (index, flight) in flights.iter().enumerate() {
            for (id, statements) in flight.statements()? {
                said.entry(self.first((index, id))).or_default().extend(statements);
            }
        }
        Ok(said.into_iter().map(|(alert, statements)| (alert, Judgement::of(statements))).collect())
    }
}
