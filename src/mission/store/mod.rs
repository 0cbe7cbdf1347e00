//! The mission folder: what was searched, what was found, and what people made of it.
//!
//! The database is the record. A frame goes in with its sightings and alerts in one transaction,
//! so a crash leaves a mission that is whole up to some frame, from which the scan can go on.

mod columns;
mod copies;
mod flight_writer;
mod ground_writer;
mod reader;
mod rows;
mod verdicts;
mod writer;

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use rusqlite::{Connection, OpenFlags};

pub use flight_writer::{FRAMES_FOLDER, FlightWriter, History};
pub use ground_writer::{GroundWriter, lock_ground_folder};
pub use reader::{Kind, Mission};
pub use rows::{
    AlertRow, FrameFacts, LocatedFrame, Outcome, SightingRow, SourceRow, TrackedSighting,
};
pub use verdicts::{Judgement, Verdict};
pub use writer::{MissionSetup, MissionWriter, Refusal};

pub const ANNOTATED_FOLDER: &str = "annotated";
const DATABASE_FILE: &str = "mission.db";
const SCHEMA_VERSION: i64 = 1;
/// "SARS", which marks the file as ours.
const APPLICATION_ID: i64 = 0x5341_5253;
/// A scan and a reviewer take turns with the file, each for a moment.
const BUSY_TIMEOUT: Duration = Duration::from_secs(60);

/// Whether a folder holds pictures that a scan made, which must not be searched as photos.
pub fn is_own_output(folder: &Path) -> bool {
    let has_own_name = folder.ends_with(copies::CROPS_FOLDER) || folder.ends_with(ANNOTATED_FOLDER);
    has_own_name && folder.with_file_name(DATABASE_FILE).exists()
}

/// Also says whether the file holds a mission yet.
///
/// The journal is SQLite's classic one: it keeps a mission in one file, and works on any card.
fn connect(folder: &Path, create: OpenFlags) -> Result<(Connection, bool)> {
    // Absolute, so that a name that starts with `file:` is not read as a URI.
    let path = std::path::absolute(folder.join(DATABASE_FILE))?;
    let database = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | create)?;
    database.busy_timeout(BUSY_TIMEOUT)?;
    database.execute_batch(
        "PRAGMA synchronous = EXTRA; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF",
    )?;
    let pragma = |name| database.pragma_query_value(None, name, |row| row.get::<_, i64>(0));
    let (is_empty, version) = (pragma("page_count")? == 0, pragma("user_version")?);
    ensure!(
        is_empty || pragma("application_id")? == APPLICATION_ID,
        "its {DATABASE_FILE} is not sarspot's"
    );
    ensure!(
        version <= SCHEMA_VERSION,
        "it has schema version {version}, and this sarspot reads up to {SCHEMA_VERSION}; upgrade sarspot"
    );
    Ok((database, !is_empty))
}
