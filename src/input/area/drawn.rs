//! What a map file draws, before any of it is taken for an area.

use anyhow::{Result, ensure};

use crate::geo::LatLon;

/// Each corner is a longitude and a latitude.
pub type Ring = Vec<[f64; 2]>;

#[derive(Default)]
pub struct Drawing {
    pub things: Vec<Drawn>,
    /// These name other files that belong to it.
    pub links: Vec<String>,
}

/// One named thing on a map, as its file has it.
#[derive(Default)]
pub struct Drawn {
    pub name: String,
    pub polygons: Vec<Vec<Ring>>,
    pub lines: Vec<Ring>,
    pub points: Ring,
    pub cover_factor: Option<f64>,
}

pub fn place_of([lon, lat]: [f64; 2]) -> Result<LatLon> {
    ensure!(
        lat.abs() <= 360.0 && lon.abs() <= 360.0,
        "its corner {lon}, {lat} is not in degrees; export it in WGS 84"
    );
    ensure!(
        lat.abs() <= 90.0,
        "its corner {lon}, {lat} has a latitude over 90°; these formats put longitude first, so swap them"
    );
    Ok(LatLon { lat, lon: (lon + 540.0) % 360.0 - 180.0 })
}
