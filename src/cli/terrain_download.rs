//! Fetches the terrain that a mission lacks, and shows how far that has got.

use std::collections::BTreeSet;
use std::fs;

use anyhow::{Result, ensure};

use super::console::{progress_bar, say_outcome};
use super::for_page;
use crate::app::page::News;
use crate::geo::LatLon;
use crate::input::copernicus::{BUCKET, Bucket, Square};
use crate::mission::store::{DOWNLOADS_FOLDER, Elevation, Mission};

/// A team can set this once, for a mirror of its own.
const URL_VARIABLE: &str = "SARSPOT_TERRAIN_URL";
/// They take about 500 MB, and cover 300 by 300 km or more.
const MOST_TILES: usize = 12;
const MB: u64 = 1_000_000;

pub fn terrain_url(given: Option<&str>) -> String {
    given.map(str::to_owned).or(std::env::var(URL_VARIABLE).ok()).unwrap_or(BUCKET.to_owned())
}

/// Gives the places of each area, marker, launch point and flight.
fn parts_of(mission: &Mission) -> Result<Vec<Vec<LatLon>>> {
    let prepared = mission.prepared()?;
    let mut parts: Vec<Vec<LatLon>> =
        prepared.areas().iter().map(|area| area.places().collect()).collect();
    let points = prepared.markers().into_iter().map(|marker| marker.place).chain(mission.launch()?);
    parts.extend(points.map(|place| vec![place]));
    for flight in &mission.flights {
        parts.extend(flight.frames()?.values().filter_map(|frame| Some(vec![frame.camera?])));
    }
    Ok(parts)
}

/// The mission keeps each tile as it comes. This says whether there was any to fetch.
pub fn fetch_terrain(mission: &Mission, elevation: &Elevation, url: &str) -> Result<bool> {
    let (bucket, mut parts, kept) = (Bucket::at(url)?, parts_of(mission)?, elevation.files.paths());
    ensure!(
        !parts.is_empty(),
        "the mission has no place yet; give it an area or a launch point first"
    );
    parts.retain(|places| !places.iter().all(|&place| elevation.covers(place)));
    let mut squares: BTreeSet<Square> =
        parts.iter().flat_map(|places| Square::round(places)).collect();
    squares.retain(|square| !square.is_in(&kept));
    ensure!(
        squares.len() <= MOST_TILES,
        "the mission reaches into {} squares of a degree, which is over the limit of {MOST_TILES}; take out any area or marker that is in the wrong place",
        squares.len()
    );
    let (folder, mut missing) = (mission.folder().join(DOWNLOADS_FOLDER), Vec::new());
    for (index, &square) in squares.iter().enumerate() {
        let bar = progress_bar(0, &format!("MB of tile {} of {}", index + 1, squares.len()));
        let report = |done: u64, total: Option<u64>| {
            bar.set_length(total.unwrap_or(done).div_ceil(MB));
            if done.div_ceil(MB) != bar.position() {
                bar.set_position(done.div_ceil(MB));
                let share = (index as f64 + total.map_or(0.0, |total| done as f64 / total as f64))
                    / squares.len() as f64;
                let words =
                    format!("Tile {} of {}: {} MB", index + 1, squares.len(), bar.position());
                for_page::tell(&News::Progress { share, words });
            }
        };
        let fetched = bucket.fetch(square, &folder, report);
        bar.finish_and_clear();
        match fetched? {
            Some(file) => {
                mission.keep(&[], &mission.terrain_with(std::slice::from_ref(&file))?)?;
                fs::remove_file(file)?;
                say_outcome(&format!("The terrain for {square} is fetched."));
            }
            None => missing.push(square.to_string()),
        }
    }
    _ = fs::remove_dir(folder);
    if !missing.is_empty() {
        let words = format!(
            "there is no terrain for {}, which is sea or a country that Copernicus has not released",
            missing.join(" and ")
        );
        // A coast's margin may reach into the sea, which nothing needs.
        let elevation = Elevation::read(mission.terrain_with(&[])?)?;
        let is_covered = parts.iter().flatten().all(|&place| elevation.covers(place));
        ensure!(
            is_covered,
            "{words}; if it is land, give an elevation model of your own, and check that latitude comes first"
        );
        say_outcome(&format!("The search is covered, although {words}."));
    }
    Ok(!squares.is_empty())
}
