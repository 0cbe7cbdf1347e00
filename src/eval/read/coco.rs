//! COCO JSON: a whole dataset, or a list of results that refers to one by its ids.

use std::collections::{BTreeMap, HashMap};
use std::io::BufReader;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use super::{BoxFile, Boxes, Role, parse_json_flag};
use crate::domain::{Detection, open_text};
use crate::imaging::BBox;

/// COCO's own training labels are 450 MiB.
const MAX_FILE_GIB: u64 = 4;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "serde_json::Value")]
enum Id {
    Number(i64),
    Text(String),
}

#[derive(Clone, Default)]
pub struct Ids {
    /// In order of id, which is how pycocotools settles equal scores.
    images: BTreeMap<Id, Image>,
    categories: HashMap<Id, String>,
}

#[derive(Deserialize)]
struct Dataset {
    images: Vec<Image>,
    #[serde(default)]
    annotations: Vec<Annotation>,
    #[serde(default)]
    categories: Vec<Category>,
}

#[derive(Clone, Deserialize)]
struct Image {
    id: Id,
    file_name: Option<String>,
    width: Option<f64>,
    height: Option<f64>,
}

#[derive(Deserialize)]
struct Category {
    id: Id,
    name: Option<String>,
}

#[derive(Deserialize)]
struct Annotation {
    image_id: Id,
    category_id: Id,
    bbox: CocoBox,
    score: Option<f64>,
    iscrowd: Option<serde_json::Value>,
}

#[derive(Deserialize)]
#[serde(try_from = "[f64; 4]")]
struct CocoBox(BBox);

impl TryFrom<[f64; 4]> for CocoBox {
    type Error = anyhow::Error;

    fn try_from(bbox @ [left, top, width, height]: [f64; 4]) -> Result<Self> {
        ensure!(
            width >= 0.0 && height >= 0.0,
            "bbox {bbox:?} is inverted; give left, top, width, height"
        );
        Ok(CocoBox([left, top, left + width, top + height].try_into()?))
    }
}

/// 7, 7.0 and "7" are one id.
impl TryFrom<serde_json::Value> for Id {
    type Error = &'static str;

    fn try_from(value: serde_json::Value) -> Result<Self, &'static str> {
        let whole = value.as_i64().or_else(|| {
            value.as_f64().filter(|number| number.fract() == 0.0).map(|number| number as i64)
        });
        match (whole, value) {
            (Some(number), _) => Ok(Id::Number(number)),
            (_, serde_json::Value::String(text)) => Ok(text
                .parse()
                .ok()
                .filter(|number: &i64| number.to_string() == text)
                .map_or(Id::Text(text), Id::Number)),
            _ => Err("an id must be a whole number or text"),
        }
    }
}

impl std::fmt::Display for Id {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Id::Number(number) => number.fmt(out),
            Id::Text(text) => text.fmt(out),
        }
    }
}

/// Whether a JSON file is anything but sarspot's lines, whose objects have a `frame`.
pub fn is_coco(path: &Path) -> bool {
    let keys = open_text(path).ok().and_then(|text| {
        serde_json::Deserializer::from_reader(BufReader::new(text)).into_iter().next()
    });
    !matches!(keys, Some(Ok::<HashMap<String, IgnoredAny>, _>(keys)) if keys.contains_key("frame"))
}

pub fn read(path: &Path, role: Role) -> Result<Boxes> {
    read_either(path, role).with_context(|| path.display().to_string())
}

fn read_either(path: &Path, role: Role) -> Result<Boxes> {
    ensure!(
        path.metadata()?.len() <= MAX_FILE_GIB << 30,
        "it is over the limit of {MAX_FILE_GIB} GiB; score it in parts"
    );
    let text = std::io::read_to_string(open_text(path)?)?;
    let (ids, annotations) = match (text.trim_start().starts_with('['), role) {
        (false, _) => {
            let Dataset { images, annotations, categories } = parse(&text)?;
            let (count, images): (usize, BTreeMap<_, _>) =
                (images.len(), images.into_iter().map(|image| (image.id.clone(), image)).collect());
            ensure!(images.len() == count, "two images have the same id; give each its own");
            (
                Ids {
                    images,
                    categories: categories
                        .into_iter()
                        .filter_map(|category| Some((category.id, category.name?)))
                        .collect(),
                },
                annotations,
            )
        }
        (true, Role::Detections { truth: Boxes { coco_ids: Some(ids), .. } }) => {
            (ids.clone(), parse(&text)?)
        }
        (true, Role::Detections { .. }) => bail!(
            "a list of COCO results gives photos and classes only as ids; give the COCO file that defines them as --truth"
        ),
        (true, Role::Truth) => bail!(
            "it is a list, as COCO's results are; labels need `images`, `annotations` and `categories`"
        ),
    };
    let mut files: BTreeMap<&Id, BoxFile> =
        ids.images.iter().map(|(id, image)| (id, image.empty_file())).collect();
    for (number, Annotation { image_id, category_id, bbox, score, iscrowd }) in
        (1..).zip(annotations)
    {
        let mut add = || {
            let file = files.get_mut(&image_id).with_context(|| {
                format!("no image has the id {image_id}; check that the files belong together")
            })?;
            let score = if role.is_truth() {
                1.0
            } else {
                score.context("it has no `score`; give a detector's output here, not labels")?
            };
            let label = ids
                .categories
                .get(&category_id)
                .cloned()
                .unwrap_or_else(|| category_id.to_string());
            file.boxes.push((
                Detection::new(label.as_str(), bbox.0, score),
                parse_json_flag(iscrowd.as_ref())?,
            ));
            anyhow::Ok(())
        };
        add().with_context(|| format!("box {number}"))?;
    }
    let files = files.into_values().collect();
    Ok(Boxes { coco_ids: Some(ids), ..Boxes::new(path, files) })
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text)
        .map_err(crate::mission::json_lines::explain)
        .context("it is not valid COCO JSON")
}

impl Image {
    fn empty_file(&self) -> BoxFile {
        let size = self
            .width
            .zip(self.height)
            .map(<[f64; 2]>::from)
            .filter(|size| size.iter().all(|length| (1.0..1e9).contains(length)));
        BoxFile {
            name: self.file_name.clone().unwrap_or_else(|| self.id.to_string()),
            size,
            ..BoxFile::default()
        }
    }
}
