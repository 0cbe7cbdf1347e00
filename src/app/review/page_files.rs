//! The page's own files, which are built into the program.

use std::sync::Arc;

use axum::Router;
use axum::http::header;
use axum::routing::get;

use super::Review;

macro_rules! scripts {
    ($($name:literal),*) => {
        [$((concat!("/", $name, ".js"), "text/javascript; charset=utf-8", include_str!(concat!("page/", $name, ".js")))),*]
    };
}

pub fn router() -> Router<Arc<Review>> {
    let scripts = scripts!(
        "app",
        "areas",
        "browser",
        "candidates",
        "detail",
        "dom",
        "exports",
        "gallery",
        "keys",
        "live",
        "map",
        "opinions",
        "photo",
        "place",
        "plan",
        "saving",
        "state",
        "sync",
        "viewport"
    );
    let others = [
        ("/", "text/html; charset=utf-8", include_str!("page/index.html")),
        ("/style.css", "text/css; charset=utf-8", include_str!("page/style.css")),
    ];
    scripts.into_iter().chain(others).fold(Router::new(), |router, (path, kind, text)| {
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    })
}
