//! `sarspot review`: a web server for one or several missions, which needs no internet.

mod basemap;
mod browsing;
mod guard;
mod listings;
mod live;
mod live_picture;
mod originals;
mod page_files;
mod planning;
mod presence;
mod progress;
mod routes;
mod server;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::mission::export::GivenAreas;
use crate::mission::store::{FlightRecord, Mission};
use basemap::Basemap;
pub use guard::made_up_token;
pub use live::{AircraftView, Live, LiveView, StreamView};
pub use live_picture::LivePicture;
use originals::Originals;
pub use page_files::{SHARED_FILES, serving};
use presence::Presence;
use progress::{Progress, ProgressWatch};
pub use server::Server;

/// What every request can reach. Flights are read again when they change, so a running scan shows as it goes.
pub struct Review {
    /// These are the folders as they were given.
    roots: Vec<PathBuf>,
    /// By uid.
    folders: Mutex<HashMap<String, PathBuf>>,
    live: Option<Arc<Live>>,
    basemap: Option<Basemap>,
    originals: Originals,
    areas: GivenAreas,
    presence: Presence,
    progress: ProgressWatch,
    cache: listings::Cache,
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
            progress: ProgressWatch::new(roots.clone()),
            cache: listings::Cache::default(),
            roots,
            folders: Mutex::default(),
            live,
            basemap,
            originals,
            areas,
            presence: Presence::default(),
        };
        review.flights().map(|_| review)
    }

    /// It has what `sarspot check` sent, which is shown on the page and is in no export or plan.
    fn mission_with_checks(&self) -> Result<Mission> {
        let mission = Mission::open_with_checks(&self.roots)?;
        let flights = mission.flights.iter();
        self.folders
            .lock()
            .extend(flights.map(|flight| (flight.uid.clone(), flight.folder.clone())));
        Ok(mission)
    }

    fn flights(&self) -> Result<Vec<FlightRecord>> {
        Ok(self.mission_with_checks()?.flights)
    }

    fn mission(&self) -> Result<Mission> {
        Mission::open(&self.roots)
    }

    fn progress(&self) -> Result<Progress> {
        self.progress.now(|| self.mission_with_checks())
    }

    fn flight(&self, uid: &str) -> Result<Option<FlightRecord>> {
        let folder = self.folders.lock().get(uid).cloned();
        folder.map(|folder| FlightRecord::open(&folder)).transpose()
    }

    /// Away from loopback, a token is made up if none is given.
    pub fn listen(self, address: SocketAddr, token: Option<String>) -> Result<Server> {
        Server::new(routes::router().with_state(Arc::new(self)), address, token)
    }
}
