//! Finds people in a picture, with sarspot's own two-stage detector or anyone's one-stage network.

mod cutter;
mod manifest;
mod model;
mod one_stage;
mod region;
mod two_stage;
mod workers;

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use image::DynamicImage;

use crate::detection::Detection;
use crate::picture::{MAX_MEGAPIXELS, Picture, scaled};
use crate::pulse::Pulse;
use manifest::{Design, Manifest};
pub use model::{DEFAULT_MODEL, Model, NetworkFile, is_built_in};
use region::View;
use workers::Workers;

pub struct Detector {
    manifest: Manifest,
    workers: Workers,
}

/// A one-stage network's time counts as the first pass.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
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

    pub fn pulse(&self) -> &Pulse {
        &self.workers.pulse
    }

    /// Unmerged boxes that score `least_score` or more, in the original's pixels. The picture is
    /// searched as if it were `zoom` times as large.
    pub fn detect(
        &self,
        original: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        effort: &mut Effort,
    ) -> Result<Vec<Detection>> {
        let view = self.view(original, zoom)?;
        let mut detections = match &self.manifest.design {
            Design::TwoStage(settings) => {
                let scale = self.manifest.input.scale;
                two_stage::detect(settings, scale, &self.workers, &view, effort)?
            }
            Design::OneStage(settings) => {
                one_stage::detect(settings, &self.workers, &view, least_score, effort)?
            }
        };
        let size_px = [original.width(), original.height()].map(f64::from);
        let factor = size_px[0] / f64::from(view.picture.width());
        detections.retain_mut(|Detection { bbox, score, .. }| {
            *bbox = bbox.scaled(factor).clipped(size_px).rounded();
            *score >= least_score && bbox.area() > 0.0
        });
        Ok(detections)
    }

    /// A halving or a quartering is done as each tile is cut, without a copy.
    fn view(&self, original: &Arc<Picture>, zoom: f64) -> Result<View> {
        let input = self.manifest.input;
        let (mut picture, scale) = (original.clone(), zoom * input.scale);
        let megapixels = f64::from(picture.width()) * f64::from(picture.height()) / 1e6;
        ensure!(
            scale <= 1.0 || megapixels * scale * scale <= MAX_MEGAPIXELS as f64,
            "enlarged for this model, it is over the limit of {MAX_MEGAPIXELS} megapixels; check --model, or cut it into smaller pictures"
        );
        if input.grey {
            let grey = DynamicImage::from(picture.with_rgb(|all| image::imageops::grayscale(all)));
            picture = Arc::new(grey.into_rgb8().into());
        }
        Ok(match [1, 2, 4].into_iter().find(|&shrink| scale * f64::from(shrink) == 1.0) {
            Some(shrink) => View { picture, shrink, bits: input.bits },
            None => {
                let picture = Arc::new(picture.with_rgb(|all| scaled(all, scale))?.into());
                View { picture, shrink: 1, bits: input.bits }
            }
        })
    }
}
