//! A picture at a network's scale, and the rectangles of it that the network is given.

use std::sync::Arc;

use crate::infer::{RGB_CHANNELS, Shape};
use crate::picture::Picture;

/// A picture as the networks see it.
#[derive(Clone)]
pub struct View {
    pub picture: Arc<Picture>,
    /// The picture's pixels for each of the networks': 1, 2, 4 or 8.
    pub shrink: u32,
    /// How many of a pixel's top bits the networks take.
    pub bits: u32,
}

impl View {
    pub fn size(&self) -> [u32; 2] {
        [self.picture.width(), self.picture.height()].map(|length| length / self.shrink)
    }
}

/// A rectangle of the scaled picture. It overlaps the picture, and may reach past its edges.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub left: i64,
    pub top: i64,
    pub width: usize,
    pub height: usize,
}

impl Region {
    pub fn shape(self) -> Shape {
        [1, self.height, self.width, RGB_CHANNELS]
    }
}
