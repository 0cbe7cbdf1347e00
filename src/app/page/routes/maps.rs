//! The routes for the map and its layers.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Path, Query};
use axum::response::Response;
use axum::routing::get;
use axum::{Json, Router};
use serde::Deserialize;

use super::answers::{Shared, answer, image, listing};
use crate::app::page::review::Review;
use crate::app::page::{Page, maps};
use crate::geo::{LatLon, Notation, WebTile};
use crate::imaging::encode_png;
use crate::mission::store::Basemap;

type Tile = Path<(u8, u32, u32)>;

pub fn router() -> Router<Arc<Page>> {
    Router::new()
        .route(
            "/api/map",
            get(|page| {
                listing(page, |page, review| maps::map(review, basemap(page, review)?.as_deref()))
            }),
        )
        .route("/api/tiles/{zoom}/{column}/{row}", get(tile))
        .route("/api/relief/{zoom}/{column}/{row}", get(relief))
        .route("/api/grid", get(grid))
}

fn basemap(page: &Page, review: &Review) -> Result<Option<Arc<Basemap>>> {
    page.given_basemap.clone().map_or_else(|| review.basemap(), |given| Ok(Some(given)))
}

async fn tile(page: Shared, Path((zoom, column, row)): Tile) -> Response {
    answer(page, move |page, review| {
        let tile = basemap(page, review)?.map(|map| map.tile(WebTile { zoom, column, row }));
        Ok(tile.transpose()?.flatten().map(image))
    })
    .await
}

async fn relief(page: Shared, Path((zoom, column, row)): Tile) -> Response {
    answer(page, move |_, review| {
        let Some(relief) = maps::relief(review, WebTile { zoom, column, row })? else {
            return Ok(None);
        };
        Ok(Some((
            [("sarspot-facts", serde_json::to_string(&relief)?)],
            image(encode_png(&relief.picture)?),
        )))
    })
    .await
}

#[derive(Deserialize)]
struct Extent {
    notation: Notation,
    lat: f64,
    lon: f64,
    reach_m: f64,
}

async fn grid(
    page: Shared,
    Query(Extent { notation, lat, lon, reach_m }): Query<Extent>,
) -> Response {
    answer(page, move |_, _| {
        Ok(LatLon::checked(lat, lon).map(|middle| Json(notation.grid(middle, reach_m))))
    })
    .await
}
