//! The elevation models and the launch point that a mission was searched with, for the next plan.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sha2::{Digest, Sha256};

use super::columns::{json, optional_json};
use super::folder::TERRAIN_FOLDER;
use super::reader::FlightRecord;
use crate::geo::LatLon;
use crate::input::footage::{files_below, has_extension};

/// GDAL may keep the heights' unit in a file with this ending.
const SIDECAR_EXTENSION: &str = "aux.xml";
const UNFINISHED_EXTENSION: &str = "part";

/// A tile's name says where it lies, so each keeps its name, in a folder that is named for its contents.
pub fn keep_terrain(mission: &Path, files: &[PathBuf]) -> Result<()> {
    for file in files {
        let bytes = fs::read(file)?;
        let digest = hex::encode(&Sha256::digest(&bytes)[..4]);
        let folder = mission.join(TERRAIN_FOLDER).join(digest);
        let kept = folder.join(file.file_name().context("it has no name")?);
        if !kept.exists() {
            fs::create_dir_all(folder)?;
            let [sidecar, own] =
                [file, &kept].map(|own| own.with_added_extension(SIDECAR_EXTENSION));
            if sidecar.exists() {
                fs::copy(sidecar, own)?;
            }
            let unfinished = kept.with_added_extension(UNFINISHED_EXTENSION);
            fs::write(&unfinished, bytes).and_then(|()| fs::rename(unfinished, kept))?;
        }
    }
    Ok(())
}

impl FlightRecord {
    /// A mission from before schema 4 has no copies, and only names files that may still be there.
    pub fn terrain_files(&self) -> Result<Vec<PathBuf>> {
        let mut files = files_below(&self.folder.join(TERRAIN_FOLDER)).unwrap_or_default();
        files.retain(|own| !has_extension(own, &["xml", UNFINISHED_EXTENSION]));
        if files.is_empty() {
            let sql = "SELECT ifnull(settings -> '$.flight.terrain', '[]') AS named FROM mission";
            files = self.database.query_row(sql, [], |row| json(row, "named"))?;
            files.retain(|own| own.is_file());
        }
        Ok(files)
    }

    /// Gives the launch point that was set, or else the last one that a frame knew.
    pub fn launch(&self) -> Result<Option<LatLon>> {
        let sql = "SELECT coalesce(settings ->> '$.flight.launch', (SELECT view ->> '$.pose.launch' AS own
            FROM frames WHERE own NOT NULL ORDER BY id DESC LIMIT 1)) AS launch FROM mission";
        Ok(self.database.query_row(sql, [], |row| optional_json(row, "launch"))?)
    }
}
