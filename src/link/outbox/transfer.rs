//! A picture or a check's report on its way down, in pieces.

use std::collections::BTreeMap;

use super::grounds::{GroundId, Grounds};
use crate::domain::PictureSize;
use crate::link::protocol::{AlertKey, Message, PIECE_BYTES, Piece, PiecesHeld, digest, encode};

/// The ground says once a second which pieces it has.
const RETRY_S: f64 = 2.5;
const MOST_DOUBLINGS: u8 = 3;

pub struct Transfer {
    pub size: PictureSize,
    digest: [u8; 4],
    bytes: Vec<u8>,
    pieces: Vec<PieceState>,
    /// Each ground holds the pieces whose bits are set here.
    held: BTreeMap<GroundId, Vec<u8>>,
}

#[derive(Clone, Default)]
struct PieceState {
    sendings: u8,
    due_s: f64,
}

impl Transfer {
    pub fn new(size: PictureSize, whole: &impl Message) -> Option<Self> {
        let bytes = encode(whole);
        let pieces = vec![PieceState::default(); bytes.len().div_ceil(PIECE_BYTES)];
        (pieces.len() <= size.most_pieces()).then(|| Transfer {
            size,
            digest: digest(&bytes),
            bytes,
            pieces,
            held: BTreeMap::new(),
        })
    }

    fn lacks(&self, ground: GroundId, index: usize) -> bool {
        let bits = self.held.get(&ground).and_then(|held| held.get(index / 8));
        bits.is_none_or(|bits| bits >> (index % 8) & 1 == 0)
    }

    /// Gives the next piece that one of the grounds that are `wanting` the picture lacks.
    pub fn due(&self, now_s: f64, wanting: &[GroundId]) -> Option<usize> {
        let due = self.pieces.iter().enumerate().filter(|&(index, piece)| {
            piece.due_s <= now_s && wanting.iter().any(|&ground| self.lacks(ground, index))
        });
        due.min_by_key(|(_, piece)| piece.sendings).map(|(index, _)| index)
    }

    /// Those that lack the piece take turns to be the one that it is addressed to.
    pub fn send(
        &mut self,
        now_s: f64,
        key: AlertKey,
        mut wanting: Vec<GroundId>,
    ) -> Option<(GroundId, Piece)> {
        let (index, count) = (self.due(now_s, &wanting)?, self.pieces.len() as u8);
        wanting.retain(|&ground| self.lacks(ground, index));
        wanting.sort();
        let piece = &mut self.pieces[index];
        let to = wanting[usize::from(piece.sendings) % wanting.len()];
        piece.due_s = now_s + RETRY_S * f64::from(piece.sendings.min(MOST_DOUBLINGS)).exp2();
        piece.sendings = piece.sendings.saturating_add(1);
        let bytes = self.bytes.chunks(PIECE_BYTES).nth(index)?.to_vec();
        let (size, digest) = (self.size, self.digest);
        Some((to, Piece { key, size, digest, index: index as u8, count, bytes }))
    }

    /// `pieces` replaces what that ground said before.
    pub fn acknowledge(&mut self, ground: GroundId, pieces: Option<PiecesHeld>, all: &Grounds) {
        let held = pieces.filter(|(digest, _)| *digest == self.digest).map(|(_, held)| held);
        self.held.retain(|&id, _| all.is_known(id));
        self.held.insert(ground, held.unwrap_or_default());
    }
}
