//! Which aircraft keep showing the same trouble.

use std::collections::BTreeMap;

/// For a moment after a restart or an outage, each end still takes the other for gone.
const LASTING_S: f64 = 9.0;

/// By system: since when and until when it showed it.
#[derive(Default)]
pub struct LastingTroubles(BTreeMap<u8, [f64; 2]>);

impl LastingTroubles {
    pub fn note(&mut self, system: u8, now_s: f64) {
        let running = self.0.get(&system).filter(|[_, until_s]| now_s - until_s < LASTING_S);
        self.0.insert(system, [running.map_or(now_s, |&[since_s, _]| since_s), now_s]);
    }

    pub fn end(&mut self, system: u8) {
        self.0.remove(&system);
    }

    pub fn lasting(&self, now_s: f64) -> impl Iterator<Item = u8> {
        let is_lasting = move |[since_s, until_s]: [f64; 2]| {
            until_s - since_s > LASTING_S && now_s - until_s < LASTING_S
        };
        self.0.iter().filter(move |(_, span)| is_lasting(**span)).map(|(&system, _)| system)
    }
}
