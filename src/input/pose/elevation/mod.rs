//! Reads elevation models, from SRTM's .hgt tiles or from GeoTIFF.

mod geotiff;
mod hgt;
mod limits;
mod units;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail, ensure};
use walkdir::WalkDir;

use crate::geo::Terrain;
use geotiff::read_geotiff;
use hgt::{read_hgt, read_zipped_hgt};
use limits::MAX_SAMPLES;

/// Lists the files, with those below each folder that may be elevation models.
pub fn terrain_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let is_model = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
        // macOS leaves such a twin beside each file on a stick.
        !name.starts_with("._")
            && [".hgt", ".hgt.zip", ".tif", ".tiff"].iter().any(|ending| name.ends_with(ending))
    };
    let mut files = Vec::new();
    for path in paths {
        if !path.is_dir() {
            files.push(path.clone());
            continue;
        }
        let below = WalkDir::new(path).sort_by_file_name().into_iter();
        let mut below = below.map(|entry| Ok(entry?.into_path())).collect::<Result<Vec<_>>>()?;
        below.retain(|file| is_model(file) && file.is_file());
        ensure!(
            !below.is_empty(),
            "{} holds no elevation model; give SRTM .hgt or .hgt.zip files, or GeoTIFF",
            path.display()
        );
        files.extend(below);
    }
    Ok(files)
}

pub fn read_terrain(paths: &[PathBuf]) -> Result<Terrain> {
    let (mut grids, mut room) = (Vec::new(), MAX_SAMPLES);
    for path in &terrain_files(paths)? {
        let read = || match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("hgt") => read_hgt(path, room),
            Some("zip") => read_zipped_hgt(path, room),
            Some("gz") => bail!("it is compressed; unpack it first"),
            _ => read_geotiff(path, room),
        };
        let grid =
            std::panic::catch_unwind(read).unwrap_or_else(|_| Err(anyhow!("it is malformed")));
        let grid =
            grid.with_context(|| format!("cannot use the elevation model {}", path.display()))?;
        room -= grid.elevations_m.len() as u64;
        grids.push(grid);
    }
    Ok(Terrain::new(grids))
}
