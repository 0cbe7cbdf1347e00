//! What a mission says about itself: what made it, from which files, and with which settings.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use rusqlite::{Transaction, params};
use serde::{Deserialize, Serialize};

use super::columns::{Json, path_value};
use super::folder::LEFT_ALONE;
use crate::domain::{Run, now_s};
use crate::geo::SearchArea;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    #[default]
    Scan,
    Flight,
    /// This is what the ground heard of one flight, or of one scan.
    Received,
}

#[derive(Default)]
pub struct MissionSetup {
    pub kind: Kind,
    /// A received mission came from this aircraft.
    pub system_id: Option<u8>,
    /// This names the mission's alerts on the radio. A flight's alerts each have their own.
    pub run: Option<Run>,
    pub model: String,
    pub model_sha256: String,
    /// A scan that one of these models began may go on with this one.
    pub replaced_sha256: &'static [&'static str],
    /// This records all else that shapes the results. A scan resumes only with the same.
    pub settings: serde_json::Value,
    /// Each has a name and a path.
    pub sources: Vec<(String, PathBuf)>,
    /// These files are footage of a format that cannot be searched.
    pub unsupported: Vec<String>,
    /// A flight's recording that is scanned lacks these runs of frames.
    pub unrecorded: Vec<String>,
    /// The mission keeps a copy of each of these elevation models.
    pub terrain: Vec<PathBuf>,
    /// If there are any, they replace those that the mission has.
    pub areas: Vec<SearchArea>,
}

impl MissionSetup {
    fn source_sizes(&self) -> impl Iterator<Item = (String, i64)> {
        let bytes_of = |path: &PathBuf| path.metadata().map_or(0, |file| file.len() as i64);
        self.sources.iter().map(move |(name, path)| (name.clone(), bytes_of(path)))
    }

    pub(super) fn insert(&self, database: &Transaction) -> Result<()> {
        database.execute(
            "INSERT INTO mission
                (uid, sarspot, started_s, model, model_sha256, settings, is_finished, kind, system_id, run)
             VALUES (lower(hex(randomblob(8))), ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![
                env!("CARGO_PKG_VERSION"),
                now_s(),
                self.model,
                self.model_sha256,
                Json(&self.settings),
                // The ground never learns that a flight is over, and all that it has is whole.
                self.kind == Kind::Received,
                Json(self.kind),
                self.system_id,
                self.run.map(Run::number),
            ],
        )?;
        let mut insert =
            database.prepare("INSERT INTO sources (id, name, path, bytes) VALUES (?, ?, '', ?)")?;
        for (id, (name, bytes)) in (0..).zip(self.source_sizes()) {
            insert.execute(params![id, name, bytes])?;
        }
        Ok(())
    }

    pub(super) fn update_areas(&self, database: &Transaction) -> Result<()> {
        if !self.areas.is_empty() {
            database.execute("UPDATE mission SET areas = ?", [Json(&self.areas)])?;
        }
        Ok(())
    }

    /// The card may be mounted somewhere else than at the last start, and a bad file may have been copied again.
    pub(super) fn update_footage(&self, database: &Transaction) -> Result<()> {
        let mut update = database.prepare("UPDATE sources SET path = ?, bytes = ? WHERE id = ?")?;
        for (id, ((_, path), (_, bytes))) in (0..).zip(self.sources.iter().zip(self.source_sizes()))
        {
            update.execute(params![path_value(&std::path::absolute(path)?), bytes, id])?;
        }
        let sql = "UPDATE mission SET (unsupported, unrecorded) = (?, ?)";
        database.execute(sql, [Json(&self.unsupported), Json(&self.unrecorded)])?;
        Ok(())
    }

    /// Fails unless the database holds a scan with this very setup, that is unfinished or has unread files.
    pub(super) fn check_resumable(&self, database: &Transaction) -> Result<()> {
        let sql = "SELECT is_finished, model_sha256, settings FROM mission";
        let (is_finished, sha256, Json(settings)): (bool, String, Json<serde_json::Value>) =
            database.query_row(sql, [], |row| row.try_into())?;
        let mut query = database.prepare(
            "SELECT name, bytes, id IN (SELECT source_id FROM frames
                WHERE outcome IN ('damaged', 'not-searched') AND NOT is_superseded)
             FROM sources ORDER BY id",
        )?;
        let stored: Vec<(String, i64, bool)> =
            query.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        let is_same = |((name, bytes, is_unread), own): (&(String, i64, bool), (String, i64))| {
            *name == own.0 && (*is_unread || *bytes == own.1)
        };
        let others = [
            (
                stored.len() == self.sources.len()
                    && stored.iter().zip(self.source_sizes()).all(is_same),
                "other files".to_owned(),
            ),
            (
                sha256 == self.model_sha256 || self.replaced_sha256.contains(&sha256.as_str()),
                "another model".to_owned(),
            ),
            (settings == self.settings, format!("the settings {settings}")),
        ];
        let may_retry =
            stored.iter().any(|source| source.2) && others.iter().all(|(is_same, _)| *is_same);
        ensure!(!is_finished || may_retry, "it already holds results, {LEFT_ALONE}");
        if let Some((_, other)) = others.into_iter().find(|(is_same, _)| !is_same) {
            bail!(
                "it holds an unfinished scan with {other}; resume that with the same command, or give another --out"
            );
        }
        Ok(database.execute_batch("UPDATE mission SET is_finished = 0")?)
    }
}
