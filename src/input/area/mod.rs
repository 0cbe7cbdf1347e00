//! Reads search areas and markers from GeoJSON, KML, KMZ and GPX.

mod geojson;
mod markup;

use std::fs::File;
use std::io::{Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use geo::{Area, BooleanOps, MultiPolygon, Polygon};

use crate::domain::{check_size, open_text};
use crate::geo::{LatLon, Marker, Plane, SearchArea};

pub const AREA_EXTENSIONS: &[&str] = &["geojson", "kml", "kmz", "gpx"];
const MAX_MIB: u64 = 64;
const MAX_CORNERS: usize = 100_000;
const MAX_MARKERS: usize = 10_000;
const MAX_SPAN_M: f64 = 300_000.0;
const LEAST_AREA_M2: f64 = 1.0;
/// A line is an outline if its ends are no further apart than this share of its length.
const OPEN_SHARE: f64 = 0.34;

/// Each corner is a longitude and a latitude.
type Ring = Vec<[f64; 2]>;

/// One named thing on a map, as its file has it.
#[derive(Default)]
struct Drawn {
    name: String,
    polygons: Vec<Vec<Ring>>,
    lines: Vec<Ring>,
    points: Ring,
    cover_factor: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
#[error("it has no polygon, and no line that ends near its start; draw the area as a polygon")]
pub struct NoArea;

pub fn read_areas(paths: &[PathBuf]) -> Result<Vec<SearchArea>> {
    let read = |path: &PathBuf| {
        areas_in(path).with_context(|| format!("cannot use the area {}", path.display()))
    };
    let mut areas = paths.iter().map(read).collect::<Result<Vec<_>>>()?.concat();
    SearchArea::tell_namesakes_apart(&mut areas);
    Ok(areas)
}

/// Gives the map's points.
pub fn read_markers(path: &Path) -> Result<Vec<Marker>> {
    let read = || {
        let drawn = drawn_in(path)?;
        let points =
            drawn.iter().flat_map(|thing| thing.points.iter().map(|&point| (&thing.name, point)));
        ensure!(
            points.clone().count() <= MAX_MARKERS,
            "it is over the limit of {MAX_MARKERS} markers; leave some out"
        );
        points
            .map(|(name, point)| {
                Ok(Marker { name: name.trim().to_owned(), place: place_of(point)? })
            })
            .collect()
    };
    let markers: Result<_> = read();
    markers.with_context(|| format!("cannot use the markers in {}", path.display()))
}

/// What has no name takes the file's.
fn drawn_in(path: &Path) -> Result<Vec<Drawn>> {
    check_size(path, MAX_MIB)?;
    let text = String::from_utf8_lossy(&bytes_of(path)?).into_owned();
    let mut drawn = match text.trim_start() {
        json if json.starts_with('{') => geojson::read(json)?,
        xml if xml.starts_with('<') => markup::read(xml)?,
        _ => bail!("it is not GeoJSON, KML, KMZ or GPX; export the area as one of those"),
    };
    for thing in drawn.iter_mut().filter(|thing| thing.name.trim().is_empty()) {
        thing.name = path.file_stem().unwrap_or_default().to_string_lossy().into_owned();
    }
    Ok(drawn)
}

fn areas_in(path: &Path) -> Result<Vec<SearchArea>> {
    let mut drawn = drawn_in(path)?;
    let corners = drawn.iter().flat_map(|thing| thing.polygons.iter().flatten()).map(Vec::len);
    ensure!(
        corners.sum::<usize>() <= MAX_CORNERS,
        "it is over the limit of {MAX_CORNERS} corners; simplify it"
    );
    // A map with polygons may also hold the teams' tracks, which often end where they began.
    if drawn.iter().all(|thing| thing.polygons.is_empty()) {
        for thing in &mut drawn {
            thing.polygons =
                thing.lines.drain(..).filter(is_outline).map(|line| vec![line]).collect();
        }
    }
    drawn.retain(|thing| !thing.polygons.is_empty());
    ensure!(!drawn.is_empty(), NoArea);
    drawn.iter().map(|thing| checked(thing).with_context(|| format!("{:?}", thing.name))).collect()
}

/// A KMZ is a zip file with a KML file in it.
fn bytes_of(path: &Path) -> Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.by_ref().take(2).read_to_end(&mut bytes)?;
    let is_zip = std::mem::take(&mut bytes) == b"PK";
    if is_zip {
        file.rewind()?;
        let mut zip =
            zip::ZipArchive::new(file).context("it is a damaged zip file; export it again")?;
        let is_kml = |index: &usize| {
            zip.by_index_raw(*index)
                .is_ok_and(|entry| entry.name_raw().to_ascii_lowercase().ends_with(b".kml"))
        };
        let index = (0..usize::from(u16::MAX))
            .find(is_kml)
            .context("it is a zip file with no KML in it")?;
        zip.by_index(index)?.take((MAX_MIB << 20) + 1).read_to_end(&mut bytes)?;
        ensure!(bytes.len() as u64 <= MAX_MIB << 20, "its KML is over the limit of {MAX_MIB} MiB");
        bytes.drain(..if bytes.starts_with(b"\xef\xbb\xbf") { 3 } else { 0 });
    } else {
        open_text(path)?.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn is_outline(line: &Ring) -> bool {
    let places: Vec<LatLon> = line.iter().map(|&[lon, lat]| LatLon { lat, lon }).collect();
    let length_m: f64 = places.windows(2).map(|pair| pair[0].distance_m(pair[1])).sum();
    // A line with impossible corners is let through, so that the error names them.
    (4..=MAX_CORNERS).contains(&places.len())
        && (length_m.is_nan()
            || places[0].distance_m(places[places.len() - 1]) <= OPEN_SHARE * length_m + 1.0)
}

fn place_of([lon, lat]: [f64; 2]) -> Result<LatLon> {
    ensure!(
        lat.abs() <= 360.0 && lon.abs() <= 360.0,
        "its corner {lon}, {lat} is not in degrees; export it in WGS 84"
    );
    ensure!(
        lat.abs() <= 90.0,
        "its corner {lon}, {lat} has a latitude over 90°; these formats put longitude first, so swap them"
    );
    Ok(LatLon { lat, lon: (lon + 540.0) % 360.0 - 180.0 })
}

/// Where an outline crosses itself, each of its loops is kept.
fn checked(drawn: &Drawn) -> Result<SearchArea> {
    let ring =
        |ring: &Ring| ring.iter().map(|&corner| place_of(corner)).collect::<Result<Vec<_>>>();
    let polygons = drawn
        .polygons
        .iter()
        .map(|rings| rings.iter().map(ring).collect())
        .collect::<Result<Vec<Vec<_>>>>()?;
    let places = || polygons.iter().flatten().flatten();
    let plane = Plane { origin: *places().next().context("it has no corners")? };
    ensure!(
        places().all(|&place| plane.origin.distance_m(place) <= MAX_SPAN_M),
        "it is over the limit of {} km across; check its corners",
        MAX_SPAN_M / 1e3
    );
    let untangled = |polygon: &Polygon| {
        let alone = polygon.union(&MultiPolygon::empty());
        if (alone.unsigned_area() - polygon.unsigned_area()).abs() > 0.01 * alone.unsigned_area() {
            tracing::warn!(
                "the outline of {:?} crosses itself, and each of its loops is taken as part of the area",
                drawn.name
            );
        }
        alone
    };
    let shape = joined(&plane.shape(&polygons).iter().map(untangled).collect::<Vec<_>>());
    ensure!(shape.unsigned_area() >= LEAST_AREA_M2, "it encloses no ground");
    ensure!(
        drawn.cover_factor.is_none_or(|factor| (0.0..=1.0).contains(&factor)),
        "its cover_factor is not from 0 to 1"
    );
    Ok(SearchArea {
        name: drawn.name.trim().to_owned(),
        polygons: plane.polygons(&shape),
        cover_factor: drawn.cover_factor,
    })
}

/// Joins halves, since adding one part at a time would go through all the earlier ones each time.
fn joined(parts: &[MultiPolygon]) -> MultiPolygon {
    match parts {
        [] => MultiPolygon::empty(),
        [part] => part.clone(),
        _ => {
            let (earlier, later) = parts.split_at(parts.len() / 2);
            joined(earlier).union(&joined(later))
        }
    }
}
