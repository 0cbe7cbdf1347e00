//! sarspot's own detector: a cheap first pass over every pixel at several scales, and then closer
//! looks at fewer and fewer of its candidates.

mod close_up;
mod look;
mod look_alikes;
mod settings;

use std::sync::Arc;

use anyhow::Result;

use super::cell::{self, CELL_VALUES};
use super::common_keys::Input;
use super::detector::{Detector, Work, in_photo};
use super::duplicates::{survivors, without_duplicates};
use super::first_pass::{self, FIRST_PASS};
use super::levels::Levels;
use super::rarity::Palette;
use super::region::ScaledPicture;
use super::workers::Workers;
use crate::domain::{Detection, rounded_score, sigmoid, timed};
use crate::imaging::{BBox, Picture};
use crate::infer::{Network, RGB_CHANNELS, Shape};
use look::Looker;
pub use settings::{Framing, Look, Settings, Stages};

/// For each allowed miss, how many of the best candidates may move up for their colours.
const REORDERED: usize = 6;
/// Bounds the time that a frame of noise can take.
const MAX_CANDIDATES: usize = 32_768;

/// A place that may hold a person, in the photo's pixels.
struct Candidate {
    bbox: BBox,
    logit: f64,
    /// Of unit length, or empty.
    appearance: Vec<f32>,
}

pub struct Cascade {
    pub settings: Settings,
    pub input: Input,
    pub workers: Workers,
}

impl Detector for Cascade {
    fn detect(
        &self,
        photo: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (settings, input, workers) = (&self.settings, self.input, &self.workers);
        let photo = &input.coloured(photo);
        let stages = &settings.stages;
        let megapixels = f64::from(photo.width()) * f64::from(photo.height()) * zoom * zoom / 1e6;
        let (candidates, time) = timed(|| {
            let views = pyramid(stages, input, photo, zoom * input.scale, megapixels)?;
            propose(settings, workers, &views, photo, work)
        });
        work.first_pass += time;
        let view =
            &ScaledPicture { picture: photo.clone(), shrink: 1, bits: input.bits, levels: None };
        let looker = Looker { settings, workers, view, is_grey: input.grey, megapixels };
        let (candidates, time) = timed(|| look_closer(&looker, candidates?, work));
        work.second_look += time;
        let detection = |Candidate { bbox, logit, .. }| {
            let size = [0, 1].map(|axis| bbox.size()[axis] * stages.box_growth[axis]);
            Detection::new(
                &settings.label,
                BBox::around(bbox.centre(), size),
                rounded_score(sigmoid(logit)),
            )
        };
        let detections = candidates?.into_iter().map(detection).collect();
        let detections = without_duplicates(detections, stages.twin_share, stages.weak_share);
        Ok(in_photo(detections, photo, photo, least_score))
    }
}

/// Finest first.
fn pyramid(
    stages: &Stages,
    input: Input,
    photo: &Arc<Picture>,
    scale: f64,
    megapixels: f64,
) -> Result<Vec<ScaledPicture>> {
    // Enlarging adds no detail.
    let is_doubled = megapixels <= stages.doubled_up_to_megapixels && 2.0 * scale <= 1.0;
    let halvings = stages.halvings + u32::from(is_doubled);
    let finest = ScaledPicture::at(
        photo,
        if is_doubled { 2.0 * scale } else { scale },
        input.bits,
        16 >> halvings,
    )?;
    // A thermal camera has spread its range already.
    let levels = (!input.grey).then(|| Levels::for_frame(photo)).flatten();
    let halved =
        |times: u32| ScaledPicture { shrink: finest.shrink << times, levels, ..finest.clone() };
    Ok((0..=halvings).map(halved).collect())
}

/// Best first, and one for each thing.
fn propose(
    settings: &Settings,
    workers: &Workers,
    views: &[ScaledPicture],
    photo: &Picture,
    work: &mut Work,
) -> Result<Vec<Candidate>> {
    let mut candidates = Vec::new();
    for view in views {
        let factor = f64::from(view.shrink * photo.width()) / f64::from(view.picture.width());
        let peaks = first_pass::peaks(&settings.first_pass, settings.head, workers, view, work)?;
        candidates.extend(peaks.into_iter().map(|peak| Candidate {
            bbox: peak.bbox.scaled(factor),
            logit: peak.logit,
            appearance: Vec::new(),
        }));
    }
    sort(&mut candidates);
    candidates.truncate(MAX_CANDIDATES);
    let most_iou = settings.stages.candidate_iou;
    Ok(survivors(candidates, |own| own.bbox, |own, better| own.bbox.iou(better.bbox) > most_iou))
}

fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
}

/// A candidate that misses the first look is dropped. One that misses a later look keeps its score.
fn look_closer(
    looker: &Looker,
    mut candidates: Vec<Candidate>,
    work: &mut Work,
) -> Result<Vec<Candidate>> {
    let stages = &looker.settings.stages;
    for (index, look) in stages.looks.iter().enumerate() {
        let worthy = candidates.partition_point(|own| sigmoid(own.logit) >= look.least_score);
        if index == 0 && stages.rarity_weight > 0.0 {
            let best = worthy.min(REORDERED * look.allowed_misses(looker.megapixels));
            bring_rare_colours_forward(
                &mut candidates[..best],
                &looker.view.picture,
                stages.rarity_weight,
            );
        }
        let revised = looker.revise(look, &mut candidates[..worthy], work)?;
        if index == 0 {
            if revised == look.most && worthy > revised {
                tracing::warn!("only the best {revised} of {worthy} candidates got a second look");
            }
            candidates.truncate(revised);
        }
        sort(&mut candidates);
    }
    look_alikes::compare(&mut candidates, stages.look_alike_weight);
    Ok(candidates)
}

/// So that a field of rocks, or a row of markers, does not use up the looks before the one person.
fn bring_rare_colours_forward(candidates: &mut [Candidate], photo: &Picture, weight: f64) {
    let palette = Palette::of(photo);
    candidates.sort_by_cached_key(|own| {
        // The bits of a positive float are in its order.
        std::cmp::Reverse(sigmoid(own.logit + weight * palette.rarity_nats(own.bbox)).to_bits())
    });
}

/// Tries the network at `index`, and gives the largest input that it will get.
pub fn prove(settings: &Settings, index: usize, network: &Network) -> Result<Shape> {
    if index == FIRST_PASS {
        return settings.first_pass.prove(network);
    }
    let looks = settings.stages.looks.iter().filter(|look| settings.network_of(look) == index);
    let mut shapes: Vec<Shape> =
        looks.map(|look| [1, look.crop_px as usize, look.crop_px as usize, RGB_CHANNELS]).collect();
    shapes.dedup();
    for &shape in &shapes {
        cell::prove(network, shape, 1, |values| values == 1 || values >= CELL_VALUES)?;
    }
    Ok(shapes.into_iter().max().unwrap_or_default())
}
