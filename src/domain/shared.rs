//! State that threads share.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// One thread's panic must not take the others down with it.
pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
