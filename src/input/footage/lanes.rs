//! Decodes and works on several photos at once, so that no core waits while one photo has a step
//! that only one thread can do.

use std::num::NonZeroUsize;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, bounded};

use super::{Source, read_photo};
use crate::domain::Frame;

/// Decoding is nearly half of a photo's work, and each lane holds a whole picture.
const THREADS_PER_EXTRA_LANE: usize = 2;
const MAX_LANES: usize = 7;
/// So that a lane need not wait for a slower photo in another.
const QUEUED_RESULTS: usize = 2;

/// Hands `take`, in order, what `work` makes of each photo and its place in `photos`.
pub fn map_photos<T: Send>(
    photos: &[Source],
    threads: NonZeroUsize,
    work: impl Fn(usize, Result<Frame>) -> T + Sync,
    mut take: impl FnMut(T) -> Result<()>,
) -> Result<()> {
    let count = (1 + threads.get().div_ceil(THREADS_PER_EXTRA_LANE)).min(MAX_LANES);
    let result = &|index: usize| {
        let _span = tracing::warn_span!("photo", name = ?photos[index].name).entered();
        work(index, decode(&photos[index]))
    };
    thread::scope(|scope| {
        let start_lane = |first: usize| {
            let (done, results) = bounded(QUEUED_RESULTS);
            let mut indices = (first..photos.len()).step_by(count);
            scope.spawn(move || indices.all(|index| done.send(result(index)).is_ok()));
            results
        };
        let lanes: Vec<Receiver<T>> = (0..count).map(start_lane).collect();
        lanes.iter().cycle().take(photos.len()).try_for_each(|results| take(results.recv()?))
    })
}

fn decode(photo: &Source) -> Result<Frame> {
    match &photo.error {
        Some(error) => Err(anyhow!("{error}")),
        None => read_photo(&photo.path),
    }
}
