//! One search: its flights, and what the team has given it.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

use super::columns::{json, optional_json};
use super::database::NotBegun;
use super::folder::{
    BASEMAP_FILE, DATABASE_FILE, has_database, is_mission, lock_mission, mission_folder_of,
    refuse_other_results,
};
use super::kept_files::TerrainFiles;
use super::letters::numbered_flights;
use super::prepared::Prepared;
use super::reader::FlightRecord;
use super::rows::Kind;
use crate::domain::now_s;
use crate::geo::{LatLon, SearchArea};
use crate::system::real_path;

/// Several folders may be opened together as one.
#[derive(Default)]
pub struct Mission {
    /// These are the names of the folders that were given.
    pub names: Vec<String>,
    /// They come in the order of their letters.
    pub flights: Vec<FlightRecord>,
    folders: Vec<PathBuf>,
}

impl Mission {
    /// A flight's own folder stands for that flight alone. What `sarspot check` sent is left out.
    pub fn open(folders: &[PathBuf]) -> Result<Self> {
        let mut mission = Self::open_with_checks(folders)?;
        mission.flights.retain(|flight| !flight.is_check);
        Ok(mission)
    }

    pub fn open_with_checks(folders: &[PathBuf]) -> Result<Self> {
        let mut parts =
            folders.iter().map(|folder| Self::open_one(folder)).collect::<Result<Vec<_>>>()?;
        // Where records of one flight meet, the first keeps its names, so that is the one that was heard.
        let precedence = |part: &Mission| {
            let has = |kind| part.flights.iter().any(|flight| flight.kind == kind);
            let started_s = part.flights.iter().map(|flight| flight.started_s).reduce(f64::min);
            ([!has(Kind::Received), !has(Kind::Live)], started_s.unwrap_or(f64::MAX))
        };
        parts.sort_by(|a, b| {
            precedence(a).partial_cmp(&precedence(b)).unwrap_or(std::cmp::Ordering::Equal)
        });
        let mut mission = Mission::default();
        for mut part in parts {
            let last_number = mission.flights.iter().filter_map(|flight| flight.number).max();
            let is_another = !part.folders.iter().all(|folder| mission.folders.contains(folder));
            for flight in part.flights.iter_mut().filter(|_| is_another && last_number.is_some()) {
                flight.number = flight.number.zip(last_number).map(|(number, last)| number + last);
                flight.other_mission = part.names.first().cloned();
            }
            mission.names.extend(part.names);
            mission.flights.extend(part.flights);
            mission.folders.extend(part.folders.into_iter().filter(|_| is_another));
        }
        let mut by_uid = HashMap::new();
        for flight in &mission.flights {
            if let Some(earlier) = by_uid.insert(&flight.uid, &flight.folder) {
                let [earlier, later] = [earlier, &flight.folder].map(|folder| folder.display());
                bail!("{earlier} and {later} are the same mission; give only one");
            }
        }
        Ok(mission)
    }

    fn open_one(given: &Path) -> Result<Self> {
        let failed = || format!("cannot open the mission {}", given.display());
        ensure!(
            is_mission(given),
            "{}: it has no {DATABASE_FILE}; give the folder that `sarspot prepare`, `scan`, `fly` or `ground` wrote",
            failed()
        );
        let folder = mission_folder_of(given);
        let mut flights = numbered_flights(&folder)?;
        if folder != given {
            let given = given.canonicalize()?;
            flights.retain(|flight| flight.folder == given);
        }
        if flights.is_empty() && has_database(given) {
            return Err(NotBegun).with_context(failed);
        }
        let name = real_path(given)?.file_name().unwrap_or_default().display().to_string();
        Ok(Mission { names: vec![name], flights, folders: vec![folder] })
    }

    /// Opens the whole mission that is in this folder, or that is to be. It writes nothing of its own.
    pub fn open_to_add(folder: &Path) -> Result<Self> {
        let folder = mission_folder_of(folder);
        refuse_other_results(&folder)?;
        let mut flights = numbered_flights(&folder)?;
        flights.retain(|flight| !flight.is_check);
        let mission = Mission { names: Vec::new(), flights, folders: vec![folder] };
        mission.prepared().map(|_| mission)
    }

    pub fn exists(&self) -> bool {
        is_mission(self.folder())
    }

    /// New flights join this folder.
    pub fn folder(&self) -> &Path {
        self.folders.first().map_or(Path::new(""), PathBuf::as_path)
    }

    pub fn name(&self) -> String {
        self.names.join(", ")
    }

    /// Gives the base map of the first folder that keeps one.
    pub fn basemap_path(&self) -> Option<PathBuf> {
        self.folders.iter().map(|folder| folder.join(BASEMAP_FILE)).find(|path| path.exists())
    }

    /// Gives the flight with this letter.
    pub fn flight(&self, letter: &str) -> Result<&FlightRecord> {
        let letters =
            || self.flights.iter().map(FlightRecord::letter).collect::<Vec<_>>().join(", ");
        (self.flights.iter().find(|flight| flight.letter().eq_ignore_ascii_case(letter.trim())))
            .with_context(|| format!("the mission has no flight {letter:?}; it has: {}", letters()))
    }

    pub fn prepared(&self) -> Result<Prepared> {
        let all = self.folders.iter().map(|folder| self.prepared_in(folder));
        Ok(Prepared::together(all.collect::<Result<_>>()?))
    }

    /// Before schema 5, each flight kept the areas itself.
    fn prepared_in(&self, folder: &Path) -> Result<Prepared> {
        if let Some(prepared) = Prepared::read(folder)? {
            return Ok(prepared);
        }
        let mut prepared = Prepared::default();
        for flight in self.flights.iter().filter(|flight| flight.folder.starts_with(folder)) {
            let sql = "SELECT areas FROM mission";
            let areas: Vec<SearchArea> =
                flight.database.query_row(sql, [], |row| json(row, "areas"))?;
            prepared.add_areas(&areas, flight.started_s);
        }
        Ok(prepared)
    }

    /// Makes the mission if there is none. `change` is also told the time.
    pub fn prepare(
        &self,
        terrain: &TerrainFiles,
        change: impl Fn(&mut Prepared, f64) -> Result<()>,
    ) -> Result<()> {
        for folder in &self.folders {
            let _lock = lock_mission(folder)?;
            let mut prepared = self.prepared_in(folder)?;
            change(&mut prepared, now_s())?;
            // A page that sees the file change then finds the terrain there.
            terrain.keep_in(folder)?;
            prepared.write(folder)?;
        }
        Ok(())
    }

    /// Keeps what a command was given beside its main work, if it was given anything.
    pub fn keep(&self, areas: &[SearchArea], terrain: &TerrainFiles) -> Result<()> {
        if areas.is_empty() && terrain.is_empty() {
            return Ok(());
        }
        self.prepare(terrain, |prepared, now_s| {
            prepared.add_areas(areas, now_s);
            Ok(())
        })
    }

    /// Gives the mission's elevation models together with the `given` files and folders.
    pub fn terrain_with(&self, given: &[PathBuf]) -> Result<TerrainFiles> {
        let flights = || self.flights.iter().map(|flight| flight.folder.as_path());
        let folders = || self.folders.iter().map(PathBuf::as_path).chain(flights());
        let mut given = given.to_vec();
        // A flight from before schema 4 has no copies, and only names files that may still be there.
        if TerrainFiles::of(&[], folders())?.is_empty() {
            for flight in &self.flights {
                let sql = "SELECT ifnull(positions -> 'terrain', '[]') AS named FROM mission";
                let named: Vec<PathBuf> =
                    flight.database.query_row(sql, [], |row| json(row, "named"))?;
                given.extend(named.into_iter().filter(|path| path.is_file()));
            }
        }
        TerrainFiles::of(&given, folders())
    }

    /// Gives where the next flight is likely to take off: where the latest did, unless the team has
    /// named a place since.
    pub fn launch(&self) -> Result<Option<LatLon>> {
        let prepared = self.prepared()?.launch;
        let mut launches = Vec::new();
        for flight in &self.flights {
            if prepared.as_ref().is_none_or(|launch| flight.started_s > launch.given_s) {
                let sql =
                    "SELECT coalesce(launch, (SELECT view ->> '$.pose.launch' AS home FROM frames
                    WHERE home NOT NULL ORDER BY id DESC LIMIT 1)) AS launch FROM mission";
                let launch =
                    flight.database.query_row(sql, [], |row| optional_json(row, "launch"))?;
                launches.extend(Some(flight.flown_s()?).zip(launch));
            }
        }
        let latest = launches.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        Ok(latest.map(|(_, launch)| launch).or(prepared.map(|launch| launch.thing)))
    }
}
