//! What the start page asks for.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Result, ensure};
use axum::extract::{DefaultBodyLimit, Query, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

use super::reviews::ReviewForm;
use super::scan_job::{ScanForm, ScanJob, ScanStatus};
use super::{Start, folders};
use crate::app::review::{SHARED_FILES, serving};
use crate::detect::colour_names;

/// This holds an area file of 24 MiB.
const MAX_BODY_BYTES: usize = 33 << 20;
const FILES: [(&str, &str); 4] = [
    ("/", include_str!("page/index.html")),
    ("/start.css", include_str!("page/start.css")),
    ("/start.js", include_str!("page/start.js")),
    ("/picker.js", include_str!("page/picker.js")),
];
type Shared = State<Arc<Start>>;

pub fn router() -> Router<Arc<Start>> {
    serving(FILES.into_iter().chain(SHARED_FILES))
        .route("/api/state", get(|start| answer(start, state)))
        .route("/api/folders", get(list_folders))
        .route("/api/scan", post(scan))
        .route("/api/review", post(review))
        .route("/api/stop", post(|start| answer(start, stop)))
        .route("/api/quit", post(|start| answer(start, quit)))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}

/// Runs `work` off the server's thread. Its error is for the user to read.
async fn answer<T: Serialize + Send + 'static>(
    State(start): Shared,
    work: impl FnOnce(&Start) -> Result<T> + Send + 'static,
) -> Response {
    match tokio::task::spawn_blocking(move || work(&start))
        .await
        .unwrap_or_else(|panic| Err(panic.into()))
    {
        Ok(value) => Json(value).into_response(),
        Err(error) => (StatusCode::UNPROCESSABLE_ENTITY, format!("{error:#}")).into_response(),
    }
}

#[derive(Serialize)]
struct PageState {
    given: Vec<folders::Folder>,
    colours: Vec<&'static str>,
    missions_folder: String,
    missions: Vec<folders::Folder>,
    scan: Option<ScanStatus>,
}

#[derive(Serialize)]
struct Opened {
    url: String,
}

fn state(start: &Start) -> Result<PageState> {
    Ok(PageState {
        given: start.given.iter().filter_map(folders::described).collect(),
        colours: colour_names(),
        missions_folder: start.missions_folder.to_string_lossy().into_owned(),
        missions: folders::missions_in(&start.missions_folder),
        scan: start.scan.lock().as_mut().map(ScanJob::status),
    })
}

#[derive(Deserialize)]
struct Folder {
    path: Option<PathBuf>,
}

async fn list_folders(start: Shared, Query(Folder { path }): Query<Folder>) -> Response {
    answer(start, |_| {
        path.map_or_else(|| Ok(folders::starting_points()), |folder| folders::contents(&folder))
    })
    .await
}

async fn scan(start: Shared, Json(form): Json<ScanForm>) -> Response {
    answer(start, move |start| {
        let mut scan = start.scan.lock();
        ensure!(
            !scan.as_mut().is_some_and(ScanJob::is_running),
            "a scan is running; wait for it, or stop it"
        );
        Ok(scan.insert(ScanJob::start(&form, &start.missions_folder)?).status())
    })
    .await
}

async fn review(start: Shared, Json(form): Json<ReviewForm>) -> Response {
    answer(start, |start| Ok(Opened { url: start.reviews.lock().open(form)? })).await
}

fn stop(start: &Start) -> Result<PageState> {
    start.stop_scan();
    state(start)
}

fn quit(start: &Start) -> Result<()> {
    start.stop.store(true, Ordering::Relaxed);
    Ok(())
}
