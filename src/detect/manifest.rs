//! A model's `model.toml`: how to feed its networks and read their answers.
//!
//! Lengths ending in `_px` are pixels of the scaled picture that the networks see.

use std::ops::RangeInclusive;
use std::sync::Arc;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;

use super::cell::BoxUnits;
use super::common_keys::Input;
use super::design::Design;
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
    pub(super) design: Arc<dyn Design>,
    /// `None` for a design that has only one way to search.
    pub effort: Option<Effort>,
    /// This is for the effort that was chosen. `Model::recall` checks that it is for these networks.
    pub(super) recall: Option<MeasuredRecall>,
}

/// No key of a manifest names its kind, so its tables tell.
enum Kind {
    Cascade,
    TwoStage,
    OneStage,
}

impl Kind {
    fn of(text: &str) -> Result<Self> {
        #[derive(Deserialize)]
        struct Outline {
            format: u32,
            first_pass: Option<IgnoredAny>,
            close_up: Option<IgnoredAny>,
        }
        let Outline { format, first_pass, close_up } = toml::from_str(text)?;
        ensure!(
            FORMATS.contains(&format),
            "it has format {format}, and this sarspot reads up to format {}; upgrade sarspot",
            FORMATS.end()
        );
        Ok(match (first_pass, close_up) {
            (Some(_), Some(_)) => Kind::Cascade,
            (Some(_), None) => Kind::TwoStage,
            (None, _) => Kind::OneStage,
        })
    }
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
        Manifest { text, name, input, thresholds, design: Arc::new($design), effort: None, recall }
    }};
}

impl Manifest {
    pub fn parse(text: &str, effort: Effort) -> Result<Self> {
        let manifest = match Kind::of(text)? {
            Kind::Cascade => {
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
                    cascade::Settings { label, first_pass, head, close_up, stages, spare_look }
                });
                Manifest { effort: Some(effort), ..manifest }
            }
            Kind::TwoStage => parse_as!(text, effort, {
                label: String,
                first_pass: FirstPass,
                second_look: two_stage::SecondLook,
                head: two_stage::Head
            } => two_stage::Settings { label, first_pass, second_look, head }),
            Kind::OneStage => parse_as!(text, effort, {
                network: one_stage::Tiling,
                head: one_stage::Head
            } => one_stage::Settings { network, head }),
        };
        manifest.check()?;
        Ok(manifest)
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
        for (key, value, range) in common.into_iter().chain(self.design.ranges()) {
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
