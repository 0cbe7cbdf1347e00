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
mod routes;
mod server;

use std::collections::HashMap;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use parking_lot::Mutex;

use crate::mission::export::GivenAreas;
use crate::mission::store::FlightRecord;
use basemap::Basemap;
pub use guard::made_up_token;
pub use live::{AircraftView, Live, LiveView, StreamView};
pub use live_picture::LivePicture;
use originals::Originals;
pub use page_files::{SHARED_FILES, serving};
use presence::Presence;
pub use server::Server;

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

    fn missions(&self) -> Result<Vec<FlightRecord>> {
        let missions = FlightRecord::open_all(&self.roots)?;
        self.folders
            .lock()
            .extend(missions.iter().map(|mission| (mission.uid.clone(), mission.folder.clone())));
        Ok(missions)
    }

    /// What `sarspot check` sent is shown on the page, and is in no export or plan.
    fn searches(&self) -> Result<Vec<FlightRecord>> {
        FlightRecord::open_searches(&self.roots)
    }

    fn mission(&self, uid: &str) -> Result<Option<FlightRecord>> {
        let folder = self.folders.lock().get(uid).cloned();
        folder.map(|folder| FlightRecord::open(&folder)).transpose()
    }

    /// Away from loopback, a token is made up if none is given.
    pub fn listen(self, address: SocketAddr, token: Option<String>) -> Result<Server> {
        Server::new(routes::router().with_state(Arc::new(self)), address, token)
    }
}
