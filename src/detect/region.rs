//! A picture at a network's scale, and the rectangles of it that the network is given.

use std::sync::Arc;

use anyhow::{Result, ensure};

use super::levels::Levels;
use crate::imaging::{MAX_MEGAPIXELS, Picture, scaled};

/// A picture as the networks see it.
#[derive(Clone)]
pub struct ScaledPicture {
    pub picture: Arc<Picture>,
    /// The picture's pixels for each of the networks': 1, 2, 4, 8 or 16.
    pub shrink: u32,
    /// How many of a pixel's top bits the networks take.
    pub bits: u32,
    pub levels: Option<Levels>,
}

impl ScaledPicture {
    /// A shrink of up to `most_shrink` is done as each tile is cut, without a copy.
    pub fn at(photo: &Arc<Picture>, scale: f64, bits: u32, most_shrink: u32) -> Result<Self> {
        let megapixels = f64::from(photo.width()) * f64::from(photo.height()) / 1e6;
        ensure!(
            scale <= 1.0 || megapixels * scale * scale <= MAX_MEGAPIXELS as f64,
            "enlarged for this model, it is over the limit of {MAX_MEGAPIXELS} megapixels; check --model, or cut it into smaller pictures"
        );
        let is_exact = |&shrink: &u32| shrink <= most_shrink && scale * f64::from(shrink) == 1.0;
        let (picture, shrink) = match [1, 2, 4].into_iter().find(is_exact) {
            Some(shrink) => (photo.clone(), shrink),
            None => (Arc::new(photo.with_rgb(|all| scaled(all, scale))?.into()), 1),
        };
        Ok(ScaledPicture { picture, shrink, bits, levels: None })
    }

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
