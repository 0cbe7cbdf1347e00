//! Knows whether the flights have changed, so that no answer is worked out twice.

use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use anyhow::Result;
use parking_lot::Mutex;

use crate::mission::store::{ChangeWatch, FlightRecord, Mission};

/// Each number is only ever compared with an earlier one.
#[derive(Clone, Copy, Default)]
pub struct Progress {
    /// This changes whenever anything is written.
    pub all: u64,
    /// This stays the same when a reviewer gives a verdict, since the map takes seconds to work out.
    pub map: u64,
    /// This changes only with the terrain and the base map.
    pub layers: u64,
}

pub struct ProgressWatch {
    changes: Mutex<ChangeWatch>,
    /// It differs with each start, which may have another map or other areas.
    hasher: RandomState,
    map: Cached<[u64; 2]>,
}

impl ProgressWatch {
    pub fn new(folders: Vec<PathBuf>) -> Self {
        let changes = Mutex::new(ChangeWatch::new(folders));
        ProgressWatch { changes, hasher: RandomState::new(), map: Cached::default() }
    }

    /// Call it before reading what it is to stand for, so that a change in between is not missed.
    pub fn now(&self, open: impl FnOnce() -> Result<Mission>) -> Result<Progress> {
        // JavaScript reads a number of up to 53 bits exactly.
        let all = self.hasher.hash_one(self.changes.lock().count()?) >> 11;
        let [map, layers] = self.map.at(all, || {
            let mission = open()?;
            let flights = mission.flights.iter().map(FlightRecord::coverage_version);
            let versions =
                (flights.collect::<Result<Vec<_>>>()?, serde_json::to_vec(&mission.prepared()?)?);
            let basemap =
                mission.basemap_path().and_then(|path| path.metadata().ok()?.modified().ok());
            let layers =
                self.hasher.hash_one((mission.terrain_with(&[])?.name_with(None), basemap));
            Ok([self.hasher.hash_one((versions, layers)), layers].map(|hash| hash >> 11))
        })?;
        Ok(Progress { all, map, layers })
    }
}

/// An answer, with the progress at which it was made.
#[derive(Default)]
pub struct Cached<T>(Mutex<Option<(u64, T)>>);

impl<T: Clone> Cached<T> {
    /// Pages that ask at the same time wait for one answer.
    pub fn at(&self, progress: u64, make: impl FnOnce() -> Result<T>) -> Result<T> {
        let mut cached = self.0.lock();
        match &*cached {
            Some((made_at, answer)) if *made_at == progress => Ok(answer.clone()),
            _ => Ok(cached.insert((progress, make()?)).1.clone()),
        }
    }
}
