//! An alert's picture as it goes to the ground, and the pieces that it is cut into.

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::alert::AlertKey;
use super::units::{bbox, pixels};
use crate::domain::PictureSize;
use crate::imaging::{BBox, Crop, preview, shrink};

pub const PIECE_BYTES: usize = 92;
/// A thumbnail spans this many of the person's lengths.
const THUMBNAIL_CONTEXT: f64 = 1.8;

impl PictureSize {
    pub fn most_pieces(self) -> usize {
        match self {
            PictureSize::Thumbnail => 22,
            PictureSize::Larger => 128,
        }
    }

    /// This leaves room for the boxes.
    pub fn most_jpeg_bytes(self) -> usize {
        self.most_pieces() * PIECE_BYTES - 26
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RadioPicture {
    box_px: [u16; 4],
    view_px: [u16; 4],
    pub jpeg: Vec<u8>,
}

impl RadioPicture {
    pub fn new(person: BBox, view: BBox, jpeg: Vec<u8>) -> Self {
        RadioPicture { box_px: pixels(person), view_px: pixels(view), jpeg }
    }

    /// Shrinks a stored crop until it fits `size`. `person` is the box that it was cut round.
    pub fn fitted(person: BBox, crop: &Crop, size: PictureSize) -> anyhow::Result<Self> {
        let context = if size == PictureSize::Thumbnail { THUMBNAIL_CONTEXT } else { 100.0 };
        let small = shrink(crop, person, context, size.most_jpeg_bytes())?;
        Ok(Self::new(person, small.view, small.jpeg))
    }

    /// Gives a rough picture from the start of an encoded one, if that is long enough.
    pub fn preview(start: &[u8]) -> Option<Self> {
        let ((box_px, view_px, _length), jpeg): ((_, _, usize), _) =
            postcard::take_from_bytes(start).ok()?;
        Some(RadioPicture { box_px, view_px, jpeg: preview(jpeg)? })
    }

    pub fn person(&self) -> BBox {
        bbox(self.box_px)
    }

    pub fn crop(&self) -> Crop {
        Crop { view: bbox(self.view_px), jpeg: self.jpeg.clone() }
    }
}

/// A piece of an encoded [`RadioPicture`], or of a check's report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Piece {
    pub key: AlertKey,
    pub size: PictureSize,
    /// This is of the whole picture, so that a transfer can go on after a restart, and never mixes two pictures.
    pub digest: [u8; 4],
    pub index: u8,
    pub count: u8,
    pub bytes: Vec<u8>,
}

/// This is a whole's digest, and a bit for each of its pieces.
pub type PiecesHeld = ([u8; 4], Vec<u8>);

pub fn digest(bytes: &[u8]) -> [u8; 4] {
    let whole = Sha256::digest(bytes);
    [whole[0], whole[1], whole[2], whole[3]]
}
