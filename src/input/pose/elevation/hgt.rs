//! An elevation model in one of SRTM's .hgt tiles.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use glam::{DAffine2, dvec2};
use regex::Regex;

use super::limits::check_room;
use crate::geo::{Georeference, Grid, METRES_A_DEGREE};

const HGT_VOID: i16 = i16::MIN;

pub fn read_hgt(path: &Path, room: u64) -> Result<Grid> {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    read_tile(&name, path.metadata()?.len(), File::open(path)?, room)
}

/// NASA's downloads hold one tile each, and some of them other files beside it.
pub fn read_zipped_hgt(path: &Path, room: u64) -> Result<Grid> {
    let mut zip = zip::ZipArchive::new(File::open(path)?)
        .context("it is a damaged zip file; download it again")?;
    let name_of = |index: usize| {
        let name = String::from_utf8_lossy(zip.by_index_raw(index).ok()?.name_raw()).to_lowercase();
        Some((index, name.rsplit(['/', '\\']).next()?.to_owned()))
    };
    let mut tiles: Vec<_> = (0..).map_while(name_of).collect();
    tiles.retain(|(_, name)| name.ends_with(".hgt") && !name.starts_with("._"));
    let [(index, name)] = &tiles[..] else {
        bail!("it is a zip file with {} .hgt tiles, and not one; unpack it first", tiles.len());
    };
    let tile = zip.by_index(*index)?;
    read_tile(name, tile.size(), tile, room)
}

/// A tile is a square of big-endian metres from north to south, named for its south-west corner.
fn read_tile(name: &str, size_bytes: u64, tile: impl Read, room: u64) -> Result<Grid> {
    let name = name.to_lowercase();
    let corner = Regex::new(r"(?-u)([ns])(\d\d)_?([ew])(\d\d\d)")?.captures(&name);
    let (_, [north, lat, east, lon]) = corner
        .context("only its name says where it lies; give it back its name, such as N46E007.hgt")?
        .extract();
    let signed = |degrees: &str, is_positive: bool| {
        degrees.parse().map(|size: f64| if is_positive { size } else { -size })
    };
    let north_west = dvec2(signed(lon, east == "e")?, signed(lat, north == "n")? + 1.0);
    check_room(size_bytes / 2, room)?;
    let mut bytes = Vec::new();
    // One byte more is asked for, so that a zip file's checksum is tested at its end.
    tile.take(size_bytes + 1)
        .read_to_end(&mut bytes)
        .context("it is damaged; download it again")?;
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
        georeference: Georeference {
            to_sample: DAffine2::from_scale(dvec2(per_degree, -per_degree))
                * DAffine2::from_translation(-north_west),
            projection: None,
            spacing_m: METRES_A_DEGREE / per_degree,
        },
    })
}
