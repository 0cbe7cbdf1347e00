//! Tells whether anything in a mission has changed, without reading it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::Result;
use rusqlite::{Connection, OpenFlags};

use super::folder::{
    BASEMAP_FILE, DATABASE_FILE, PREPARED_FILE, flight_folders, mission_folder_of,
};
use super::reader::FlightRecord;
use crate::system::path_for_library;

/// A file's date may be too coarse to show a commit, and SQLite's count does not show that the file was replaced.
///
/// Only SQLite may open a database. On Unix, closing a plain file of it would drop the locks of every
/// connection in this process.
struct Watched {
    modified: Option<SystemTime>,
    database: Option<Connection>,
    data_version: Option<i64>,
}

pub struct ChangeWatch {
    folders: Vec<PathBuf>,
    files: HashMap<PathBuf, Watched>,
    count: u64,
}

fn modified(path: &Path) -> Option<SystemTime> {
    path.metadata().and_then(|file| file.modified()).ok()
}

fn data_version(database: Option<&Connection>) -> Option<i64> {
    database?.pragma_query_value(None, "data_version", |row| row.get(0)).ok()
}

impl Watched {
    fn of(path: &Path) -> Self {
        let open = || {
            Connection::open_with_flags(
                path_for_library(path).ok()?,
                OpenFlags::SQLITE_OPEN_READ_ONLY,
            )
            .ok()
        };
        let (modified, database) =
            (modified(path), path.ends_with(DATABASE_FILE).then(open).flatten());
        Watched { modified, data_version: data_version(database.as_ref()), database }
    }
}

impl ChangeWatch {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        ChangeWatch { folders, files: HashMap::new(), count: 0 }
    }

    /// It rises whenever anything has been written since it was last asked for.
    pub fn count(&mut self) -> Result<u64> {
        let mut paths = Vec::new();
        for folder in self.folders.iter().map(|folder| mission_folder_of(folder)) {
            paths.extend(
                flight_folders(&folder)?.into_iter().map(|flight| flight.join(DATABASE_FILE)),
            );
            paths.extend([PREPARED_FILE, BASEMAP_FILE].map(|name| folder.join(name)));
        }
        let before = self.files.len();
        self.files.retain(|path, file| {
            paths.contains(path)
                && modified(path) == file.modified
                && data_version(file.database.as_ref()) == file.data_version
        });
        let kept = self.files.len();
        for path in paths {
            self.files.entry(path).or_insert_with_key(|path| Watched::of(path));
        }
        self.count += u64::from(kept < before || kept < self.files.len());
        Ok(self.count)
    }
}

impl FlightRecord {
    /// This differs whenever its coverage may have changed. Nothing that a reviewer does changes it.
    pub fn coverage_version(&self) -> Result<String> {
        let sql = "SELECT json_array(uid, times_placed, positions, launch, unsupported, unrecorded,
            (SELECT max(id) FROM frames), (SELECT max(id) FROM coverage), (SELECT max(id) FROM sources),
            (SELECT group_concat(is_finished) FROM runs)) FROM mission";
        self.value(sql, [])
    }
}
