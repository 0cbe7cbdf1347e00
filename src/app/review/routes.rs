//! What the page asks for. A mission goes by its uid, so that a tab left open from another search
//! cannot save a verdict into this one.

use std::sync::Arc;

use anyhow::Result;
use axum::extract::{DefaultBodyLimit, Path, Query, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;
use serde_json::{Value, json};

use super::browsing::{self, Spot};
use super::planning::PlanForm;
use super::presence::Visit;
use super::{Review, listings, page_files};
use crate::link::AlertKey;
use crate::mission::export::{Format, Only, export};
use crate::mission::store::{Change, FlightRecord, Kind, SightingRow};
use crate::plan::PlanFormat;

/// This holds the longest note.
const MAX_BODY_BYTES: usize = 32 << 10;
type Shared = State<Arc<Review>>;
/// A mission's uid, and the id of something in it.
type InMission = Path<(String, usize)>;

type FindPicture = fn(&Review, &FlightRecord, usize) -> Result<Option<Vec<u8>>>;

pub fn router() -> Router<Arc<Review>> {
    page_files::router()
        .route("/api/results", get(|review| listing(review, listings::results)))
        .route("/api/alerts", get(|review| listing(review, listings::alerts)))
        .route("/api/ground", get(|review| listing(review, listings::ground)))
        .route(
            "/api/frames",
            get(|review| listing(review, |_, missions| browsing::frames(missions))),
        )
        .route("/api/candidates", get(candidates))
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
        .route("/api/missions/{uid}/alerts/{id}/verdict", post(judge))
        .route("/api/missions/{uid}/alerts/{id}/larger", post(ask_for_larger))
        .route(
            "/api/missions/{uid}/crops/{id}",
            get(|review, path| picture(review, path, |_, mission, id| mission.crop(id))),
        )
        .route(
            "/api/missions/{uid}/overviews/{id}",
            get(|review, path| picture(review, path, |_, mission, id| mission.overview(id))),
        )
        .route(
            "/api/missions/{uid}/frames/{id}",
            get(|review, path| {
                picture(review, path, |review, mission, id| review.originals.jpeg(mission, id))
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
        let text = mark.to_owned() + &export(&review.searches()?, &review.areas, format, only)?;
        Ok(Some((attachment, text.into_bytes())))
    })
    .await
}

/// Answers with what `list` makes of all the missions.
async fn listing(
    review: Shared,
    list: impl FnOnce(&Review, &[FlightRecord]) -> Result<Value> + Send + 'static,
) -> Response {
    answer(review, |review| Ok(Some(Json(list(review, &review.missions()?)?)))).await
}

/// Answers with what `work` makes of one mission.
async fn in_mission<T: IntoResponse + Send + 'static>(
    review: Shared,
    uid: String,
    work: impl FnOnce(&Review, &mut FlightRecord) -> Result<Option<T>> + Send + 'static,
) -> Response {
    answer(review, move |review| {
        review.mission(&uid)?.map_or(Ok(None), |mut own| work(review, &mut own))
    })
    .await
}

async fn changes(review: Shared, Query(visit): Query<Visit>) -> Response {
    listing(review, |review, missions| listings::changes(review, missions, visit)).await
}

#[derive(Deserialize)]
struct Shown {
    shown: Option<u64>,
}

/// There is no content if the page has the newest already.
async fn live_picture(review: Shared, Query(Shown { shown }): Query<Shown>) -> Response {
    answer(review, move |review| {
        let Some(live) = &review.live else { return Ok(None) };
        let Some((number, newest)) = live.picture().filter(|own| Some(own.0) != shown) else {
            return Ok(Some(StatusCode::NO_CONTENT.into_response()));
        };
        let facts =
            [("sarspot-frame", json!({ "number": number, "boxes": newest.boxes }).to_string())];
        Ok(newest.jpeg().map(|jpeg| (facts, image(jpeg)).into_response()))
    })
    .await
}

#[derive(Deserialize)]
struct Threshold {
    least: f64,
}

async fn candidates(review: Shared, Query(Threshold { least }): Query<Threshold>) -> Response {
    listing(review, move |_, missions| browsing::candidates(missions, least)).await
}

async fn plan(
    review: Shared,
    Path(format): Path<PlanFormat>,
    Query(form): Query<PlanForm>,
) -> Response {
    let number = form.flight.map(|own| format!("-{own}")).unwrap_or_default();
    let attachment = [(
        header::CONTENT_DISPOSITION,
        format!("attachment; filename=flight{number}.{}", format.extension()),
    )];
    answer(review, move |review| {
        Ok(Some((
            attachment,
            form.plan(&review.searches()?, &review.areas)?.file(format, form.flight)?,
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

async fn picture(review: Shared, Path((uid, id)): InMission, find: FindPicture) -> Response {
    in_mission(review, uid, move |review, mission| Ok(find(review, mission, id)?.map(image))).await
}

async fn boxes(review: Shared, Path((uid, frame_id)): InMission) -> Response {
    in_mission(review, uid, move |_, mission| Ok(Some(Json(mission.boxes_in(frame_id)?)))).await
}

async fn crop(
    review: Shared,
    Path((uid, frame_id)): InMission,
    Query(spot): Query<Spot>,
) -> Response {
    in_mission(review, uid, move |review, mission| {
        Ok(browsing::crop(review, mission, frame_id, spot)?.map(|(_, crop)| image(crop.jpeg)))
    })
    .await
}

async fn add_look(
    review: Shared,
    Path((uid, frame_id)): InMission,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |_, mission, change| {
        Ok(mission.add_look(frame_id, &change.reviewer.name)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}

async fn add_alert(
    review: Shared,
    Path((uid, frame_id)): InMission,
    Query(spot): Query<Spot>,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |review, mission, change| {
        Ok(browsing::add_alert(review, mission, frame_id, spot, change)?
            .map(|id| Json(json!({ "id": id }))))
    })
    .await
}

async fn sightings(review: Shared, Path((uid, alert_id)): InMission) -> Response {
    let listed = |SightingRow {
                      id, frame_id, sighting, encounter, crop_box, video_time_s, ..
                  }| json!({ "id": id, "pass": encounter, "frame_id": frame_id, "frame": sighting.frame, "peak": sighting.peak, "box": sighting.bbox, "crop_box": crop_box, "video_time_s": video_time_s });
    in_mission(review, uid, move |_, mission| {
        Ok(Some(Json(mission.sightings_of(alert_id)?.into_iter().map(listed).collect::<Vec<_>>())))
    })
    .await
}

async fn ask_for_larger(review: Shared, Path((uid, alert_id)): InMission) -> Response {
    answer(review, move |review| {
        let (Some(live), Some(mission)) = (&review.live, review.mission(&uid)?) else {
            return Ok(None);
        };
        let is_known = !mission.sightings_of(alert_id)?.is_empty();
        let key = mission
            .run
            .filter(|_| is_known && mission.kind == Kind::Received)
            .map(|run| AlertKey { run, id: alert_id as u32 });
        Ok(key.map(|key| live.state.lock().asked.insert(key)).map(|_| StatusCode::ACCEPTED))
    })
    .await
}

/// Does as `in_mission`, unless the change is past a limit.
async fn with_change<T: IntoResponse + Send + 'static>(
    review: Shared,
    uid: String,
    change: Change,
    work: impl FnOnce(&Review, &mut FlightRecord, Change) -> Result<Option<T>> + Send + 'static,
) -> Response {
    match change.check() {
        Ok(()) => in_mission(review, uid, |review, mission| work(review, mission, change)).await,
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, error.to_string()).into_response(),
    }
}

async fn judge(
    review: Shared,
    Path((uid, alert_id)): InMission,
    Json(change): Json<Change>,
) -> Response {
    with_change(review, uid, change, move |_, mission, change| {
        Ok(mission.judge(alert_id, &change)?.then_some(StatusCode::NO_CONTENT))
    })
    .await
}
