//! The routes for alerts, frames and what is said about them.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Extension, Json, Router};
use glam::DVec2;
use serde::{Deserialize, Serialize};

use super::answers::{InFlight, Shared, answer, image, in_flight, listing};
use crate::app::page::browsing::{self, Spot};
use crate::app::page::guard::Role;
use crate::app::page::live_picture::LiveBox;
use crate::app::page::presence::Visit;
use crate::app::page::review::Review;
use crate::app::page::{Live, Page, listings};
use crate::link::{AlertKey, Request};
use crate::mission::export::views_of;
use crate::mission::store::{Change, FlightRecord, Kind};

type FindPicture = fn(&Review, &FlightRecord, usize) -> Result<Option<Vec<u8>>>;

pub fn router() -> Router<Arc<Page>> {
    let pictures = |find: FindPicture| {
        get(move |page, Path((uid, id)): InFlight| {
            in_flight(page, uid, move |review, flight| Ok(find(review, flight, id)?.map(image)))
        })
    };
    Router::new()
        .route("/api/alerts", get(|page| listing(page, |_, review| listings::alerts(review))))
        .route("/api/changes", get(changes))
        .route("/api/frames", get(frames))
        .route("/api/weak-detections", get(weak_detections))
        .route("/api/picture", get(live_picture))
        .route(
            "/api/missions/{uid}/frames/{id}",
            pictures(|review, flight, id| review.originals.jpeg(flight, id)),
        )
        .route("/api/missions/{uid}/frames/{id}/boxes", get(boxes))
        .route("/api/missions/{uid}/frames/{id}/view", get(turned_view))
        .route("/api/missions/{uid}/frames/{id}/look", post(set_look).delete(withdraw_look))
        .route("/api/missions/{uid}/frames/{id}/alerts", post(add_alert))
        .route("/api/missions/{uid}/alerts/{id}/sightings", get(sightings))
        .route("/api/missions/{uid}/alerts/{id}/views", get(views))
        .route("/api/missions/{uid}/alerts/{id}/verdict", post(judge))
        .route("/api/missions/{uid}/alerts/{id}/larger", post(ask_for_larger))
        .route("/api/missions/{uid}/crops/{id}", pictures(|_, flight, id| flight.crop(id)))
        .route("/api/missions/{uid}/overviews/{id}", pictures(|_, flight, id| flight.overview(id)))
}

#[derive(Deserialize)]
struct Known {
    known: Option<u64>,
}

async fn changes(
    page: Shared,
    Extension(role): Extension<Role>,
    Query(visit): Query<Visit>,
    Query(Known { known }): Query<Known>,
) -> Response {
    listing(page, move |page, _| listings::changes(page, role, visit, known)).await
}

async fn frames(page: Shared) -> Response {
    answer(page, |_, review| Ok(Some(Json(browsing::frames(&review.flights()?)?)))).await
}

#[derive(Deserialize)]
struct Shown {
    shown: Option<u64>,
}

#[derive(Serialize)]
struct LiveFrame<'a> {
    number: u64,
    boxes: &'a [LiveBox],
}

/// There is no content if the page has the newest already.
async fn live_picture(page: Shared, Query(Shown { shown }): Query<Shown>) -> Response {
    answer(page, move |page, _| {
        let newest = page.lives().iter().find_map(|live| live.picture());
        let Some((number, newest)) = newest.filter(|(number, _)| Some(*number) != shown) else {
            return Ok(Some(StatusCode::NO_CONTENT.into_response()));
        };
        let facts = LiveFrame { number, boxes: &newest.boxes };
        let facts = [("sarspot-facts", serde_json::to_string(&facts)?)];
        Ok(newest.jpeg().map(|jpeg| (facts, image(jpeg)).into_response()))
    })
    .await
}

#[derive(Deserialize)]
struct Threshold {
    least: f64,
}

async fn weak_detections(page: Shared, Query(Threshold { least }): Query<Threshold>) -> Response {
    answer(page, move |_, review| {
        Ok(Some(Json(browsing::weak_detections(&review.flights()?, least)?)))
    })
    .await
}

async fn boxes(page: Shared, Path((uid, frame_id)): InFlight) -> Response {
    in_flight(page, uid, move |_, flight| Ok(Some(Json(flight.boxes_in(frame_id)?)))).await
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Up {
    up_x: f64,
    up_y: f64,
}

async fn turned_view(
    page: Shared,
    Path((uid, frame_id)): InFlight,
    Query(spot): Query<Spot>,
    Query(Up { up_x, up_y }): Query<Up>,
) -> Response {
    in_flight(page, uid, move |review, flight| {
        // Reviewing without the card is usual, and must not fill the terminal with warnings.
        let view = browsing::turned_view(review, flight, frame_id, spot, DVec2::new(up_x, up_y));
        let unavailable = |error| (StatusCode::SERVICE_UNAVAILABLE, format!("{error:#}"));
        Ok(view.map_err(unavailable).transpose().map(|jpeg| jpeg.map(image)))
    })
    .await
}

async fn set_look(
    page: Shared,
    Path((uid, frame_id)): InFlight,
    Json(change): Json<Change>,
) -> Response {
    with_change(page, uid, change, move |_, flight, change| {
        Ok(flight
            .set_look(frame_id, Some(&change.reviewer.name))?
            .then_some(StatusCode::NO_CONTENT))
    })
    .await
}

async fn withdraw_look(page: Shared, Path((uid, frame_id)): InFlight) -> Response {
    in_flight(page, uid, move |_, flight| {
        Ok(flight.set_look(frame_id, None)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}

#[derive(Serialize)]
struct AddedAlert {
    id: usize,
}

async fn add_alert(
    page: Shared,
    Path((uid, frame_id)): InFlight,
    Query(spot): Query<Spot>,
    Json(change): Json<Change>,
) -> Response {
    with_change(page, uid, change, move |review, flight, change| {
        Ok(browsing::add_alert(review, flight, frame_id, spot, change)?
            .map(|id| Json(AddedAlert { id })))
    })
    .await
}

async fn sightings(page: Shared, Path((uid, alert_id)): InFlight) -> Response {
    in_flight(page, uid, move |_, flight| Ok(Some(Json(listings::sightings(flight, alert_id)?))))
        .await
}

async fn views(page: Shared, Path((uid, alert_id)): InFlight) -> Response {
    answer(page, move |_, review| {
        let flights = review.flights()?;
        let index = flights.iter().position(|flight| flight.uid == uid);
        index.map(|index| views_of(&flights, index, alert_id).map(Json)).transpose()
    })
    .await
}

async fn ask_for_larger(page: Shared, Path((uid, alert_id)): InFlight) -> Response {
    answer(page, move |page, review| {
        let Some(flight) = review.flight(&uid)? else { return Ok(None) };
        let is_known = !flight.sightings_of(alert_id)?.is_empty();
        let run = flight.run.filter(|_| is_known && flight.kind == Kind::Received);
        let radio = page.lives().into_iter().find(|live| live.view().has_radio);
        let ask = |(run, radio): (_, Arc<Live>)| {
            radio.ask(Request::LargerPicture(AlertKey { run, id: alert_id as u32 }))
        };
        Ok(run.zip(radio).map(ask).map(|_| StatusCode::ACCEPTED))
    })
    .await
}

/// Does as `in_flight`, unless the change is past a limit.
async fn with_change<T: IntoResponse + Send + 'static>(
    page: Shared,
    uid: String,
    change: Change,
    work: impl FnOnce(&Review, &mut FlightRecord, Change) -> Result<Option<T>> + Send + 'static,
) -> Response {
    match change.check() {
        Ok(()) => in_flight(page, uid, |review, flight| work(review, flight, change)).await,
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
    }
}

async fn judge(
    page: Shared,
    Path((uid, alert_id)): InFlight,
    Json(change): Json<Change>,
) -> Response {
    with_change(page, uid, change, move |_, flight, change| {
        Ok(flight.judge(alert_id, &change)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}
