//! Map tiles from an MBTiles file.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde::Serialize;

#[derive(Serialize)]
pub struct Basemap {
    #[serde(skip)]
    path: PathBuf,
    min_zoom: u8,
    max_zoom: u8,
    attribution: Option<String>,
}

fn connect(path: &Path) -> rusqlite::Result<Connection> {
    Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
}

impl Basemap {
    pub fn open(path: &Path) -> Result<Self> {
        let open = || {
            let path = std::path::absolute(path)?;
            let tiles = connect(&path)?;
            let facts = "SELECT (SELECT min(zoom_level) FROM tiles), (SELECT max(zoom_level) FROM tiles), tile_data FROM tiles LIMIT 1";
            let (min_zoom, max_zoom, first): (u8, u8, Vec<u8>) = tiles
                .query_row(facts, [], |row| row.try_into())
                .context("it is not an MBTiles file with tiles in it")?;
            ensure!(
                image::guess_format(&first).is_ok(),
                "its tiles are vectors; give a file of PNG, JPEG or WebP tiles"
            );
            let attribution = tiles
                .query_row("SELECT value FROM metadata WHERE name = 'attribution'", [], |row| {
                    row.get(0)
                })
                .ok();
            Ok(Basemap { path, min_zoom, max_zoom, attribution })
        };
        open().with_context(|| format!("cannot use the map {}", path.display()))
    }

    /// `row` counts from the north, as on the web; the file counts from the south.
    pub fn tile(&self, zoom: u8, column: u32, row: u32) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT tile_data FROM tiles WHERE zoom_level = ?1 AND tile_column = ?2 AND tile_row = (1 << ?1) - 1 - ?3";
        Ok(connect(&self.path)?.query_row(sql, (zoom, column, row), |row| row.get(0)).optional()?)
    }
}
