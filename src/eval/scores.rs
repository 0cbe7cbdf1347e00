//! Matches a whole test set, and derives counts, curves and AP from the matches.

use std::collections::BTreeMap;

use serde::Serialize;

use super::matching::{Truth, Verdict, match_boxes};
use super::precision::{Interpolation, Outcome, Ranking};
use super::scheme::{Scheme, SchemeName};
use super::test_set::{Label, TestPhoto};
use crate::domain::Detection;
use crate::imaging::BBox;

pub struct Evaluation {
    pub scheme: Scheme,
    pub photos: usize,
    /// A ranking for each of the scheme's IoUs. All but AP comes from the first and loosest.
    pub classes: BTreeMap<String, Vec<Ranking>>,
    pub misses: Vec<Mistake>,
    /// Most confident first.
    pub false_alarms: Vec<Mistake>,
}

#[derive(Clone, Copy)]
pub struct Mistake {
    pub photo: usize,
    /// Its place among that photo's labels, or detections for a false alarm.
    pub index: usize,
    pub confidence: f64,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Counts {
    pub tp: usize,
    pub fp: usize,
    #[serde(rename = "fn")]
    pub missed: usize,
    /// 0 without detections.
    pub precision: f64,
    /// 0 without people.
    pub recall: f64,
    pub f1: f64,
}

/// The counts if only detections of at least `threshold` are kept.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct OperatingPoint {
    pub threshold: f64,
    #[serde(flatten)]
    pub counts: Counts,
    pub false_alerts_per_photo: f64,
}

impl Counts {
    pub fn new(tp: usize, fp: usize, people: usize) -> Self {
        let share = |part: usize, whole: usize| part as f64 / whole.max(1) as f64;
        Counts {
            tp,
            fp,
            missed: people - tp,
            precision: share(tp, tp + fp),
            recall: share(tp, people),
            f1: share(2 * tp, tp + fp + people),
        }
    }

    pub fn of<'a>(rankings: impl Iterator<Item = &'a Ranking>) -> Self {
        let (mut tp, mut all, mut people) = (0, 0, 0);
        for ranking in rankings {
            tp += ranking.outcomes.iter().filter(|outcome| outcome.is_hit).count();
            (all, people) = (all + ranking.outcomes.len(), people + ranking.people.len());
        }
        Counts::new(tp, all - tp, people)
    }
}

type OfOneClass<'a> = (Vec<(usize, &'a Detection)>, Vec<(usize, &'a Label)>);

impl Evaluation {
    /// With a threshold, weaker detections are dropped first.
    pub fn new(photos: &[TestPhoto], scheme: Scheme, threshold: Option<f64>) -> Self {
        let mut evaluation = Evaluation {
            scheme,
            photos: photos.len(),
            classes: BTreeMap::new(),
            misses: Vec::new(),
            false_alarms: Vec::new(),
        };
        for (number, photo) in photos.iter().enumerate() {
            let mut classes: BTreeMap<&str, OfOneClass> = BTreeMap::new();
            let strong = |(_, detection): &(usize, &Detection)| {
                threshold.is_none_or(|least| scheme.confidence(detection) >= least)
            };
            for detection in photo.detections.iter().enumerate().filter(strong) {
                classes.entry(detection.1.label.as_str()).or_default().0.push(detection);
            }
            for label in photo.labels.iter().enumerate() {
                classes.entry(&label.1.class).or_default().1.push(label);
            }
            for (class, boxes) in classes {
                evaluation.add(number, class, boxes);
            }
        }
        // Stable, like the reference tools: equal scores stay in the order of the photos.
        for ranking in evaluation.classes.values_mut().flatten() {
            ranking.outcomes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        }
        evaluation.false_alarms.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        evaluation
    }

    fn add(&mut self, photo: usize, class: &str, (mut detections, labels): OfOneClass) {
        let scheme = &self.scheme;
        detections.sort_by(|a, b| scheme.confidence(b.1).total_cmp(&scheme.confidence(a.1)));
        detections.truncate(scheme.max_boxes());
        let predictions: Vec<BBox> =
            detections.iter().map(|(_, detection)| detection.bbox).collect();
        let truths: Vec<Truth> = labels.iter().map(|(_, label)| label.truth).collect();
        let ious = scheme.ious();
        let rankings = self.classes.entry(class.to_owned()).or_default();
        rankings.resize_with(ious.len(), || Ranking { outcomes: Vec::new(), people: Vec::new() });
        for (step, (ranking, iou)) in rankings.iter_mut().zip(ious).enumerate() {
            let matches = match_boxes(&predictions, &truths, scheme, iou);
            for (&(index, detection), verdict) in detections.iter().zip(matches.verdicts) {
                let confidence = scheme.confidence(detection);
                let (count, is_hit) = match verdict {
                    Verdict::Found(people) => (people, true),
                    Verdict::FalseAlarm => (1, false),
                    Verdict::Ignored => continue,
                };
                ranking.outcomes.extend(std::iter::repeat_n(
                    Outcome { confidence, photo: photo as u32, is_hit },
                    count,
                ));
                if step == 0 && !is_hit {
                    self.false_alarms.push(Mistake { photo, index, confidence });
                }
            }
            for (&(index, _), found_by) in
                labels.iter().zip(matches.found_by).filter(|((_, label), _)| !label.truth.difficult)
            {
                ranking.people.push(photo as u32);
                if step == 0 && found_by.is_none() {
                    self.misses.push(Mistake { photo, index, confidence: 0.0 });
                }
            }
        }
    }

    pub fn counts(&self) -> Counts {
        Counts::of(self.classes.values().map(|rankings| &rankings[0]))
    }

    /// One class's AP, as the mean over IoUs, in each sample of `Ranking::average_precision`.
    pub fn class_ap<const N: usize>(
        &self,
        rankings: &[Ranking],
        copies: &[[f32; N]],
    ) -> [Option<f64>; N] {
        let interpolation = if self.scheme.name == SchemeName::Coco {
            Interpolation::Coco
        } else {
            Interpolation::AllPoints
        };
        means(rankings.iter().map(|ranking| ranking.average_precision(copies, interpolation)))
    }

    /// The mean over the classes that have people in them.
    pub fn mean_ap<const N: usize>(&self, copies: &[[f32; N]]) -> [Option<f64>; N] {
        means(self.classes.values().map(|rankings| self.class_ap(rankings, copies)))
    }

    pub fn ap(&self) -> f64 {
        self.mean_ap(&self.each_photo_once())[0].unwrap_or(0.0)
    }

    /// The one sample that is the test set itself.
    pub fn each_photo_once(&self) -> Vec<[f32; 1]> {
        vec![[1.0]; self.photos]
    }

    /// A point for each distinct confidence, highest first, over one class or all together.
    pub fn curve(&self, class: Option<&str>) -> Vec<OperatingPoint> {
        let chosen = || {
            self.classes
                .iter()
                .filter(|(name, _)| class.is_none_or(|class| class == *name))
                .map(|(_, rankings)| &rankings[0])
        };
        let people = chosen().map(|ranking| ranking.people.len()).sum();
        let mut outcomes: Vec<Outcome> =
            chosen().flat_map(|ranking| &ranking.outcomes).copied().collect();
        outcomes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence));
        let (mut tp, mut fp) = (0, 0);
        let point = |tied: &[Outcome]| {
            let hits = tied.iter().filter(|outcome| outcome.is_hit).count();
            (tp, fp) = (tp + hits, fp + tied.len() - hits);
            OperatingPoint {
                threshold: tied[0].confidence,
                counts: Counts::new(tp, fp, people),
                false_alerts_per_photo: fp as f64 / self.photos as f64,
            }
        };
        outcomes.chunk_by(|a, b| a.confidence == b.confidence).map(point).collect()
    }
}

fn means<const N: usize>(rows: impl Iterator<Item = [Option<f64>; N]>) -> [Option<f64>; N] {
    let mut totals = [(0.0, 0.0); N];
    for row in rows {
        for ((sum, count), value) in totals.iter_mut().zip(row) {
            if let Some(value) = value {
                (*sum, *count) = (*sum + value, *count + 1.0);
            }
        }
    }
    totals.map(|(sum, count)| (count > 0.0).then(|| sum / count))
}
