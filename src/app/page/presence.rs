//! Who has the page open, and which alert each is looking at.

use std::collections::BTreeMap;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::domain::uptime_s;

const GONE_AFTER_S: f64 = 8.0;
const MAX_REVIEWERS: usize = 100;
const MAX_VISIT_BYTES: usize = 500;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Visit {
    id: String,
    name: String,
    /// This is a flight's uid and an alert's id, with a slash between them.
    at: String,
}

#[derive(Default)]
pub struct Presence(Mutex<BTreeMap<String, (Visit, f64)>>);

impl Presence {
    /// Notes this visit, and gives everyone else's latest.
    pub fn others(&self, visit: Visit) -> Vec<Visit> {
        let mut visits = self.0.lock();
        visits.retain(|id, (_, seen_s)| *id != visit.id && uptime_s() - *seen_s < GONE_AFTER_S);
        let others = visits.values().map(|(other, _)| other.clone()).collect();
        let bytes = visit.id.len() + visit.name.len() + visit.at.len();
        if !visit.id.is_empty() && visits.len() < MAX_REVIEWERS && bytes <= MAX_VISIT_BYTES {
            visits.insert(visit.id.clone(), (visit, uptime_s()));
        }
        others
    }
}
