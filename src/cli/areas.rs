//! The options that give the search areas.

use std::path::PathBuf;

use anyhow::{Result, ensure};

use super::config::Config;
use super::options::fraction;
use crate::geo::SearchArea;
use crate::input::area::read_areas;
use crate::mission::export::GivenAreas;

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Search area")]
pub struct AreaOptions {
    /// The ground to be searched, as GeoJSON, KML, KMZ or GPX; may be repeated [default: what the mission keeps]
    #[arg(long, value_name = "FILE")]
    area: Vec<PathBuf>,
    /// The share of people there, from 0 to 1, whom trees would not hide from above
    #[arg(long, value_name = "F", value_parser = fraction)]
    cover_factor: Option<f64>,
}

impl AreaOptions {
    pub fn read(&self, config: &Config) -> Result<GivenAreas> {
        let paths = if self.area.is_empty() { config.search.area.as_slice() } else { &self.area };
        Ok(GivenAreas { areas: read_areas(paths)?, cover_factor: self.cover_factor })
    }

    pub fn files(&self) -> &[PathBuf] {
        &self.area
    }

    /// Gives the areas for a mission to keep, each with its factor.
    pub fn to_keep(&self, config: &Config) -> Result<Vec<SearchArea>> {
        let areas = self.read(config)?.or(Vec::new());
        ensure!(
            self.cover_factor.is_none() || !areas.is_empty(),
            "--cover-factor has no effect without an area; give --area FILE"
        );
        Ok(areas)
    }
}
