//! The page: one application round a mission, from getting ready to the debrief. It needs no internet.
//!
//! Everyone who can open it is of the team. Only the operator, who has the address that the command
//! printed on this computer, may look through its folders, start searches or let phones in.

mod browsing;
mod cot;
mod edits;
mod folders;
mod guard;
mod home;
mod jobs;
mod listings;
mod live;
mod live_picture;
mod maps;
mod mission_listing;
mod news;
mod orders;
mod originals;
mod phones;
mod planning;
mod presence;
mod progress;
mod review;
mod routes;
mod server;
mod web_files;

use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::link::{Connection, LinkUrl};
use crate::mission::export::GivenAreas;
use crate::mission::store::Basemap;
use guard::Secrets;
pub use guard::made_up_token;
pub use home::Home;
use jobs::Jobs;
pub use live::{AircraftView, CheckView, Live, LiveView, StreamView};
pub use live_picture::LivePicture;
pub use news::{News, ScanSummary};
use phones::Phones;
use presence::Presence;
use review::Review;
pub use server::Server;

#[derive(Default)]
pub struct PageSetup {
    pub missions: Vec<PathBuf>,
    /// Photos and videos that have moved since the scan are looked for in these folders.
    pub footage: Vec<PathBuf>,
    pub areas: GivenAreas,
    /// This takes the place of the mission's own base map.
    pub mbtiles: Option<PathBuf>,
    pub live: Option<Arc<Live>>,
    /// With this, the operator can make missions and open others.
    pub home: Option<Home>,
    pub terrain_url: String,
    pub cot: Option<LinkUrl>,
}

/// What every request can reach.
pub struct Page {
    review: Mutex<Arc<Review>>,
    given_basemap: Option<Arc<Basemap>>,
    live: Option<Arc<Live>>,
    home: Option<Home>,
    terrain_url: String,
    jobs: Jobs,
    phones: Phones,
    presence: Presence,
}

impl Page {
    pub fn new(setup: PageSetup) -> Result<Arc<Self>> {
        let PageSetup { missions, footage, areas, mbtiles, live, home, terrain_url, cot } = setup;
        let page = Arc::new(Page {
            given_basemap: mbtiles.as_deref().map(Basemap::open).transpose()?.map(Arc::new),
            review: Mutex::new(Arc::new(Review::open(missions, footage, areas)?)),
            live,
            home,
            terrain_url,
            jobs: Jobs::default(),
            phones: Phones::new()?,
            presence: Presence::default(),
        });
        if let Some(url) = cot {
            let (page, connection) = (Arc::downgrade(&page), Connection::to(&url));
            let folders = move || Some(page.upgrade()?.review().roots.clone());
            std::thread::spawn(move || cot::feed(folders, connection));
        }
        Ok(page)
    }

    /// Away from loopback, a token is made up if none is given.
    pub fn listen(self: &Arc<Self>, address: SocketAddr, token: Option<String>) -> Result<Server> {
        let secrets = Secrets { team: token, operator: Some(made_up_token()?) };
        Server::new(routes::router().with_state(self.clone()), address, secrets)
    }

    /// Each search can go on later.
    pub fn stop_jobs(&self) {
        self.jobs.stop_all();
    }

    fn review(&self) -> Arc<Review> {
        self.review.lock().clone()
    }

    /// These are the command's own, and those of the streams and radios that the page has started.
    fn lives(&self) -> Vec<Arc<Live>> {
        self.live.iter().cloned().chain(self.jobs.lives()).collect()
    }
}
