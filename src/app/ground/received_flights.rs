//! The flights that the ground has heard, in its mission.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};

use crate::domain::{Alert, Label, PictureSize, Run, Stored};
use crate::link::{AlertKey, AlertMessage, GroundStore, RadioPicture, Swath};
use crate::mission::store::{FlightRecord, GroundWriter, Kind, Mission};

/// Each keeps a file open, and the page opens them all.
const MAX_FLIGHTS: usize = 200;
const MAX_UNSTORED_TOLD: usize = 10_000;

/// It is called once for each alert, with its flight if there is one, and whether the alert is stored.
pub type OnAlert = Box<dyn Fn(Option<&FlightRecord>, &Alert, bool) + Send>;

pub struct ReceivedFlights {
    folder: PathBuf,
    flights: BTreeMap<Run, GroundWriter>,
    on_alert: OnAlert,
    /// Alerts that were told although they could not be stored.
    told: BTreeSet<AlertKey>,
    pub trouble: Option<String>,
}

impl ReceivedFlights {
    pub fn open(folder: &Path, on_alert: OnAlert) -> Result<Self> {
        let mut flights = BTreeMap::new();
        for flight in Mission::open_with_checks(&[folder.to_owned()])?.flights {
            if let Some(run) = flight.run.filter(|_| flight.kind == Kind::Received) {
                let mut writer = GroundWriter::open(&flight.folder)?;
                writer.flight.number = flight.number;
                flights.insert(run, writer);
            }
        }
        Ok(ReceivedFlights {
            folder: folder.to_owned(),
            flights,
            on_alert,
            told: BTreeSet::new(),
            trouble: None,
        })
    }

    pub fn uid(&self, run: Run) -> Option<&str> {
        Some(&self.flights.get(&run)?.flight.uid)
    }

    fn write(
        &mut self,
        system: u8,
        (run, is_check): (Run, bool),
        write: impl FnOnce(&mut GroundWriter) -> Result<()>,
    ) -> bool {
        let outcome = (|| {
            if !self.flights.contains_key(&run) {
                ensure!(
                    self.flights.len() < MAX_FLIGHTS,
                    "it holds {MAX_FLIGHTS} flights, which is the limit"
                );
                self.flights
                    .insert(run, GroundWriter::create(&self.folder, system, run, is_check)?);
            }
            self.flights.get_mut(&run).map_or(Ok(()), write)
        })();
        let trouble = outcome.err().map(|error| {
            format!("NOT STORED in {}: {error:#}. Alerts wait on board; free space, or give another --out.", self.folder.display())
        });
        if self.trouble.is_none() {
            trouble.as_ref().inspect(|trouble| tracing::error!("{trouble}"));
        }
        self.trouble = trouble;
        self.trouble.is_none()
    }
}

impl GroundStore for ReceivedFlights {
    fn stored(&self, key: AlertKey) -> Stored {
        self.flights.get(&key.run).map(|flight| flight.stored(key.id as usize)).unwrap_or_default()
    }

    fn swaths_stored(&self, run: Run) -> u32 {
        self.flights.get(&run).map_or(0, GroundWriter::footprint_count)
    }

    fn add_alert(&mut self, system: u8, message: &AlertMessage) {
        let alert = message.alert();
        let is_new = self.stored(message.key).revision == 0 && !self.told.contains(&message.key);
        if !self.write(system, (message.key.run, alert.best.label == Label::Test), |flight| {
            flight.add_alert(&alert, message.taken_s.map(f64::from))
        }) && self.told.len() < MAX_UNSTORED_TOLD
        {
            self.told.insert(message.key);
        }
        if is_new {
            (self.on_alert)(
                self.flights.get(&message.key.run).map(|writer| &writer.flight),
                &alert,
                self.trouble.is_none(),
            );
        }
    }

    fn add_picture(&mut self, key: AlertKey, size: PictureSize, picture: &RadioPicture) {
        self.write(0, (key.run, false), |flight| {
            flight.add_picture(key.id as usize, size, picture.person(), &picture.crop())
        });
    }

    fn add_preview(&mut self, key: AlertKey, preview: &RadioPicture) {
        self.write(0, (key.run, false), |flight| {
            flight.add_preview(key.id as usize, preview.person(), &preview.crop())
        });
    }

    fn add_swaths(&mut self, system: u8, run: Run, swaths: &[Swath]) {
        self.write(system, (run, false), |flight| {
            flight.add_coverage(&swaths.iter().map(Swath::footprint).collect::<Vec<_>>())
        });
    }
}
