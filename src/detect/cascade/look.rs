//! Runs one network on close-ups of the candidates, best first, while they keep paying off.

use std::ops::Range;

use anyhow::Result;

use super::close_up::CloseUp;
use super::direction::likeliest_deg;
use super::{Candidate, Look, Settings};
use crate::detect::Work;
use crate::detect::cell::CELL_VALUES;
use crate::detect::region::ScaledPicture;
use crate::detect::workers::Workers;
use crate::domain::{sigmoid, uptime_s};
use crate::imaging::BBox;

pub struct Looker<'a> {
    pub settings: &'a Settings,
    pub workers: &'a Workers,
    /// Of the photo at its full size.
    pub view: &'a ScaledPicture,
    pub is_grey: bool,
    pub megapixels: f64,
}

impl Look {
    pub fn allowed_misses(&self, megapixels: f64) -> usize {
        self.misses.saturating_add((self.misses_per_megapixel * megapixels) as usize)
    }

    /// Says which of `candidates`, which are best first, are doubtful enough to be looked at.
    pub(super) fn worthy(&self, candidates: &[Candidate], least_score: f64) -> Range<usize> {
        let least_score = self.least_score.max(least_score);
        let end = candidates.partition_point(|candidate| sigmoid(candidate.logit) >= least_score);
        candidates[..end].partition_point(|candidate| sigmoid(candidate.logit) > self.most_score)
            ..end
    }
}

impl Looker<'_> {
    /// Revises the first of `candidates`, and says how many. It starts no look after `until_s`.
    ///
    /// `place` is the look's among the effort's. A candidate that a recent frame took past it is a miss that costs nothing.
    pub fn revise(
        &self,
        place: usize,
        look: &Look,
        candidates: &mut [Candidate],
        until_s: Option<f64>,
        work: &mut Work,
    ) -> Result<usize> {
        let (network, misses) =
            (self.settings.network_of(look), look.allowed_misses(self.megapixels));
        let (mut done, mut last_hit) = (0, 0);
        loop {
            // These are needed whatever they score, so they can run side by side.
            let due = misses.saturating_add(last_hit).min(candidates.len());
            let due = match until_s {
                Some(until_s) if uptime_s() >= until_s => done,
                Some(_) => due.min(done + self.workers.count()),
                None => due,
            };
            let batch = &mut candidates[done..due.min(look.most)];
            if batch.is_empty() {
                return Ok(done);
            }
            let views = |candidate: &Candidate| {
                let (bbox, framing) =
                    (candidate.bbox, self.settings.close_up.widened(look.widening));
                let head_deg =
                    look.head_at_deg.map_or(0, |at_deg| candidate.head_deg - i32::from(at_deg));
                (0..look.views).map(move |view| {
                    CloseUp::new(bbox, framing, look.crop_px, view, self.is_grey)
                        .turned_upright(head_deg)
                })
            };
            let is_due = |candidate: &Candidate| candidate.looks_taken <= place;
            let close_ups: Vec<CloseUp> =
                batch.iter().filter(|each| is_due(each)).flat_map(views).collect();
            let answers =
                self.workers.run(network, self.view, &close_ups, |outputs, close_up| {
                    Ok((outputs[0].values.clone(), close_up))
                })?;
            work.second_looks += close_ups.len();
            work.multiply_adds += self.workers.multiply_adds(network, &close_ups);
            let mut answers = answers.chunks(look.views);
            for candidate in batch {
                done += 1;
                let Some(answers) = is_due(candidate).then(|| answers.next()).flatten() else {
                    continue;
                };
                (candidate.looks_taken, candidate.is_looked_at_in_this_frame) = (place + 1, true);
                self.take_in(look, candidate, answers);
                if sigmoid(candidate.logit) >= look.hit_score {
                    last_hit = done;
                }
            }
        }
    }

    /// Each view's answer is a logit, and may go on to a box, an appearance and directions.
    fn take_in(&self, look: &Look, candidate: &mut Candidate, answers: &[(Vec<f32>, CloseUp)]) {
        let share = 1.0 / answers.len() as f64;
        let earlier = <[f64; 4]>::from(candidate.bbox);
        let (mut logit, mut edges) = (0.0, earlier);
        for (values, close_up) in answers {
            logit += share * values.first().copied().map_or(0.0, f64::from);
            if let Some(&cell) = values.first_chunk() {
                let revised = close_up.in_picture(self.settings.head.bbox(cell, [0.0; 2]));
                for ((edge, later), earlier) in
                    edges.iter_mut().zip(<[f64; 4]>::from(revised)).zip(earlier)
                {
                    *edge += share * look.box_share * (later - earlier);
                }
            }
        }
        let [left, top, right, bottom] = edges;
        candidate.bbox = BBox { left, top, right, bottom };
        let length_px = candidate.bbox.longer_side();
        let largeness = (length_px / self.settings.stages.large_px).clamp(1.0, 2.0).ln();
        let bias = look.bias - look.large_weight * largeness;
        candidate.logit = look.earlier_weight * candidate.logit + look.weight * logit + bias;
        let values = &answers[0].0;
        let (values, directions) = values.split_at(values.len().saturating_sub(look.directions));
        if !directions.is_empty() {
            candidate.head_deg = likeliest_deg(directions);
        }
        if let Some(appearance @ [_, ..]) = values.get(CELL_VALUES..) {
            let length = appearance.iter().map(|value| value * value).sum::<f32>().sqrt().max(1e-6);
            candidate.appearance = appearance.iter().map(|value| value / length).collect();
        }
    }
}
