//! Merging of overlapping boxes (MOB), from Pyrrö, Naseri and Jung's AIR paper, section 3.

use std::num::NonZeroUsize;

use serde::Serialize;

use super::overlaps::Unclaimed;
use super::{Merged, sort_by_peak};
use crate::imaging::BBox;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The smallest box round the whole cluster
    Enclose,
    /// The mean of the cluster's boxes
    Average,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Mob {
    /// Boxes with an IoU above this are linked.
    pub overlap: f64,
    pub rounds: u32,
    /// No merged box covers more than this many times the largest input box. At least 1.
    pub inflation: f64,
    /// Only this many of a cluster's strongest boxes shape its box and score.
    pub top_k: Option<NonZeroUsize>,
    pub strategy: Strategy,
}

impl Mob {
    pub const PAPER: Mob =
        Mob { overlap: 0.0, rounds: 3, inflation: 100.0, top_k: None, strategy: Strategy::Enclose };

    pub(super) fn merge(self, mut boxes: Vec<Merged>) -> Vec<Merged> {
        let max_area = self.inflation
            * boxes.iter().map(|each| each.detection.bbox.area()).fold(0.0, f64::max);
        for _ in 0..self.rounds {
            let mut merged = Vec::new();
            for cluster in self.clusters(&boxes) {
                self.merge_within(cluster, max_area, &mut merged);
            }
            let settled = merged.len() == boxes.len();
            boxes = merged;
            if settled {
                break;
            }
        }
        boxes
    }

    /// Single linkage: the connected parts of the overlap graph.
    fn clusters(self, boxes: &[Merged]) -> Vec<Vec<Merged>> {
        let mut unclaimed = Unclaimed::new(boxes);
        let mut clusters = Vec::new();
        for seed in 0..boxes.len() {
            if !unclaimed.claim(seed) {
                continue;
            }
            let (mut cluster, mut to_visit) = (Vec::new(), vec![seed]);
            while let Some(index) = to_visit.pop() {
                to_visit
                    .extend(unclaimed.claim_overlapping(boxes[index].detection.bbox, self.overlap));
                cluster.push(boxes[index].clone());
            }
            clusters.push(cluster);
        }
        clusters
    }

    /// Halves the cluster along its longer side until each part's box fits `max_area`.
    fn merge_within(self, mut cluster: Vec<Merged>, max_area: f64, merged: &mut Vec<Merged>) {
        sort_by_peak(&mut cluster);
        let whole = self.combine(&cluster);
        if cluster.len() == 1 || whole.detection.bbox.area() <= max_area {
            merged.push(whole);
            return;
        }
        let [width, height] = enclose(&cluster).size();
        let along = |each: &Merged| each.detection.bbox.centre()[usize::from(height > width)];
        cluster.sort_by(|a, b| along(a).total_cmp(&along(b)));
        let far_half = cluster.split_off(cluster.len() / 2);
        self.merge_within(cluster, max_area, merged);
        self.merge_within(far_half, max_area, merged);
    }

    /// For a cluster with its highest peak first, so that top-k never prunes the peak's own box.
    fn combine(self, cluster: &[Merged]) -> Merged {
        let kept =
            &cluster[..self.top_k.map_or(cluster.len(), |top_k| top_k.get().min(cluster.len()))];
        let mean =
            |of: fn(&Merged) -> f64| kept.iter().map(|each| of(each) / kept.len() as f64).sum();
        let mut merged = cluster[0].clone();
        merged.detection.score = mean(|each| each.detection.score);
        merged.detection.members =
            cluster.iter().map(|each| each.detection.members).fold(0, u64::saturating_add);
        merged.detection.bbox = match self.strategy {
            Strategy::Enclose => enclose(kept),
            Strategy::Average => BBox {
                left: mean(|each| each.detection.bbox.left),
                top: mean(|each| each.detection.bbox.top),
                right: mean(|each| each.detection.bbox.right),
                bottom: mean(|each| each.detection.bbox.bottom),
            },
        };
        merged
    }
}

fn enclose(cluster: &[Merged]) -> BBox {
    cluster
        .iter()
        .fold(cluster[0].detection.bbox, |whole, each| whole.enclosing(each.detection.bbox))
}
