//! The manifest's keys for the cascade. docs/models.md explains each.

use serde::Deserialize;

use crate::detect::cell::BoxUnits;
use crate::detect::common_keys::Range;
use crate::detect::design::Design;
use crate::detect::first_pass::FirstPass;

#[derive(Clone, Debug)]
pub struct Settings {
    pub label: String,
    pub first_pass: FirstPass,
    pub head: BoxUnits,
    pub close_up: Framing,
    /// Of the effort that was chosen.
    pub stages: Stages,
    /// A flight with time to spare goes on with this after the judging look.
    pub spare_look: Option<Look>,
}

/// A close-up's side is `context` times the longer side of the box, and `margin_px` more.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Framing {
    pub context: f64,
    pub margin_px: f64,
}

impl Framing {
    pub fn widened(self, factor: f64) -> Self {
        Framing { context: self.context * factor, margin_px: self.margin_px * factor }
    }
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stages {
    /// How many times the picture is halved and searched again, for larger people.
    pub halvings: u32,
    /// A frame up to this size is also searched at twice the scale, for smaller people.
    pub doubled_up_to_megapixels: f64,
    /// A candidate that overlaps a better one by more than this IoU gets no look.
    pub candidate_iou: f64,
    /// How much rare colours bring a candidate's first look forward. They never change a score.
    pub rarity_weight: f64,
    /// A person who is longer than this is plain to see, so a doubtful shape is seldom one.
    pub large_px: f64,
    pub looks: Vec<Look>,
    /// How far a logit moves towards those of the frame's other things that look the same.
    pub look_alike_weight: f64,
    /// This much is added to every logit where nothing else in the frame is doubtful.
    #[serde(default)]
    pub quiet_bonus: f64,
    /// What the last box's width and height are multiplied by, since people are labelled loosely.
    pub box_growth: [f64; 2],
    /// A box gives way to a stronger one that covers this share of it.
    pub twin_share: f64,
    /// It also gives way to one that touches it, if it has less than this share of that score.
    pub weak_share: f64,
}

/// One network's turn at the best candidates.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Look {
    pub file: String,
    pub crop_px: u32,
    /// The mean is taken over this many ways of showing each close-up.
    pub views: usize,
    /// What the close-up's side is multiplied by. One network errs differently at each framing.
    pub widening: f64,
    /// So many of the network's last values are logits for the direction of the head.
    #[serde(default)]
    pub directions: usize,
    /// The close-up is turned until the head, as an earlier look placed it, lies this far
    /// clockwise from the top.
    pub head_at_deg: Option<i16>,
    /// The new logit is `earlier_weight * earlier + weight * own + bias`.
    pub earlier_weight: f64,
    pub weight: f64,
    pub bias: f64,
    /// This times the log of a box's length over `large_px`, from 1 to 2, is taken from the logit.
    pub large_weight: f64,
    /// How far the box moves towards this look's own.
    pub box_share: f64,
    /// A candidate that scores less so far is not looked at.
    pub least_score: f64,
    /// Nor is one that scores more, which is sure enough already.
    #[serde(default = "certain")]
    pub most_score: f64,
    /// A look that scores at least this shows that the scene may hold more.
    pub hit_score: f64,
    /// Looking stops after this many misses in a row, and as many more for each megapixel.
    pub misses: usize,
    pub misses_per_megapixel: f64,
    pub most: usize,
}

fn certain() -> f64 {
    1.0
}

impl Stages {
    /// Gives the place of the first look with the last network, unless that is the only network.
    pub fn judging_look(&self) -> Option<usize> {
        let [_, later @ ..] = &self.looks[..] else { return None };
        let last = later.last()?;
        later.iter().position(|look| look.file == last.file).map(|at| at + 1)
    }

    /// Gives that look, but at as many candidates as `thorough` shows its network.
    /// The weights stay, so a score means the same however many candidates there was time for.
    pub fn judging_look_as_far_as(&self, thorough: &Stages) -> Option<Look> {
        let judging = &self.looks[self.judging_look()?];
        let &Look { least_score, hit_score, misses, misses_per_megapixel, most, .. } =
            thorough.looks.iter().find(|look| look.file == judging.file)?;
        Some(Look { least_score, hit_score, misses, misses_per_megapixel, most, ..judging.clone() })
    }

    pub fn ranges(&self) -> Vec<Range> {
        let of_stages = [
            ("halvings", self.halvings.into(), 0.0..=3.0),
            ("doubled_up_to_megapixels", self.doubled_up_to_megapixels, 0.0..=1000.0),
            ("candidate_iou", self.candidate_iou, 0.0..=1.0),
            ("rarity_weight", self.rarity_weight, 0.0..=100.0),
            ("large_px", self.large_px, 1.0..=100_000.0),
            ("looks, as a count", self.looks.len() as f64, 1.0..=8.0),
            ("look_alike_weight", self.look_alike_weight, 0.0..=1.0),
            ("quiet_bonus", self.quiet_bonus, 0.0..=10.0),
            ("box_growth", self.box_growth[0], 0.5..=2.0),
            ("box_growth", self.box_growth[1], 0.5..=2.0),
            ("twin_share", self.twin_share, 0.0..=1.0),
            ("weak_share", self.weak_share, 0.0..=1.0),
        ];
        let of_look = |look: &Look| {
            // What a network says about places in a turned close-up is not turned back.
            let if_unturned = f64::from(look.head_at_deg.is_none());
            [
                ("looks.crop_px", look.crop_px.into(), 8.0..=512.0),
                ("looks.views", look.views as f64, 1.0..=4.0),
                ("looks.widening", look.widening, 0.5..=4.0),
                ("looks.earlier_weight", look.earlier_weight, 0.0..=100.0),
                ("looks.weight", look.weight, 0.0..=100.0),
                ("looks.bias", look.bias, -100.0..=100.0),
                ("looks.large_weight", look.large_weight, 0.0..=100.0),
                ("looks.directions", look.directions as f64, 0.0..=360.0 * if_unturned),
                ("looks.box_share", look.box_share, 0.0..=if_unturned),
                ("looks.least_score", look.least_score, 0.0..=1.0),
                ("looks.most_score", look.most_score, look.least_score..=1.0),
                ("looks.hit_score", look.hit_score, 0.0..=1.0),
                ("looks.misses", look.misses as f64, 1.0..=8192.0),
                ("looks.misses_per_megapixel", look.misses_per_megapixel, 0.0..=1000.0),
                ("looks.most", look.most as f64, 1.0..=8192.0),
            ]
        };
        of_stages.into_iter().chain(self.looks.iter().flat_map(of_look)).collect()
    }
}

impl Settings {
    /// The place of the look's network among the files.
    pub fn network_of(&self, look: &Look) -> usize {
        self.files().iter().rposition(|&file| file == look.file).unwrap_or_default()
    }
}
