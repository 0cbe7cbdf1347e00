//! Decides which names in two lists mean the same photo.

use std::collections::HashMap;

use anyhow::{Result, bail};

use crate::domain::folded;
use crate::input::footage::PHOTO_EXTENSIONS;

const LABEL_EXTENSIONS: &[&str] = &["xml", "txt", "bmp", "dng"];
/// Folders in which datasets keep photos apart from their labels.
const SORTING_FOLDERS: &[&str] = &["images", "jpegimages", "labels", "annotations"];

/// For each name in `left`, its partner's place in `right`.
///
/// Equal names pair first. The rest pair without regard to letter case, the kind of slash or the
/// extension, by the longest end of their paths that belongs to one name on each side.
pub fn pair(left: &[&str], right: &[&str]) -> Result<Vec<Option<usize>>> {
    let mut pairs = Pairs { partners: vec![None; left.len()], is_taken: vec![false; right.len()] };
    pairs.join(&group(left, right));
    if pairs.partners.iter().all(Option::is_some) {
        return Ok(pairs.partners);
    }
    let [left_parts, right_parts] =
        [left, right].map(|names| names.iter().map(|name| parts(name)).collect::<Vec<_>>());
    let depth = |parts: &[Vec<String>]| parts.iter().map(Vec::len).max().unwrap_or(0);
    for length in (1..=depth(&left_parts).min(depth(&right_parts)) + 1).rev() {
        let [left_ends, right_ends] = [&left_parts, &right_parts].map(|names| {
            names
                .iter()
                .map(|parts| &parts[parts.len().saturating_sub(length)..])
                .collect::<Vec<_>>()
        });
        let groups = group(&left_ends, &right_ends);
        pairs.join(&groups);
        for [lefts, rights] in groups.iter().filter(|_| length == 1) {
            let is_open = |&&one: &&usize| pairs.partners[one].is_none();
            if let Some((&one, &other)) =
                lefts.iter().find(is_open).zip(rights.iter().find(|&&other| !pairs.is_taken[other]))
            {
                // Otherwise both give a folder, and the folders differ.
                if left_parts[one].ends_with(&right_parts[other])
                    || right_parts[other].ends_with(&left_parts[one])
                {
                    bail!(
                        "cannot tell whether {:?} and {:?} are one photo, since others have that name too; give the same folders and extensions on both sides",
                        left[one],
                        right[other]
                    );
                }
            }
        }
    }
    Ok(pairs.partners)
}

struct Pairs {
    partners: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

impl Pairs {
    fn join(&mut self, groups: &[[Vec<usize>; 2]]) {
        for [lefts, rights] in groups {
            if let (&[one], &[other]) = (&lefts[..], &rights[..])
                && self.partners[one].is_none()
                && !self.is_taken[other]
            {
                (self.partners[one], self.is_taken[other]) = (Some(other), true);
            }
        }
    }
}

/// The places on each side that have the same key, in order of first appearance.
fn group<K: Eq + std::hash::Hash>(left: &[K], right: &[K]) -> Vec<[Vec<usize>; 2]> {
    let (mut groups, mut places) = (Vec::<[Vec<usize>; 2]>::new(), HashMap::new());
    for (side, keys) in [left, right].into_iter().enumerate() {
        for (index, key) in keys.iter().enumerate() {
            let place = *places.entry(key).or_insert(groups.len());
            groups.resize_with(groups.len().max(place + 1), Default::default);
            groups[place][side].push(index);
        }
    }
    groups
}

fn parts(name: &str) -> Vec<String> {
    /// Deeper folders cannot be what tells two photos apart.
    const MAX_PARTS: usize = 16;
    let name = folded(name.trim());
    let (folders, mut stem) = name.rsplit_once(['/', '\\']).unwrap_or(("", &name));
    while let Some((shorter, _)) = stem.rsplit_once('.').filter(|(_, extension)| {
        PHOTO_EXTENSIONS.contains(extension) || LABEL_EXTENSIONS.contains(extension)
    }) {
        stem = shorter;
    }
    let folders = folders
        .split(['/', '\\'])
        .filter(|folder| !["", "."].contains(folder) && !SORTING_FOLDERS.contains(folder));
    let parts: Vec<&str> = folders.chain([stem]).collect();
    parts[parts.len().saturating_sub(MAX_PARTS)..].iter().map(|&part| part.to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn case_extension_and_leading_folders_do_not_matter() {
        let labels = ["labels/dji_1.xml", "a/2.txt", "b/2.txt", "v1.5.JPG.txt", "v1.6.txt"];
        let photos = [r"C:\card\b\2.JPG", "V1.5.jpg", "DJI_1.JPG", "card/a/images/2.png"];
        assert_eq!(pair(&labels, &photos).unwrap(), [Some(2), Some(3), Some(0), Some(1), None]);
    }

    #[test]
    fn accents_pair_however_they_are_spelled() {
        assert_eq!(pair(&["for\u{ea}t.xml"], &["FORE\u{302}T.jpg"]).unwrap(), [Some(0)]);
    }

    #[test]
    fn namesakes_in_other_folders_are_not_paired() {
        assert_eq!(
            pair(&["a/1.jpg", "b/1.jpg"], &["a/1.jpg", "c/1.jpg"]).unwrap(),
            [Some(0), None]
        );
        assert_eq!(pair(&["1.jpg", "1.png"], &["1.png", "1.jpg"]).unwrap(), [Some(1), Some(0)]);
    }

    #[test]
    fn a_name_that_fits_two_photos_is_an_error() {
        assert!(pair(&["1.xml"], &["a/1.jpg", "b/1.jpg"]).is_err());
        assert!(pair(&["1.xml"], &["1.jpg", "1.png"]).is_err());
    }
}
