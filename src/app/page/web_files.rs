//! The page's own files, which are built into the program.

use axum::Router;
use axum::http::header;
use axum::routing::get;

macro_rules! files {
    ($($name:literal),*) => {
        [$((concat!("/", $name), include_str!(concat!("web/", $name)))),*]
    };
}

pub fn router<S: Clone + Send + Sync + 'static>() -> Router<S> {
    let parts = files!(
        "app.js",
        "core/alerts.js",
        "core/dom.js",
        "core/header.js",
        "core/judgement.js",
        "core/keys.js",
        "core/navigation.js",
        "core/notice.js",
        "core/pictures.js",
        "core/reviewer.js",
        "core/saving.js",
        "core/server.js",
        "core/state.js",
        "core/storage.js",
        "core/sync.js",
        "core/viewport.js",
        "core/words.js",
        "map/ground.js",
        "map/imagery.js",
        "map/labels.js",
        "map/map.js",
        "map/marks.js",
        "map/pen.js",
        "map/picking.js",
        "map/projection.js",
        "mission/debrief.js",
        "mission/flights.js",
        "mission/home.js",
        "mission/jobs.js",
        "mission/live.js",
        "mission/onboard.js",
        "mission/phones.js",
        "mission/picker.js",
        "mission/plan.js",
        "mission/plan_aircraft.js",
        "mission/plan_ground.js",
        "mission/prepare.js",
        "mission/search.js",
        "mission/sound.js",
        "mission/stream.js",
        "review/browser.js",
        "review/detail.js",
        "review/gallery.js",
        "review/larger.js",
        "review/paper.js",
        "review/photo.js",
        "review/stage.js",
        "review/sweep.js",
        "review/verdicts.js",
        "review/views.js",
        "review/weak.js",
        "style/base.css",
        "style/layout.css",
        "style/panels.css",
        "style/review.css"
    );
    let files = parts.into_iter().chain([("/", include_str!("web/index.html"))]);
    files.fold(Router::new(), |router, (path, text)| {
        let kind = match path.rsplit('.').next() {
            Some("js") => "text/javascript; charset=utf-8",
            Some("css") => "text/css; charset=utf-8",
            _ => "text/html; charset=utf-8",
        };
        router.route(path, get(([(header::CONTENT_TYPE, kind)], text)))
    })
}
