//! Opens a map file of any kind. A KMZ is a zip file with KML files in it.

use std::fs;
use std::io::{Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use super::drawn::Drawing;
use super::{geojson, markup};
use crate::domain::{check_size, decode_markup};

const MAX_MIB: u64 = 64;
const MOST_ZIPPED_FILES: usize = 10_000;
const MOST_ZIPPED_THINGS: usize = 500_000;

/// What has no name takes the file's. The links that are left lead out of the file.
pub fn read_drawing(path: &Path) -> Result<Drawing> {
    check_size(path, MAX_MIB)?;
    let bytes = fs::read(path)?;
    let mut drawing = if bytes.starts_with(b"PK") { unzipped(bytes)? } else { parsed(bytes)? };
    for thing in drawing.things.iter_mut().filter(|thing| thing.name.trim().is_empty()) {
        thing.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(drawing)
}

fn parsed(bytes: Vec<u8>) -> Result<Drawing> {
    let text = decode_markup(&bytes);
    drop(bytes);
    match text.trim_start() {
        json if json.starts_with(['{', geojson::RECORD_SEPARATOR]) => geojson::read(json),
        xml if xml.starts_with('<') => markup::read(xml),
        _ => bail!("it is not GeoJSON, KML, KMZ or GPX; export the area as one of those"),
    }
}

/// Every KML file is read, whether or not the first links to it.
fn unzipped(bytes: Vec<u8>) -> Result<Drawing> {
    let damaged = "it is a damaged zip file; export it again";
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).context(damaged)?;
    ensure!(
        zip.len() <= MOST_ZIPPED_FILES,
        "it is over the limit of {MOST_ZIPPED_FILES} files; export only the areas"
    );
    let (mut whole, mut names, mut room) = (Drawing::default(), Vec::new(), MAX_MIB << 20);
    for index in 0..zip.len() {
        let entry = zip.by_index(index).context(damaged)?;
        let name = last_part(&String::from_utf8_lossy(entry.name_raw()));
        // macOS adds a twin to each file, which holds no map.
        if !name.ends_with(".kml") || name.starts_with("._") {
            continue;
        }
        let mut bytes = Vec::new();
        let length = entry.take(room + 1).read_to_end(&mut bytes).context(damaged)?;
        room = room
            .checked_sub(length as u64)
            .with_context(|| format!("its KML is over the limit of {MAX_MIB} MiB"))?;
        let part = parsed(bytes).with_context(|| name.clone())?;
        whole.things.extend(part.things);
        whole.links.extend(part.links);
        ensure!(
            whole.things.len() + whole.links.len() <= MOST_ZIPPED_THINGS,
            "it is over the limit of {MOST_ZIPPED_THINGS} shapes and links; export only the areas"
        );
        names.push(name);
    }
    ensure!(!names.is_empty(), "it is a zip file with no KML in it");
    whole.links.retain(|link| link.contains("://") || !names.contains(&last_part(link)));
    Ok(whole)
}

fn last_part(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or_default().replace("%20", " ").to_lowercase()
}
