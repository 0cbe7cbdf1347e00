//! When a video began, if it may be a later part of a clip that the camera split at 4 GB.

use std::path::{Path, PathBuf};

use super::probe::{Probe, probe};
use crate::input::pose::VideoPoses;

/// Gives the camera's clock at the first frame.
pub fn start_s(video: &Path, own: &Probe, poses: Option<&VideoPoses>) -> Option<f64> {
    poses.and_then(|poses| poses.start_s).or_else(|| {
        // Some cameras give every part the time at which the whole clip began.
        let created_s = own.created_s?;
        let earlier =
            earlier_namesakes(video).into_iter().rev().map_while(|path| probe(&path).ok());
        let parts = earlier
            .take_while(|part| (part.created_s, part.size_px) == (own.created_s, own.size_px));
        Some(created_s + parts.filter_map(|part| part.duration_s).sum::<f64>())
    })
}

/// Lists in order the files beside `video` whose names differ from its own only in their digits.
fn earlier_namesakes(video: &Path) -> Vec<PathBuf> {
    let name_of =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().to_uppercase();
    let shape = |path: &Path| name_of(path).replace(|letter: char| letter.is_ascii_digit(), "0");
    // GoPro's GX020007.MP4 is the second part of clip 7.
    let rank = |path: &Path| {
        let name = name_of(path);
        (
            name.get(4..)
                .filter(|_| name.starts_with("GH") || name.starts_with("GX"))
                .map(str::to_owned),
            name,
        )
    };
    let beside = video
        .with_file_name(".")
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path());
    let mut earlier: Vec<_> =
        beside.filter(|path| shape(path) == shape(video) && rank(path) < rank(video)).collect();
    earlier.sort_by_cached_key(|path| rank(path));
    earlier
}
