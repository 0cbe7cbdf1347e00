//! The files and flights of a mission folder, and the locks that keep a second writer out.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

pub const DATABASE_FILE: &str = "mission.db";
pub const PREPARED_FILE: &str = "prepared.json";
pub const BASEMAP_FILE: &str = "basemap.mbtiles";
pub const DETECTIONS_FILE: &str = "detections.jsonl";
pub const CROPS_FOLDER: &str = "crops";
pub const ANNOTATED_FOLDER: &str = "annotated";
pub const FRAMES_FOLDER: &str = "frames";
pub const RECORDING_FOLDER: &str = "recording";
pub const TERRAIN_FOLDER: &str = "terrain";
pub const DOWNLOADS_FOLDER: &str = "downloads";
pub const LOGS_FOLDER: &str = "logs";
const FLIGHT_LOCK_FILE: &str = "scan.lock";
const GROUND_LOCK_FILE: &str = "ground.lock";
const MISSION_LOCK_FILE: &str = "mission.lock";
/// A flight that is not at the top of its mission is in a folder with such a start, and a number.
const FLIGHT_PREFIXES: [&str; 3] = ["flight-", "aircraft-", "late-"];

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

fn has_ground(folder: &Path) -> bool {
    folder.join(GROUND_LOCK_FILE).exists()
}

/// Says whether `review` can open this folder.
pub fn is_mission(folder: &Path) -> bool {
    has_database(folder) || has_ground(folder) || folder.join(PREPARED_FILE).exists()
}

/// Says whether a folder holds a mission's own files, which must not be searched as photos.
pub fn is_own_output(folder: &Path) -> bool {
    let names = [CROPS_FOLDER, ANNOTATED_FOLDER, TERRAIN_FOLDER, DOWNLOADS_FOLDER, LOGS_FOLDER];
    names.iter().any(|name| folder.ends_with(name)) && is_mission(&folder.with_file_name("."))
}

/// Refuses results that belong to no mission, and so could not be made again.
pub fn refuse_other_results(folder: &Path) -> Result<()> {
    let exists = |name: &&str| folder.join(name).symlink_metadata().is_ok();
    ensure!(
        is_mission(folder) || ![DETECTIONS_FILE, CROPS_FOLDER, ANNOTATED_FOLDER].iter().any(exists),
        Refusal(format!(
            "{} already holds results, which are left as they are; give another --out, or move them away",
            folder.display()
        ))
    );
    Ok(())
}

fn has_flight_name(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy();
    FLIGHT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        && name.ends_with(|letter: char| letter.is_ascii_digit())
}

/// Gives the mission that this folder is a flight of, or else the folder itself.
pub fn mission_folder_of(folder: &Path) -> PathBuf {
    let whole = folder.canonicalize().unwrap_or_else(|_| folder.to_owned());
    let mission = whole.parent().filter(|parent| has_flight_name(&whole) && is_mission(parent));
    mission.unwrap_or(folder).to_owned()
}

/// The flight at the top comes first, and the others by name.
pub fn flight_folders(mission: &Path) -> Result<Vec<PathBuf>> {
    if !is_mission(mission) {
        return Ok(Vec::new());
    }
    let entries = fs::read_dir(mission)?.map(|entry| Ok(entry?.path()));
    let mut folders = entries.collect::<Result<Vec<_>>>()?;
    // A ground's flights may have been renamed. An earlier release made each as NAME.new first.
    let is_grounds = has_ground(mission);
    folders.retain(|folder| {
        has_flight_name(folder)
            || is_grounds && folder.extension().is_none_or(|extension| extension != "new")
    });
    folders.sort();
    folders.insert(0, mission.to_owned());
    folders.retain(|folder| has_database(folder));
    Ok(folders)
}

/// Gives the first of `STEM-first`, `STEM-(first + 1)` and so on that holds no flight.
pub fn free_flight_folder(mission: &Path, stem: &str, first: u32) -> PathBuf {
    let mut folders = (first..u32::MAX).map(|number| mission.join(format!("{stem}-{number}")));
    folders.find(|folder| !has_database(folder)).unwrap_or_default()
}

/// Says whether a new flight may take the top of the mission's folder.
pub fn is_top_free(mission: &Path) -> bool {
    !has_database(mission) && !has_ground(mission)
}

/// Moves the mission to a free name beside its own, such as `mission-2026-06-23`, and gives that.
pub fn put_aside(folder: &Path, day: &str) -> Result<PathBuf> {
    let folder = folder.canonicalize()?;
    let stem = format!("{}-{day}", folder.file_name().unwrap_or_default().display());
    let numbered = (2..u32::MAX).map(|number| format!("{stem}-{number}"));
    let mut paths =
        [stem.clone()].into_iter().chain(numbered).map(|name| folder.with_file_name(name));
    let aside = paths.find(|path| !path.exists()).context("no name is free")?;
    fs::rename(&folder, &aside)?;
    // A link that led to the mission must lead to the next.
    _ = fs::create_dir(&folder);
    Ok(aside)
}

/// Lists the missions that were put aside from this folder, with the oldest first.
pub fn missions_put_aside(folder: &Path) -> Result<Vec<PathBuf>> {
    let folder = folder.canonicalize()?;
    let stem = format!("{}-", folder.file_name().unwrap_or_default().display());
    let is_put_aside = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        name.strip_prefix(&stem)
            .and_then(|rest| rest.get(..10)?.parse::<jiff::civil::Date>().ok())
            .is_some()
    };
    let beside = fs::read_dir(folder.join(".."))?
        .flatten()
        .map(|entry| folder.with_file_name(entry.file_name()));
    let mut missions: Vec<_> = beside.filter(is_put_aside).collect();
    missions.sort();
    Ok(missions)
}

/// Keeps any other run, and any placing, out of one flight.
pub fn lock_flight(folder: &Path) -> Result<File> {
    try_lock(folder, FLIGHT_LOCK_FILE, "scan or flight")
}

pub fn lock_ground(mission: &Path) -> Result<File> {
    try_lock(mission, GROUND_LOCK_FILE, "`sarspot ground`")
}

/// It is held only while a flight joins or something is prepared, so this waits for it.
pub fn lock_mission(mission: &Path) -> Result<File> {
    let lock = lock_file(mission, MISSION_LOCK_FILE)?;
    Ok(lock.lock().map(|()| lock)?)
}

/// Says whether a scan, a flight or a ground has this flight open to write.
pub fn is_being_written(folder: &Path) -> bool {
    let is_locked = |path: PathBuf| {
        File::open(path)
            .is_ok_and(|file| matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock)))
    };
    is_locked(folder.join(FLIGHT_LOCK_FILE)) || is_locked(folder.join("..").join(GROUND_LOCK_FILE))
}

/// The system lets go of a lock when the process ends, however it ends.
fn lock_file(folder: &Path, name: &str) -> Result<File> {
    let open =
        |()| File::options().write(true).create(true).truncate(false).open(folder.join(name));
    fs::create_dir_all(folder).and_then(open).context("give another --out")
}

fn try_lock(folder: &Path, name: &str, holder: &str) -> Result<File> {
    let lock = lock_file(folder, name)?;
    match lock.try_lock() {
        Err(TryLockError::WouldBlock) => {
            bail!(Refusal(format!(
                "another {holder} is writing there; wait until it has stopped, or give another --out"
            )))
        }
        outcome => Ok(outcome.map(|()| lock)?),
    }
}
