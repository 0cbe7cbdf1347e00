//! The routes that ask something of an aircraft.

use std::sync::Arc;

use anyhow::{Context, Result, anyhow, ensure};
use axum::extract::Path;
use axum::response::Response;
use axum::routing::post;
use axum::{Json, Router};
use serde::Deserialize;

use super::answers::{Shared, act};
use crate::app::page::{AircraftView, Live, Page};
use crate::link::{MOST_ADDED_COLOURS, Request, addable_colour};

pub fn router() -> Router<Arc<Page>> {
    Router::new()
        .route("/api/aircraft/{system}/colours", post(change_colour))
        .route("/api/aircraft/{system}/check", post(check_again))
}

fn heard(page: &Page, system: u8) -> Result<(Arc<Live>, AircraftView)> {
    let with_view = |live: Arc<Live>| {
        let view = Some(live.view()).filter(|view| view.has_radio)?;
        Some((live, view.aircraft.into_iter().find(|aircraft| aircraft.system == system)?))
    };
    page.lives().into_iter().find_map(with_view).context("that aircraft has not been heard")
}

#[derive(Deserialize)]
struct ColourChange {
    name: String,
    is_wanted: bool,
}

async fn change_colour(
    page: Shared,
    Path(system): Path<u8>,
    Json(change): Json<ColourChange>,
) -> Response {
    act(page, move |page| {
        let (ColourChange { name, is_wanted }, (live, aircraft)) = (change, heard(page, system)?);
        let colours =
            aircraft.colours.context("that aircraft takes no colours; upgrade its sarspot")?;
        let name = addable_colour(&name).map_err(|cause| anyhow!(cause))?;
        ensure!(
            is_wanted || !colours.fixed.contains(&name),
            "{name} is in the aircraft's config, so it stays"
        );
        let awaited = aircraft.colour_wishes.iter().filter(|wish| wish.is_wanted).count();
        ensure!(
            !is_wanted || colours.added.len() + awaited < MOST_ADDED_COLOURS,
            "an aircraft takes {MOST_ADDED_COLOURS} colours at most; remove one first"
        );
        live.ask(Request::Colour { system, name, is_wanted });
        Ok(())
    })
    .await
}

async fn check_again(page: Shared, Path(system): Path<u8>) -> Response {
    act(page, move |page| heard(page, system).map(|(live, _)| live.ask(Request::Check { system })))
        .await
}
