//! The ways in which a route answers.

use std::sync::Arc;

use anyhow::Result;
use axum::Json;
use axum::body::Bytes;
use axum::extract::{Path, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use serde::Serialize;

use crate::app::page::Page;
use crate::app::page::review::Review;
use crate::mission::store::FlightRecord;

pub type Shared = State<Arc<Page>>;
/// A flight's uid, and the id of something in it.
pub type InFlight = Path<(String, usize)>;

/// Runs `work` off the server's thread.
async fn off_thread<T: Send + 'static>(
    State(page): Shared,
    work: impl FnOnce(&Arc<Page>) -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(move || work(&page)).await?
}

/// `None` is a 404.
pub async fn answer<T: IntoResponse + Send + 'static>(
    page: Shared,
    work: impl FnOnce(&Page, &Review) -> Result<Option<T>> + Send + 'static,
) -> Response {
    match off_thread(page, |page| work(page, &page.review())).await {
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

/// Does what a form asks for. An error is then the user's to mend, and is not logged.
pub async fn act<T: Serialize + Send + 'static>(
    page: Shared,
    work: impl FnOnce(&Arc<Page>) -> Result<T> + Send + 'static,
) -> Response {
    match off_thread(page, work).await {
        Ok(value) => Json(value).into_response(),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}")).into_response(),
    }
}

/// Answers with the JSON that `list` gives.
pub async fn listing(
    page: Shared,
    list: impl FnOnce(&Page, &Review) -> Result<Bytes> + Send + 'static,
) -> Response {
    answer(page, |page, review| {
        Ok(Some(([(header::CONTENT_TYPE, "application/json")], list(page, review)?)))
    })
    .await
}

/// Answers with what `work` makes of one flight.
pub async fn in_flight<T: IntoResponse + Send + 'static>(
    page: Shared,
    uid: String,
    work: impl FnOnce(&Review, &mut FlightRecord) -> Result<Option<T>> + Send + 'static,
) -> Response {
    answer(page, move |_, review| {
        review.flight(&uid)?.map_or(Ok(None), |mut flight| work(review, &mut flight))
    })
    .await
}

pub fn image(bytes: Vec<u8>) -> impl IntoResponse {
    let kind = image::guess_format(&bytes)
        .map_or("application/octet-stream", |format| format.to_mime_type());
    ([(header::CONTENT_TYPE, kind)], bytes)
}
