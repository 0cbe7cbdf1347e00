//! A model's `model.toml`: how to feed its networks and read their answers.
//!
//! Lengths ending in `_px` are pixels of the scaled picture that the networks see.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::cell::BoxUnits;
use super::common_keys::Input;
use super::first_pass::FirstPass;
use super::measured::{ByEffort, MeasuredRecall};
use super::{Effort, cascade, one_stage, two_stage};

/// Each format only adds keys to the one before, so one reader serves them all.
const FORMATS: RangeInclusive<u32> = 1..=4;

#[derive(Clone, Debug)]
pub struct Manifest {
    pub text: String,
    pub name: String,
    pub input: Input,
    pub thresholds: Thresholds,
    pub design: Design,
    /// `None` for a design that has only one way to search.
    pub effort: Option<Effort>,
    /// This is for the effort that was chosen. `Model::recall` checks that it is for these networks.
    pub(super) recall: Option<MeasuredRecall>,
}

#[derive(Clone, Debug)]
pub enum Design {
    Cascade(cascade::Settings),
    TwoStage(two_stage::Settings),
    OneStage(one_stage::Settings),
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Thresholds {
    pub alert: f64,
    /// Weaker detections are left out of detections.jsonl.
    pub list: f64,
}

/// Parses the keys of every manifest, and those of one design, and refuses any other with its line.
/// serde's `flatten` would do neither.
macro_rules! parse_as {
    ($text:expr, $effort:expr, { $($key:ident: $kind:ty),+ } => $design:expr) => {{
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            #[serde(rename = "format")]
            _format: u32,
            name: String,
            input: Input,
            thresholds: Thresholds,
            #[serde(default)]
            recall: ByEffort,
            $($key: $kind),+
        }
        let Keys { name, input, thresholds, recall, $($key),+, .. } = toml::from_str($text)?;
        let (text, recall) = ($text.to_owned(), recall.at($effort));
        Manifest { text, name, input, thresholds, design: $design, effort: None, recall }
    }};
}

impl Manifest {
    pub fn parse(text: &str, effort: Effort) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            format: u32,
            first_pass: Option<toml::Value>,
            close_up: Option<toml::Value>,
        }
        let Outline { format, first_pass, close_up } = toml::from_str(text)?;
        ensure!(
            FORMATS.contains(&format),
            "it has format {format}, and this sarspot reads up to format {}; upgrade sarspot",
            FORMATS.end()
        );
        let manifest = match (first_pass, close_up) {
            (Some(_), Some(_)) => {
                let manifest = parse_as!(text, effort, {
                    label: String,
                    first_pass: FirstPass,
                    head: BoxUnits,
                    close_up: cascade::Framing,
                    quick: cascade::Stages,
                    thorough: cascade::Stages
                } => {
                    ensure!(
                        !first_pass.again_at_half_scale,
                        "`again_at_half_scale` is for two-stage models; use `halvings`"
                    );
                    let (spare_look, stages) = match effort {
                        Effort::Quick => (quick.judging_look_as_far_as(&thorough), quick),
                        Effort::Thorough => (None, thorough),
                    };
                    Design::Cascade(cascade::Settings {
                        label, first_pass, head, close_up, stages, spare_look,
                    })
                });
                Manifest { effort: Some(effort), ..manifest }
            }
            (Some(_), None) => parse_as!(text, effort, {
                label: String,
                first_pass: FirstPass,
                second_look: two_stage::SecondLook,
                head: two_stage::Head
            } => Design::TwoStage(two_stage::Settings { label, first_pass, second_look, head })),
            (None, _) => parse_as!(text, effort, {
                network: one_stage::Tiling,
                head: one_stage::Head
            } => Design::OneStage(one_stage::Settings { network, head })),
        };
        manifest.check()?;
        Ok(manifest)
    }

    /// In the order in which the workers hold their networks.
    pub fn files(&self) -> Vec<&str> {
        match &self.design {
            Design::Cascade(own) => own.files(),
            Design::TwoStage(own) => vec![&own.first_pass.file, &own.second_look.file],
            Design::OneStage(own) => vec![&own.network.file],
        }
    }

    fn check(&self) -> Result<()> {
        let Manifest { input, thresholds, .. } = self;
        let [finest, coarsest] = input.ground_cm_per_px;
        ensure!(
            self.recall.as_ref().is_none_or(MeasuredRecall::is_sound),
            "`by_threshold` must have two or more pairs from 0 to 1, with rising thresholds; \
             delete the `recall` tables, and run `sarspot calibrate --save` again"
        );
        let common = [
            ("input.scale", input.scale, 0.05..=4.0),
            ("input.bits", input.bits.into(), 1.0..=8.0),
            ("input.ground_cm_per_px", finest, 0.01..=coarsest),
            ("input.ground_cm_per_px", coarsest, finest..=1000.0),
            ("thresholds.alert", thresholds.alert, 0.0..=1.0),
            ("thresholds.list", thresholds.list, 0.0..=1.0),
        ];
        let own = match &self.design {
            Design::Cascade(settings) => settings.ranges(),
            Design::TwoStage(settings) => settings.ranges(),
            Design::OneStage(settings) => settings.ranges(),
        };
        for (key, value, range) in common.into_iter().chain(own) {
            ensure!(
                range.contains(&value),
                "`{key}` is {value}; it must be from {} to {}",
                range.start(),
                range.end()
            );
        }
        Ok(())
    }
}
