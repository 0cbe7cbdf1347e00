//! Chooses a threshold and a way to merge, from one set of unmerged boxes.

use std::num::NonZeroUsize;

use serde::Serialize;

use super::figures::most_recall_within;
use super::scheme::{Rank, Scheme, SchemeName};
use super::scores::{Counts, Evaluation, OperatingPoint};
use super::test_set::{TestPhoto, TestSet};
use crate::detect::merge::{Method, MethodName, Mob, Strategy, merge};

const SWEEP_STEPS: u32 = 20;
const TOP_KS: [usize; 5] = [0, 1, 2, 3, 5];

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Goal {
    /// With the fewest false alerts.
    Recall(f64),
    /// With the most recall.
    FalseAlertsPerPhoto(f64),
}

#[derive(Serialize)]
pub struct Calibration {
    #[serde(flatten)]
    pub scheme: Scheme,
    pub photos: usize,
    pub people: usize,
    pub goal: Goal,
    pub merge: MethodName,
    /// For `merge`. `None` if no threshold meets the goal.
    pub recommended: Option<OperatingPoint>,
    /// The settings that apply the recommendation.
    pub config: Option<String>,
    /// The most that any threshold finds, for `merge`.
    pub best_recall: f64,
    pub sweeps: Vec<Sweep>,
    pub study: Vec<Trial>,
    pub notes: Vec<String>,
}

/// As in the paper: boxes below each threshold are dropped, and the rest are merged.
#[derive(Serialize)]
pub struct Sweep {
    pub scheme: SchemeName,
    pub merge: MethodName,
    pub points: Vec<SweepPoint>,
}

#[derive(Serialize)]
pub struct SweepPoint {
    #[serde(flatten)]
    pub point: OperatingPoint,
    pub ap: f64,
}

/// One way to merge, tried as `scan` works: every box is merged, and alerts go by the peak.
#[derive(Serialize)]
pub struct Trial {
    pub title: String,
    pub merge: Method,
    pub ap_by_score: f64,
    pub ap_by_peak: f64,
    /// How well the boxes fit, which SAR-APD hardly asks.
    pub voc_ap: f64,
    pub at_goal: Option<OperatingPoint>,
}

impl Calibration {
    pub fn new(
        set: &TestSet,
        scheme: Scheme,
        goal: Goal,
        merge: MethodName,
        is_thermal: bool,
    ) -> Self {
        let voc = Scheme { inclusive_pixels: scheme.inclusive_pixels, ..SchemeName::Voc.preset() };
        let schemes = if scheme.name == SchemeName::Voc { vec![scheme] } else { vec![scheme, voc] };
        let as_scan = Evaluation::new(
            &merged(set, merge.method(), 0.0),
            Scheme { rank: Rank::Peak, ..scheme },
            None,
        );
        let (counts, recommended) = (as_scan.counts(), goal.threshold(&as_scan));
        let [nms, mob] =
            [MethodName::Nms, MethodName::Mob].map(|merge| sweeps(set, &schemes, merge));
        Calibration {
            scheme,
            photos: set.photos.len(),
            people: counts.tp + counts.missed,
            goal,
            merge,
            recommended,
            config: recommended.map(|point| {
                format!(
                    "[search]\nmerge = \"{}\"\n{}threshold = {:?}",
                    merge.title().to_lowercase(),
                    if is_thermal { "thermal_" } else { "" },
                    point.threshold
                )
            }),
            best_recall: counts.recall,
            sweeps: nms.into_iter().zip(mob).flat_map(<[Sweep; 2]>::from).collect(),
            study: methods()
                .map(|(title, method)| Trial::new(title, method, set, [scheme, voc], goal))
                .collect(),
            notes: set.notes.clone(),
        }
    }
}

impl Goal {
    fn threshold(self, evaluation: &Evaluation) -> Option<OperatingPoint> {
        let curve = evaluation.curve(None);
        let point = *match self {
            Goal::Recall(recall) => curve.iter().find(|point| point.counts.recall >= recall),
            Goal::FalseAlertsPerPhoto(rate) => most_recall_within(&curve, rate),
        }?;
        let next_lower =
            curve.iter().map(|lower| lower.threshold).find(|&lower| lower < point.threshold);
        let threshold =
            roundest_between(next_lower.unwrap_or(0.99 * point.threshold), point.threshold);
        Some(OperatingPoint { threshold, ..point })
    }
}

impl std::fmt::Display for Goal {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Goal::Recall(recall) => write!(out, "a recall of at least {recall}"),
            Goal::FalseAlertsPerPhoto(rate) => {
                write!(out, "the most recall with false alerts a photo at most {rate}")
            }
        }
    }
}

/// Any threshold above `low` and up to `high` keeps the same boxes; this one has the fewest digits.
fn roundest_between(low: f64, high: f64) -> f64 {
    let rounded_down =
        (2..=9).map(|digits| (high * 10_f64.powi(digits)).floor() / 10_f64.powi(digits));
    rounded_down.into_iter().find(|&threshold| low < threshold && threshold <= high).unwrap_or(high)
}

fn merged(set: &TestSet, method: Method, least_score: f64) -> Vec<TestPhoto> {
    let merge_photo = |photo: &TestPhoto| {
        let strong = photo
            .detections
            .iter()
            .filter(|detection| detection.score >= least_score)
            .cloned()
            .collect();
        let detections = merge(strong, method).into_iter().map(|each| each.detection).collect();
        TestPhoto { labels: photo.labels.clone(), detections, ..TestPhoto::default() }
    };
    set.photos.iter().map(merge_photo).collect()
}

fn sweeps(set: &TestSet, schemes: &[Scheme], merge: MethodName) -> Vec<Sweep> {
    let mut sweeps: Vec<Sweep> = schemes
        .iter()
        .map(|scheme| Sweep { scheme: scheme.name, merge, points: Vec::new() })
        .collect();
    for threshold in (1..SWEEP_STEPS).map(|step| f64::from(step) / f64::from(SWEEP_STEPS)) {
        let photos = merged(set, merge.method(), threshold);
        for (sweep, &scheme) in sweeps.iter_mut().zip(schemes) {
            let evaluation = Evaluation::new(&photos, scheme, None);
            let counts: Counts = evaluation.counts();
            let point = OperatingPoint {
                threshold,
                counts,
                false_alerts_per_photo: counts.fp as f64 / photos.len() as f64,
            };
            sweep.points.push(SweepPoint { point, ap: evaluation.ap() });
        }
    }
    sweeps
}

fn methods() -> impl Iterator<Item = (String, Method)> {
    let with_strategy = |(name, strategy)| {
        TOP_KS.map(NonZeroUsize::new).map(|top_k| {
            let kept = top_k.map_or("all".to_owned(), |top_k| format!("top {top_k}"));
            (format!("MOB, {name}, {kept}"), Method::Mob(Mob { strategy, top_k, ..Mob::PAPER }))
        })
    };
    let mobs = [("enclose", Strategy::Enclose), ("average", Strategy::Average)]
        .into_iter()
        .flat_map(with_strategy);
    [("NMS".to_owned(), MethodName::Nms.method())].into_iter().chain(mobs)
}

impl Trial {
    fn new(
        title: String,
        merge: Method,
        set: &TestSet,
        [scheme, voc]: [Scheme; 2],
        goal: Goal,
    ) -> Self {
        let photos = merged(set, merge, 0.0);
        let evaluate =
            |scheme: Scheme, rank| Evaluation::new(&photos, Scheme { rank, ..scheme }, None);
        let by_peak = evaluate(scheme, Rank::Peak);
        Trial {
            title,
            merge,
            ap_by_score: evaluate(scheme, Rank::Score).ap(),
            ap_by_peak: by_peak.ap(),
            voc_ap: evaluate(voc, Rank::Peak).ap(),
            at_goal: goal.threshold(&by_peak),
        }
    }
}
