//! A sign that a thread still gets work done, for a watchdog.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Clones are the same progress.
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicBool>);

impl Progress {
    pub fn advance(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether every one has beaten since this was last true.
    pub fn have_all_advanced<'a>(all: impl Iterator<Item = &'a Progress> + Clone) -> bool {
        let have_beaten = all.clone().all(|progress| progress.0.load(Ordering::Relaxed));
        if have_beaten {
            all.for_each(|progress| progress.0.store(false, Ordering::Relaxed));
        }
        have_beaten
    }
}
