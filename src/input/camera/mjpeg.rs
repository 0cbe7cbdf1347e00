//! Cuts a stream of bytes into JPEGs, whatever lies between them.

pub const START: [u8; 3] = [0xff, 0xd8, 0xff];
/// A 100 MP frame at the highest quality is smaller.
const MAX_FRAME_BYTES: usize = 64 << 20;
/// Cameras write about ten.
const MAX_SEGMENTS: usize = 256;

#[derive(Default)]
pub struct Splitter {
    /// Starts at a frame's start, if `walk` is set.
    pending: Vec<u8>,
    walk: Option<Walk>,
}

/// Segments are stepped over by their lengths, since one may hold a whole preview JPEG.
#[derive(Default)]
struct Walk {
    at: usize,
    segments: usize,
    is_in_scan: bool,
    has_pixels: bool,
}

enum Step {
    More,
    /// Its length. A frame that was cut short ends where the next one starts.
    Frame(usize),
    NotAFrame,
}

impl Splitter {
    /// The frames that these bytes complete.
    pub fn push(&mut self, bytes: &[u8]) -> Vec<Vec<u8>> {
        self.pending.extend(bytes);
        let (mut frames, mut used) = (Vec::new(), 0);
        loop {
            let rest = &self.pending[used..];
            let Some(walk) = &mut self.walk else {
                let start = memchr::memmem::find(rest, &START);
                used += start.unwrap_or(rest.len().saturating_sub(START.len() - 1));
                self.walk = start.map(|_| Walk { at: 2, ..Walk::default() });
                if start.is_none() {
                    break;
                }
                continue;
            };
            match walk.advance(rest) {
                Step::More if rest.len() <= MAX_FRAME_BYTES => break,
                Step::More | Step::NotAFrame => used += 1,
                Step::Frame(length) => {
                    frames.push(rest[..length].to_vec());
                    used += length;
                }
            }
            self.walk = None;
        }
        self.pending.drain(..used);
        frames
    }

    /// What there is of a last frame that never ended.
    pub fn finish(self) -> Option<Vec<u8>> {
        self.walk.filter(|walk| walk.has_pixels).map(|_| self.pending)
    }
}

impl Walk {
    fn advance(&mut self, frame: &[u8]) -> Step {
        loop {
            let mut rest = frame.get(self.at..).unwrap_or_default();
            if self.is_in_scan {
                let plain = memchr::memchr(0xff, rest).unwrap_or(rest.len());
                (self.at, rest) = (self.at + plain, &rest[plain..]);
            }
            self.at += match *rest {
                [] | [0xff] => return Step::More,
                [0xff, 0xff, ..] => 1,
                [0xff, 0 | 0xd0..=0xd7, ..] if self.is_in_scan => 2,
                [0xff, 0xd9, ..] if self.has_pixels => return Step::Frame(self.at + 2),
                [0xff, 0xc0..=0xcf | 0xda..=0xfe, ..] if rest.len() < 4 => return Step::More,
                // Only a progressive frame has segments after its first scan, and only these.
                [0xff, marker @ (0xc0..=0xcf | 0xda..=0xfe), high, low, ..]
                    if self.segments < MAX_SEGMENTS
                        && (!self.has_pixels
                            || matches!(marker, 0xc4 | 0xda | 0xdd) && high < 4) =>
                {
                    self.is_in_scan = marker == 0xda;
                    self.has_pixels |= self.is_in_scan;
                    self.segments += 1;
                    2 + usize::from(u16::from_be_bytes([high, low]))
                }
                _ if self.has_pixels => return Step::Frame(self.at),
                _ => return Step::NotAFrame,
            };
        }
    }
}

#[cfg(test)]
mod tests {
    use image::{Rgb, RgbImage};

    use super::*;
    use crate::imaging::encode_jpeg;

    fn frame(rng: &mut fastrand::Rng) -> Vec<u8> {
        let mut jpeg = || {
            encode_jpeg(&RgbImage::from_fn(40, 24, |_, _| Rgb([0; 3].map(|_| rng.u8(..))))).unwrap()
        };
        let (whole, preview) = (jpeg(), jpeg());
        [
            &whole[..2],
            &[0xff, 0xe1],
            &(preview.len() as u16 + 2).to_be_bytes(),
            &preview,
            &whole[2..],
        ]
        .concat()
    }

    #[test]
    fn every_whole_frame_comes_out_whole_after_noise_false_starts_and_cut_frames() {
        for seed in 0..100 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let (frames, mut stream): (Vec<_>, _) =
                ((0..10).map(|_| frame(&mut rng)).collect(), Vec::new());
            let mut lengths_at = Vec::new();
            for whole in &frames {
                match rng.u8(..3) {
                    0 => stream.extend(&whole[..whole.len() - rng.usize(3..500)]),
                    1 => {
                        lengths_at.push(stream.len() + 4);
                        stream.extend([0xff, 0xd8, 0xff, 0xe0, rng.u8(..), rng.u8(..)]);
                    }
                    _ => {}
                }
                stream.extend((0..rng.usize(..3000)).map(|_| rng.u8(..)));
                stream.extend(whole);
            }
            stream.extend([0; 1 << 16]);
            // A false length that lands on a later frame's marker spells a sound JPEG with previews.
            for at in lengths_at {
                while stream[at + 256 * usize::from(stream[at]) + usize::from(stream[at + 1])]
                    == 0xff
                {
                    stream[at + 1] = rng.u8(..);
                }
            }
            let mut splitter = Splitter::default();
            let mut found: Vec<_> =
                stream.chunks(rng.usize(1..5000)).flat_map(|bytes| splitter.push(bytes)).collect();
            found.retain(|frame| frames.contains(frame));
            assert!(found == frames, "seed {seed}");
        }
    }

    #[test]
    fn noise_and_a_frame_that_never_ends_take_bounded_memory() {
        let (mut rng, mut splitter, mut noise) =
            (fastrand::Rng::with_seed(0), Splitter::default(), vec![0; 1 << 20]);
        for _ in 0..100 {
            rng.fill(&mut noise);
            splitter.push(&noise);
            assert!(splitter.pending.len() < 1 << 18);
        }
        let whole = frame(&mut rng);
        splitter.push(&whole[..whole.len() - 2]);
        for _ in 0..200 {
            splitter.push(&[7; 1 << 20]);
            assert!(splitter.pending.len() <= MAX_FRAME_BYTES);
        }
        assert_eq!(splitter.push(&whole), [whole]);
    }
}
