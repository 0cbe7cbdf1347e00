//! The team's own map, as an MBTiles file of pictures.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rusqlite::{Connection, OpenFlags, OptionalExtension};
use serde::Serialize;

use super::folder::BASEMAP_FILE;
use crate::geo::WebTile;
use crate::input::map_picture::cut_into_tiles;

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
        Self::read(path).with_context(|| format!("cannot use the map {}", path.display()))
    }

    fn read(path: &Path) -> Result<Self> {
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
    }

    /// Gives the mission a copy of an MBTiles file, or the tiles of a GeoTIFF, in place of any map that it has.
    pub fn keep(file: &Path, mission: &Path) -> Result<()> {
        let (kept, unfinished) = (mission.join(BASEMAP_FILE), mission.join("basemap.part"));
        let copy = || {
            let mut start = Vec::new();
            File::open(file)?.take(6).read_to_end(&mut start)?;
            _ = fs::remove_file(&unfinished);
            if start == b"SQLite" {
                std::io::copy(&mut File::open(file)?, &mut File::create(&unfinished)?)?;
            } else {
                write_tiles(file, &unfinished)?;
            }
            Basemap::read(&unfinished)?;
            File::options().write(true).open(&unfinished)?.sync_all()?;
            anyhow::Ok(fs::rename(&unfinished, &kept)?)
        };
        let copied = copy().inspect_err(|_| _ = fs::remove_file(&unfinished));
        copied.with_context(|| format!("cannot use the map {}", file.display()))
    }

    /// The file counts its rows from the south.
    pub fn tile(&self, WebTile { zoom, column, row }: WebTile) -> Result<Option<Vec<u8>>> {
        let sql = "SELECT tile_data FROM tiles WHERE zoom_level = ?1 AND tile_column = ?2 AND tile_row = (1 << ?1) - 1 - ?3";
        Ok(connect(&self.path)?.query_row(sql, (zoom, column, row), |row| row.get(0)).optional()?)
    }
}

fn write_tiles(geotiff: &Path, mbtiles: &Path) -> Result<()> {
    let mut database = Connection::open(mbtiles)?;
    let tiles = database.transaction()?;
    tiles.execute_batch(
        "CREATE TABLE tiles (zoom_level INTEGER, tile_column INTEGER, tile_row INTEGER, tile_data BLOB);
        CREATE UNIQUE INDEX tile_index ON tiles (zoom_level, tile_column, tile_row)",
    )?;
    let cut = std::panic::AssertUnwindSafe(|| {
        cut_into_tiles(geotiff, |WebTile { zoom, column, row }, picture| {
            let sql = "INSERT INTO tiles VALUES (?1, ?2, (1 << ?1) - 1 - ?3, ?4)";
            Ok(tiles.execute(sql, (zoom, column, row, picture)).map(drop)?)
        })
    });
    // The tiff crate panics at some malformed files.
    std::panic::catch_unwind(cut).ok().context("it is malformed; export it again")??;
    Ok(tiles.commit()?)
}
