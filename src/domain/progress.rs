//! A sign that a thread still gets work done, for a watchdog.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A thread calls `advance` as it works, and the watchdog reads a clone.
#[derive(Clone, Default)]
pub struct Progress(Arc<AtomicBool>);

impl Progress {
    pub fn advance(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Says whether every one of them has advanced since this last said so.
    pub fn have_all_advanced<'a>(all: impl Iterator<Item = &'a Progress> + Clone) -> bool {
        let have_advanced = all.clone().all(|progress| progress.0.load(Ordering::Relaxed));
        if have_advanced {
            all.for_each(|progress| progress.0.store(false, Ordering::Relaxed));
        }
        have_advanced
    }
}
