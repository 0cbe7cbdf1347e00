//! Makes or opens a flight's mission.db, and brings one from an earlier release up to date.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::folder::{DATABASE_FILE, Refusal};
use super::migrations::{SCHEMA_VERSION, migrate, migrated_copy, version};
use crate::system::path_for_library;

/// These bytes spell "SARS", and mark the file as ours.
const APPLICATION_ID: i64 = 0x5341_5253;
/// A scan and a reviewer take turns with the file, each for a moment.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// A flight is made under this name first, so that a reader never finds half of one.
const UNFINISHED_FILE: &str = "mission.db.new";

/// An earlier release made the file, and was stopped before it stored anything.
#[derive(Debug, thiserror::Error)]
#[error("its scan stopped before it began; run the scan again")]
pub struct NotBegun;

/// The path is absolute, so that a name that starts with `file:` is not read as a URI.
fn path_in(folder: &Path) -> std::io::Result<PathBuf> {
    Ok(path_for_library(folder)?.join(DATABASE_FILE))
}

/// A migration may empty or rebuild a table, so keys are enforced only once it is done.
fn configured(database: Connection) -> Result<Connection> {
    database.busy_timeout(BUSY_TIMEOUT)?;
    database.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = OFF; PRAGMA trusted_schema = OFF",
    )?;
    Ok(database)
}

/// It changes nothing in the file.
///
/// The journal is SQLite's classic one: it keeps a flight in one file, and works on any card.
fn connect(folder: &Path) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE;
    let database = configured(Connection::open_with_flags(path_in(folder)?, flags)?)?;
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    ensure!(pragma("page_count")? > 0, NotBegun);
    ensure!(pragma("application_id")? == APPLICATION_ID, "its {DATABASE_FILE} is not sarspot's");
    let version = version(&database)?;
    ensure!(
        version <= SCHEMA_VERSION,
        Refusal(format!(
            "it is from a newer release (schema version {version}, where this one reads up to {SCHEMA_VERSION}), and is left as it is; upgrade sarspot"
        ))
    );
    Ok(database)
}

/// What happens to a database from an earlier release when it is opened.
#[derive(Clone, Copy, PartialEq)]
pub enum Older {
    /// It is migrated in its file, or else the opening fails.
    Migrate,
    /// It is migrated in its file if that can be written, and otherwise as for `Copy`.
    MigrateOrCopy,
    /// It is migrated in a copy that can only be read.
    Copy,
}

pub fn open(folder: &Path, older: impl FnOnce() -> Older) -> Result<Connection> {
    let mut database = connect(folder)?;
    if version(&database)? < SCHEMA_VERSION {
        let copy = || migrated_copy(&path_in(folder)?, configured(Connection::open_in_memory()?)?);
        match older() {
            Older::Migrate => in_transaction(&mut database, migrate)?,
            Older::Copy => return copy(),
            Older::MigrateOrCopy => {
                if let Err(error) = in_transaction(&mut database, migrate) {
                    tracing::debug!("{}: {error:#}", folder.display());
                    return copy();
                }
            }
        }
    }
    database.pragma_update(None, "foreign_keys", true)?;
    Ok(database)
}

/// The database appears in the folder with all that `fill` wrote, or not at all.
pub fn create(folder: &Path, fill: impl FnOnce(&Transaction) -> Result<()>) -> Result<()> {
    fs::create_dir_all(folder)?;
    let unfinished = path_in(folder)?.with_file_name(UNFINISHED_FILE);
    _ = fs::remove_file(&unfinished);
    let mut database = configured(Connection::open(&unfinished)?)?;
    database.pragma_update(None, "journal_mode", "MEMORY")?;
    in_transaction(&mut database, |database| {
        migrate(database)?;
        database.pragma_update(None, "application_id", APPLICATION_ID)?;
        fill(database)
    })?;
    drop(database);
    fs::rename(unfinished, folder.join(DATABASE_FILE))?;
    for changed in [folder, &folder.join("..")] {
        _ = File::open(changed).and_then(|folder| folder.sync_all());
    }
    Ok(())
}

/// What `write` does is on disk, whole, when this returns. If it fails, none of it is.
pub fn in_transaction<T>(
    database: &mut Connection,
    write: impl FnOnce(&Transaction) -> Result<T>,
) -> Result<T> {
    let attempt = || {
        let transaction = database.transaction_with_behavior(TransactionBehavior::Immediate)?;
        let written = write(&transaction)?;
        transaction.commit()?;
        Ok(written)
    };
    attempt().map_err(in_plain_words)
}

/// SQLite reports a quota, and some file systems' lack of room, as a mere error in writing.
fn in_plain_words(error: anyhow::Error) -> anyhow::Error {
    match error.downcast_ref::<rusqlite::Error>().and_then(rusqlite::Error::sqlite_error_code) {
        Some(ErrorCode::DiskFull) => anyhow!("the disk is full"),
        Some(ErrorCode::SystemIoFailure) => anyhow!("the disk is full, or failing"),
        _ => error,
    }
}
