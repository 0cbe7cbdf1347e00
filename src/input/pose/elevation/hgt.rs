//! An elevation model in one of SRTM's .hgt tiles.

use std::path::Path;

use anyhow::{Context, Result, ensure};
use glam::{DAffine2, dvec2};
use regex::Regex;

use super::limits::check_room;
use crate::geo::{Grid, METRES_A_DEGREE};

const HGT_VOID: i16 = i16::MIN;

/// A tile is a square of big-endian metres from north to south, named for its south-west corner.
pub fn read_hgt(path: &Path, room: u64) -> Result<Grid> {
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
