//! A picture on its way through the search.

use std::sync::Arc;

use glam::DVec2;

use crate::geo::Capture;
use crate::imaging::{Picture, Temperatures};

#[derive(Clone)]
pub struct Frame {
    /// Upright: any rotation that the file asks for has been applied.
    pub picture: Arc<Picture>,
    pub capture: Capture,
    /// Why part of the picture may be missing or wrong.
    pub damage: Option<String>,
    /// Only a radiometric photo has them.
    pub temperatures: Option<Arc<Temperatures>>,
}

/// A frame's place in its video.
#[derive(Clone, Copy, Debug)]
pub struct VideoMoment {
    /// Counts every frame from 0, searched or not.
    pub index: u64,
    pub time_s: f64,
}

impl Frame {
    pub fn new(picture: impl Into<Arc<Picture>>, capture: Capture) -> Self {
        Frame { picture: picture.into(), capture, damage: None, temperatures: None }
    }

    pub fn size_px(&self) -> DVec2 {
        DVec2::new(self.picture.width().into(), self.picture.height().into())
    }
}
