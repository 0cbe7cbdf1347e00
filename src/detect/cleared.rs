//! The things that a live search has just looked at closely, and found to be nobody.
//!
//! The next frames show them from almost the same angle, so they need not be looked at again.
//! That can put a look off for a moment, and can never prevent it.

use crate::domain::sigmoid;
use crate::imaging::BBox;

/// A spot is taken to show the same thing if its box overlaps by this much,
const LEAST_IOU: f64 = 0.4;
/// and if the first pass thinks no better of it than by this logit.
const MOST_RISE: f64 = 1.0;
/// The work grows with the square of this.
const MOST_SPOTS: usize = 1024;

/// What the first pass said of a place.
#[derive(Clone, Copy, Debug)]
pub(super) struct Proposal {
    pub bbox: BBox,
    pub logit: f64,
}

/// What the closer looks made of it.
#[derive(Clone, Debug)]
pub(super) struct Finding {
    pub logit: f64,
    pub appearance: Vec<f32>,
    pub head_deg: i32,
    pub looks_taken: usize,
}

struct Spot {
    proposal: Proposal,
    finding: Finding,
    /// It is forgotten when this reaches 1.
    staleness: f64,
}

/// By default it keeps nothing, and every frame is searched afresh.
#[derive(Default)]
pub struct Cleared {
    /// A thing that scores this or more is looked at in every frame.
    doubtful_score: f64,
    /// The latest is last.
    spots: Vec<Spot>,
}

impl Cleared {
    pub fn below(doubtful_score: f64) -> Self {
        Cleared { doubtful_score, spots: Vec::new() }
    }

    /// Takes every spot into the next frame, and makes it staler by a share of its life.
    pub fn carry(&mut self, staleness: f64, into_next: impl Fn(BBox) -> BBox) {
        self.spots.retain_mut(|spot| {
            spot.staleness += staleness;
            spot.proposal.bbox = into_next(spot.proposal.bbox);
            spot.staleness < 1.0
        });
    }

    pub(super) fn recall(&self, proposal: Proposal) -> Option<&Finding> {
        let is_same = |spot: &&Spot| {
            spot.proposal.bbox.iou(proposal.bbox) >= LEAST_IOU
                && proposal.logit <= spot.proposal.logit + MOST_RISE
        };
        self.spots.iter().rfind(is_same).map(|spot| &spot.finding)
    }

    /// A doubtful finding also undoes any earlier one that it touches.
    pub(super) fn note(&mut self, proposal: Proposal, finding: Finding) {
        if sigmoid(finding.logit) >= self.doubtful_score {
            self.spots.retain(|spot| spot.proposal.bbox.shared_area(proposal.bbox) == 0.0);
        } else if self.spots.len() < MOST_SPOTS {
            self.spots.push(Spot { proposal, finding, staleness: 0.0 });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(x: f64, logit: f64) -> Proposal {
        Proposal { bbox: BBox::around([x, 0.0], [20.0; 2]), logit }
    }

    fn scoring(logit: f64) -> Finding {
        Finding { logit, appearance: Vec::new(), head_deg: 0, looks_taken: 1 }
    }

    #[test]
    fn a_spot_is_spared_only_while_it_is_fresh_in_place_and_no_more_like_a_person() {
        let mut cleared = Cleared::below(0.1);
        cleared.note(at(0.0, -2.0), scoring(-4.0));
        cleared.note(at(100.0, -2.0), scoring(-2.0));
        let onward = |bbox: BBox| BBox::around([bbox.centre()[0] + 30.0, 0.0], bbox.size());
        cleared.carry(0.6, onward);
        let tried = [at(32.0, -1.5), at(0.0, -2.0), at(30.0, -0.5), at(130.0, -2.0)];
        assert_eq!(tried.map(|each| cleared.recall(each).is_some()), [true, false, false, false]);
        cleared.carry(0.6, onward);
        assert!(cleared.recall(at(60.0, -2.0)).is_none());
    }

    #[test]
    fn a_spot_that_turns_doubtful_is_looked_at_in_every_frame() {
        let mut cleared = Cleared::below(0.1);
        cleared.note(at(0.0, -2.0), scoring(-4.0));
        cleared.note(at(5.0, 0.0), scoring(0.0));
        assert!(cleared.recall(at(0.0, -2.0)).is_none());
    }
}
