//! The files of a mission folder, and the locks that keep a second writer out of it.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub const DATABASE_FILE: &str = "mission.db";
pub const DETECTIONS_FILE: &str = "detections.jsonl";
pub const CROPS_FOLDER: &str = "crops";
pub const ANNOTATED_FOLDER: &str = "annotated";
pub const FRAMES_FOLDER: &str = "frames";
pub const RECORDING_FOLDER: &str = "recording";
pub const TERRAIN_FOLDER: &str = "terrain";
/// The ground makes a mission under this extension, so that a reader never finds half of one.
pub const UNFINISHED_EXTENSION: &str = "new";
pub const LEFT_ALONE: &str = "which are left as they are; give another --out, or move them away";
const LOCK_FILE: &str = "scan.lock";
const GROUND_LOCK_FILE: &str = "ground.lock";

/// The folder is someone else's, and trying again will not help.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Refusal(pub String);

pub fn crop_path(folder: &Path, alert_id: usize) -> PathBuf {
    folder.join(CROPS_FOLDER).join(format!("{alert_id:04}.jpg"))
}

pub fn has_database(folder: &Path) -> bool {
    folder.join(DATABASE_FILE).metadata().is_ok_and(|file| file.len() > 0)
}

/// Says whether `review` can open this folder.
pub fn is_mission(folder: &Path) -> bool {
    has_database(folder) || folder.join(GROUND_LOCK_FILE).exists()
}

/// Says whether a folder holds a mission's own files, which must not be searched as photos.
pub fn is_own_output(folder: &Path) -> bool {
    let has_own_name =
        [CROPS_FOLDER, ANNOTATED_FOLDER, TERRAIN_FOLDER].iter().any(|own| folder.ends_with(own));
    has_own_name && folder.with_file_name(DATABASE_FILE).exists()
}

/// Refuses results that belong to no database, and so could not be made again.
pub fn refuse_other_results(folder: &Path) -> Result<()> {
    let exists = |name: &&str| folder.join(name).symlink_metadata().is_ok();
    let has_others =
        [DETECTIONS_FILE, CROPS_FOLDER, ANNOTATED_FOLDER, GROUND_LOCK_FILE].iter().any(exists);
    ensure!(
        has_database(folder) || !has_others,
        Refusal(format!("{} already holds results, {LEFT_ALONE}", folder.display()))
    );
    Ok(())
}

/// Lists the missions in the ground's folder, by name. For any other folder it gives `None`.
pub fn flights_in(folder: &Path) -> Option<Result<Vec<PathBuf>>> {
    let list = || {
        let mut flights =
            fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
        flights.retain(|flight| {
            flight.join(DATABASE_FILE).exists()
                && flight.extension().is_none_or(|own| own != UNFINISHED_EXTENSION)
        });
        flights.sort();
        Ok(flights)
    };
    folder.join(GROUND_LOCK_FILE).exists().then(list)
}

/// A flight whose disk came too late to be read is stored in one of these, inside its mission.
fn late_folders(folder: &Path) -> impl Iterator<Item = PathBuf> {
    (1..u32::MAX).map(move |number| folder.join(format!("late-{number}")))
}

pub fn free_late_folder(folder: &Path) -> PathBuf {
    late_folders(folder).find(|own| !has_database(own)).unwrap_or_default()
}

/// Moves the mission to a free name beside its own, such as `mission-2026-06-23`, and gives that.
pub fn put_aside(folder: &Path, day: &str) -> Result<PathBuf> {
    let folder = folder.canonicalize()?;
    let stem = format!("{}-{day}", folder.file_name().unwrap_or_default().display());
    let names = [stem.clone()].into_iter().chain((2..u32::MAX).map(|own| format!("{stem}-{own}")));
    let mut paths = names.map(|name| folder.with_file_name(name));
    let aside = paths.find(|own| !own.exists()).context("no name is free")?;
    fs::rename(&folder, &aside)?;
    // A link that led to the mission must lead to the next.
    _ = fs::create_dir(&folder);
    Ok(aside)
}

/// Lists the mission in this folder, and then those of its late flights.
pub fn with_late_flights(folder: &Path) -> Vec<PathBuf> {
    [folder.to_owned()]
        .into_iter()
        .chain(late_folders(folder).take_while(|own| has_database(own)))
        .collect()
}

pub fn lock_mission_folder(folder: &Path) -> Result<File> {
    lock(folder, LOCK_FILE, "scan or flight")
}

pub fn lock_ground_folder(folder: &Path) -> Result<File> {
    let locked = || {
        ensure!(
            !folder.join(DATABASE_FILE).exists(),
            "it already holds results of another kind; give another --out"
        );
        lock(folder, GROUND_LOCK_FILE, "`sarspot ground`")
    };
    locked().with_context(|| format!("cannot receive into {}", folder.display()))
}

/// Says whether a scan, a flight or a ground has this mission open to write.
pub fn is_being_written(folder: &Path) -> bool {
    let is_locked = |path: PathBuf| {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    is_locked(folder.join(LOCK_FILE)) || is_locked(folder.join("..").join(GROUND_LOCK_FILE))
}

/// The system lets go of the lock when the process ends, however it ends.
fn lock(folder: &Path, file: &str, holder: &str) -> Result<File> {
    let lock = fs::create_dir_all(folder)
        .and_then(|()| {
            File::options().write(true).create(true).truncate(false).open(folder.join(file))
        })
        .context("give another --out")?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!(Refusal(format!(
                "another {holder} is writing there; wait for it, or give another --out"
            )))
        }
        outcome => Ok(outcome.map(|()| lock)?),
    }
}
