//! Reads search areas, lines and markers from GeoJSON, KML, KMZ and GPX.

mod drawn;
mod geojson;
mod map_file;
mod markup;
mod outlines;
mod shape;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::geo::{LatLon, Marker, SearchArea};
use drawn::{Drawing, Drawn, Ring, place_of};
use map_file::read_drawing;
use outlines::take_outlines;
use shape::{MAX_SPAN_M, checked};

pub const AREA_EXTENSIONS: &[&str] = &["geojson", "kml", "kmz", "gpx"];
const MAX_CORNERS: usize = 100_000;
const MAX_MARKERS: usize = 10_000;
const MOST_TOLD: usize = 10;

/// A file's areas, which may be none.
pub struct MapAreas {
    pub areas: Vec<SearchArea>,
    /// These say what of the file was left out or changed, so that nothing is silently.
    pub remarks: Vec<String>,
}

impl MapAreas {
    pub fn read(path: &Path) -> Result<Self> {
        let Drawing { mut things, links } = read_drawing(path)?;
        let mut remarks = Vec::new();
        // A map with polygons may also hold the teams' tracks, which often end where they began.
        let has_polygons = things.iter().any(|thing| !thing.polygons.is_empty());
        if !has_polygons {
            check_corners(things.iter().flat_map(|thing| &thing.lines))?;
            let outlines: Vec<Drawn> =
                things.iter_mut().flat_map(|thing| take_outlines(thing, &mut remarks)).collect();
            things.extend(outlines);
        }
        check_corners(things.iter().flat_map(|thing| thing.polygons.iter().flatten()))?;
        let shapes = things.iter().filter(|thing| !thing.polygons.is_empty());
        let area = |thing: &Drawn| {
            checked(thing, &mut remarks).with_context(|| format!("{:?}", thing.name))
        };
        let mut areas = shapes.map(area).collect::<Result<Vec<_>>>()?;
        SearchArea::tell_namesakes_apart(&mut areas);
        if remarks.len() > MOST_TOLD {
            let more = remarks.drain(MOST_TOLD..).count();
            remarks.push(format!("{more} more outlines are mended like those"));
        }
        let why =
            if has_polygons { "the file has polygons" } else { "they do not end near their start" };
        let lines = things.iter().filter(|thing| !thing.lines.is_empty()).map(|thing| &thing.name);
        remarks.extend(listed(lines).map(|names| format!("these lines are not taken as areas, since {why}: {names}; draw any that is an area as a polygon")));
        remarks.extend(unread_links(&links));
        Ok(MapAreas { areas, remarks })
    }

    pub fn require_area(&self) -> Result<()> {
        let remarks: String = self.remarks.iter().map(|remark| format!("{remark}; so ")).collect();
        ensure!(
            !self.areas.is_empty(),
            "{remarks}it has no polygon, and no line that ends near its start; draw the area as a polygon"
        );
        Ok(())
    }
}

fn check_corners<'a>(rings: impl Iterator<Item = &'a Ring>) -> Result<()> {
    ensure!(
        rings.map(Vec::len).sum::<usize>() <= MAX_CORNERS,
        "it is over the limit of {MAX_CORNERS} corners; simplify it"
    );
    Ok(())
}

fn listed<'a>(mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let told: Vec<String> =
        names.by_ref().take(MOST_TOLD).map(|name| format!("{:?}", name.trim())).collect();
    let more = Some(names.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
    (!told.is_empty()).then(|| told.join(", ") + &more.unwrap_or_default())
}

fn unread_links(links: &[String]) -> Option<String> {
    Some(format!(
        "it links to {}, which is not in the file and is left out; give that file too",
        listed(links.iter())?
    ))
}

pub fn read_areas(paths: &[PathBuf]) -> Result<Vec<SearchArea>> {
    let read = |path: &PathBuf| {
        let map = MapAreas::read(path).and_then(|map| map.require_area().map(|()| map));
        let map = map.with_context(|| format!("cannot use the area {}", path.display()))?;
        map.remarks.iter().for_each(|remark| tracing::warn!("{}: {remark}", path.display()));
        Ok(map.areas)
    };
    let mut areas = paths.iter().map(read).collect::<Result<Vec<_>>>()?.concat();
    SearchArea::tell_namesakes_apart(&mut areas);
    Ok(areas)
}

/// Gives each of the map's lines with its name. A polygon's outline, such as a lake's shore, counts if it has none.
pub fn read_lines(path: &Path) -> Result<Vec<(String, Vec<LatLon>)>> {
    let read = || {
        let Drawing { things, links } = read_drawing(path)?;
        unread_links(&links).inspect(|remark| tracing::warn!("{}: {remark}", path.display()));
        let has_lines = things.iter().any(|thing| !thing.lines.is_empty());
        let mut lines = Vec::new();
        for Drawn { name, lines: own, polygons, .. } in things {
            let rings = if has_lines { own } else { polygons.concat() };
            lines.extend(rings.into_iter().map(|ring| (name.trim().to_owned(), ring)));
        }
        check_corners(lines.iter().map(|(_, ring)| ring))?;
        let placed = |(name, ring): (String, Ring)| {
            Ok((name, ring.into_iter().map(place_of).collect::<Result<Vec<_>>>()?))
        };
        let lines = lines.into_iter().map(placed).collect::<Result<Vec<_>>>()?;
        let mut places = lines.iter().flat_map(|(_, places)| places);
        let first = places.next().context("it has no line; draw the path as one")?;
        ensure!(
            places.all(|&place| first.distance_m(place) <= MAX_SPAN_M),
            "it is over the limit of {} km across; check its corners",
            MAX_SPAN_M / 1e3
        );
        Ok(lines)
    };
    read().with_context(|| format!("cannot use the line {}", path.display()))
}

/// Gives the map's points.
pub fn read_markers(path: &Path) -> Result<Vec<Marker>> {
    let read = || {
        let drawn = read_drawing(path)?.things;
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
