//! Reads boxes and scores out of the outputs of YOLO, SSD, RetinaNet and the DETRs.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use anyhow::{Result, bail, ensure};
use serde::Deserialize;

use super::anchors::{Level, anchor};
use crate::domain::{Detection, rounded_score, sigmoid};
use crate::imaging::BBox;
use crate::infer::Output;

const BOX_VALUES: usize = 4;
/// Quantized scores can overshoot by a step.
const SCORE_RANGE: RangeInclusive<f64> = -0.02..=1.02;
/// As torchvision limits it.
const MAX_GROWTH: f64 = 62.5;
/// A head that has chosen its best boxes gives each one's score and class after it.
const SCORE: usize = BOX_VALUES;
const CLASS: usize = BOX_VALUES + 1;
/// Centres and sizes that are read as corners leave far fewer boxes than this with any area.
const LEAST_SOUND_SHARE: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Kind {
    #[serde(alias = "yolo-v5")]
    YoloV5,
    #[serde(alias = "yolo-v8", alias = "yolo11", alias = "yolov11")]
    YoloV8,
    Ssd,
    Retinanet,
    #[serde(rename = "end-to-end")]
    EndToEnd,
    #[serde(rename = "rt-detr")]
    RtDetr,
    #[serde(rename = "rf-detr")]
    RfDetr,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Head {
    kind: Kind,
    /// The classes to report, by their numbers in the network.
    classes: BTreeMap<usize, String>,
    /// Whether the graph gives boxes as shares of the tile.
    #[serde(default)]
    fractions: bool,
    /// Whether an SSD's or RetinaNet's graph has its softmax or sigmoid inside.
    #[serde(default)]
    probabilities: bool,
    /// Without any, an SSD's or RetinaNet's graph gives corners.
    #[serde(default)]
    anchors: Vec<Level>,
    variances: Option<[f64; BOX_VALUES]>,
}

/// An output with one row of numbers for each box, or one column.
#[derive(Clone, Copy)]
struct Table<'a> {
    values: &'a [f32],
    boxes: usize,
    numbers: usize,
    is_by_column: bool,
}

/// One tile's outputs, known to fit the head.
pub struct Reading<'a> {
    head: &'a Head,
    tile_px: [usize; 2],
    boxes: Table<'a>,
    scores: Table<'a>,
    /// The classes start here among the scores' numbers. Without it, each box names its one class.
    first_class: Option<usize>,
}

impl<'a> Table<'a> {
    fn of(output: &'a Output, is_by_column: bool) -> Option<Self> {
        let ([1, rows, columns] | [rows, columns]) = output.shape[..] else { return None };
        let (boxes, numbers) = if is_by_column { (columns, rows) } else { (rows, columns) };
        (boxes > numbers).then_some(Table { values: &output.values, boxes, numbers, is_by_column })
    }

    fn at(&self, index: usize, number: usize) -> f64 {
        let place = match self.is_by_column {
            true => number * self.boxes + index,
            false => index * self.numbers + number,
        };
        self.values[place].into()
    }

    /// Earlier RT-DETRs give a score for each class, which with two classes is as many numbers.
    fn names_classes(&self) -> bool {
        self.numbers > CLASS && (0..self.boxes).all(|index| self.at(index, CLASS).fract() == 0.0)
    }
}

impl Head {
    pub fn ranges(&self) -> Vec<(&'static str, f64, RangeInclusive<f64>)> {
        let mut ranges = Vec::new();
        let variances = self.variances.into_iter().flatten();
        ranges.extend(variances.map(|variance| ("head.variances", variance, 0.001..=100.0)));
        for level in &self.anchors {
            ranges.push(("head.anchors.stride_px", level.stride_px, 1.0..=4096.0));
            ranges.push(("head.anchors.offset", level.offset, 0.0..=1.0));
            let sizes = level.sizes_px.as_flattened().iter();
            ranges.extend(sizes.map(|&size| ("head.anchors.sizes_px", size, 1.0..=8192.0)));
        }
        ranges
    }

    pub fn read<'a>(&'a self, outputs: &'a [Output], tile_px: [usize; 2]) -> Result<Reading<'a>> {
        let tables: Vec<Table> = outputs
            .iter()
            .filter_map(|output| Table::of(output, self.kind == Kind::YoloV8))
            .collect();
        let fits = |boxes: &Table, scores: &Table| {
            boxes.numbers == BOX_VALUES && boxes.boxes == scores.boxes
        };
        let (boxes, scores, first_class) = match (self.kind, &tables[..]) {
            (Kind::YoloV5, &[all, ..]) if all.numbers > BOX_VALUES + 1 => {
                (all, all, Some(BOX_VALUES + 1))
            }
            (Kind::EndToEnd | Kind::RtDetr, &[all, ..]) if all.names_classes() => (all, all, None),
            (Kind::YoloV8 | Kind::RtDetr, &[all, ..]) if all.numbers > BOX_VALUES => {
                (all, all, Some(BOX_VALUES))
            }
            (Kind::Ssd | Kind::Retinanet | Kind::RfDetr, [one, other])
                if fits(one, other) && fits(other, one) =>
            {
                // With four classes, only a name can tell the scores from the boxes.
                match outputs.iter().position(names_scores) {
                    Some(0) => (*other, *one, Some(0)),
                    Some(_) => (*one, *other, Some(0)),
                    None => bail!("either output could be the scores; name that one `scores`"),
                }
            }
            (Kind::Ssd | Kind::Retinanet | Kind::RfDetr, [boxes, scores] | [scores, boxes])
                if fits(boxes, scores) =>
            {
                (*boxes, *scores, Some(0))
            }
            _ => {
                let shapes: Vec<_> = outputs.iter().map(|output| &output.shape).collect();
                bail!(
                    "it gives {shapes:?}, where `head.kind` implies {}; correct the kind, or export it without NMS",
                    self.wanted_shapes()
                )
            }
        };
        let classes = first_class.map_or(usize::MAX, |first| scores.numbers - first);
        ensure!(!self.classes.is_empty(), "`head.classes` is empty; write {{ 0 = \"person\" }}");
        ensure!(
            self.kind != Kind::Ssd || self.probabilities || classes > 1,
            "an SSD's scores include the background, and it has only one; check `head.kind`"
        );
        if let Some(number) = self.classes.keys().find(|&&number| number >= classes) {
            bail!("it has {classes} classes, counted from 0, and `head.classes` names {number}");
        }
        let anchors: usize = self.anchors.iter().map(|level| level.count(tile_px)).sum();
        ensure!(
            self.anchors.is_empty() || anchors == boxes.boxes,
            "it gives {} boxes, and `head.anchors` describes {anchors}; correct their strides and sizes",
            boxes.boxes
        );
        Ok(Reading { head: self, tile_px, boxes, scores, first_class })
    }

    fn wanted_shapes(&self) -> &'static str {
        match self.kind {
            Kind::YoloV5 => "[1, boxes, 5 + classes]",
            Kind::YoloV8 => "[1, 4 + classes, boxes]",
            Kind::EndToEnd | Kind::RtDetr => "[1, boxes, 6]",
            Kind::Ssd | Kind::Retinanet | Kind::RfDetr => "[1, boxes, 4] and [1, boxes, classes]",
        }
    }
}

fn names_scores(output: &Output) -> bool {
    let name = output.name.to_lowercase();
    ["score", "conf", "cls", "class", "logit", "label"].iter().any(|word| name.contains(word))
}

impl Reading<'_> {
    fn score(&self, index: usize, class: usize) -> f64 {
        let number = |number: usize| self.scores.at(index, number);
        let Some(first_class) = self.first_class else {
            return if number(CLASS) == class as f64 { number(SCORE) } else { 0.0 };
        };
        let of_class = number(first_class + class);
        match self.head.kind {
            Kind::YoloV5 => of_class * number(BOX_VALUES),
            Kind::Ssd if !self.head.probabilities => (0..self.scores.numbers)
                .map(|other| (number(other) - of_class).exp())
                .sum::<f64>()
                .recip(),
            Kind::Retinanet | Kind::RfDetr if !self.head.probabilities => sigmoid(of_class),
            _ => of_class,
        }
    }

    fn bbox(&self, index: usize) -> BBox {
        let head = self.head;
        let values: [f64; BOX_VALUES] = std::array::from_fn(|number| self.boxes.at(index, number));
        if let Some(anchor) = anchor(&head.anchors, self.tile_px, index) {
            let usual = if head.kind == Kind::Ssd { [0.1, 0.1, 0.2, 0.2] } else { [1.0; 4] };
            let step = |number: usize| values[number] * head.variances.unwrap_or(usual)[number];
            let (centre, size) = (anchor.centre(), anchor.size());
            return BBox::around(
                [0, 1].map(|axis| centre[axis] + step(axis) * size[axis]),
                [0, 1].map(|axis| size[axis] * step(2 + axis).exp().min(MAX_GROWTH)),
            );
        }
        let are_shares = head.fractions || matches!(head.kind, Kind::RtDetr | Kind::RfDetr);
        let unit_px = |axis: usize| if are_shares { self.tile_px[axis] as f64 } else { 1.0 };
        let [a, b, c, d] = std::array::from_fn(|number| values[number] * unit_px(number % 2));
        match head.kind {
            Kind::YoloV5 | Kind::YoloV8 | Kind::RtDetr | Kind::RfDetr => {
                BBox::around([a, b], [c.max(0.0), d.max(0.0)])
            }
            Kind::Ssd | Kind::Retinanet | Kind::EndToEnd => {
                BBox { left: a, top: b, right: c.max(a), bottom: d.max(b) }
            }
        }
    }

    /// Each box's place, class and score, for the classes that are reported.
    fn scored(&self) -> impl Iterator<Item = (usize, &str, f64)> {
        self.head.classes.iter().flat_map(move |(&class, label)| {
            (0..self.boxes.boxes).map(move |index| (index, &label[..], self.score(index, class)))
        })
    }

    /// In the tile's pixels.
    pub fn detections(&self, least_score: f64) -> Vec<Detection> {
        let kept = self.scored().filter(|&(.., score)| score >= least_score && score > 0.0);
        kept.map(|(index, label, score)| {
            Detection::new(label, self.bbox(index), rounded_score(score))
        })
        .collect()
    }

    /// The lowest and the highest score, if the numbers can be what the manifest says they are.
    pub fn checked_scores(&self) -> Result<[f64; 2]> {
        let scores: Vec<f64> = match self.first_class {
            Some(_) => self.scored().map(|(.., score)| score).collect(),
            None => (0..self.scores.boxes).map(|index| self.scores.at(index, SCORE)).collect(),
        };
        let [low, high] =
            [f64::min, f64::max].map(|pick| scores.iter().copied().fold(scores[0], pick));
        ensure!(
            SCORE_RANGE.contains(&low) && SCORE_RANGE.contains(&high),
            "its scores run from {low:.2} to {high:.2}, not from 0 to 1; check `head.kind` and `head.probabilities`"
        );
        // A head that chooses may fill its last rows with zeros.
        let is_filled = |&index: &usize| self.first_class.is_some() || scores[index] > 0.0;
        let boxes: Vec<BBox> =
            (0..self.boxes.boxes).filter(is_filled).map(|index| self.bbox(index)).collect();
        let tile_px = self.tile_px.map(|length| length as f64);
        let reach = boxes.iter().map(|bbox| bbox.centre()[0] / tile_px[0]);
        let furthest = reach.fold(0.0, f64::max);
        // It may also have put all its boxes on one side.
        let least_reach = if self.first_class.is_some() { 0.25 } else { 0.01 };
        ensure!(
            boxes.is_empty() || (least_reach..=8.0).contains(&furthest),
            "its boxes do not spread over the tile; check `head.fractions` and `head.anchors`"
        );
        let sound = boxes.iter().filter(|bbox| bbox.clipped(tile_px).area() > 0.0);
        ensure!(
            sound.count() as f64 >= LEAST_SOUND_SHARE * boxes.len() as f64,
            "its boxes have no area, so it would find nobody; check `head.kind`, which is `rf-detr` for centres and sizes with logits"
        );
        Ok([low, high])
    }
}
