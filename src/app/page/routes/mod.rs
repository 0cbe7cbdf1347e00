//! What the page asks for. A flight goes by its uid, so that a tab left open from another search
//! cannot save a verdict into this one.

mod aircraft;
mod alerts;
mod answers;
mod exports;
mod maps;
mod mission;

use std::sync::Arc;

use axum::Router;
use axum::extract::DefaultBodyLimit;

use super::{Page, web_files};

/// This holds the longest note.
const MAX_BODY_BYTES: usize = 32 << 10;

pub fn router() -> Router<Arc<Page>> {
    let parts = [
        aircraft::router(),
        alerts::router(),
        exports::router(),
        maps::router(),
        mission::router(router),
    ];
    parts
        .into_iter()
        .fold(web_files::router(), Router::merge)
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
}
