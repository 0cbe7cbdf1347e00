//! Where the aircraft takes off, and what is known of the ground's shape.

use std::path::PathBuf;

use anyhow::Result;

use crate::geo::{LatLon, SearchArea, Terrain};
use crate::input::pose::read_terrain;
use crate::mission::store::FlightRecord;

/// What the user says about the site, over what the missions hold.
pub struct GivenSite<'a> {
    pub launch: Option<LatLon>,
    pub terrain: &'a [PathBuf],
    /// This is their word that the area is level with the launch point.
    pub is_level: bool,
}

pub enum Site {
    Mapped {
        terrain: Terrain,
        launch: LatLon,
    },
    Level {
        launch: Option<LatLon>,
    },
    /// A route can be drawn here, and no height can be given for it.
    Unknown {
        launch: Option<LatLon>,
    },
}

#[derive(Debug, thiserror::Error)]
#[error("heights over terrain are counted from the launch point; give --launch LAT,LON")]
pub struct NoLaunch;

impl GivenSite<'_> {
    /// Terrain that the missions keep is followed if it shows any of the areas, even when the user
    /// calls them level.
    pub fn or_kept_by(&self, missions: &[FlightRecord], areas: &[SearchArea]) -> Result<Site> {
        let (mut launches, mut kept) = (Vec::new(), Vec::new());
        for mission in missions {
            launches.extend(Some(mission.flown_s()?).zip(mission.launch()?));
            kept.extend(mission.terrain_files()?);
        }
        let latest = launches.into_iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let launch = self.launch.or(latest.map(|(_, launch)| launch));
        let terrain = if self.terrain.is_empty() {
            let shows_areas = |terrain: &Terrain| {
                let mut places = areas.iter().flat_map(SearchArea::places);
                places.any(|place| terrain.elevation_m(place).is_some())
            };
            Some(read_terrain(&distinct(kept))?).filter(shows_areas)
        } else {
            Some(read_terrain(self.terrain)?)
        };
        Ok(match (terrain, launch) {
            (Some(terrain), Some(launch)) => Site::Mapped { terrain, launch },
            (Some(_), None) => return Err(NoLaunch.into()),
            (None, _) if self.is_level => Site::Level { launch },
            (None, _) => Site::Unknown { launch },
        })
    }
}

/// Each mission has its own copy of a file, under the same name in a folder of the same name.
fn distinct(mut files: Vec<PathBuf>) -> Vec<PathBuf> {
    let tail = |path: &PathBuf| path.iter().rev().take(2).collect::<PathBuf>();
    files.sort_by_key(tail);
    files.dedup_by_key(|path| tail(path));
    files
}

impl Site {
    pub fn launch(&self) -> Option<LatLon> {
        match *self {
            Site::Mapped { launch, .. } => Some(launch),
            Site::Level { launch } | Site::Unknown { launch } => launch,
        }
    }

    pub fn terrain(&self) -> Option<&Terrain> {
        match self {
            Site::Mapped { terrain, .. } => Some(terrain),
            Site::Level { .. } | Site::Unknown { .. } => None,
        }
    }
}
