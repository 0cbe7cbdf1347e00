//! A place that may hold a person, and what is known of it so far.

use crate::detect::cleared::{Cleared, Finding, Proposal};
use crate::imaging::BBox;

/// Its boxes are in the photo's pixels.
pub struct Candidate {
    proposal: Proposal,
    pub bbox: BBox,
    pub logit: f64,
    /// Of unit length, or empty.
    pub appearance: Vec<f32>,
    /// The head lies this far clockwise from the top, if a look has said so.
    pub head_deg: i32,
    /// It has got past this many of the effort's looks, in this frame or in a recent one.
    pub looks_taken: usize,
    pub is_looked_at_in_this_frame: bool,
}

impl Candidate {
    pub fn new(bbox: BBox, logit: f64) -> Self {
        Candidate {
            proposal: Proposal { bbox, logit },
            bbox,
            logit,
            appearance: Vec::new(),
            head_deg: 0,
            looks_taken: 0,
            is_looked_at_in_this_frame: false,
        }
    }

    pub fn recall_from(&mut self, cleared: &Cleared) {
        if let Some(finding) = cleared.recall(self.proposal).cloned() {
            Finding {
                logit: self.logit,
                appearance: self.appearance,
                head_deg: self.head_deg,
                looks_taken: self.looks_taken,
            } = finding;
        }
    }

    pub fn note_in(&self, cleared: &mut Cleared) {
        if self.is_looked_at_in_this_frame {
            let &Candidate { proposal, logit, head_deg, looks_taken, .. } = self;
            let appearance = self.appearance.clone();
            cleared.note(proposal, Finding { logit, appearance, head_deg, looks_taken });
        }
    }
}
