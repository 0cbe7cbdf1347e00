//! Runs the second network on candidates, best first, for as long as they keep paying off.

use anyhow::{Context, Result};

use super::{SECOND_LOOK, Settings};
use crate::detect::Work;
use crate::detect::cell::{Cell, cells};
use crate::detect::first_pass::Peak;
use crate::detect::rarity::Palette;
use crate::detect::region::{Region, ScaledPicture};
use crate::detect::workers::Workers;
use crate::domain::Detection;
use crate::imaging::BBox;

/// For each allowed miss, how many of the best candidates may move up for their colours.
const REORDERED: usize = 8;
/// Bounds a frame's time. A scene that reaches it already has hundreds of detections.
const MAX_LOOKS: usize = 8192;

pub struct Looks<'a> {
    pub settings: &'a Settings,
    pub workers: &'a Workers,
    pub view: &'a ScaledPicture,
    pub palette: Option<&'a Palette<'a>>,
}

impl Looks<'_> {
    /// One detection for each candidate that it looked at.
    pub fn at(
        &self,
        mut candidates: Vec<Peak>,
        allowed_misses: usize,
        work: &mut Work,
    ) -> Result<Vec<Detection>> {
        let look = &self.settings.second_look;
        let best = candidates.len().min(REORDERED * allowed_misses).min(MAX_LOOKS);
        self.reorder(&mut candidates[..best]);
        let crop = |candidate: &Peak| {
            let [left, top] = candidate.centre.map(|centre| centre - i64::from(look.crop_px / 2));
            Region { left, top, width: look.crop_px as usize, height: look.crop_px as usize }
        };
        let mut detections = Vec::new();
        let mut last_hit = 0;
        loop {
            // These are needed whatever they score, so they can run side by side.
            let due = (last_hit + allowed_misses).min(candidates.len());
            let batch = &candidates[detections.len()..due.min(MAX_LOOKS)];
            if batch.is_empty() {
                if due > MAX_LOOKS {
                    tracing::warn!(
                        "only the best {MAX_LOOKS} of {} candidates got a second look",
                        candidates.len()
                    );
                }
                return Ok(detections);
            }
            let crops: Vec<Region> = batch.iter().map(crop).collect();
            let answers = self.workers.run(SECOND_LOOK, self.view, &crops, |all, _| cells(all))?;
            work.second_looks += crops.len();
            work.multiply_adds += self.workers.multiply_adds(SECOND_LOOK, &crops);
            for (candidate, cells) in batch.iter().zip(answers) {
                let cell = *cells.first().context("the second look gave no answer")?;
                let detection = self.detection(candidate, cell);
                if detection.score >= look.hit_score {
                    last_hit = detections.len() + 1;
                }
                detections.push(detection);
            }
        }
    }

    fn rarity_nats(&self, bbox: BBox) -> f64 {
        self.palette.map_or(0.0, |palette| palette.rarity_nats(bbox))
    }

    /// By the score without a second look, so that people come before a field of rocks.
    fn reorder(&self, candidates: &mut [Peak]) {
        candidates.sort_by_cached_key(|candidate| {
            let rarity_nats = self.rarity_nats(candidate.bbox.scaled(self.view.shrink.into()));
            let score = self.settings.head.score(candidate.logit, 0.0, rarity_nats);
            // The bits of a positive float are in its order.
            std::cmp::Reverse(score.to_bits())
        });
    }

    fn detection(&self, candidate: &Peak, cell: Cell) -> Detection {
        let Settings { label, head, .. } = self.settings;
        let second_box = head.units().bbox(cell, candidate.centre.map(|centre| centre as f64));
        let mixed = |of: fn(BBox) -> [f64; 2]| {
            let (second, first) = (of(second_box), of(candidate.bbox));
            [0, 1].map(|axis| second[axis] + head.first_box_share * (first[axis] - second[axis]))
        };
        let bbox =
            BBox::around(mixed(BBox::centre), mixed(BBox::size)).scaled(self.view.shrink.into());
        let rarity_nats = self.rarity_nats(bbox);
        Detection::new(
            label.as_str(),
            bbox,
            head.score(candidate.logit, cell[0].into(), rarity_nats),
        )
    }
}
