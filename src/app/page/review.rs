//! The missions that the page has open. They are read again when they change, so a running scan shows as it goes.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use axum::body::Bytes;
use parking_lot::Mutex;

use super::originals::Originals;
use super::planning::Plans;
use super::progress::{Cached, Progress, ProgressWatch};
use crate::geo::Terrain;
use crate::mission::export::GivenAreas;
use crate::mission::store::{Basemap, FlightRecord, Judgement, Mission};

/// They come by a flight's uid, and then by an alert's id.
pub type Judgements = HashMap<String, HashMap<usize, Judgement>>;

#[derive(Default)]
pub struct Cache {
    pub alerts: Cached<Bytes>,
    pub map: Cached<Bytes>,
    pub judgements: Cached<Arc<Judgements>>,
    terrain: Cached<Option<Arc<Terrain>>>,
    basemap: Cached<Option<Arc<Basemap>>>,
}

pub struct Review {
    /// These are the folders as they were given. There are none until the operator has chosen.
    pub roots: Vec<PathBuf>,
    /// By uid.
    folders: Mutex<HashMap<String, PathBuf>>,
    pub originals: Originals,
    pub areas: Mutex<GivenAreas>,
    pub plans: Plans,
    progress: ProgressWatch,
    pub cache: Cache,
}

impl Review {
    pub fn open(roots: Vec<PathBuf>, footage: Vec<PathBuf>, areas: GivenAreas) -> Result<Self> {
        let review = Review {
            progress: ProgressWatch::new(roots.clone()),
            cache: Cache::default(),
            roots,
            folders: Mutex::default(),
            originals: Originals::new(footage),
            areas: Mutex::new(areas),
            plans: Plans::default(),
        };
        review.flights().map(|_| review)
    }

    /// It has what `sarspot check` sent, which is shown on the page and is in no export or plan.
    pub fn mission_with_checks(&self) -> Result<Mission> {
        let mission = Mission::open_with_checks(&self.roots)?;
        let flights = mission.flights.iter();
        self.folders
            .lock()
            .extend(flights.map(|flight| (flight.uid.clone(), flight.folder.clone())));
        Ok(mission)
    }

    pub fn flights(&self) -> Result<Vec<FlightRecord>> {
        Ok(self.mission_with_checks()?.flights)
    }

    pub fn mission(&self) -> Result<Mission> {
        Mission::open(&self.roots)
    }

    /// Gives the mission for something that is to be added to it.
    pub fn chosen_mission(&self) -> Result<Mission> {
        self.roots.first().context("open a mission first")?;
        self.mission()
    }

    pub fn given_areas(&self) -> GivenAreas {
        self.areas.lock().clone()
    }

    pub fn progress(&self) -> Result<Progress> {
        self.progress.now(|| self.mission_with_checks())
    }

    pub fn flight(&self, uid: &str) -> Result<Option<FlightRecord>> {
        let folder = self.folders.lock().get(uid).cloned();
        folder.map(|folder| FlightRecord::open(&folder)).transpose()
    }

    pub fn terrain(&self) -> Result<Option<Arc<Terrain>>> {
        self.cache.terrain.at(self.progress()?.layers, || self.mission()?.terrain_with(&[])?.read())
    }

    pub fn basemap(&self) -> Result<Option<Arc<Basemap>>> {
        self.cache.basemap.at(self.progress()?.layers, || {
            Ok(self
                .mission()?
                .basemap_path()
                .as_deref()
                .map(Basemap::open)
                .transpose()?
                .map(Arc::new))
        })
    }
}
