//! The page's own files, which are built into the program.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use super::Review;

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("/", $name), include_str!(concat!("page/", $name)))),*]
    };
}

/// The start page uses these too.
pub const SHARED_FILES: [(&str, &str); 2] = files!("dom.js", "style.css");

pub fn router() -> Router<Arc<Review>> {
    let scripts = files!(
        "app.js",
        "areas.js",
        "browser.js",
        "detail.js",
        "exports.js",
        "gallery.js",
        "keys.js",
        "live.js",
        "map.js",
        "judgement.js",
        "photo.js",
        "place.js",
        "plan.js",
        "reviewer.js",
        "saving.js",
        "state.js",
        "stream.js",
        "sync.js",
        "viewport.js",
        "views.js",
        "weak.js"
    );
    serving(scripts.into_iter().chain(SHARED_FILES).chain([("/", include_str!("page/index.html"))]))
}

/// Each file is its path and its text.
pub fn serving<S: Clone + Send + Sync + 'static>(
    files: impl Iterator<Item = (&'static str, &'static str)>,
) -> Router<S> {
    files.fold(Router::new(), |router, (path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    })
}
