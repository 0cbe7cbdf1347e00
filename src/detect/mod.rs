//! Finds people in a picture, with sarspot's own cascade or anyone's one-stage network.

mod cascade;
mod cell;
mod cutter;
mod duplicates;
mod effort;
mod first_pass;
mod levels;
mod manifest;
pub mod merge;
mod model;
mod one_stage;
mod rarity;
mod region;
mod two_stage;
mod workers;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use image::DynamicImage;

use crate::domain::{Detection, Progress};
use crate::imaging::Picture;
pub use effort::Effort;
use manifest::{Design, Manifest};
pub use model::{DEFAULT_MODEL, Model, NetworkFile, is_built_in};
use region::ScaledPicture;
use workers::Workers;

pub struct Detector {
    manifest: Manifest,
    workers: Workers,
}

/// A one-stage network's time counts as the first pass, and every closer look as a second look.
#[derive(Clone, Copy, Debug, Default)]
pub struct Work {
    pub first_pass: Duration,
    pub second_look: Duration,
    pub second_looks: usize,
    /// Of networks on the int8 path; others are not counted.
    pub multiply_adds: u64,
}

impl Detector {
    pub fn new(model: &Model, threads: NonZeroUsize) -> Result<Self> {
        let networks = model.networks.iter().map(|file| file.network.clone()).collect();
        Ok(Detector {
            manifest: model.manifest.clone(),
            workers: Workers::start(networks, threads)?,
        })
    }

    pub fn progress(&self) -> &Progress {
        &self.workers.progress
    }

    /// Unmerged boxes that score `least_score` or more, in the original's pixels. The picture is
    /// searched as if it were `zoom` times as large.
    pub fn detect(
        &self,
        original: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (input, workers) = (self.manifest.input, &self.workers);
        let photo = &if input.grey { greyed(original) } else { original.clone() };
        let view = || ScaledPicture::at(photo, zoom * input.scale, input.bits, 4);
        let (mut detections, width_px) = match &self.manifest.design {
            Design::Cascade(settings) => {
                (cascade::detect(settings, input, workers, photo, zoom, work)?, photo.width())
            }
            Design::TwoStage(settings) => {
                let view = view()?;
                (
                    two_stage::detect(settings, input.scale, workers, &view, work)?,
                    view.picture.width(),
                )
            }
            Design::OneStage(settings) => {
                let view = view()?;
                (
                    one_stage::detect(settings, workers, &view, least_score, work)?,
                    view.picture.width(),
                )
            }
        };
        let size_px = [original.width(), original.height()].map(f64::from);
        let factor = size_px[0] / f64::from(width_px);
        detections.retain_mut(|Detection { bbox, score, .. }| {
            *bbox = bbox.scaled(factor).clipped(size_px).rounded();
            *score >= least_score && bbox.area() > 0.0
        });
        Ok(detections)
    }
}

fn greyed(picture: &Picture) -> Arc<Picture> {
    let grey = DynamicImage::from(picture.with_rgb(|all| image::imageops::grayscale(all)));
    Arc::new(grey.into_rgb8().into())
}
