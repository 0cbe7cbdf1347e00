//! Decodes photos on other threads while the one before is being searched.

use std::num::NonZeroUsize;
use std::thread;

use anyhow::{Result, anyhow};
use crossbeam_channel::{Receiver, bounded};

use super::{Source, read_photo};
use crate::frame::Frame;

/// Decoding is nearly half of a photo's work, and each decoder holds a whole picture.
const THREADS_PER_DECODER: usize = 2;
const MAX_DECODERS: usize = 6;

/// Hands every photo to `take`, in order, fast enough to keep `threads` searching.
pub fn decode_ahead(
    photos: &[Source],
    threads: NonZeroUsize,
    mut take: impl FnMut(&Source, Result<Frame>) -> Result<()>,
) -> Result<()> {
    thread::scope(|scope| {
        let count = threads.get().div_ceil(THREADS_PER_DECODER).min(MAX_DECODERS);
        let start_decoder = |first: usize| {
            // No queue: a decoder works one photo ahead and then waits, which bounds memory.
            let (decoded, frames) = bounded(0);
            scope.spawn(move || {
                photos
                    .iter()
                    .skip(first)
                    .step_by(count)
                    .all(|photo| decoded.send(decode(photo)).is_ok())
            });
            frames
        };
        let decoders: Vec<Receiver<Result<Frame>>> = (0..count).map(start_decoder).collect();
        for (photo, frames) in photos.iter().zip(decoders.iter().cycle()) {
            let _span = tracing::warn_span!("photo", name = ?photo.name).entered();
            take(photo, frames.recv()?)?;
        }
        Ok(())
    })
}

fn decode(photo: &Source) -> Result<Frame> {
    match &photo.error {
        Some(error) => Err(anyhow!("{error}")),
        None => read_photo(&photo.path),
    }
}
