//! `sarspot review`: a web server for one or several missions, which needs no internet.

mod basemap;
mod browsing;
mod guard;
mod listings;
mod live;
mod originals;
mod page_files;
mod planning;
mod presence;
mod routes;

use std::collections::HashMap;
use std::net::{SocketAddr, TcpListener};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result};
use parking_lot::Mutex;

use crate::mission::export::GivenAreas;
use crate::mission::store::Mission;
use basemap::Basemap;
use guard::Guard;
pub use live::{AircraftView, Live, LiveView};
use originals::Originals;
use presence::Presence;

/// For reading the database and decoding pictures.
const WORKER_THREADS: usize = 16;

/// What every request can reach. Missions are opened for each, so a running scan shows as it goes.
pub struct Review {
    /// As they were given. The ground's gains a mission with each flight.
    roots: Vec<PathBuf>,
    /// By uid.
    folders: Mutex<HashMap<String, PathBuf>>,
    live: Option<Arc<Live>>,
    basemap: Option<Basemap>,
    originals: Originals,
    areas: GivenAreas,
    presence: Presence,
}

pub struct Server {
    review: Review,
    listener: TcpListener,
    guard: Guard,
}

impl Review {
    /// `footage` are folders in which to look for photos and videos that have moved since the scan.
    pub fn new(
        roots: Vec<PathBuf>,
        mbtiles: Option<&Path>,
        footage: Vec<PathBuf>,
        areas: GivenAreas,
        live: Option<Arc<Live>>,
    ) -> Result<Self> {
        let (basemap, originals) =
            (mbtiles.map(Basemap::open).transpose()?, Originals::new(footage));
        let review = Review {
            roots,
            folders: Mutex::default(),
            live,
            basemap,
            originals,
            areas,
            presence: Presence::default(),
        };
        review.missions().map(|_| review)
    }

    fn missions(&self) -> Result<Vec<Mission>> {
        let missions = Mission::open_all(&self.roots)?;
        self.folders
            .lock()
            .extend(missions.iter().map(|mission| (mission.uid.clone(), mission.folder.clone())));
        Ok(missions)
    }

    fn mission(&self, uid: &str) -> Result<Option<Mission>> {
        let folder = self.folders.lock().get(uid).cloned();
        folder.map(|folder| Mission::open(&folder)).transpose()
    }

    /// Away from loopback, a token is made up if none is given.
    pub fn listen(self, address: SocketAddr, token: Option<String>) -> Result<Server> {
        let listener = TcpListener::bind(address)
            .with_context(|| format!("cannot listen on {address}; give another --listen"))?;
        listener.set_nonblocking(true)?;
        Ok(Server { review: self, guard: Guard::new(listener.local_addr()?, token)?, listener })
    }
}

impl Server {
    pub fn url(&self) -> String {
        self.guard.url()
    }

    /// On a thread of its own. Receiving alerts matters more than the page, and goes on without it.
    pub fn run_beside(self) {
        std::thread::spawn(|| {
            self.run().inspect_err(|error| tracing::error!("the page has stopped: {error:#}"))
        });
    }

    /// Until the process is ended. Every verdict is on disk before it is answered.
    pub fn run(self) -> Result<()> {
        let guard = axum::middleware::from_fn_with_state(Arc::new(self.guard), guard::check);
        let routes = routes::router().with_state(Arc::new(self.review)).layer(guard);
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(WORKER_THREADS)
            .build()?;
        Ok(runtime.block_on(async {
            axum::serve(tokio::net::TcpListener::from_std(self.listener)?, routes).await
        })?)
    }
}
