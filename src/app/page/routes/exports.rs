//! The routes for what leaves the page: exports, cards and plans.

use std::sync::Arc;

use axum::extract::{Path, Query};
use axum::http::header;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::Deserialize;

use super::answers::{InFlight, Shared, act, answer};
use crate::app::page::Page;
use crate::app::page::planning::PlanForm;
use crate::mission::export::{Format, Only, Paper, card, export, ranked_alerts};
use crate::plan::PlanFormat;

/// What is to be printed is one file with no script, which the page shows in a frame.
const PAPER_POLICY: &str =
    "default-src 'none'; img-src data:; style-src 'unsafe-inline'; frame-ancestors 'self'";

pub fn router() -> Router<Arc<Page>> {
    Router::new()
        .route("/api/export/{format}", get(download))
        .route("/api/missions/{uid}/alerts/{id}/card", get(alerts_card))
        .route("/api/plans", post(draw_plan))
        .route("/api/plans/{id}/{flight}/{format}", get(plans_file))
}

fn attached(name: &str, bytes: Vec<u8>) -> Response {
    ([(header::CONTENT_DISPOSITION, format!("attachment; filename={name}"))], bytes).into_response()
}

fn on_paper(name: &str, html: Vec<u8>) -> Response {
    let headers = [
        (header::CONTENT_SECURITY_POLICY, PAPER_POLICY.to_owned()),
        (header::CONTENT_DISPOSITION, format!("inline; filename={name}")),
    ];
    (headers, Html(html)).into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Download {
    only: Only,
    /// Without a byte-order mark, Excel takes a CSV file to be in the system's old encoding.
    for_excel: bool,
}

async fn download(
    page: Shared,
    Path(format): Path<Format>,
    Query(Download { only, for_excel }): Query<Download>,
) -> Response {
    answer(page, move |_, review| {
        let mark = if for_excel && format == Format::Csv { "\u{feff}" } else { "" };
        let bytes = [mark.into(), export(&review.mission()?, &review.given_areas(), format, only)?]
            .concat();
        let wrap =
            if matches!(format, Format::Html | Format::Debrief) { on_paper } else { attached };
        Ok(Some(wrap(format.file_name(), bytes)))
    })
    .await
}

async fn alerts_card(page: Shared, Path((uid, alert_id)): InFlight) -> Response {
    answer(page, move |_, review| {
        let mission = review.mission_with_checks()?;
        let mut alerts = ranked_alerts(&mission.flights)?.into_iter();
        let Some(alert) = alerts
            .find(|alert| alert.id == alert_id && mission.flights[alert.flight_index].uid == uid)
        else {
            return Ok(None);
        };
        let paper = Paper::with_terrain(&mission, review.terrain().ok().flatten())?;
        let flight = &mission.flights[alert.flight_index];
        let with_frame = review
            .originals
            .with_picture(flight, alert.frame_id, |frame| card(&paper, &alert, Some(frame)));
        // A team must be sent although the card is back in the aircraft.
        let html = with_frame.ok().flatten().map_or_else(|| card(&paper, &alert, None), Ok)?;
        Ok(Some(on_paper(&format!("alert-{}.html", alert.pin), html.into())))
    })
    .await
}

async fn draw_plan(page: Shared, Json(form): Json<PlanForm>) -> Response {
    act(page, move |page| {
        let review = page.review();
        review.plans.draw(&form, &review.mission()?, &review.given_areas())
    })
    .await
}

async fn plans_file(
    page: Shared,
    Path((id, flight, format)): Path<(u32, usize, PlanFormat)>,
) -> Response {
    answer(page, move |_, review| {
        let name = format!("battery-{flight}.{}", format.extension());
        Ok(Some(attached(&name, review.plans.file(id, format, flight)?)))
    })
    .await
}
