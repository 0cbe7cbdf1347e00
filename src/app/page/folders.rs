//! The folders and files of this computer that the page offers to choose from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::input::footage::{PHOTO_EXTENSIONS, VIDEO_EXTENSIONS, has_extension};
use crate::mission::store::is_mission;
use crate::system::drives;

const MOST_ENTRIES: usize = 100_000;
const MOST_OFFERED: usize = 2000;

#[derive(Serialize)]
pub struct Entry {
    path: String,
    name: String,
    is_file: bool,
    is_mission: bool,
    is_card: bool,
}

#[derive(Default, Serialize)]
pub struct Contents {
    here: Option<Entry>,
    parent: Option<String>,
    entries: Vec<Entry>,
    /// This counts the photos and videos.
    footage: usize,
}

/// A path that is not text could not come back from the page, so it gives `None`.
pub fn described(path: impl AsRef<Path>) -> Option<Entry> {
    let path = path.as_ref();
    Some(Entry {
        path: path.to_str()?.to_owned(),
        name: path.file_name().unwrap_or(path.as_os_str()).to_str()?.to_owned(),
        is_file: path.is_file(),
        is_mission: is_mission(path),
        is_card: path.join("DCIM").is_dir(),
    })
}

/// Gives the drives and the user's home.
pub fn starting_points() -> Contents {
    let folders = std::env::home_dir().into_iter().chain(drives());
    Contents { entries: folders.filter_map(described).collect(), ..Contents::default() }
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    let shown =
        entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.take(MOST_ENTRIES).map(|entry| entry.path()).collect())
}

/// Of its files, it lists only those with one of these endings.
pub fn contents(folder: &Path, extensions: &[&str]) -> Result<Contents> {
    let is_footage = |path: &PathBuf| {
        has_extension(path, PHOTO_EXTENSIONS) || has_extension(path, VIDEO_EXTENSIONS)
    };
    let all = entries(folder)?;
    let is_offered =
        |path: &&PathBuf| has_extension(path, extensions) || !is_footage(path) && path.is_dir();
    let mut offered: Vec<_> = all.iter().filter(is_offered).collect();
    offered.sort_by_cached_key(|path| (path.is_file(), path.as_os_str().to_ascii_lowercase()));
    Ok(Contents {
        here: described(folder),
        parent: folder.parent().and_then(Path::to_str).map(str::to_owned),
        entries: offered.iter().take(MOST_OFFERED).filter_map(described).collect(),
        footage: all.iter().filter(|path| is_footage(path)).count(),
    })
}
