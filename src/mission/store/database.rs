//! Opens mission.db, and brings one from an earlier release up to date.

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

/// Also says whether the file holds a mission yet. It changes nothing in a file that is there.
///
/// The journal is SQLite's classic one: it keeps a mission in one file, and works on any card.
fn connect(folder: &Path, create: OpenFlags) -> Result<(Connection, bool)> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | create;
    let database = configured(Connection::open_with_flags(path_in(folder)?, flags)?)?;
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let (is_empty, version) = (pragma("page_count")? == 0, version(&database)?);
    ensure!(
        is_empty || pragma("application_id")? == APPLICATION_ID,
        "its {DATABASE_FILE} is not sarspot's"
    );
    ensure!(
        version <= SCHEMA_VERSION,
        Refusal(format!(
            "it is from a newer release (schema version {version}, where this one reads up to {SCHEMA_VERSION}), and is left as it is; upgrade sarspot"
        ))
    );
    Ok((database, !is_empty))
}

/// Fails for a database that is from a newer release, or is not ours.
pub fn check_version(folder: &Path) -> Result<()> {
    connect(folder, OpenFlags::empty()).map(drop)
}

/// Opens a mission that is there. An older one is migrated in its file if `may_migrate` and the
/// file can be written, and otherwise in a copy that can only be read.
pub fn open_existing(folder: &Path, may_migrate: impl FnOnce() -> bool) -> Result<Connection> {
    let (mut database, exists) = connect(folder, OpenFlags::empty())?;
    ensure!(exists, "its scan stopped before it began; run the scan again");
    if version(&database)? < SCHEMA_VERSION {
        let note = |error: &anyhow::Error| tracing::debug!("{}: {error:#}", folder.display());
        if !may_migrate() || migrate_and(&mut database, |_| Ok(())).inspect_err(note).is_err() {
            return migrated_copy(&path_in(folder)?, configured(Connection::open_in_memory()?)?);
        }
    }
    database.pragma_update(None, "foreign_keys", true)?;
    Ok(database)
}

/// Makes or migrates the database, and runs `begin`, which is told whether there was a mission.
///
/// All of it is one transaction, so a mission that `begin` refuses stays as it was.
pub fn open_to_write(
    folder: &Path,
    begin: impl FnOnce(&Transaction, bool) -> Result<()>,
) -> Result<Connection> {
    let (mut database, exists) = connect(folder, OpenFlags::SQLITE_OPEN_CREATE)?;
    migrate_and(&mut database, |transaction| {
        if !exists {
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        }
        begin(transaction, exists)
    })?;
    database.pragma_update(None, "foreign_keys", true)?;
    Ok(database)
}

fn migrate_and(
    database: &mut Connection,
    more: impl FnOnce(&Transaction) -> Result<()>,
) -> Result<()> {
    in_transaction(database, |transaction| migrate(transaction).and_then(|()| more(transaction)))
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
