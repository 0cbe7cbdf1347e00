//! Decides which sightings are of the same person. When unsure, it raises two alerts.

mod estimate;
mod same_box;
mod spots;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use glam::{DVec2, DVec3};
use rstar::RTree;
use rstar::primitives::GeomWithData;
use serde::{Deserialize, Serialize};

use crate::domain::{Alert, Sighting};
use crate::geo::{LatLon, Position};
use crate::imaging::{Appearance, BBox, Motion};
pub use estimate::Estimate;
pub use same_box::same_box;
pub use spots::Overview;
use spots::Spots;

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
/// A piece of a box is at most this share of its length, and has at least this share of itself inside it.
const PIECE_LENGTH_SHARE: f64 = 0.8;
const PIECE_INSIDE_SHARE: f64 = 0.8;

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
    /// Earlier runs' alerts have these boxes in the later frame.
    pub known: &'a [(usize, BBox)],
    /// The later frame was stored before with these alerts' sightings, which its new ones replace.
    pub replaced: &'a [(usize, Sighting)],
    /// This is the later frame's, if it has sightings.
    pub overview: Option<&'a Arc<Overview>>,
}

/// Where an alert's person should be in the current frame.
#[derive(Clone, Serialize, Deserialize)]
pub struct Followed {
    /// This is the alert's id less one, as missions store it.
    #[serde(rename = "alert")]
    index: usize,
    pixel: DVec2,
    size_px: f64,
    misses: u32,
}

impl Followed {
    fn at(alert_id: usize, bbox: BBox) -> Self {
        let (pixel, size_px) = (bbox.centre().into(), bbox.longer_side());
        Followed { index: alert_id.saturating_sub(1), pixel, size_px, misses: 0 }
    }

    fn alert_id(&self) -> usize {
        self.index.saturating_add(1)
    }
}

struct Track {
    alert: Alert,
    estimate: Estimate,
    /// This is how it looked as its latest encounter began.
    appearance: Option<Appearance>,
    /// The program last saw it at this time before a restart, and has not seen it since.
    seen_before_restart_s: Option<f64>,
}

impl Track {
    fn of(alert: Alert) -> Self {
        Track {
            alert,
            estimate: Estimate::default(),
            appearance: None,
            seen_before_restart_s: None,
        }
    }
}

/// What ties a sighting to an alert.
#[derive(Clone, Copy, PartialEq)]
enum Tie {
    /// An earlier run has the alert at a box of this very picture, which has this index among the known.
    SameBox(usize),
    /// The pictures show that it is on the alert's spot.
    SameSpot,
    /// It is within a walk of that spot, or its pin is near the alert's, or it is on the spot
    /// long after, when it could be someone who has come since.
    Near,
    /// It lies within the box that the alert had a moment ago, and another sighting has taken the alert.
    Piece,
}

/// An alert that a sighting may belong to.
#[derive(Clone, Copy)]
struct Link {
    alert_id: usize,
    /// This is below 0 by an earlier run's box, up to 1 by the picture, and above 1 by position.
    cost: f64,
    tie: Tie,
}

/// An alert as it stands after one more sighting.
pub struct Joined {
    pub alert: Alert,
    pub starts_encounter: bool,
    /// This alert of the present run has proved to be the same, and is now a part of it.
    pub absorbed: Option<usize>,
}

#[derive(Default)]
pub struct Tracker {
    last_id: usize,
    /// Alerts above this id are the present run's.
    last_earlier_id: usize,
    tracks: BTreeMap<usize, Track>,
    places: RTree<GeomWithData<[f64; 3], usize>>,
    spots: Spots,
    /// Only what is plainly the same thing may join these alerts.
    kept_to_their_spots: HashSet<usize>,
    pub followed: Vec<Followed>,
}

impl Tracker {
    /// Goes on after a restart in the air. Each `recent` alert comes with when it was last seen.
    pub fn after(last_id: usize, recent: &[(Alert, f64)]) -> Self {
        let mut tracker = Tracker::default();
        tracker.count_on_from(last_id);
        for (alert, seen_s) in recent {
            let Some(position) = alert.position else { continue };
            let mut track = Track::of(alert.clone());
            track.estimate.add(position);
            track.seen_before_restart_s = Some(*seen_s);
            tracker.tracks.insert(alert.id, track);
            tracker.places.insert(GeomWithData::new(in_space(position.place), alert.id));
        }
        tracker
    }

    /// Says that earlier runs have used the ids up to this one.
    pub fn count_on_from(&mut self, last_id: usize) {
        (self.last_id, self.last_earlier_id) = (self.last_id.max(last_id), last_id);
    }

    /// Says that an earlier run's alert has been dismissed. What may be something else then raises
    /// an alert of its own, so the verdict stands and hides nobody.
    pub fn keep_to_its_spot(&mut self, alert_id: usize) {
        self.kept_to_their_spots.insert(alert_id);
    }

    #[cfg(test)]
    pub fn alerts(&self) -> impl Iterator<Item = &Alert> {
        self.tracks.values().map(|track| &track.alert)
    }

    /// Gives each sighting's alert. Two in one frame share one only as pieces of its last box.
    pub fn add_frame(&mut self, sightings: &[Sighting], step: Step) -> Vec<Joined> {
        self.follow(step);
        let mut links: Vec<(usize, Link)> = Vec::new();
        for (index, sighting) in sightings.iter().enumerate() {
            links.extend(self.links(sighting, step).into_iter().map(|link| (index, link)));
        }
        links.extend(self.links_by_content(sightings, &links, step));
        links.retain(|&(index, link)| {
            !self.kept_to_their_spots.contains(&link.alert_id)
                || !self.starts_encounter(link, &sightings[index])
        });
        links.sort_by(|(a, one), (b, other)| {
            one.cost.total_cmp(&other.cost).then((a, one.alert_id).cmp(&(b, other.alert_id)))
        });
        let (mut chosen, mut taken) = (vec![None; sightings.len()], HashSet::new());
        let mut taken_boxes = HashSet::new();
        for &(index, link) in &links {
            if chosen[index].is_some() {
                continue;
            }
            let is_first_taker = taken.insert(link.alert_id);
            let is_free = match link.tie {
                Tie::SameBox(known_index) => taken_boxes.insert(known_index),
                Tie::SameSpot | Tie::Near | Tie::Piece => is_first_taker,
            };
            chosen[index] = is_free.then_some(link);
        }
        for &(index, link) in &links {
            if chosen[index].is_none() && self.is_piece(&sightings[index], link, step) {
                chosen[index] = Some(Link { tie: Tie::Piece, ..link });
            }
        }
        let mut absorbed = vec![None; sightings.len()];
        for &(index, link) in &links {
            if absorbed[index].is_none()
                && chosen[index].is_some_and(|chosen| self.is_twin(link, chosen))
                && step.replaced.is_empty()
                && taken.insert(link.alert_id)
            {
                absorbed[index] = Some(link.alert_id);
            }
        }
        // What an earlier run saw here is followed, even if this run has missed it.
        for &(alert_id, bbox) in step.known {
            if self.tracks.contains_key(&alert_id) && !taken.contains(&alert_id) {
                self.followed.retain(|followed| followed.alert_id() != alert_id);
                self.followed.push(Followed::at(alert_id, bbox));
            }
        }
        self.followed.retain(|followed| !taken.contains(&followed.alert_id()));
        let join = |((sighting, link), absorbed)| self.join(sighting, link, absorbed, step);
        sightings.iter().zip(chosen).zip(absorbed).map(join).collect()
    }

    /// Takes back a stored sighting, of any run. An alert's must come in their first order.
    pub fn restore(&mut self, alert_id: usize, encounter: u32, sighting: &Sighting) {
        self.last_id = self.last_id.max(alert_id);
        self.add(alert_id, sighting, encounter);
    }

    /// Takes back the picture in which a restored alert had this box.
    pub fn restore_spot(&mut self, alert_id: usize, bbox: BBox, overview: &Arc<Overview>) {
        self.spots.remember(alert_id, bbox, overview);
    }

    /// Takes back those that were being followed, once their sightings are restored.
    pub fn restore_followed(&mut self, mut followed: Vec<Followed>) {
        followed.retain(|followed| self.tracks.contains_key(&followed.alert_id()));
        self.followed = followed;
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

    fn links(&self, sighting: &Sighting, step: Step) -> Vec<Link> {
        let mut links = self.links_by_place(sighting, step);
        // An alert that has a box in this picture is nowhere else in it.
        links.retain(|link| step.known.iter().all(|&(alert_id, _)| alert_id != link.alert_id));
        links.extend(step.known.iter().enumerate().filter_map(|(index, &(alert_id, bbox))| {
            Some(Link {
                alert_id,
                cost: same_box(bbox, sighting.bbox)? - 1.0,
                tie: Tie::SameBox(index),
            })
        }));
        links.retain(|link| {
            self.tracks.get(&link.alert_id).is_some_and(|Track { alert, .. }| {
                alert.best.is_of_same_kind(sighting)
                    && (link.tie != Tie::Near || !alert.best.looks_unlike(sighting))
            })
        });
        links
    }

    fn links_by_place(&self, sighting: &Sighting, step: Step) -> Vec<Link> {
        let reach = 1.0 + step.video_gap_s.unwrap_or(LONGEST_WALK_S).min(LONGEST_WALK_S);
        let cost = |followed: &Followed| {
            // A large box that holds the spot is on it, however small the last box was.
            let length_px = followed.size_px.max(sighting.bbox.longer_side() / 2.0);
            followed.pixel.distance(sighting.bbox.centre().into()) / (reach * length_px)
        };
        let positions = |alert_id: usize| {
            self.tracks[&alert_id].alert.position.zip(sighting.position.clone().ok())
        };
        let positions_allow =
            |alert_id| positions(alert_id).map_or(step.video_gap_s.is_some(), circles_meet);
        let in_picture = self.followed.iter().map(|followed| Link {
            alert_id: followed.alert_id(),
            cost: cost(followed),
            tie: if reach * cost(followed) <= SAME_SPOT_LENGTHS {
                Tie::SameSpot
            } else {
                Tie::Near
            },
        });
        let mut links: Vec<_> =
            in_picture.filter(|link| link.cost <= 1.0 && positions_allow(link.alert_id)).collect();

        let Ok(position) = &sighting.position else { return links };
        let is_seen_elsewhere = |alert_id: usize| {
            self.followed.iter().any(|followed| {
                followed.alert_id() == alert_id && followed.misses == 1 && cost(followed) > 3.0
            })
        };
        let here = in_space(position.place);
        for near in self.places.locate_within_distance(here, SAME_PLACE_M.powi(2)) {
            let is_recent =
                |seen_s: f64| step.taken_s.is_some_and(|now_s| (now_s - seen_s).abs() <= RESTART_S);
            if !self.tracks[&near.data].seen_before_restart_s.is_none_or(is_recent) {
                continue;
            }
            let is_tight =
                |(a, b): &(Position, Position)| a.radius_m.max(b.radius_m) <= MOST_RADIUS_M;
            if let Some((other, _)) = positions(near.data)
                .filter(is_tight)
                .filter(|_| step.motion.is_none() || !is_seen_elsewhere(near.data))
            {
                let cost = 1.0 + other.place.distance_m(position.place);
                links.push(Link { alert_id: near.data, cost, tie: Tie::Near });
            }
        }
        links
    }

    /// Matches pictures for the sightings that `links` put on no alert's spot.
    fn links_by_content(
        &self,
        sightings: &[Sighting],
        links: &[(usize, Link)],
        step: Step,
    ) -> Vec<(usize, Link)> {
        let Some(overview) = step.overview else { return Vec::new() };
        let on_spots = links.iter().filter(|(_, link)| link.tie != Tie::Near);
        let (settled, mut seen): (HashSet<usize>, HashSet<usize>) =
            on_spots.map(|&(index, link)| (index, link.alert_id)).unzip();
        seen.extend(step.known.iter().map(|&(alert_id, _)| alert_id));
        let may_be = |index: usize, alert_id: usize| {
            let is_alike = |Track { alert, .. }: &Track| {
                let sighting = &sightings[index];
                let positions = alert.position.zip(sighting.position.as_ref().ok().copied());
                positions.is_none_or(circles_meet)
                    && !alert.best.looks_unlike(sighting)
                    && alert.best.is_of_same_kind(sighting)
            };
            !settled.contains(&index)
                && !seen.contains(&alert_id)
                && self.tracks.get(&alert_id).is_some_and(is_alike)
        };
        let links = self.spots.recognise(overview, may_be).into_iter().map(|found| {
            let tie = if found.is_same_moment { Tie::SameSpot } else { Tie::Near };
            let cost = found.lengths_off / (1.0 + LONGEST_WALK_S);
            (found.sighting_index, Link { alert_id: found.alert_id, cost, tie })
        });
        links.collect()
    }

    /// Says whether a sighting lies within the box that its link's alert had in a video's last frame.
    ///
    /// The merging of boxes now and then leaves one thing in pieces for a frame. Whoever is in that box
    /// has been told of already. Two people are apart in the next frame too, and become two alerts then.
    fn is_piece(&self, sighting: &Sighting, link: Link, step: Step) -> bool {
        let holds = |followed: &Followed| {
            let last_box = BBox::around(followed.pixel.into(), [followed.size_px; 2]);
            followed.alert_id() == link.alert_id
                && followed.misses == 1
                && sighting.bbox.longer_side() <= PIECE_LENGTH_SHARE * followed.size_px
                && sighting.bbox.shared_area(last_box) >= PIECE_INSIDE_SHARE * sighting.bbox.area()
        };
        link.tie == Tie::SameSpot
            && step.video_gap_s.is_some_and(|gap_s| gap_s <= LONGEST_WALK_S)
            && self.followed.iter().any(holds)
    }

    /// Says whether `link` leads to an alert of this run that is the same thing as the `chosen` one.
    ///
    /// If both are being followed, they were seen apart. A young alert of several encounters may be
    /// several things, and the known alert's dismissal must not hide the others.
    fn is_twin(&self, link: Link, chosen: Link) -> bool {
        matches!((link.tie, chosen.tie), (Tie::SameSpot, Tie::SameBox(_)))
            && link.alert_id > self.last_earlier_id
            && self.tracks[&link.alert_id].alert.encounters == 1
            && self.followed.iter().all(|followed| followed.alert_id() != chosen.alert_id)
    }

    fn starts_encounter(&self, link: Link, sighting: &Sighting) -> bool {
        match link.tie {
            Tie::SameBox(_) => false,
            Tie::SameSpot => (self.tracks[&link.alert_id].appearance.zip(sighting.appearance))
                .is_some_and(|(then, now)| then.differs_from(now)),
            Tie::Near | Tie::Piece => true,
        }
    }

    fn join(
        &mut self,
        sighting: &Sighting,
        link: Option<Link>,
        absorbed: Option<usize>,
        step: Step,
    ) -> Joined {
        let starts_encounter = link.is_none_or(|link| self.starts_encounter(link, sighting));
        let alert_id = link.map_or(self.last_id + 1, |link| link.alert_id);
        self.last_id = self.last_id.max(alert_id);
        if let Some(young_id) = absorbed {
            self.absorb(young_id, alert_id);
        }
        if let Some((_, stored)) = step.replaced.iter().find(|(id, _)| *id == alert_id) {
            self.retract(alert_id, stored, sighting);
        }
        if let Some(overview) = step.overview {
            self.spots.remember(alert_id, sighting.bbox, overview);
        }
        let encounters = self.tracks.get(&alert_id).map_or(0, |track| track.alert.encounters);
        self.add(alert_id, sighting, encounters + u32::from(starts_encounter));
        self.followed.push(Followed::at(alert_id, sighting.bbox));
        Joined { alert: self.tracks[&alert_id].alert.clone(), starts_encounter, absorbed }
    }

    /// Takes a `stored` sighting out of an alert, to make way for the same one as it is `now`.
    fn retract(&mut self, alert_id: usize, stored: &Sighting, now: &Sighting) {
        let Some(Track { alert, estimate, .. }) = self.tracks.get_mut(&alert_id) else { return };
        alert.sightings = alert.sightings.saturating_sub(1);
        if alert.best == *stored {
            alert.best = now.clone();
        }
        if let Ok(position) = stored.position {
            estimate.remove(position);
        }
    }

    fn absorb(&mut self, young_id: usize, alert_id: usize) {
        let Some(Track { alert: young, estimate, .. }) = self.tracks.remove(&young_id) else {
            return;
        };
        if let Some(position) = young.position {
            self.places.remove(&GeomWithData::new(in_space(position.place), young_id));
        }
        self.count(alert_id, &young, estimate.positions());
    }

    fn add(&mut self, alert_id: usize, sighting: &Sighting, encounter: u32) {
        let alone = Alert::first(alert_id, sighting.clone());
        let empty = || Alert { sightings: 0, encounters: 0, position: None, ..alone.clone() };
        let track = self.tracks.entry(alert_id).or_insert_with(|| Track::of(empty()));
        track.seen_before_restart_s = None;
        if encounter > track.alert.encounters {
            (track.alert.encounters, track.appearance) = (encounter, sighting.appearance);
        }
        self.count(alert_id, &alone, alone.position.as_slice());
    }

    /// Counts the sightings of `more`, which were at `positions`, towards an alert.
    fn count(&mut self, alert_id: usize, more: &Alert, positions: &[Position]) {
        let Some(Track { alert, estimate, .. }) = self.tracks.get_mut(&alert_id) else { return };
        alert.sightings += more.sightings;
        alert.has_colour |= more.has_colour;
        if more.best.peak > alert.best.peak {
            alert.best = more.best.clone();
        }
        for &position in positions {
            let refined = estimate.add(position);
            if let Some(before) = alert.position.replace(refined) {
                self.places.remove(&GeomWithData::new(in_space(before.place), alert_id));
            }
            self.places.insert(GeomWithData::new(in_space(refined.place), alert_id));
        }
    }
}

fn circles_meet((one, other): (Position, Position)) -> bool {
    let [here, there] = [one, other].map(|position| DVec3::from(in_space(position.place)));
    here.distance(there) <= one.radius_m + other.radius_m
}

/// Metres from the Earth's centre, where neither the date line nor a pole is special.
pub fn in_space(place: LatLon) -> [f64; 3] {
    const EARTH_RADIUS_M: f64 = 6_371_000.0;
    let (lat, lon) = (place.lat.to_radians(), place.lon.to_radians());
    [lat.cos() * lon.cos(), lat.cos() * lon.sin(), lat.sin()].map(|share| share * EARTH_RADIUS_M)
}
