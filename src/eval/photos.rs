//! Finds the photos that a set of labels is about.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::classes::Classes;
use super::pairing::pair;
use super::read::{BoxFile, Boxes};
use super::test_set::{TestPhoto, join_photo};
use crate::input::footage::{Source, files_below, has_extension, list_sources};

const LABEL_FOLDERS: [&str; 2] = ["labels", "annotations"];
const LABEL_FILES: [&str; 5] = ["xml", "txt", "json", "jsonl", "ndjson"];

/// YOLO keeps `images/val` beside `labels/val`; VOC and HERIDAL keep photos above their labels.
pub fn photo_folder(labels: &Path) -> PathBuf {
    let truth = std::path::absolute(labels).unwrap_or_else(|_| labels.to_owned());
    let folder = if truth.is_dir() { &truth } else { truth.parent().unwrap_or(&truth) };
    let holds_labels = |folder: &&Path| {
        folder
            .file_name()
            .is_some_and(|name| LABEL_FOLDERS.iter().any(|known| name.eq_ignore_ascii_case(known)))
    };
    let Some(labels) = folder.ancestors().take(2).find(holds_labels) else {
        return folder.to_owned();
    };
    let twin = labels.with_file_name("images").join(folder.strip_prefix(labels).unwrap_or(folder));
    match labels.parent() {
        _ if twin.is_dir() => twin,
        Some(above) if labels == folder => above.to_owned(),
        _ => folder.to_owned(),
    }
}

/// YOLO's own files name `images/val`, and mean the labels in `labels/val`.
pub fn label_folder(given: &Path) -> PathBuf {
    let whole = std::path::absolute(given).unwrap_or_else(|_| given.to_owned());
    let twin = |images: &Path| {
        let twin = images.with_file_name("labels").join(whole.strip_prefix(images).ok()?);
        let has_labels =
            files_below(given).ok()?.iter().any(|file| has_extension(file, &LABEL_FILES));
        (twin.is_dir() && !has_labels).then_some(twin)
    };
    let images = whole.ancestors().take(2).find(|folder| folder.ends_with("images"));
    images.and_then(twin).unwrap_or_else(|| given.to_owned())
}

pub fn list_photos(folder: &Path, is_left_out: impl Fn(&Path) -> bool) -> Result<Vec<Source>> {
    let remedy = "cannot find the photos; give their folder with --photos";
    let mut photos = list_sources(&[folder.to_owned()], is_left_out).context(remedy)?.sources;
    photos.retain(|source| !source.is_video());
    ensure!(!photos.is_empty(), remedy);
    Ok(photos)
}

/// Each photo that has both a picture and labels, even empty ones.
///
/// One that the labels do not mention may belong to another split, with people in it. Only YOLO
/// marks an empty photo by leaving its file out.
pub fn labelled_photos(
    labels: Boxes,
    pictures: &[Source],
    classes: &Classes,
) -> Result<Vec<TestPhoto>> {
    let names: Vec<&str> = pictures.iter().map(|picture| picture.name.as_str()).collect();
    let partners = pair(&names, &labels.names())?;
    ensure!(
        partners.iter().any(Option::is_some),
        "no photo has a name that is in {}; give the photos' folder with --photos",
        labels.source.display()
    );
    let is_yolo = labels.in_fractions();
    let mut files: Vec<Option<BoxFile>> = labels.files.into_iter().map(Some).collect();
    let (mut photos, mut unmentioned) = (Vec::new(), Vec::new());
    for (Source { name, path, .. }, partner) in pictures.iter().zip(partners) {
        match partner.and_then(|index| files[index].take()).or(is_yolo.then(BoxFile::default)) {
            Some(file) => {
                let none = BoxFile::default();
                photos.push(join_photo(name.clone(), Some(path.clone()), file, none, classes)?);
            }
            None => unmentioned.push(name),
        }
    }
    let pictureless = files.iter().flatten().map(|file| &file.name).collect();
    for (what, names) in
        [("photos without labels", unmentioned), ("labels without a photo", pictureless)]
    {
        if let Some(first) = names.first() {
            tracing::warn!("left out {what}: {}, such as {first:?}", names.len());
        }
    }
    Ok(photos)
}
