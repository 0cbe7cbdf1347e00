//! Writes the manifest of a detector that Ultralytics or RF-DETR exported, from what its file says.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use regex::Regex;
use serde::Deserialize;

use crate::infer::Outline;

/// A class is of people if its name has one of these words. The last ones are the poses by which
/// rescue data sets name their classes.
const WORDS_FOR_PEOPLE: &str = "person persons people human humans pedestrian pedestrians man woman \
    child adult kid victim survivor casualty hiker swimmer floater persona personne pessoa mensch \
    walking running standing stands sitting seated lying laying";
/// Trainers give these names to an only class.
const PLACEHOLDERS: [&str; 5] = ["item", "object", "objects", "0", "class0"];
const TASKS_WITH_BOXES: [&str; 3] = ["detect", "segment", "pose"];
const USUAL_OVERLAP_PX: u32 = 100;
const IMAGENET: [[f64; 3]; 2] = [[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]];
/// RF-DETR's own weights have a score for each of COCO's ids, of which a person is 1.
const COCO_IDS: usize = 91;
const MOST_NAMES_TOLD: usize = 12;

type Names = BTreeMap<usize, String>;

struct Export {
    kind: &'static str,
    names: Names,
    /// The height comes first.
    size_px: [u32; 2],
    /// These are the mean and the spread of a pixel, as shares of its range.
    levels: [[f64; 3]; 2],
    /// This is the maker's own default.
    threshold: f64,
}

/// `file` is the network's name in its folder.
pub fn manifest_for(file: &str, outline: &Outline) -> Result<String> {
    ensure!(
        !outline.operators.contains("NonMaxSuppression"),
        "it has NMS inside; export it again without `nms=True`"
    );
    let Export { kind, names, size_px: [height, width], levels, threshold } =
        match (outline.metadata.get("names"), outline.outputs.get("labels")) {
            (Some(names), _) => by_ultralytics(outline, names)?,
            (None, Some(scores)) if outline.outputs.contains_key("dets") => {
                by_rf_detr(outline, scores.last().copied().flatten())?
            }
            _ => bail!("it is no export of Ultralytics or RF-DETR, which describe themselves"),
        };
    let classes: BTreeMap<String, String> =
        people_among(&names)?.into_iter().map(|(id, label)| (id.to_string(), label)).collect();
    let classes = toml::Value::from(classes);
    let name = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let overlap_px = USUAL_OVERLAP_PX.min(width.min(height) / 3);
    let [mean, std] = levels.map(|shares| shares.map(|share| 255.0 * share).to_vec());
    let manifest = toml::toml! {
        format = 4
        name = name
        [input]
        scale = 1.0
        ground_cm_per_px = [1.2, 4.0]
        [network]
        file = file
        tile_px = [width, height]
        overlap_px = overlap_px
        mean = mean
        std = std
        [head]
        kind = kind
        classes = classes
        [thresholds]
        alert = threshold
        list = 0.1
    };
    Ok(manifest.to_string())
}

fn fixed_size_px(outline: &Outline) -> Option<[u32; 2]> {
    let [_, _, height, width] = outline.inputs.first()?[..] else { return None };
    Some([height?.try_into().ok()?, width?.try_into().ok()?])
}

/// `names` is a dictionary as Python prints it.
fn by_ultralytics(outline: &Outline, names: &str) -> Result<Export> {
    let (said, has) = (&outline.metadata, |operator| outline.operators.contains(operator));
    let says = |key: &str, word: &str| {
        said.get(key).is_some_and(|text| text.to_lowercase().replace('-', "").contains(word))
    };
    // Earlier releases of the exporter say less, so the graph speaks too.
    let is_detr = says("head", "rtdetr") || says("description", "rtdetr") || has("GridSample");
    let gives_six = outline.outputs.values().any(|lengths| matches!(lengths[..], [_, _, Some(6)]));
    let kind = match said.get("task").map(String::as_str) {
        // Only YOLOv5's own exporter names no task.
        None => "yolov5",
        Some(task) if !TASKS_WITH_BOXES.contains(&task) => {
            bail!("it was trained for the task {task:?}; train it for `detect`")
        }
        _ if is_detr => "rt-detr",
        _ if says("end2end", "true") || gives_six || has("TopK") => "end-to-end",
        _ => "yolov8",
    };
    let entry = Regex::new(r#"([0-9]+)"?: *(?:'([^']*)'|"([^"]*)")"#)?;
    let names = entry.captures_iter(names).filter_map(|parts| {
        let (_, [id, name]) = parts.extract();
        Some((id.parse().ok()?, name.to_owned()))
    });
    let size_px = fixed_size_px(outline).or_else(|| serde_json::from_str(said.get("imgsz")?).ok());
    Ok(Export {
        kind,
        names: names.collect(),
        size_px: size_px.context("it does not say what size of picture it takes")?,
        levels: [[0.0; 3], [1.0; 3]],
        threshold: 0.25,
    })
}

/// Its earlier releases write no metadata. They give one score more than there are classes.
fn by_rf_detr(outline: &Outline, scores: Option<usize>) -> Result<Export> {
    #[derive(Deserialize)]
    struct Said {
        means: [f64; 3],
        stds: [f64; 3],
        class_id_to_name: Names,
    }
    let person = |id: usize| (id, "person".to_owned());
    let (mut names, levels) = match (outline.metadata.get("rfdetr_inference"), scores) {
        (Some(json), _) => {
            let said: Said = serde_json::from_str(json).context("its metadata cannot be read")?;
            (said.class_id_to_name, [said.means, said.stds])
        }
        (None, Some(COCO_IDS)) => ([person(1)].into(), IMAGENET),
        (None, Some(count @ ..=2)) => ((0..count).map(person).collect(), IMAGENET),
        (None, _) => bail!("it does not name its classes; export it with a newer RF-DETR"),
    };
    names.retain(|&id, _| scores.is_none_or(|count| id < count));
    let size_px =
        fixed_size_px(outline).context("it does not say what size of picture it takes")?;
    Ok(Export { kind: "rf-detr", names, size_px, levels, threshold: 0.5 })
}

/// Gives the classes to report, with their labels. An only class is reported whatever it is.
fn people_among(names: &Names) -> Result<Names> {
    let is_of_people = |name: &str| {
        let lowercase = name.to_lowercase();
        let mut words = lowercase.split(|letter: char| !letter.is_alphabetic());
        words.any(|word| WORDS_FOR_PEOPLE.split_whitespace().any(|known| known == word))
            || names.len() == 1 && PLACEHOLDERS.contains(&lowercase.as_str())
    };
    let people = names.iter().filter(|(_, name)| is_of_people(name));
    let (people, told): (Names, Vec<&String>) =
        people.map(|(&id, name)| ((id, "person".to_owned()), name)).unzip();
    if people.is_empty() {
        let first: Vec<_> = names.values().take(MOST_NAMES_TOLD).collect();
        ensure!(names.len() == 1, "none of its classes, such as {first:?}, is named for people");
        return Ok(names.clone());
    }
    if people.len() < names.len() {
        tracing::info!("of the model's {} classes, {told:?} raise alerts", names.len());
    }
    Ok(people)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reported(names: &str) -> Result<Vec<(usize, String)>> {
        let outline = Outline {
            metadata: [("imgsz".into(), "[640, 640]".into())].into(),
            operators: [].into(),
            inputs: Vec::new(),
            outputs: [].into(),
        };
        Ok(people_among(&by_ultralytics(&outline, names)?.names)?.into_iter().collect())
    }

    #[test]
    fn every_class_of_people_is_reported_and_no_other() {
        let people = |ids: &[usize]| Vec::from_iter(ids.iter().map(|&id| (id, "person".into())));
        for (names, expected) in [
            ("{0: 'pedestrian', 1: 'People', 2: 'bicycle', 3: 'manhole'}", people(&[0, 1])),
            (r#"{0: "hunter's hide", 1: 'laying_down', 2: 'Human'}"#, people(&[1, 2])),
            ("{0: 'item'}", people(&[0])),
            ("{0: 'kayak'}", vec![(0, "kayak".into())]),
        ] {
            assert_eq!(reported(names).unwrap(), expected, "{names}");
        }
        let refusal = reported("{0: 'car', 1: 'van'}").unwrap_err().to_string();
        assert!(refusal.contains(r#"["car", "van"]"#), "{refusal}");
    }
}
