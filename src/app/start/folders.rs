//! The folders and missions that the page offers to choose from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Serialize;

use crate::input::footage::{PHOTO_EXTENSIONS, VIDEO_EXTENSIONS, has_extension};
use crate::mission::store::is_mission;
use crate::system::drives;

const MOST_ENTRIES: usize = 100_000;
const MOST_FOLDERS: usize = 2000;
const MOST_MISSIONS: usize = 100;

#[derive(Serialize)]
pub struct Folder {
    path: String,
    name: String,
    is_mission: bool,
    is_card: bool,
}

#[derive(Default, Serialize)]
pub struct Contents {
    here: Option<Folder>,
    parent: Option<String>,
    folders: Vec<Folder>,
    /// This counts the photos and videos.
    footage: usize,
}

/// A path that is not text could not come back from the page, so it gives `None`.
pub fn described(path: impl AsRef<Path>) -> Option<Folder> {
    let path = path.as_ref();
    Some(Folder {
        path: path.to_str()?.to_owned(),
        name: path.file_name().unwrap_or(path.as_os_str()).to_str()?.to_owned(),
        is_mission: is_mission(path),
        is_card: path.join("DCIM").is_dir(),
    })
}

/// Gives the drives and the user's home.
pub fn starting_points() -> Contents {
    let folders = std::env::home_dir().into_iter().chain(drives());
    Contents { folders: folders.filter_map(described).collect(), ..Contents::default() }
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    let shown =
        entries.flatten().filter(|entry| !entry.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.take(MOST_ENTRIES).map(|entry| entry.path()).collect())
}

pub fn contents(folder: &Path) -> Result<Contents> {
    let is_footage = |path: &PathBuf| {
        has_extension(path, PHOTO_EXTENSIONS) || has_extension(path, VIDEO_EXTENSIONS)
    };
    let (footage, mut others): (Vec<_>, Vec<_>) =
        entries(folder)?.into_iter().partition(is_footage);
    others.sort_by_cached_key(|path| path.as_os_str().to_ascii_lowercase());
    let folders = others.iter().filter(|path| path.is_dir()).take(MOST_FOLDERS);
    Ok(Contents {
        here: described(folder),
        parent: folder.parent().and_then(Path::to_str).map(str::to_owned),
        folders: folders.filter_map(described).collect(),
        footage: footage.len(),
    })
}

/// Lists the newest first. Only the files' dates are read, so that listing migrates nothing.
pub fn missions_in(folder: &Path) -> Vec<Folder> {
    let mut missions = entries(folder).unwrap_or_default();
    missions.retain(|path| is_mission(path));
    missions.sort_by_cached_key(|mission| {
        std::cmp::Reverse(mission.metadata().and_then(|folder| folder.modified()).ok())
    });
    missions.iter().take(MOST_MISSIONS).filter_map(described).collect()
}
