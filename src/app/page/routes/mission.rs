//! The routes that prepare a mission, add to it and choose another.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result, ensure};
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, Path, Query, Request};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Response};
use axum::routing::{delete, get, post};
use axum::{Extension, Json, Router};
use serde::Deserialize;

use super::answers::{Shared, act};
use crate::app::page::edits::{Edit, import};
use crate::app::page::guard::Role;
use crate::app::page::jobs::JobKind;
use crate::app::page::mission_listing::mission_listing;
use crate::app::page::orders::Order;
use crate::app::page::review::Review;
use crate::app::page::{Home, Page, folders};
use crate::link::serial_ports;
use crate::mission::export::GivenAreas;

/// The readers of areas have a lower limit, and name it.
const MAX_UPLOAD_BYTES: usize = 64 << 20;
const ONLY_THE_OPERATOR: (StatusCode, &str) =
    (StatusCode::FORBIDDEN, "Only the laptop that runs sarspot can do this.");

/// `all_routes` gives what phones are served.
pub fn router(all_routes: fn() -> Router<Arc<Page>>) -> Router<Arc<Page>> {
    let let_phones_in = move |page: &Arc<Page>| {
        page.phones.let_in(all_routes().with_state(page.clone()))?;
        page.phones.view()
    };
    let keep_phones_out = |page: &Arc<Page>| {
        page.phones.keep_out();
        page.phones.view()
    };
    let phones = get(|page| act(page, |page| page.phones.view()))
        .post(move |page| act(page, let_phones_in))
        .delete(move |page| act(page, keep_phones_out));
    Router::new()
        .route("/api/phones", phones)
        .route("/api/folders", get(list_folder))
        .route("/api/serial-ports", get(|page| act(page, |_| Ok(serial_ports()))))
        .route("/api/footage", post(look_for_footage))
        .route("/api/jobs/{kind}", delete(stop_job))
        .route("/api/home", get(|page| act(page, |page| Ok(home(page)?.listing()))).post(open))
        .route("/api/quit", post(|page| act(page, quit)))
        .route_layer(from_fn(only_the_operator))
        .route("/api/jobs", post(start_job))
        .route(
            "/api/mission",
            get(|page| act(page, |page| mission_listing(&page.review()))).post(edit),
        )
        .route(
            "/api/mission/file",
            post(import_file).layer(DefaultBodyLimit::max(MAX_UPLOAD_BYTES)),
        )
}

async fn only_the_operator(
    Extension(role): Extension<Role>,
    request: Request,
    next: Next,
) -> Response {
    if role == Role::Operator { next.run(request).await } else { ONLY_THE_OPERATOR.into_response() }
}

fn home(page: &Page) -> Result<&Home> {
    page.home.as_ref().context("this sarspot serves only the mission that it was started with")
}

#[derive(Deserialize)]
struct Wanted {
    path: Option<PathBuf>,
    /// These are the endings of the files to list, with commas between them.
    #[serde(default)]
    endings: String,
}

async fn list_folder(page: Shared, Query(Wanted { path, endings }): Query<Wanted>) -> Response {
    act(page, move |_| {
        let endings: Vec<&str> = endings.split_terminator(',').collect();
        path.map_or_else(
            || Ok(folders::starting_points()),
            |folder| folders::contents(&folder, &endings),
        )
    })
    .await
}

async fn look_for_footage(page: Shared, Json(folder): Json<PathBuf>) -> Response {
    act(page, |page| {
        page.review().originals.look_in(folder);
        Ok(())
    })
    .await
}

async fn start_job(
    page: Shared,
    Extension(role): Extension<Role>,
    Json(order): Json<Order>,
) -> Response {
    if role != Role::Operator && !order.is_for_anyone() {
        return ONLY_THE_OPERATOR.into_response();
    }
    act(page, move |page| {
        page.jobs.start(order.task(&page.review().chosen_mission()?, &page.terrain_url)?)
    })
    .await
}

async fn stop_job(page: Shared, Path(kind): Path<JobKind>) -> Response {
    act(page, move |page| {
        page.jobs.stop_or_clear(kind);
        Ok(())
    })
    .await
}

async fn edit(page: Shared, Json(edit): Json<Edit>) -> Response {
    act(page, move |page| {
        let (review, moves_pins) = (page.review(), edit.moves_pins());
        let mission = review.chosen_mission()?;
        edit.apply(&mission)?;
        // The mission has been given these too, and they would hide the change.
        review.areas.lock().areas.clear();
        if moves_pins && !mission.flights.is_empty() {
            page.jobs.start(Order::PlaceAgain.task(&mission, &page.terrain_url)?)?;
        }
        Ok(())
    })
    .await
}

#[derive(Deserialize)]
struct Named {
    name: String,
}

async fn import_file(page: Shared, Query(Named { name }): Query<Named>, bytes: Bytes) -> Response {
    act(page, move |page| {
        let review = page.review();
        let remarks = import(&review.chosen_mission()?, &name, &bytes)?;
        review.areas.lock().areas.clear();
        Ok(remarks)
    })
    .await
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Opening {
    /// This is the name of a mission to make.
    New(String),
    Folders(Vec<PathBuf>),
}

async fn open(page: Shared, Json(opening): Json<Opening>) -> Response {
    act(page, move |page| {
        let home = home(page)?;
        page.jobs.clear()?;
        let folders = match opening {
            Opening::New(name) => vec![home.make_mission(&name)?],
            Opening::Folders(folders) => folders,
        };
        ensure!(!folders.is_empty(), "tick at least one mission");
        *page.review.lock() =
            Arc::new(Review::open(folders, home.dropped.clone(), GivenAreas::default())?);
        Ok(())
    })
    .await
}

fn quit(page: &Arc<Page>) -> Result<()> {
    let home = home(page)?;
    page.jobs.clear()?;
    home.stop.store(true, Ordering::Relaxed);
    Ok(())
}
