//! The share of people that a model was measured to find, as its manifest keeps it.

use anyhow::Result;
use serde::Deserialize;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::Effort;

/// This format of the manifest brought the `recall` tables.
const FORMAT: i64 = 4;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct MeasuredRecall {
    /// The figures say nothing about any other networks.
    pub networks_crc32: u32,
    /// Each point is an alert threshold and the share that is found at it. The thresholds rise.
    pub by_threshold: Vec<(f64, f64)>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct ByEffort {
    quick: Option<MeasuredRecall>,
    thorough: Option<MeasuredRecall>,
}

impl ByEffort {
    pub fn at(self, effort: Effort) -> Option<MeasuredRecall> {
        match effort {
            Effort::Quick => self.quick,
            Effort::Thorough => self.thorough,
        }
    }
}

impl MeasuredRecall {
    pub(super) fn is_sound(&self) -> bool {
        let points = &self.by_threshold;
        points.len() >= 2
            && points.is_sorted_by(|a, b| a.0 < b.0)
            && points
                .iter()
                .all(|point| (0.0..=1.0).contains(&point.0) && (0.0..=1.0).contains(&point.1))
    }

    /// Gives the text of `manifest` with these figures for `effort`, and all else as it was typed.
    pub fn written_into(&self, manifest: &str, effort: Effort) -> Result<String> {
        let (mut document, mut table) = (manifest.parse::<DocumentMut>()?, Table::new());
        let point = |&(threshold, share): &(f64, f64)| Array::from_iter([threshold, share]);
        table["networks_crc32"] = value(i64::from(self.networks_crc32));
        table["by_threshold"] = value(Array::from_iter(self.by_threshold.iter().map(point)));
        let mut all = Table::new();
        all.set_implicit(true);
        document.entry("recall").or_insert(Item::Table(all))[effort.name()] = Item::Table(table);
        document["format"] = value(FORMAT);
        Ok(document.to_string())
    }
}
