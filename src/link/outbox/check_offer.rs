//! The aircraft's latest check, which goes to each ground that says that it lacks it.

use std::collections::BTreeMap;

use super::grounds::{GroundId, Grounds};
use super::transfer::Transfer;
use crate::domain::{PictureSize, Run, Timer};
use crate::link::protocol::{CheckHeld, CheckReport, Finding, Piece};

/// A ground says once a second what it has.
const ASKING_S: f64 = 4.0;
/// A long error is cut, so that the report always fits its pieces.
const MOST_WORDS_BYTES: usize = 400;

#[derive(Default)]
pub struct CheckOffer {
    latest: Option<(u8, Transfer)>,
    lacking: BTreeMap<GroundId, Timer>,
    /// Someone at a ground has asked for a new check.
    pub is_wanted_again: bool,
    /// Some ground has the latest.
    pub has_arrived: bool,
}

impl CheckOffer {
    pub fn edition(&self) -> Option<u8> {
        self.latest.as_ref().map(|(edition, _)| *edition)
    }

    pub fn is_on_its_way(&self, now_s: f64) -> bool {
        self.lacking.values().any(|asked| asked.is_within(now_s, ASKING_S))
    }

    pub(super) fn renew(&mut self, mut findings: Vec<Finding>, jpeg: Vec<u8>) {
        for Finding { words, .. } in &mut findings {
            words.truncate(words.floor_char_boundary(MOST_WORDS_BYTES));
        }
        let edition = self.edition().map_or(0, |last| last.wrapping_add(1));
        let transfer = Transfer::new(PictureSize::Larger, &CheckReport { edition, findings, jpeg });
        *self =
            CheckOffer { latest: transfer.map(|transfer| (edition, transfer)), ..Self::default() };
    }

    pub(super) fn hear(&mut self, now_s: f64, ground: GroundId, held: CheckHeld, all: &Grounds) {
        let Some((edition, transfer)) = &mut self.latest else { return };
        self.lacking.retain(|&id, _| id != ground && all.is_known(id));
        if held.edition == Some(*edition) {
            self.has_arrived = true;
            self.is_wanted_again |= held.wants_newer;
        } else {
            self.lacking.entry(ground).or_default().start(now_s);
            transfer.acknowledge(ground, held.pieces, all);
        }
    }

    pub(super) fn piece(&mut self, now_s: f64, run: Run) -> Option<(GroundId, Piece)> {
        self.lacking.retain(|_, asked| asked.is_within(now_s, ASKING_S));
        self.latest.as_mut()?.1.send(
            now_s,
            CheckReport::key(run),
            self.lacking.keys().copied().collect(),
        )
    }
}
