//! Labels and detections, joined photo by photo.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::classes::Classes;
use super::matching::Truth;
use super::pairing::pair;
use super::read::{BoxFile, Boxes};
use crate::domain::Detection;
use crate::imaging::BBox;
use crate::input::footage::{Source, photo_size};

#[derive(Clone, Debug)]
pub struct Label {
    pub class: String,
    pub truth: Truth,
}

#[derive(Clone, Debug, Default)]
pub struct TestPhoto {
    pub name: String,
    pub path: Option<PathBuf>,
    pub labels: Vec<Label>,
    /// Each one's label is its class.
    pub detections: Vec<Detection>,
}

pub struct TestSet {
    pub photos: Vec<TestPhoto>,
    /// What the reader of the figures should know about how they came about.
    pub notes: Vec<String>,
}

pub struct Joining<'a> {
    pub classes: &'a Classes,
    /// The pictures themselves, where they could be found.
    pub pictures: &'a [Source],
    /// Leave out photos that the truth does not mention, instead of taking them as empty.
    pub labelled_only: bool,
}

impl TestSet {
    pub fn join(truth: Boxes, detections: Boxes, how: &Joining) -> Result<Self> {
        let partners = pair(&truth.names(), &detections.names())?;
        if partners.iter().all(Option::is_none) {
            let example = |boxes: &Boxes| {
                boxes.files.first().map_or("none".to_owned(), |file| format!("{:?}", file.name))
            };
            bail!(
                "no photo's name is in both {} (such as {}) and {} (such as {}); check that they are about the same photos",
                truth.source.display(),
                example(&truth),
                detections.source.display(),
                example(&detections)
            );
        }
        let mut unpaired: Vec<Option<BoxFile>> = detections.files.into_iter().map(Some).collect();
        let mut pairs: Vec<_> = truth
            .files
            .into_iter()
            .zip(partners)
            .map(|(labels, partner)| {
                (Some(labels), partner.and_then(|index| unpaired[index].take()))
            })
            .collect();
        pairs.extend(unpaired.into_iter().flatten().map(|detections| (None, Some(detections))));

        let mut set = TestSet { photos: Vec::new(), notes: notes(&pairs, how.labelled_only) };
        pairs.retain(|(labels, _)| labels.is_some() || !how.labelled_only);
        let names: Vec<String> = pairs
            .iter()
            .filter_map(|(labels, detections)| {
                Some(detections.as_ref().or(labels.as_ref())?.name.clone())
            })
            .collect();
        let pictures = pair(
            &names.iter().map(String::as_str).collect::<Vec<_>>(),
            &how.pictures.iter().map(|photo| photo.name.as_str()).collect::<Vec<_>>(),
        )?;
        for ((name, (labels, detections)), picture) in names.into_iter().zip(pairs).zip(pictures) {
            let path = picture.map(|index| how.pictures[index].path.clone());
            set.photos.push(join_photo(
                name,
                path,
                labels.unwrap_or_default(),
                detections.unwrap_or_default(),
                how.classes,
            )?);
        }
        set.notes.extend(set.check_classes(&truth.source)?);
        set.notes.iter().for_each(|note| tracing::warn!("{note}"));
        Ok(set)
    }

    /// Gives a note if a class may be misspelt.
    fn check_classes(&self, truth: &Path) -> Result<Option<String>> {
        let labels = self
            .photos
            .iter()
            .flat_map(|photo| &photo.labels)
            .filter(|label| !label.truth.difficult);
        let labelled: BTreeSet<&str> = labels.map(|label| label.class.as_str()).collect();
        let class = labelled.first().with_context(|| format!("{} has no labels, other than difficult ones, so recall and AP mean nothing; add photos with people in them", truth.display()))?;
        let detected: BTreeSet<&str> = self
            .photos
            .iter()
            .flat_map(|photo| &photo.detections)
            .map(|detection| detection.label.as_str())
            .collect();
        let Some(other) = detected.first() else { return Ok(None) };
        ensure!(
            !labelled.is_disjoint(&detected),
            "no class is both labelled (such as {class:?}) and detected (such as {other:?}); if those are one, add --class {other:?}={class:?}"
        );
        let count = labelled.difference(&detected).count();
        let note = |first| {
            format!(
                "Classes labelled but never detected: {count}, such as {first:?} (--class joins two spellings)."
            )
        };
        Ok(labelled.difference(&detected).next().map(note))
    }
}

type Pair = (Option<BoxFile>, Option<BoxFile>);
type Pick = fn(&Pair) -> Option<&BoxFile>;

fn notes(pairs: &[Pair], labelled_only: bool) -> Vec<String> {
    let unlabelled = if labelled_only {
        "not in the truth, and left out (--unlabelled-as-empty counts them)"
    } else {
        "not in the truth, and taken to have nobody in them (--labelled-only leaves them out)"
    };
    let cases: [(&str, Pick); 3] = [
        (
            "absent from the detections, so anyone in them counts as missed",
            |(labels, detections)| labels.as_ref().filter(|_| detections.is_none()),
        ),
        (unlabelled, |(labels, detections)| detections.as_ref().filter(|_| labels.is_none())),
        ("damaged or unreadable when searched", |(_, detections)| {
            detections.as_ref().filter(|file| file.is_incomplete)
        }),
    ];
    let note = |(what, pick): (&str, Pick)| {
        let mut files = pairs.iter().filter_map(pick);
        let first = files.next()?;
        Some(format!("Photos {what}: {}, such as {:?}.", 1 + files.count(), first.name))
    };
    cases.into_iter().filter_map(note).collect()
}

pub(super) fn join_photo(
    name: String,
    path: Option<PathBuf>,
    labels: BoxFile,
    detections: BoxFile,
    classes: &Classes,
) -> Result<TestPhoto> {
    let needs_size =
        [&labels, &detections].iter().any(|file| file.in_fractions && !file.boxes.is_empty());
    let has_pixels =
        [&labels, &detections].iter().any(|file| !file.in_fractions && !file.boxes.is_empty());
    // The picture itself comes first and the truth last, since HERIDAL's files give wrong sizes.
    let measured = path.as_ref().filter(|_| needs_size).and_then(|path| photo_size(path).ok());
    let size = measured.or(detections.size).or(labels.size);
    ensure!(
        size.is_some() || !(needs_size && has_pixels),
        "YOLO boxes are fractions of the picture, and the size of {name:?} is unknown; give its folder with --photos"
    );
    // With fractions on both sides any size will do, since stretching changes no ratio of areas.
    let [width, height] = size.unwrap_or([1e6; 2]);
    let in_pixels = |bbox: BBox, in_fractions: bool| match in_fractions {
        true => BBox {
            left: bbox.left * width,
            top: bbox.top * height,
            right: bbox.right * width,
            bottom: bbox.bottom * height,
        },
        false => bbox,
    };
    let to_label = |(detection, difficult): (Detection, bool)| Label {
        class: classes.of(detection.label.as_str()),
        truth: Truth { bbox: in_pixels(detection.bbox, labels.in_fractions), difficult },
    };
    let to_detection = |(detection, _): (Detection, bool)| Detection {
        label: classes.of(detection.label.as_str()).into(),
        bbox: in_pixels(detection.bbox, detections.in_fractions),
        ..detection
    };
    Ok(TestPhoto {
        name,
        path,
        labels: labels.boxes.into_iter().map(to_label).collect(),
        detections: detections.boxes.into_iter().map(to_detection).collect(),
    })
}
