//! Walks folders as people really have them, and names what it finds.

use std::path::{Path, PathBuf};

use anyhow::Result;
use walkdir::{DirEntry, WalkDir};

const SYSTEM_FOLDERS: &[&str] =
    &["$recycle.bin", "system volume information", "lost+found", "__macosx", "@eadir"];

/// Everything below `root` in order of name, through links, without litter or `is_unwanted` folders.
pub fn walk(
    root: &Path,
    is_unwanted: impl Fn(&Path) -> bool,
) -> impl Iterator<Item = walkdir::Result<DirEntry>> {
    let wanted = move |entry: &DirEntry| {
        entry.depth() == 0
            || !(is_litter(entry) || entry.file_type().is_dir() && is_unwanted(entry.path()))
    };
    WalkDir::new(root).follow_links(true).sort_by_file_name().into_iter().filter_entry(wanted)
}

/// Fails at a folder that cannot be read.
pub fn files_below(root: &Path) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in walk(root, |_| false) {
        match entry {
            Ok(entry) if entry.file_type().is_file() => files.push(entry.into_path()),
            Err(error) if error.io_error().is_some() && error.path().is_none_or(Path::is_dir) => {
                return Err(error.into());
            }
            _ => {}
        }
    }
    Ok(files)
}

/// What operating systems leave on a card: wastebaskets, thumbnails, and macOS's `._` twins.
fn is_litter(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy().to_lowercase();
    if entry.file_type().is_dir() {
        name.starts_with('.') || SYSTEM_FOLDERS.contains(&name.as_str())
    } else {
        name.starts_with("._")
    }
}

pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    path.extension().is_some_and(|extension| {
        extensions.iter().any(|known| extension.eq_ignore_ascii_case(known))
    })
}

/// Bytes that are not UTF-8 are spelled out, so that two such names stay different.
pub fn name_below(path: &Path, root: &Path) -> String {
    let below =
        path.strip_prefix(root).ok().filter(|below| !below.as_os_str().is_empty()).unwrap_or(path);
    let chunks = below.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks
        .map(|chunk| {
            format!(
                "{}{}",
                chunk.valid().replace(std::path::MAIN_SEPARATOR, "/"),
                chunk.invalid().escape_ascii()
            )
        })
        .collect()
}
