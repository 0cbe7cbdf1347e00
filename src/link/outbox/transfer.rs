//! A picture on its way down, in pieces.

use crate::domain::PictureSize;
use crate::link::protocol::{AlertKey, PIECE_BYTES, Piece, RadioPicture, digest, encode};

/// The ground says once a second which pieces it has.
const RETRY_S: f64 = 2.5;
const MOST_DOUBLINGS: u8 = 3;

pub struct Transfer {
    pub size: PictureSize,
    pub digest: [u8; 4],
    bytes: Vec<u8>,
    pieces: Vec<PieceState>,
}

#[derive(Clone, Default)]
struct PieceState {
    has_arrived: bool,
    sendings: u8,
    due_s: f64,
}

impl Transfer {
    pub fn new(size: PictureSize, picture: &RadioPicture) -> Option<Self> {
        let bytes = encode(picture);
        let pieces = vec![PieceState::default(); bytes.len().div_ceil(PIECE_BYTES)];
        (pieces.len() <= size.most_pieces()).then(|| Transfer {
            size,
            digest: digest(&bytes),
            bytes,
            pieces,
        })
    }

    pub fn due(&self, now_s: f64) -> Option<usize> {
        let pieces = self.pieces.iter().enumerate();
        let due = pieces.filter(|(_, piece)| !piece.has_arrived && piece.due_s <= now_s);
        due.min_by_key(|(_, piece)| piece.sendings).map(|(index, _)| index)
    }

    pub fn send(&mut self, now_s: f64, key: AlertKey) -> Option<Piece> {
        let (index, count) = (self.due(now_s)?, self.pieces.len() as u8);
        let piece = &mut self.pieces[index];
        piece.due_s = now_s + RETRY_S * f64::from(piece.sendings.min(MOST_DOUBLINGS)).exp2();
        piece.sendings = piece.sendings.saturating_add(1);
        let bytes = self.bytes.chunks(PIECE_BYTES).nth(index)?.to_vec();
        Some(Piece { key, size: self.size, digest: self.digest, index: index as u8, count, bytes })
    }

    /// `held` has a bit for each piece. It replaces what was known, since the ground may have restarted.
    pub fn acknowledge(&mut self, held: &[u8]) {
        for (index, piece) in self.pieces.iter_mut().enumerate() {
            piece.has_arrived =
                held.get(index / 8).is_some_and(|bits| bits >> (index % 8) & 1 == 1);
        }
    }
}
