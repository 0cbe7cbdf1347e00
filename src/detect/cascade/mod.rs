//! sarspot's own detector: a cheap first pass over every pixel at several scales, and then closer
//! looks at fewer and fewer of its candidates.

mod candidate;
mod close_up;
mod direction;
mod look;
mod look_alikes;
mod quiet;
mod settings;

use std::sync::Arc;

use anyhow::Result;

use super::cell::{self, CELL_VALUES};
use super::cleared::Cleared;
use super::common_keys::{Input, Range};
use super::design::{Design, NetworkSource};
use super::detector::{Detector, Work, in_photo};
use super::duplicates::{survivors, without_duplicates};
use super::first_pass::{self, FIRST_PASS};
use super::levels::Levels;
use super::neighbours::{without_bridges, without_pair_boxes};
use super::pace::Pace;
use super::rarity::Palette;
use super::region::ScaledPicture;
use super::workers::Workers;
use crate::domain::{Detection, rounded_score, sigmoid, timed};
use crate::imaging::{BBox, Picture};
use crate::infer::{Network, RGB_CHANNELS, Shape};
use candidate::Candidate;
use look::Looker;
pub use settings::{Framing, Look, Settings, Stages};

/// For each allowed miss, how many of the best candidates may move up for their colours.
const REORDERED: usize = 6;
/// Bounds the time that a frame of noise can take.
const MAX_CANDIDATES: usize = 32_768;

/// When the search is behind, a candidate that scores less gets only the first look, and no
/// candidate is shown to the judge twice.
const LEAST_SCORE_BEHIND: f64 = 0.1;

impl Design for Settings {
    /// Names the first pass's, and then each look's that is not there already.
    fn files(&self) -> Vec<&str> {
        let mut files = vec![self.first_pass.file.as_str()];
        for Look { file, .. } in &self.stages.looks {
            if !files[1..].contains(&file.as_str()) {
                files.push(file);
            }
        }
        files
    }

    fn ranges(&self) -> Vec<Range> {
        let of_close_up = vec![
            ("close_up.context", self.close_up.context, 1.0..=8.0),
            ("close_up.margin_px", self.close_up.margin_px, 1.0..=512.0),
        ];
        [self.first_pass.ranges(), self.head.ranges(), of_close_up, self.stages.ranges()].concat()
    }

    fn load(&self, source: &NetworkSource) -> Result<(Network, Shape)> {
        let network = source.network()?;
        let shape = prove(self, source, &network)?;
        Ok((network, shape))
    }

    fn detector(&self, input: Input, workers: Workers) -> Box<dyn Detector> {
        Box::new(Cascade { settings: self.clone(), input, workers })
    }
}

struct Cascade {
    settings: Settings,
    input: Input,
    workers: Workers,
}

impl Detector for Cascade {
    fn detect(
        &self,
        photo: &Arc<Picture>,
        zoom: f64,
        least_score: f64,
        pace: Pace,
        cleared: &mut Cleared,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let (settings, input, workers) = (&self.settings, self.input, &self.workers);
        let photo = &input.coloured(photo);
        let stages = &settings.stages;
        let megapixels = f64::from(photo.width()) * f64::from(photo.height()) * zoom * zoom / 1e6;
        let (candidates, time) = timed(|| {
            let is_doubled = megapixels <= stages.doubled_up_to_megapixels && pace != Pace::Behind;
            let views = pyramid(stages, input, photo, zoom * input.scale, is_doubled)?;
            propose(settings, workers, &views, photo, work)
        });
        work.first_pass += time;
        let view =
            &ScaledPicture { picture: photo.clone(), shrink: 1, bits: input.bits, levels: None };
        let looker = Looker { settings, workers, view, is_grey: input.grey, megapixels };
        let (candidates, time) = timed(|| look_closer(&looker, candidates?, pace, cleared, work));
        work.second_look += time;
        let detection = |Candidate { bbox, logit, .. }| {
            let size = [0, 1].map(|axis| bbox.size()[axis] * stages.box_growth[axis]);
            Detection::new(
                settings.label.as_str(),
                BBox::around(bbox.centre(), size),
                rounded_score(sigmoid(logit)),
            )
        };
        let detections = without_pair_boxes(candidates?.into_iter().map(detection).collect());
        let detections = without_duplicates(detections, stages.twin_share, stages.weak_share);
        Ok(without_bridges(in_photo(detections, photo, photo, least_score)))
    }
}

/// The finest scale comes first.
fn pyramid(
    stages: &Stages,
    input: Input,
    photo: &Arc<Picture>,
    scale: f64,
    is_doubled: bool,
) -> Result<Vec<ScaledPicture>> {
    // Enlarging adds no detail.
    let is_doubled = is_doubled && 2.0 * scale <= 1.0;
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
        candidates.extend(
            peaks.into_iter().map(|peak| Candidate::new(peak.bbox.scaled(factor), peak.logit)),
        );
    }
    sort(&mut candidates);
    candidates.truncate(MAX_CANDIDATES);
    let most_iou = settings.stages.candidate_iou;
    Ok(survivors(
        candidates,
        |candidate| candidate.bbox,
        |candidate, better| candidate.bbox.iou(better.bbox) > most_iou,
    ))
}

fn sort(candidates: &mut [Candidate]) {
    candidates.sort_by(|a, b| b.logit.total_cmp(&a.logit));
}

/// A candidate that misses the first look is dropped. One that misses a later look keeps its score.
fn look_closer(
    looker: &Looker,
    mut candidates: Vec<Candidate>,
    pace: Pace,
    cleared: &mut Cleared,
    work: &mut Work,
) -> Result<Vec<Candidate>> {
    let stages = &looker.settings.stages;
    for (index, look) in stages.looks.iter().enumerate() {
        let is_hurried = index > 0 && pace == Pace::Behind;
        if is_hurried && stages.judging_look() < Some(index) {
            break;
        }
        let worthy = look.worthy(&candidates, if is_hurried { LEAST_SCORE_BEHIND } else { 0.0 });
        let doubtful = &mut candidates[worthy.clone()];
        if index == 0 {
            let within_reach = REORDERED * look.allowed_misses(looker.megapixels);
            let best = &mut doubtful[..worthy.len().min(within_reach)];
            if stages.rarity_weight > 0.0 {
                bring_rare_colours_forward(best, &looker.view.picture, stages.rarity_weight);
            }
            best.iter_mut().for_each(|candidate| candidate.recall_from(cleared));
        }
        let revised = looker.revise(index, look, doubtful, None, work)?;
        if let (Pace::Ahead { until_s }, Some(spare)) = (pace, &looker.settings.spare_look)
            && stages.judging_look() == Some(index)
        {
            let rest = &mut candidates[worthy.start + revised..];
            let worthy = spare.worthy(rest, 0.0);
            looker.revise(index, spare, &mut rest[worthy], Some(until_s), work)?;
        }
        if index == 0 {
            if revised == look.most && worthy.len() > revised {
                let all = worthy.len();
                tracing::warn!("only the best {revised} of {all} candidates got a second look");
            }
            candidates.truncate(worthy.start + revised);
        }
        sort(&mut candidates);
    }
    candidates.iter().rev().for_each(|candidate| candidate.note_in(cleared));
    look_alikes::compare(&mut candidates, stages.look_alike_weight);
    quiet::favour(&mut candidates, stages.quiet_bonus);
    Ok(candidates)
}

/// So that a field of rocks, or a row of markers, does not use up the looks before the one person.
fn bring_rare_colours_forward(candidates: &mut [Candidate], photo: &Picture, weight: f64) {
    let palette = Palette::of(photo);
    candidates.sort_by_cached_key(|candidate| {
        // The bits of a positive float are in its order.
        std::cmp::Reverse(
            sigmoid(candidate.logit + weight * palette.rarity_nats(candidate.bbox)).to_bits(),
        )
    });
}

/// Tries the network, and gives the largest input that it will get.
fn prove(settings: &Settings, source: &NetworkSource, network: &Network) -> Result<Shape> {
    let index = source.index;
    if index == FIRST_PASS {
        return settings.first_pass.prove(network);
    }
    let looks = settings.stages.looks.iter().filter(|look| settings.network_of(look) == index);
    let directions = looks.clone().map(|look| look.directions).max().unwrap_or(0);
    let mut shapes: Vec<Shape> =
        looks.map(|look| [1, look.crop_px as usize, look.crop_px as usize, RGB_CHANNELS]).collect();
    shapes.dedup();
    let fits = |values| values == 1 && directions == 0 || values >= CELL_VALUES + directions;
    for &shape in shapes.iter().filter(|_| !source.is_built_in) {
        cell::prove(network, shape, 1, fits)?;
    }
    Ok(shapes.into_iter().max().unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::{DEFAULT_MODEL, Effort, Model};
    use crate::imaging::{SCENE, scene_people};
    use crate::infer::Kernel;

    #[test]
    fn spare_time_buys_more_looks_and_haste_saves_work_for_at_most_one_of_five_people() {
        let model = Model::load(DEFAULT_MODEL.as_ref(), Effort::Quick, Kernel::fastest()).unwrap();
        let detector = model.start(2.try_into().unwrap(), &Default::default()).unwrap();
        let scene = Arc::new(image::load_from_memory(SCENE).unwrap().into_rgb8().into());
        let [without_time, with_time] = [0.0, f64::INFINITY].map(|until_s| Pace::Ahead { until_s });
        let [behind, usual, without_time, with_time] =
            [Pace::Behind, Pace::Usual, without_time, with_time].map(|pace| {
                let mut work = Work::default();
                let found = detector
                    .detect(&scene, 1.0, 0.3, pace, &mut Cleared::default(), &mut work)
                    .unwrap();
                (found, work.multiply_adds)
            });
        assert!(behind.1 < usual.1 && usual.1 == without_time.1 && usual.1 < with_time.1);
        let people_in = |found: &[Detection]| {
            let is_found = |&person: &BBox| {
                found.iter().any(|detection| detection.bbox.shared_area(person) > 0.0)
            };
            scene_people().unwrap().into_iter().filter(is_found).count()
        };
        assert_eq!([people_in(&usual.0), people_in(&with_time.0)], [5, 5]);
        assert!(people_in(&behind.0) >= 4);
    }
}
