//! The rules of scoring: Algorithm 1's parameters, and the presets that set them.

use serde::Serialize;

use crate::domain::Detection;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "kebab-case")]
pub enum SchemeName {
    /// PASCAL VOC 2012: one box a person, with an IoU of 0.5
    Voc,
    /// The AIR paper's: a box may hold a group, and need only be within about 20 m
    SarApd,
    /// COCO: the mean over IoUs from 0.5 to 0.95
    Coco,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Rank {
    /// The merged score, as in the paper
    Score,
    /// The best member's score, which alerts go by
    Peak,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Scheme {
    #[serde(rename = "scheme")]
    pub name: SchemeName,
    /// The least IoU of a match. `None` is COCO's ten.
    pub iou: Option<f64>,
    /// `None` is no limit.
    pub people_per_box: Option<usize>,
    /// A box must be larger than this share of the person's.
    pub min_area_ratio: f64,
    /// Whether a box from 10 to 19 is 10 pixels wide, as in the VOC devkit, and not 9.
    pub inclusive_pixels: bool,
    pub rank: Rank,
}

impl SchemeName {
    pub fn preset(self) -> Scheme {
        let (iou, people_per_box, min_area_ratio) = match self {
            SchemeName::Voc => (Some(0.5), Some(1), 0.0),
            SchemeName::SarApd => (Some(0.0025), None, 0.25),
            SchemeName::Coco => (None, Some(1), 0.0),
        };
        Scheme {
            name: self,
            iou,
            people_per_box,
            min_area_ratio,
            inclusive_pixels: false,
            rank: Rank::Score,
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            SchemeName::Voc => "VOC",
            SchemeName::SarApd => "SAR-APD",
            SchemeName::Coco => "COCO",
        }
    }
}

impl Scheme {
    /// Loosest first. COCO's are rounded exactly as `numpy.linspace` rounds them.
    pub fn ious(&self) -> Vec<f64> {
        let coco = (0..9).map(|step| f64::from(step) * ((0.95 - 0.5) / 9.0) + 0.5).chain([0.95]);
        self.iou.map_or_else(|| coco.collect(), |iou| vec![iou])
    }

    /// How many of a photo's strongest boxes of one class count.
    pub fn max_boxes(&self) -> usize {
        if self.name == SchemeName::Coco { 100 } else { usize::MAX }
    }

    pub fn confidence(&self, detection: &Detection) -> f64 {
        match self.rank {
            Rank::Score => detection.score,
            Rank::Peak => detection.peak,
        }
    }
}

impl std::fmt::Display for Scheme {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let iou = self.iou.map_or("0.5 to 0.95".to_owned(), |iou| iou.to_string());
        let people = self.people_per_box.map_or("any".to_owned(), |people| people.to_string());
        let pixels = if self.inclusive_pixels { "inclusive" } else { "continuous" };
        let rank = if self.rank == Rank::Peak { "peak" } else { "score" };
        write!(
            out,
            "{} (IoU {iou}, people a box {people}, minimum area ratio {}, {pixels} pixels, ranked by {rank})",
            self.name.title(),
            self.min_area_ratio
        )
    }
}
