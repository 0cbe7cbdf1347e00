//! Frame-sized memory that is used again, since a fresh page costs more than decoding into it.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use memmap2::MmapMut;
use parking_lot::Mutex;

use crate::system::prefer_huge_pages;

/// A frame's bytes as they came and as they were decoded, for the frame in hand and the next.
const MOST_SPARES: usize = 4;
/// Above this, idle memory is the greater cost.
const MOST_SPARE_BYTES: usize = 128 << 20;

static SPARES: Mutex<VecDeque<MmapMut>> = Mutex::new(VecDeque::new());

pub struct Buffer {
    memory: Memory,
    length: usize,
}

enum Memory {
    Reusable(MmapMut),
    Plain(Vec<u8>),
}

impl Buffer {
    /// It may hold an earlier frame, so its user must write every byte.
    pub fn stale(length: usize) -> Self {
        // Files differ in length. Pages that are never written cost nothing.
        let room = if length > MOST_SPARE_BYTES { length } else { length.next_power_of_two() };
        let mut spares = SPARES.lock();
        let place = spares.iter().position(|spare| spare.len() == room);
        match place.and_then(|place| spares.remove(place)).or_else(|| fresh(room)) {
            Some(pages) => Buffer { memory: Memory::Reusable(pages), length },
            None => vec![0; length].into(),
        }
    }

    pub fn joining(parts: &[&[u8]]) -> Self {
        let (mut whole, mut start) = (Buffer::stale(parts.iter().map(|part| part.len()).sum()), 0);
        for part in parts {
            whole[start..][..part.len()].copy_from_slice(part);
            start += part.len();
        }
        whole
    }

    pub fn truncate(&mut self, length: usize) {
        self.length = self.length.min(length);
    }
}

fn fresh(bytes: usize) -> Option<MmapMut> {
    MmapMut::map_anon(bytes).ok().inspect(prefer_huge_pages)
}

impl From<Vec<u8>> for Buffer {
    fn from(bytes: Vec<u8>) -> Self {
        Buffer { length: bytes.len(), memory: Memory::Plain(bytes) }
    }
}

impl Deref for Buffer {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        match &self.memory {
            Memory::Reusable(pages) => &pages[..self.length],
            Memory::Plain(bytes) => &bytes[..self.length],
        }
    }
}

impl DerefMut for Buffer {
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.memory {
            Memory::Reusable(pages) => &mut pages[..self.length],
            Memory::Plain(bytes) => &mut bytes[..self.length],
        }
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        let memory = std::mem::replace(&mut self.memory, Memory::Plain(Vec::new()));
        if let Memory::Reusable(pages) = memory
            && pages.len() <= MOST_SPARE_BYTES
        {
            let mut spares = SPARES.lock();
            spares.push_front(pages);
            spares.truncate(MOST_SPARES);
        }
    }
}
