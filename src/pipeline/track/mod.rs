//! Decides which sightings are of the same person. When unsure, it raises two alerts.

mod estimate;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use glam::DVec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;

use crate::domain::{Alert, Sighting, class_of};
use crate::geo::{LatLon, Position};
use crate::imaging::Motion;
use estimate::Estimate;

/// Under half of 15 m, so that people that far apart stay two.
const SAME_PLACE_M: f64 = 7.0;
/// Vaguer positions can land close together by chance.
const MOST_RADIUS_M: f64 = 30.0;
/// How many searched frames a person is followed through without being position.
const MOST_MISSES: u32 = 20;
/// A walker covers about a box's length each second. Past this long, anyone could have come by.
const LONGEST_WALK_S: f64 = 2.0;

/// A restart in the air takes less than this. After longer, it is another flight with its own alerts.
pub const RESTART_S: f64 = 180.0;

/// What links a frame to the one before it.
#[derive(Clone, Copy, Default)]
pub struct Step<'a> {
    pub motion: Option<&'a Motion>,
    /// Set if both are of one video.
    pub video_gap_s: Option<f64>,
    /// The later frame was taken at this time.
    pub taken_s: Option<f64>,
}

/// Where an alert's person should be in the current frame.
struct Followed {
    alert: usize,
    pixel: DVec2,
    size_px: f64,
    misses: u32,
}

#[derive(Default)]
pub struct Tracker {
    last_id: usize,
    /// An earlier run last saw each of these alerts at this time, and this run has not seen it yet.
    from_earlier_run: HashMap<usize, f64>,
    alerts: Vec<(Alert, Estimate)>,
    places: RTree<GeomWithData<[f64; 3], usize>>,
    followed: Vec<Followed>,
}

impl Tracker {
    /// Goes on after an earlier run. Each `recent` alert comes with when that run last saw it.
    pub fn after(last_id: usize, recent: &[(Alert, f64)]) -> Self {
        let mut tracker = Tracker { last_id, ..Tracker::default() };
        for (alert, seen_s) in recent {
            let Some(position) = alert.position else { continue };
            let (index, mut estimate) = (tracker.alerts.len(), Estimate::default());
            estimate.add(position);
            tracker.alerts.push((alert.clone(), estimate));
            tracker.places.insert(GeomWithData::new(in_space(position.place), index));
            tracker.from_earlier_run.insert(index, *seen_s);
        }
        tracker
    }

    #[cfg(test)]
    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.alerts.iter().map(|(alert, _)| alert)
    }

    /// For each sighting, its alert as it now stands. Two in one frame never share an alert.
    pub fn add_frame(&mut self, sightings: &[Sighting], step: Step) -> Vec<Alert> {
        self.follow(step);
        let mut links: Vec<(f64, usize, usize)> = Vec::new();
        for (index, sighting) in sightings.iter().enumerate() {
            let is_same_class = |&(_, alert): &(f64, usize)| {
                class_of(&self.alerts[alert].0.best.label) == class_of(&sighting.label)
            };
            links.extend(
                self.candidates(sighting, step)
                    .into_iter()
                    .filter(is_same_class)
                    .map(|(cost, alert)| (cost, index, alert)),
            );
        }
        links.sort_by(|a, b| a.0.total_cmp(&b.0).then((a.1, a.2).cmp(&(b.1, b.2))));
        let (mut chosen, mut taken) = (vec![None; sightings.len()], HashSet::new());
        for (_, index, alert) in links {
            if chosen[index].is_none() && taken.insert(alert) {
                chosen[index] = Some(alert);
            }
        }
        self.followed.retain(|followed| !taken.contains(&followed.alert));
        let add = |(sighting, alert): (&Sighting, Option<usize>)| {
            let alert = self.add(alert.unwrap_or(self.alerts.len()), sighting);
            self.start_following(alert, sighting);
            self.alerts[alert].0.clone()
        };
        sightings.iter().zip(chosen).map(add).collect()
    }

    /// Takes back a stored sighting. They must come in their first order.
    pub fn restore(&mut self, alert_id: usize, sighting: &Sighting, is_in_last_frame: bool) {
        let alert = self.add(alert_id.saturating_sub(1).min(self.alerts.len()), sighting);
        if is_in_last_frame {
            self.start_following(alert, sighting);
        }
    }

    fn start_following(&mut self, alert: usize, sighting: &Sighting) {
        let (pixel, size_px) =
            (sighting.bbox.centre().into(), DVec2::from(sighting.bbox.size()).max_element());
        self.followed.push(Followed { alert, pixel, size_px, misses: 0 });
    }

    /// Over blank snow or water no motion shows, so in a video a person is tried where they last were.
    fn follow(&mut self, step: Step) {
        self.followed.retain_mut(|followed| {
            followed.misses += 1;
            followed.pixel =
                step.motion.map_or(followed.pixel, |motion| motion.carry(followed.pixel));
            followed.misses
                <= if step.motion.is_some() {
                    MOST_MISSES
                } else {
                    step.video_gap_s.is_some().into()
                }
        });
    }

    /// Alerts that it may belong to, with a cost: up to 1 by the picture, and above 1 by position.
    fn candidates(&self, sighting: &Sighting, step: Step) -> Vec<(f64, usize)> {
        let reach = 1.0 + step.video_gap_s.unwrap_or(LONGEST_WALK_S).min(LONGEST_WALK_S);
        let cost = |followed: &Followed| {
            followed.pixel.distance(sighting.bbox.centre().into()) / (reach * followed.size_px)
        };
        let positions =
            |alert: usize| self.alerts[alert].0.position.zip(sighting.position.clone().ok());
        let positions_allow = |alert| {
            positions(alert).map_or(step.video_gap_s.is_some(), |(a, b)| {
                a.place.distance_m(b.place) <= a.radius_m + b.radius_m
            })
        };
        let in_picture = self.followed.iter().map(|followed| (cost(followed), followed.alert));
        let mut candidates: Vec<_> =
            in_picture.filter(|&(cost, alert)| cost <= 1.0 && positions_allow(alert)).collect();

        let Ok(own) = &sighting.position else { return candidates };
        let is_seen_elsewhere = |alert: usize| {
            self.followed.iter().any(|followed| {
                followed.alert == alert && followed.misses == 1 && cost(followed) > 3.0
            })
        };
        for near in self.places.locate_within_distance(in_space(own.place), SAME_PLACE_M.powi(2)) {
            let is_recent = |seen_s: &f64| {
                step.taken_s.is_some_and(|now_s| (now_s - seen_s).abs() <= RESTART_S)
            };
            if !self.from_earlier_run.get(&near.data).is_none_or(is_recent) {
                continue;
            }
            let is_tight =
                |(a, b): &(Position, Position)| a.radius_m.max(b.radius_m) <= MOST_RADIUS_M;
            if let Some((other, _)) = positions(near.data)
                .filter(is_tight)
                .filter(|_| step.motion.is_none() || !is_seen_elsewhere(near.data))
            {
                candidates.push((1.0 + other.place.distance_m(own.place), near.data));
            }
        }
        candidates
    }

    /// `index` is an alert's place in `alerts`, or just past the end for a new one.
    fn add(&mut self, index: usize, sighting: &Sighting) -> usize {
        self.from_earlier_run.remove(&index);
        if index == self.alerts.len() {
            self.last_id += 1;
            self.alerts.push((
                Alert { id: self.last_id, best: sighting.clone(), sightings: 0, position: None },
                Estimate::default(),
            ));
        }
        let (alert, estimate) = &mut self.alerts[index];
        alert.sightings += 1;
        if sighting.peak > alert.best.peak {
            alert.best = sighting.clone();
        }
        if let Ok(position) = sighting.position {
            let refined = estimate.add(position);
            if let Some(before) = alert.position.replace(refined) {
                self.places.remove(&GeomWithData::new(in_space(before.place), index));
            }
            self.places.insert(GeomWithData::new(in_space(refined.place), index));
        }
        index
    }
}

/// Metres from the Earth's centre, where neither the date line nor a pole is special.
fn in_space(place: LatLon) -> [f64; 3] {
    const EARTH_RADIUS_M: f64 = 6_371_000.0;
    let (lat, lon) = (place.lat.to_radians(), place.lon.to_radians());
    [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()].map(|share| share * EARTH_RADIUS_M)
}
