//! A sign that a thread still gets work done, for a watchdog.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Clones are the same pulse.
#[derive(Clone, Default)]
pub struct Pulse(Arc<AtomicBool>);

impl Pulse {
    pub fn beat(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether every one has beaten since this was last true.
    pub fn all_beat<'a>(pulses: impl Iterator<Item = &'a Pulse> + Clone) -> bool {
        let have_beaten = pulses.clone().all(|pulse| pulse.0.load(Ordering::Relaxed));
        if have_beaten {
            pulses.for_each(|pulse| pulse.0.store(false, Ordering::Relaxed));
        }
        have_beaten
    }
}
