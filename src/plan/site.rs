//! Where the aircraft takes off, and what is known of the ground's shape.

use std::path::PathBuf;

use anyhow::Result;

use crate::geo::{LatLon, SearchArea, Terrain};
use crate::input::pose::read_terrain;
use crate::mission::store::Mission;

/// What the user says about the site, over what the mission holds.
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
    /// Terrain that the mission keeps is followed if it shows any of the areas, even when the user
    /// calls them level.
    pub fn or_kept_by(&self, mission: &Mission, areas: &[SearchArea]) -> Result<Site> {
        let launch = self.launch.map_or_else(|| mission.launch(), |launch| Ok(Some(launch)))?;
        let terrain = if self.terrain.is_empty() {
            let shows_areas = |terrain: &Terrain| {
                let mut places = areas.iter().flat_map(SearchArea::places);
                places.any(|place| terrain.elevation_m(place).is_some())
            };
            Some(read_terrain(&mission.terrain_with(&[])?.paths())?).filter(shows_areas)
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
