//! Reads elevation models, from SRTM's .hgt tiles or from GeoTIFF.

mod geotiff;
mod hgt;
mod limits;
mod units;

use std::path::PathBuf;

use anyhow::{Context, Result, anyhow, bail};

use crate::geo::Terrain;
use geotiff::read_geotiff;
use hgt::read_hgt;
use limits::MAX_SAMPLES;

pub fn read_terrain(paths: &[PathBuf]) -> Result<Terrain> {
    let (mut grids, mut room) = (Vec::new(), MAX_SAMPLES);
    for path in paths {
        let read = || match path.extension().unwrap_or_default().to_ascii_lowercase().to_str() {
            Some("hgt") => read_hgt(path, room),
            Some("zip" | "gz") => bail!("it is compressed; unpack it first"),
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
