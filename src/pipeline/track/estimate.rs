//! One position from many sightings of the same person.

use glam::DVec2;

use crate::geo::Position;

/// Bounds the work for each sighting during a long hover.
const KEPT: usize = 32;

#[derive(Default)]
pub struct Estimate {
    /// The tightest and latest, oldest first.
    positions: Vec<Position>,
}

impl Estimate {
    pub(super) fn positions(&self) -> &[Position] {
        &self.positions
    }

    pub(super) fn remove(&mut self, wrong: Position) {
        if let Some(index) = self.positions.iter().rposition(|&position| position == wrong) {
            self.positions.remove(index);
        }
    }

    /// The mean, weighted for the tighter sightings.
    ///
    /// Sightings share their errors, so the radius does not shrink with their number: the circle
    /// holds one sighting's whole circle, and the latest sighting, in case the person is walking.
    pub fn add(&mut self, latest: Position) -> Position {
        if self.positions.len() == KEPT {
            let widest = (0..KEPT)
                .rev()
                .max_by(|&a, &b| self.positions[a].radius_m.total_cmp(&self.positions[b].radius_m));
            self.positions.remove(widest.unwrap_or(0));
        }
        self.positions.push(latest);
        let offsets_m: Vec<DVec2> =
            self.positions.iter().map(|position| latest.place.offset_to(position.place)).collect();
        let weights = || self.positions.iter().map(|position| position.radius_m.powi(-2));
        let mean_m =
            weights().zip(&offsets_m).map(|(weight, &offset_m)| weight * offset_m).sum::<DVec2>()
                / weights().sum::<f64>();
        let holding = self.positions.iter().zip(&offsets_m).map(|(position, offset_m)| Position {
            radius_m: position.radius_m + offset_m.distance(mean_m),
            ..*position
        });
        let tightest = holding.min_by(|a, b| a.radius_m.total_cmp(&b.radius_m)).unwrap_or(latest);
        Position {
            place: latest.place.moved(mean_m),
            radius_m: tightest.radius_m.max(mean_m.length()),
            ..tightest
        }
        .rounded()
    }
}
