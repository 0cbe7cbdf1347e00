//! The map's coverage and its layers, as the page takes them.

use anyhow::Result;
use axum::body::Bytes;
use serde::Serialize;

use super::review::Review;
use crate::geo::{LatLon, Polygons, WebTile};
use crate::mission::export::{CoverageReport, Relief};
use crate::mission::store::Basemap;
use crate::pipeline::ChanceBand;

#[derive(Serialize)]
struct Map<'a> {
    pictures: Vec<PlacedPicture<'a>>,
    bands: Vec<ChanceBand>,
    /// These go with the report's areas, in their order.
    outlines: Vec<&'a Polygons>,
    report: &'a CoverageReport,
    basemap: Option<&'a Basemap>,
    has_terrain: bool,
    terrain_credit: Option<&'static str>,
    /// Tiles from before this changed are stale.
    layers: u64,
}

#[derive(Serialize)]
struct PlacedPicture<'a> {
    uid: &'a str,
    id: usize,
    corners: [LatLon; 4],
}

/// Gives JSON. The page asks for it apart from the alerts, so that no alert waits for the map.
pub fn map(review: &Review, basemap: Option<&Basemap>) -> Result<Bytes> {
    let progress = review.progress()?;
    review.cache.map.at(progress.map, || {
        let mission = review.mission_with_checks()?;
        let (report, terrain) =
            (CoverageReport::of(&mission, &review.given_areas())?, mission.terrain_with(&[])?);
        let pictures = mission.flights.iter().zip(&report.frames).flat_map(|(flight, frames)| {
            frames.iter().filter_map(|(&id, frame)| {
                let corners = frame.footprint.as_ref()?.corners?;
                Some(PlacedPicture { uid: &flight.uid, id, corners })
            })
        });
        let map = Map {
            pictures: pictures.collect(),
            bands: report.map.bands(),
            outlines: report.areas.iter().map(|area| &area.polygons).collect(),
            report: &report,
            basemap,
            has_terrain: !terrain.is_empty(),
            terrain_credit: terrain.credit(),
            layers: progress.layers,
        };
        Ok(serde_json::to_vec(&map)?.into())
    })
}

pub fn relief(review: &Review, tile: WebTile) -> Result<Option<Relief>> {
    let draw = |terrain: &_| {
        Relief::of(terrain, [WebTile::SIDE_PX; 2], tile.m_per_px(), |pixel| tile.place(pixel))
    };
    Ok(review.terrain()?.filter(|_| tile.zoom <= WebTile::MOST_ZOOM).as_deref().and_then(draw))
}
