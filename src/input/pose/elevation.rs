//! Reads elevation models: SRTM's .hgt tiles here, and GeoTIFF beside.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};
use glam::{DAffine2, dvec2};
use regex::Regex;

use super::geotiff::read_geotiff;
use crate::geo::{Grid, Terrain};

/// 1 GB in memory: 19 of SRTM's finest tiles, or 250 km² at 1 m.
pub const MAX_SAMPLES: u64 = 250_000_000;
pub const METRES_A_DEGREE: f64 = 111_000.0;
const HGT_VOID: i16 = i16::MIN;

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

pub fn check_room(samples: u64, room: u64) -> Result<()> {
    ensure!(
        samples <= room,
        "the models together are over the limit of {MAX_SAMPLES} samples; cut them down to the search area"
    );
    Ok(())
}

/// A square of big-endian metres from north to south, named for its south-west corner.
fn read_hgt(path: &Path, room: u64) -> Result<Grid> {
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let corner = Regex::new(r"(?-u)([ns])(\d\d)_?([ew])(\d\d\d)")?.captures(&name);
    let (_, [north, lat, east, lon]) = corner
        .context("only its name says where it lies; give it back its name, such as N46E007.hgt")?
        .extract();
    let signed = |degrees: &str, is_positive: bool| {
        degrees.parse().map(|size: f64| if is_positive { size } else { -size })
    };
    let north_west = dvec2(signed(lon, east == "e")?, signed(lat, north == "n")? + 1.0);
    check_room(path.metadata()?.len() / 2, room)?;
    let bytes = std::fs::read(path)?;
    let columns = (bytes.len() / 2).isqrt();
    ensure!(
        columns > 1 && 2 * columns * columns == bytes.len(),
        "it is not a whole square of samples; download it again"
    );
    let elevation_m = |&pair| {
        Some(i16::from_be_bytes(pair))
            .filter(|&metres| metres != HGT_VOID)
            .map_or(f32::NAN, f32::from)
    };
    let per_degree = (columns - 1) as f64;
    Ok(Grid {
        columns,
        elevations_m: bytes.as_chunks().0.iter().map(elevation_m).collect(),
        to_sample: DAffine2::from_scale(dvec2(per_degree, -per_degree))
            * DAffine2::from_translation(-north_west),
        projection: None,
        spacing_m: METRES_A_DEGREE / per_degree,
    })
}
