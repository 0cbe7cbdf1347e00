//! Puts pictures together from their pieces, in at most 64 × 12 kB of memory.

use std::collections::VecDeque;

use crate::link::protocol::{AlertKey, PIECE_BYTES, Piece, RadioPicture, decode, digest};

/// Past this, the one that has waited longest is forgotten, and its aircraft sends it again.
const MAX_PICTURES: usize = 64;

struct Partial {
    key: AlertKey,
    digest: [u8; 4],
    pieces: Vec<Option<Vec<u8>>>,
}

/// At most one picture for each alert, with the latest last.
#[derive(Default)]
pub struct Reassembly(VecDeque<Partial>);

impl Reassembly {
    /// The picture, if this was its last piece.
    pub fn add(
        &mut self,
        Piece { key, size, digest: whole, index, count, bytes }: Piece,
    ) -> Option<RadioPicture> {
        if index >= count || usize::from(count) > size.most_pieces() || bytes.len() > PIECE_BYTES {
            return None;
        }
        let earlier =
            self.0.iter().position(|partial| partial.key == key).and_then(|at| self.0.remove(at));
        let mut partial = earlier
            .filter(|partial| partial.digest == whole && partial.pieces.len() == usize::from(count))
            .unwrap_or_else(|| Partial { key, digest: whole, pieces: vec![None; count.into()] });
        partial.pieces[usize::from(index)] = Some(bytes);
        if partial.pieces.iter().any(Option::is_none) {
            self.0.drain(..self.0.len().saturating_sub(MAX_PICTURES - 1));
            self.0.push_back(partial);
            return None;
        }
        let bytes: Vec<u8> = partial.pieces.into_iter().flatten().flatten().collect();
        decode(&bytes).filter(|_| digest(&bytes) == whole)
    }

    /// Gives the picture's digest, and a bit for each piece.
    pub fn pieces_held(&self, key: AlertKey) -> Option<([u8; 4], Vec<u8>)> {
        let partial = self.0.iter().find(|partial| partial.key == key)?;
        let bits = |eight: &[Option<Vec<u8>>]| {
            eight.iter().rev().fold(0, |bits, piece| bits << 1 | u8::from(piece.is_some()))
        };
        Some((partial.digest, partial.pieces.chunks(8).map(bits).collect()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::{PictureSize, Run};

    #[test]
    fn pieces_that_never_add_up_take_bounded_memory() {
        let (mut rng, mut reassembly) = (fastrand::Rng::with_seed(1), Reassembly::default());
        for _ in 0..20_000 {
            let (key, bytes) =
                (AlertKey { run: Run::default(), id: rng.u32(..100) }, vec![1; rng.usize(..112)]);
            let (index, count) = (rng.u8(..), [1, 128, 255][key.id as usize % 3]);
            assert!(
                reassembly
                    .add(Piece {
                        key,
                        size: PictureSize::Larger,
                        digest: [0; 4],
                        index,
                        count,
                        bytes
                    })
                    .is_none()
            );
            assert!(reassembly.0.len() <= MAX_PICTURES);
        }
        let bytes =
            |partial: &Partial| partial.pieces.iter().flatten().map(Vec::len).sum::<usize>();
        assert!(reassembly.0.iter().all(|partial| bytes(partial) <= 12_000));
    }
}
