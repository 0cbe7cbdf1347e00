//! Decides which sightings are of the same person. When unsure, it raises two alerts.

mod estimate;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use glam::DVec2;
use rstar::RTree;
use rstar::primitives::GeomWithData;
use serde::{Deserialize, Serialize};

use crate::domain::{Alert, Sighting};
use crate::geo::{LatLon, Position};
use crate::imaging::{Appearance, Motion};
pub use estimate::Estimate;

/// Under half of 15 m, so that people that far apart stay two.
const SAME_PLACE_M: f64 = 7.0;
/// Vaguer positions can land close together by chance.
const MOST_RADIUS_M: f64 = 30.0;
/// How many searched frames a person is followed through without being seen.
const MOST_MISSES: u32 = 20;
/// A walker covers about a box's length each second. Past this long, anyone could have come by.
const LONGEST_WALK_S: f64 = 2.0;
/// After a longer break in a video, the same pixel is hardly the same ground.
const LONGEST_BLIND_GAP_S: f64 = 10.0;

/// Within this many box lengths of where the picture's motion puts a thing, a sighting is of that thing.
const SAME_SPOT_LENGTHS: f64 = 1.0;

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
#[derive(Clone, Serialize, Deserialize)]
pub struct Followed {
    alert: usize,
    pixel: DVec2,
    size_px: f64,
    misses: u32,
}

struct Track {
    alert: Alert,
    estimate: Estimate,
    /// This is how it looked as its latest encounter began.
    appearance: Option<Appearance>,
}

/// An alert that a sighting may belong to.
#[derive(Clone, Copy)]
struct Link {
    alert: usize,
    /// This is up to 1 by the picture, and above 1 by position.
    cost: f64,
    is_same_spot: bool,
}

/// An alert as it stands after one more sighting.
pub struct Joined {
    pub alert: Alert,
    pub starts_encounter: bool,
}

#[derive(Default)]
pub struct Tracker {
    last_id: usize,
    /// An earlier run last saw each of these alerts at this time, and this run has not seen it yet.
    from_earlier_run: HashMap<usize, f64>,
    tracks: Vec<Track>,
    places: RTree<GeomWithData<[f64; 3], usize>>,
    pub followed: Vec<Followed>,
}

impl Tracker {
    /// Goes on after an earlier run. Each `recent` alert comes with when that run last saw it.
    pub fn after(last_id: usize, recent: &[(Alert, f64)]) -> Self {
        let mut tracker = Tracker { last_id, ..Tracker::default() };
        for (alert, seen_s) in recent {
            let Some(position) = alert.position else { continue };
            let (index, mut estimate) = (tracker.tracks.len(), Estimate::default());
            estimate.add(position);
            tracker.tracks.push(Track { alert: alert.clone(), estimate, appearance: None });
            tracker.places.insert(GeomWithData::new(in_space(position.place), index));
            tracker.from_earlier_run.insert(index, *seen_s);
        }
        tracker
    }

    #[cfg(test)]
    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.tracks.iter().map(|track| &track.alert)
    }

    /// Gives each sighting's alert. Two in one frame never share an alert.
    pub fn add_frame(&mut self, sightings: &[Sighting], step: Step) -> Vec<Joined> {
        self.follow(step);
        let mut links: Vec<(usize, Link)> = Vec::new();
        for (index, sighting) in sightings.iter().enumerate() {
            let is_credible = |link: &Link| {
                let best = &self.tracks[link.alert].alert.best;
                best.is_of_same_kind(sighting)
                    && (link.is_same_spot || !look_different(best.appearance, sighting.appearance))
            };
            let own = self.candidates(sighting, step).into_iter().filter(is_credible);
            links.extend(own.map(|link| (index, link)));
        }
        links.sort_by(|(a, one), (b, other)| {
            one.cost.total_cmp(&other.cost).then((a, one.alert).cmp(&(b, other.alert)))
        });
        let (mut chosen, mut taken) = (vec![None; sightings.len()], HashSet::new());
        for (index, link) in links {
            if chosen[index].is_none() && taken.insert(link.alert) {
                chosen[index] = Some(link);
            }
        }
        self.followed.retain(|followed| !taken.contains(&followed.alert));
        let add = |(sighting, link): (&Sighting, Option<Link>)| {
            let starts_encounter = link.is_none_or(|link| {
                !link.is_same_spot
                    || look_different(self.tracks[link.alert].appearance, sighting.appearance)
            });
            let index = link.map_or(self.tracks.len(), |link| link.alert);
            self.add(index, sighting, starts_encounter);
            self.start_following(index, sighting);
            Joined { alert: self.tracks[index].alert.clone(), starts_encounter }
        };
        sightings.iter().zip(chosen).map(add).collect()
    }

    /// Takes back a stored sighting. They must come in their first order.
    pub fn restore(&mut self, alert_id: usize, encounter: u32, sighting: &Sighting) {
        let index = alert_id.saturating_sub(1).min(self.tracks.len());
        self.add(
            index,
            sighting,
            self.tracks.get(index).is_none_or(|own| own.alert.encounters < encounter),
        );
    }

    /// Takes back those that were being followed, once their sightings are restored.
    pub fn restore_followed(&mut self, mut followed: Vec<Followed>) {
        followed.retain(|own| own.alert < self.tracks.len());
        self.followed = followed;
    }

    fn start_following(&mut self, alert: usize, sighting: &Sighting) {
        let (pixel, size_px) = (sighting.bbox.centre().into(), sighting.bbox.longer_side());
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
                    step.video_gap_s.is_some_and(|gap_s| gap_s < LONGEST_BLIND_GAP_S).into()
                }
        });
    }

    fn candidates(&self, sighting: &Sighting, step: Step) -> Vec<Link> {
        let reach = 1.0 + step.video_gap_s.unwrap_or(LONGEST_WALK_S).min(LONGEST_WALK_S);
        let cost = |followed: &Followed| {
            followed.pixel.distance(sighting.bbox.centre().into()) / (reach * followed.size_px)
        };
        let positions =
            |alert: usize| self.tracks[alert].alert.position.zip(sighting.position.clone().ok());
        let positions_allow = |alert| {
            positions(alert).map_or(step.video_gap_s.is_some(), |(a, b)| {
                a.place.distance_m(b.place) <= a.radius_m + b.radius_m
            })
        };
        let in_picture = self.followed.iter().map(|followed| Link {
            alert: followed.alert,
            cost: cost(followed),
            is_same_spot: reach * cost(followed) <= SAME_SPOT_LENGTHS,
        });
        let mut candidates: Vec<_> =
            in_picture.filter(|link| link.cost <= 1.0 && positions_allow(link.alert)).collect();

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
                let cost = 1.0 + other.place.distance_m(own.place);
                candidates.push(Link { alert: near.data, cost, is_same_spot: false });
            }
        }
        candidates
    }

    /// `index` is an alert's place in `tracks`, or just past the end for a new one.
    fn add(&mut self, index: usize, sighting: &Sighting, starts_encounter: bool) {
        self.from_earlier_run.remove(&index);
        if index == self.tracks.len() {
            self.last_id += 1;
            let alert = Alert {
                id: self.last_id,
                best: sighting.clone(),
                sightings: 0,
                encounters: 0,
                has_colour: false,
                is_near_launch: false,
                position: None,
            };
            self.tracks.push(Track { alert, estimate: Estimate::default(), appearance: None });
        }
        let Track { alert, estimate, appearance } = &mut self.tracks[index];
        alert.sightings += 1;
        alert.has_colour |= sighting.has_colour;
        if starts_encounter {
            (alert.encounters, *appearance) = (alert.encounters + 1, sighting.appearance);
        }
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
    }
}

fn look_different(one: Option<Appearance>, other: Option<Appearance>) -> bool {
    one.zip(other).is_some_and(|(one, other)| one.differs_from(other))
}

/// Metres from the Earth's centre, where neither the date line nor a pole is special.
fn in_space(place: LatLon) -> [f64; 3] {
    const EARTH_RADIUS_M: f64 = 6_371_000.0;
    let (lat, lon) = (place.lat.to_radians(), place.lon.to_radians());
    [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()].map(|share| share * EARTH_RADIUS_M)
}
