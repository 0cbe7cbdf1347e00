//! The ground's folder, with a mission for each flight that it has heard.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::domain::Alert;
use crate::link::{
    AlertKey, AlertMessage, GroundStore, PictureSize, RadioPicture, Run, Stored, Swath,
};
use crate::mission::store::{GroundWriter, Mission};

/// Each keeps a file open, and the page opens them all.
const MAX_FLIGHTS: usize = 200;
const MAX_UNSTORED_TOLD: usize = 10_000;

pub struct ReceivedFlights {
    folder: PathBuf,
    flights: BTreeMap<Run, GroundWriter>,
    on_alert: fn(&str, &Alert),
    /// Alerts that were told although they could not be stored.
    told: BTreeSet<AlertKey>,
    /// Rises whenever something is stored.
    pub changes: u32,
    pub trouble: Option<String>,
}

impl ReceivedFlights {
    pub fn open(folder: &Path, on_alert: fn(&str, &Alert)) -> Result<Self> {
        let missions = Mission::open_all(&[folder.to_owned()])?.into_iter();
        let flights = missions.filter_map(|mission| Some((mission.run_received()?, mission)));
        let flights = flights
            .map(|(run, mission)| Ok((run, GroundWriter::of(mission)?)))
            .collect::<Result<_>>()?;
        Ok(ReceivedFlights {
            folder: folder.to_owned(),
            flights,
            on_alert,
            told: BTreeSet::new(),
            changes: 0,
            trouble: None,
        })
    }

    pub fn uid(&self, run: Run) -> Option<&str> {
        Some(&self.flights.get(&run)?.mission.uid)
    }

    fn keep(
        &mut self,
        system: u8,
        run: Run,
        keep: impl FnOnce(&mut GroundWriter) -> Result<()>,
    ) -> bool {
        let outcome = (|| {
            if !self.flights.contains_key(&run) {
                ensure!(
                    self.flights.len() < MAX_FLIGHTS,
                    "it holds {MAX_FLIGHTS} flights, which is the limit"
                );
                self.flights.insert(run, GroundWriter::create(&self.folder, system, run)?);
            }
            self.flights.get_mut(&run).map_or(Ok(()), keep)
        })();
        let trouble = outcome.err().map(|error| {
            format!("NOT STORED in {}: {error:#}. Alerts wait on board; free space, or give another --out.", self.folder.display())
        });
        if self.trouble.is_none() {
            trouble.as_ref().inspect(|trouble| tracing::error!("{trouble}"));
        }
        (self.changes, self.trouble) = (self.changes.wrapping_add(1), trouble);
        self.trouble.is_none()
    }
}

impl GroundStore for ReceivedFlights {
    fn stored(&self, key: AlertKey) -> Stored {
        self.flights.get(&key.run).map(|flight| flight.stored(key.id)).unwrap_or_default()
    }

    fn swaths_stored(&self, run: Run) -> u32 {
        self.flights.get(&run).map_or(0, GroundWriter::swaths)
    }

    fn add_alert(&mut self, system: u8, record: &AlertMessage) {
        let is_new = self.stored(record.key).revision == 0 && !self.told.contains(&record.key);
        if !self.keep(system, record.key.run, |flight| flight.add_alert(record))
            && self.told.len() < MAX_UNSTORED_TOLD
        {
            self.told.insert(record.key);
        }
        if is_new {
            let name = self
                .flights
                .get(&record.key.run)
                .map_or("not stored", |flight| &flight.mission.name);
            (self.on_alert)(name, &record.alert());
        }
    }

    fn add_picture(&mut self, key: AlertKey, size: PictureSize, picture: &RadioPicture) {
        self.keep(0, key.run, |flight| flight.add_picture(key.id, size, picture));
    }

    fn add_swaths(&mut self, system: u8, run: Run, swaths: &[Swath]) {
        self.keep(system, run, |flight| flight.add_swaths(swaths));
    }
}
