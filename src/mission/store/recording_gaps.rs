//! The frames that a flight meant to record, and that its recording lacks.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::folder::{FRAMES_FOLDER, has_database};
use super::reader::FlightRecord;
use crate::domain::clock_text;

/// Names each run of missing frames in the recordings that any of these `files` belongs to.
pub fn recording_gaps<'a>(files: impl Iterator<Item = &'a Path>) -> Result<Vec<String>> {
    let folders: BTreeSet<&Path> = files.filter_map(Path::parent).collect();
    let of_recording = |folder: &Path| {
        let frames =
            folder.join(".").canonicalize().ok().filter(|own| own.ends_with(FRAMES_FOLDER))?;
        frames.parent().filter(|own| has_database(own)).map(Path::to_owned)
    };
    let missions: BTreeSet<PathBuf> = folders.into_iter().filter_map(of_recording).collect();
    let gaps = missions.iter().map(|own| gaps_in(&FlightRecord::open_with(own, || false)?));
    Ok(gaps.collect::<Result<Vec<_>>>()?.concat())
}

fn gaps_in(mission: &FlightRecord) -> Result<Vec<String>> {
    let sql = "SELECT recording, taken_s FROM frames WHERE recording NOT NULL ORDER BY id";
    let meant: Vec<(String, Option<f64>)> = mission.rows(sql, [], |row| row.try_into())?;
    let is_missing: Vec<bool> =
        meant.iter().map(|(path, _)| !mission.folder.join(path).exists()).collect();
    let frames: Vec<_> = is_missing.into_iter().zip(&meant).collect();
    let named = |(path, taken_s): &(String, Option<f64>)| {
        format!(
            "{path}{}",
            taken_s.map(|own| format!(" at {}", clock_text(own))).unwrap_or_default()
        )
    };
    let words = |run: &[(bool, &(String, Option<f64>))]| match run {
        [(true, only)] => Some(named(only)),
        [(true, first), .., (_, last)] => {
            Some(format!("{} frames from {} to {}", run.len(), named(first), named(last)))
        }
        _ => None,
    };
    Ok(frames.chunk_by(|a, b| a.0 == b.0).filter_map(words).collect())
}
