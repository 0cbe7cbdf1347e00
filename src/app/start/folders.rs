//! The folders and missions that the page offers to choose from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Value, json};

use crate::input::footage::{PHOTO_EXTENSIONS, VIDEO_EXTENSIONS, has_extension};
use crate::mission::store::{FlightRecord, is_mission};
use crate::system::drives;

const MOST_ENTRIES: usize = 100_000;
const MOST_FOLDERS: usize = 2000;
const MOST_MISSIONS: usize = 100;

/// A path that is not text could not come back from the page, so it gives `None`.
pub fn described(path: &Path) -> Option<Value> {
    Some(json!({
        "path": path.to_str()?,
        "name": path.file_name().unwrap_or(path.as_os_str()).to_str()?,
        "is_mission": is_mission(path),
        "is_card": path.join("DCIM").is_dir(),
    }))
}

/// Gives the drives and the user's home.
pub fn starting_points() -> Value {
    let folders = std::env::home_dir().into_iter().chain(drives());
    json!({ "folders": folders.filter_map(|own| described(&own)).collect::<Vec<_>>() })
}

fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot open {}", folder.display()))?;
    let shown =
        entries.flatten().filter(|own| !own.file_name().as_encoded_bytes().starts_with(b"."));
    Ok(shown.take(MOST_ENTRIES).map(|own| own.path()).collect())
}

pub fn contents(folder: &Path) -> Result<Value> {
    let is_footage = |path: &PathBuf| {
        has_extension(path, PHOTO_EXTENSIONS) || has_extension(path, VIDEO_EXTENSIONS)
    };
    let (footage, mut others): (Vec<_>, Vec<_>) =
        entries(folder)?.into_iter().partition(is_footage);
    others.sort_by_cached_key(|own| own.as_os_str().to_ascii_lowercase());
    let folders = others.iter().filter(|own| own.is_dir()).take(MOST_FOLDERS);
    Ok(json!({
        "here": described(folder),
        "parent": folder.parent().and_then(Path::to_str),
        "folders": folders.filter_map(|own| described(own)).collect::<Vec<_>>(),
        "footage": footage.len(),
    }))
}

/// Lists the newest first. Only the files' dates are read, so that listing migrates nothing.
pub fn missions_in(folder: &Path) -> Vec<Value> {
    let mut missions = entries(folder).unwrap_or_default();
    missions.retain(|own| is_mission(own));
    missions.sort_by_cached_key(|own| {
        std::cmp::Reverse(own.metadata().and_then(|own| own.modified()).ok())
    });
    missions.iter().take(MOST_MISSIONS).filter_map(|own| described(own)).collect()
}

/// It is null until the scan has made its mission.
pub fn progress_of(folder: &Path) -> Value {
    let progress = FlightRecord::open(folder).and_then(|own| own.scan_progress()).ok();
    json!(
        progress.map(
            |[begun, files, alerts]| json!({ "begun": begun, "files": files, "alerts": alerts })
        )
    )
}
