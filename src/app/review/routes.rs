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

use super::Review;
use super::planning::PlanForm;
use crate::link::AlertKey;
use crate::mission::export::{Format, RankedAlert, SearchedGround, export, ranked_alerts};
use crate::mission::store::{Kind, Mission, SightingRow, Verdict};
use crate::plan::PlanFormat;

/// The page allows notes of 4,000 characters.
const MAX_BODY_BYTES: usize = 32 << 10;
const SCRIPT: &str = "text/javascript; charset=utf-8";
const PAGE: [(&str, &str, &str); 12] = [
    ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
    ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ("/app.js", SCRIPT, include_str!("page/app.js")),
    ("/detail.js", SCRIPT, include_str!("page/detail.js")),
    ("/gallery.js", SCRIPT, include_str!("page/gallery.js")),
    ("/live.js", SCRIPT, include_str!("page/live.js")),
    ("/map.js", SCRIPT, include_str!("page/map.js")),
    ("/photo.js", SCRIPT, include_str!("page/photo.js")),
    ("/plan.js", SCRIPT, include_str!("page/plan.js")),
    ("/areas.js", SCRIPT, include_str!("page/areas.js")),
    ("/saving.js", SCRIPT, include_str!("page/saving.js")),
    ("/viewport.js", SCRIPT, include_str!("page/viewport.js")),
];

type Shared = State<Arc<Review>>;
/// A mission's uid, and the id of something in it.
type InMission = Path<(String, usize)>;

type FindPicture = fn(&Review, &Mission, usize) -> Result<Option<Vec<u8>>>;

pub fn router() -> Router<Arc<Review>> {
    let files = PAGE.into_iter().fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    });
    files
        .route("/api/results", get(results))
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

async fn results(review: Shared) -> Response {
    answer(review, |review| {
        let missions = review.missions()?;
        let (progress, flights) = (progress(review, &missions)?, SearchedGround::of(&missions, &review.areas)?);
        let received = missions.iter().map(Mission::pictures_received).collect::<Result<Vec<_>>>()?;
        let listed = |alert: RankedAlert| {
            let (mission, mut listed) = (&missions[alert.mission_index], json!(alert));
            (listed["uid"], listed["sighting_id"]) = (json!(mission.uid), json!(alert.sighting_id));
            (listed["passes"], listed["is_reopened"]) = (json!(alert.passes), json!(alert.is_reopened));
            (listed["remarks"], listed["is_new"]) = (json!(alert.remarks()), json!(alert.is_new));
            listed["dismissed_before"] = json!(alert.dismissed_before.map(|own| {
                json!({ "title": own.title, "note": own.note, "uid": missions[own.mission_index].uid, "sighting_id": own.sighting_id })
            }));
            if mission.kind == Kind::Received {
                let (size, pass) = received[alert.mission_index].get(&alert.id).copied().unzip();
                listed["picture_pass"] = json!(pass);
                listed["picture"] = size.map_or(json!("awaited"), |size| json!(size));
            }
            listed
        };
        let pictures = missions.iter().zip(&flights.frames).flat_map(|(mission, frames)| {
            frames.iter().filter_map(|(id, frame)| Some(json!({ "uid": mission.uid, "id": id, "corners": frame.footprint.as_ref()?.corners? })))
        });
        Ok(Some(Json(json!({
            "names": missions.iter().map(|mission| &mission.name).collect::<Vec<_>>(),
            "progress": progress,
            "alerts": ranked_alerts(&missions)?.into_iter().map(listed).collect::<Vec<_>>(),
            "pictures": pictures.collect::<Vec<_>>(),
            "bands": flights.map.bands(),
            "areas": flights.areas.iter().map(|own| json!({ "words": own.in_words(), "polygons": own.polygons })).collect::<Vec<_>>(),
            "flights": flights,
            "basemap": review.basemap,
        }))))
    })
    .await
}

/// It changes whenever something has been added.
fn progress(review: &Review, missions: &[Mission]) -> Result<u64> {
    let heard = review.live.as_ref().map_or(0, |live| live.state.lock().changes.into());
    missions.iter().try_fold(heard, |sum, mission| {
        let counts =
            [mission.frame_count()?, mission.coverage_count()?, mission.is_finished.into()];
        Ok(sum + counts.into_iter().map(u64::from).sum::<u64>())
    })
}

/// Small enough to ask for every few seconds.
async fn changes(review: Shared) -> Response {
    answer(review, |review| {
        let missions = review.missions()?;
        let verdicts =
            missions.iter().map(|mission| Ok((mission.uid.clone(), json!(mission.judgements()?))));
        let (progress, verdicts) =
            (progress(review, &missions)?, verdicts.collect::<Result<Value>>()?);
        let live = review.live.as_ref().map(|live| live.state.lock().view.clone());
        Ok(Some(Json(json!({ "progress": progress, "verdicts": verdicts, "live": live }))))
    })
    .await
}

async fn download(review: Shared, Path(format): Path<Format>) -> Response {
    let attachment =
        [(header::CONTENT_DISPOSITION, format!("attachment; filename={}", format.file_name()))];
    answer(review, move |review| {
        Ok(Some((attachment, export(&review.missions()?, &review.areas, format)?.into_bytes())))
    })
    .await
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
            form.plan(&review.missions()?, &review.areas)?.file(format, form.flight)?,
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
    answer(review, move |review| {
        Ok(review
            .mission(&uid)?
            .map(|mission| find(review, &mission, id))
            .transpose()?
            .flatten()
            .map(image))
    })
    .await
}

async fn sightings(review: Shared, Path((uid, alert_id)): InMission) -> Response {
    let listed = |SightingRow { id, frame_id, sighting, pass, crop_box, video_time_s, .. }| json!({ "id": id, "pass": pass, "frame_id": frame_id, "frame": sighting.frame, "peak": sighting.peak, "box": sighting.bbox, "crop_box": crop_box, "video_time_s": video_time_s });
    answer(review, move |review| {
        let rows =
            review.mission(&uid)?.map(|mission| mission.sightings_of(alert_id)).transpose()?;
        Ok(rows.map(|rows| Json(rows.into_iter().map(listed).collect::<Vec<_>>())))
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

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Change {
    verdict: Option<Verdict>,
    note: Option<String>,
}

async fn judge(
    review: Shared,
    Path((uid, alert_id)): InMission,
    Json(Change { verdict, note }): Json<Change>,
) -> Response {
    answer(review, move |review| {
        let is_saved = review
            .mission(&uid)?
            .map(|mission| mission.judge(alert_id, verdict, note.as_deref()))
            .transpose()?;
        Ok((is_saved == Some(true)).then_some(StatusCode::NO_CONTENT))
    })
    .await
}
