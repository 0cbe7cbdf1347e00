//! What the page asks for. A flight goes by its uid, so that a tab left open from another search
//! cannot save a verdict into this one.

use std::sync::Arc;

use anyhow::Result;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::browsing::{self, Spot};
use super::live_picture::LiveBox;
use super::planning::PlanForm;
use super::presence::Visit;
use super::{Review, listings, page_files};
use crate::link::AlertKey;
use crate::mission::export::{Format, Only, export, views_of};
use crate::mission::store::{Change, FlightRecord, Kind};
use crate::plan::PlanFormat;

/// This holds the longest note.
const MAX_BODY_BYTES: usize = 32 << 10;
type Shared = State<Arc<Review>>;
/// A flight's uid, and the id of something in it.
type InFlight = Path<(String, usize)>;

type FindPicture = fn(&Review, &FlightRecord, usize) -> Result<Option<Vec<u8>>>;

pub fn router() -> Router<Arc<Review>> {
    page_files::router()
        .route("/api/alerts", get(|review| listing(review, listings::alerts)))
        .route("/api/map", get(|review| listing(review, listings::map)))
        .route("/api/frames", get(frames))
        .route("/api/weak-detections", get(weak_detections))
        .route("/api/missions/{uid}/frames/{id}/boxes", get(boxes))
        .route("/api/missions/{uid}/frames/{id}/crop", get(crop))
        .route("/api/missions/{uid}/frames/{id}/look", post(add_look))
        .route("/api/missions/{uid}/frames/{id}/alerts", post(add_alert))
        .route("/api/picture", get(live_picture))
        .route("/api/changes", get(changes))
        .route("/api/export/{format}", get(download))
        .route("/api/plan/{format}", get(plan))
        .route("/api/tiles/{zoom}/{column}/{row}", get(tile))
        .route("/api/missions/{uid}/alerts/{id}/sightings", get(sightings))
        .route("/api/missions/{uid}/alerts/{id}/views", get(views))
        .route("/api/missions/{uid}/alerts/{id}/verdict", post(judge))
        .route("/api/missions/{uid}/alerts/{id}/larger", post(ask_for_larger))
        .route(
            "/api/missions/{uid}/crops/{id}",
            get(|review, path| picture(review, path, |_, flight, id| flight.crop(id))),
        )
        .route(
            "/api/missions/{uid}/overviews/{id}",
            get(|review, path| picture(review, path, |_, flight, id| flight.overview(id))),
        )
        .route(
            "/api/missions/{uid}/frames/{id}",
            get(|review, path| {
                picture(review, path, |review, flight, id| review.originals.jpeg(flight, id))
            }),
        )
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}

/// Runs `work` off the server's thread. `None` is a 404.
async fn answer<T: IntoResponse + Send + 'static>(
    State(review): Shared,
    work: impl FnOnce(&Review) -> Result<Option<T>> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || work(&review))
        .await
        .unwrap_or_else(|panic| Err(panic.into()))
    {
        Ok(Some(found)) => found.into_response(),
        Ok(None) => {
            (StatusCode::NOT_FOUND, "There is no such thing in these missions.").into_response()
        }
        Err(error) => {
            tracing::warn!("{error:#}");
            (StatusCode::INTERNAL_SERVER_ERROR, format!("{error:#}")).into_response()
        }
    }
}

fn image(bytes: Vec<u8>) -> impl IntoResponse {
    let kind = image::guess_format(&bytes)
        .map_or("application/octet-stream", |format| format.to_mime_type());
    ([(header::CONTENT_TYPE, kind)], bytes)
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Download {
    only: Only,
    /// Without a byte-order mark, Excel takes a CSV file to be in the system's old encoding.
    for_excel: bool,
}

async fn download(
    review: Shared,
    Path(format): Path<Format>,
    Query(Download { only, for_excel }): Query<Download>,
) -> Response {
    let attachment =
        [(header::CONTENT_DISPOSITION, format!("attachment; filename={}", format.file_name()))];
    answer(review, move |review| {
        let mark = if for_excel && format == Format::Csv { "\u{feff}" } else { "" };
        let text = mark.to_owned() + &export(&review.mission()?, &review.areas, format, only)?;
        Ok(Some((attachment, text.into_bytes())))
    })
    .await
}

/// Answers with the JSON that `list` gives.
async fn listing(
    review: Shared,
    list: impl FnOnce(&Review) -> Result<Bytes> + Send + 'static,
) -> Response {
    answer(review, |review| Ok(Some(([(header::CONTENT_TYPE, "application/json")], list(review)?))))
        .await
}

/// Answers with what `work` makes of one flight.
async fn in_flight<T: IntoResponse + Send + 'static>(
    review: Shared,
    uid: String,
    work: impl FnOnce(&Review, &mut FlightRecord) -> Result<Option<T>> + Send + 'static,
) -> Response {
    answer(review, move |review| {
        review.flight(&uid)?.map_or(Ok(None), |mut flight| work(review, &mut flight))
    })
    .await
}

#[derive(Deserialize)]
struct Known {
    known: Option<u64>,
}

async fn changes(
    review: Shared,
    Query(visit): Query<Visit>,
    Query(Known { known }): Query<Known>,
) -> Response {
    listing(review, move |review| listings::changes(review, visit, known)).await
}

async fn frames(review: Shared) -> Response {
    answer(review, |review| Ok(Some(Json(browsing::frames(&review.flights()?)?)))).await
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
async fn live_picture(review: Shared, Query(Shown { shown }): Query<Shown>) -> Response {
    answer(review, move |review| {
        let Some(live) = &review.live else { return Ok(None) };
        let Some((number, newest)) = live.picture().filter(|(number, _)| Some(*number) != shown)
        else {
            return Ok(Some(StatusCode::NO_CONTENT.into_response()));
        };
        let facts = LiveFrame { number, boxes: &newest.boxes };
        let facts = [("sarspot-frame", serde_json::to_string(&facts)?)];
        Ok(newest.jpeg().map(|jpeg| (facts, image(jpeg)).into_response()))
    })
    .await
}

#[derive(Deserialize)]
struct Threshold {
    least: f64,
}

async fn weak_detections(review: Shared, Query(Threshold { least }): Query<Threshold>) -> Response {
    answer(review, move |review| {
        Ok(Some(Json(browsing::weak_detections(&review.flights()?, least)?)))
    })
    .await
}

async fn plan(
    review: Shared,
    Path(format): Path<PlanFormat>,
    Query(form): Query<PlanForm>,
) -> Response {
    let number = form.flight.map(|number| format!("-{number}")).unwrap_or_default();
    let attachment = [(
        header::CONTENT_DISPOSITION,
        format!("attachment; filename=flight{number}.{}", format.extension()),
    )];
    answer(review, move |review| {
        Ok(Some((
            attachment,
            form.plan(&review.mission()?, &review.areas)?.file(format, form.flight)?,
        )))
    })
    .await
}

async fn tile(review: Shared, Path((zoom, column, row)): Path<(u8, u32, u32)>) -> Response {
    answer(review, move |review| {
        Ok(review
            .basemap
            .as_ref()
            .map(|map| map.tile(zoom, column, row))
            .transpose()?
            .flatten()
            .map(image))
    })
    .await
}

async fn picture(review: Shared, Path((uid, id)): InFlight, find: FindPicture) -> Response {
    in_flight(review, uid, move |review, flight| Ok(find(review, flight, id)?.map(image))).await
}

async fn boxes(review: Shared, Path((uid, frame_id)): InFlight) -> Response {
    in_flight(review, uid, move |_, flight| Ok(Some(Json(flight.boxes_in(frame_id)?)))).await
}

async fn crop(
    review: Shared,
    Path((uid, frame_id)): InFlight,
    Query(spot): Query<Spot>,
) -> Response {
    in_flight(review, uid, move |review, flight| {
        Ok(browsing::crop(review, flight, frame_id, spot)?.map(|(_, crop)| image(crop.jpeg)))
    })
    .await
}

async fn add_look(
    review: Shared,
    Path((uid, frame_id)): InFlight,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |_, flight, change| {
        Ok(flight.add_look(frame_id, &change.reviewer.name)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}

#[derive(Serialize)]
struct AddedAlert {
    id: usize,
}

async fn add_alert(
    review: Shared,
    Path((uid, frame_id)): InFlight,
    Query(spot): Query<Spot>,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |review, flight, change| {
        Ok(browsing::add_alert(review, flight, frame_id, spot, change)?
            .map(|id| Json(AddedAlert { id })))
    })
    .await
}

async fn sightings(review: Shared, Path((uid, alert_id)): InFlight) -> Response {
    in_flight(review, uid, move |_, flight| Ok(Some(Json(listings::sightings(flight, alert_id)?))))
        .await
}

async fn views(review: Shared, Path((uid, alert_id)): InFlight) -> Response {
    answer(review, move |review| {
        let flights = review.flights()?;
        let index = flights.iter().position(|flight| flight.uid == uid);
        index.map(|index| views_of(&flights, index, alert_id).map(Json)).transpose()
    })
    .await
}

async fn ask_for_larger(review: Shared, Path((uid, alert_id)): InFlight) -> Response {
    answer(review, move |review| {
        let (Some(live), Some(flight)) = (&review.live, review.flight(&uid)?) else {
            return Ok(None);
        };
        let is_known = !flight.sightings_of(alert_id)?.is_empty();
        let key = flight
            .run
            .filter(|_| is_known && flight.kind == Kind::Received)
            .map(|run| AlertKey { run, id: alert_id as u32 });
        Ok(key.map(|key| live.state.lock().asked.insert(key)).map(|_| StatusCode::ACCEPTED))
    })
    .await
}

/// Does as `in_flight`, unless the change is past a limit.
async fn with_change<T: IntoResponse + Send + 'static>(
    review: Shared,
    uid: String,
    change: Change,
    work: impl FnOnce(&Review, &mut FlightRecord, Change) -> Result<Option<T>> + Send + 'static,
) -> Response {
    match change.check() {
        Ok(()) => in_flight(review, uid, |review, flight| work(review, flight, change)).await,
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
    }
}

async fn judge(
    review: Shared,
    Path((uid, alert_id)): InFlight,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |_, flight, change| {
        Ok(flight.judge(alert_id, &change)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}
