//! The schema, as numbered steps. A new database takes them all, and an older one those it lacks.
//!
//! A released step never changes. To alter the schema, add the next file to `STEPS`, and add
//! databases of the version before it to the fixtures that tests/cli/migrations.rs reads.

use std::path::Path;

use anyhow::{Context, Result};
use rusqlite::{Connection, Transaction};

/// The step at index `n` turns version `n` into version `n + 1`.
const STEPS: [&str; 5] = [
    include_str!("1.sql"),
    include_str!("2.sql"),
    include_str!("3.sql"),
    include_str!("4.sql"),
    include_str!("5.sql"),
];
pub const SCHEMA_VERSION: u32 = STEPS.len() as u32;
/// These hold nearly all of a mission's bytes, so a copy reads them from the file. A step that
/// alters one of them must take it off this list.
const PICTURE_TABLES: [&str; 2] = ["crops", "overviews"];

pub fn version(database: &Connection) -> rusqlite::Result<u32> {
    database.pragma_query_value(None, "user_version", |row| row.get(0))
}

/// The steps and the new version number go in together, so a crash leaves the old version whole.
pub fn migrate(database: &Transaction) -> Result<()> {
    // Another program may have migrated it while this one waited for its turn.
    let from = version(database)?;
    for (step, to) in STEPS.iter().zip(1..).skip(from as usize) {
        let migrated = database
            .execute_batch(step)
            .and_then(|()| database.pragma_update(None, "user_version", to));
        migrated.with_context(|| format!("cannot bring it to schema version {to}"))?;
    }
    Ok(())
}

/// Gives a migrated copy in memory, for reading only, and leaves the file at `path` as it is.
pub fn migrated_copy(path: &Path, mut copy: Connection) -> Result<Connection> {
    copy.execute("ATTACH ? AS stored", [path.as_os_str().as_encoded_bytes()])?;
    let database = copy.transaction()?;
    let listed = "SELECT type, tbl_name, sql FROM stored.sqlite_schema
        WHERE type IN ('table', 'index', 'view') AND name NOT LIKE 'sqlite%' ORDER BY type DESC";
    let parts: Vec<(String, String, String)> =
        database.prepare(listed)?.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
    for (kind, table, create) in parts {
        if PICTURE_TABLES.contains(&table.as_str()) {
            continue;
        }
        database.execute(&create, [])?;
        if kind == "table" {
            let table = table.replace('"', "\"\"");
            let fill = format!(r#"INSERT INTO main."{table}" SELECT * FROM stored."{table}""#);
            database.execute(&fill, [])?;
        }
    }
    let from: u32 = database.query_row("PRAGMA stored.user_version", [], |row| row.get(0))?;
    database.pragma_update(None, "user_version", from)?;
    migrate(&database)?;
    database.commit()?;
    // A verdict that went into the copy would be lost without a word.
    copy.pragma_update(None, "query_only", true)?;
    Ok(copy)
}
