//! The grounds that have answered. Each is served until it has everything, whatever the others say.

use crate::domain::{Run, Timer};

/// A ground speaks once a second.
const LOST_S: f64 = 6.0;
/// The longest silent is forgotten first, and is served afresh if it returns.
const MAX_GROUNDS: usize = 8;

/// This is a ground's run. `None` stands for whoever may be listening, until one has answered.
pub type GroundId = Option<Run>;

pub struct Ground {
    pub id: GroundId,
    heard_s: f64,
    pub swaths_stored: usize,
    pub status_sent: Timer,
}

/// There is always one, and the last to speak comes last.
pub struct Grounds(Vec<Ground>);

impl Ground {
    fn new(id: GroundId) -> Self {
        Ground { id, heard_s: f64::NEG_INFINITY, swaths_stored: 0, status_sent: Timer::default() }
    }
}

impl Default for Grounds {
    fn default() -> Self {
        Grounds(vec![Ground::new(None)])
    }
}

impl Grounds {
    /// Gives the ground that spoke, and whether it is new or back after a silence.
    pub fn hear(&mut self, run: Run, now_s: f64) -> (&mut Ground, bool) {
        let known = self.0.iter().position(|ground| ground.id == Some(run));
        let ground = known.map_or_else(|| Ground::new(Some(run)), |index| self.0.remove(index));
        self.0.drain(..self.0.len().saturating_sub(MAX_GROUNDS - 1));
        let has_arrived = now_s - ground.heard_s >= LOST_S;
        let index = self.0.len();
        self.0.push(Ground { heard_s: now_s, ..ground });
        (&mut self.0[index], has_arrived)
    }

    pub fn are_heard(&self, now_s: f64) -> bool {
        self.0.iter().any(|ground| now_s - ground.heard_s < LOST_S)
    }

    pub fn is_known(&self, id: GroundId) -> bool {
        self.0.iter().any(|ground| ground.id == id)
    }

    /// These are the grounds to serve: those that were still there when the last one spoke.
    pub fn served(&self) -> &[Ground] {
        &self.0[self.first_served()..]
    }

    pub fn served_mut(&mut self) -> &mut [Ground] {
        let first = self.first_served();
        &mut self.0[first..]
    }

    fn first_served(&self) -> usize {
        let latest_s = self.0.last().map_or(0.0, |ground| ground.heard_s);
        self.0.partition_point(|ground| ground.heard_s < latest_s - LOST_S)
    }
}
